//! What an `apply` step applies.

use std::path::Path;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value;

use super::yaml;
use crate::error::{Error, Result};

/// A manifest, the name of a file of them, or a list of either. Files are read once.
#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct Manifests {
    written: Value,
    #[serde(skip)]
    loaded: OnceLock<Result<Vec<Value>>>,
}

impl Manifests {
    pub fn load(&self, folder: &Path) -> Result<&[Value]> {
        self.loaded.get_or_init(|| load(&self.written, folder)).as_deref().map_err(Error::clone)
    }
}

fn load(written: &Value, folder: &Path) -> Result<Vec<Value>> {
    match written {
        Value::Array(items) => Ok(items.iter().map(|item| load(item, folder)).collect::<Result<Vec<_>>>()?.concat()),
        Value::String(name) => {
            let path = folder.join(name);
            match yaml::manifests(&yaml::read(&path)?, &path)? {
                manifests if manifests.is_empty() => Err(Error::new("is empty").at(path.display())),
                manifests if manifests.iter().all(Value::is_object) => Ok(manifests),
                _ => Err(Error::new("holds something that is not a manifest").at(path.display())),
            }
        }
        manifest => Ok(vec![manifest.clone()]),
    }
}

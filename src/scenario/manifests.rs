//! What an `apply` step applies.

use std::path::Path;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value;

use super::yaml;
use crate::error::{Error, Result};

/// A manifest, the name of a file or folder of them, or a list of either. Files are read once.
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

/// The manifests in the file or folder at `path`.
pub(crate) fn load_manifests(path: &Path) -> Result<Vec<Value>> {
    load(&path.to_string_lossy().into(), Path::new(""))
}

fn load(written: &Value, folder: &Path) -> Result<Vec<Value>> {
    match written {
        Value::Array(items) => Ok(items.iter().map(|item| load(item, folder)).collect::<Result<Vec<_>>>()?.concat()),
        Value::String(name) if folder.join(name).is_dir() => load_folder(&folder.join(name)),
        Value::String(name) => match load_file(&folder.join(name))? {
            manifests if manifests.is_empty() => Err(Error::new("is empty").at(folder.join(name).display())),
            manifests => Ok(manifests),
        },
        manifest => Ok(vec![manifest.clone()]),
    }
}

/// As `kubectl apply -f FOLDER`: its files of YAML and JSON by name, and not those of the folders in it.
fn load_folder(folder: &Path) -> Result<Vec<Value>> {
    let is_yaml_or_json =
        |path: &Path| ["json", "yaml", "yml"].iter().any(|ending| path.extension() == Some(ending.as_ref()));
    let unreadable = |error| Error::new(error).at(folder.display());
    let entries = folder.read_dir().map_err(unreadable)?.map(|entry| entry.map(|entry| entry.path()));
    let mut files = entries.collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
    files.retain(|path| is_yaml_or_json(path) && !path.is_dir());
    files.sort();
    match files.iter().map(|path| load_file(path)).collect::<Result<Vec<_>>>()?.concat() {
        manifests if manifests.is_empty() => {
            Err(Error::new("holds no manifest in a .yaml, .yml or .json file").at(folder.display()))
        }
        manifests => Ok(manifests),
    }
}

fn load_file(path: &Path) -> Result<Vec<Value>> {
    match yaml::manifests(&yaml::read(path)?, path)? {
        manifests if manifests.iter().all(Value::is_object) => Ok(manifests),
        _ => Err(Error::new("holds something that is not a manifest").at(path.display())),
    }
}

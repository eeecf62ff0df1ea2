//! Which reconcilers run, and how.

use std::path::Path;

use clap::Args;

use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::object::MAX_OBJECT_BYTES;
use crate::trace::read_text;

#[derive(Args)]
#[command(next_help_heading = "Reconcilers")]
pub(in crate::cli) struct ReconcilerArgs {
    /// Apply the writes of these reconcilers or families in place of the recorded ones
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    drive: Vec<String>,

    /// Run only these reconcilers or families; `none` runs none
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,

    /// Give a reconciler a setting
    #[arg(long, value_name = "RECONCILER.KEY=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,

    /// Let a service broker (NAME or NAMESPACE/NAME) answer with this catalog; implies --drive broker
    #[arg(long, value_name = "BROKER=FILE")]
    catalog: Vec<String>,
}

impl ReconcilerArgs {
    pub fn choose(&self, registry: Registry) -> Result<Registry> {
        let catalogs = self.catalog.iter().map(|argument| read_catalog(argument)).collect::<Result<Vec<_>>>()?;
        let registry = if catalogs.is_empty() { registry } else { registry.with_catalogs(catalogs)? };
        let registry = if self.only.is_empty() { registry } else { registry.only(&self.only)? };
        self.set.iter().try_fold(registry.drive(&self.drive)?, |registry, (name, value)| registry.set(name, value))
    }
}

fn read_catalog(argument: &str) -> Result<(&str, String)> {
    let malformed =
        || Error::new(format!("`--catalog {argument}` names no broker")).help("write --catalog BROKER=FILE");
    let (broker, file) = argument.split_once('=').ok_or_else(malformed)?;
    Ok((broker, read_text(Path::new(file), MAX_OBJECT_BYTES)?))
}

pub(in crate::cli) fn setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write RECONCILER.KEY=VALUE")
}

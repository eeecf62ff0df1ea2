//! Which reconcilers run, and how.

use clap::Args;

use crate::engine::Registry;
use crate::error::{Error, Result};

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
    #[arg(long, value_name = "RECONCILER.KEY=VALUE")]
    set: Vec<String>,
}

impl ReconcilerArgs {
    pub fn choose(&self, registry: Registry) -> Result<Registry> {
        let registry = if self.only.is_empty() { registry } else { registry.only(&self.only)? };
        self.set.iter().try_fold(registry.drive(&self.drive)?, |registry, setting| {
            let malformed =
                || Error::new(format!("`--set {setting}` has no value")).help("write --set RECONCILER.KEY=VALUE");
            let (name, value) = setting.split_once('=').ok_or_else(malformed)?;
            registry.set(name, value)
        })
    }
}

//! `kreplay replay`.

use std::io::Write;
use std::process::ExitCode;

use clap::ValueEnum;

use super::args::When;
use super::source::SourceArgs;
use super::{Failure, warn};
use crate::analysis::{ListFormat, TableForm, write_list, write_summary, write_tables};
use crate::engine::Registry;
use crate::kinds::remove_implicit_fields;
use crate::store::Derivation;

const EXAMPLES: &str = "\
Examples:
  kreplay replay incident.jsonl
  kreplay replay incident.jsonl --at 10:42 -n shop --kind pods,svc -o table
  kreplay replay east=a.jsonl west=b.jsonl --drive services -o yaml";

/// Print the cluster as it was at the end of a trace, or at any moment of it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Stop at 2026-03-01T10:42:07Z, a time of day (10:42:07), 90s after the start, -5m from the end, or an event ('#120')
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    at: Option<When>,

    /// What to print
    #[arg(short, long, value_name = "FORM", default_value = "summary")]
    output: Form,

    /// Keep managedFields in yaml and json, which leave them out as kubectl does
    #[arg(long)]
    show_managed_fields: bool,

    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// What was read, which reconcilers ran, and what is unhealthy
    Summary,
    /// As kubectl get
    Table,
    /// As kubectl get -o wide
    Wide,
    /// One List, as kubectl get -o yaml
    Yaml,
    /// One List, as kubectl get -o json
    Json,
    /// Canonical YAML, for review and for tests
    Snapshot,
}

impl Args {
    pub fn run(self, registry: Registry, out: &mut dyn Write) -> Result<ExitCode, Failure> {
        let source = self.source.open(registry)?;
        let source = if matches!(self.output, Form::Summary) { source } else { source.unredacted() };
        let run = source.state_at(self.at)?;
        let (store, filter) = (run.engine.store(), &source.filter);
        let objects = store.filtered(filter)?;
        if objects.is_empty() {
            warn(&store.why_nothing_passes(filter));
        }
        match self.output {
            Form::Summary => write_summary(out, &run, &objects, &source.clock(&run))?,
            Form::Table | Form::Wide => {
                let (show_namespaces, is_wide) = (filter.namespaces.len() != 1, matches!(self.output, Form::Wide));
                write_tables(out, store, &objects, run.engine.now(), TableForm { show_namespaces, is_wide })?;
            }
            Form::Yaml => write_list(out, ListFormat::Yaml, store, &objects, self.show_managed_fields)?,
            Form::Json => write_list(out, ListFormat::Json, store, &objects, self.show_managed_fields)?,
            Form::Snapshot => {
                let snapshot = store
                    .snapshot_documents(objects, run.start(), |object, tree| {
                        if matches!(store.derivation(object.key()), Some(Derivation::Created(_))) {
                            remove_implicit_fields(object.kind(), tree, &[]);
                        }
                    })
                    .concat();
                out.write_all(snapshot.as_bytes())?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

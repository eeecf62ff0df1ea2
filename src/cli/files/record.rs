//! `kreplay record`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use crate::cli::Failure;
use crate::cli::notice::announce;
use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::live::Destination;
use crate::live::record::{Recording, Selection};
use crate::object::parse_duration;

const EXAMPLES: &str = "\
Examples:
  kreplay record --out incident.kre
  kreplay record -n shop --kind pods,svc,certificates.cert-manager.io --out shop.jsonl
  kreplay record --context east --context west --rotate 1h --keep 24 --out flight/prod.kre";

/// Watch a cluster and write its events, until Ctrl-C. It only reads
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(in crate::cli) struct Args {
    /// Where to write: a new file that ends in .jsonl, .jsonl.zst, .jsonl.gz or .kre, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// The kubeconfig to use, instead of $KUBECONFIG, ~/.kube/config or the pod's service account
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The context to use. With several, each is a cluster of that name
    #[arg(long, value_name = "NAME")]
    context: Vec<String>,

    /// Only these namespaces. Nodes and other cluster-wide kinds are still recorded
    #[arg(short, long, value_delimiter = ',')]
    namespace: Vec<String>,

    /// These kinds, spelt as for kubectl. `default` stands for those that are recorded otherwise, among them
    /// ConfigMaps with digests in place of their values. Name `configmaps` to keep the values
    #[arg(long, value_delimiter = ',', default_value = "default")]
    kind: Vec<String>,

    /// Keep the data of Secrets, which is otherwise left out
    #[arg(long)]
    secret_data: bool,

    /// Keep the key of the digests in this file, so that they can be compared across runs. By default it is new each time
    #[arg(long, value_name = "FILE")]
    digest_key: Option<PathBuf>,

    /// Stop after this long
    #[arg(long = "for", value_name = "DURATION", value_parser = positive_duration)]
    length: Option<Duration>,

    /// Begin a new file this often. Each has its time in its name, and replays alone
    #[arg(long, value_name = "DURATION", value_parser = positive_duration)]
    rotate: Option<Duration>,

    /// Delete all but this many of the newest files
    #[arg(long, value_name = "N", requires = "rotate")]
    keep: Option<NonZeroUsize>,

    /// All namespaces, which is the default. Accepted because kubectl users type it
    #[arg(short = 'A', long, hide = true, conflicts_with = "namespace")]
    all_namespaces: bool,
}

impl Args {
    pub fn run(self, registry: &Registry) -> Result<ExitCode, Failure> {
        let selection = Selection {
            kubeconfig: self.kubeconfig,
            contexts: self.context,
            namespaces: self.namespace,
            kinds: self.kind,
            secret_data: self.secret_data,
            digest_key: self.digest_key,
        };
        let recording = Recording {
            selection,
            length: self.length,
            destination: Destination::new(self.out, self.rotate, self.keep)?,
        };
        recording.run::<Failure>(registry, &announce)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn positive_duration(text: &str) -> Result<Duration> {
    let duration = parse_duration(text)?;
    if duration < Duration::from_secs(1) { Err(Error::new("it must be 1s or more")) } else { Ok(duration) }
}

//! Which objects to show.

use clap::Args;

use crate::object::Selector;
use crate::store::Filter;

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub(in crate::cli) struct FilterArgs {
    /// Only objects in these namespaces
    #[arg(short, long, value_delimiter = ',')]
    namespace: Vec<String>,

    /// Only these kinds, spelt as for kubectl: pods,svc
    #[arg(long, value_delimiter = ',')]
    kind: Vec<String>,

    /// Only objects whose labels match: 'app=cart,tier in (front,back)'
    #[arg(short = 'l', long)]
    selector: Option<Selector>,

    /// All namespaces, which is the default. Accepted because kubectl users type it
    #[arg(short = 'A', long, hide = true, conflicts_with = "namespace")]
    all_namespaces: bool,
}

impl FilterArgs {
    pub fn filter(&self) -> Filter {
        Filter {
            namespaces: self.namespace.clone(),
            kinds: self.kind.clone(),
            selector: self.selector.clone().unwrap_or_default(),
        }
    }
}

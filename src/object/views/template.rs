//! The pod template of a Deployment or ReplicaSet.

use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::object::tree::Tree;
use crate::object::{Labels, json};

/// The label that tells the ReplicaSets of one Deployment apart.
pub(crate) const TEMPLATE_HASH_LABEL: &str = "pod-template-hash";

/// It is kept as text. A large cluster has tens of thousands, and a tree takes ten times the memory.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct Template {
    json: Box<RawValue>,
    #[serde(skip)]
    summary: OnceLock<Summary>,
}

struct Summary {
    labels: Labels,
    digest: [u8; 32],
}

impl Template {
    pub fn tree(&self) -> Value {
        json::decode(self.json.get()).unwrap_or_default()
    }

    pub fn labels(&self) -> &Labels {
        &self.summary().labels
    }

    /// All of a template counts but its hash label, even metadata that no pod gets, such as a name.
    pub fn is_same(&self, other: &Self) -> bool {
        self.summary().digest == other.summary().digest
    }

    fn summary(&self) -> &Summary {
        self.summary.get_or_init(|| {
            let mut tree = self.tree();
            tree.sort_all_objects();
            let entries = |path: &str, ignored: &str| -> Vec<_> {
                let entries = tree.at(path).as_object().into_iter().flatten();
                entries.filter(|(key, value)| *key != ignored && !value.is_null()).collect()
            };
            let parts =
                (&tree["spec"], entries("/metadata", "labels"), entries("/metadata/labels", TEMPLATE_HASH_LABEL));
            Summary {
                labels: Labels::deserialize(tree.at("/metadata/labels")).unwrap_or_default(),
                digest: Sha256::digest(serde_json::to_vec(&parts).expect("trees are fit for JSON")).into(),
            }
        })
    }
}

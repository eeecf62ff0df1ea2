//! The replicas that a controller creates in a row are checked once, and then copied.

use super::{Field, Outcome, Reply, Request, Write};
use crate::object::{Kind, Object, Time};
use crate::store::Store;
use crate::trace::Fact;

/// The last pod that a reconciler created under a generated name.
#[derive(Clone)]
pub(super) struct Replica {
    write: Write,
    writer: &'static str,
    time: Time,
    /// That of the store, with the pod in it.
    revision: u64,
    pod: Object,
    warnings: Vec<String>,
}

impl Replica {
    /// `None` unless `reply` tells of such a pod, and of nothing else.
    pub fn of(write: &Write, writer: &'static str, reply: &Reply, store: &Store, time: Time) -> Option<Self> {
        let [Fact::Added(pod)] = &reply.facts[..] else { return None };
        (pod.kind() == Kind::POD && pod.key() != write.key()).then(|| Self {
            write: write.clone(),
            writer,
            time,
            revision: store.revision() + 1,
            pod: pod.clone(),
            warnings: reply.warnings.clone(),
        })
    }

    /// Whether `write` is the same request, and nothing has happened since.
    pub fn is_repeated_by(&self, write: &Write, writer: &str, store: &Store, time: Time) -> bool {
        (self.revision, self.time, self.writer) == (store.revision(), time, writer) && self.write == *write
    }
}

impl Request<'_> {
    /// Another pod like `replica`. `None` if admission could tell the two apart: by their names, or by counting them.
    pub(super) fn replicate(&self, replica: &Replica) -> Option<Outcome> {
        if self.has_custom_admission() || !self.in_namespace(Kind::RESOURCE_QUOTA).is_empty() {
            return None;
        }
        let name = Field::new("/metadata/name", self.unused_name().name().to_owned());
        let pod = self.edited(&replica.pod, vec![name, Field::new("/metadata/uid", self.new_uid())]);
        Some(pod.map(|pod| Reply {
            warnings: replica.warnings.clone(),
            ..Reply::new(201, pod.clone(), vec![Fact::Added(pod)])
        }))
    }
}

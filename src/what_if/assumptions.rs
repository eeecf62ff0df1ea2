//! What the answer of a run rests on, beside the trace.

use serde::Deserialize;
use serde_json::Value;

use super::history::is_unseen;
use super::run::Run;
use super::trial::Trial;
use crate::analysis::some_of;
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Object, Selector, Set, Time};
use crate::store::Store;

impl Trial<'_> {
    /// A sentence for each assumption of `run`, which began at `fork`.
    pub(super) fn assumptions(&self, run: &Run<'_>, fork: Time) -> Vec<String> {
        let (incident, store) = (self.incident, run.store());
        let guesses = run.inquiry.guesses().into_iter().map(|guess| guess.text);
        let stops = incident.stops().filter(|stop| stop.until > fork).map(|stop| {
            let period = incident.clock.period(stop.from, Some(stop.until).filter(|until| *until != Time::MAX));
            format!("{} stands still {period}, as it did", stop.part.name())
        });
        guesses
            .chain(run.lost.iter().cloned())
            .chain(stops)
            .chain(self.webhooks(store))
            .chain(self.unseen(store))
            .collect()
    }

    /// Of the webhooks that select a namespace which suffers or is changed.
    fn webhooks(&self, store: &Store) -> Option<String> {
        let suffering = self.problems.iter().flat_map(|problem| &problem.affected);
        let changed = self
            .left_out
            .iter()
            .map(|it| &self.history.writes[*it].key)
            .chain(self.fix.iter().flat_map(|it| it.keys()));
        let namespaces: Set<Key> =
            suffering.chain(changed).map(|key| key.sibling(Kind::NAMESPACE, key.namespace())).collect();
        let selects_one = |webhook: &Value| {
            let selector = Selector::deserialize(&webhook["namespaceSelector"]).unwrap_or_default();
            namespaces.iter().filter_map(|key| store.get(key)).any(|namespace| selector.matches(namespace.labels()))
        };
        let is_configuration = |it: &&Object| it.kind().name().ends_with("WebhookConfiguration");
        let webhooks = store.objects().filter(is_configuration).flat_map(|it| it.tree().items("/webhooks").to_vec());
        let names: Set<String> = webhooks.filter(selects_one).map(|webhook| webhook.text("/name").into()).collect();
        (!names.is_empty()).then(|| {
            format!("webhooks ({}) change nothing, and refuse only what they were seen to refuse", some_of(names, 3))
        })
    }

    fn unseen(&self, store: &Store) -> Vec<String> {
        let nodes = store.objects().filter(|it| it.kind() == Kind::NODE && is_unseen(it)).map(Object::key);
        let is_missing = |key: &&Key| {
            let has_pods = self.incident.survey.members.get(*key).is_some_and(|member| !member.stays.is_empty());
            has_pods && key.kind() != Kind::POD && store.get(key).is_none() && !store.knows(key)
        };
        let owners = self.history.slice.0.iter().filter(is_missing);
        let told = |keys: Vec<&Key>, so: &str| {
            (!keys.is_empty()).then(|| {
                format!("the trace does not show {}, so {so}; add a listing with --baseline", some_of(keys, 3))
            })
        };
        let nodes = told(nodes.collect(), "each is taken to be ready and to have room");
        let grants = store.objects().filter(|it| it.kind().group() == Kind::ROLE.group() && is_unseen(it));
        let grants =
            told(grants.map(Object::key).collect(), "each is taken to serve the account that it is named after");
        nodes.into_iter().chain(grants).chain(told(owners.collect(), "nothing replaces their pods")).collect()
    }
}

//! Releases that were given up before any of their pods worked.

use crate::analysis::some_of;
use crate::analysis::spells::Spell;
use crate::kinds::Sign;
use crate::object::tree::Tree;
use crate::object::views::{Deployment, ReplicaSet};
use crate::object::{Key, Kind, Map, Object, Time};
use crate::store::{Change, Store};

/// The ReplicaSets that have been asked for pods and have never had a ready one, and since when.
#[derive(Clone, Default)]
pub(super) struct Releases(Map<Key, Time>);

impl Releases {
    pub fn see(&mut self, change: &Change, now: Time, store: &Store) -> Option<Spell> {
        let key = Some(change.key()).filter(|key| key.kind() == Kind::REPLICA_SET)?;
        let counts = |object: Option<&'_ Object>| {
            object?.view::<ReplicaSet>().ok().map(|set| (set.replicas(), set.status.ready_replicas))
        };
        match (counts(change.before()), counts(change.after())) {
            (None | Some((0, _)), Some((1.., 0))) => drop(self.0.entry(key.clone()).or_insert(now)),
            (_, Some((1.., 0))) => {}
            (_, Some((0, 0))) => return abandoned(change.object(), self.0.swap_remove(key)?, now, store),
            _ => drop(self.0.swap_remove(key)),
        }
        None
    }
}

fn abandoned(set: &Object, since: Time, now: Time, store: &Store) -> Option<Spell> {
    let deployment = store.get(&set.meta().controller()?.key(set.key()))?;
    deployment.view::<Deployment>().ok().filter(|view| view.replicas() > 0)?;
    let template = set.view::<ReplicaSet>().ok()?.spec.template.tree();
    let images = some_of(template.items("/spec/containers").iter().map(|container| container.text("/image")), 2);
    let detail = format!("abandoned the release {} (image {images}) before any of its pods turned ready", set.name());
    let spell = Spell::new(deployment.key().clone(), Some(deployment), Sign::AbandonedRelease.told(detail), since);
    Some(Spell { until: Some(now), ..spell })
}

//! A node, namespace or definition that is deleted while something lives in it.

use super::dependents::in_front_of;
use crate::analysis::counted;
use crate::analysis::past::Past;
use crate::analysis::spells::Spell;
use crate::kinds::Sign;
use crate::object::tree::Tree;
use crate::object::views::Pod;
use crate::object::{Kind, Object, Time};
use crate::store::{Change, Query, Store};

pub(super) fn deletion(change: &Change, now: Time, past: &Past, store: &Store) -> Option<Spell> {
    let object = change.before().filter(|_| change.begins_deletion())?;
    let (key, cluster) = (object.key(), object.key().cluster());
    let pods = |query| {
        store
            .select(cluster, Kind::POD, query)
            .into_iter()
            .filter(|pod| pod.typed::<Pod>().is_ok_and(|it| it.is_active()))
    };
    let (users, noun, place): (Vec<&Object>, _, _) = match key.kind() {
        Kind::NODE => {
            // These are on every node, and no drain removes them.
            let goes_with_node =
                |pod: &Object| pod.meta().controller().is_some_and(|it| it.kind == "DaemonSet" || it.kind == "Node");
            (pods(Query::OnNode(key.name())).filter(|pod| !goes_with_node(pod)).collect(), "pod", "on")
        }
        Kind::NAMESPACE => (pods(Query::InNamespace(key.name())).collect(), "pod", "in"),
        Kind::CUSTOM_RESOURCE_DEFINITION => {
            let definition = object.tree();
            let kind = Kind::of(&format!("{}/v1", definition.text("/spec/group")), definition.text("/spec/names/kind"));
            let objects = store.select(cluster, kind, Query::All).into_iter();
            (objects.filter(|it| !it.meta().is_terminating()).collect(), "object", "defined by")
        }
        _ => return None,
    };
    let trouble = Sign::DeletedInUse.told(format!("was deleted with {} {place} it", counted(users.len() as u64, noun)));
    let suffering = |user: &&Object| [past.workload_of(user, store)].into_iter().chain(in_front_of(user, store));
    let victims: Vec<_> = users.iter().flat_map(suffering).collect();
    (!users.is_empty()).then(|| Spell {
        until: Some(now),
        victims,
        ..Spell::new(key.clone(), Some(object), trouble, now)
    })
}

//! A member's claims: making them, and giving them the owner with which they are to be deleted.

use serde_json::{Value, json};

use super::Members;
use super::identity::split_ordinal;
use crate::api::Write;
use crate::engine::{Unknown, View};
use crate::object::tree::Tree;
use crate::object::views::{Pod, STATEFUL_SETS};
use crate::object::{Key, Kind, Object, OwnerRef, Typed};

/// The sets that would have a claim of this name, which is `TEMPLATE-SET-ORDINAL`.
pub(super) fn sets_named_in<'a>(claim: &'a Key, view: &'a View<'_>) -> impl Iterator<Item = Key> + 'a {
    let stem = split_ordinal(claim.name()).map_or("", |(stem, _)| stem);
    let sets = stem.match_indices('-').map(move |(dash, _)| claim.sibling(STATEFUL_SETS, &stem[dash + 1..]));
    sets.filter(|set| view.peek(set).is_some())
}

/// One of a member's claims.
pub(super) struct Storage<'a> {
    key: Key,
    template: &'a Value,
    claim: Option<&'a Object>,
}

impl<'a> Members<'a> {
    /// The claims of one member; none if the trace does not have that kind.
    pub(super) fn storage(&self, ordinal: usize, view: &View<'a>) -> Result<Vec<Storage<'a>>, Unknown> {
        let claims = self.claim_keys(ordinal).filter(|(key, _)| view.is_recorded(key.kind()));
        claims.map(|(key, template)| Ok(Storage { claim: view.object(&key)?, key, template })).collect()
    }

    /// The volumes of a new pod. A claim takes the place of the template's volume of the same name.
    pub(super) fn volumes(&self, ordinal: usize, pod_template: &Value) -> Vec<Value> {
        let volume = |(key, template): (Key, &Value)| json!({"name": template.text("/metadata/name"), "persistentVolumeClaim": {"claimName": key.name()}});
        let claimed: Vec<Value> = self.claim_keys(ordinal).map(volume).collect();
        let is_replaced = |own: &Value| claimed.iter().any(|volume| volume["name"] == own["name"]);
        claimed
            .iter()
            .chain(pod_template.items("/spec/volumes").iter().filter(|own| !is_replaced(own)))
            .cloned()
            .collect()
    }

    /// A claim that an adopted pod was made without.
    pub(super) fn unmounted_claim(&self, ordinal: usize, pod: Typed<'_, Pod>) -> Option<Key> {
        self.claim_keys(ordinal).map(|(key, _)| key).find(|claim| pod.claims().all(|it| it != claim.name()))
    }

    pub(super) fn create_missing_claims(&self, ordinal: usize, storage: &[Storage<'_>]) -> Vec<Write> {
        let create = |missing: &Storage<'_>| {
            let copied = ["/metadata/labels", "/metadata/annotations", "/metadata/finalizers", "/spec"];
            let mut claim = Value::from_fields(copied.map(|path| (path, missing.template.at(path).clone())));
            for (label, value) in self.set.spec.selector.exact().iter() {
                claim.set(&format!("/metadata/labels/{}", label.replace('/', "~1")), value);
            }
            claim.set("/metadata/ownerReferences", self.claim_owner(ordinal).map(|it| json!([it.controller_ref()])));
            Write::create(&missing.key, claim)
        };
        storage.iter().filter(|it| it.claim.is_none()).map(create).collect()
    }

    /// Whether a claim is going, or is about to be collected with the member's last pod. A new pod waits for that.
    pub(super) fn has_doomed_claim(&self, ordinal: usize, storage: &[Storage<'_>]) -> bool {
        let pod = self.pod_key(ordinal);
        let deletes = self.set.spec.claim_retention.as_ref().is_some_and(|policy| policy.when_scaled == "Delete");
        storage.iter().filter_map(|it| it.claim).any(|claim| {
            claim.meta().is_terminating()
                || (deletes && claim.meta().owners.iter().any(|owner| owner.key(claim.key()) == pod))
        })
    }

    /// Makes the owners of a member's claims agree with the retention policy.
    pub(super) fn apply_retention(&self, ordinal: usize, storage: &[Storage<'_>]) -> Vec<Write> {
        let candidates = [Some(self.set.object()), self.pods.get(&ordinal).map(|pod| pod.object())];
        let candidates = || candidates.into_iter().flatten();
        let correct = |claim: &Object| {
            let is_ours = |owner: &&OwnerRef| candidates().any(|it| owner.key(claim.key()) == *it.key());
            let (ours, mut others): (Vec<_>, Vec<_>) = claim.meta().owners.iter().partition(is_ours);
            // An earlier set or pod of the same name still decides about this claim.
            let is_inherited = ours.iter().any(|owner| !candidates().any(|it| owner.refers_to(it)));
            let wanted = self.claim_owner(ordinal).filter(|_| !others.iter().any(|owner| owner.is_controller()));
            let wanted = wanted.map(Object::controller_ref);
            let is_right = ours.iter().map(|owner| &owner.uid).eq(wanted.iter().map(|owner| &owner.uid));
            others.extend(&wanted);
            (!is_inherited && !is_right).then(|| Write::edit(claim, [("/metadata/ownerReferences", json!(others))]))
        };
        let has_policy = self.set.spec.claim_retention.is_some();
        storage.iter().filter_map(|it| it.claim).filter(|_| has_policy).filter_map(correct).collect()
    }

    /// The object with which a member's claims are to be deleted.
    fn claim_owner(&self, ordinal: usize) -> Option<&'a Object> {
        let policy = self.set.spec.claim_retention.as_ref()?;
        if policy.when_scaled == "Delete" && !self.set.ordinals().contains(&ordinal) {
            return self.pods.get(&ordinal).map(|pod| pod.object());
        }
        (policy.when_deleted == "Delete").then(|| self.set.object())
    }

    fn claim_keys(&self, ordinal: usize) -> impl Iterator<Item = (Key, &'a Value)> + use<'a> {
        let set = self.set;
        set.view().spec.volume_claim_templates.iter().map(move |template| {
            let name = format!("{}-{}-{ordinal}", template.text("/metadata/name"), set.name());
            (set.key().sibling(Kind::PERSISTENT_VOLUME_CLAIM, &name), template)
        })
    }
}

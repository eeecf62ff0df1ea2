//! `volume-binding`: binds claims to volumes, or hands them to a provisioner, and keeps the phases of both.

use std::time::Duration;

use super::{claims, is_mark, phases};
use crate::engine::{Context, Output, Plan, Queue, Reconciler, Setting, Spec, Unknown, View};
use crate::object::views::{CLAIMS, Claim, STORAGE_CLASSES, VOLUMES, counterpart};
use crate::object::{Key, Kind, Object, Set, Typed};
use crate::reconcilers::pods::FAMILY;
use crate::store::{Change, Index, Query};

const SYNC_PERIOD: &str = "pvclaimbinderSyncPeriod";

/// Claims by the volume that they name, or else by their class after a `/`.
const BY_WISH: Index = Index::new("kreplay/wish", |claim| {
    let wish = |claim: Typed<'_, Claim>| match &claim.spec.volume_name {
        name if name.is_empty() => format!("/{}", claim.class_name()).into(),
        name => name.clone(),
    };
    claim.typed().map(wish).into_iter().collect()
});

#[derive(Clone)]
pub(in crate::reconcilers::pods) struct VolumeBinding {
    /// The real controller learns of much, such as a volume for a waiting claim, only by looking at everything this often.
    sync_period: Duration,
    /// The claims and volumes whose counterpart was seen to go. Any other that is missing may only be missing from the trace.
    left_behind: Set<Key>,
}

impl Default for VolumeBinding {
    fn default() -> Self {
        Self { sync_period: Duration::from_secs(15), left_behind: Set::default() }
    }
}

impl Reconciler for VolumeBinding {
    fn spec(&self) -> Spec {
        Spec::new("volume-binding")
            .family(FAMILY)
            .marked_by(is_mark)
            .records_as("persistentvolume-controller")
            .reads(CLAIMS)
            .reads(VOLUMES)
            .reads_optional(STORAGE_CLASSES)
            .owns(Output::fields(CLAIMS, &["/status/phase"]))
            .owns(Output::fields(VOLUMES, &["/status/phase"]))
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![Setting::duration(SYNC_PERIOD, &mut self.sync_period)]
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        let key = change.key();
        let claims_wishing = |wish: &str| keys(view.seen(CLAIMS, Query::Indexed(BY_WISH, wish)));
        if change.after().is_none() {
            self.left_behind.swap_remove(key);
            self.left_behind.extend(counterpart(change.object()).filter(|other| view.peek(other).is_some()));
        }
        match key.kind() {
            Kind::STORAGE_CLASS => queue.extend(claims_wishing("/").chain(claims_wishing(&format!("/{}", key.name())))),
            Kind::PERSISTENT_VOLUME_CLAIM => {
                queue.add(key.clone());
                queue.extend(keys(claims::volumes_naming(key, view)));
            }
            _ => {
                queue.add(key.clone());
                queue.extend(claims_wishing(key.name()));
                queue.extend(change.versions().filter_map(counterpart));
                if let Some(free) = change.after().and_then(claims::as_free) {
                    queue.extend(claims_wishing(&format!("/{}", free.class_name())));
                }
            }
        }
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // A claim that a view lacks would have its volume released, and a volume that it lacks would be provisioned twice.
        cx.caught_up([CLAIMS.into(), VOLUMES.into(), STORAGE_CLASSES.into()])?;
        let Some(object) = cx.object(key)? else { return Ok(Plan::none()) };
        let plan = match key.kind() {
            Kind::PERSISTENT_VOLUME => phases::sync_volume(object.typed()?, cx)?,
            _ => claims::sync(object.typed()?, cx)?,
        };
        let is_in_doubt =
            counterpart(object).is_some_and(|other| cx.peek(&other).is_none()) && !self.left_behind.contains(key);
        Ok(plan
            .within(if is_in_doubt { Duration::MAX } else { self.sync_period })
            .assuming(SYNC_PERIOD, self.sync_period))
    }
}

fn keys(objects: Vec<&Object>) -> impl Iterator<Item = Key> {
    objects.into_iter().map(|object| object.key().clone())
}

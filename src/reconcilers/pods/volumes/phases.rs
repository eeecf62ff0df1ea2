//! The phases of claims and volumes, and what becomes of a volume that its claim has left.

use serde_json::{Value, json};

use super::is_annotated;
use crate::api::{Subresource, Write};
use crate::engine::{Plan, Unknown, View};
use crate::object::tree::annotation;
use crate::object::views::{BOUND_BY_CONTROLLER, CLAIMS, Claim, PROVISIONED_BY, Volume};
use crate::object::{Time, Typed};

pub(super) fn sync_volume(volume: Typed<'_, Volume>, view: &View<'_>) -> Result<Plan, Unknown> {
    let turn = |phase| volume_phase(volume, phase, view.now());
    // A reclaim that failed is not begun anew.
    let release = || turn("Released").filter(|_| volume.status.phase != "Failed");
    let is_taken = volume.spec.claim_ref.as_ref().is_some_and(|claim| !claim.uid.is_empty());
    let Some(key) = volume.claim_key().filter(|_| is_taken) else { return Ok(Plan::none().and(turn("Available"))) };
    let write = match view.get(CLAIMS, &key)?.filter(|claim| volume.is_reserved_for(*claim)) {
        None => release(),
        Some(claim) if claim.spec.volume_name.is_empty() => None,
        Some(claim) if claim.spec.volume_name == volume.name() => turn("Bound"),
        // Its claim has found another volume.
        Some(_)
            if is_annotated(volume.object(), PROVISIONED_BY)
                && volume.spec.persistent_volume_reclaim_policy == "Delete" =>
        {
            release()
        }
        Some(_) if is_annotated(volume.object(), BOUND_BY_CONTROLLER) => {
            let paths = ["/spec/claimRef".into(), annotation(BOUND_BY_CONTROLLER)];
            Some(Write::edit(volume.object(), paths.map(|path| (path, Value::Null))))
        }
        Some(_) => Some(Write::edit(volume.object(), [("/spec/claimRef/uid", Value::Null)])),
    };
    Ok(Plan::none().and(write))
}

pub(super) fn volume_phase(volume: Typed<'_, Volume>, phase: &str, now: Time) -> Option<Write> {
    let status = || json!({"phase": phase, "lastPhaseTransitionTime": now.whole_seconds()});
    (volume.status.phase != phase).then(|| Write::status(volume.object(), status()))
}

/// The capacity is copied only along with the phase. After that it is the resizer's.
pub(super) fn claim_phase(claim: Typed<'_, Claim>, phase: &str, volume: Option<Typed<'_, Volume>>) -> Option<Write> {
    let of_volume = |path| volume.and_then(|volume| volume.object().value_at(path)).unwrap_or_default();
    let is_new_phase = claim.status.phase != phase;
    let has_modes = volume.is_none_or(|volume| volume.spec.access_modes == claim.status.access_modes);
    (is_new_phase || !has_modes).then(|| {
        let fields = [("/status/phase", json!(phase)), ("/status/accessModes", of_volume("/spec/accessModes"))];
        let capacity = is_new_phase.then(|| ("/status/capacity", of_volume("/spec/capacity")));
        Write::edit(claim.object(), fields.into_iter().chain(capacity)).to(Subresource::Status)
    })
}

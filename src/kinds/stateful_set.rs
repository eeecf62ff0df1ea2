//! StatefulSets.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::columns::{containers, number};
use crate::kinds::common::{health, workload};
use crate::kinds::{Admission, Description, FieldErrors, NameFormat, Refusal, Row, Rules, Trouble, Written, pod};
use crate::object::tree::Tree;
use crate::object::views::StatefulSet;
use crate::object::{Kind, Object, Place};
use crate::store::Store;

/// Its feature gate is off in 1.34, so only a set that has this field already keeps it.
const GATED_MAX_UNAVAILABLE: &str = "/spec/updateStrategy/rollingUpdate/maxUnavailable";

/// The fields of the spec that can be changed.
const MUTABLE: [&str; 7] = [
    "replicas",
    "ordinals",
    "template",
    "updateStrategy",
    "revisionHistoryLimit",
    "persistentVolumeClaimRetentionPolicy",
    "minReadySeconds",
];

pub(super) struct StatefulSets;

impl Description for StatefulSets {
    fn rules(&self) -> Rules {
        Rules { name_format: NameFormat::Label, ..Rules::OMIT_EMPTY }
    }

    fn fill_defaults(&self, tree: &mut Value) {
        let spec = tree.entry("/spec");
        pod::fill_template_defaults(spec);
        spec.set_default("/replicas", 1);
        spec.set_default("/podManagementPolicy", "OrderedReady");
        spec.set_default("/revisionHistoryLimit", 10);
        spec.set_default("/persistentVolumeClaimRetentionPolicy/whenDeleted", "Retain");
        spec.set_default("/persistentVolumeClaimRetentionPolicy/whenScaled", "Retain");
        if spec.text("/updateStrategy/type").is_empty() || spec.at("/updateStrategy/rollingUpdate").is_object() {
            spec.set_default("/updateStrategy/type", "RollingUpdate");
            spec.set_default("/updateStrategy/rollingUpdate/partition", 0);
        }
        for claim in spec.items_mut("/volumeClaimTemplates") {
            claim.set("/apiVersion", "v1");
            claim.set("/kind", "PersistentVolumeClaim");
            super::persistent_volume_claim::Claims.fill_defaults(claim);
        }
        workload::fill_zero_counts(tree, &["replicas", "availableReplicas"]);
    }

    /// Go encodes an empty `serviceName`. Setting it here, and not as a default, keeps it out of `managedFields`.
    fn admit(&self, _request: &Admission<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        tree.set_default("/spec/serviceName", "");
        if was.is_none_or(|was| was.at(GATED_MAX_UNAVAILABLE).is_null()) {
            tree.remove(GATED_MAX_UNAVAILABLE);
        }
        Ok(())
    }

    fn validate(&self, Written { tree, .. }: Written<'_>, errors: &mut FieldErrors) -> Result<()> {
        workload::validate(tree, errors);
        let set = Place::root(tree);
        let [policy, strategy] = ["spec.podManagementPolicy", "spec.updateStrategy"].map(|field| set.get(field));
        if !["OrderedReady", "Parallel"].contains(&policy.text()) {
            errors.invalid_at(policy, "must be 'OrderedReady' or 'Parallel'");
        }
        match (strategy.get("type").text(), strategy.find("rollingUpdate")) {
            ("RollingUpdate", _) | ("OnDelete", None) => {}
            ("OnDelete", Some(rolling)) => {
                errors.invalid_at(rolling, "only allowed for updateStrategy 'RollingUpdate'")
            }
            _ => errors.invalid_at(strategy, "must be 'RollingUpdate' or 'OnDelete'"),
        }
        for claim in set.get("spec.volumeClaimTemplates").items() {
            if !claim.get("spec.accessModes").is_set() {
                errors.required_because(claim.get("spec.accessModes"), "at least 1 access mode is required");
            }
            if !claim.get("spec.resources.requests.storage").is_set() {
                errors.required(claim.get("spec.resources").key("storage"));
            }
        }
        Ok(())
    }

    fn validate_update(&self, tree: &Value, was: &Value, errors: &mut FieldErrors) {
        let fields = [tree, was].into_iter().filter_map(|set| set["spec"].as_object()).flat_map(serde_json::Map::keys);
        if fields
            .filter(|field| !MUTABLE.contains(&field.as_str()))
            .any(|field| tree["spec"][field] != was["spec"][field])
        {
            let [others @ .., last] = MUTABLE;
            let fields = format!("'{}' and '{last}'", others.join("', '"));
            errors.forbidden(
                "spec",
                &format!("updates to statefulset spec for fields other than {fields} are forbidden"),
            );
        }
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let set = row.object.tree();
        row.cell("READY", format!("{}/{}", number(&set, "/status/readyReplicas"), number(&set, "/spec/replicas")))
            .age();
        row.wide(|set| containers(&set["spec"]));
        Ok(())
    }

    fn troubles(&self, object: &Object, _store: &Store) -> Option<Vec<Trouble>> {
        let Ok(set @ StatefulSet { spec, status }) = object.view() else { return health::by_convention(object) };
        let (wanted, updated) = (set.replicas() as i64, status.updated_replicas as i64);
        let pods = (status.observed_generation > 0).then_some((status.ready_replicas as i64, wanted));
        let is_rolling = spec.update_strategy.r#type != "OnDelete" && status.current_revision != status.update_revision;
        let old = (wanted - spec.update_strategy.partition() as i64).saturating_sub(updated);
        let mut troubles = health::of_workload(object, pods);
        troubles.extend(health::rolling_out(updated, old).filter(|_| is_rolling));
        Some(troubles)
    }

    fn dependents(&self) -> Option<Kind> {
        Some(Kind::POD)
    }
}

//! The ConfigMaps, Secrets and claims without which a pod cannot start.

use serde_json::{Value, json};
use smol_str::format_smolstr;

use super::spec::KubeletPod;
use crate::engine::View;
use crate::kinds::{Reference, Usage, pod_references};
use crate::object::tree::Tree;
use crate::object::views::{Claim, PODS, Pod};
use crate::object::{Key, Kind, Object, Text};
use crate::store::{Index, Query};

pub(super) const KINDS: [Kind; 3] = [Kind::CONFIG_MAP, Kind::SECRET, Kind::PERSISTENT_VOLUME_CLAIM];

/// Files a pod under all that it needs, while a container of it waits.
const BY_NEED: Index = Index::new("kreplay/need", |pod| {
    let waits = |pod: &Pod| pod.status.container_statuses.iter().any(|status| status.state.waiting.is_some());
    let spec = if pod.view().is_ok_and(waits) { needy_spec(pod) } else { Value::Null };
    needs(pod.key(), &spec).map(|need| term(&need.target)).collect()
});

pub(super) fn pods_waiting_for(key: &Key, view: &View<'_>) -> Vec<Key> {
    view.seen(PODS, Query::Indexed(BY_NEED, &term(key))).into_iter().map(|pod| pod.key().clone()).collect()
}

/// The messages of `FailedMount`, for the volumes that are missing something.
pub(super) fn mount_errors(pod: &Object, view: &View<'_>) -> Vec<String> {
    let (pod, spec) = (pod.key(), needy_spec(pod));
    let error = |volume: &Value| {
        let (need, lack) = first_unmet(pod, &json!({"volumes": [volume]}), view)?;
        let (kind, name) = (need.target.kind(), need.target.name());
        let why = match lack {
            _ if kind == Kind::PERSISTENT_VOLUME_CLAIM => {
                let why = if lack == Lack::Object { "failed to fetch PVC from API server" } else { "PVC is not bound" };
                return Some(format!(
                    "Unable to attach or mount volumes: error processing PVC {}/{name}: {why}",
                    pod.namespace()
                ));
            }
            Lack::Object => not_found(&need),
            Lack::Part if kind == Kind::SECRET => format!("references non-existent secret key: {}", need.part?),
            Lack::Part => format!("configmap references non-existent config key: {}", need.part?),
        };
        Some(format!("MountVolume.SetUp failed for volume {:?} : {why}", volume.text("/name")))
    };
    spec.items("/volumes").iter().filter_map(error).collect()
}

/// The message of `CreateContainerConfigError`, if the environment of this container is missing something.
pub(super) fn environment_error(pod: &Object, container: &str, view: &View<'_>) -> Option<String> {
    let (pod, spec) = (pod.key(), needy_spec(pod));
    let mut containers = spec.items("/initContainers").iter().chain(spec.items("/containers"));
    let own = containers.find(|own| own.text("/name") == container)?;
    let (need, lack) = first_unmet(pod, &json!({"containers": [own]}), view)?;
    let target = &need.target;
    Some(match lack {
        Lack::Object => not_found(&need),
        Lack::Part => format!(
            "couldn't find key {} in {} {}/{}",
            need.part.as_ref()?,
            target.kind(),
            target.namespace(),
            target.name()
        ),
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lack {
    Object,
    /// A key, or the volume of a claim.
    Part,
}

/// What a trace does not tell of is taken to be there: hardly any trace has Secrets.
fn first_unmet(pod: &Key, spec: &Value, view: &View<'_>) -> Option<(Reference, Lack)> {
    let suffices = |need: &Reference, found: &Object| match found.kind() {
        Kind::PERSISTENT_VOLUME_CLAIM => found.view().is_ok_and(Claim::is_bound),
        _ => need.is_met_by(found),
    };
    needs(pod, spec).find_map(|need| match view.object(&need.target).ok()? {
        Some(found) => (!suffices(&need, found)).then_some((need, Lack::Part)),
        None => view.is_recorded(need.target.kind()).then_some((need, Lack::Object)),
    })
}

/// The spec of `pod`, or null if it surely needs nothing.
fn needy_spec(pod: &Object) -> Value {
    let is_self_contained = pod.view::<KubeletPod>().is_ok_and(|pod| pod.spec.is_self_contained());
    let spec = || pod.value_at("/spec").unwrap_or_default();
    debug_assert!(!is_self_contained || needs(pod.key(), &spec()).next().is_none(), "it needs nothing");
    if is_self_contained { Value::Null } else { spec() }
}

fn needs(pod: &Key, spec: &Value) -> impl Iterator<Item = Reference> + use<> {
    let is_needed = |need: &Reference| matches!(need.usage, Usage::Environment | Usage::Volume) && !need.is_optional;
    pod_references(pod, spec).into_iter().filter(is_needed)
}

fn not_found(need: &Reference) -> String {
    format!("{} {:?} not found", need.target.kind().name().to_lowercase(), need.target.name())
}

fn term(key: &Key) -> Text {
    format_smolstr!("{}/{}/{}", key.kind().name(), key.namespace(), key.name())
}

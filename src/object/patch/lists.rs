//! The lists of built-in kinds that merge item by item.

/// The fields that tell the items of such a list apart; none if the items are plain values.
///
/// The server takes this from its Go types; the names of a list and its parent say as much.
pub(crate) fn merge_keys(parent: &str, list: &str) -> Option<&'static [&'static str]> {
    Some(match (parent, list) {
        ("metadata", "finalizers") | ("spec", "podCIDRs") => &[],
        ("metadata", "ownerReferences") => &["uid"],
        ("spec", "containers" | "initContainers" | "ephemeralContainers" | "volumes" | "imagePullSecrets")
        | ("spec", "resourceClaims" | "schedulingGates")
        | ("status", "resourceClaimStatuses")
        | ("", "secrets" | "webhooks")
        | (_, "env" | "matchConditions") => &["name"],
        ("containers" | "initContainers" | "ephemeralContainers", "ports") => &["containerPort", "protocol"],
        ("containers" | "initContainers" | "ephemeralContainers", "volumeMounts") => &["mountPath"],
        (_, "volumeDevices") => &["devicePath"],
        ("spec", "ports") => &["port", "protocol"],
        ("spec", "topologySpreadConstraints") => &["topologyKey", "whenUnsatisfiable"],
        ("spec", "hostAliases") | ("status", "podIPs" | "hostIPs") => &["ip"],
        ("status", "conditions" | "addresses") => &["type"],
        _ => return None,
    })
}

//! What changed in which version of kube-controller-manager.
//!
//! A reconciler that drives follows one version. A shadow accepts every version that the cluster may run.

use crate::api::Write;
use crate::engine::{Context, Unknown};
use crate::store::ClusterVersion;

/// The table is complete from this version on. Of older ones it has only the largest differences.
pub(crate) const OLDEST_VERSION: u32 = 18;

/// Up to this version, no later change bears on what the reconcilers check.
pub(crate) const NEWEST_VERSION: u32 = 36;

/// By how many versions the control plane may be ahead of the kubelets.
const MAX_SKEW: u32 = 3;

/// Something that the controllers have not always done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Feature {
    /// A node's conditions are mirrored as taints.
    ConditionTaints,
    /// A terminating namespace has conditions.
    NamespaceConditions,
    /// Hand-made Endpoints are mirrored into slices.
    Mirroring,
    /// Slices copy the labels of their source, and mirrored ones its annotations too.
    SliceMetadata,
    /// Endpoints have at most 1,000 addresses.
    EndpointsCap,
    /// Slices have `serving` and `terminating`, and list terminating pods.
    TerminatingEndpoints,
    /// Mirrored slices go when their Service gets a selector.
    MirrorCleanup,
    /// The annotation `tolerate-unready-endpoints` has no effect.
    UnreadyAnnotationIgnored,
    /// A finished pod is never published, whatever its restart policy.
    FinishedPodsDropped,
    /// A pod whose node is missing does not hold up the rest of its Service's slices.
    MissingNodesSkipped,
    /// The taint `out-of-service` has terminating pods removed.
    OutOfServiceTaint,
    /// A pod's status says why it is deleted.
    DisruptionConditions,
    /// A node may be silent for 50s, not 40s.
    LongerNodeGracePeriod,
    /// A Service's named target port may be a sidecar's.
    SidecarPorts,
    /// Nothing else in a terminating namespace is deleted until its pods are gone.
    PodsDeletedFirst,
    /// A StatefulSet counts its available pods.
    AvailableMembers,
    /// The status of a StatefulSet or a DaemonSet is written even if one of its pods is refused.
    StatusDespiteErrors,
    /// A DaemonSet does not wait for a deleted pod that has ended.
    EndedDaemonsIgnored,
    /// A pod of a StatefulSet or a DaemonSet that has succeeded is replaced, as one that has failed is.
    SucceededPodsReplaced,
    /// A DaemonSet's surge deletes the old pod of a node that would take no new one.
    SurgeLeavesTaintedNodes,
    /// CronJobs are watched, not polled, and tell their last success. Missing many runs does not stop one.
    CronJobsWatched,
    /// A disruption budget has a condition.
    BudgetConditions,
    /// A Job counts its ready pods.
    JobReadyCount,
    /// A Job's pods have a finalizer until they are counted, and the counts outlive them.
    JobTracking,
    /// A Job counts its terminating pods.
    JobTerminatingCount,
    /// A Job announces its end in a condition, and finishes only when its pods have stopped.
    JobEndAnnounced,
}

/// Each feature, the first version that can have it (by a feature gate or a patch release), and the first that has it
/// by default.
const HISTORY: [(Feature, u32, u32); 26] = [
    (Feature::ConditionTaints, 8, 13),
    (Feature::NamespaceConditions, 16, 17),
    (Feature::Mirroring, 19, 19),
    (Feature::SliceMetadata, 19, 21),
    (Feature::CronJobsWatched, 20, 21),
    (Feature::BudgetConditions, 21, 21),
    (Feature::EndpointsCap, 22, 22),
    (Feature::TerminatingEndpoints, 20, 22),
    (Feature::MirrorCleanup, 20, 23),
    (Feature::UnreadyAnnotationIgnored, 24, 24),
    (Feature::JobReadyCount, 23, 24),
    (Feature::FinishedPodsDropped, 22, 25),
    (Feature::MissingNodesSkipped, 22, 25),
    (Feature::OutOfServiceTaint, 24, 26),
    (Feature::DisruptionConditions, 25, 26),
    (Feature::JobTracking, 22, 26),
    (Feature::JobTerminatingCount, 28, 29),
    (Feature::JobEndAnnounced, 31, 31),
    (Feature::LongerNodeGracePeriod, 32, 32),
    (Feature::SidecarPorts, 33, 33),
    (Feature::PodsDeletedFirst, 30, 33),
    (Feature::AvailableMembers, 22, 23),
    (Feature::StatusDespiteErrors, 24, 27),
    (Feature::EndedDaemonsIgnored, 25, 28),
    (Feature::SucceededPodsReplaced, 26, 30),
    (Feature::SurgeLeavesTaintedNodes, 26, 30),
];

/// The features that a cluster's controllers may have, as sets of bits.
#[derive(Clone, Copy)]
pub(crate) struct Features {
    possible: u32,
    certain: u32,
}

impl Feature {
    fn bit(self) -> u32 {
        1 << self as u32
    }
}

impl Features {
    pub(super) fn of(cx: &Context<'_>) -> Self {
        let version = cx.cluster_version();
        if cx.is_shadow() {
            return Self::accepted(version);
        }
        let certain = Self::accepted(version).certain;
        let own = if version.kubelet.is_some() { certain } else { u32::MAX };
        Self { possible: own, certain: own }
    }

    /// What a shadow accepts of a cluster that has shown this much of its version.
    pub fn accepted(version: ClusterVersion) -> Self {
        let (oldest, newest) = match version.kubelet {
            Some(kubelet @ OLDEST_VERSION..) => (kubelet, kubelet.saturating_add(MAX_SKEW)),
            Some(kubelet) => (kubelet, u32::MAX),
            None => (version.at_least.max(OLDEST_VERSION), u32::MAX),
        };
        HISTORY.iter().fold(Self { possible: 0, certain: 0 }, |all, &(feature, first, by_default)| Self {
            possible: all.possible | if first <= newest { feature.bit() } else { 0 },
            certain: all.certain | if by_default <= oldest { feature.bit() } else { 0 },
        })
    }

    /// Whether the version leaves any feature open.
    pub fn are_in_doubt(self) -> bool {
        self.possible != self.certain
    }

    pub(super) fn may_have(self, feature: Feature) -> bool {
        self.possible & feature.bit() != 0
    }

    pub(super) fn may_lack(self, feature: Feature) -> bool {
        self.certain & feature.bit() == 0
    }

    /// For a feature that shows in an object: where the version leaves it open, the object decides.
    pub(super) fn has(self, feature: Feature, is_shown: bool) -> bool {
        is_shown || !self.may_lack(feature)
    }

    /// Plans with and without each feature that is in doubt and `matters`, and returns the plan with the least to do.
    /// So what any of the possible versions would have written is left alone.
    pub(super) fn fewest_writes(
        self,
        matters: impl Fn(Feature) -> bool,
        plan: impl Fn(Self) -> Result<Vec<Write>, Unknown>,
    ) -> Result<Vec<Write>, Unknown> {
        let mut fewest = plan(self)?;
        if fewest.is_empty() {
            return Ok(fewest);
        }
        let mut variants = vec![self];
        for (feature, ..) in HISTORY {
            if self.may_have(feature) && self.may_lack(feature) && matters(feature) {
                let without = |variant: &Self| Self { possible: variant.possible & !feature.bit(), ..*variant };
                variants.extend(variants.iter().map(without).collect::<Vec<_>>());
            }
        }
        for &variant in &variants[1..] {
            fewest = std::cmp::min_by_key(fewest, plan(variant)?, Vec::len);
        }
        Ok(fewest)
    }
}

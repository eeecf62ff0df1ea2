//! Packing endpoints into EndpointSlices with few writes, since every node is sent every write.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::json;

use crate::api::{Field, Write};
use crate::engine::{Unknown, View};
use crate::object::views::{
    AddressType, ENDPOINT_SLICES, Endpoint, EndpointSlice, Port, SERVICE_NAME_LABEL, TargetRef,
};
use crate::object::{Key, Kind, Labels, Map, Object, Text, Typed};
use crate::reconcilers::features::{Feature, Features};
use crate::reconcilers::marks::SLICE_MANAGER_LABEL;
use crate::store::Query;

pub(super) const HEADLESS_LABEL: &str = "service.kubernetes.io/headless";

type Slice<'a> = Typed<'a, EndpointSlice>;

/// What the endpoints of one slice have in common. The ports are sorted.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shape(AddressType, Vec<Port>);

impl Shape {
    pub fn new(family: AddressType, ports: impl IntoIterator<Item = Port>) -> Self {
        let mut ports: Vec<Port> = ports.into_iter().collect();
        ports.sort();
        Self(family, ports)
    }

    pub fn family(&self) -> AddressType {
        self.0
    }
}

/// The endpoints that are wanted. A shape with none asks for one empty slice.
pub(super) type Desired = BTreeMap<Shape, Vec<Endpoint>>;

pub(super) fn is_managed_by(slice: &Object, manager: &str) -> bool {
    slice.labels().get(SLICE_MANAGER_LABEL) == Some(manager)
}

/// The slices that `manager` keeps for the Service of this name, without the terminating ones.
pub(super) fn slices_of<'a>(service: &Key, manager: &str, view: &View<'a>) -> Result<Vec<Slice<'a>>, Unknown> {
    let mut slices =
        view.objects(ENDPOINT_SLICES, Query::Labelled(service.namespace(), SERVICE_NAME_LABEL, service.name()))?;
    slices.retain(|slice| is_managed_by(slice, manager) && !slice.meta().is_terminating());
    Ok(slices.into_iter().map(Object::typed).collect::<Result<_, _>>()?)
}

/// The object of `kind` for which `manager` keeps `slice`, if it does.
pub(super) fn source_of(slice: &Object, manager: &str, kind: Kind) -> Vec<Key> {
    let name = slice.labels().get(SERVICE_NAME_LABEL).filter(|_| is_managed_by(slice, manager));
    name.map(|name| slice.key().sibling(kind, name)).into_iter().collect()
}

/// How the slices of one Service or Endpoints object are to look.
pub(super) struct Packer<'a> {
    owner: &'a Object,
    labels: Labels,
    /// The annotations to copy, if they are copied at all.
    pub annotations: Option<Labels>,
    capacity: usize,
    /// Whether a slice is written for its labels or annotations alone.
    syncs_metadata: bool,
}

/// A slice as it will be.
struct Draft<'a> {
    shape: &'a Shape,
    current: Option<Slice<'a>>,
    endpoints: Vec<&'a Endpoint>,
    changed: bool,
}

impl<'a> Packer<'a> {
    pub fn new(owner: &'a Object, mut labels: Labels, manager: &str, capacity: usize, features: Features) -> Self {
        labels.insert(SERVICE_NAME_LABEL, owner.name());
        labels.insert(SLICE_MANAGER_LABEL, manager);
        Self { owner, labels, annotations: None, capacity, syncs_metadata: features.may_have(Feature::SliceMetadata) }
    }

    /// The writes that take `existing` to `desired`. An endpoint stays in the slice that it is in.
    pub fn writes(&self, existing: &[Slice<'a>], desired: &'a Desired) -> Vec<Write> {
        let mut unused = Vec::new();
        let mut by_shape: BTreeMap<Shape, Vec<Slice<'a>>> = BTreeMap::new();
        for &slice in existing {
            let shape = Shape::new(slice.address_type, slice.ports.iter().cloned());
            if self.owns(slice) && desired.contains_key(&shape) {
                by_shape.entry(shape).or_default()
            } else {
                &mut unused
            }
            .push(slice);
        }
        let mut drafts = Vec::new();
        for (shape, endpoints) in desired {
            drafts.extend(self.draft(shape, endpoints, by_shape.remove(shape).unwrap_or_default(), &mut unused));
        }

        let mut writes = Vec::new();
        for draft in drafts.iter().filter(|draft| draft.changed) {
            // Rewriting a slice that is no longer needed saves a write over deleting it.
            let is_reusable = |slice: &Slice<'_>| self.owns(*slice) && slice.address_type == draft.shape.family();
            let target = draft.current.or_else(|| Some(unused.remove(unused.iter().position(is_reusable)?)));
            writes.extend(self.write(draft, target));
        }
        writes.extend(unused.iter().map(|slice| Write::delete(slice.object())));
        writes
    }

    /// Spreads the `wanted` endpoints of one shape over its `slices`. Those left empty go to `unused`.
    fn draft(
        &self,
        shape: &'a Shape,
        wanted: &'a [Endpoint],
        slices: Vec<Slice<'a>>,
        unused: &mut Vec<Slice<'a>>,
    ) -> Vec<Draft<'a>> {
        let mut unplaced: Map<_, Option<&Endpoint>> =
            wanted.iter().map(|endpoint| (identity(endpoint), Some(endpoint))).collect();
        let mut drafts = Vec::new();
        for slice in slices {
            let kept =
                slice.view().endpoints.iter().filter_map(|endpoint| unplaced.get_mut(&identity(endpoint))?.take());
            let endpoints: Vec<&Endpoint> = kept.collect();
            if endpoints.is_empty() && !(wanted.is_empty() && drafts.is_empty()) {
                unused.push(slice);
                continue;
            }
            let changed = !lists(slice, &endpoints) || (self.syncs_metadata && !self.has_right_metadata(slice));
            drafts.push(Draft { shape, current: Some(slice), endpoints, changed });
        }

        // First fill the slices that are written anyway, the fullest first.
        let mut unplaced = unplaced.into_values().flatten().collect::<Vec<_>>().into_iter();
        drafts.sort_by_key(|draft| Reverse(draft.endpoints.len()));
        for draft in drafts.iter_mut().filter(|draft| draft.changed) {
            draft.endpoints.extend(unplaced.by_ref().take(self.capacity.saturating_sub(draft.endpoints.len())));
        }
        // Then one write for each slice's worth: to a slice that takes it whole, or to a new one.
        let placeholder = (wanted.is_empty() && drafts.is_empty()).then_some(&[][..]);
        for batch in unplaced.as_slice().chunks(self.capacity).chain(placeholder) {
            match drafts.iter_mut().find(|draft| draft.endpoints.len() + batch.len() <= self.capacity) {
                Some(draft) => {
                    draft.endpoints.extend(batch);
                    draft.changed = true;
                }
                None => drafts.push(Draft { shape, current: None, endpoints: batch.to_vec(), changed: true }),
            }
        }
        drafts
    }

    fn write(&self, draft: &Draft<'_>, target: Option<Slice<'_>>) -> Option<Write> {
        let Shape(family, ports) = draft.shape;
        let mut fields = vec![
            Field::new("/metadata/labels", self.labels.clone()),
            Field::new("/ports", ports.clone()),
            Field::new("/endpoints", Vec::from_iter(draft.endpoints.iter().copied().cloned())),
        ];
        fields.extend(self.annotations.clone().map(|annotations| Field::new("/metadata/annotations", annotations)));
        if let Some(slice) = target {
            return Some(Write::set(slice.object(), fields));
        }
        // New slices would only hold up a foreground deletion.
        (!self.owner.meta().is_terminating()).then(|| {
            let body = json!({"addressType": family, "metadata": {"ownerReferences": [self.owner.controller_ref()]}});
            let body = Field::set_all(&fields, body);
            Write::generate(&self.owner.key().sibling(ENDPOINT_SLICES, &format!("{}-", self.owner.name())), body)
        })
    }

    /// The slices of an earlier owner with this name are not its own.
    fn owns(&self, slice: Slice<'_>) -> bool {
        slice.meta().owners.iter().any(|owner| owner.uid == self.owner.meta().uid)
    }

    fn has_right_metadata(&self, slice: Slice<'_>) -> bool {
        let has_annotations = |wanted| slice.object().annotations().is_ok_and(|annotations| annotations == wanted);
        *slice.labels() == self.labels && self.annotations.as_ref().is_none_or(has_annotations)
    }
}

/// Whether `slice` has just these `endpoints`. In `v1beta1` their nodes and zones are in `topology`, which is not compared.
fn lists(slice: Slice<'_>, endpoints: &[&Endpoint]) -> bool {
    if !slice.object().api_version().ends_with("/v1beta1") {
        return endpoints.iter().copied().eq(&slice.endpoints);
    }
    let placeless =
        |endpoint: &Endpoint| Endpoint { node_name: Text::default(), zone: Text::default(), ..endpoint.clone() };
    endpoints.iter().copied().map(placeless).eq(slice.endpoints.iter().map(placeless))
}

fn identity(endpoint: &Endpoint) -> (&[Text], Option<&TargetRef>) {
    (&endpoint.addresses, endpoint.target_ref.as_ref())
}

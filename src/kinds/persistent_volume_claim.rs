//! PersistentVolumeClaims.

use serde_json::Value;

use crate::error::Result;
use crate::kinds::common::columns::{UNSET, access_modes, text_or};
use crate::kinds::common::protection;
use crate::kinds::{Admission, Description, ImplicitField, Reference, Refusal, Row, Rules, Sign, Trouble, Usage};
use crate::object::tree::{Tree, annotation};
use crate::object::views::{CLAIM_PROTECTION, CLASS_ANNOTATION, default_class};
use crate::object::{Kind, Object};
use crate::store::{Query, Store};

pub(super) struct Claims;

impl Description for Claims {
    fn rules(&self) -> Rules {
        Rules { counts_generations: false, ..Rules::OMIT_EMPTY }
    }

    fn fill_defaults(&self, tree: &mut Value) {
        tree.set_default("/spec/volumeMode", "Filesystem");
        tree.set_default("/status/phase", "Pending");
    }

    fn admit(&self, request: &Admission<'_>, tree: &mut Value, was: Option<&Value>) -> Result<(), Refusal> {
        if was.is_none() {
            protection::add(tree, CLAIM_PROTECTION);
            // An empty name asks for no class.
            if tree.at("/spec/storageClassName").is_null() && tree.at(&annotation(CLASS_ANNOTATION)).is_null() {
                let classes = request.store.select(request.key.cluster(), Kind::STORAGE_CLASS, Query::All);
                tree.set("/spec/storageClassName", default_class(classes).map(Object::name));
            }
        }
        Ok(())
    }

    fn columns(&self, row: &mut Row<'_>) -> Result<()> {
        let claim = row.object.tree();
        row.cell(
            "STATUS",
            if row.object.meta().is_terminating() { "Terminating" } else { claim.text("/status/phase") },
        );
        row.cell("VOLUME", claim.text("/spec/volumeName")).cell("CAPACITY", claim.text("/status/capacity/storage"));
        row.cells([access_modes(claim.items("/status/accessModes"))]);
        row.cell("STORAGECLASS", claim.text("/spec/storageClassName"));
        row.cell("VOLUMEATTRIBUTESCLASS", text_or(&claim, "/spec/volumeAttributesClassName", UNSET)).age();
        row.wide(|claim| [("VOLUMEMODE", text_or(claim, "/spec/volumeMode", UNSET))]);
        Ok(())
    }

    fn troubles(&self, object: &Object, store: &Store) -> Option<Vec<Trouble>> {
        let claim = object.tree();
        let name = claim.text("/spec/storageClassName");
        let key = object.key().sibling(Kind::STORAGE_CLASS, name);
        let class = store.get(&key).map(Object::tree);
        // Most classes bind a claim only once a pod that uses it has been given a node.
        let may_wait_for_pod = !name.is_empty()
            && class.as_ref().map_or(!store.knows(&key), |class| class["volumeBindingMode"] == "WaitForFirstConsumer")
            && claim.at(&annotation("volume.kubernetes.io/selected-node")).is_null();
        let detail = match claim.text("/status/phase") {
            "Lost" => "has lost its volume".into(),
            "Pending" if may_wait_for_pod => return Some(Vec::new()),
            "Pending" if !name.is_empty() && class.is_none() && store.knows(&key) => {
                format!("does not bind: the StorageClass {name} does not exist")
            }
            "Pending" => "does not bind".into(),
            _ => return Some(Vec::new()),
        };
        Some(vec![Sign::Unbound.told(detail)])
    }

    fn holder(&self, object: &Object, store: &Store) -> Option<String> {
        let key = object.key();
        let mounts = |pod: &&Object| super::pod::Pods.references(pod).iter().any(|it| it.target == *key);
        let pod =
            store.select(key.cluster(), Kind::POD, Query::InNamespace(key.namespace())).into_iter().find(mounts)?;
        Some(format!("the pod {}, which still mounts it", pod.name()))
    }

    fn references(&self, object: &Object) -> Vec<Reference> {
        let claim = object.tree();
        let named = [(Kind::STORAGE_CLASS, "/spec/storageClassName"), (Kind::PERSISTENT_VOLUME, "/spec/volumeName")];
        let reference = |(kind, path)| Reference::to(object.key(), kind, claim.text(path), Usage::Storage);
        named.into_iter().filter_map(reference).collect()
    }

    fn implicit_fields(&self) -> &'static [ImplicitField] {
        &[protection::FIELD]
    }
}

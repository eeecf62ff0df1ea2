//! The subresource `scale`.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::kinds::FieldErrors;
use crate::object::Selector;
use crate::object::schema::ApiResource;
use crate::object::tree::Tree;

const PRECONDITIONS: [&str; 2] = ["/metadata/uid", "/metadata/resourceVersion"];
const REPLICAS: &str = "/spec/replicas";

/// Where the objects of a kind have what their `Scale` shows. It holds what a definition says, or else null.
#[derive(Clone, Copy)]
pub(crate) struct Scaling<'a>(&'a Value);

impl<'a> Scaling<'a> {
    pub fn of(versions: &'a [ApiResource]) -> Self {
        let mut defined = versions.iter().map(|version| version.defined.at("/subresources/scale"));
        Self(defined.find(|paths| !paths.is_null()).unwrap_or(&Value::Null))
    }

    pub fn scale_of(self, workload: &Value) -> Value {
        let mut scale = json!({"apiVersion": "autoscaling/v1", "kind": "Scale"});
        for path in
            ["/metadata/name", "/metadata/namespace", "/metadata/creationTimestamp"].into_iter().chain(PRECONDITIONS)
        {
            scale.copy_from(workload, path);
        }
        scale.set(REPLICAS, workload.at(&self.pointer("specReplicasPath", REPLICAS)).clone());
        let replicas = workload.at(&self.pointer("statusReplicasPath", "/status/replicas"));
        scale.set("/status/replicas", replicas.as_i64().unwrap_or(0));
        let selector = match workload.at(&self.pointer("labelSelectorPath", "/spec/selector")) {
            selector if self.0.is_null() => Selector::deserialize(selector).ok().map(|selector| selector.to_string()),
            selector => selector.as_str().map(Into::into),
        };
        scale.set("/status/selector", selector);
        scale
    }

    /// The workload that a written `Scale` asks for.
    pub(super) fn scaled(self, workload: &Value, scale: &Value) -> Value {
        let (mut tree, path) = (workload.clone(), self.pointer("specReplicasPath", REPLICAS));
        PRECONDITIONS.into_iter().for_each(|path| tree.copy_from(scale, path));
        tree.set(&path, scale.at(REPLICAS).clone());
        tree.set_default(&path, 0);
        tree
    }

    /// A definition need not say that its count of replicas is one.
    pub(super) fn validate(self, workload: &Value, errors: &mut FieldErrors) {
        let Some(field) = self.0["specReplicasPath"].as_str() else { return };
        let replicas = workload.at(&self.pointer("specReplicasPath", REPLICAS));
        if !replicas.is_null() && replicas.as_u64().is_none() {
            errors.invalid(field, format_args!("{replicas}"), "should be a non-negative integer");
        }
    }

    fn pointer(self, name: &str, usual: &str) -> String {
        self.0[name].as_str().map_or(usual.into(), |path| path.replace('.', "/"))
    }
}

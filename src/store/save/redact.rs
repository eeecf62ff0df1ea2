//! Taking out of a trace what may be secret.

use serde_json::Value;

use crate::error::Result;
use crate::object::tree::{LAST_APPLIED, Tree, annotation};
use crate::object::{Kind, Object, Set};
use crate::trace::Fact;

/// The annotations in which kubectl and kapp keep a whole manifest.
const COPIES: [&str; 2] = [LAST_APPLIED, "kapp.k14s.io/original"];

const DATA: [&str; 3] = ["/data", "/stringData", "/binaryData"];

/// The status of a write that failed validation. Its message may quote the object.
const INVALID: u16 = 422;

#[derive(Default)]
pub(super) struct Redactor {
    /// Each value gets a number, so that pod templates which differed still do. A hash could be guessed from.
    values: Set<String>,
}

impl Redactor {
    pub fn redact(&mut self, fact: &mut Fact) -> Result<()> {
        match fact {
            Fact::Added(object) | Fact::Modified(object) | Fact::Deleted(object) => {
                let mut tree = object.recorded_tree();
                remove_data(object.kind(), &mut tree);
                self.scrub(&mut tree);
                *object = Object::from_tree(object.key().cluster(), &tree)?;
            }
            Fact::Refused { code: INVALID, message, .. } => *message = "redacted".into(),
            _ => {}
        }
        Ok(())
    }

    /// Templates lie at any depth, in custom resources too.
    fn scrub(&mut self, tree: &mut Value) {
        if tree.get("metadata").is_some() {
            remove_copies(tree);
        }
        for value in tree.items_mut("/env").iter_mut().filter_map(|variable| variable.get_mut("value")) {
            let (number, _) = self.values.insert_full(value.to_string());
            *value = format!("redacted-{}", number + 1).into();
        }
        match tree {
            Value::Object(fields) => fields.values_mut().for_each(|value| self.scrub(value)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub(item)),
            _ => {}
        }
    }
}

/// `object`, without its data if it is a Secret.
#[cfg(feature = "live")]
pub(crate) fn without_secret_data(object: Object) -> Result<Object> {
    if object.kind() != Kind::SECRET {
        return Ok(object);
    }
    let mut tree = object.tree();
    remove_data(object.kind(), &mut tree);
    remove_copies(&mut tree);
    object.with_tree(&tree)
}

fn remove_data(kind: Kind, tree: &mut Value) {
    if matches!(kind, Kind::SECRET | Kind::CONFIG_MAP) {
        DATA.into_iter().for_each(|path| drop(tree.remove(path)));
    }
}

fn remove_copies(tree: &mut Value) {
    COPIES.into_iter().for_each(|name| drop(tree.remove(&annotation(name))));
}

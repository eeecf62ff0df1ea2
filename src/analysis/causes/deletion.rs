//! Why something was deleted, and why it does not go.

use serde_json::Value;

use super::{Diagnosis, Outcome, Search, inferred, recorded};
use crate::analysis::fields::FieldChange;
use crate::analysis::spells::Spell;
use crate::kinds::Sign;
use crate::object::Kind;
use crate::object::tree::Tree;

impl Search<'_> {
    pub(super) fn of_deletion(&self, spell: &Spell) -> Diagnosis {
        if let Some(node) = self.node_under(spell) {
            return node;
        }
        let is_held_within = |it: &&Spell| {
            (spell.key.kind(), spell.key.cluster(), spell.key.name())
                == (Kind::NAMESPACE, it.key.cluster(), it.key.namespace())
                && it.sign() == Sign::HeldDeletion
                && it.overlaps(spell.from, spell.until)
                && it.length(self.now) > self.tolerance
        };
        if spell.key.kind() == Kind::NAMESPACE
            && spell.sign() == Sign::HeldDeletion
            && let Some(found) = self.through(self.spells.all().filter(is_held_within), "it is still there")
        {
            return found;
        }
        let mut edits = self.past.edits_before(&spell.key, spell.from);
        let Some(deletion) = edits.next().filter(|edit| edit.is_deletion()) else {
            let gap = format!(
                "the deletion of {} began before the trace; an earlier log would show who asked for it",
                spell.key
            );
            return Diagnosis { gaps: vec![gap], ..Diagnosis::of(Outcome::Unexplained) };
        };
        let held_by = |finalizer: &Value| {
            spell.object.as_ref().is_some_and(|it| it.meta().has_finalizer(finalizer.as_str().unwrap_or_default()))
        };
        // A controller adds its finalizer as a matter of course, and a person does not.
        let by_hand =
            edits.filter(|edit| edit.writer.as_ref().is_some_and(|writer| writer.is_kubectl())).find(|edit| {
                let added = |field: &FieldChange| {
                    let old = field.from.as_array().cloned().unwrap_or_default();
                    field.to.as_array().into_iter().flatten().any(|it| held_by(it) && !old.contains(it))
                };
                edit.field("metadata.finalizers").is_some_and(added)
            });
        let found = self.blaming(deletion, recorded("its deletionTimestamp"));
        match by_hand.filter(|_| spell.sign() == Sign::HeldDeletion) {
            Some(edit) => Diagnosis {
                triggers: vec![found.guilty_edit().unwrap_or(deletion).clone()],
                ..self.blaming(edit, inferred("it added the finalizer"))
            },
            None if spell.sign() == Sign::HeldDeletion && self.was_held_by_hand_before(spell) => {
                let gap = format!(
                    "{} got its finalizer before the trace began; an earlier log would show from whom",
                    spell.key
                );
                Diagnosis { gaps: vec![gap], ..Diagnosis::of(Outcome::Unexplained) }
            }
            None => found,
        }
    }

    /// `managedFields` show that much of a write from before the trace.
    fn was_held_by_hand_before(&self, spell: &Spell) -> bool {
        let entries = spell.object.as_ref().and_then(|it| it.value_at("/metadata/managedFields")).unwrap_or_default();
        let is_by_hand = |entry: &Value| matches!(entry.text("/manager"), "kubectl-patch" | "kubectl-edit");
        entries.items("").iter().any(|it| is_by_hand(it) && it.at("/fieldsV1/f:metadata/f:finalizers").is_object())
    }
}

//! The ControllerRevisions of a StatefulSet or a DaemonSet: one for each template that it has had.

use serde_json::{Value, json};
use smol_str::format_smolstr;

use super::claim::{Claim, claim};
use crate::api::Write;
use crate::engine::{Context, Unknown};
use crate::object::tree::Tree;
use crate::object::views::{CONTROLLER_REVISIONS, ControllerRevision};
use crate::object::{Kind, Object, Selector, Text, Typed};

const HASH_LENGTH: usize = 10;
const DEFAULT_LIMIT: i32 = 10;

pub(super) type Revision<'a> = Typed<'a, ControllerRevision>;

/// A set, as far as its history goes.
pub(super) struct Versioned<'a> {
    pub set: &'a Object,
    pub template: &'a Value,
    pub observed_generation: i64,
    pub collision_count: usize,
    /// The label in which its revisions have their hash.
    pub hash_label: &'static str,
    /// The hash that its controller last gave its template, if the set or its pods tell.
    pub last_hash: Option<&'a str>,
}

pub(super) struct History<'a> {
    /// The name of the revision that has the set's template.
    pub name: Text,
    /// That revision's hash.
    pub hash: Text,
    pub collision_count: usize,
    /// What makes that revision, or makes it the newest.
    pub write: Option<Write>,
    /// The other revisions, oldest first.
    pub older: Vec<Revision<'a>>,
}

/// Claims the revisions of `set`, if the trace has that kind.
pub(super) fn claim_revisions<'a>(set: &Object, selector: &Selector, cx: &Context<'a>) -> Result<Claim<'a>, Unknown> {
    if !cx.is_recorded(CONTROLLER_REVISIONS) {
        return Ok(Claim { owned: Vec::new(), writes: Vec::new() });
    }
    claim(set, selector, Kind::CONTROLLER_REVISION, |_| true, cx)
}

impl Versioned<'_> {
    pub fn history<'a>(&self, owned: Vec<&'a Object>, cx: &Context<'a>) -> Result<History<'a>, Unknown> {
        let mut older = owned.into_iter().map(Object::typed).collect::<Result<Vec<Revision<'a>>, _>>()?;
        older.sort_by_key(|revision| (revision.revision, revision.meta().created));
        let highest = older.last().map_or(0, |revision| revision.revision);
        let next = highest.saturating_add(1);
        if !cx.is_recorded(CONTROLLER_REVISIONS) {
            return Ok(self.named(self.last_hash.unwrap_or_default(), older));
        }

        // Our hash is not the real one. So a template keeps the name that it has, also when its revision is missing.
        let meta = self.set.meta();
        let is_observed = self.observed_generation >= meta.generation || meta.is_terminating();
        let known_hash = self.last_hash.filter(|_| is_observed);
        let by_hash = || older.iter().position(|it| known_hash.is_some_and(|hash| it.name() == self.name_for(hash)));
        if let Some(index) = older.iter().rposition(|revision| self.is_in(revision)).or_else(by_hash) {
            let found = older.remove(index);
            return Ok(History {
                name: found.name().into(),
                write: (found.revision < highest).then(|| Write::edit(found.object(), [("/revision", json!(next))])),
                ..self.named(found.labels().get(self.hash_label).unwrap_or(found.name()), older)
            });
        }

        let mut collision_count = self.collision_count;
        let mut hash = known_hash.map_or_else(|| self.hash(collision_count, cx), str::to_owned);
        let write = loop {
            let key = self.set.key().sibling(CONTROLLER_REVISIONS, &self.name_for(&hash));
            match cx.get(CONTROLLER_REVISIONS, &key)? {
                None => break Some(Write::create_owned(self.set, &key, &self.new_revision(&hash, next)?)),
                // It is left from an earlier set of this name, and serves until it is collected.
                Some(namesake) if self.is_in(&namesake) => break None,
                Some(_) => collision_count = collision_count.wrapping_add(1),
            }
            hash = self.hash(collision_count, cx);
        };
        Ok(History { collision_count, write, ..self.named(&hash, older) })
    }

    fn named<'a>(&self, hash: &str, older: Vec<Revision<'a>>) -> History<'a> {
        let (name, collision_count) = (self.name_for(hash), self.collision_count);
        History { name, hash: hash.into(), collision_count, write: None, older }
    }

    fn name_for(&self, hash: &str) -> Text {
        format_smolstr!("{}-{hash}", self.set.name())
    }

    fn hash(&self, collision_count: usize, cx: &Context<'_>) -> String {
        let mut template = self.template.clone();
        template.sort_all_objects();
        cx.random_name(&format!("template {collision_count} {template}"), self.set.key(), HASH_LENGTH)
    }

    fn is_in(&self, revision: &ControllerRevision) -> bool {
        let saved = template_of(revision);
        ["/spec", "/metadata/labels", "/metadata/annotations", "/metadata/finalizers", "/metadata/name"]
            .iter()
            .all(|part| saved.at(part) == self.template.at(part))
    }

    fn new_revision(&self, hash: &str, number: i64) -> Result<Value, Unknown> {
        let (mut template, mut labels) = (self.template.clone(), self.template.at("/metadata/labels").clone());
        template.set("/$patch", "replace");
        labels.set(&format!("/{}", self.hash_label.replace('/', "~1")), hash);
        Ok(json!({
            "metadata": {"labels": labels, "annotations": self.set.annotations()?},
            "data": {"spec": {"template": template}},
            "revision": number,
        }))
    }
}

impl History<'_> {
    /// Deletes older revisions that are not `in_use`, oldest first, until `kept` are left.
    pub fn prune(&self, kept: usize, in_use: impl Fn(Revision<'_>) -> bool) -> impl Iterator<Item = Write> {
        let unused = self.older.iter().filter(move |revision| !in_use(**revision));
        let surplus = unused.take(self.older.len().saturating_sub(kept));
        surplus.filter(|revision| !revision.meta().is_terminating()).map(|revision| Write::delete(revision.object()))
    }
}

/// How many revisions a `revisionHistoryLimit` keeps. A negative one keeps all.
pub(super) fn history_limit(limit: Option<i32>) -> usize {
    limit.unwrap_or(DEFAULT_LIMIT).try_into().unwrap_or(usize::MAX)
}

pub(super) fn template_of(revision: &ControllerRevision) -> &Value {
    revision.data.at("/spec/template")
}

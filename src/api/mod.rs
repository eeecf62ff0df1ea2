//! The API server's rules for writes: each becomes events, or is refused.

mod admission;
mod binding;
mod create;
mod delete;
mod eviction;
mod metadata;
mod old_api;
mod ownership;
pub(crate) mod rbac;
mod replicas;
mod scale;
mod shortcuts;
mod typed;
mod update;
mod validation;
mod write;

use std::sync::Arc;

pub(crate) use admission::uncalled_webhooks;
use rbac::User;
use replicas::Replica;
pub(crate) use scale::Scaling;
use serde_json::Value;
pub use write::{Action, DeleteOptions, FieldValidation, Propagation, Subresource, Write};
pub(crate) use write::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER};

use crate::kinds::{self, Admission, Description, Rules, Warnings, omit_empty};
pub use crate::kinds::{Reason, Refusal};
pub(crate) use crate::kinds::{SeededRandom, service_catalog};
pub use crate::object::Field;
use crate::object::density::{TOO_DENSE, is_too_dense};
use crate::object::schema::{ApiResource, Schema};
use crate::object::tree::Tree;
use crate::object::{Key, Map, Object, Text, Time};
use crate::store::Store;
use crate::trace::Fact;

const VERSION: &str = "/metadata/resourceVersion";

/// The API server's answer to a write.
pub type Outcome = Result<Reply, Refusal>;

/// The answer to a write that was accepted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reply {
    /// The HTTP status code.
    pub code: u16,
    /// The object after the write or, if the write removed it, its last state.
    pub object: Object,
    /// What the write changed. Empty if it changed nothing.
    pub facts: Vec<Fact>,
    /// What the server warns of, such as a field that it does not know.
    pub warnings: Vec<String>,
}

impl Reply {
    fn new(code: u16, object: Object, facts: Vec<Fact>) -> Self {
        Self { code, object, facts, warnings: Vec::new() }
    }

    fn modified(object: Object) -> Self {
        Self::new(200, object.clone(), vec![Fact::Modified(object)])
    }

    fn unchanged(stored: &Object) -> Self {
        Self::new(200, stored.clone(), Vec::new())
    }
}

/// The state of an API server beside its store.
#[derive(Clone, Default)]
pub(crate) struct Server {
    seed: u64,
    /// How often each name or name prefix has been created, so that no uid or name is drawn twice.
    creations: Map<Key, u64>,
    /// Whether to keep what only outside clients look at, and a simulation need not pay for:
    /// `managedFields` for every write, and a resourceVersion for every deletion.
    pub full_metadata: bool,
    /// The name that a writer has in `managedFields`, if not its own.
    pub manager_of: Option<fn(&str) -> &str>,
    /// Whether a trace goes on writing to the store, beside the reconcilers.
    pub is_in_replay: bool,
    pub gate: Option<Gate>,
    last_replica: Option<Replica>,
}

/// Stands for the webhooks and permissions of a recorded cluster: the refusal of a write by this writer at this time.
pub(crate) type Gate = Arc<dyn Fn(&Store, &Write, &str, Time) -> Option<Refusal> + Send + Sync>;

/// Who sends a write.
#[derive(Clone, Copy)]
enum Sender<'a> {
    /// A user or an outside program.
    Client,
    /// The reconciler of this name.
    Driver(&'a str),
    /// The same, in a replay.
    Replayed(&'a str),
    /// Nobody: a shadow only asks what the write would change.
    Shadow,
}

impl Server {
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// The outcome that `write` would have. Nothing changes until the caller applies the reply's facts.
    pub fn dry_run(&self, store: &Store, write: &Write, now: Time) -> Outcome {
        self.decide(store, write, Sender::Client, None, now)
    }

    /// Why admission would refuse `write` to the real counterpart of `reconciler`, as far as `store` shows.
    pub fn foreseen_refusal(store: &Store, write: &Write, reconciler: &str, now: Time) -> Option<Refusal> {
        let server = Self::default();
        let refusal = server.decide(store, write, Sender::Driver(reconciler), None, now).err()?;
        server.would_change(store, write, now).then_some(refusal)
    }

    /// As [`Server::dry_run`], for a caller that does apply the facts.
    pub fn handle(&mut self, store: &Store, write: &Write, writer: &str, now: Time) -> Outcome {
        self.accept(store, write, Sender::Client, writer, now)
    }

    /// As [`Server::handle`], for the write of a reconciler.
    pub fn handle_driver(&mut self, store: &Store, write: &Write, name: &'static str, now: Time) -> Outcome {
        let sender = if self.is_in_replay { Sender::Replayed(name) } else { Sender::Driver(name) };
        let reply = self.accept(store, write, sender, name, now)?;
        self.last_replica = Replica::of(write, name, &reply, store, now);
        Ok(reply)
    }

    /// Takes note of an accepted write, so that a later one of its name draws another uid.
    pub fn count_creation(&mut self, write: &Write, reply: &Reply) {
        if let [Fact::Added(_), ..] = reply.facts[..] {
            *self.creations.entry(write.key().clone()).or_default() += 1;
        }
    }

    fn accept(&mut self, store: &Store, write: &Write, sender: Sender<'_>, writer: &str, now: Time) -> Outcome {
        self.gate.as_ref().and_then(|gate| gate(store, write, writer, now)).map_or(Ok(()), Err)?;
        let manager = self.manager_of.map_or(writer, |manager_of| manager_of(writer));
        let replica = self.last_replica.as_ref().filter(|last| last.is_repeated_by(write, writer, store, now));
        let copy =
            replica.and_then(|it| self.request(store, write, sender, None, now, &Warnings::default()).replicate(it));
        let mut reply =
            copy.unwrap_or_else(|| self.decide(store, write, sender, self.full_metadata.then_some(manager), now))?;
        self.count_creation(write, &reply);
        if self.full_metadata {
            number_deletions(&mut reply.facts, store.next_version(write.key().cluster()));
        }
        Ok(reply)
    }

    /// Whether `write` would be accepted, admission aside, and change something.
    pub fn would_change(&self, store: &Store, write: &Write, now: Time) -> bool {
        let warnings = Warnings::default();
        let request = self.request(store, write, Sender::Shadow, None, now, &warnings);
        (request.stored_old().is_none() && request.is_sure_to_change(write.action()))
            || request.decide(write.action()).is_ok_and(|reply| !reply.facts.is_empty())
    }

    fn request<'a>(
        &self,
        store: &'a Store,
        write: &'a Write,
        sender: Sender<'a>,
        field_manager: Option<&'a str>,
        now: Time,
        warnings: &'a Warnings,
    ) -> Request<'a> {
        let key = write.key();
        let (kind, earlier_creations) = (kinds::of(key.kind()), self.creations.get(key).copied().unwrap_or(0));
        let (rules, versions) = (kind.rules(), store.versions_of(key.cluster(), key.kind()));
        Request {
            store,
            key,
            sender,
            authenticated: write.user(),
            field_validation: write.field_validation,
            field_manager,
            now: now.whole_seconds(),
            kind,
            rules,
            versions,
            seed: self.seed,
            earlier_creations,
            warnings,
        }
    }

    fn decide(
        &self,
        store: &Store,
        write: &Write,
        sender: Sender<'_>,
        field_manager: Option<&str>,
        now: Time,
    ) -> Outcome {
        let warnings = Warnings::default();
        let outcome = self.request(store, write, sender, field_manager, now, &warnings).decide(write.action());
        let warnings = warnings.into_list();
        match outcome {
            Ok(reply) => Ok(Reply { warnings, ..reply }),
            Err(refusal) => Err(Refusal { warnings, ..refusal }),
        }
    }
}

/// A watcher resumes from the version of the last event that it saw, so no two events may share one.
fn number_deletions(facts: &mut [Fact], first: u64) {
    for (fact, version) in facts.iter_mut().zip(first..) {
        if let Fact::Deleted(object) = fact
            && object.meta().version() != Some(version)
        {
            *object =
                object.with_fields(&[Field::new(VERSION, version.to_string())]).unwrap_or_else(|_| object.clone());
        }
    }
}

/// One write, with everything needed to accept or refuse it.
struct Request<'a> {
    store: &'a Store,
    key: &'a Key,
    sender: Sender<'a>,
    /// The client of a server. In a scenario there is only the administrator.
    authenticated: Option<&'a User>,
    field_validation: FieldValidation,
    now: Time,
    kind: &'static dyn Description,
    rules: Rules,
    /// The kind's versions. There are none if it is neither built in nor defined.
    versions: &'a [ApiResource],
    /// The manager of the fields that an update changes, if `managedFields` are kept.
    field_manager: Option<&'a str>,
    seed: u64,
    earlier_creations: u64,
    warnings: &'a Warnings,
}

impl<'a> Request<'a> {
    fn decide(&self, action: &Action) -> Outcome {
        if let Some(stored) = self.stored_old() {
            return self.decide_old(stored, action);
        }
        match action {
            Action::Create(body) => self.create(old_api::read(body)?, false),
            Action::Generate(body) => self.create(old_api::read(body)?, true),
            Action::Update(subresource, body) => self.update(*subresource, old_api::read(body)?),
            Action::Edit { subresource, base, fields } => self.edit(*subresource, base, fields),
            Action::Patch(subresource, patch) => self.patch(*subresource, patch),
            Action::Apply { subresource, manager, config, force } => self.apply(*subresource, manager, config, *force),
            Action::Delete(options) => self.admit_deletion().and_then(|stored| self.delete(stored, options)),
            Action::Bind(node) => self.bind(node),
            Action::Evict(options) => self.evict(options),
        }
    }

    fn stored(&self) -> Result<&'a Object, Refusal> {
        self.store.get(self.key).ok_or_else(|| Refusal::not_found(self.key))
    }

    /// The resource's name in URLs.
    fn plural(&self) -> Text {
        self.versions.first().map_or_else(|| self.key.kind().plural().into(), |version| version.plural.clone())
    }

    fn admission(&self) -> Admission<'a> {
        Admission {
            store: self.store,
            key: self.key,
            now: self.now,
            seed: self.seed,
            earlier_creations: self.earlier_creations,
            warnings: self.warnings,
        }
    }

    fn schema(&self, api_version: &str) -> &'a Schema {
        Schema::of(self.versions, api_version)
    }

    fn scaling(&self) -> Scaling<'a> {
        Scaling::of(self.versions)
    }

    fn has_subresource(&self, subresource: Subresource) -> bool {
        match self.versions {
            // Traces seldom hold definitions, and most custom kinds have a status.
            [] => subresource == Subresource::Status,
            versions => versions.iter().any(|version| version.has_subresource(subresource.name())),
        }
    }

    /// Whether the status is a subresource, which other writes leave alone.
    fn has_status(&self) -> bool {
        self.has_subresource(Subresource::Status)
    }

    /// Drops empty values, and fills in the defaults of the kind or of its definition.
    fn normalize(&self, tree: &mut Value) {
        let schema = self.schema(tree.text("/apiVersion"));
        if self.rules.omits_empty {
            omit_empty(tree, schema);
        } else {
            omit_empty(tree.entry("/metadata"), schema.field("metadata"));
        }
        self.kind.fill_defaults(tree);
        self.kind.fill_status_defaults(tree);
        schema.fill_defaults(tree);
    }

    fn next_version(&self) -> String {
        self.store.next_version(self.key.cluster()).to_string()
    }

    /// Gives a normalized `tree` the next resourceVersion, and makes it an object.
    fn new_version(&self, tree: &mut Value) -> Result<Object, Refusal> {
        tree.set(VERSION, self.next_version());
        storable(Object::from_tree(self.key.cluster(), tree), self.rules.stays_normalized)
    }

    /// The next version of `stored`, with `fields` set. Their values must be normalized.
    fn edited(&self, stored: &Object, mut fields: Vec<Field>) -> Result<Object, Refusal> {
        fields.push(Field::new(VERSION, self.next_version()));
        storable(stored.with_fields(&fields), stored.is_normalized())
    }
}

fn storable(object: crate::error::Result<Object>, is_normalized: bool) -> Result<Object, Refusal> {
    let object = object.map_err(Refusal::bad_request)?;
    if is_too_dense(object.json()) {
        return Err(Refusal::bad_request(format!("the object {TOO_DENSE}")));
    }
    Ok(if is_normalized { object.into_normalized() } else { object })
}

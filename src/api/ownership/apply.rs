//! Server-side apply.

use serde_json::{Value, json};

use super::compare::{Difference, claimed};
use super::fields::Fields;
use super::managers::{Manager, Managers, Operation, strip_unowned};
use super::merge::{merge, prune};
use super::{MANAGED_FIELDS, manager};
use crate::api::create::check_identity;
use crate::api::{Outcome, Reason, Refusal, Request, Subresource};
use crate::object::schema::Schema;
use crate::object::tree::{LAST_APPLIED, Tree, annotation};

/// The manager that gets all fields of an object that had no `managedFields` when it was first applied.
const FIRST_OWNER: &str = "before-first-apply";

/// The applier that takes over from client-side apply without a conflict, and keeps its annotation current.
const KUBECTL: &str = "kubectl";

impl Request<'_> {
    pub(in crate::api) fn apply(
        &self,
        subresource: Option<Subresource>,
        name: &str,
        config: &Value,
        force: bool,
    ) -> Outcome {
        self.check_offered(subresource)?;
        let stored = if subresource.is_some() { Some(self.stored()?) } else { self.store.get(self.key) };
        let live = stored.map_or_else(|| json!({}), |stored| stored.tree());
        let config = self.configuration(subresource, name, config, &live)?;
        let applier = manager(name, Operation::Apply, &config, subresource);
        let mut tree = self.applied(&applier, &live, &config, force)?;

        // `managedFields` are final now, so the update pipeline must not track this write again.
        let request = Request { field_manager: None, ..*self };
        match (stored, config.text("/metadata/uid")) {
            (Some(stored), _) => request.replace(subresource, stored, live, tree),
            (None, "") => {
                tree.remove("/metadata/resourceVersion");
                request.create(tree, false)
            }
            (None, uid) => Err(Refusal::conflict(self.key, format!("uid mismatch: no object has the uid {uid}"))),
        }
    }

    /// The body, checked, with only what this subresource may write.
    fn configuration(
        &self,
        subresource: Option<Subresource>,
        name: &str,
        body: &Value,
        live: &Value,
    ) -> Result<Value, Refusal> {
        if name.is_empty() {
            return Err(Refusal::invalid(self.key, "fieldManager: Required value: is required for apply patch"));
        }
        if !body.is_object() || !body.at(MANAGED_FIELDS).is_null() {
            return Err(Refusal::bad_request("the body must be a map, and metadata.managedFields must be nil"));
        }
        let mut config = match subresource {
            Some(Subresource::Scale) => self.scaling().scaled(&json!({"apiVersion": live["apiVersion"]}), body),
            _ => body.clone(),
        };
        check_identity(&mut config, self.key)?;
        self.decode_applied(&config, live)?;
        if subresource == Some(Subresource::Status) {
            let kept = if self.key.kind().is_custom() {
                &["/metadata/labels", "/metadata/annotations"]
            } else {
                self.rules.kept_by_status
            };
            ["/spec"].iter().chain(kept).for_each(|path| drop(config.remove(path)));
        } else if self.has_status() {
            config.remove("/status");
        }
        Ok(config)
    }

    /// The object that `live` becomes, with its new owners.
    fn applied(&self, applier: &Manager, live: &Value, config: &Value, force: bool) -> Result<Value, Refusal> {
        let schema = self.schema(&applier.api_version);
        let mut managers = Managers::read(live.at(MANAGED_FIELDS));
        if managers.is_empty() {
            let mut fields = Difference::between(schema, None, live).changed;
            if self.has_status() {
                fields.take_field("status");
            }
            managers.grant(&manager(FIRST_OWNER, Operation::Update, live, None), fields, Some(self.now));
        }

        let mut tree = merge(schema, live, config).map_err(|why| {
            Refusal::new(Reason::InternalError, format!("failed to create typed patch object: {why}"))
        })?;
        let claim = claimed(schema, config);
        if let Some(before) = managers.fields_of(applier) {
            let mut owned = claim.clone();
            managers.other_than(applier).for_each(|(_, fields)| owned.add(fields));
            tree = prune(schema, &tree, before, &owned);
        }

        let difference = Difference::between(schema, Some(live), &tree);
        let last_applied = annotation(LAST_APPLIED);
        let is_upgrade = applier.name == KUBECTL && !live.text(&last_applied).is_empty();
        if !force {
            let mut contested = difference.changed.clone();
            strip_unowned(&mut contested);
            if is_upgrade {
                contested.subtract(&still_as_applied(schema, live, live.text(&last_applied)));
            }
            check_conflicts(&managers, applier, &contested)?;
        }
        managers.release(&difference);
        managers.grant(applier, claim, (tree != *live).then_some(self.now));
        tree.set(MANAGED_FIELDS, managers.into_tree());
        if is_upgrade && applier.subresource.is_empty() {
            let mut manifest = config.clone();
            manifest.remove(&last_applied);
            tree.set(&last_applied, format!("{manifest}\n"));
        }
        Ok(tree)
    }
}

/// The fields that client-side apply set, and nobody has changed since.
fn still_as_applied(schema: &Schema, live: &Value, manifest: &str) -> Fields {
    let Ok(manifest) = serde_json::from_str(manifest) else { return Fields::NONE };
    let mut fields = claimed(schema, &manifest);
    let Difference { changed, removed } = Difference::between(schema, Some(&manifest), live);
    [changed, removed].iter().for_each(|since| fields.subtract(since));
    fields
}

fn check_conflicts(managers: &Managers, applier: &Manager, contested: &Fields) -> Result<(), Refusal> {
    let rivals =
        managers.other_than(applier).map(|(rival, fields)| (rival.to_string(), fields.shared_with(contested).paths()));
    let mut rivals: Vec<_> = rivals.filter(|(_, paths)| !paths.is_empty()).collect();
    rivals.sort();
    let conflicts: Vec<_> =
        rivals.iter().flat_map(|(rival, paths)| paths.iter().map(move |path| (path.clone(), rival.clone()))).collect();
    let message = match &conflicts[..] {
        [] => return Ok(()),
        [(path, rival)] => format!("Apply failed with 1 conflict: conflict with {rival}: {path}"),
        _ => {
            let lists =
                rivals.iter().map(|(rival, paths)| format!("conflicts with {rival}:\n- {}", paths.join("\n- ")));
            format!("Apply failed with {} conflicts: {}", conflicts.len(), lists.collect::<Vec<_>>().join("\n"))
        }
    };
    Err(Refusal { conflicts, ..Refusal::new(Reason::Conflict, message) })
}

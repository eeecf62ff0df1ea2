//! Events made of plain objects: lists, manifests, and a watch printed without its event types.

use std::collections::VecDeque;

use crate::error::{Error, Result};
use crate::object::json::{self, Cursor, ScanError, ScanResult};
use crate::object::tree::Tree;
use crate::object::{Cluster, Header, Key, Kind, Map, Object, Set, Text};
use crate::trace::clock::{TrustedClocks, latest_time_in};
use crate::trace::event::{Fact, Scope};
use crate::trace::formats::{Envelope, Record, in_default_namespace, kwok};
use crate::trace::tombstones::Tombstones;

#[derive(Default)]
pub(super) struct Objects {
    cluster: Cluster,
    file_name: String,
    live: Map<Key, Object>,
    gone: Tombstones,
    /// The items of the list that is being read, by kind, namespace and name.
    listed: Map<[Text; 4], Box<Header>>,
    /// Whether an object came twice on its own, which makes the file a watch.
    pub is_watch: bool,
    pub ready: VecDeque<Record>,
}

impl Objects {
    pub fn new(cluster: Cluster, file_name: &str) -> Self {
        Self { cluster, file_name: file_name.into(), ..Self::default() }
    }

    pub fn take(&mut self, object: Object) {
        if self.gone.has(&object) {
            return;
        }
        let is_repeat = self.live.contains_key(object.key());
        self.is_watch |= is_repeat && !object.meta().resource_version.is_empty();
        // A watch prints an object once more as it goes. Only one that went gracefully shows it.
        let fact = if is_repeat && object.is_due_for_removal() { self.remove(object) } else { self.put(object) };
        self.ready.push_back(Record::new(None, fact));
    }

    pub fn take_listed(&mut self, item: Box<Header>) {
        self.listed.insert([&item.api_version, &item.kind, &item.namespace, &item.name].map(Text::clone), item);
    }

    pub fn has_open_list(&self) -> bool {
        !self.listed.is_empty()
    }

    /// Gives `list` the kind in the file's name, if its items need that. If there is none, the items are dropped.
    pub fn find_kind(&mut self, list: &mut Envelope) -> Result<()> {
        if !matches!(list.kind.as_str(), "" | "List") || self.listed.values().all(|item| !item.kind.is_empty()) {
            return Ok(());
        }
        let Some((kind, built_in)) = kind_in_file_name(&self.file_name).and_then(|kind| Some((kind, kind.built_in()?)))
        else {
            self.listed.clear();
            let problem = Error::new("the items of this list have no `kind`, and the file's name does not tell it");
            return Err(
                problem.note("a file that is named after a built-in kind, such as `pods.json`, is read as that")
            );
        };
        (list.api_version, list.kind) = (built_in.api_version.into(), format!("{}List", kind.name()).into());
        Ok(())
    }

    /// A list is of one instant, which is no earlier than anything that its items tell of.
    pub fn end_list(&mut self, list: &Envelope) -> Result<()> {
        let objects = std::mem::take(&mut self.listed).into_values().map(|item| {
            let name = item.name.clone();
            let object = with_kind_of(list, *item).and_then(|item| in_default_namespace(item, self.cluster));
            object.map_err(|error| Error::new(format!("the item `{name}` of this list {}", error.kind)))
        });
        let objects: Vec<Object> = objects.collect::<Result<_>>()?;
        let time = objects.iter().filter_map(|object| latest_time_in(object, TrustedClocks::All)).max();
        let unfinished: Set<Kind> = objects.iter().filter(|_| list.is_partial).map(Object::kind).collect();

        let mut facts: Vec<Fact> = unfinished.iter().map(|kind| Fact::Gap(Scope::kind(self.cluster, *kind))).collect();
        facts.extend(objects.into_iter().map(Fact::Added));
        self.ready.extend(facts.into_iter().map(|fact| {
            let mut record = Record::new(time, fact);
            record.event.time_inferred = true;
            record
        }));
        Ok(())
    }

    pub fn take_kwok(&mut self, action: &kwok::Action) -> Result<()> {
        // Whichever kinds the file has had so far are all that an action can be about.
        let held = action.key(self.cluster, self.live.keys()).and_then(|key| self.live.get(&key)).cloned();
        let fact = match (action.result(self.cluster, held.as_ref())?, held) {
            (Some(object), _) => self.put(object),
            (None, Some(held)) => self.remove(held),
            (None, None) => return Ok(()),
        };
        self.ready.push_back(Record::new(Some(action.time()), fact));
        Ok(())
    }

    fn put(&mut self, object: Object) -> Fact {
        match self.live.insert(object.key().clone(), object.clone()) {
            Some(held) if held.meta().uid == object.meta().uid => Fact::Modified(object),
            _ => Fact::Added(object),
        }
    }

    fn remove(&mut self, object: Object) -> Fact {
        self.live.swap_remove(object.key());
        self.gone.insert(&object);
        Fact::Deleted(object)
    }
}

/// The one built-in kind whose plural is the name of the file, such as `custom-resource-definitions.json`.
fn kind_in_file_name(path: &str) -> Option<Kind> {
    let name = path.rsplit(['/', '\\']).next()?.split('.').next()?.replace(['-', '_'], "").to_lowercase();
    let named = Kind::all_built_in().filter(|kind| kind.plural() == name && kind.group() != "events.k8s.io");
    match named.collect::<Vec<_>>()[..] {
        [kind] => Some(kind),
        _ => None,
    }
}

/// The server leaves the kind out of a list's items.
fn with_kind_of(list: &Envelope, item: Header) -> ScanResult<Header> {
    if !item.kind.is_empty() {
        return Ok(item);
    }
    let mut tree: serde_json::Value = json::decode(&item.json).map_err(ScanError::of_document)?;
    tree.set("/apiVersion", list.api_version.as_str());
    tree.set("/kind", list.kind.strip_suffix("List"));
    Header::read(&mut Cursor::new(tree.to_string().as_bytes()))
}

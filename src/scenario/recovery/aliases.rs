//! Words for what a run draws at random, which are the same in every run.

use serde::Deserialize;
use smol_str::format_smolstr;

use crate::object::views::{Pod, Service};
use crate::object::{Key, Kind, Map, Object, Set, Text};
use crate::scenario::program::Drawn;

#[derive(Clone, Default)]
pub(super) struct Aliases {
    names: Map<Text, Text>,
    /// The object that each uid and address belongs to.
    owners: Map<Text, (&'static str, Key)>,
    /// The uids of the Jobs that CronJobs have started.
    scheduled: Set<Text>,
    pub drawn: Drawn,
}

impl Aliases {
    pub fn learn(&mut self, object: &Object, is_new: bool) {
        let key = object.key();
        if is_new {
            self.names.extend(stem(object).map(|stem| (key.name().into(), stem)));
            self.claim("uid", [&object.meta().uid], key);
        }
        match key.kind() {
            Kind::POD => self.claim("IP", object.view().into_iter().flat_map(Pod::ips), key),
            Kind::JOB if self.is_scheduled(object) => drop(self.scheduled.insert(object.meta().uid.clone())),
            Kind::SERVICE => {
                let ingress = object.view::<Service>().into_iter().flat_map(|it| &it.status.load_balancer.ingress);
                self.claim("address", ingress.map(|ingress| &ingress.ip), key);
            }
            _ => {}
        }
    }

    /// Whether it is a CronJob's Job, or a pod of one. Which of those there are depends on the time of day.
    pub fn is_scheduled(&self, object: &Object) -> bool {
        object.meta().controller().is_some_and(|owner| owner.kind == "CronJob" || self.scheduled.contains(&owner.uid))
    }

    /// `web-*` for a generated name, and `copy-web-*` for one that ends in it.
    pub fn name(&self, name: &str) -> Text {
        let starts = [0].into_iter().chain(name.match_indices('-').map(|(dash, _)| dash + 1));
        let mut aliases = starts.filter_map(|start| Some((&name[..start], self.names.get(&name[start..])?)));
        let alias = aliases.next().map_or_else(|| name.into(), |(prefix, stem)| format_smolstr!("{prefix}{stem}"));
        self.drawn.masked(&alias).map_or(alias, Into::into)
    }

    pub fn key(&self, key: &Key) -> Key {
        key.sibling(key.kind(), &self.name(key.name()))
    }

    /// The alias of `text`, if it is a generated name, a uid or an address.
    pub fn of(&self, text: &str) -> Option<String> {
        let owned = || self.owners.get(text).map(|(what, key)| format!("<{what} of {}>", self.key(key)));
        self.names.get(text).map(Text::to_string).or_else(owned)
    }

    /// Gives a deleted object another alias than a successor of the same name has.
    pub fn retire(&mut self, object: &Object) {
        self.claim("former uid", [&object.meta().uid], object.key());
    }

    fn claim<'a>(&mut self, what: &'static str, texts: impl IntoIterator<Item = &'a Text>, key: &Key) {
        let texts = texts.into_iter().filter(|text| !text.is_empty());
        self.owners.extend(texts.map(|text| (text.clone(), (what, key.clone()))));
    }
}

/// `web-*`, if the object's name was generated.
pub(super) fn stem(object: &Object) -> Option<Text> {
    #[derive(Deserialize)]
    struct Generated {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Metadata {
        generate_name: Option<Text>,
    }
    let prefix = object.view::<Generated>().ok()?.metadata.generate_name.as_ref()?;
    // A StatefulSet's pods have the prefix too, but its controller names them.
    let is_member = object.meta().controller().is_some_and(|owner| owner.kind == Kind::STATEFUL_SET.name());
    (!is_member).then(|| format_smolstr!("{prefix}*"))
}

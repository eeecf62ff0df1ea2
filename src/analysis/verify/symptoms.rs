//! What users suffered while the controllers behaved.

use std::time::Duration;

use super::fights::Fights;
use super::{Detail, Notice};
use crate::analysis::health::{Trouble, controller, troubles};
use crate::analysis::narrate::Step;
use crate::analysis::some_of;
use crate::analysis::writer::by;
use crate::object::tree::Tree;
use crate::object::views::{Deployment, ReplicaSet};
use crate::object::{Key, Kind, Map, Object, Time};
use crate::store::{Change, Store};
use crate::trace::{Event, Fact};

/// The troubles that count however briefly they last.
const ACUTE: [&str; 2] = ["crash-loop", "oom-killed"];

const REMEMBERED_RELEASES: usize = 4;

#[derive(Clone)]
pub(super) struct Symptoms {
    tolerance: Duration,
    open: Map<Key, Vec<Open>>,
    /// The last few changes to each Deployment's template.
    releases: Map<Key, Vec<Step>>,
    /// The ReplicaSets that have been asked for pods and have never had a ready one, and since when.
    unproven: Map<Key, Time>,
    fights: Fights,
    over: Vec<Notice>,
}

/// A symptom that has not ended.
#[derive(Clone)]
struct Open {
    notice: Notice,
    /// The most pods that were missing, and the last message from then. It is the one to tell once all is over.
    worst: (i64, Detail),
}

impl Symptoms {
    pub fn new(tolerance: Duration) -> Self {
        Self {
            tolerance,
            open: Map::default(),
            releases: Map::default(),
            unproven: Map::default(),
            fights: Fights::default(),
            over: Vec::new(),
        }
    }

    pub fn see(&mut self, event: &Event, changes: &[Change], store: &Store) {
        for change in changes {
            let key = change.key();
            self.examine(key, change.after(), event.time, store);
            self.fights.see(event, change);
            match key.kind() {
                Kind::ENDPOINTS => {
                    let service = key.namesake(Kind::SERVICE);
                    self.examine(&service, store.get(&service), event.time, store);
                }
                Kind::DEPLOYMENT => self.follow_template(event, change),
                Kind::REPLICA_SET => self.follow_release(change, event.time, store),
                _ => {}
            }
        }
        // Nothing may rest on a state that is unknown.
        if matches!(event.fact, Fact::Gap(_) | Fact::Unknown(_)) {
            let doubted: Vec<Key> = self.open.keys().filter(|key| !store.knows(key)).cloned().collect();
            doubted.iter().for_each(|key| self.examine(key, None, event.time, store));
        }
    }

    pub fn finish(mut self, end: Time, store: &Store) -> Vec<Notice> {
        // A message may name a pod, whose state has moved on since its owner last changed.
        let unwell: Vec<Key> = self.open.keys().cloned().collect();
        unwell.iter().for_each(|key| self.examine(key, store.get(key), end, store));
        let open = std::mem::take(&mut self.open).into_values().flatten().map(|open| open.notice);
        let lasting: Vec<Notice> = open.filter(|notice| self.counts(notice, end)).collect();
        [self.over, lasting, self.fights.finish()].concat()
    }

    fn counts(&self, notice: &Notice, now: Time) -> bool {
        ACUTE.contains(&notice.r#type()) || now.since(notice.from) > self.tolerance
    }

    /// Opens, rewords and closes the object's symptoms.
    fn examine(&mut self, key: &Key, object: Option<&Object>, now: Time, store: &Store) {
        let mut earlier = self.open.swap_remove(key).unwrap_or_default();
        if let Some(object) = object {
            // A pod that is merely unready is its workload's symptom.
            let is_own = |trouble: &Trouble| !(trouble.r#type == "unready" && controller(object, store).is_some());
            let open = |Trouble { r#type, detail, missing, .. }| {
                let known = earlier.extract_if(.., |open| open.notice.r#type() == r#type).next();
                let from = known.as_ref().map_or(now, |known| known.notice.from);
                // A grace period that is still running does not count.
                let notice =
                    Notice::symptom(r#type, object, from.max(object.meta().deletion.unwrap_or_default()), detail);
                let worse = known.map(|known| known.worst).filter(|(most, _)| *most > missing);
                Open { worst: worse.unwrap_or_else(|| (missing, notice.detail.clone())), notice }
            };
            let current: Vec<Open> = troubles(object, store).into_iter().filter(is_own).map(open).collect();
            if !current.is_empty() {
                self.open.insert(key.clone(), current);
            }
        }
        earlier.retain(|open| self.counts(&open.notice, now));
        for notice in earlier.into_iter().map(|open| Notice { detail: open.worst.1, ..open.notice }) {
            // A crash loop passes through a healthy moment at every restart.
            let is_same = |last: &&mut Notice| {
                ACUTE.contains(&notice.r#type()) && (&last.object, last.r#type()) == (&notice.object, notice.r#type())
            };
            match self.over.iter_mut().rev().take(100).find(is_same) {
                Some(last) => *last = Notice { from: last.from, until: Some(now), ..notice },
                None => self.over.push(Notice { until: Some(now), ..notice }),
            }
        }
    }

    fn follow_template(&mut self, event: &Event, change: &Change) {
        if change.after().is_none() {
            self.releases.swap_remove(change.key());
        } else if change.before().is_some()
            && change.alters(|it| it.view::<Deployment>().ok().map(|view| &view.spec.template))
        {
            let releases = self.releases.entry(change.key().clone()).or_default();
            releases.truncate(REMEMBERED_RELEASES - 1);
            releases.insert(0, Step::new(event, change));
        }
    }

    fn follow_release(&mut self, change: &Change, now: Time, store: &Store) {
        let key = change.key();
        let view = |object: Option<&'_ Object>| {
            object?.view::<ReplicaSet>().ok().map(|set| (set.replicas(), set.status.ready_replicas))
        };
        match (view(change.before()), view(change.after())) {
            (None | Some((0, _)), Some((1.., 0))) => drop(self.unproven.entry(key.clone()).or_insert(now)),
            (_, Some((1.., 0))) => {}
            (_, Some((0, 0))) => {
                let since = self.unproven.swap_remove(key);
                self.over.extend(since.and_then(|since| self.abandoned(change.object(), since, now, store)));
            }
            _ => drop(self.unproven.swap_remove(key)),
        }
    }

    fn abandoned(&self, set: &Object, since: Time, now: Time, store: &Store) -> Option<Notice> {
        let deployment =
            controller(set, store).filter(|owner| owner.view::<Deployment>().is_ok_and(|view| view.replicas() > 0))?;
        let template = &set.view::<ReplicaSet>().ok()?.spec.template;
        let images = some_of(template.items("/spec/containers").iter().map(|container| container.text("/image")), 2);
        let is_its_release = |step: &&Step| {
            step.change.object().view::<Deployment>().is_ok_and(|view| view.spec.template["spec"] == template["spec"])
        };
        let release = self.releases.get(deployment.key()).into_iter().flatten().find(is_its_release);
        let origin = release
            .map(|step| format!(", set{} at {}", by(step.writer.as_ref()), step.time.format("%T")))
            .unwrap_or_default();
        let detail = format!(
            "abandoned the release {} (image {images}{origin}) before any of its pods turned ready",
            set.name()
        );
        Some(Notice { until: Some(now), ..Notice::symptom("abandoned-release", deployment, since, detail) })
    }
}

//! Workloads whose pods or ReplicaSets are made again and again, though nobody changes them.

use std::time::Duration;

use crate::analysis::past::Past;
use crate::analysis::spells::Spell;
use crate::kinds::Sign;
use crate::object::{Key, Kind, Map, Object, Time};
use crate::store::{Change, Store};

/// A pod that goes sooner was of no use, and a longer pause ends a series.
const SHORT: Duration = Duration::from_secs(60);

/// How many needless objects there may be, beside two for each replica.
const ALLOWED: i64 = 5;

#[derive(Clone, Default)]
pub(super) struct Churn(Map<Key, Series>);

#[derive(Clone)]
struct Series {
    first: Time,
    last: Time,
    count: i64,
    spell: Option<Spell>,
}

impl Churn {
    /// Returns a spell that has ended.
    pub fn see(&mut self, change: &Change, now: Time, past: &Past, store: &Store) -> Option<Spell> {
        let object = change.object();
        let is_young = object.meta().created.is_some_and(|created| now.since(created) < SHORT) && now > past.start();
        let is_by_person =
            || past.edits(object.key()).last().is_some_and(|it| it.writer.is_some() && !it.is_by_machinery());
        let (what, is_needless) = match object.kind() {
            Kind::POD => {
                ("pods that each lasted under a minute", change.after().is_none() && is_young && !is_by_person())
            }
            Kind::REPLICA_SET => ("ReplicaSets", change.before().is_none() && is_young),
            _ if change.after().is_none() => return self.0.swap_remove(object.key())?.spell,
            _ => return None,
        };
        let key = is_needless.then(|| past.workload_of(object, store))?;
        let workload = store.get(&key).filter(|it| !matches!(it.kind(), Kind::JOB | Kind::CRON_JOB))?;
        let allowed = ALLOWED + if object.kind() == Kind::POD { replicas(workload)?.saturating_mul(2) } else { 0 };

        let edited =
            past.edits(&key).iter().rfind(|edit| edit.fields.is_none() || edit.changes("spec")).map(|edit| edit.time);
        // What a change of size or template leaves over goes for a reason.
        if object.kind() == Kind::POD && edited.map(Time::whole_seconds) > object.meta().created {
            return None;
        }
        let fresh = Series { first: now, last: now, count: 0, spell: None };
        let series = self.0.entry(key.clone()).or_insert(fresh.clone());
        let is_over = now.since(series.last) > SHORT || edited > Some(series.first);
        let ended = is_over.then(|| std::mem::replace(series, fresh).spell).flatten();
        (series.last, series.count) = (now, series.count + 1);
        if series.count > allowed {
            let trouble = Sign::Churn.told(format!("has made {} {what}, though nobody changed it", series.count));
            series.spell = Some(Spell { until: Some(now), ..Spell::new(key, Some(workload), trouble, series.first) });
        }
        ended
    }

    pub fn open(&self, now: Time) -> Vec<Spell> {
        let going_on =
            |spell: &Spell| Spell { until: spell.until.filter(|last| now.since(*last) > SHORT), ..spell.clone() };
        self.0.values().filter_map(|series| series.spell.as_ref()).map(going_on).collect()
    }
}

fn replicas(workload: &Object) -> Option<i64> {
    workload.value_at("/spec/replicas").or_else(|| workload.value_at("/status/desiredNumberScheduled"))?.as_i64()
}

//! Arming faults, letting them strike, and ending them.

use super::cache::{Cache, Watch, list};
use super::trouble::{Armed, Trouble};
use super::{Fault, FaultType};
use crate::api::{Action, Reason, Refusal, Write};
use crate::engine::outside::{Calls, Mishap};
use crate::engine::pass::{Errand, Fate};
use crate::engine::worker::Worker;
use crate::engine::{Activity, Engine, Observer};
use crate::error::{Error, Result};
use crate::object::tree::Tree;
use crate::object::{Cluster, Key, Kind, Set, Time};
use crate::trace::Fact;

/// A fault that has happened.
#[derive(Clone)]
pub(crate) struct Strike {
    pub fault: Fault,
    pub time: Time,
    /// The write that it befell.
    pub write: Option<String>,
}

/// A reconciler that faults can strike.
pub(crate) struct Victim<'a>(&'a Worker);

impl Victim<'_> {
    pub fn activity(&self) -> &Activity {
        &self.0.activity
    }

    pub fn watches(&self, key: &Key) -> bool {
        self.0.watches(key)
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.0.spec.is_called(name)
    }

    pub fn has_family(&self) -> bool {
        self.0.spec.family.is_some()
    }

    pub fn stands_in(&self) -> bool {
        self.0.spec.stands_in
    }
}

impl<O: Observer> Engine<O> {
    pub(crate) fn victims(&self) -> impl Iterator<Item = Victim<'_>> {
        self.workers.iter().filter(|worker| worker.drives()).map(Victim)
    }

    pub(crate) fn strikes(&self) -> &[Strike] {
        &self.strikes
    }

    /// Arms `fault`, in `cluster` unless it names another.
    pub(crate) fn inject(&mut self, fault: &Fault, cluster: Cluster) -> Result<()> {
        let cluster = fault.cluster.as_deref().map_or(Ok(cluster), |name| self.cluster_called(name))?;
        let is_meant =
            |worker: &Worker| worker.drives() && worker.spec.name == fault.reconciler && worker.sees(cluster);
        let Some(index) = self.workers.iter().position(is_meant) else {
            let running: Set<&str> = self.victims().map(|victim| victim.activity().reconciler).collect();
            return Err(Error::unknown_name("running reconciler", &fault.reconciler, running));
        };
        let watch = fault.kind.as_ref().map(|kind| self.watch_called(index, cluster, kind)).transpose()?;
        let stale = watch.filter(|_| fault.r#type == FaultType::Stale).map(|watch| list(&self.store, watch));
        let armed = Armed {
            fault: fault.clone(),
            watch,
            not_before: self.now + fault.after,
            writes_to_go: fault.after_writes,
            stale: stale.unwrap_or_default(),
        };
        self.trouble(index).armed.push(armed);
        self.strike_suddenly(index);
        Ok(())
    }

    /// The worker for which a fault next begins or ends of itself, and when.
    pub(in crate::engine) fn next_trouble(&self) -> Option<(Time, usize)> {
        let troubles = self.workers.iter().enumerate();
        troubles.filter_map(|(index, worker)| Some((worker.trouble.as_ref()?.next_deadline()?, index))).min()
    }

    /// Does one thing that [`Engine::next_trouble`] announced.
    pub(in crate::engine) fn tend_trouble(&mut self, index: usize) {
        let now = self.now;
        if self.trouble(index).pause.as_ref().is_some_and(|pause| pause.until <= now) {
            self.resume(index);
        } else if let Some(cache) = self.workers[index].cache_mut()
            && cache.next_release().is_some_and(|time| time <= now)
        {
            let facts = cache.release(&self.store, now);
            self.show(index, facts);
        } else {
            self.strike_suddenly(index);
        }
    }

    /// Lets a fault strike the write that a worker is about to send.
    pub(in crate::engine) fn fate_of(&mut self, index: usize, write: &Write) -> Fate {
        let fits =
            |r#type: FaultType| r#type.strikes_a_write() && (r#type != FaultType::Conflict || has_version(write));
        let trouble = self.workers[index].trouble.as_mut();
        let Some(Armed { fault, .. }) = trouble.and_then(|trouble| trouble.take_ripe(self.now, fits)) else {
            return Fate::Arrives;
        };
        let failure = Refusal::new(Reason::InternalError, "etcdserver: request timed out");
        let fate = match fault.r#type {
            FaultType::LateWrite => Fate::Delayed(self.now + fault.r#for),
            FaultType::Conflict => Fate::Refused(Refusal::new(Reason::Conflict, "the object has been modified")),
            FaultType::LostReply => Fate::Misreported(failure),
            _ => Fate::Refused(failure),
        };
        self.strikes.push(Strike { fault, time: self.now, write: Some(write.to_string()) });
        fate
    }

    /// Counts a write that was sent. Returns the rest of its `errand`, unless a fault has taken that.
    pub(in crate::engine) fn after_write(&mut self, errand: Errand) -> Option<Errand> {
        let index = errand.worker();
        let Some(trouble) = &mut self.workers[index].trouble else { return Some(errand) };
        trouble.armed.iter_mut().for_each(|armed| armed.writes_to_go = armed.writes_to_go.saturating_sub(1));
        self.strike_suddenly(index);
        let Some(pause) = &mut self.trouble(index).pause else { return Some(errand) };
        pause.errand = pause.successor.is_none().then_some(errand);
        None
    }

    /// Notes the faults that befell a pass's `calls`. Returns when they return, if that is not at once.
    pub(in crate::engine) fn after_calls(&mut self, index: usize, calls: Calls) -> Option<Time> {
        let (now, trouble) = (self.now, self.workers[index].trouble.as_mut().filter(|_| calls.made > 0)?);
        let struck = calls.spoilt.map(|mishap| match mishap {
            Mishap::Failure => FaultType::Outage,
            Mishap::Missing(_) => FaultType::Incomplete,
        });
        let mut returns = None;
        for r#type in struck.into_iter().chain([FaultType::SlowCall]) {
            let Some(Armed { fault, .. }) = trouble.take_ripe(now, |armed| armed == r#type) else { continue };
            match r#type {
                FaultType::Outage => trouble.outage_until = trouble.outage_until.max(Some(now + fault.r#for)),
                FaultType::SlowCall => returns = Some(now + fault.r#for),
                _ => {}
            }
            self.strikes.push(Strike { fault, time: now, write: None });
        }
        returns
    }

    pub(in crate::engine) fn delay(&mut self, errand: Errand, until: Time) {
        let index = errand.worker();
        self.trouble(index).pause_until(until).errand = Some(errand);
    }

    fn strike_suddenly(&mut self, index: usize) {
        let now = self.now;
        while let Some(Armed { fault, watch, stale, .. }) = self.trouble(index).take_ripe(now, FaultType::is_sudden) {
            let until = now + fault.r#for;
            match (fault.r#type, watch) {
                (FaultType::Restart, _) => self.restart(index, until),
                (FaultType::Stale, Some(watch)) => {
                    self.restart(index, now);
                    self.cache(index).serve_stale(watch, stale, until);
                }
                (r#type, Some(watch)) => self.cache(index).hold(watch, until, r#type == FaultType::Skip),
                (_, None) => _ = self.trouble(index).pause_until(until),
            }
            self.strikes.push(Strike { fault, time: now, write: None });
        }
    }

    fn restart(&mut self, index: usize, until: Time) {
        let (now, watches) = (self.now, self.watches_of(index));
        self.agenda.forget(index);
        self.cache(index).close(watches, now);
        let successor = dyn_clone::clone_box(&*self.workers[index].pristine);
        let pause = self.trouble(index).pause_until(until);
        (pause.errand, pause.waiting, pause.successor) = (None, Vec::new(), Some(successor));
    }

    fn resume(&mut self, index: usize) {
        let Some(pause) = self.trouble(index).pause.take() else { return };
        pause.waiting.into_iter().for_each(|task| self.agenda.wake_at(task, self.now, self.now));
        if let Some(successor) = pause.successor {
            self.workers[index].reconciler = successor;
            let facts = self.workers[index].cache_mut().map(|cache| cache.open(&self.store));
            self.show(index, facts.unwrap_or_default());
        }
        pause.errand.into_iter().for_each(|errand| self.carry_out(errand));
    }

    fn show(&mut self, index: usize, facts: Vec<Fact>) {
        for fact in facts {
            self.workers[index].show(fact, &self.clusters, self.now, &mut self.agenda, index);
        }
        self.trouble(index).cache.take_if(|cache| cache.is_current());
        self.agenda.unpark(None);
    }

    fn watches_of(&self, index: usize) -> Set<Watch> {
        let worker = &self.workers[index];
        let kinds = || worker.spec.kinds().chain(self.store.kinds().map(|(_, kind, _)| kind));
        let clusters = self.clusters.iter().filter(|cluster| worker.sees(**cluster));
        let watches = clusters.flat_map(|&cluster| kinds().map(move |kind| (cluster, kind)));
        watches.filter(|(_, kind)| worker.spec.reads_kind(*kind)).collect()
    }

    fn watch_called(&self, index: usize, cluster: Cluster, name: &str) -> Result<Watch> {
        let spec = &self.workers[index].spec;
        let kind = spec.kinds().find(|kind| kind.is_called(name));
        match kind.map_or_else(|| self.store.kinds_called(name).map(|kinds| kinds[0]), Ok)? {
            kind if spec.reads_kind(kind) => Ok((cluster, kind)),
            _ => {
                let read: Set<String> = spec.kinds().map(Kind::plural).collect();
                let error = Error::new(format!("`{}` does not read {name}", spec.name));
                Err(error.note(format!("it reads {}", Vec::from_iter(read).join(", "))))
            }
        }
    }

    fn trouble(&mut self, index: usize) -> &mut Trouble {
        self.workers[index].trouble.get_or_insert_default()
    }

    fn cache(&mut self, index: usize) -> &mut Cache {
        self.workers[index].trouble.get_or_insert_default().cache.get_or_insert_with(|| Cache::new(&self.store))
    }
}

fn has_version(write: &Write) -> bool {
    match write.action() {
        Action::Edit { .. } => true,
        Action::Update(_, body) => !body.text("/metadata/resourceVersion").is_empty(),
        Action::Delete(options) => options.resource_version.is_some(),
        _ => false,
    }
}

//! What each step of a scenario does.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::apply::{fill_in_owner_uids, key_of, kinds_of_named_owners};
use super::expect::{Expectation, check_refusal};
use super::file::{DeleteStep, PatchStep, SnapshotStep, Step};
use super::invariant::{Invariant, Monitor};
use super::manifests::Manifests;
use super::target::Target;
use super::world::WorldStep;
use super::{Scenario, Simulation, Snapshot, Testbed, yaml};
use crate::api::{DeleteOptions, Propagation, Refusal, Subresource, Write};
use crate::error::{Error, Result};
use crate::kinds;
use crate::object::tree::Tree;
use crate::object::{Key, Kind, Object, Patch, Set};
use crate::world::StatusEdit;

/// What one step leaves for the next.
#[derive(Clone, Default)]
pub(super) struct Progress<'a> {
    monitor: Monitor<'a>,
    pub snapshots: Vec<Snapshot>,
    /// The refusal of the last step, which the next one has to expect.
    refusal: Option<Refusal>,
}

/// Takes one step.
struct Runner<'a, 'r> {
    scenario: &'a Scenario,
    testbed: &'r mut dyn Testbed,
    progress: &'r mut Progress<'a>,
}

impl<'a> Progress<'a> {
    pub fn begin(scenario: &'a Scenario, testbed: &mut dyn Testbed) -> Result<Self> {
        let mut progress = Self::default();
        let mut runner = Runner { scenario, testbed, progress: &mut progress };
        for invariant in &scenario.file.invariants {
            let place = yaml::place(&scenario.path, invariant.referenced);
            runner.watch(&invariant.value, &place).map_err(|error| error.at(place))?;
        }
        Ok(progress)
    }

    pub fn take(&mut self, scenario: &'a Scenario, testbed: &mut dyn Testbed, index: usize) -> Result<()> {
        let step = &scenario.file.steps[index];
        let place = yaml::place(&scenario.path, step.referenced);
        let earlier = testbed.simulation().map_or(0, |simulation| simulation.warnings.len());
        let outcome = Runner { scenario, testbed, progress: self }.take(&step.value, &place);
        for warning in testbed.simulation().into_iter().flat_map(|simulation| &mut simulation.warnings[earlier..]) {
            *warning = warning.clone().at(&place);
        }
        outcome.and_then(|()| testbed.end_step()).map_err(|error| error.at(&place))?;
        match &self.refusal {
            Some(refusal) if *scenario.with_refusal(index).end() == index => {
                let help = format!("if that is the point, let `expect: {{refused: {}}}` follow", refusal.reason);
                Err(Error::new(format!("the server refused this: {refusal}")).at(place).help(help))
            }
            _ => Ok(()),
        }
    }

    pub fn check_invariants(&mut self, testbed: &dyn Testbed) -> Result<()> {
        self.monitor.catch_up(testbed)
    }

    pub fn finish(&self) -> Result<()> {
        self.monitor.finish()
    }
}

impl Scenario {
    /// The step at `index`, and the next if that expects its refusal.
    pub(crate) fn with_refusal(&self, index: usize) -> RangeInclusive<usize> {
        let next = self.file.steps.get(index + 1).map(|step| &step.value);
        index..=index + usize::from(matches!(next, Some(Step::Expect(Expectation::Refused(_)))))
    }
}

impl<'a> Runner<'a, '_> {
    fn take(&mut self, step: &'a Step, place: &str) -> Result<()> {
        match step {
            Step::Apply(manifests) => self.apply(manifests),
            Step::Patch(step) => self.patch(step),
            Step::Delete(DeleteStep { object, cascade, grace_seconds }) => {
                let propagation = cascade.or(Some(Propagation::Background));
                let options = DeleteOptions { propagation, grace_seconds: *grace_seconds, ..DeleteOptions::default() };
                self.write_each(object, |key| Write::delete_with(key, options.clone()))
            }
            Step::Evict(pods) => self.write_each(pods, |key| Write::evict(key, DeleteOptions::default())),
            Step::Wait(duration) => self.testbed.wait(*duration),
            Step::World(step) => self.happen(step),
            Step::Cluster(name) => self.simulation()?.use_cluster(name),
            Step::Expect(Expectation::Refused(reason)) => check_refusal(*reason, self.progress.refusal.take()),
            Step::Expect(Expectation::State(check)) => self.eventually(check.targets(), |testbed| check.check(testbed)),
            Step::Invariant(invariant) => self.watch(invariant, place),
            Step::Snapshot(step) => self.snapshot(step),
            Step::Fault(fault) => self.testbed.inject(fault),
            Step::Recover => self.simulation().map(drop),
        }
    }

    fn apply(&mut self, manifests: &Manifests) -> Result<()> {
        for manifest in manifests.load(self.scenario.folder())? {
            self.apply_one(manifest.clone())?;
            if self.progress.refusal.is_some() {
                break;
            }
        }
        Ok(())
    }

    fn apply_one(&mut self, mut manifest: Value) -> Result<()> {
        let kind = key_of(&manifest, self.testbed.store(), self.testbed.home())?.kind();
        // Following a custom kind is what tells whether it has namespaces.
        let namespace = Some(manifest.text("/metadata/namespace")).filter(|name| !name.is_empty());
        self.testbed.follow(&kind.qualify(kind.name()), namespace)?;
        let key = key_of(&manifest, self.testbed.store(), self.testbed.home())?;
        self.follow_owners(&manifest)?;
        if let Err(refusal) = fill_in_owner_uids(&mut manifest, &key, self.testbed.store()) {
            self.progress.refusal = Some(refusal);
            return Ok(());
        }

        self.send(&[self.testbed.applied().write(&key, &manifest, self.testbed.store())])?;
        if self.progress.refusal.is_none() {
            self.testbed.applied_mut().remember(key, manifest);
        }
        Ok(())
    }

    fn patch(&mut self, PatchStep { object, subresource, patch }: &PatchStep) -> Result<()> {
        let mut writes = Vec::new();
        for key in self.keys(object)? {
            let mut patch = patch.clone();
            if let Patch::Merge(body) | Patch::Strategic(body) = &mut patch {
                self.follow_owners(body)?;
                if let Err(refusal) = fill_in_owner_uids(body, &key, self.testbed.store()) {
                    self.progress.refusal = Some(refusal);
                    return Ok(());
                }
            }
            writes.push(subresource.iter().copied().fold(Write::patch(&key, patch), Write::to));
        }
        self.send(&writes)
    }

    fn follow_owners(&mut self, body: &Value) -> Result<()> {
        kinds_of_named_owners(body)
            .into_iter()
            .try_for_each(|kind| self.testbed.follow(&kind.qualify(kind.name()), None))
    }

    fn happen(&mut self, step: &WorldStep) -> Result<()> {
        let writes = match (self.testbed.simulation(), step.readiness()) {
            (None, Some((pods, ready))) => self.probe_for_kubelets(pods, ready)?,
            _ => step.happen(self.simulation()?)?,
        };
        self.send(&writes)
    }

    /// A patch, since a real pod may have changed by the time that the write arrives.
    fn probe_for_kubelets(&mut self, pods: &Target, ready: bool) -> Result<Vec<Write>> {
        let (pods, now) = (self.existing(pods)?, self.testbed.now());
        if pods[0].kind() != Kind::POD {
            return Err(Error::new(format!("this happens to pods, and {} is none", pods[0].key())));
        }
        let report = |pod: &Object| {
            let status = StatusEdit::of(pod, now)?.probed(ready).status;
            Ok(Write::patch(pod.key(), Patch::Merge(json!({"status": status}))).to(Subresource::Status))
        };
        pods.iter().map(report).collect()
    }

    fn watch(&mut self, invariant: &'a Invariant, place: &str) -> Result<()> {
        self.follow(invariant.targets())?;
        self.progress.monitor.add(invariant, place.into(), self.testbed)
    }

    fn snapshot(&mut self, SnapshotStep { name, of, show }: &SnapshotStep) -> Result<()> {
        let Some(simulation) = self.testbed.simulation() else { return Ok(()) };
        if self.progress.snapshots.iter().any(|snapshot| snapshot.name == name.0) {
            return Err(Error::new(format!("there is a snapshot `{}` already", name.0)));
        }
        let chosen = of.iter().map(|target| simulation.found(target)).collect::<Result<Vec<_>>>()?;
        let objects = if of.is_empty() { simulation.steady_foreground() } else { chosen.concat() };
        let fields = objects.iter().flat_map(|object| kinds::of(object.kind()).implicit_fields());
        let hidden: Set<&str> = fields.map(|field| field.name).collect();
        if let Some(name) = show.iter().find(|name| !hidden.contains(name.as_str())) {
            return Err(Error::unknown_name("hidden field", name, hidden));
        }
        let text = simulation.masked_snapshot(&objects, show, &self.scenario.file.mask)?;
        self.progress.snapshots.push(Snapshot::new(&self.scenario.path, &name.0, text));
        Ok(())
    }

    fn write_each(&mut self, target: &Target, write: impl Fn(&Key) -> Write) -> Result<()> {
        let writes: Vec<Write> = self.keys(target)?.iter().map(write).collect();
        self.send(&writes)
    }

    /// A named object is written to even if it is missing, so that the server's refusal can be expected.
    fn keys(&mut self, target: &Target) -> Result<Vec<Key>> {
        self.follow([target])?;
        Ok(match target.name {
            Some(_) => vec![target.place(self.testbed.store(), self.testbed.home())?],
            None => self.existing(target)?.iter().map(|object| object.key().clone()).collect(),
        })
    }

    fn send(&mut self, writes: &[Write]) -> Result<()> {
        self.testbed.send(writes).map(|refusal| self.progress.refusal = refusal)
    }

    fn existing(&mut self, target: &Target) -> Result<Vec<Object>> {
        self.eventually([target], |testbed| {
            Ok(target.find_some(testbed.store(), testbed.home())?.into_iter().cloned().collect())
        })
    }

    /// Tries again for as long as the testbed may only be lagging. A simulation is asked once.
    fn eventually<'t, T>(
        &mut self,
        targets: impl IntoIterator<Item = &'t Target>,
        attempt: impl Fn(&dyn Testbed) -> Result<T>,
    ) -> Result<T> {
        self.follow(targets)?;
        loop {
            let outcome = attempt(self.testbed);
            if outcome.is_ok() || !self.testbed.await_change()? {
                return outcome;
            }
        }
    }

    fn follow<'t>(&mut self, targets: impl IntoIterator<Item = &'t Target>) -> Result<()> {
        targets.into_iter().try_for_each(|target| self.testbed.follow(&target.kind, target.namespace.as_deref()))
    }

    fn simulation(&mut self) -> Result<&mut Simulation> {
        self.testbed.simulation().ok_or_else(|| Error::new("only a simulation can do this"))
    }
}

//! The faults that a seed picks. The fault-free run tells where one can make a difference.

use std::ops::Range;
use std::time::Duration;

use super::reference::Reference;
use crate::api::SeededRandom;
use crate::engine::{Fault, FaultType};
use crate::error::{Error, Result};
use crate::object::{Cluster, Key, Kind, Set};
use crate::scenario::recovery::{Line, Run};
use crate::scenario::{Step, Testbed};

const MAX_FAULTS: usize = 6;

/// Steps with no wait between them share an instant, so the shortest length spans them all.
const LENGTHS_IN_MILLISECONDS: [u64; 8] = [1, 1, 1, 100, 1_000, 3_000, 10_000, 30_000];

/// How many lines ahead a fault looks for a write or a moment to wait for.
const REACH: usize = 3;

#[derive(Clone)]
pub(super) struct FaultPicker {
    /// Each as often as it is likely to be picked.
    targets: Vec<usize>,
    profiles: Vec<Profile>,
    /// The lines that act or let time pass.
    lines: Vec<usize>,
    /// For each line, how long after its start things happened within reach.
    moments: Vec<Vec<Duration>>,
    without: Vec<FaultType>,
}

/// What one reconciler does in the fault-free run.
#[derive(Clone)]
struct Profile {
    name: &'static str,
    cluster: Cluster,
    stands_in: bool,
    calls: bool,
    /// Its writes before each line, and at the very end.
    writes: Vec<u64>,
    /// For each line, the kinds that it watches and that change from there on.
    watches: Vec<Vec<(Cluster, Kind)>>,
}

impl FaultPicker {
    pub fn new(reference: &Reference<'_>, victims: &[String]) -> Result<Self> {
        let count = reference.lines.len();
        let end = &reference.fault_free(count).settled(0).run;
        let prefixes: Vec<&Run<'_>> = (0..count).map(|line| reference.before(line)).chain([end]).collect();
        let events = |lines: Range<usize>| {
            let [from, to] = [lines.start, lines.end.min(count)].map(|line| prefixes[line].simulation.events().len());
            &end.simulation.events()[from..to]
        };
        let all: Vec<_> = end.simulation.engine.fault_targets().collect();
        if let Some(name) = victims.iter().find(|name| !all.iter().any(|victim| victim.is_called(name))) {
            let running: Set<&str> = all.iter().map(|victim| victim.activity().reconciler).collect();
            return Err(Error::unknown_name("running reconciler or family", name, running));
        }

        let (mut targets, mut profiles) = (Vec::new(), Vec::new());
        for (index, victim) in all.iter().enumerate() {
            let activity_at =
                |run: &Run<'_>| run.simulation.engine.fault_targets().nth(index).map(|it| it.activity().clone());
            let activities: Vec<_> = prefixes.iter().filter_map(|run| activity_at(run)).collect();
            let watches = |line| {
                let keys = events(line..count).iter().filter_map(|event| Some(event.fact.object()?.key()));
                let watched = keys.filter(|key| victim.watches(key)).map(|key| (key.cluster(), key.kind()));
                watched.collect::<Set<_>>().into_iter().collect()
            };
            let (first, last) = (&activities[0], victim.activity());
            let profile = Profile {
                name: last.reconciler,
                cluster: last.cluster,
                stands_in: victim.stands_in(),
                calls: last.calls > 0,
                writes: activities.iter().map(|activity| activity.writes + activity.refusals).collect(),
                watches: (0..count).map(watches).collect(),
            };
            let weight = match () {
                () if !victims.is_empty() && !victims.iter().any(|name| victim.is_called(name)) => 0,
                // A user's own reconciler is the one under test.
                () if !victim.has_family() => 48,
                () if last.writes > first.writes && !profile.stands_in => 12,
                () if last.reconciles > first.reconciles => 4,
                () => 1,
            };
            targets.extend(std::iter::repeat_n(index, weight));
            profiles.push(profile);
        }

        let acts = |line: &usize| match reference.lines[*line].line {
            Line::Step(index) => !matches!(end.scenario.file.steps[index].value, Step::Cluster(_) | Step::Invariant(_)),
            _ => true,
        };
        let lines: Vec<usize> = (0..count).filter(acts).collect();
        if lines.is_empty() || targets.is_empty() {
            let error = Error::new("has nothing for a fault to strike");
            return Err(error.help("it needs a running reconciler, and a step that acts or waits"));
        }
        let moments = |line: usize| {
            let offsets =
                events(line..line + REACH).iter().map(|event| event.time.since(prefixes[line].simulation.now()));
            offsets.collect::<Set<_>>().into_iter().collect()
        };
        let without = end.scenario.file.explore.without.clone();
        Ok(Self { targets, profiles, lines, moments: (0..count).map(moments).collect(), without })
    }

    /// Faults, each with the line that it comes before, in order.
    ///
    /// Most of a seed's faults strike one reconciler at about one place, since that is what a race takes.
    pub fn draw(&self, seed: u64) -> Vec<(usize, Fault)> {
        let mut dice = SeededRandom::new(seed, "faults", &Key::new(Cluster::default(), Kind::NAMESPACE, "", ""), 0);
        let (focus, mut place) = (*dice.pick(&self.targets), dice.below(self.lines.len() as u64));
        let mut faults = Vec::new();
        loop {
            let target = if dice.below(3) == 0 { *dice.pick(&self.targets) } else { focus };
            let line = self.lines[place as usize];
            faults.extend(self.fault(&self.profiles[target], line, &mut dice).map(|fault| (line, fault)));
            if faults.len() == MAX_FAULTS || dice.below(3) == 0 {
                faults.sort_by_key(|(line, _)| *line);
                return faults;
            }
            place = match dice.below(4) {
                0 => dice.below(self.lines.len() as u64),
                1 => (place + 1).min(self.lines.len() as u64 - 1),
                _ => place,
            };
        }
    }

    fn fault(&self, target: &Profile, line: usize, dice: &mut SeededRandom) -> Option<Fault> {
        let writes = target.writes[(line + REACH).min(target.writes.len() - 1)] - target.writes[line];
        let weight = |r#type: FaultType| match r#type {
            _ if self.without.contains(&r#type) => 0,
            // The real scheduler and kubelets are out of scope, and only their stand-ins would be tested.
            _ if r#type.affects_a_view() && (target.stands_in || target.watches[line].is_empty()) => 0,
            _ if r#type.affects_a_write() => usize::from(writes > 0),
            _ if r#type.affects_a_call() => 2 * usize::from(target.calls),
            FaultType::Lag => 4,
            FaultType::Restart => 3,
            _ => 2,
        };
        let types: Vec<FaultType> = FaultType::ALL.into_iter().flat_map(|it| vec![it; weight(it)]).collect();
        let r#type = *(!types.is_empty()).then(|| dice.pick(&types))?;
        let watch = r#type.affects_a_view().then(|| *dice.pick(&target.watches[line]));
        let length = Duration::from_millis(*dice.pick(&LENGTHS_IN_MILLISECONDS));

        let (mut after, mut after_writes) = (Duration::ZERO, 0);
        // A server has to fall behind before it is stale.
        let is_sudden = r#type != FaultType::Stale && dice.below(2) == 0;
        if r#type.affects_a_write() {
            after_writes = dice.below(writes);
        } else if !is_sudden && writes > 0 && dice.below(3) > 0 {
            after_writes = 1 + dice.below(writes);
        } else if !is_sudden && !self.moments[line].is_empty() {
            after = *dice.pick(&self.moments[line]).max(&Duration::from_millis(1));
        }
        let cluster = watch.map_or(target.cluster, |(cluster, _)| cluster).name();
        Some(Fault {
            r#type,
            reconciler: target.name.into(),
            cluster: (!cluster.is_empty()).then(|| cluster.into()),
            kind: watch.map(|(_, kind)| if kind.is_custom() { kind.qualify(&kind.plural()) } else { kind.plural() }),
            r#for: if r#type.lasts() { length } else { Duration::ZERO },
            after,
            after_writes,
            part: if r#type == FaultType::Incomplete { dice.below(16) } else { 0 },
        })
    }
}

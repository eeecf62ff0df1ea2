//! The faults that are tried on a program. A run takes seconds, so they are tried in order, and not drawn.

use std::time::Duration;

use crate::engine::{Fault, FaultType};
use crate::object::Set;
use crate::scenario::program::{PROGRAM, is_bookkeeping};
use crate::scenario::recovery::{Baseline, Line};
use crate::scenario::{Scenario, Step, Testbed};

/// Those that have found most bugs come first.
const ORDER: [FaultType; 7] = [
    FaultType::Restart,
    FaultType::Lag,
    FaultType::LostReply,
    FaultType::FailedWrite,
    FaultType::Conflict,
    FaultType::Skip,
    FaultType::Stale,
];

/// Steps with no wait between them share an instant, so this spans them all.
const INSTANT: Duration = Duration::from_millis(1);

/// Each fault that can make a difference to `script`, with the index of the line that it comes before.
pub(super) fn faults(scenario: &Scenario, script: &[Line], baseline: &Baseline<'_>) -> Vec<(usize, Fault)> {
    let (moments, events) = (&baseline.moments, baseline.settled.run.simulation.events());
    let usage = &moments[script.len()].usage;
    let starts: Vec<usize> = (0..script.len()).filter(|line| !scenario.is_cue(&script[*line])).collect();
    let mut faults = Vec::new();
    for (&line, end) in starts.iter().zip(starts.iter().skip(1).copied().chain([script.len()])) {
        let (before, after) = (&moments[line], &moments[end]);
        // What the program writes as it starts counts towards the first line.
        let first = if line == 0 { 0 } else { before.usage.writes };
        for (write, earlier) in (first..after.usage.writes).zip(0..) {
            let at = |r#type, after_writes| (line, Fault::new(r#type, PROGRAM).after_writes(after_writes));
            faults.push(at(FaultType::Restart, earlier + 1));
            faults.extend([FaultType::LostReply, FaultType::FailedWrite].map(|r#type| at(r#type, earlier)));
            faults.extend(usage.writes_with_version.contains(&write).then(|| at(FaultType::Conflict, earlier)));
        }

        let length = match &script[line] {
            Line::Step(index) if let Step::Wait(duration) = scenario.file.steps[*index].value => duration + INSTANT,
            _ => INSTANT,
        };
        let changed = events[before.events..after.events].iter().filter_map(|event| event.fact.object());
        let places = changed.map(|object| (object.key().cluster(), object.kind()));
        let watched = places.filter(|place| usage.watched.contains(place) && !is_bookkeeping(place.1));
        for (cluster, kind) in watched.collect::<Set<_>>() {
            let on = |r#type| Fault {
                cluster: (!cluster.name().is_empty()).then(|| cluster.name().into()),
                kind: Some(if kind.is_custom() { kind.qualify(kind.name()) } else { kind.plural() }),
                ..Fault::new(r#type, PROGRAM)
            };
            // A server has to fall behind before it is stale, so that restart comes at the end of the line.
            let stale = match after.usage.writes - before.usage.writes {
                0 => on(FaultType::Stale).after(length),
                writes => on(FaultType::Stale).after_writes(writes),
            };
            let views =
                [on(FaultType::Lag).lasting(length), on(FaultType::Skip).lasting(length), stale.lasting(INSTANT)];
            faults.extend(views.map(|fault| (line, fault)));
        }
    }
    faults.retain(|(_, fault)| !scenario.file.explore.without.contains(&fault.r#type));
    faults.sort_by_key(|(_, fault)| ORDER.iter().position(|r#type| *r#type == fault.r#type));
    faults
}

/// The indexes of the faults of each run, out of `count`: each one alone, and then each pair.
pub(super) fn combinations(count: usize) -> impl Iterator<Item = Vec<usize>> {
    let pairs = (0..count).flat_map(|second| (0..second).map(move |first| vec![first, second]));
    (0..count).map(|index| vec![index]).chain(pairs)
}

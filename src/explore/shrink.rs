//! Making a script that fails as small as it can be while it fails in the same way.

use std::time::Duration;

use crate::engine::Fault;
use crate::scenario::recovery::{Failed, Line, Script};

const PLAIN_LENGTHS: [Duration; 2] = [Duration::from_millis(1), Duration::from_secs(1)];

/// Each accepted change makes the script shorter or one of its numbers smaller, so this ends.
pub(super) fn shrink<'a>(
    mut failed: Failed<'a>,
    mut failure_of: impl FnMut(&[Line]) -> Option<Failed<'a>>,
) -> Failed<'a> {
    loop {
        let script = failed.run.script();
        let mut failures = simpler(&script).filter_map(|simpler| failure_of(&simpler));
        match failures.find(|failure| failure.violation.is_like(&failed.violation)) {
            Some(smaller) => failed = smaller,
            None => return failed,
        }
    }
}

/// The scripts to try in place of `script`: without a fault, without some lines, with a plainer line.
fn simpler(script: &[Line]) -> impl Iterator<Item = Script> {
    let replace =
        |from: usize, to: usize, with: Option<Line>| [&script[..from], with.as_slice(), &script[to..]].concat();
    let lines = || script.iter().enumerate();
    let fewer_faults = lines().filter(|(_, line)| line.is_fault()).map(move |(at, _)| replace(at, at + 1, None));
    let cuts = [script.len() / 2, 2, 1].into_iter().filter(|size| (1..=script.len()).contains(size));
    let fewer_lines =
        cuts.flat_map(move |size| (size..=script.len()).rev().map(move |to| replace(to - size, to, None)));
    let joined_waits = script.windows(2).enumerate().filter_map(move |(at, pair)| match pair {
        [Line::Wait(first), Line::Wait(second)] => Some(replace(at, at + 2, Some(Line::Wait(*first + *second)))),
        _ => None,
    });
    let plainer_faults = lines().flat_map(move |(at, line)| {
        let faults = if let Line::Fault(fault) = line { plainer(fault) } else { Vec::new() };
        faults.into_iter().map(move |fault| replace(at, at + 1, Some(Line::Fault(fault))))
    });
    fewer_faults.chain(fewer_lines).chain(joined_waits).chain(plainer_faults)
}

/// A fault that waits for no write is the more likely to strike in the same place after a change to the code.
fn plainer(fault: &Fault) -> Vec<Fault> {
    let sooner = [0, fault.after_writes / 2].map(|after_writes| Fault { after_writes, ..fault.clone() });
    let shorter = PLAIN_LENGTHS.map(|length| Fault { r#for: fault.r#for.min(length), ..fault.clone() });
    let at_once = [Fault { after: Duration::ZERO, ..fault.clone() }, Fault { part: fault.part / 2, ..fault.clone() }];
    sooner.into_iter().chain(at_once).chain(shorter).filter(|plainer| plainer != fault).collect()
}

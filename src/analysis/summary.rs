//! The first thing to read about a trace: what it holds, what ran on it, and what is wrong.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::table::write_aligned;
use super::{Clock, counted};
use crate::display::printable;
use crate::engine::{Activity, Engine, Mode, Observer, Replayed, Want};
use crate::kinds::{self, Sign, Trouble};
use crate::object::{Cluster, Kind, Map, Object, Set, Span, Time};
use crate::store::{Query, Store};
use crate::trace::Reading;

/// The most lines in one section.
const MAX_LINES: usize = 20;

/// Sums up `run`, for those `objects` of its store that were asked for.
pub(crate) fn write_summary<O: Observer>(
    out: &mut dyn Write,
    run: &Replayed<O>,
    objects: &[&Object],
    clock: &Clock,
) -> io::Result<()> {
    let (engine, store, now) = (&run.engine, run.engine.store(), run.engine.now());
    writeln!(out, "{}", describe_reading(&run.reading, clock))?;
    writeln!(out, "{}", printable(&describe_state(engine, objects, clock)))?;
    write_section(out, "Reconcilers", modes(engine))?;

    let ailing: Vec<_> = objects.iter().flat_map(|object| describe_troubles(object, store, now)).collect();
    if ailing.is_empty() {
        writeln!(out, "\nNo object looks unhealthy.")?;
    }
    write_section(out, "Unhealthy", ailing)?;

    let shown: Set<_> = objects.iter().map(|object| object.key()).collect();
    let is_shown =
        |want: &&Want| shown.contains(&want.key) || want.writes.iter().any(|write| shown.contains(write.key()));
    let wants = engine.wants();
    let due = wants.iter().filter(is_shown).filter_map(|want| describe_want(want, now));
    write_section(out, "Not yet done by the real controllers", due.collect())
}

pub(super) fn describe_reading(reading: &Reading, clock: &Clock) -> String {
    let mut text = format!("Read {} from {}", counted(reading.events, "event"), counted(reading.files as u64, "file"));
    match reading.span.filter(|(_, end)| *end != Time::EPOCH) {
        Some((start, end)) => {
            let same_day = clock.format(start, "%F") == clock.format(end, "%F");
            let end_text = clock.format(end, if same_day { "%T %Z" } else { "%F %T %Z" });
            text += &format!(": {} to {end_text} ({})", clock.format(start, "%F %T"), Span(end.since(start)));
            text += if reading.inferred_times > 0 { ", times inferred from the objects" } else { "" };
        }
        None => text += ", with no hint of their time",
    }
    if reading.skipped > 0 {
        text += &format!("; skipped {}", counted(reading.skipped, "damaged event"));
    }
    text + "."
}

fn describe_state<O: Observer>(engine: &Engine<O>, objects: &[&Object], clock: &Clock) -> String {
    let mut kinds = BTreeMap::<Kind, (usize, usize)>::new();
    for object in objects {
        let (all, derived) = kinds.entry(object.kind()).or_default();
        *all += 1;
        *derived += usize::from(engine.store().derivation(object.key()).is_some());
    }
    let count = |(kind, (all, derived)): (Kind, (usize, usize))| {
        let name = if all == 1 { kind.name().to_lowercase() } else { kind.plural() };
        match derived {
            0 => format!("{all} {name}"),
            _ if derived == all => format!("{all} derived {name}"),
            _ => format!("{all} {name} ({derived} derived)"),
        }
    };
    let counts = kinds.into_iter().map(count).reduce(|list, next| format!("{list}, {next}"));
    let moment = if engine.now() == Time::EPOCH { "the end".into() } else { clock.show(engine.now()) };
    let set_aside = match engine.set_aside() {
        0 => String::new(),
        count => format!(" Set aside {}.", counted(count, "recorded object")),
    };
    format!("At {moment}: {}.{set_aside}", counts.as_deref().unwrap_or("no objects"))
}

/// A line for each mode, and for each reason to be off.
fn modes<O: Observer>(engine: &Engine<O>) -> Vec<Vec<String>> {
    let mut groups = Map::<_, Vec<String>>::default();
    for Activity { reconciler, cluster, mode, reconciles, writes, .. } in engine.activity() {
        let (rank, word, reason) = match mode {
            Mode::Drives if *reconciles == 0 => (1, "drives", "nothing to do"),
            Mode::Drives => (0, "drives", ""),
            Mode::Tends => (1, "tends", "derived objects only"),
            Mode::Shadows => (2, "shadows", ""),
            Mode::Off(reason) => (3, "off", reason.as_str()),
        };
        let name =
            if *writes > 0 { format!("{reconciler} ({})", counted(*writes, "write")) } else { reconciler.to_string() };
        groups.entry((*cluster, rank, word, reason)).or_default().push(name);
    }
    groups.sort_by_key(|(cluster, rank, ..), _| (*cluster, *rank));
    let line = |((cluster, _, word, reason), names): ((Cluster, _, &str, &str), Vec<String>)| {
        let place = Some(cluster.name()).filter(|name| !name.is_empty());
        let names = [names.join(", "), reason.into()].join(if reason.is_empty() { "" } else { ": " });
        place.into_iter().chain([word, &names]).map(String::from).collect()
    };
    groups.into_iter().map(line).collect()
}

fn describe_troubles(object: &Object, store: &Store, now: Time) -> impl Iterator<Item = Vec<String>> {
    let has_begun = move |trouble: &Trouble| trouble.since.is_none_or(|since| since <= now);
    let troubles = kinds::troubles(&object.without_views(), store)
        .into_iter()
        .flatten()
        .filter(|it| !it.sign.is_tentative() && it.sign != Sign::Down);
    troubles.filter(has_begun).map(move |Trouble { sign, detail, since, .. }| {
        let duration = since.map(|since| format!("for {}", Span(now.since(since)))).unwrap_or_default();
        let example = (sign == Sign::Degraded).then(|| ailing_pod(object, store)).flatten();
        vec![object.key().to_string(), duration, detail + &example.unwrap_or_default()]
    })
}

/// One pod of `workload` that has a trouble, to follow the workload's own.
fn ailing_pod(workload: &Object, store: &Store) -> Option<String> {
    let owned = move |kind, owner| store.select(workload.key().cluster(), kind, Query::OwnedBy(owner));
    let owners = owned(Kind::REPLICA_SET, workload).into_iter().chain([workload]);
    let mut pods = owners.flat_map(|owner| owned(Kind::POD, owner)).filter(|pod| !pod.meta().is_terminating());
    pods.find_map(|pod| Some(format!("; pod {} {}", pod.name(), kinds::troubles(pod, store)?.first()?.detail)))
}

fn describe_want(want: &Want, now: Time) -> Option<Vec<String>> {
    let more = match want.writes.len() - 1 {
        0 => String::new(),
        count => format!(", and {}", counted(count as u64, "more write")),
    };
    Some(vec![
        want.reconciler.into(),
        format!("for {}", Span(now.since(want.due_since?))),
        format!("{}{more}", want.writes[0]),
    ])
}

fn write_section(out: &mut dyn Write, title: &str, mut lines: Vec<Vec<String>>) -> io::Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let left_out = lines.split_off(lines.len().min(MAX_LINES)).len();
    lines.iter_mut().for_each(|cells| cells[0].insert_str(0, "  "));
    writeln!(out, "\n{title}")?;
    write_aligned(out, lines)?;
    if left_out > 0 {
        writeln!(out, "  and {left_out} more; narrow the view with -n, --kind or -l")?;
    }
    Ok(())
}

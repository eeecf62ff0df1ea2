//! A problem as text.

use std::io::{self, Write};
use std::time::Duration;

use super::{Cause, Problem, Severity};
use crate::analysis::{Clock, counted};
use crate::display::{printable, shell_word, shortened};
use crate::object::{Key, Kind, Map, Span, Time};

/// The most sentences of evidence, and the most suspects, that text has of one problem. JSON has them all.
const MAX_LINES: usize = 5;

const MAX_SENTENCE: usize = 300;

/// What is needed to say when things happened, and what to type next.
pub(crate) struct Hints<'a> {
    pub clock: &'a Clock,
    pub end: Time,
    /// The arguments that name the trace.
    pub trace: &'a str,
}

impl Problem {
    /// For how long the summary holds, unless that is less than a second.
    fn length(&self, end: Time) -> Option<Duration> {
        let (_, from, until) = &self.worst;
        Some(until.unwrap_or(end).since(*from)).filter(|it| it.as_secs() > 0)
    }

    /// `OUTAGE  Service shop/web served nothing from 10:42:31 to the end (12m)`.
    pub fn headline(&self, Hints { clock, end, .. }: &Hints<'_>) -> String {
        let (_, from, until) = &self.worst;
        let period = match (self.length(*end), until) {
            (Some(length), _) => format!(" {} ({})", clock.period(*from, *until), Span(length)),
            (None, Some(_)) => format!(" at {}", clock.show(*from)),
            (None, None) => " when the trace ended".into(),
        };
        let severity = match self.severity {
            Severity::Outage => "OUTAGE",
            Severity::Degraded => "DEGRADED",
            Severity::Stuck => "STUCK",
        };
        format!("{severity}  {}{period}", printable(&self.summary))
    }

    pub(in crate::analysis) fn write_text(&self, out: &mut dyn Write, hints: &Hints<'_>) -> io::Result<()> {
        let (Hints { clock, end, trace }, (object, from, until)) = (hints, &self.worst);
        writeln!(out, "\n{}", self.headline(hints))?;

        let mut line = |label: &str, text: &str| {
            writeln!(out, "  {label:8}  {}", printable(&shortened(text.into(), MAX_SENTENCE)))
        };
        let dated = |cause: &Cause| format!("{}  {}", clock.show(cause.time), cause.summary);
        match &self.cause {
            Some(cause) => line("cause", &dated(cause))?,
            None if self.suspects.is_empty() => line("cause", "not found")?,
            None => line("cause", "not found; the trace does not decide among the changes below")?,
        }
        self.triggers.iter().try_for_each(|trigger| line("trigger", &dated(trigger)))?;
        let suspects: Vec<String> = self.suspects.iter().map(dated).collect();
        let label = if self.cause.is_some() { "with" } else { "maybe" };
        for (label, lines) in
            [(label, &suspects), ("what-if", &self.what_if), ("evidence", &self.evidence), ("unseen", &self.gaps)]
        {
            lines
                .iter()
                .take(MAX_LINES)
                .enumerate()
                .try_for_each(|(index, it)| line(if index == 0 { label } else { "" }, it))?;
            if lines.len() > MAX_LINES {
                line("", &format!("and {} more, which -o json lists", lines.len() - MAX_LINES))?;
            }
        }
        if self.affected.len() > 1 {
            line("affected", &by_kind(self.affected.iter()))?;
        }
        let middle = until.and(self.length(*end)).map(|length| (*from + length / 2).whole_seconds());
        let at = middle.map(|middle| format!(" --at {middle}")).unwrap_or_default();
        writeln!(out, "  more      {}", printable(&format!("kreplay why {}{at} {trace}", as_arguments(object))))
    }
}

/// `Service web, Deployment web, 3 pods`.
fn by_kind<'a>(keys: impl Iterator<Item = &'a Key>) -> String {
    let mut kinds = Map::<Kind, Vec<&Key>>::default();
    keys.filter(|key| key.kind() != Kind::REPLICA_SET).for_each(|key| kinds.entry(key.kind()).or_default().push(key));
    let told = |(kind, keys): (Kind, Vec<&Key>)| match keys[..] {
        _ if kind == Kind::POD => counted(keys.len() as u64, "pod"),
        [only] => format!("{kind} {}", only.name()),
        _ => format!("{} {}", keys.len(), kind.plural()),
    };
    kinds.into_iter().map(told).collect::<Vec<_>>().join(", ")
}

/// `deployment/web -n shop`.
fn as_arguments(key: &Key) -> String {
    let cluster = if key.cluster().name().is_empty() { String::new() } else { format!("{}:", key.cluster().name()) };
    let object = shell_word(&format!("{cluster}{}/{}", key.kind().name().to_lowercase(), key.name()));
    if key.namespace().is_empty() { object } else { format!("{object} -n {}", shell_word(key.namespace())) }
}

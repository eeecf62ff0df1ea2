//! What comes of a plain command, such as `sh -c 'sleep 5; exit 42'`. Tests are often written with those.

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

const SHELLS: [&str; 4] = ["sh", "bash", "ash", "dash"];

#[derive(Clone, Copy)]
pub(super) enum Outcome {
    /// After this long, with this code.
    Exits(Duration, i32),
    Runs,
}

/// `None` if the command does anything that cannot be foreseen. `index` is that of a pod of an indexed Job.
pub(super) fn outcome(command_line: &[&str], index: Option<&str>) -> Option<Outcome> {
    let mut shell = Shell { index, elapsed: Duration::ZERO, background_ends: Duration::ZERO, code: 0 };
    let flow = match command_line {
        [] => return None,
        [program, "-c", script, ..] if SHELLS.contains(&base_name(program)) => shell.run_script(script),
        words => shell.run(words),
    };
    flow.break_value().unwrap_or(Some(Outcome::Exits(shell.elapsed, shell.code)))
}

/// A script breaks off with its outcome, or with `None` at what it does not understand.
type Flow = ControlFlow<Option<Outcome>>;

struct Shell<'a> {
    index: Option<&'a str>,
    elapsed: Duration,
    background_ends: Duration,
    /// That of the last command.
    code: i32,
}

impl Shell<'_> {
    fn run_script(&mut self, script: &str) -> Flow {
        let spaced = script.replace([';', '\n'], " ; ");
        let words: Vec<&str> = spaced.split_whitespace().collect();
        let is_operator = |word: &&str| [";", "&&", "||", "&"].contains(word);
        let mut joined_by = ";";
        for command in words.split_inclusive(is_operator) {
            let ended_by = command.last().copied().filter(is_operator);
            let command = &command[..command.len() - usize::from(ended_by.is_some())];
            let is_skipped = (joined_by == "&&" && self.code != 0) || (joined_by == "||" && self.code == 0);
            let began = self.elapsed;
            if !is_skipped && !command.is_empty() {
                self.run(command)?;
            }
            joined_by = ended_by.unwrap_or(";");
            if joined_by == "&" {
                (self.background_ends, self.elapsed) = (self.background_ends.max(self.elapsed), began);
            }
        }
        Continue(())
    }

    fn run(&mut self, words: &[&str]) -> Flow {
        let expand = |word: &&str| match word.trim_matches(['"', '\'']) {
            "$JOB_COMPLETION_INDEX" | "${JOB_COMPLETION_INDEX}" => self.index.unwrap_or_default().to_owned(),
            word => word.to_owned(),
        };
        let words: Vec<String> = words.iter().map(expand).collect();
        let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
        words[0] = base_name(words[0]);
        self.code = match words[..] {
            ["while", "true" | ":"] | ["sleep", "infinity" | "inf"] | ["tail", "-f", ..] => {
                return Break(Some(Outcome::Runs));
            }
            ["echo", ..] if !words.contains(&"|") => 0,
            ["true" | ":" | "trap" | "date" | "touch", ..] => 0,
            ["false"] => 1,
            ["exit"] => return Break(Some(Outcome::Exits(self.elapsed, self.code))),
            ["exit", code] => {
                return Break(code.parse::<u8>().ok().map(|code| Outcome::Exits(self.elapsed, code.into())));
            }
            ["sleep", length] => {
                self.elapsed = self.elapsed.saturating_add(known(sleep_time(length))?);
                0
            }
            ["wait"] => {
                self.elapsed = self.elapsed.max(self.background_ends);
                0
            }
            ["test", left, operator, right] | ["[", left, operator, right, "]"] => {
                i32::from(!known(compare(left, operator, right))?)
            }
            _ => return Break(None),
        };
        Continue(())
    }
}

fn known<T>(value: Option<T>) -> ControlFlow<Option<Outcome>, T> {
    value.map_or(Break(None), Continue)
}

fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

fn sleep_time(length: &str) -> Option<Duration> {
    let units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0), ("", 1.0)];
    let (number, unit) = units.iter().find_map(|(suffix, unit)| Some((length.strip_suffix(suffix)?, unit)))?;
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? * unit).ok()
}

fn compare(left: &str, operator: &str, right: &str) -> Option<bool> {
    let numbers = || Some(left.parse::<i64>().ok()?.cmp(&right.parse().ok()?));
    match operator {
        _ if left.contains('$') || right.contains('$') => None,
        "=" | "==" => Some(left == right),
        "!=" => Some(left != right),
        "-eq" => numbers().map(|order| order.is_eq()),
        "-ne" => numbers().map(|order| order.is_ne()),
        "-lt" => numbers().map(|order| order.is_lt()),
        "-le" => numbers().map(|order| order.is_le()),
        "-gt" => numbers().map(|order| order.is_gt()),
        "-ge" => numbers().map(|order| order.is_ge()),
        _ => None,
    }
}

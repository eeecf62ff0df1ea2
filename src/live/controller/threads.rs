//! What `/proc` shows of a program's processes and threads.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{read_dir, read_to_string};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A program, and the processes that it has started.
pub(super) struct Family {
    root: u32,
    group: u32,
    members: BTreeSet<u32>,
    /// All processes that there were at the last look. Only new ones can join.
    seen: BTreeSet<u32>,
    /// The threads that have ended are kept too, for their processor time.
    threads: BTreeMap<PathBuf, Schedule>,
}

/// Two scans that are equal show that no thread has run in between.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Scan {
    pub all_sleep: bool,
    pub processor_time: Duration,
    /// The longest that any thread has waited for a processor.
    pub starved: Duration,
    turns: u64,
}

/// The three numbers of `schedstat`.
#[derive(Clone, Copy)]
struct Schedule {
    running: Duration,
    waiting: Duration,
    turns: u64,
}

struct Stat {
    state: char,
    parent: u32,
    group: u32,
}

impl Family {
    /// That of the process `root`, which is in a `group` that another leads. `None` without `/proc`.
    pub fn new(root: u32, group: u32) -> Option<Self> {
        let family = Self { root, group, members: BTreeSet::new(), seen: BTreeSet::new(), threads: BTreeMap::new() };
        Schedule::of(Path::new("/proc/self")).map(|_| family)
    }

    pub fn scan(&mut self) -> Scan {
        self.update_members();
        let mut all_sleep = true;
        let tasks = self.members.iter().filter_map(|id| read_dir(folder(*id).join("task")).ok());
        for task in tasks.flatten().flatten().map(|entry| entry.path()) {
            all_sleep &= Stat::of(&task).is_some_and(|stat| !matches!(stat.state, 'R' | 'D'));
            self.threads.extend(Schedule::of(&task).map(|schedule| (task, schedule)));
        }
        let threads = || self.threads.values();
        Scan {
            all_sleep,
            processor_time: threads().map(|thread| thread.running).sum(),
            starved: threads().map(|thread| thread.waiting).max().unwrap_or_default(),
            turns: threads().map(|thread| thread.turns).sum(),
        }
    }

    /// The members that have left the group, as a daemon does.
    pub fn strays(&self) -> impl Iterator<Item = u32> {
        self.members.iter().copied().filter(|id| Stat::of(&folder(*id)).is_some_and(|stat| stat.group != self.group))
    }

    pub fn has_ended(&mut self) -> bool {
        self.members.iter().all(|id| Stat::of(&folder(*id)).is_none_or(|stat| stat.state == 'Z'))
    }

    fn update_members(&mut self) {
        let entries = read_dir("/proc").into_iter().flatten().flatten();
        let present: BTreeSet<u32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        self.members.retain(|id| present.contains(id));
        for &id in present.difference(&self.seen).filter(|id| **id != self.group) {
            let belongs = |stat: Stat| stat.group == self.group || self.members.contains(&stat.parent);
            if id == self.root || Stat::of(&folder(id)).is_some_and(belongs) {
                self.members.insert(id);
            }
        }
        self.seen = present;
    }
}

impl Stat {
    fn of(task: &Path) -> Option<Self> {
        let text = read_to_string(task.join("stat")).ok()?;
        // The program's name comes before these, and may have any characters in it.
        let mut fields = text.rsplit_once(')')?.1.split_whitespace();
        let state = fields.next()?.chars().next()?;
        Some(Self { state, parent: fields.next()?.parse().ok()?, group: fields.next()?.parse().ok()? })
    }
}

impl Schedule {
    fn of(task: &Path) -> Option<Self> {
        let text = read_to_string(task.join("schedstat")).ok()?;
        let mut numbers = text.split_whitespace().map_while(|number| number.parse().ok());
        let (running, waiting) = (Duration::from_nanos(numbers.next()?), Duration::from_nanos(numbers.next()?));
        Some(Self { running, waiting, turns: numbers.next()? })
    }
}

fn folder(process: u32) -> PathBuf {
    Path::new("/proc").join(process.to_string())
}

//! The events of one file, each with a time that never runs backwards.

use super::documents::{Documents, Piece};
use super::input::Input;
use super::watch::{self, Record};
use super::{Event, Fact, Reading, timing};
use crate::error::{Error, Result};
use crate::object::tree::Tree;
use crate::object::{Cluster, Time};

const HOW_TO_RECORD: &str = "record with `kubectl get KIND -A --watch --output-watch-events -o json`";

pub(super) struct FileEvents {
    name: String,
    cluster: Cluster,
    documents: Documents,
    skip_bad: bool,
    /// The time of the last event, once there has been one.
    clock: Option<Time>,
}

impl FileEvents {
    pub fn open(input: &Input, skip_bad: bool) -> Result<Self> {
        let documents = Documents::open(input)?;
        Ok(Self { name: input.name.clone(), cluster: input.cluster, documents, skip_bad, clock: None })
    }

    /// The next event. What had to be passed over on the way is noted in `reading`.
    pub fn next(&mut self, reading: &mut Reading) -> Result<Option<Event>> {
        while let Some(piece) = self.documents.next(|cursor| watch::read(cursor, self.cluster))? {
            match piece {
                Piece::Document(record) => return Ok(Some(self.timed(record, reading))),
                Piece::Warning(warning) => reading.warn(warning),
                Piece::Damage(damage) if self.skip_bad => {
                    reading.skipped += 1;
                    reading.warn(damage);
                }
                Piece::Damage(damage) => {
                    let damage = if self.clock.is_none() { damage.note(HOW_TO_RECORD) } else { damage };
                    return Err(damage.help("repair the line, or pass --skip-bad to skip and count damaged events"));
                }
            }
        }
        if self.clock.is_none() {
            reading.warn(Error::new("holds no events").at(&self.name).help(HOW_TO_RECORD));
        }
        Ok(None)
    }

    fn timed(&mut self, Record { time, fact, writer, agent }: Record, reading: &mut Reading) -> Event {
        reading.inferred_times += u64::from(time.is_none());
        let time = time.or_else(|| timing::latest_time_in(fact.object()?)).max(self.clock).unwrap_or(Time::EPOCH);
        self.clock = Some(time);
        if let Fact::WatchError(_, status) = &fact {
            let status: serde_json::Value = serde_json::from_str(status).unwrap_or_default();
            let warning = Error::new(format!("a watch ended with an error at {time}: {}", status.text("/message")));
            reading.warn(warning.at(&self.name).note("objects deleted before it began again are still shown"));
        }
        Event { writer, agent, ..Event::new(time, fact) }
    }
}

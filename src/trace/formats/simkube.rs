//! SimKube's traces: one MessagePack value, which is read an object at a time.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read};

use memchr::memmem;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::item::{Item, Parsed, Parser};
use super::watch::Record;
use crate::error::{Error, Result};
use crate::object::json::MAX_DEPTH;
use crate::object::{Cluster, Key, Kind, Object, Set, Time};
use crate::trace::event::{Fact, Scope};
use crate::trace::files::Input;

const VERSION: u32 = 2;

/// Lower than for JSON, because one byte can stand for a whole node of a tree.
const MAX_VALUE_BYTES: u64 = 4 << 20;

pub(super) fn recognises(head: &[u8]) -> bool {
    matches!(head.first(), Some(0x80..=0x9f)) && memmem::find(&head[..head.len().min(64)], b"trackedObjects").is_some()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    /// By names such as `apps/v1.Deployment`.
    tracked_objects: std::collections::BTreeMap<String, IgnoredAny>,
}

/// What is left to read, the innermost part last.
enum Part {
    Header,
    Events(u32),
    Fields(u32),
    Objects { left: u32, deleted: bool },
}

pub(super) struct Reader {
    name: String,
    cluster: Cluster,
    source: BufReader<Box<dyn Read>>,
    parts: Vec<Part>,
    time: Time,
    /// The kinds that are known whole once the first event has been read.
    tracked: Vec<Kind>,
    live: Set<Key>,
    ready: VecDeque<Fact>,
}

impl Reader {
    pub fn open(input: &Input) -> Result<Self> {
        Ok(Self {
            name: input.name.clone(),
            cluster: input.cluster,
            source: BufReader::new(input.open()?),
            parts: vec![Part::Header],
            time: Time::EPOCH,
            tracked: Vec::new(),
            live: Set::default(),
            ready: VecDeque::new(),
        })
    }

    fn read(&mut self, part: Part) -> io::Result<()> {
        match part {
            Part::Header => self.read_header()?,
            Part::Events(0) | Part::Objects { left: 0, .. } => {}
            Part::Events(left) => {
                let (_, fields) = self.length()?;
                self.parts.extend([Part::Events(left - 1), Part::Fields(fields)]);
            }
            Part::Fields(0) => {
                self.ready.extend(self.tracked.drain(..).map(|kind| Fact::Listed(Scope::kind(self.cluster, kind))));
            }
            Part::Fields(left) => {
                self.parts.push(Part::Fields(left - 1));
                match self.value::<String>()?.as_str() {
                    "ts" => self.time = Time::from_unix_seconds(self.value()?),
                    list @ ("applied_objs" | "deleted_objs") => {
                        let (_, left) = self.length()?;
                        self.parts.push(Part::Objects { left, deleted: list == "deleted_objs" });
                    }
                    _ => self.value().map(|IgnoredAny| ())?,
                }
            }
            Part::Objects { left, deleted } => {
                self.parts.push(Part::Objects { left: left - 1, deleted });
                let object = Object::from_tree(self.cluster, &self.value::<Value>()?).map_err(io::Error::other)?;
                self.ready.push_back(if deleted {
                    self.live.swap_remove(object.key());
                    Fact::Deleted(object)
                } else if self.live.insert(object.key().clone()) {
                    Fact::Added(object)
                } else {
                    Fact::Modified(object)
                });
            }
        }
        Ok(())
    }

    /// Reads up to the events. The first release wrote an array, with no version.
    fn read_header(&mut self) -> io::Result<()> {
        let (is_map, fields) = self.length()?;
        for index in 0..fields {
            let name: String = if is_map { self.value()? } else { if index == 0 { "config" } else { "events" }.into() };
            match name.as_str() {
                "version" => match self.value()? {
                    ..=VERSION => {}
                    newer => return Err(io::Error::other(format!("it has version {newer}, and {VERSION} is known"))),
                },
                "config" => {
                    let names = self.value::<Config>()?.tracked_objects.into_keys();
                    let kind = |name: String| name.rsplit_once('.').map(|(version, kind)| Kind::of(version, kind));
                    self.tracked = names.filter_map(kind).collect();
                }
                "events" => return self.length().map(|(_, events)| self.parts.push(Part::Events(events))),
                _ => self.value().map(|IgnoredAny| ())?,
            }
        }
        Err(io::Error::other("it has no `events`"))
    }

    /// Whether a map or an array begins here, and how many entries it has.
    fn length(&mut self) -> io::Result<(bool, u32)> {
        let [marker] = self.bytes()?;
        let length = match marker {
            0x80..=0x9f => u32::from(marker & 0x0f),
            0xdc | 0xde => u16::from_be_bytes(self.bytes()?).into(),
            0xdd | 0xdf => u32::from_be_bytes(self.bytes()?),
            _ => return Err(io::Error::other("a map or an array is missing")),
        };
        Ok((matches!(marker, 0x80..=0x8f | 0xde | 0xdf), length))
    }

    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.source.read_exact(&mut bytes).map(|()| bytes)
    }

    fn value<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        use rmp_serde::decode::Error::{InvalidDataRead, InvalidMarkerRead};

        let mut limited = self.source.by_ref().take(MAX_VALUE_BYTES);
        let mut deserializer = rmp_serde::Deserializer::new(&mut limited);
        deserializer.set_max_depth(MAX_DEPTH + 1);
        T::deserialize(&mut deserializer).map_err(|error| match error {
            _ if limited.limit() == 0 => {
                io::Error::other(format!("an object is larger than the limit of {} MiB", MAX_VALUE_BYTES >> 20))
            }
            InvalidDataRead(error) | InvalidMarkerRead(error) => error,
            error => io::Error::other(error),
        })
    }
}

impl Parser for Reader {
    fn next(&mut self) -> Result<Option<Parsed>> {
        while self.ready.is_empty()
            && let Some(part) = self.parts.pop()
        {
            if let Err(error) = self.read(part) {
                self.parts.clear();
                return Ok(Some(match error.kind() {
                    io::ErrorKind::UnexpectedEof => Parsed::CutOff(self.position()),
                    _ => Parsed::Damage(
                        Error::new(format!("this SimKube trace cannot be read: {error}")).at(self.position()),
                    ),
                }));
            }
        }
        Ok(self.ready.pop_front().map(|fact| Parsed::Item(Item::Event(Record::new(Some(self.time), fact)))))
    }

    fn position(&mut self) -> String {
        if self.time == Time::EPOCH { self.name.clone() } else { format!("{}, at {}", self.name, self.time) }
    }
}

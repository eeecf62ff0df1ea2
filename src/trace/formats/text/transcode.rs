//! Reading YAML and CSV, by turning them into JSON a document at a time.

use std::io;

use super::json::Json;
use crate::error::{Error, Result};
use crate::object::Cluster;
use crate::trace::files::{Input, unreadable};
use crate::trace::formats::item::{Parsed, Parser};

/// What a transcoder found, and at which line.
pub(in crate::trace) struct Fragment {
    pub(super) line: u64,
    pub(super) content: Transcript,
}

pub(super) enum Transcript {
    Document {
        json: String,
        in_list: bool,
        /// Whether the file's end may have cut it short.
        may_be_cut: bool,
    },
    Chatter(Error),
    Damage(String),
    CutOff,
}

pub(in crate::trace) trait Transcoder {
    fn next(&mut self) -> io::Result<Option<Fragment>>;
}

pub(in crate::trace) struct Transcoded<T> {
    name: String,
    cluster: Cluster,
    transcoder: T,
    line: u64,
    document: Option<Json>,
    may_be_cut: bool,
}

impl<T> Transcoded<T> {
    pub fn new(input: &Input, transcoder: T) -> Self {
        Self {
            name: input.name.clone(),
            cluster: input.cluster,
            transcoder,
            line: 1,
            document: None,
            may_be_cut: false,
        }
    }
}

impl<T: Transcoder> Parser for Transcoded<T> {
    fn next(&mut self) -> Result<Option<Parsed>> {
        loop {
            let transcript = match self.document.as_mut().map(Json::next).transpose()?.flatten() {
                Some(Parsed::Damage(_)) if self.may_be_cut => Transcript::CutOff,
                Some(parsed) => return Ok(Some(parsed)),
                None => match self.transcoder.next().map_err(|error| unreadable(&self.name, &error))? {
                    Some(Fragment { line, content }) => {
                        self.line = line;
                        content
                    }
                    None => return Ok(None),
                },
            };
            let place = self.position();
            return Ok(Some(match transcript {
                Transcript::Document { json, in_list, may_be_cut } => {
                    self.document = Some(Json::fragment(place, self.cluster, json, in_list));
                    self.may_be_cut = may_be_cut;
                    continue;
                }
                Transcript::Chatter(warning) => Parsed::Warning(warning.at(place)),
                Transcript::Damage(problem) => Parsed::Damage(Error::new(problem).at(place)),
                Transcript::CutOff => Parsed::CutOff(place),
            }));
        }
    }

    fn position(&mut self) -> String {
        format!("{}:{}", self.name, self.line)
    }
}

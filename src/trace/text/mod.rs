//! Splitting text into documents. YAML and CSV are turned into JSON a document at a time.

mod csv;
mod json;
mod lines;
mod yaml;

use std::io;

pub(super) use self::csv::Csv;
pub(super) use json::Json;
pub(super) use lines::LOG_START;
pub(super) use yaml::Yaml;

use super::input::{Input, unreadable};
use super::pieces::{CUT_OFF, Piece, Pieces};
use crate::error::{Error, Result};
use crate::object::{Cluster, MAX_OBJECT_BYTES};

/// An object of the largest size, and room for its envelope.
const MAX_DOCUMENT_BYTES: usize = MAX_OBJECT_BYTES + (64 << 10);

/// What a transcoder found, and at which line.
pub(super) struct Fragment {
    line: u64,
    content: Transcript,
}

enum Transcript {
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

pub(super) trait Transcoder {
    fn next(&mut self) -> io::Result<Option<Fragment>>;
}

pub(super) struct Transcoded<T> {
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

impl<T: Transcoder> Pieces for Transcoded<T> {
    fn next(&mut self) -> Result<Option<Piece>> {
        loop {
            let transcript = match self.document.as_mut().map(Json::next).transpose()?.flatten() {
                Some(Piece::Damage(_)) if self.may_be_cut => Transcript::CutOff,
                Some(piece) => return Ok(Some(piece)),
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
                Transcript::Chatter(warning) => Piece::Warning(warning.at(place)),
                Transcript::Damage(problem) => Piece::Damage(Error::new(problem).at(place)),
                Transcript::CutOff => Piece::Warning(Error::new(CUT_OFF).at(place)),
            }));
        }
    }

    fn position(&mut self) -> String {
        format!("{}:{}", self.name, self.line)
    }
}

fn too_large() -> String {
    format!("is larger than the limit of {} MiB", MAX_OBJECT_BYTES >> 20)
}

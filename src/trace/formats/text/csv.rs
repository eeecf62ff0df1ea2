//! A log query's result as CSV. Each row becomes a JSON object, keyed by the header if that is one of a cloud.

use std::io::{self, Read, Take};

use csv::{ByteRecord, ReaderBuilder};
use serde_json::{Map, Value};

use super::lines::{self, LINE_COST, MAX_DOCUMENT_BYTES, SkippedBytes, too_large};
use super::transcode::{Fragment, Transcoder, Transcript};
use crate::trace::formats::audit;

const DELIMITERS: [u8; 3] = *b",;\t";

pub(in crate::trace) struct Csv {
    rows: csv::Reader<Take<Box<dyn Read>>>,
    columns: Vec<String>,
}

impl Csv {
    pub fn new(source: Box<dyn Read>, delimiter: u8) -> Self {
        let rows =
            ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(source.take(0));
        Self { rows, columns: Vec::new() }
    }

    /// The delimiter, if `line` is a cloud's header or a row with an audit entry. Spreadsheets use their locale's.
    pub fn delimiter_of(line: &str) -> Option<u8> {
        if line.contains(r#"""auditID"""#) || line.contains(r#"\""auditID\"""#) {
            let mut unquoted = line.split('"').step_by(2).flat_map(str::bytes);
            return Some(unquoted.find(|byte| DELIMITERS.contains(byte)).unwrap_or(b','));
        }
        DELIMITERS.into_iter().find(|delimiter| line.split(char::from(*delimiter)).any(is_telling))
    }

    fn row(&mut self) -> io::Result<Option<ByteRecord>> {
        let mut row = ByteRecord::new();
        self.rows.get_mut().set_limit(MAX_DOCUMENT_BYTES as u64);
        let found = self.rows.read_byte_record(&mut row)?;
        if self.rows.get_ref().limit() == 0 {
            return Err(io::Error::other(format!("a row {}", too_large())));
        }
        Ok(found.then_some(row))
    }
}

impl Transcoder for Csv {
    fn next(&mut self) -> io::Result<Option<Fragment>> {
        let mut skipped_bytes = SkippedBytes::default();
        while let Some(row) = self.row()? {
            skipped_bytes.add(row.as_slice().len() + LINE_COST)?;
            let line = row.position().map_or(1, csv::Position::line);
            let content = match row.iter().map(str::from_utf8).collect::<Result<Vec<_>, _>>() {
                Err(_) => Transcript::Damage("this row has bytes that are not UTF-8".into()),
                Ok(cells) if cells.iter().copied().any(is_telling) => {
                    self.columns = cells.iter().map(|name| column(name)).collect();
                    continue;
                }
                Ok(cells) if cells.iter().all(|cell| cell.trim().is_empty()) => continue,
                Ok(cells) if cells.len() == 1 && lines::is_chatter(cells[0].as_bytes()) => continue,
                Ok(cells) => {
                    let names = self.columns.iter().cloned().chain((0usize..).map(|number| number.to_string()));
                    let fields: Map<_, _> = names.zip(cells.into_iter().map(Value::from)).collect();
                    Transcript::Document { json: Value::from(fields).to_string(), in_list: false, may_be_cut: false }
                }
            };
            return Ok(Some(Fragment { line, content }));
        }
        Ok(None)
    }
}

/// Whether only an export of audit logs has a column of this name.
fn is_telling(name: &str) -> bool {
    name.len() < 32 && matches!(&*column(name), "@message" | "AuditId" | "log_s")
}

fn column(name: &str) -> String {
    // The Azure portal adds the time zone to a column's name.
    let name = name.trim_matches([' ', '"']).trim_end_matches(" [UTC]");
    let known = audit::aks_columns().find(|known| known.eq_ignore_ascii_case(name));
    if name.starts_with('@') { name.to_lowercase() } else { known.unwrap_or(name).into() }
}

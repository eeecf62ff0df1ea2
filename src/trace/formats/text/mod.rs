//! Splitting text into documents.

mod container_log;
mod csv;
mod json;
pub(super) mod lines;
mod transcode;
mod yaml;

pub(super) use container_log::ContainerLog;
pub(super) use json::Json;
pub(super) use transcode::Transcoded;
pub(super) use yaml::Yaml;

pub(super) use self::csv::Csv;

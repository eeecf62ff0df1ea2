//! Snapshots, and the `.snap` files that kreplay shares with `insta`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::trace::read_text;
use crate::trace::replace_file;

/// The line before and after insta's header.
const FENCE: &str = "---\n";

const MAX_SNAPSHOT_BYTES: usize = 256 << 20;

/// What a `snapshot` step took.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snapshot {
    /// The name that the step gave it.
    pub name: String,
    /// Canonical YAML.
    pub text: String,
    /// The folder of its `.snap` file, which is insta's `snapshot_path`.
    pub folder: PathBuf,
    /// The name of that file without its ending, which is insta's name for the snapshot.
    pub stem: String,
}

/// Where a scenario keeps its snapshots.
///
/// `scenarios/pods/rollback.yaml` keeps `done` in `snapshots/scenarios/pods-rollback-done.snap`.
/// A scenario that lies in no folder `scenarios` has its `snapshots` beside it.
pub(super) struct Location {
    /// All the scenarios that share `folder` lie in or below this.
    pub root: PathBuf,
    pub folder: PathBuf,
    /// How the names of its files begin.
    pub prefix: String,
}

impl Location {
    pub fn of(scenario: &Path) -> Self {
        let scenario = scenario.canonicalize().unwrap_or_else(|_| scenario.into());
        let is_project = |folder: &&Path| [".git", "Cargo.toml"].iter().any(|mark| folder.join(mark).exists());
        let mut folders = scenario.ancestors().skip(1).take_while(|folder| !is_project(folder));
        let (root, folder) = match folders.find(|folder| folder.ends_with("scenarios")) {
            Some(root) => (root, root.with_file_name("snapshots").join("scenarios")),
            None => (scenario.parent().unwrap_or(&scenario), scenario.with_file_name("snapshots")),
        };
        let prefix = prefix_of(&scenario.strip_prefix(root).unwrap_or(&scenario).with_extension(""));
        Self { root: root.into(), folder, prefix }
    }
}

/// `pods-rollback-` for `pods/rollback`.
pub(super) fn prefix_of(below_root: &Path) -> String {
    below_root.iter().map(|part| format!("{}-", part.to_string_lossy())).collect()
}

impl Snapshot {
    pub(super) fn new(scenario: &Path, name: &str, text: String) -> Self {
        let Location { folder, prefix, .. } = Location::of(scenario);
        Self { name: name.into(), text, folder, stem: prefix + name }
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.folder.join(format!("{}.snap", self.stem))
    }

    /// The text as insta compares it.
    pub(crate) fn taken(&self) -> String {
        normalized(&self.text)
    }

    /// The text that its file holds, if there is one.
    pub(crate) fn stored(&self) -> Result<Option<String>> {
        let Some(content) = self.read()? else { return Ok(None) };
        let (_, text) = split(&content).ok_or_else(|| {
            Error::new("is no snapshot, as it lacks the header between two lines `---`")
                .at(self.path().display())
                .help("pass --update to replace it")
        })?;
        Ok(Some(normalized(text)))
    }

    /// Replaces its file, and keeps the header that insta gave it.
    pub(crate) fn store(&self) -> Result<()> {
        let content = self.read()?.unwrap_or_default();
        let header = split(&content).map_or("source: kreplay test\n", |(header, _)| header);
        let content = format!("{FENCE}{header}{FENCE}{}\n", self.text.trim_end());
        fs::create_dir_all(&self.folder).map_err(|error| Error::new(error).at(self.folder.display()))?;
        replace_file(&self.path(), |mut file| file.write_all(content.as_bytes()))
    }

    fn read(&self) -> Result<Option<String>> {
        let path = self.path();
        path.exists().then(|| Ok(read_text(&path, MAX_SNAPSHOT_BYTES)?.replace("\r\n", "\n"))).transpose()
    }
}

/// The header and the text.
fn split(content: &str) -> Option<(&str, &str)> {
    let rest = content.strip_prefix(FENCE)?;
    let end = rest.find(&format!("\n{FENCE}"))? + 1;
    Some((&rest[..end], &rest[end + FENCE.len()..]))
}

fn normalized(text: &str) -> String {
    text.trim_end().lines().flat_map(|line| [line, "\n"]).collect()
}

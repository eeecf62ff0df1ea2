//! The commands that run scenarios.

mod case;
mod explore;
mod explored;
mod junit;
mod repeat;
mod test;
mod text;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use super::Failure;
use crate::engine::Registry;
use crate::error::{Error, Result};
use crate::object::Set;
use crate::scenario::Scenario;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    Test(Box<test::Args>),
    Explore(Box<explore::Args>),
}

impl Command {
    pub fn run(self, registry: Registry, out: &mut dyn Write) -> Result<ExitCode, Failure> {
        match self {
            Self::Test(args) => args.run(&registry, out),
            Self::Explore(args) => args.run(&registry, out),
        }
    }
}

/// The files among `paths`, and the scenarios in the folders, each once.
fn scenario_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), Set::default());
    for path in paths {
        let found = match path.metadata() {
            Ok(metadata) if metadata.is_dir() => Scenario::files_in(path)?,
            Ok(_) => vec![path.clone()],
            Err(_) => return Err(Error::new("no such file or folder").at(path.display())),
        };
        if found.is_empty() {
            let error = Error::new("holds no scenario").at(path.display());
            return Err(error.help("a scenario is a .yaml file with `name` and `steps`"));
        }
        files.extend(found.into_iter().filter(|file| seen.insert(file.canonicalize().unwrap_or(file.clone()))));
    }
    Ok(files)
}

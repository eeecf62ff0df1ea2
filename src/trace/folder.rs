//! Which files of a folder make up its trace.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::format::{Content, Format, Member};
use super::input::Input;
use crate::error::{Error, Result};
use crate::object::Cluster;

/// The files to read. Those that are passed over are noted in `warnings`, but for the pod logs of a dump.
pub(super) fn members(cluster: Cluster, folder: &Path, warnings: &mut Vec<Error>) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    let mut skipped = Vec::new();
    for path in files_under(folder)? {
        let member = Member::of(Input::from_path(cluster, &path)?);
        match member.format {
            Format::PodLog => {}
            Format::Table => skipped.push(Error::new("skipped, as a table cannot be replayed").at(path.display())),
            Format::Unrecognised => {
                skipped.push(Error::new("skipped, as it holds no events or objects").at(path.display()));
            }
            _ => members.push(member),
        }
    }
    match keep_best_account(&mut members) {
        Some(warning) => warnings.push(warning.at(folder.display())),
        None => warnings.extend(skipped),
    }
    Ok(members)
}

/// Accounts of one time on different clocks would be merged into a history that never was.
/// A listing stays with an audit log, as its baseline.
fn keep_best_account(members: &mut Vec<Member>) -> Option<Error> {
    let has = |content| members.iter().any(|member| member.content == content);
    let kept: &[Content] = if has(Content::Events { timed: true }) {
        &[Content::Events { timed: true }]
    } else if has(Content::Audit) {
        &[Content::Audit, Content::Objects]
    } else {
        return None;
    };
    let left_out: Vec<Member> = members.extract_if(.., |member| !kept.contains(&member.content)).collect();
    let warning = Error::new(format!("read only {}, the most exact account here", names(members)?));
    Some(warning.note(format!("left out {}", names(&left_out)?)).help("name the files to read others"))
}

fn names(members: &[Member]) -> Option<String> {
    let first = Path::new(&members.first()?.input.name).file_name()?.display();
    Some(match members.len() - 1 {
        0 => first.to_string(),
        others => format!("{first} and {others} more"),
    })
}

/// The files in `folder` and below, sorted, without hidden ones.
pub(crate) fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_type().is_file()))
        .map(|entry| entry.map(walkdir::DirEntry::into_path).map_err(|error| Error::new(error).at(folder.display())))
        .collect()
}

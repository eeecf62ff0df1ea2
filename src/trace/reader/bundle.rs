//! Which files of a bundle, a folder or an archive of one, make up its trace.

use std::path::{Path, PathBuf};

use super::file::{Content, Given, TraceFile};
use crate::error::{Error, Result};
use crate::object::Cluster;
use crate::trace::files::{Input, files_under, unpack};
use crate::trace::formats::{Format, begins_with_prose, mentions_objects};

/// What kubectl, must-gather and their like call a container's output.
const POD_LOG_NAMES: [&str; 4] = ["logs.txt", "current.log", "previous.log", "previous.insecure.log"];

/// The file at `path`, or the files to read of the bundle there. What is passed over is noted in `warnings`.
pub(in crate::trace) fn files_at(cluster: Cluster, path: &Path, warnings: &mut Vec<Error>) -> Result<Vec<TraceFile>> {
    let (name, inputs) = if path.is_dir() {
        let open = |file: PathBuf| {
            Input::from_path(cluster, &file).map(|input| (file.strip_prefix(path).unwrap_or(&file).into(), input))
        };
        (path.display().to_string(), files_under(path)?.into_iter().map(open).collect::<Result<_>>()?)
    } else {
        let input = Input::from_path(cluster, path)?;
        match unpack(&input)? {
            Some(inputs) => (input.name, inputs),
            None => return Ok(vec![TraceFile::named(input, Given::ByName)]),
        }
    };
    let (given, mut files, mut others) = (Given::InBundle(name.as_str().into()), Vec::new(), Vec::new());
    for (path, input) in inputs {
        match examine(&path, input, &given) {
            Some(file) => files.push(file),
            None => others.push(path),
        }
    }
    if let Some(first) = others.iter().min() {
        let (count, first) = (others.len(), first.display());
        let passed = match count {
            1 => format!("passed over 1 file that holds no Kubernetes objects: {first}"),
            _ => format!("passed over {count} files that hold no Kubernetes objects, such as {first}"),
        };
        warnings.push(Error::new(passed).at(&name));
    }
    warnings.extend(leave_out_lesser_accounts(&mut files).map(|warning| warning.at(&name)));
    Ok(files)
}

/// The file at `path` in its bundle, if it belongs to the trace.
fn examine(path: &Path, input: Input, given: &Given) -> Option<TraceFile> {
    if is_pod_log(path) || input.packing().is_some() {
        return None;
    }
    let Ok(head) = input.head() else { return Some(TraceFile::named(input, given.clone())) };
    let format = Format::of(&head);
    if matches!(format, Format::PodLog | Format::Table | Format::Unrecognised) {
        return None;
    }
    let file = TraceFile::new(input, format, given.clone());
    let may_only_quote = || is_log(path) || begins_with_prose(format, &head);
    let belongs = match file.content {
        Content::Events { .. } | Content::Audit => true,
        Content::Objects => !may_only_quote(),
        Content::Unreadable if memchr::memmem::find(&head, b"auditID\"").is_some() => true,
        Content::Unreadable => mentions_objects(&head) && !may_only_quote(),
        Content::Nothing => false,
    };
    belongs.then_some(file)
}

/// A container may print anything, so only the path can tell.
fn is_pod_log(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    POD_LOG_NAMES.contains(&&*name)
        || (name.starts_with("kubectl") && name.contains("_logs_"))
        || lies_in(path, "podlogs")
        || (lies_in(path, "pods") && is_log(path))
}

fn is_log(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_manifest = [".json", ".yaml", ".yml"].iter().any(|ending| name.contains(ending));
    // A namespace may be called `logs` too.
    name.split('.').skip(1).any(|ending| ending == "log") || (lies_in(path, "logs") && !is_manifest)
}

fn lies_in(path: &Path, folder: &str) -> bool {
    path.parent().is_some_and(|parent| parent.iter().any(|part| part == folder))
}

/// A watch with times makes those without needless, and listings too, unless they are an audit log's baseline.
fn leave_out_lesser_accounts(files: &mut Vec<TraceFile>) -> Option<Error> {
    let has = |content| files.iter().any(|file| file.content == content);
    let (has_times, has_audit) = (has(Content::Events { timed: true }), has(Content::Audit));
    let is_lesser = |file: &mut TraceFile| match file.content {
        Content::Events { timed } => has_times && !timed,
        Content::Objects => has_times && !has_audit,
        _ => false,
    };
    let left_out: Vec<TraceFile> = files.extract_if(.., is_lesser).collect();
    let first = Path::new(left_out.iter().map(|file| &file.input.name).min()?).file_name()?.display();
    let names = match left_out.len() - 1 {
        0 => first.to_string(),
        others => format!("{first} and {others} more"),
    };
    Some(Error::new(format!("left out {names}, as a watch here has exact times")).help("name the files to read others"))
}

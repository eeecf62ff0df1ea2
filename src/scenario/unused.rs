//! The snapshots that no scenario takes any more.

use std::path::{Path, PathBuf};

use super::snapshot::{Location, prefix_of};
use super::{Scenario, Step};
use crate::error::Result;
use crate::object::Map;

/// The files that would belong to scenarios in `folder` or below, and that no step names.
pub(crate) fn unused_snapshots(folder: &Path) -> Result<Vec<PathBuf>> {
    let locations = Scenario::files_in(folder)?.into_iter().map(|scenario| Location::of(&scenario));
    let roots: Map<PathBuf, PathBuf> = locations.map(|location| (location.folder, location.root)).collect();
    let (folder, mut unused) = (folder.canonicalize().unwrap_or_else(|_| folder.into()), Vec::new());
    for (snapshots, root) in roots {
        let mut stems = stems_in(&snapshots, &folder.strip_prefix(&root).map(prefix_of).unwrap_or_default());
        // `pods-a-done` may also belong to `pods-a.yaml`, beside the folder `pods`.
        for path in Scenario::files_in(&root)? {
            let Location { folder, prefix, .. } = Location::of(&path);
            if folder == snapshots && stems.iter().any(|stem| stem.starts_with(&prefix)) {
                // One that cannot be read may take any.
                let scenario = Scenario::open(&path).ok();
                let is_taken = |name: &str| scenario.as_ref().is_none_or(|scenario| takes(scenario, name));
                stems.retain(|stem| !stem.strip_prefix(&prefix).is_some_and(is_taken));
            }
        }
        unused.extend(stems.iter().map(|stem| snapshots.join(format!("{stem}.snap"))));
    }
    unused.sort();
    Ok(unused)
}

/// insta's own snapshots of Rust tests, which may lie in the same folder, have `__` in their names.
fn stems_in(snapshots: &Path, prefix: &str) -> Vec<String> {
    let entries = snapshots.read_dir().into_iter().flatten().flatten();
    let stems = entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".snap")?.to_owned()));
    stems.filter(|stem| stem.starts_with(prefix) && !stem.contains("__")).collect()
}

fn takes(scenario: &Scenario, name: &str) -> bool {
    scenario.file.steps.iter().any(|step| matches!(&step.value, Step::Snapshot(step) if step.name.0 == name))
}

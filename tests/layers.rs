//! A folder of `src/` uses only those above it in `ARCHITECTURE.md`, and files do not import each other in circles.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;

/// The folders that are checked for circles. A file may always use what a `mod.rs` defines.
const WITHOUT_CIRCLES: [&str; 6] = ["scenario", "explore", "load", "host", "live", "cli"];

/// Such as `["live", "serve", "route"]`.
type Path = Vec<String>;

/// Each module, and the paths within the crate that it names.
type Imports = BTreeMap<Path, Vec<Path>>;

/// Reads a path with its groups, as in `a::{b, c::{d, e}}`, and returns each path that it stands for.
fn expand(text: &mut &str) -> Vec<Path> {
    *text = text.trim_start();
    if let Some(inner) = text.strip_prefix('{') {
        *text = inner;
        let mut paths = Vec::new();
        loop {
            paths.extend(expand(text));
            let end = text.find([',', '}']).expect("a group is closed");
            let is_last = text[end..].starts_with('}');
            *text = &text[end + 1..];
            if is_last {
                return paths;
            }
        }
    }
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
    *text = rest.strip_prefix("::").unwrap_or(rest);
    let endings = if rest.starts_with("::") { expand(text) } else { vec![Path::new()] };
    let start = || Some(name.to_owned()).filter(|name| !name.is_empty()).into_iter();
    endings.into_iter().map(|ending| start().chain(ending).collect()).collect()
}

/// The paths that `module` names in a `use`, or anywhere after `crate::` or `super::`.
fn paths_in(module: &[String], source: &str) -> Vec<Path> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    let code = code.replace("pub(in crate", "");
    let anywhere = ["crate::", "super::"].into_iter().flat_map(|root| code.match_indices(root)).map(|(at, _)| at);
    let starts = anywhere.chain(code.match_indices("use ").map(|(at, word)| at + word.len()));
    let absolute = |path: Path| {
        path.into_iter().fold(module.to_vec(), |so_far, name| match name.as_str() {
            "crate" => Path::new(),
            "super" => so_far[..so_far.len().saturating_sub(1)].to_vec(),
            "self" => so_far,
            _ => [so_far, vec![name]].concat(),
        })
    };
    starts.filter(|at| !code[..*at].ends_with("::")).flat_map(|at| expand(&mut &code[at..])).map(absolute).collect()
}

fn imports() -> Imports {
    let files = walkdir::WalkDir::new("src").min_depth(2).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |file: std::path::PathBuf| {
        let names = file.with_extension("").iter().skip(1).map(|name| name.to_str().unwrap().into()).collect::<Path>();
        let module: Path = names.into_iter().filter(|name| name != "mod").collect();
        let paths = paths_in(&module, &read_to_string(file).unwrap());
        (module, paths)
    };
    files.filter(|file| file.extension().is_some_and(|ending| ending == "rs")).map(read).collect()
}

/// The file that defines what `path` names, through any re-exports. `None` for a `mod.rs`.
fn definition<'a>(imports: &'a Imports, path: &[String]) -> Option<&'a Path> {
    let (module, named) = (1..=path.len()).rev().find_map(|length| imports.get_key_value(&path[..length]))?;
    if !imports.keys().any(|other| other.len() > module.len() && other.starts_with(module)) {
        return Some(module);
    }
    let item = path.get(module.len())?;
    let is_reexport = |own: &&Path| own.len() > module.len() + 1 && own.starts_with(module) && own.last() == Some(item);
    named.iter().filter(is_reexport).filter(|own| *own != path).find_map(|own| definition(imports, own))
}

/// The files that are part of a circle of imports, or lead to one.
fn tangled(imports: &Imports, folder: &str) -> Vec<String> {
    let used = |(module, paths): (_, &Vec<Path>)| {
        (module, paths.iter().filter_map(|path| definition(imports, path)).filter(|used| *used != module).collect())
    };
    let mut left: BTreeMap<&Path, BTreeSet<&Path>> =
        imports.iter().filter(|(it, _)| it[0] == folder).map(used).collect();
    while let Some(free) = left.iter().find(|(_, used)| used.iter().all(|used| !left.contains_key(used))) {
        left.remove(*free.0);
    }
    left.keys().map(|module| module.join("/")).collect()
}

#[test]
fn no_folder_uses_one_below_it() {
    let architecture = read_to_string("ARCHITECTURE.md").unwrap();
    let layers: Vec<&str> =
        architecture.lines().filter_map(|line| line.strip_prefix("| `src/")?.split('`').next()).collect();
    let rank = |path: &Path| layers.iter().position(|layer| path.first().is_some_and(|folder| folder == layer));
    for (module, paths) in imports() {
        assert!(rank(&module).is_some(), "{} is not in the table", module[0]);
        for path in paths {
            assert!(rank(&path) <= rank(&module), "{} uses {}", module.join("/"), path.join("::"));
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let imports = imports();
    assert_eq!(WITHOUT_CIRCLES.map(|folder| tangled(&imports, folder)).concat(), [""; 0]);
}

#[test]
fn a_circle_is_seen_through_groups_and_reexports() {
    let files = [
        ("a", "pub use b::B;"),
        ("a/b", "use crate::{\n    x::{self, Y as Z},\n    a::{d::D, c::C},\n};"),
        ("a/c", "fn f(b: super::B) {}"),
        ("a/d", "// use super::b::B;"),
    ];
    let imports = files.map(|(name, source)| {
        let module: Path = name.split('/').map(String::from).collect();
        (module.clone(), paths_in(&module, source))
    });
    assert_eq!(tangled(&imports.into(), "a"), ["a", "a/b", "a/c"]);
}

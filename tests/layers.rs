//! A folder of `src/` uses only those above it in `ARCHITECTURE.md`.

use std::fs::read_to_string;

#[test]
fn no_folder_uses_one_below_it() {
    let architecture = read_to_string("ARCHITECTURE.md").unwrap();
    let layers: Vec<&str> =
        architecture.lines().filter_map(|line| line.strip_prefix("| `src/")?.split('`').next()).collect();
    for entry in walkdir::WalkDir::new("src").min_depth(2) {
        let path = entry.unwrap().into_path();
        let folder = path.iter().nth(1).unwrap();
        let rank = layers.iter().position(|layer| *layer == folder).expect("every folder is in the table");
        let source = read_to_string(&path).unwrap_or_default();
        for below in &layers[rank + 1..] {
            assert!(!source.contains(&format!("crate::{below}::")), "{} uses {below}", path.display());
        }
    }
}

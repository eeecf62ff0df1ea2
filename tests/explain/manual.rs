//! The commands in the README and the incident manual print what is shown there.

use crate::support::kreplay;

/// Runs each `$ ` line of the `console` blocks of `page`.
fn check(page: &str) {
    let text = std::fs::read_to_string(page).unwrap();
    let blocks = text.split("```console\n").skip(1).map(|rest| format!("\n{}", rest.split("```").next().unwrap()));
    let examples: Vec<String> =
        blocks.flat_map(|block| block.split("\n$ ").skip(1).map(String::from).collect::<Vec<_>>()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let (command, shown) = example.split_once('\n').unwrap();
        let arguments = command.strip_prefix("kreplay ").or(command.strip_prefix("cargo run -q -- ")).unwrap();
        let printed = kreplay(&arguments.split(' ').collect::<Vec<_>>(), "").stdout;
        assert_eq!(printed.trim_end(), shown.trim_end(), "{page}: {command}");
    }
}

#[test]
fn the_readme_is_true() {
    check("README.md");
}

#[test]
fn the_incident_manual_is_true() {
    check("docs/incidents.md");
}

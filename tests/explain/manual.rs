//! The commands in the docs and in `--help` work, and print what is shown.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::support::{kreplay, unpack};

/// These need a cluster, run until they are stopped, or take minutes. Only their flags are checked.
const UNRUN: [&str; 9] =
    ["--controller ", "record ", "serve ", "seek ", "explore ", "--against", "failures/", "--pods 1500", "--runs"];

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let manual = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    let pages = manual.chain(["README.md".into()]).filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split(&format!("```{language}")).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

fn help(command: &[&str]) -> String {
    kreplay(&[command, &["--help"]].concat(), "").ok()
}

/// A folder with the files that the examples name.
fn users_folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    let write = |path: &str, text: &str| {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let recorded = |name| {
        let text = unpack(Path::new("recordings/stalled-controllers").join(name));
        text.replace("T08:00", "T10:39").replace("T08:01", "T10:55")
    };
    for path in ["incident.jsonl", "incident/pods.json", "a.jsonl", "b.jsonl"] {
        write(path, &recorded("watch.jsonl.zst"));
    }
    for path in ["audit.log", "audit-1.log.gz"] {
        write(path, &recorded("audit.jsonl.zst"));
    }
    write("catalog.log", &unpack("incidents/more-faults/audit.jsonl.zst"));
    write("fix.yaml", &fs::read_to_string("incidents/more-faults/fix.yaml").unwrap());
    write("cluster.json", &recorded("final.json.zst"));
    let bundled = ["scenarios/manifests", "traces", "benches/rollout.yaml", "scenarios/pods/rollback.yaml"];
    for entry in bundled.into_iter().flat_map(walkdir::WalkDir::new) {
        let path = entry.unwrap().into_path();
        fs::read_to_string(&path).into_iter().for_each(|text| write(path.to_str().unwrap(), &text));
    }
    shell(folder.path(), "kreplay convert incident.jsonl --out incident.kre && cp incident.kre load.kre");
    shell(folder.path(), "mkdir -p .local/share/bash-completion/completions .zfunc .config/fish/completions");
    folder
}

/// Findings end a command with 1, which is no fault of the example.
#[track_caller]
fn shell(folder: &Path, line: &str) {
    let script = format!(r#"kreplay() {{ "$KREPLAY" "$@"; }}; {line}"#);
    let mut command = Command::new("bash");
    command.args(["-o", "pipefail", "-c", &script]).current_dir(folder);
    let output = command.env("HOME", folder).env("KREPLAY", env!("CARGO_BIN_EXE_kreplay")).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{line}: {}", String::from_utf8_lossy(&output.stderr));
}

/// Returns how many commands there were.
fn try_commands(text: &str, folder: &Path) -> usize {
    let text = text.replace("\\\n", " ");
    let lines = text.lines().map(|line| line.split(" # ").next().unwrap().trim());
    let commands: Vec<&str> = lines.filter(|line| line.starts_with("kreplay ")).collect();
    for command in &commands {
        let is_unrun = UNRUN.iter().any(|word| command.contains(word));
        shell(folder, &format!("{}{}", command.trim_end_matches('&'), if is_unrun { " --help" } else { "" }));
    }
    commands.len()
}

#[test]
fn each_transcript_is_what_its_command_prints() {
    let mut transcripts = 0;
    for (path, page) in pages() {
        for transcript in blocks(&page, "console").into_iter().flat_map(|block| block.split("\n$ ").skip(1)) {
            let (command, shown) = transcript.split_once('\n').unwrap();
            let arguments = command.strip_prefix("kreplay ").or(command.strip_prefix("cargo run -q -- ")).unwrap();
            let run = kreplay(&arguments.split(' ').collect::<Vec<_>>(), "");
            assert_eq!((run.stderr + &run.stdout).trim_end(), shown.trim_end(), "{}: {command}", path.display());
            transcripts += 1;
        }
    }
    assert!(transcripts >= 10);
}

#[test]
fn each_command_in_the_docs_works() {
    let commands = |(_, page): (_, String)| try_commands(&blocks(&page, "sh").concat(), users_folder().path());
    assert!(pages().filter(|(_, page)| page.contains("```sh")).map(commands).sum::<usize>() >= 20);
}

/// The help of each command, and then the overview.
fn help_pages() -> Vec<String> {
    let overview = help(&[]);
    let listed = overview.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap().lines();
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let pages = commands.filter(|name| !["", "help"].contains(name)).map(|name| help(&[name]));
    pages.chain([overview.clone()]).collect()
}

/// clap lets the doc comment of arguments that commands share take the place of theirs.
#[test]
fn each_command_has_a_description_of_its_own() {
    let pages = help_pages();
    let descriptions: BTreeSet<_> = pages.iter().map(|page| page.lines().next()).collect();
    assert_eq!(descriptions.len(), pages.len(), "{descriptions:#?}");
}

#[test]
fn each_command_has_examples_that_work() {
    let folder = users_folder();
    for page in help_pages() {
        let examples = page.split("Examples:").nth(1).unwrap_or_default();
        assert!(try_commands(examples, folder.path()) > 0, "{page}");
    }
}

#[test]
fn each_link_leads_to_a_file() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.is_empty() && !target.starts_with("https://")) {
            assert!(path.with_file_name(target).exists(), "{}: {target}", path.display());
        }
    }
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = kreplay(&["completions", shell], "").ok();
        assert!(script.contains("timeline") && script.contains("tolerance"), "{shell}");
    }
}

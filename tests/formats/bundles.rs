//! Folders and archives, as the tools that dump a cluster write them.

use std::io::{Cursor, Write};
use std::path::Path;

use serde_json::{Value, json};

use crate::samples::*;
use crate::support::kreplay;
use crate::{Scratch, assert_says, findings, verify};

fn kindless(object: Value) -> Value {
    with(object, json!({"kind": null, "apiVersion": null}))
}

/// Two pods, a Service and a node, among files of other sorts.
fn bundle() -> Vec<(&'static str, Vec<u8>)> {
    let manifest = pod("logged", 1);
    let texts = [
        ("cluster/Nodes.json", json!([{"metadata": {"name": "n1"}}]).to_string()),
        ("shop/pods.json", json!({"metadata": {}, "items": [kindless(pod("a", 1))]}).to_string()),
        ("shop/pods/b/b.yaml", yaml(&[pod("b", 1)])),
        ("shop/web.json", with(pod("web", 1), json!({"kind": "Service", "spec": null})).to_string()),
        ("shop/pods/b/app/logs/current.log", lines(&[watch_event(0, "ADDED", manifest.clone())])),
        ("operator.log", lines(std::slice::from_ref(&manifest))),
        ("output", format!("{} {manifest}\n", time(0))),
        ("described.txt", format!("Name: a\nNamespace: shop\nAnnotations: last-applied:\n  {manifest}\n")),
        ("version.yaml", "apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\nspec: {}\n".into()),
        ("results.yaml", "name: e2e\nitems:\n- name: junit\n".into()),
        ("groups.json", json!([{"name": "apps", "kind": "APIGroup"}]).to_string()),
        (".hidden/pod.json", manifest.to_string()),
    ];
    texts
        .map(|(path, text)| (path, text.into_bytes()))
        .into_iter()
        .chain([("journal.xz", b"\xfd7zXZ\0".into())])
        .collect()
}

fn tar(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        // The builder's own way refuses a path that leads out.
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        archive.append(&header, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn zip(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        archive.start_file(*path, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_bundle_opens_packed_and_unpacked_and_counts_what_it_passes_over() {
    let (scratch, files) = (Scratch::new(), bundle());
    files.iter().for_each(|(path, bytes)| drop(scratch.file(&format!("folder/{path}"), bytes)));
    let packed = [("a.tar", tar(&files)), ("a.tgz", gzip(tar(&files))), ("a.zip", zip(&files))];
    for path in packed.map(|(name, bytes)| scratch.file(name, bytes)).into_iter().chain([scratch.path("folder")]) {
        let run = kreplay(&["replay", &path, "--only", "none"], "");
        let warning = "passed over 8 files that hold no Kubernetes objects, such as described.txt";
        assert_eq!(run.stderr, format!("warning: {path}: {warning}\n"));
        assert_says(&run.ok(), ": 1 node, 2 pods, 1 service.");
    }
    assert_says(&kreplay(&["replay", "-", "--only", "none"], zip(&files)).ok(), "2 pods");
}

#[test]
fn damage_in_a_file_of_objects_is_still_an_error() {
    let damaged = list(&[pod("a", 1), pod("b", 1)]).to_string();
    for text in
        [damaged.replace("\"uid-a\"", "uid-a"), damaged.replace("\"uid-b\"", "uid-b"), yaml(&[pod("a", 1)]) + "x: [\n"]
    {
        let archive = tar(&[("dump/broken", text.into()), ("dump/sound.json", pod("c", 1).to_string().into())]);
        assert_says(&kreplay(&["replay", "-"], archive).refused(), "standard input/dump/broken:");
    }
}

#[test]
fn a_list_whose_kind_nothing_tells_says_so() {
    let scratch = Scratch::new();
    let file = scratch.file("dump/things.json", json!([kindless(pod("a", 1))]).to_string());
    scratch.file("dump/b.json", pod("b", 1).to_string());
    let complaint = "the items of this list have no `kind`, and the file's name does not tell it";
    assert_says(&kreplay(&["replay", &file], "").refused(), complaint);
    let run = kreplay(&["replay", &scratch.path("dump")], "");
    assert_says(&run.stderr, &format!("things.json: {complaint}"));
    assert_says(&run.ok(), "1 pod");
}

#[test]
fn an_archive_is_read_without_writing_where_its_paths_say() {
    let scratch = Scratch::new();
    let outside = scratch.path("outside.json");
    let files = [(&*outside, pod("a", 1).to_string().into()), ("../../up.json", pod("b", 1).to_string().into())];
    for archive in [tar(&files), zip(&files)] {
        assert_says(&kreplay(&["replay", "-"], archive).ok(), " pod");
        assert!(!Path::new(&outside).exists() && !Path::new("../../up.json").exists());
    }
}

#[test]
fn an_archive_that_is_cut_off_or_past_the_limits_is_refused() {
    let whole = tar(&[("pods.json", list(&[pod("a", 1), pod("b", 1), pod("c", 1)]).to_string().into())]);
    assert_says(&kreplay(&["replay", "-"], &whole[..600]).refused(), "cut off or damaged inside pods.json");
    for (r#type, filler) in [(tar::EntryType::Regular, 0), (tar::EntryType::GNULongName, 2 << 20)] {
        let mut header = tar::Header::new_gnu();
        header.set_path("bomb").unwrap();
        header.set_entry_type(r#type);
        header.set_size(1 << 40);
        header.set_cksum();
        let bomb = zstd::encode_all(&[header.as_bytes(), &vec![b'a'; filler][..]].concat()[..], 1).unwrap();
        assert_says(&kreplay(&["replay", "-"], bomb).refused(), "the limit of");
    }
}

#[test]
fn an_audit_log_without_bodies_does_not_spoil_its_bundle() {
    let log = gzip(lines(&[entry(1, "create", "pods/a")]));
    let run =
        kreplay(&["replay", "-"], tar(&[("audit_logs/a.log.gz", log), ("a.json", pod("a", 1).to_string().into())]));
    assert_says(&run.stderr, "its writes have no bodies");
    assert_says(&run.ok(), "1 pod");
}

/// The archive of this name, and a folder that it is unpacked into.
fn shared(name: &str) -> (String, Scratch) {
    let (archive, scratch) = (format!("../shared/public/bundles/{name}.tar.zst"), Scratch::new());
    let bytes = zstd::Decoder::new(std::fs::File::open(&archive).unwrap()).unwrap();
    tar::Archive::new(bytes).unpack(scratch.path("")).unwrap();
    (archive, scratch)
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_bundle_gives_what_its_source_says() {
    // Each with its objects, what else `replay` says, and whether anything may be unhealthy.
    let bundles: [(&str, usize, &[&str], bool); 7] = [
        ("must-gather-aws", 705, &["239 pods"], false),
        ("must-gather-azure", 689, &[], true),
        ("troubleshoot-k3s-1.24", 195, &["12 customresourcedefinitions"], true),
        ("sonobuoy-1.21", 715, &["206 services", "207 endpoints"], true),
        ("sonobuoy-2017", 46, &[], true),
        ("verrazzano-kindless", 16, &[], true),
        ("sosreport", 36, &["ubuntu-debug"], true),
    ];
    for (name, count, parts, may_be_unhealthy) in bundles {
        let (archive, unpacked) = shared(name);
        let [packed, from_folder] = [&archive, &unpacked.path(name)].map(|path| kreplay(&["replay", path], "").ok());
        assert_eq!(packed, from_folder);
        parts.iter().for_each(|part| assert_says(&packed, part));
        let is_settled = name.starts_with("must-gather") || name.starts_with("troubleshoot") || name == "sonobuoy-1.21";
        assert!(!is_settled || !packed.contains("Not yet done"), "{packed}");
        assert_eq!(crate::objects(&kreplay::Trace::open(&archive).unwrap()).len(), count, "{name}");
        let (verdict, _) = verify(&[&archive], "");
        assert_eq!(findings(&verdict), [""; 0], "{name}");
        assert!(may_be_unhealthy || verdict["symptoms"] == json!([]), "{}", verdict["symptoms"]);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_shared_operator_run_gives_no_finding() {
    let (_, unpacked) = shared("sieve");
    let runs: Vec<_> = std::fs::read_dir(unpacked.path("sieve")).unwrap().map(|file| file.unwrap().path()).collect();
    assert_eq!(runs.len(), 5);
    for run in runs {
        assert_eq!(findings(&verify(&[run.to_str().unwrap()], "").0), [""; 0], "{}", run.display());
    }
}

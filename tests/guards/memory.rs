//! Input that is small, or within the limits, and could still take any amount of memory.

use serde_json::json;

use crate::assert_says;
use crate::support::samples::{event, pod};
use crate::support::under_a_memory_cap;

/// The exit status of a run under the cap, and all that it printed.
fn capped(arguments: &[&str]) -> (Option<i32>, String) {
    let output = under_a_memory_cap().args(arguments).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn expecting(cel: &str) -> (Option<i32>, String) {
    let scenario = tempfile::NamedTempFile::new().unwrap();
    let steps = json!([{"expect": {"object": "node/node-1", "cel": format!("self.kind == 'Node' && ({cel})")}}]);
    std::fs::write(&scenario, json!({"name": "a", "steps": steps}).to_string()).unwrap();
    capped(&["test", scenario.path().to_str().unwrap()])
}

#[test]
fn a_costly_expression_fails_its_scenario() {
    let repeated = |step: &str| format!("size([self.kind]{}) > 0", step.repeat(20));
    let long = format!("[self.kind]{}", ".map(x, x + x + x + x)".repeat(8));
    let costly = [
        repeated(".map(x, [x, x, x, x])"),
        repeated(".map(x, {1: x, 2: x, 3: x, 4: x})"),
        repeated(".map(x, '%s%s%s%s'.format([x, x, x, x]))"),
        format!("{} || true", repeated(".map(x, x + x + x + x)")),
        format!("{long}.all(x, x.replace('', x) != '')"),
        format!("{long}.all(x, x.split('').join(x) != '')"),
        "size(lists.range(100000).distinct()) > 0".into(),
        "lists.range(100000).all(a, lists.range(100000).all(b, true))".into(),
    ];
    let runs = costly.iter().map(|cel| expecting(cel));
    for (status, said) in runs.chain([capped(&["test", "tests/guards/cases/cel-memory.yaml"])]) {
        assert_eq!(status, Some(1), "{said}");
        assert_says(&said, "costs more than the limit");
    }
}

#[test]
fn counting_the_cost_changes_no_result() {
    let truths = [
        "'a-b'.replace('-', 'x'.replace('x', '+')) == 'a+b'",
        "['a', 'b'].join() + ['a', 'b'].join('-') == 'aba-b'",
        "[2, 1, 2].distinct().sortBy(x, -x) == [2, 1] && 'a,b'.split(',')[1].indexOf('b') == 0",
        "math.greatest(1, 2) == 2 && optional.of(1).optMap(x, x + 1).value() == 2 && type(1) == int",
        "self.?nothing.orValue(1) == 1 && has(self.metadata.name) && !has(self.nothing)",
        "[0, 1].exists(x, 1 / x == 1) && [1, 2].exists_one(x, x > 1) && {'a': 1}.all(key, key in ['a'])",
        "size(lists.range(50000).filter(x, x % 2 == 0).map(x, x + 1)) == 25000",
    ];
    let (status, said) = expecting(&truths.join(" && "));
    assert_eq!(status, Some(0), "{said}");
}

#[test]
fn an_object_of_14_mib_whose_tree_would_not_fit_is_shown() {
    const ITEM: &str = r#"{"":{"":{"":{"":{"":{"":{"":"dense"}}}}}}}"#;
    const COUNT: usize = (14 << 20) / (ITEM.len() + 1);
    let mut dense = pod("a", "10.0.0.1");
    dense["spec"]["junk"] = "JUNK".into();
    let events = format!("{}\n{}\n", event(0, "ADDED", &pod("a", "10.0.0.1")), event(1, "MODIFIED", &dense));
    let folder = tempfile::tempdir().unwrap();
    let [trace, page] =
        ["dense.jsonl", "report.html"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    std::fs::write(&trace, events.replace(r#""JUNK""#, &format!("[{}]", vec![ITEM; COUNT].join(",")))).unwrap();

    let shown = |arguments: &[&str]| {
        let (status, said) = capped(&[arguments, &[&trace]].concat());
        assert_eq!(status, Some(0), "{arguments:?}: {said:.500}");
        said
    };
    for whole in [&["replay", "-o", "yaml"][..], &["convert", "--redact", "--out", "-"]] {
        assert_eq!(shown(whole).matches("dense").count(), COUNT, "{whole:?}");
    }
    assert_says(&shown(&["history", "pod/a"]), "bytes of JSON");
    assert_says(&shown(&["report", "--out", &page]), "Wrote");
}

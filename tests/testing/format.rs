//! Mistakes in a scenario file, and the schema that prevents them.

use kreplay::Scenario;

use crate::{Project, assert_has, failure, support};

#[test]
fn the_published_schema_is_current() {
    let published = std::fs::read_to_string("schema/scenario.json").unwrap();
    assert!(published == Scenario::schema(), "run: cargo run -- test --schema > schema/scenario.json");
    assert_eq!(support::kreplay(&["test", "--schema"], "").ok(), published);
}

#[test]
fn a_misspelt_key_is_shown_with_its_place_and_the_nearest() {
    for (text, place, nearest) in [
        ("stpes: []", "2:1", "steps"),
        ("steps:\n  - aply: cart.yaml", "3:5", "apply"),
        ("steps:\n  - expect: {object: pods, cuont: 2}", "3:28", "count"),
        ("steps:\n  - expect: {refused: Invalide}", "3:23", "Invalid"),
        ("steps:\n  - delete:\n      object: pods\n      graceSecond: 0", "5:7", "graceSeconds"),
        ("steps:\n  - patch: {object: pods, marge: {}}", "3:27", "merge"),
        ("steps:\n  - world: {unredy: pods}", "3:13", "unready"),
        ("steps:\n  - snapshot: {name: a, off: [pods]}", "3:25", "of"),
        ("steps: []\ninvariants:\n  - {name: a, objcet: pods}", "4:15", "object"),
        ("steps: []\nfrom: {trace: [a.jsonl]}", "3:8", "traces"),
    ] {
        let error = failure(text);
        assert_has(&error, &format!("test.yaml:{place}: there is no "));
        assert_has(&error, &format!("did you mean `{nearest}`?"));
    }
}

#[test]
fn a_step_that_checks_nothing_or_makes_no_sense_is_refused_with_its_line() {
    for (step, message) in [
        ("expect: {}", "expects nothing"),
        ("expect: {object: pods}", "expects nothing"),
        ("expect: {object: pods, absent: false}", "expects nothing"),
        ("expect: {object: pods, matches: {}}", "expects nothing"),
        ("expect: {object: pods, matches: {status: {}}}", "expects nothing"),
        ("expect: {object: pods, cel: 'true'}", "expects nothing"),
        ("expect: {cel: 1 < 2}", "expects nothing"),
        ("expect: {count: 1}", "names no `object`"),
        ("expect: {cel: has(self.spec)}", "there is no `object`"),
        ("expect: {object: pods, cel: self == oldSelf}", "only an invariant"),
        ("expect: {object: pods, cel: 'self.spec ==='}", "no CEL expression"),
        ("expect: {object: pods, with: {others: pods}, cel: has(self.spec)}", "does not use"),
        ("expect: {object: pods, with: {others: pods}, count: 1}", "`with` is for `cel`"),
        ("expect: {object: pods, count: 0, absent: true}", "only one of them"),
        ("expect: {object: pods, refused: Invalid}", "stands alone"),
        ("invariant: {name: a, object: pods, cel: 'true'}", "expects nothing"),
        ("patch: {object: pods}", "exactly one of"),
        ("snapshot: ../../outside", "part of a file's name"),
        ("wait: soon", "not a duration"),
        ("cluster:", "a value is missing"),
        ("expect: pods", "expected a map"),
        ("snapshot: {name: a, of: pods}", "expected a list"),
        ("expect: {object: [pods, nodes], count: 1}", "expected text"),
        ("expect: {object: pods, count: 1, count: 2}", "duplicate"),
    ] {
        let error = failure(&format!("steps:\n  - wait: 1s\n  - {step}"));
        assert_has(&error, "test.yaml:4:");
        assert_has(&error, message);
    }
}

#[test]
fn a_step_with_two_verbs_is_refused() {
    assert_has(&failure("steps:\n  - wait: 1s\n    expect: {object: pods, count: 9}"), "test.yaml:4:5");
}

#[test]
fn no_expression_overflows_the_stack() {
    let nested = format!("{}self{}", "(".repeat(490), ")".repeat(490));
    let chain = |link: &str, length| format!("size(self) < 0{}", link.repeat(length));
    let cases = [(nested, 2), (chain("*1", 90), 1), (chain("*1", 4000), 2), (chain("||false", 1400), 1)];
    for (cel, status) in cases.into_iter().chain([(chain("||false", 50_000), 2)]) {
        let scenario = format!("{{name: a, steps: [expect: {{object: nodes, cel: '{cel}'}}]}}");
        assert_eq!(Project::with(&[("a.yaml", &scenario)]).kreplay(&["test", "a.yaml"]).status, status);
    }
}

#[test]
fn a_scenario_reads_the_same_however_it_was_saved() {
    let text = "name: a\nsteps:\n  - expect: {object: nodes, count: 3}\n";
    let project = Project::with(&[("bom.yaml", &format!("\u{feff}{text}")), ("crlf.yml", &text.replace('\n', "\r\n"))]);
    project.write("wide.yaml", format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_has(&project.kreplay(&["test", "."]).ok(), "3 passed, 0 failed");
}

#[test]
fn a_no_break_space_is_named() {
    for text in [
        "steps:\n\u{a0}\u{a0}- wait: 1s",
        "steps:\n  - wait:\u{a0}1s",
        "steps:\n  - expect: {object: po,\u{a0}count: 0}",
    ] {
        assert_has(&failure(text), "line 3 has a no-break space");
    }
}

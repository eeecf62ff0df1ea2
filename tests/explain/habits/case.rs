//! A small trace of this folder, and ways to vary it.

use serde_json::{Value, json};

use crate::support::json_lines;
use crate::support::samples::lines_of;
use crate::{messages, verdict};

/// Watch events from 10:00:00 on. Each case is made up, and its right answer is model-labelled.
#[derive(Clone)]
pub struct Case(pub Vec<Value>);

pub fn at(second: u32) -> String {
    format!("2026-03-01T{:02}:{:02}:{:02}Z", 10 + second / 3600, second / 60 % 60, second % 60)
}

fn is(event: &Value, object: &str) -> bool {
    let (kind, name) = object.split_once('/').map_or((object, None), |(kind, name)| (kind, Some(name)));
    let is_named = name.is_none_or(|name| event["object"]["metadata"]["name"] == name);
    event["type"] != "BOOKMARK" && event["object"]["kind"] == kind && is_named
}

impl Case {
    pub fn open(name: &str) -> Self {
        Self(json_lines(&std::fs::read_to_string(format!("tests/explain/habits/{name}.jsonl")).unwrap()))
    }

    /// Merges `patch` into every version of `object`, which is `Kind` or `Kind/name`.
    pub fn patch(mut self, object: &str, patch: Value) -> Self {
        let mut versions = self.0.iter_mut().filter(|event| is(event, object)).peekable();
        assert!(versions.peek().is_some(), "there is no {object}");
        versions.for_each(|event| json_patch::merge(&mut event["object"], &patch));
        self
    }

    pub fn of_version(self, version: &str) -> Self {
        self.patch("Node", json!({"status": {"nodeInfo": {"kubeletVersion": version}}}))
    }

    /// Adds an event in which `patch` is merged into the object as it is by then.
    pub fn change(self, second: u32, object: &str, patch: Value) -> Self {
        self.add(second, "MODIFIED", object, &patch)
    }

    /// Adds an event of any type that is made from an existing object.
    pub fn add(mut self, second: u32, r#type: &str, object: &str, patch: &Value) -> Self {
        let place = self.0.partition_point(|event| event["time"].as_str() <= Some(&at(second)));
        let mut object = self.0[..place].iter().rfind(|event| is(event, object)).unwrap()["object"].clone();
        object["metadata"].as_object_mut().unwrap().remove("resourceVersion");
        json_patch::merge(&mut object, patch);
        self.0.insert(place, json!({"time": at(second), "type": r#type, "object": object}));
        self
    }

    /// Leaves out what happens to `object` from `second` on.
    pub fn without(mut self, object: &str, second: u32) -> Self {
        self.0.retain(|event| !is(event, object) || event["time"].as_str() < Some(&at(second)));
        self
    }

    /// Leaves out all that tells of a kind, so that it was never watched.
    pub fn unwatched(mut self, kind: &str) -> Self {
        self.0.retain(|event| event["object"]["kind"] != kind);
        self
    }

    pub fn lasting(mut self, seconds: u32) -> Self {
        self.0.push(json!({"time": at(seconds), "type": "BOOKMARK", "object": {}}));
        self
    }

    pub fn verdict(&self, flags: &[&str]) -> Value {
        verdict(&[&["-"], flags].concat(), lines_of(&self.0))
    }

    #[track_caller]
    pub fn assert_clear(&self, flags: &[&str]) {
        assert_eq!(messages(&self.verdict(flags)["findings"]), [""; 0]);
    }

    /// Asserts that one of the findings has all of these `words`.
    #[track_caller]
    pub fn assert_finds(&self, words: &[&str]) {
        let verdict = self.verdict(&[]);
        let findings = messages(&verdict["findings"]);
        assert!(findings.iter().any(|finding| words.iter().all(|word| finding.contains(word))), "{findings:#?}");
    }
}

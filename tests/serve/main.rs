//! `kreplay serve`, through HTTP and through the real programs that talk to it.
#![cfg(feature = "live")]

#[path = "../support/served.rs"]
mod served;
#[path = "../support/mod.rs"]
mod support;

mod clients;
mod controllers;
mod events;
mod guards;
mod kubectl;
mod limits;
mod outside;
mod outside_examples;
mod past;
mod protobuf;
mod rbac;
mod time;
mod writable;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use served::Served;
use support::Run;

const ROLLOUT: &str = "recordings/rollout/watch.jsonl.zst";
const PODS: &str = "/api/v1/namespaces/default/pods";
const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";

fn names(objects: &[Value]) -> Vec<&str> {
    objects.iter().map(|object| object["metadata"]["name"].as_str().unwrap()).collect()
}

/// `ADDED cart`, or `ERROR 410`.
fn told(event: Value) -> String {
    let object = &event["object"];
    format!(
        "{} {}",
        event["type"].as_str().unwrap(),
        object["metadata"]["name"].as_str().map_or(object["code"].to_string(), Into::into)
    )
}

fn from_version(object: &Value) -> String {
    format!("resourceVersion={}", object["metadata"]["resourceVersion"].as_str().unwrap())
}

fn deployment(name: &str, replicas: u32) -> Value {
    let pod = json!({"containers": [{"name": "app", "image": "example.com/app:1", "ports": [{"name": "web", "containerPort": 8080}]}]});
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

/// A file of these watch events, which are a second apart.
fn trace_of(events: impl IntoIterator<Item = (&'static str, Value)>) -> tempfile::NamedTempFile {
    let line = |(second, (r#type, object))| {
        format!(
            "{}\n",
            json!({"time": kreplay::Time::from_unix_seconds(1_767_225_600 + second), "type": r#type, "object": object})
        )
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, (0_i64..).zip(events).map(line).collect::<String>()).unwrap();
    file
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// What a command prints, which must succeed.
#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The folder of the programs that `script` installs.
fn installed_by(script: &str) -> PathBuf {
    output_of(&mut Command::new(script)).trim().into()
}

/// The real program of this name.
fn real(program: &str) -> Command {
    Command::new(installed_by("cluster/install").join(program))
}

impl Served {
    fn seek(&self, arguments: &[&str]) -> Run {
        support::kreplay(&[&["seek", "--kubeconfig", text(&self.kubeconfig())], arguments].concat(), "")
    }
}

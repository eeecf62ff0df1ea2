//! The columns of a `Table`: those of `replay -o table`, those of `-o wide`, and those that a definition asks for.

use jsonpath_rust::JsonPath;
use serde::Deserialize;
use serde_json::{Value, json};

use super::catalog::Resource;
use crate::analysis::{age, cells, listed};
use crate::object::tree::Tree;
use crate::object::{Cluster, Kind, Object, Selector, Time};

const NONE: &str = "<none>";

/// An Event's columns lie in an order of their own. The wide ones have a priority.
const EVENT: [(&str, i64); 10] = [
    ("LAST SEEN", 0),
    ("TYPE", 0),
    ("REASON", 0),
    ("OBJECT", 0),
    ("SUBOBJECT", 1),
    ("SOURCE", 1),
    ("MESSAGE", 0),
    ("FIRST SEEN", 1),
    ("COUNT", 1),
    ("NAME", 1),
];

type Cells = Vec<(&'static str, String)>;

pub(super) struct Column {
    heading: String,
    /// Above zero, only `-o wide` shows it.
    priority: i64,
    /// The entry of `additionalPrinterColumns`, if that is where it is from.
    defined: Value,
}

impl Column {
    pub fn definition(&self) -> Value {
        let format = if self.heading == "NAME" { "name" } else { self.defined.text("/format") };
        let r#type = self.defined["type"].as_str().unwrap_or("string");
        // kubectl writes every heading in capitals, but other clients look for `Name` and `Age`.
        let name = self.defined["name"]
            .as_str()
            .map_or_else(|| self.heading[..1].to_owned() + &self.heading[1..].to_lowercase(), Into::into);
        json!({"name": name, "type": r#type, "format": format, "description": "", "priority": self.priority})
    }

    fn defined_cell(&self, tree: &Value, now: Time) -> Value {
        let found = tree.query(&format!("${}", self.defined.text("/jsonPath"))).unwrap_or_default();
        match (found.first().copied().unwrap_or(&Value::Null), self.defined.text("/type")) {
            (Value::String(time), "date") => age(time.parse().ok(), now).into(),
            (value @ (Value::Array(_) | Value::Object(_)), _) => value.to_string().into(),
            (value, _) => value.clone(),
        }
    }
}

pub(super) fn of(resource: &Resource) -> Vec<Column> {
    let plain = |(heading, priority): (&str, i64)| Column { heading: heading.into(), priority, defined: Value::Null };
    let defined = resource.defined.items("/additionalPrinterColumns");
    if resource.kind == Kind::EVENT {
        return EVENT.map(plain).into();
    }
    let mut columns = vec![plain(("NAME", 0))];
    let blank =
        json!({"apiVersion": resource.api_version, "kind": resource.kind.name(), "metadata": {"name": "blank"}});
    match Object::from_tree(Cluster::default(), &blank) {
        Ok(object) if defined.is_empty() => {
            columns.extend(cells(&object, Time::EPOCH).into_iter().map(|(heading, _)| plain((heading, 0))));
            columns.extend(
                wide_cells(resource.kind, &blank, Time::EPOCH).into_iter().map(|(heading, _)| plain((heading, 1))),
            );
        }
        _ => columns.extend(
            defined
                .iter()
                .map(|entry| Column { defined: entry.clone(), ..plain(("", entry["priority"].as_i64().unwrap_or(0))) }),
        ),
    }
    columns
}

pub(super) fn row(columns: &[Column], object: &Object, now: Time) -> Value {
    let tree = object.tree();
    let known =
        [vec![("NAME", object.name().into())], cells(object, now), wide_cells(object.kind(), &tree, now)].concat();
    let cell = |column: &Column| match column.defined {
        Value::Null => known.iter().find(|(heading, _)| *heading == column.heading).map_or("", |(_, text)| text).into(),
        _ => column.defined_cell(&tree, now),
    };
    columns.iter().map(cell).collect()
}

fn wide_cells(kind: Kind, tree: &Value, now: Time) -> Cells {
    let text_or =
        |path, missing: &str| Some(tree.text(path)).filter(|text| !text.is_empty()).unwrap_or(missing).to_owned();
    match kind {
        Kind::POD => vec![
            ("IP", text_or("/status/podIP", NONE)),
            ("NODE", text_or("/spec/nodeName", NONE)),
            ("NOMINATED NODE", text_or("/status/nominatedNodeName", NONE)),
            ("READINESS GATES", readiness_gates(tree)),
        ],
        Kind::NODE => {
            let address = |r#type: &str| {
                let found = tree.items("/status/addresses").iter().find(|address| address["type"] == r#type);
                found.map_or(NONE, |address| address.text("/address")).to_owned()
            };
            vec![
                ("INTERNAL-IP", address("InternalIP")),
                ("EXTERNAL-IP", address("ExternalIP")),
                ("OS-IMAGE", text_or("/status/nodeInfo/osImage", "<unknown>")),
                ("KERNEL-VERSION", text_or("/status/nodeInfo/kernelVersion", "<unknown>")),
                ("CONTAINER-RUNTIME", text_or("/status/nodeInfo/containerRuntimeVersion", "<unknown>")),
            ]
        }
        Kind::SERVICE => vec![selector(&tree["spec"])],
        Kind::PERSISTENT_VOLUME_CLAIM => vec![("VOLUMEMODE", text_or("/spec/volumeMode", "<unset>"))],
        Kind::STATEFUL_SET => workload(&tree["spec"])[..2].to_vec(),
        Kind::DEPLOYMENT | Kind::REPLICA_SET | Kind::REPLICATION_CONTROLLER | Kind::DAEMON_SET | Kind::JOB => {
            workload(&tree["spec"])
        }
        Kind::CRON_JOB => workload(tree.at("/spec/jobTemplate/spec")),
        Kind::EVENT => event(tree, now),
        _ => Vec::new(),
    }
}

fn workload(spec: &Value) -> Cells {
    let each = |path| {
        listed(spec.items("/template/spec/containers").iter().map(|container| container.text(path)), usize::MAX, "")
    };
    vec![("CONTAINERS", each("/name")), ("IMAGES", each("/image")), selector(spec)]
}

fn selector(spec: &Value) -> (&'static str, String) {
    let selector = Selector::deserialize(&spec["selector"]).ok().filter(|selector| !selector.is_empty());
    ("SELECTOR", listed(selector, 1, NONE))
}

fn readiness_gates(pod: &Value) -> String {
    let holds = |gate: &&Value| {
        pod.items("/status/conditions")
            .iter()
            .any(|condition| condition["type"] == gate["conditionType"] && condition["status"] == "True")
    };
    match pod.items("/spec/readinessGates") {
        [] => NONE.into(),
        gates => format!("{}/{}", gates.iter().filter(holds).count(), gates.len()),
    }
}

/// The newer API of events keeps the same facts in other fields.
fn event(event: &Value, now: Time) -> Cells {
    let first = |paths: &[&str]| paths.iter().map(|path| event.text(path)).find(|text| !text.is_empty());
    let since = |paths: &[&str]| age(first(paths).and_then(|time| time.parse().ok()), now);
    let source = [first(&["/source/component", "/reportingComponent"]), first(&["/source/host", "/reportingInstance"])];
    let count = event.at("/series/count").as_i64().or(event["count"].as_i64()).unwrap_or(1);
    vec![
        ("LAST SEEN", since(&["/series/lastObservedTime", "/lastTimestamp", "/firstTimestamp", "/eventTime"])),
        ("FIRST SEEN", since(&["/firstTimestamp", "/eventTime"])),
        ("SUBOBJECT", event.text("/involvedObject/fieldPath").into()),
        ("SOURCE", source.into_iter().flatten().collect::<Vec<_>>().join(", ")),
        ("COUNT", count.max(1).to_string()),
    ]
}

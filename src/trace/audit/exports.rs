//! How the clouds hand out audit events. Each is unwrapped or reworded into the API server's own.

use serde_json::{Value, json};

use super::Line;
use crate::object::json::{self, Cursor, Fault, Scan};
use crate::object::tree::Tree;
use crate::trace::item::Item;

pub(super) const WHAT_TO_EXPORT: &str = "export the `kube-apiserver-audit` streams on EKS, \
    `resource.type=k8s_cluster` on GKE, or the category `kube-audit` on AKS";

/// The keys by which a row of CloudWatch or Azure Monitor is known.
pub(in crate::trace) const WRAPPER_KEYS: [&str; 5] = ["message", "@message", "field", "properties", "log_s"];

/// Where such a row has its line of the log.
const LINES: [&str; 5] = ["/message", "/@message", "/value", "/properties/log", "/log_s"];

/// The columns of `AKSAudit`, and the fields that they hold.
const AKS_COLUMNS: [(&str, &str); 12] = [
    ("/AuditId", "/auditID"),
    ("/Stage", "/stage"),
    ("/Verb", "/verb"),
    ("/RequestUri", "/requestURI"),
    ("/User", "/user"),
    ("/ImpersonatedUser", "/impersonatedUser"),
    ("/UserAgent", "/userAgent"),
    ("/ObjectRef", "/objectRef"),
    ("/ResponseStatus", "/responseStatus"),
    ("/RequestObject", "/requestObject"),
    ("/ResponseObject", "/responseObject"),
    ("/StageReceivedTime", "/stageTimestamp"),
];

#[derive(Clone, Copy)]
pub(in crate::trace) enum Export {
    Plain,
    /// A row of CloudWatch or Azure Monitor with the event inside.
    Wrapped,
    /// GKE's `LogEntry`.
    CloudLogging,
    AksTable,
}

impl Export {
    pub fn read(self, cursor: &mut Cursor<'_>) -> Scan<Item> {
        let text = cursor.raw()?;
        let row = || json::decode::<Value>(text).map_err(Fault::of_document);
        let (event, cluster) = match self {
            Self::Plain => return item(text, ""),
            Self::Wrapped => row().map(|row| (unwrap(&row), azure_cluster(&row)))?,
            Self::AksTable => row().map(|row| (Some(from_aks_table(&row).to_string()), azure_cluster(&row)))?,
            Self::CloudLogging => row().map(|row| {
                let cluster = row.text("/resource/labels/cluster_name").to_owned();
                (from_cloud_logging(row).as_ref().map(Value::to_string), cluster)
            })?,
        };
        let Some(event) = event else { return Ok(Item::Foreign) };
        let damaged = |fault: Fault| Fault::of_document(format!("holds an audit entry that {}", fault.kind));
        item(Cursor::new(event.as_bytes()).raw().map_err(damaged)?, &cluster)
    }
}

fn item(event: &str, cluster: &str) -> Scan<Item> {
    let line = Line::parse(event).map_err(|problem| Fault::of_document(format!("is a bad audit entry: {problem}")))?;
    Ok(Item::Audit(Box::new(Line { cluster: cluster.into(), ..line })))
}

fn unwrap(row: &Value) -> Option<String> {
    let line = match LINES.into_iter().map(|path| row.at(path)).find(|line| !line.is_null())? {
        Value::String(text) => text.clone(),
        parsed => parsed.to_string(),
    };
    (line.trim_start().starts_with('{') && line.contains("\"auditID\"")).then_some(line)
}

fn azure_cluster(row: &Value) -> String {
    let id = ["/resourceId", "/_ResourceId"].into_iter().map(|path| row.text(path)).max().unwrap_or_default();
    id.rsplit('/').next().unwrap_or_default().to_lowercase()
}

fn from_aks_table(row: &Value) -> Value {
    Value::from_fields(AKS_COLUMNS.map(|(column, field)| {
        let value = match row.at(column) {
            Value::String(text) if text.is_empty() => Value::Null,
            // Some exports quote what is nested.
            Value::String(text) if text.starts_with(['{', '[']) => serde_json::from_str(text).unwrap_or_default(),
            value => value.clone(),
        };
        (field, value)
    }))
}

fn from_cloud_logging(mut row: Value) -> Option<Value> {
    let mut payload = row.remove("/protoPayload");
    if payload.text("/serviceName") != "k8s.io" {
        return None;
    }
    let is_labelled = |name: &str| !row.at("/labels")[name].is_null();
    let [request, response] = ["/request", "/response"].map(|path| {
        let mut body = payload.remove(path);
        body.remove("/@type");
        restore_integers(&mut body);
        let is_empty = body.as_object().is_none_or(serde_json::Map::is_empty);
        if is_empty || is_labelled("audit.k8s.io/truncated") { Value::Null } else { body }
    });
    let code = match (payload.at("/status/code").as_u64().unwrap_or(0), response.at("/code").as_u64()) {
        (0, _) => 200,
        (_, Some(code @ 400..600)) => code,
        (code, _) => http_status(code),
    };
    // The export does not keep the query, so a collection's deletion may have had a selector.
    let query = if is_labelled("command.gke.io/dryRun") { "?dryRun=All" } else { "?labelSelector=unknown" };
    Some(json!({
        "auditID": row.text("/insertId"),
        "stageTimestamp": row.at("/timestamp"),
        "verb": payload.text("/methodName").rsplit('.').next(),
        "requestURI": query,
        "user": {"username": payload.text("/authenticationInfo/principalEmail")},
        "userAgent": payload.text("/requestMetadata/callerSuppliedUserAgent"),
        "objectRef": object_ref(payload.text("/resourceName")),
        "responseStatus": {"code": code, "message": payload.text("/status/message")},
        "requestObject": request,
        "responseObject": response,
    }))
}

/// Reads `GROUP/VERSION/[namespaces/NS/]PLURAL[/NAME[/SUBRESOURCE]]`.
fn object_ref(resource_name: &str) -> Option<Value> {
    let parts: Vec<&str> = resource_name.split('/').collect();
    let [group, version, path @ ..] = &parts[..] else { return None };
    let (namespace, path) = match path {
        ["namespaces", _] | ["namespaces", _, "status" | "finalize"] => ("", path),
        ["namespaces", namespace, path @ ..] => (*namespace, path),
        _ => ("", path),
    };
    let part = |index: usize| path.get(index).copied().unwrap_or_default();
    Some(json!({
        "apiGroup": if *group == "core" { "" } else { group },
        "apiVersion": version,
        "namespace": namespace,
        "resource": path.first()?,
        "name": part(1),
        "subresource": part(2),
    }))
}

/// The HTTP status that a `google.rpc.Code` stands for.
fn http_status(code: u64) -> u64 {
    match code {
        3 | 9 | 11 => 400,
        16 => 401,
        7 => 403,
        5 => 404,
        6 | 10 => 409,
        8 => 429,
        14 => 503,
        4 => 504,
        _ => 500,
    }
}

/// A protobuf `Struct` has only floating-point numbers, and some clients print them so.
fn restore_integers(tree: &mut Value) {
    match tree {
        Value::Object(fields) => fields.values_mut().for_each(restore_integers),
        Value::Array(items) => items.iter_mut().for_each(restore_integers),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 9e15) {
                *tree = (whole as i64).into();
            }
        }
        _ => {}
    }
}

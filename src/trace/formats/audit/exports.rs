//! How the clouds hand out audit events. Each is reworded into the API server's own.

use serde_json::{Value, json};

use super::entry::{Line, Logged};
use super::shipped::{azure_cluster, entries_in};
use crate::object::json::{self, Cursor, ScanError, ScanResult};
use crate::object::tree::Tree;

pub(in crate::trace) const WHAT_TO_EXPORT: &str = "export the `kube-apiserver-audit` streams on EKS, \
    `resource.type=k8s_cluster` on GKE, or the category `kube-audit` on AKS";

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
pub(in crate::trace::formats) enum Export {
    Plain,
    /// GKE's `LogEntry`.
    CloudLogging,
    AksTable,
}

impl Export {
    /// The entries in the record at the cursor.
    pub fn read(self, cursor: &mut Cursor<'_>) -> ScanResult<Vec<Line>> {
        let logged = Logged::scan(cursor)?;
        let record = logged.text;
        let row = || json::decode::<Value>(record).map_err(ScanError::of_document);
        let line = match self {
            Self::Plain => match logged.line() {
                // A shipper may copy some fields out, and keep the entry itself as text.
                Ok(Line { write: None, .. }) | Err(_) if record.contains("\\\"auditID") => return entries_in(record),
                line => line?,
            },
            Self::AksTable => {
                Line { cluster: azure_cluster(record)?, ..Line::parse(&from_aks_table(&row()?).to_string())? }
            }
            Self::CloudLogging => {
                let row = row()?;
                let cluster = row.text("/resource/labels/cluster_name").to_owned();
                let Some(event) = from_cloud_logging(row) else { return entries_in(record) };
                Line { cluster, is_from_gke: true, ..Line::parse(&event.to_string())? }
            }
        };
        Ok(vec![line])
    }
}

pub(in crate::trace::formats) fn aks_columns() -> impl Iterator<Item = &'static str> {
    AKS_COLUMNS.into_iter().map(|(column, _)| &column[1..])
}

fn from_aks_table(row: &Value) -> Value {
    Value::from_fields(AKS_COLUMNS.map(|(column, field)| {
        let value = match row.at(column) {
            Value::String(text) if text.is_empty() => Value::Null,
            // Some exports quote what is nested.
            Value::String(text) if text.starts_with(['{', '[']) => {
                serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into())
            }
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
        "annotations": {"audit.k8s.io/truncated": is_labelled("audit.k8s.io/truncated").then_some("true")},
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

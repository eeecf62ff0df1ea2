//! Reading a trace that stands still.

use serde_json::{Value, json};

use crate::served::{Api, Served};
use crate::support::kreplay;
use crate::{CONFIG_MAPS, PODS, ROLLOUT, names, text, trace_of};

const SHOP_PODS: &str = "/api/v1/namespaces/shop/pods";

fn accepting(server: &Served, path: &str, accept: &str) -> (u16, Value) {
    let response = server.send(http::Request::get(path).header("accept", accept), "");
    (response.status().as_u16(), response.into_body())
}

#[test]
fn it_serves_what_replay_prints_for_that_moment() {
    let server = Served::start(&[ROLLOUT, "--at", "20s"]);
    let printed =
        kreplay(&["replay", ROLLOUT, "--at", "20s", "--kind", "pods", "-o", "json", "--show-managed-fields"], "");
    let printed: Value = serde_json::from_str(&printed.ok()).unwrap();
    let pods = server.items("/api/v1/pods");
    assert!(pods.len() > 2);
    assert_eq!(json!(pods), printed["items"]);
    assert_eq!(server.get(&format!("{SHOP_PODS}/{}", names(&pods)[0])), pods[0]);
    assert_eq!(server.refusal("GET", &format!("{SHOP_PODS}/absent")), (404, r#"pods "absent" not found"#.into()));
    assert_eq!(server.get("/apis/apps/v1/namespaces/shop/deployments/cart/scale")["status"]["selector"], "app=cart");
}

#[test]
fn lists_select_by_labels_and_fields_and_come_in_pages() {
    let server = Served::start(&[ROLLOUT]);
    let all = server.items(SHOP_PODS);
    let check = |query: &str, keep: &dyn Fn(&Value) -> bool| {
        let expected: Vec<Value> = all.iter().filter(|pod| keep(pod)).cloned().collect();
        assert!(!expected.is_empty() && expected.len() < all.len(), "{query} tells nothing apart");
        assert_eq!(server.items(&format!("{SHOP_PODS}?{query}")), expected, "{query}");
    };
    check("fieldSelector=spec.nodeName%3Dnode-1", &|pod| pod["spec"]["nodeName"] == "node-1");
    check("fieldSelector=status.phase==Running,spec.nodeName!=node-1", &|pod| pod["spec"]["nodeName"] != "node-1");
    check("labelSelector=app+in+(cart,other)", &|pod| pod["metadata"]["labels"]["app"] == "cart");
    assert_eq!(server.items(&format!("{SHOP_PODS}?labelSelector=!app")), [] as [Value; 0]);

    let (mut paged, mut token) = (Vec::new(), Some(String::new()));
    while let Some(next) = token {
        let page = server.get(&format!("{SHOP_PODS}?limit=1&continue={next}"));
        assert_eq!(page["items"].as_array().unwrap().len(), 1);
        paged.push(page["items"][0].clone());
        token = page["metadata"]["continue"].as_str().map(Into::into);
    }
    assert_eq!(paged, all);

    for query in ["fieldSelector=spec.priority=0", "fieldSelector=x", "labelSelector=a+b", "limit=many", "continue=xyz"]
    {
        assert_eq!(server.refusal("GET", &format!("{SHOP_PODS}?{query}")).0, 400, "{query}");
    }
}

#[test]
fn objects_come_as_a_table_or_as_their_metadata_if_asked() {
    let server = Served::start(&[ROLLOUT]);
    let pod = &server.items(SHOP_PODS)[0];
    let (_, table) = accepting(&server, SHOP_PODS, "application/json;as=Table;v=v1;g=meta.k8s.io,application/json");
    let cell = |heading: &str| {
        let index = table["columnDefinitions"].as_array().unwrap().iter().position(|column| column["name"] == heading);
        &table["rows"][0]["cells"][index.unwrap()]
    };
    assert_eq!(
        [cell("Name"), cell("Status"), cell("Node")],
        [&pod["metadata"]["name"], &json!("Running"), &pod["spec"]["nodeName"]]
    );
    assert_eq!(table["rows"][0]["object"]["metadata"], pod["metadata"]);

    let metadata = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList,application/json;as=PartialObjectMetadataList";
    let expected =
        json!({"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": pod["metadata"]});
    assert_eq!(accepting(&server, SHOP_PODS, metadata).1["items"][0], expected);
    assert_eq!(accepting(&server, SHOP_PODS, "application/vnd.kubernetes.protobuf").0, 406);
}

#[test]
fn aggregated_discovery_says_in_two_answers_what_the_plain_one_says() {
    let server = Served::start(&[ROLLOUT]);
    let accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
    let items = |list: &Value| list.as_array().unwrap().clone();
    let mut versions = 0;
    for root in ["/api", "/apis"] {
        let response = server.send(http::Request::get(root).header("accept", format!("{accept},application/json")), "");
        assert_eq!(response.headers()["content-type"], accept);
        for group in items(&response.body()["items"]) {
            let [version] = &items(&group["versions"])[..] else { panic!("{group}") };
            let mut aggregated = Vec::new();
            for resource in items(&version["resources"]) {
                let name = resource["resource"].as_str().unwrap();
                let entry = |name: String, it: &Value| {
                    json!([name, it["responseKind"]["kind"], it["verbs"], resource["scope"] == "Namespaced"])
                };
                aggregated.push(entry(name.into(), &resource));
                for part in items(&resource["subresources"]) {
                    aggregated.push(entry(format!("{name}/{}", part["subresource"].as_str().unwrap()), &part));
                }
            }
            let path = format!("{root}/{}/{}", group["metadata"]["name"], version["version"]).replace('"', "");
            let plain = items(&server.get(&path.replace("//", "/"))["resources"]).into_iter();
            let plain: Vec<_> =
                plain.map(|it| json!([it["name"], it["kind"], it["verbs"], it["namespaced"]])).collect();
            assert_eq!(aggregated, plain);
            versions += 1;
        }
    }
    assert_eq!(versions, 1 + items(&server.get("/apis")["groups"]).len());
}

#[test]
fn a_kind_that_the_trace_lacks_is_empty_with_a_warning() {
    let server = Served::start(&[ROLLOUT]);
    let warning = |path| {
        server.send(http::Request::get(path), "").headers().get("warning").map(|text| text.to_str().unwrap().to_owned())
    };
    assert_eq!(server.items("/apis/batch/v1/cronjobs"), [] as [Value; 0]);
    assert!(warning("/apis/batch/v1/cronjobs").unwrap().contains("no full list of cronjobs"));
    assert!(server.refusal("GET", "/apis/batch/v1/namespaces/shop/cronjobs/x").1.contains("the trace does not say"));
    assert_eq!(warning(PODS), None);
}

#[test]
fn a_custom_kind_is_served_without_its_definition() {
    let widget = json!({"apiVersion": "example.com/v1beta2", "kind": "Policy", "metadata": {"name": "strict"}});
    let trace = trace_of([("ADDED", widget.clone())]);
    let server = Served::start(&[text(trace.path())]);
    assert_eq!(server.get("/apis/example.com")["preferredVersion"]["version"], "v1beta2");
    let resource = &server.get("/apis/example.com/v1beta2")["resources"][0];
    assert_eq!(
        [&resource["name"], &resource["namespaced"], &resource["verbs"]],
        [&json!("policies"), &json!(false), &json!(["get", "list", "watch"])]
    );
    assert_eq!(server.get("/apis/example.com/v1beta2/policies/strict"), widget);
}

#[test]
fn what_cannot_be_done_says_why() {
    let server = Served::start(&[ROLLOUT]);
    let pod = format!("{SHOP_PODS}/{}", names(&server.items(SHOP_PODS))[0]);
    for (method, path) in [("DELETE", &*pod), ("PATCH", &pod), ("PUT", &pod), ("POST", CONFIG_MAPS)] {
        let (code, message) = server.refusal(method, path);
        assert!(code == 405 && message.contains("--writable"), "{method}: {message}");
    }
    for (method, subresource) in [("GET", "log"), ("POST", "exec"), ("GET", "exec"), ("POST", "portforward")] {
        assert!(server.refusal(method, &format!("{pod}/{subresource}")).1.contains("No container runs"));
    }
    for path in [
        "/api/v2",
        "/apis/nowhere/v1/things",
        "/api/v1/pods/cart",
        "/api/v1/namespaces/shop/nodes",
        &format!("{pod}/scale"),
        "/clusters/east/api",
    ] {
        assert_eq!(server.refusal("GET", path).0, 404, "{path}");
    }
}

#[test]
fn a_secrets_data_is_hidden_unless_asked_for() {
    let annotations = json!({"kubectl.kubernetes.io/last-applied-configuration": "c2VzYW1l"});
    let metadata = json!({"name": "token", "namespace": "default", "annotations": annotations});
    let trace = trace_of([(
        "ADDED",
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"token": "c2VzYW1l"}}),
    )]);
    let is_shown = |options: &[&str]| {
        let server = Served::start(&[&[text(trace.path())], options].concat());
        let seen = [server.get("/api/v1/secrets"), server.watch("/api/v1/secrets", "").next().unwrap()];
        let patched =
            server.call("PATCH", "/api/v1/namespaces/default/secrets/token", "merge-patch+json", &json!({})).1;
        assert!(seen.iter().all(|reply| reply.to_string().contains(r#""name":"token""#)));
        json!([seen, patched]).to_string().contains("c2VzYW1l")
    };
    assert!(!is_shown(&[]) && !is_shown(&["--writable"]));
    assert!(is_shown(&["--secret-data"]) && is_shown(&["--writable", "--secret-data"]));
}

#[test]
fn derived_objects_are_marked_and_filters_hide_the_rest() {
    let server = Served::start(&[ROLLOUT, "--drive", "endpoints", "--kind", "endpoints,nodes"]);
    let endpoints = server.get("/api/v1/namespaces/shop/endpoints/cart");
    assert_eq!(endpoints["metadata"]["annotations"]["kreplay/derived-by"], "endpoints");
    assert_eq!((server.items("/api/v1/nodes").len(), server.items(SHOP_PODS).len()), (3, 0));
}

#[test]
fn each_cluster_has_a_context() {
    let named = |name| trace_of([("ADDED", json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}))]);
    let (east, west) = (named("e"), named("w"));
    let server = Served::start(&[&format!("east={}", text(east.path())), &format!("far/west={}", text(west.path()))]);
    for (context, node) in [("east", "e"), ("far/west", "w")] {
        assert_eq!(names(&Api::connect(&server.kubeconfig(), Some(context)).items("/api/v1/nodes")), [node]);
    }
}

//! Tokens, impersonation and RBAC. The refusals' texts are those of a real server.

use serde_json::{Value, json};

use crate::served::{Api, Served};
use crate::{CONFIG_MAPS, PODS, ROLLOUT, names};

const ROBOT: &str = "system:serviceaccount:default:robot";
const ACCOUNTS: &str = "/api/v1/namespaces/default/serviceaccounts";
const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1/namespaces/default";
const WHO_AM_I: &str = "/apis/authentication.k8s.io/v1/selfsubjectreviews";

fn with_robot() -> Served {
    let server = Served::start(&["--writable", "--speed", "0"]);
    server.demand("POST", ACCOUNTS, &json!({"metadata": {"name": "robot"}}));
    server
}

fn binding(kind: &str, role: &str) -> Value {
    let subjects = json!([{"kind": "ServiceAccount", "name": "robot"}]);
    json!({"metadata": {"name": role}, "roleRef": {"kind": kind, "name": role}, "subjects": subjects})
}

fn grant(server: &Api, name: &str, rules: Value) {
    server.demand("POST", &format!("{RBAC}/roles"), &json!({"metadata": {"name": name}, "rules": rules}));
    server.demand("POST", &format!("{RBAC}/rolebindings"), &binding("Role", name));
}

fn token(server: &Api, spec: Value) -> String {
    let reply = server.demand("POST", &format!("{ACCOUNTS}/robot/token"), &json!({"spec": spec}));
    reply["status"]["token"].as_str().unwrap().into()
}

fn holding(server: &Served, token: &str) -> Api {
    Api::connect_with(&server.kubeconfig(), None, |config| config.auth_info.token = Some(token.into()))
}

fn acting_as(server: &Served, user: &str) -> Api {
    Api::connect_with(&server.kubeconfig(), None, |config| config.auth_info.impersonate = Some(user.into()))
}

fn who(client: &Api) -> Value {
    client.demand("POST", WHO_AM_I, &json!({}))["status"]["userInfo"].take()
}

#[test]
fn a_new_cluster_has_what_every_cluster_has() {
    let server = with_robot();
    server.demand("POST", "/api/v1/namespaces", &json!({"metadata": {"name": "shop"}}));
    assert_eq!(names(&server.items("/api/v1/namespaces/shop/serviceaccounts")), ["default"]);
    assert_eq!(names(&server.items("/api/v1/namespaces/shop/configmaps")), ["kube-root-ca.crt"]);
    assert_eq!(server.get("/api/v1/namespaces/default/services/kubernetes")["spec"]["clusterIP"], "10.96.0.1");
    assert_eq!(who(&server), json!({"username": "admin", "groups": ["system:masters", "system:authenticated"]}));
}

#[test]
fn a_token_and_impersonation_may_do_just_what_is_bound() {
    let server = with_robot();
    let clients = [holding(&server, &token(&server, json!({}))), acting_as(&server, ROBOT)];
    grant(
        &server,
        "one",
        json!([{"apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["kube-root-ca.crt"], "verbs": ["get", "list"]}]),
    );
    server.demand("POST", &format!("{RBAC}/rolebindings"), &binding("Role", "gone"));
    let missing = r#": RBAC: role.rbac.authorization.k8s.io "gone" not found"#;
    let denials = [
        (
            CONFIG_MAPS,
            "configmaps is ",
            format!(r#"list resource "configmaps" in API group "" in the namespace "default"{missing}"#),
        ),
        (
            "/apis/apps/v1/namespaces/shop/deployments/web/scale",
            r#"deployments.apps "web" is "#,
            r#"get resource "deployments/scale" in API group "apps" in the namespace "shop""#.into(),
        ),
        (
            "/api/v1/namespaces/shop",
            r#"namespaces "shop" is "#,
            r#"get resource "namespaces" in API group "" in the namespace "shop""#.into(),
        ),
        (
            "/api/v1/configmaps?watch=true",
            "configmaps is ",
            r#"watch resource "configmaps" in API group "" at the cluster scope"#.into(),
        ),
        ("/kreplay/clock", "", r#"get path "/kreplay/clock""#.into()),
    ];
    for client in &clients {
        assert_eq!(who(client)["username"], ROBOT);
        client.get("/apis/apps/v1");
        client.get(&format!("{CONFIG_MAPS}/kube-root-ca.crt"));
        assert_eq!(client.items(&format!("{CONFIG_MAPS}?fieldSelector=metadata.name%3Dkube-root-ca.crt")).len(), 1);
        for (path, subject, what) in &denials {
            assert_eq!(client.refusal("GET", path), (403, format!("{subject}forbidden: User {ROBOT:?} cannot {what}")));
        }
    }
}

#[test]
fn a_rule_for_the_core_group_reaches_no_other() {
    let server = with_robot();
    grant(&server, "core", json!([{"apiGroups": [""], "resources": ["*"], "verbs": ["list"]}]));
    let robot = acting_as(&server, ROBOT);
    assert!(robot.items(PODS).is_empty());
    assert_eq!(robot.refusal("GET", "/apis/apps/v1/namespaces/default/deployments").0, 403);
    assert_eq!(robot.refusal("GET", "/api/apps%2Fv1/namespaces/default/deployments").0, 404);
}

#[test]
fn an_apply_that_creates_needs_that_verb_too() {
    let server = with_robot();
    grant(&server, "patcher", json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["patch"]}]));
    let (robot, path) = (acting_as(&server, ROBOT), format!("{CONFIG_MAPS}/new?fieldManager=robot"));
    let manifest = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "new"}, "data": {"a": "b"}});
    assert_eq!(robot.call("PATCH", &path, "apply-patch+yaml", &manifest).0, 403);
    server.demand("POST", CONFIG_MAPS, &json!({"metadata": {"name": "new"}}));
    assert_eq!(robot.call("PATCH", &path, "apply-patch+yaml", &manifest).0, 200);
}

#[test]
fn nobody_gains_permissions_by_granting_or_impersonating() {
    let server = with_robot();
    server.demand("POST", &format!("{RBAC}/rolebindings"), &binding("ClusterRole", "admin"));
    let token = token(&server, json!({}));
    let robot = holding(&server, &token);
    robot.demand("POST", &format!("{RBAC}/rolebindings"), &binding("ClusterRole", "view"));
    assert_eq!(
        robot.call("POST", &format!("{RBAC}/rolebindings"), "json", &binding("ClusterRole", "cluster-admin")).0,
        403
    );

    let role = json!({"metadata": {"name": "up"}, "rules": [{"apiGroups": [""], "resources": ["nodes", "pods"], "verbs": ["get", "list"]}]});
    let expected = r#"roles.rbac.authorization.k8s.io "up" is forbidden: user "system:serviceaccount:default:robot" (groups=["system:serviceaccounts" "system:serviceaccounts:default" "system:authenticated"]) is attempting to grant RBAC permissions not currently held:
{APIGroups:[""], Resources:["nodes"], Verbs:["get" "list"]}"#;
    assert_eq!(robot.call("POST", &format!("{RBAC}/roles"), "json", &role).1["message"], expected);

    // `admin` may act as the namespace's accounts, but not as a user, and not in another group.
    let acting = |user: &str, groups: &[&str]| {
        let client = Api::connect_with(&server.kubeconfig(), None, |config| {
            config.auth_info.token = Some(token.as_str().into());
            config.auth_info.impersonate = Some(user.into());
            config.auth_info.impersonate_groups = Some(groups.iter().map(|group| group.to_string()).collect());
        });
        client.call("GET", "/version", "json", &Value::Null).0
    };
    assert_eq!([acting(ROBOT, &[]), acting("admin", &[]), acting(ROBOT, &["system:masters"])], [200, 403, 403]);
}

#[test]
fn a_token_counts_only_as_issued_and_while_its_account_and_time_last() {
    let server = with_robot();
    let code = |token: &str| holding(&server, token).call("GET", "/version", "json", &Value::Null).0;
    let [brief, lasting] = [600, 7200].map(|seconds| token(&server, json!({"expirationSeconds": seconds})));
    let for_vault = token(&server, json!({"audiences": ["vault"]}));
    let unsigned = &lasting[..=lasting.rfind('.').unwrap()];
    assert_eq!([&brief, &lasting, &for_vault, unsigned].map(code), [200, 200, 401, 401]);

    let review = json!({"spec": {"token": for_vault, "audiences": ["vault"]}});
    let reviewed = server.demand("POST", "/apis/authentication.k8s.io/v1/tokenreviews", &review);
    assert_eq!(reviewed["status"]["user"]["username"], ROBOT);

    server.demand("PUT", "/kreplay/clock", &json!({"at": "now+11m"}));
    assert_eq!([code(&brief), code(&lasting)], [401, 200]);
    server.demand("DELETE", &format!("{ACCOUNTS}/robot"), &Value::Null);
    server.demand("POST", ACCOUNTS, &json!({"metadata": {"name": "robot"}}));
    assert_eq!(code(&lasting), 401);
    assert_eq!(server.call("POST", &format!("{ACCOUNTS}/nobody/token"), "json", &json!({})).0, 404);
}

#[test]
fn reviews_name_the_binding_and_follow_aggregation() {
    let server = with_robot();
    server.demand("POST", &format!("{RBAC}/rolebindings"), &binding("ClusterRole", "edit"));
    let review = || {
        let asked = json!({"namespace": "default", "verb": "get", "group": "example.com", "resource": "widgets"});
        let review = json!({"spec": {"user": ROBOT, "resourceAttributes": asked}});
        server.demand("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", &review)["status"].take()
    };
    assert_eq!(review(), json!({"allowed": false}));
    let rule = json!({"apiGroups": ["example.com"], "resources": ["widgets"], "verbs": ["get"]});
    let metadata = json!({"name": "widgets", "labels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}});
    server.demand(
        "POST",
        "/apis/rbac.authorization.k8s.io/v1/clusterroles",
        &json!({"metadata": metadata, "rules": [rule]}),
    );
    let reason =
        r#"RBAC: allowed by RoleBinding "edit/default" of ClusterRole "edit" to ServiceAccount "robot/default""#;
    assert_eq!(review(), json!({"allowed": true, "reason": reason}));

    let own = json!({"spec": {"namespace": "default"}});
    let listed =
        acting_as(&server, ROBOT).demand("POST", "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", &own);
    assert!(listed["status"]["resourceRules"].as_array().unwrap().contains(&rule), "{listed}");
}

#[test]
fn a_trace_tells_who_asks_and_gains_no_object_or_token() {
    let server = Served::start(&[ROLLOUT]);
    assert_eq!(who(&server)["username"], "admin");
    for path in ["/api/v1/serviceaccounts", "/api/v1/configmaps", "/apis/rbac.authorization.k8s.io/v1/clusterroles"] {
        assert!(server.items(path).is_empty(), "{path}");
    }
    assert_eq!(server.call("POST", &format!("{ACCOUNTS}/default/token"), "json", &json!({})).0, 405);
    let bob = acting_as(&server, "bob");
    assert_eq!(who(&bob), json!({"username": "bob", "groups": ["system:authenticated"]}));
    let (code, message) = bob.refusal("GET", PODS);
    assert!(code == 403 && message.contains("the trace does not show all clusterrolebindings"), "{message}");
}

#[test]
fn reviews_are_discovered_and_can_only_be_created() {
    let server = Served::start(&[ROLLOUT]);
    let listed = server.get("/apis/authentication.k8s.io/v1")["resources"].take();
    assert_eq!((&listed[1]["kind"], &listed[1]["verbs"]), (&json!("TokenReview"), &json!(["create"])));
    assert_eq!(server.refusal("GET", WHO_AM_I).0, 405);
}

#[test]
fn a_denied_write_is_in_the_summary_and_the_saved_run() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("run.jsonl");
    let mut server = Served::start(&["--writable", "--speed", "0", "--trace-out", saved.to_str().unwrap()]);
    assert_eq!(acting_as(&server, ROBOT).call("POST", CONFIG_MAPS, "json", &json!({"metadata": {"name": "a"}})).0, 403);
    let summary = server.stop();
    assert!(
        summary.lines().any(|line| line.split_whitespace().eq(["tester", "create", "configmaps", "1", "1"])),
        "{summary}"
    );
    let timeline = crate::support::kreplay(&["timeline", saved.to_str().unwrap()], "").ok();
    assert!(timeline.contains("cannot create resource"), "{timeline}");
}

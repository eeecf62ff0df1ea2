//! One suite for both scopes of broker. The numbers are those of the cases that were taken from upstream.

use kreplay::{Registry, Scenario, Simulation};
use serde_json::{Value, json};

use crate::{MINUTE, NOTHING, SECOND, get, names, only, reports};

const HOUR: std::time::Duration = MINUTE.saturating_mul(60);

macro_rules! in_both_scopes {
    ($($test:ident)*) => {
        mod namespaced { $(#[test] fn $test() { super::$test(super::Scope::Namespaced) })* }
        mod cluster_wide { $(#[test] fn $test() { super::$test(super::Scope::ClusterWide) })* }
    };
}

in_both_scopes! {
    case_01_a_catalog_becomes_entries
    case_02_a_relist_waits_for_the_duration
    case_03_the_default_duration_is_a_day
    case_04_manual_waits_for_a_request
    case_05_ids_are_escaped
    case_07_a_raw_name_is_kept
    case_08_and_09_entries_leave_and_return
    case_10_a_service_needs_a_plan
    case_11_and_12_restrictions_filter
    case_13_a_class_of_another_broker_stops_the_pass
    case_14_a_plan_of_another_broker_stops_the_pass_there
    case_15_a_users_own_class
    case_16_a_secret_needs_its_keys
    case_17_a_failed_fetch_is_retried
    case_18_a_week_of_failures
    case_19_a_late_success
    case_20_deletion_needs_no_secret
    case_21_a_marked_entry_goes_with_its_last_instance
    case_22_an_unmarked_entry_stays
    every_field_is_mapped_and_follows_the_catalog
    a_malformed_catalog_leaves_the_entries_alone
    admission_guards_brokers_and_entries
    a_broker_without_a_catalog_is_reported
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Namespaced,
    ClusterWide,
}

impl Scope {
    /// Text that is written for cluster scope, as this scope spells it.
    fn spell(self, text: &str) -> String {
        match self {
            Self::ClusterWide => text.into(),
            Self::Namespaced => text.replace("ClusterService", "Service").replace("clusterService", "service"),
        }
    }

    fn namespace(self) -> &'static str {
        if self == Self::Namespaced { "default" } else { "" }
    }

    /// An entry as messages name it.
    fn describe(self, kind: &str, name: &str, external: &str) -> String {
        let path = format!("{}/{name}", self.namespace());
        format!("{} (K8S: {:?} ExternalName: {external:?})", self.spell(kind), path.trim_start_matches('/'))
    }

    /// A cluster in which only `broker` runs.
    fn story(self) -> Story {
        Story { scope: self, registry: only(&["broker"]), steps: Vec::new() }
    }
}

const BROKER: &str = "ClusterServiceBroker";
const CLASS: &str = "ClusterServiceClass";
const PLAN: &str = "ClusterServicePlan";
const SYNC_ERROR: &str = "Error syncing catalog from ClusterServiceBroker.";
const CONVERSION_ERROR: &str = "Error converting catalog payload for broker \"b\" to service-catalog API: ";

/// The steps of a scenario, which can be looked at after any of them.
#[derive(Clone)]
struct Story {
    scope: Scope,
    registry: Registry,
    steps: Vec<Value>,
}

impl Story {
    fn then(mut self, step: Value) -> Self {
        self.steps.push(step);
        self
    }

    fn serves(self, catalog: Value) -> Self {
        self.then(json!({"world": {"broker": {"name": "b", "catalog": catalog}}}))
    }

    fn fails(self) -> Self {
        self.then(json!({"world": {"broker": {"name": "b", "fails": "ooops"}}}))
    }

    fn apply(self, kind: &str, name: &str, spec: Value) -> Self {
        let manifest = json!({"apiVersion": "servicecatalog.k8s.io/v1beta1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        self.then(json!({"apply": manifest}))
    }

    fn broker(self, mut spec: Value) -> Self {
        spec["url"] = json!("https://broker.example.com");
        self.apply(BROKER, "b", spec)
    }

    fn synced(self) -> Self {
        self.serves(catalog()).broker(json!({}))
    }

    /// A class or plan that a user made.
    fn entry(self, kind: &str, name: &str, broker: &str) -> Self {
        let mut spec = json!({"clusterServiceBrokerName": broker, "externalID": name, "externalName": "own", "description": "Own"});
        if kind == PLAN {
            spec["clusterServiceClassRef"] = json!({"name": "other"});
        }
        self.apply(kind, name, spec)
    }

    fn secret(self, data: Value) -> Self {
        self.then(json!({"apply": {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "data": data}}))
    }

    fn patch(self, object: &str, merge: Value) -> Self {
        self.then(json!({"patch": {"object": object, "merge": merge}}))
    }

    fn status(self, object: &str, status: Value) -> Self {
        self.then(json!({"patch": {"object": object, "subresource": "status", "merge": {"status": status}}}))
    }

    fn relist(self) -> Self {
        let requests = self.steps.len();
        self.patch("ClusterServiceBroker/b", json!({"spec": {"relistRequests": requests}}))
    }

    fn wait(self, duration: &str) -> Self {
        self.then(json!({"wait": duration}))
    }

    fn try_run(&self) -> kreplay::Result<Outcome> {
        let text = self.scope.spell(&json!({"name": "a case", "steps": self.steps}).to_string());
        let simulation = Scenario::parse("case", &text)?.run(&self.registry)?.simulation;
        Ok(Outcome { scope: self.scope, simulation })
    }

    #[track_caller]
    fn run(&self) -> Outcome {
        self.try_run().unwrap_or_else(|error| panic!("{error}"))
    }
}

struct Outcome {
    scope: Scope,
    simulation: Simulation,
}

impl Outcome {
    #[track_caller]
    fn get(&self, kind: &str, name: &str) -> Value {
        get(&self.simulation, &format!("{}/{name}", self.scope.spell(kind)))
    }

    /// The names of the classes, and then those of the plans.
    fn entries(&self) -> Vec<String> {
        [CLASS, PLAN].iter().flat_map(|kind| names(&self.simulation, &self.scope.spell(kind))).collect()
    }

    fn whole_entries(&self) -> Vec<Value> {
        let objects = [CLASS, PLAN].into_iter().flat_map(|kind| self.simulation.find(&self.scope.spell(kind)).unwrap());
        objects.map(|object| object.tree()).collect()
    }

    fn marked(&self) -> Vec<Value> {
        let marked =
            self.whole_entries().into_iter().filter(|entry| entry["status"]["removedFromBrokerCatalog"] == true);
        marked.map(|entry| entry["metadata"]["name"].clone()).collect()
    }

    fn status(&self) -> Value {
        self.get(BROKER, "b")["status"].take()
    }

    /// The status, reason and message of `Ready`.
    fn ready(&self) -> [String; 3] {
        ["status", "reason", "message"].map(|field| self.status()["conditions"][0][field].as_str().unwrap().into())
    }

    fn fetched_at(&self) -> Value {
        self.status()["lastCatalogRetrievalTime"].take()
    }

    fn after(mut self, duration: std::time::Duration) -> Self {
        self.simulation.wait(duration).unwrap();
        self
    }
}

const START: &str = "2026-01-01T00:00:00Z";

fn plan(id: &str, name: &str) -> Value {
    json!({"id": id, "name": name, "description": "A plan"})
}

fn service(id: &str, plans: Value) -> Value {
    json!({"id": id, "name": "db", "description": "A database", "plans": plans})
}

fn catalog() -> Value {
    let mut small = plan("p1", "small");
    small["free"] = json!(true);
    json!({"services": [service("s1", json!([small, plan("p2", "large")]))]})
}

fn case_01_a_catalog_becomes_entries(scope: Scope) {
    let outcome = scope.story().synced().run();
    assert_eq!(outcome.entries(), ["s1", "p1", "p2"]);
    assert_eq!(outcome.ready(), ["True", "FetchedCatalog", "Successfully fetched catalog entries from broker."]);
    assert_eq!(outcome.status()["reconciledGeneration"], 1);
    assert_eq!(outcome.status()["lastConditionState"], "Ready");

    let large = outcome.get(PLAN, "p2");
    let spec = r#"{"externalID": "p2", "externalName": "large", "description": "A plan", "free": false,
        "clusterServiceBrokerName": "b", "clusterServiceClassRef": {"name": "s1"}}"#;
    assert_eq!(large["spec"], scope.spell(spec).parse::<Value>().unwrap());
    // printf b | sha224sum
    let label = scope.spell("servicecatalog.k8s.io/spec.clusterServiceBrokerName");
    assert_eq!(large["metadata"]["labels"][label], "c681e18b81edaf2b66dd22376734dba5992e362bc3f91ab225854c17");
    assert_eq!(large["metadata"]["labels"].as_object().unwrap().len(), 4);

    let owner = json!({"apiVersion": "servicecatalog.k8s.io/v1beta1", "kind": BROKER, "name": "b", "controller": true,
        "blockOwnerDeletion": false, "uid": outcome.get(BROKER, "b")["metadata"]["uid"]});
    assert_eq!(large["metadata"]["ownerReferences"], json!((scope == Scope::ClusterWide).then_some([owner])));
}

fn case_02_a_relist_waits_for_the_duration(scope: Scope) {
    let outcome = scope.story().serves(catalog()).broker(json!({"relistDuration": "3m"})).run().after(2 * MINUTE);
    assert_eq!(outcome.fetched_at(), START);
    let outcome = outcome.after(MINUTE);
    assert_eq!(outcome.fetched_at(), START, "a relist is due strictly after the duration");
    let outcome = outcome.after(MINUTE);
    assert_eq!(outcome.fetched_at(), "2026-01-01T00:03:00Z");
    assert_eq!(outcome.status()["conditions"][0]["lastTransitionTime"], START);
}

fn case_03_the_default_duration_is_a_day(scope: Scope) {
    let mut story = scope.story().synced();
    let outcome = story.run().after(23 * HOUR);
    assert_eq!(outcome.fetched_at(), START);
    assert_eq!(outcome.after(2 * HOUR).fetched_at(), "2026-01-02T00:00:00Z");

    let forgotten =
        story.clone().wait("1m").status("ClusterServiceBroker/b", json!({"lastCatalogRetrievalTime": null}));
    assert_eq!(forgotten.run().fetched_at(), "2026-01-01T00:01:00Z");
    story.registry = story.registry.set("broker.relistInterval", "1h").unwrap();
    assert_eq!(story.run().after(90 * MINUTE).fetched_at(), "2026-01-01T01:00:00Z");
}

fn case_04_manual_waits_for_a_request(scope: Scope) {
    let story = scope.story().serves(catalog()).broker(json!({"relistBehavior": "Manual"})).wait("25h");
    assert_eq!(story.run().fetched_at(), START);
    assert_eq!(story.relist().run().fetched_at(), "2026-01-02T01:00:00Z");
}

fn case_05_ids_are_escaped(scope: Scope) {
    let ids = ["ContainsCaps", "contains-escape-char-z", "adjacent.-specialchars", "-a-.é."];
    let catalog = json!({"services": [service("s1", json!(ids.map(|id| plan(id, "any"))))]});
    assert_eq!(
        scope.story().serves(catalog).broker(json!({})).run().entries(),
        ["s1", "adjacent.z2dzspecialchars", "contains-escape-char-z7az", "z2dza-z2ezze9zz2ez", "z43zontainsz43zaps"]
    );
}

fn case_07_a_raw_name_is_kept(scope: Scope) {
    let catalog = json!({"services": [service("az", json!([plan("p1", "small")]))]});
    let outcome = scope.story().entry(CLASS, "az", "b").serves(catalog).broker(json!({})).run();
    assert_eq!(outcome.entries(), ["az", "p1"]);
    assert_eq!(outcome.get(CLASS, "az")["spec"]["externalName"], "db");
    assert_eq!(outcome.get(PLAN, "p1")["spec"][scope.spell("clusterServiceClassRef")]["name"], "az");
}

fn case_08_and_09_entries_leave_and_return(scope: Scope) {
    let uids = |outcome: &Outcome| {
        outcome.whole_entries().iter().map(|entry| entry["metadata"]["uid"].clone()).collect::<Vec<_>>()
    };
    for empty in [json!({"services": []}), json!({})] {
        let story = scope.story().synced().serves(empty).relist();
        let emptied = story.run();
        assert_eq!(emptied.marked(), ["s1", "p1", "p2"]);
        assert_eq!(emptied.ready()[0], "True");

        let mut changed = catalog();
        changed["services"][0]["description"] = json!("Back again");
        let returned = story.serves(changed).relist().run();
        assert_eq!(returned.marked(), NOTHING);
        assert_eq!(returned.get(CLASS, "s1")["spec"]["description"], "Back again");
        assert_eq!(uids(&returned), uids(&emptied));
    }
}

fn case_10_a_service_needs_a_plan(scope: Scope) {
    let story = scope.story().synced();
    let outcome = story.clone().serves(json!({"services": [service("s1", json!([]))]})).relist().run();
    let cause = scope.spell(r#"ClusterServiceClass (K8S: "s1") must have at least one plan"#);
    assert_eq!(outcome.ready(), ["False", "ErrorSyncingCatalog", &format!("{SYNC_ERROR}{CONVERSION_ERROR}{cause}")]);
    assert_eq!(outcome.whole_entries(), story.run().whole_entries());
    assert_eq!(outcome.status()["operationStartTime"], Value::Null);
}

fn case_11_and_12_restrictions_filter(scope: Scope) {
    let cases: [(Value, &[&str]); 6] = [
        (json!({"servicePlan": ["spec.free==true"]}), &["s1", "p1"]),
        (json!({"servicePlan": ["spec.externalName notin (small, large)"]}), &[]),
        (json!({"servicePlan": ["spec.clusterServiceClass.name=s1", "name!=p1"]}), &["s1", "p2"]),
        (json!({"servicePlan": ["spec.free=true", "spec.externalID=p2"]}), &[]),
        (json!({"serviceClass": ["spec.externalName in (db)"]}), &["s1", "p1", "p2"]),
        (json!({"serviceClass": ["spec.externalID!=s1"]}), &[]),
    ];
    for (restrictions, entries) in cases {
        let outcome = scope.story().serves(catalog()).broker(json!({"catalogRestrictions": restrictions})).run();
        assert_eq!(outcome.entries(), entries, "{restrictions}");
        assert_eq!(outcome.ready()[0], "True");
    }
}

fn case_13_a_class_of_another_broker_stops_the_pass(scope: Scope) {
    let outcome = scope.story().entry(CLASS, "s1", "a").synced().run();
    let class = scope.describe(CLASS, "s1", "db");
    let message =
        format!(r#"{SYNC_ERROR}Error reconciling {class} (broker "b"): {class} already exists for Broker "a""#);
    assert_eq!(outcome.ready(), ["False", "ErrorSyncingCatalog", &message]);
    assert_eq!(outcome.entries(), ["s1"]);
    assert_eq!(outcome.get(CLASS, "s1")["spec"]["externalName"], "own");
}

fn case_14_a_plan_of_another_broker_stops_the_pass_there(scope: Scope) {
    let outcome = scope.story().entry(PLAN, "p1", "a").synced().run();
    let plan = scope.describe(PLAN, "p1", "small");
    let message = format!(r#"{SYNC_ERROR}Error reconciling {plan}: {plan} already exists for Broker "a""#);
    assert_eq!(outcome.ready(), ["False", "ErrorSyncingCatalog", &message]);
    assert_eq!(outcome.entries(), ["s1", "p1"]);
}

fn case_15_a_users_own_class(scope: Scope) {
    let outcome = scope.story().entry(CLASS, "own", "b").entry(CLASS, "s1", "b").synced().run();
    assert_eq!(outcome.marked(), if scope == Scope::Namespaced { &["own"][..] } else { &[] });
    let is_adopted = outcome.get(CLASS, "s1")["metadata"]["ownerReferences"][0]["name"] == "b";
    assert_eq!(is_adopted, scope == Scope::ClusterWide);
}

fn secret_ref(scope: Scope) -> Value {
    let mut reference = json!({"secretRef": {"name": "login"}});
    if scope == Scope::ClusterWide {
        reference["secretRef"]["namespace"] = json!("default");
    }
    reference
}

fn case_16_a_secret_needs_its_keys(scope: Scope) {
    let (login, story) = (secret_ref(scope), scope.story().serves(catalog()));
    let cases = [
        (
            story.clone().secret(json!({"username": "dQ=="})),
            json!({"basic": login}),
            "auth secret didn't contain password",
        ),
        (
            story.clone().secret(json!({"username": "dQ=="})),
            json!({"bearer": login}),
            "auth secret didn't contain token",
        ),
        (
            story.clone().secret(json!({"token": "dA=="})),
            json!({"basic": login, "bearer": login}),
            "auth secret didn't contain username",
        ),
        (story.clone(), json!({"bearer": login}), "secrets \"login\" not found"),
    ];
    for (story, auth, cause) in cases {
        let outcome = story.broker(json!({"authInfo": auth})).run();
        let message = format!("Error fetching catalog.Error getting broker auth credentials: {cause}");
        assert_eq!(outcome.ready(), ["False", "ErrorFetchingCatalog", &message]);
        assert_eq!(outcome.entries(), NOTHING);
        assert_eq!(outcome.status()["operationStartTime"], Value::Null);
    }
    let complete = story.secret(json!({"username": "dQ==", "password": "cA=="}));
    assert_eq!(complete.broker(json!({"authInfo": {"basic": login}})).run().ready()[0], "True");
}

fn case_17_a_failed_fetch_is_retried(scope: Scope) {
    let story = scope.story().fails().broker(json!({}));
    let mut outcome = story.run();
    let message = "Error fetching catalog.Error getting broker catalog: ooops";
    assert_eq!(outcome.ready(), ["False", "ErrorFetchingCatalog", message]);
    assert_eq!(outcome.status()["operationStartTime"], START);

    // The resync comes before any longer back-off.
    for seconds in [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300] {
        let engine = outcome.simulation.engine();
        assert_eq!(engine.next_deadline(), Some(engine.now() + seconds * SECOND));
        outcome = outcome.after(seconds * SECOND);
    }
    assert_eq!(outcome.status()["operationStartTime"], START);
    assert_eq!(story.serves(catalog()).run().after(SECOND).ready()[0], "True");
}

fn a_week_old() -> Value {
    json!({"operationStartTime": "2025-12-25T00:00:00Z"})
}

fn case_18_a_week_of_failures(scope: Scope) {
    let story = scope.story().fails().broker(json!({})).status("ClusterServiceBroker/b", a_week_old());
    let outcome = story.run();
    let failed = json!({"type": "Failed", "status": "True", "reason": "ErrorReconciliationRetryTimeout", "lastTransitionTime": START,
        "message": "Stopping reconciliation retries because too much time has elapsed"});
    let status = outcome.status();
    assert_eq!(outcome.ready()[0], "False");
    assert_eq!([&status["conditions"][1], &status["operationStartTime"]], [&failed, &Value::Null]);
    assert_eq!([&status["reconciledGeneration"], &status["lastConditionState"]], [&json!(1), &json!("Failed")]);

    // A first failure's retry is still pending above, so here the week really passes.
    let mut outcome = scope.story().fails().broker(json!({})).wait("167h59m").run();
    while outcome.status()["lastConditionState"] != "Failed" {
        let engine = outcome.simulation.engine();
        let next = engine.next_deadline().unwrap().since(engine.now());
        outcome = outcome.after(next);
    }
    let engine = outcome.simulation.engine();
    assert_eq!(engine.next_deadline(), Some(engine.now() + 5 * MINUTE), "only the resync follows");

    let recovered = story.serves(catalog()).run().after(5 * MINUTE).status();
    assert_eq!(recovered["conditions"].as_array().unwrap().len(), 1);
    assert_eq!(recovered["lastConditionState"], "Ready");
}

fn case_19_a_late_success(scope: Scope) {
    let story = scope.story().fails().broker(json!({})).serves(catalog());
    let status = story.status("ClusterServiceBroker/b", a_week_old()).run().status();
    assert_eq!([&status["lastConditionState"], &status["operationStartTime"]], [&json!("Ready"), &Value::Null]);
    assert_eq!(status["conditions"].as_array().unwrap().len(), 1);
}

fn case_20_deletion_needs_no_secret(scope: Scope) {
    let story = scope.story().secret(json!({"token": "dA=="})).serves(catalog());
    let story = story.broker(json!({"authInfo": {"bearer": secret_ref(scope)}})).fails();
    let outcome = story.then(json!({"delete": "secret/login"})).then(json!({"delete": "ClusterServiceBroker/b"})).run();
    let deleted: Vec<_> = (outcome.simulation.engine().observer().iter())
        .filter_map(|event| if let kreplay::Fact::Deleted(object) = &event.fact { Some(object) } else { None })
        .collect();
    assert_eq!(deleted.iter().map(|object| object.name()).collect::<Vec<_>>(), ["login", "p1", "p2", "s1", "b"]);

    let reason =
        if scope == Scope::Namespaced { "DeletedSuccessfully" } else { "DeletedClusterServiceBrokerSuccessfully" };
    let ready = &deleted[4].tree()["status"]["conditions"][0];
    assert_eq!(
        [&ready["status"], &ready["reason"], &ready["message"]],
        ["False", reason, "The broker was deleted successfully"]
    );
}

fn with_removers(scope: Scope) -> Story {
    Story { registry: only(&["service-class", "service-plan"]), ..scope.story() }
        .entry(CLASS, "s1", "b")
        .entry(PLAN, "p1", "b")
}

fn case_21_a_marked_entry_goes_with_its_last_instance(scope: Scope) {
    let removed = json!({"removedFromBrokerCatalog": true});
    let mark = |story: Story| {
        story.status("ClusterServiceClass/s1", removed.clone()).status("ClusterServicePlan/p1", removed.clone())
    };
    assert_eq!(mark(with_removers(scope)).run().entries(), NOTHING);

    let instance = |namespace| {
        json!({"apply": {"apiVersion": "servicecatalog.k8s.io/v1beta1", "kind": "ServiceInstance", "metadata": {"name": "i", "namespace": namespace},
            "spec": {"clusterServiceClassRef": {"name": "s1"}, "clusterServicePlanRef": {"name": "p1"}}}})
    };
    let used = mark(with_removers(scope).then(instance("default")));
    assert_eq!(used.run().after(HOUR).entries(), ["s1", "p1"]);
    assert_eq!(used.then(json!({"delete": "serviceinstance/i"})).run().after(5 * MINUTE).entries(), NOTHING);

    let used_elsewhere = mark(with_removers(scope).then(instance("kube-public"))).run();
    assert_eq!(used_elsewhere.entries().is_empty(), scope == Scope::Namespaced);
}

fn case_22_an_unmarked_entry_stays(scope: Scope) {
    assert_eq!(with_removers(scope).run().after(HOUR).entries(), ["s1", "p1"]);
}

fn every_field_is_mapped_and_follows_the_catalog(scope: Scope) {
    let schema = |title| json!({"parameters": {"title": title}});
    let full = json!({"services": [{
        "id": "s1", "name": "db", "description": "A database", "metadata": {"icon": null}, "tags": ["sql"], "requires": ["route_forwarding"],
        "bindable": true, "plan_updateable": true, "bindings_retrievable": true, "dashboard_client": {"id": "x"},
        "plans": [{"id": "p1", "name": "small", "description": "A plan", "free": true, "bindable": false, "metadata": {"cost": 1.5},
            "schemas": {"service_instance": {"create": schema("c"), "update": schema("u")}, "service_binding": {"create": schema("b")}}}],
    }]});
    let spelt = |spec: Value| scope.spell(&spec.to_string()).parse::<Value>().unwrap();
    let mut story = scope.story().serves(full).broker(json!({}));
    let outcome = story.run();
    let class = json!({"clusterServiceBrokerName": "b", "externalID": "s1", "externalName": "db", "description": "A database", "externalMetadata": {"icon": null},
        "tags": ["sql"], "requires": ["route_forwarding"], "bindable": true, "planUpdatable": true, "bindingRetrievable": false});
    assert_eq!(outcome.get(CLASS, "s1")["spec"], spelt(class));
    let plan = json!({"clusterServiceBrokerName": "b", "clusterServiceClassRef": {"name": "s1"}, "externalID": "p1", "externalName": "small",
        "description": "A plan", "free": true, "bindable": false, "externalMetadata": {"cost": 1.5}, "instanceCreateParameterSchema": {"title": "c"},
        "instanceUpdateParameterSchema": {"title": "u"}, "serviceBindingCreateParameterSchema": {"title": "b"}});
    assert_eq!(outcome.get(PLAN, "p1")["spec"], spelt(plan));
    assert_eq!(story.clone().relist().run().whole_entries(), outcome.whole_entries(), "nothing is written twice");

    let defaults = json!({"spec": {"defaultProvisionParameters": {"size": 1}}});
    let updated = story.clone().patch("ClusterServicePlan/p1", defaults).serves(catalog()).relist().run();
    let mut plain = scope.story().synced().run().get(PLAN, "p1")["spec"].take();
    plain["defaultProvisionParameters"] = json!({"size": 1});
    assert_eq!(updated.get(PLAN, "p1")["spec"], plain);

    story.registry = story.registry.set("broker.asyncBindingOperations", "true").unwrap();
    assert_eq!(story.run().get(CLASS, "s1")["spec"]["bindingRetrievable"], true);
}

fn a_malformed_catalog_leaves_the_entries_alone(scope: Scope) {
    let with_plans =
        |plans| json!({"services": [service("new", json!([plan("p9", "fine")])), service("s1", plans)]}).to_string();
    let cases = [
        (String::new(), "ErrorFetchingCatalog", "the reply is not a JSON object"),
        ("[]".into(), "ErrorFetchingCatalog", "the reply is not a JSON object"),
        ("<html>502</html>".into(), "ErrorFetchingCatalog", "the reply is not a JSON object"),
        (r#"{"services": [{"id""#.into(), "ErrorFetchingCatalog", "EOF while parsing an object at line 1 column 19"),
        (r#"{"services": {}}"#.into(), "ErrorFetchingCatalog", "invalid type: map, expected a sequence"),
        (
            format!(r#"{{"services": [{{"metadata": {}"#, r#"{"a":"#.repeat(200)),
            "ErrorFetchingCatalog",
            "recursion limit",
        ),
        (with_plans(json!([{"name": "small", "description": "A plan"}])), "ErrorSyncingCatalog", "has no id"),
        (with_plans(json!([{"id": "p1", "name": "small"}])), "ErrorSyncingCatalog", "has no description"),
        (with_plans(json!([plan("p1", &"n".repeat(64))])), "ErrorSyncingCatalog", "has more than 63 bytes in its name"),
        (with_plans(json!([plan("p9", "again")])), "ErrorSyncingCatalog", "is listed twice"),
    ];
    let story = scope.story().synced();
    for (body, expected_reason, cause) in cases {
        let outcome = story.clone().then(json!({"world": {"broker": {"name": "b", "body": body}}})).relist().run();
        let [status, reason, message] = outcome.ready();
        assert_eq!([status, reason], ["False", expected_reason], "{body}");
        assert!(message.contains(cause), "{message}");
        assert_eq!(outcome.whole_entries(), story.run().whole_entries());
    }
}

#[test]
fn a_refused_write_shows_in_the_status() {
    // Adoption would give the class a second controller.
    let owner = json!({"apiVersion": "v1", "kind": "Node", "name": "n", "uid": "1", "controller": true});
    let story = Scope::ClusterWide.story().entry(CLASS, "s1", "b");
    let story = story.patch("ClusterServiceClass/s1", json!({"metadata": {"ownerReferences": [owner]}}));
    let [status, reason, message] = story.synced().run().after(SECOND).ready();
    assert_eq!([status, reason], ["False", "ErrorSyncingCatalog"]);
    assert!(message.ends_with("only one reference can have controller set to true"), "{message}");
}

fn admission_guards_brokers_and_entries(scope: Scope) {
    let refusal = |story: Story| story.try_run().err().unwrap().to_string();
    let cases = [
        (json!({"relistBehavior": "Never"}), "spec.relistBehavior: Unsupported value"),
        (json!({"relistDuration": "0s"}), "spec.relistDuration: Invalid value"),
        (json!({"relistRequests": -1}), "spec.relistRequests: Invalid value"),
        (json!({"catalogRestrictions": {"serviceClass": ["spec.free=true"]}}), "Unsupported value: \"spec.free\""),
        (json!({"catalogRestrictions": {"servicePlan": ["name is small"]}}), "is not a label requirement"),
    ];
    for (spec, problem) in cases {
        assert!(refusal(scope.story().broker(spec)).contains(problem), "{problem}");
    }
    assert!(refusal(scope.story().apply(BROKER, "b", json!({}))).contains("spec.url: Required value"));
    assert!(refusal(scope.story().apply(CLASS, "s1", json!({}))).contains("spec.description: Required value"));

    let moved = json!({"spec": {"clusterServiceBrokerName": "a", "clusterServiceClassRef": {"name": "other"}}});
    let story = scope.story().synced();
    assert_eq!(story.clone().patch("ClusterServicePlan/p1", moved).run().whole_entries(), story.run().whole_entries());
}

fn a_broker_without_a_catalog_is_reported(scope: Scope) {
    let story = scope.story().broker(json!({}));
    let outcome = story.run();
    assert!(reports(outcome.simulation.engine()).contains("has no catalog to fetch"));
    assert_eq!(outcome.status(), Value::Null);
    assert_eq!(story.serves(catalog()).run().after(5 * MINUTE).entries(), ["s1", "p1", "p2"]);
}

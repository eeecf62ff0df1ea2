//! What the author of a reconciler is given, and the mistakes that are caught.

use std::time::Duration;

use k8s_openapi::api::core::v1::Secret;
use kreplay::{
    Change, Condition, Conditions, Context, Error, Fault, FaultType, Field, Index, Key, Kind, Object, Plan, Query,
    Queue, Reconciler, Registry, Replay, Resource, Scenario, Simulation, Spec, Trace, Unknown, View, Write,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::assert_has;

const SECOND: Duration = Duration::from_secs(1);
const CONFIG_MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {port: eighty}}";

#[derive(Clone)]
struct Scripted(fn(&Key, &Context<'_>) -> Result<Plan, Unknown>);

impl Reconciler for Scripted {
    fn spec(&self) -> Spec {
        Spec::new("scripted").reads(Kind::CONFIG_MAP).reads(Kind::SECRET).backoff(SECOND, 4 * SECOND)
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        self.0(key, cx)
    }
}

const PARSES_PORT: Scripted = Scripted(|key, cx| {
    if let Some(map) = cx.object(key)? {
        map.tree()["data"]["port"].as_str().unwrap().parse::<u16>().map_err(Error::new)?;
    }
    Ok(Plan::none())
});

fn scenario(later_steps: &str) -> Scenario {
    Scenario::parse("a.yaml", &format!("{{name: a, steps: [apply: {CONFIG_MAP}, {later_steps}]}}")).unwrap()
}

fn failure(reconciler: impl Reconciler) -> String {
    scenario("").run(&Registry::default().with(reconciler)).err().unwrap().to_string()
}

#[test]
fn an_error_is_retried_with_back_off() -> kreplay::Result<()> {
    let mut cluster = Simulation::new(&Registry::default().with(PARSES_PORT))?;
    cluster.apply_yaml(CONFIG_MAP)?;
    cluster.wait((1 + 2 + 4 + 4) * SECOND)?;
    assert_eq!(cluster.engine().activity().next().unwrap().reconciles, 5);
    assert!(cluster.check_errors().is_err());

    cluster.apply_yaml(&CONFIG_MAP.replace("eighty", "'80'"))?;
    assert_eq!(cluster.engine().errors().count(), 0);
    Ok(())
}

#[test]
fn an_error_that_lasts_fails_a_scenario_and_its_exploration() {
    let expected = "`scripted` keeps failing on ConfigMap default/a\n note: invalid digit found in string";
    assert_eq!(failure(PARSES_PORT), format!("a.yaml: {expected}"));
    let explored = scenario("").explore(&Registry::default().with(PARSES_PORT), 0..1);
    assert_has(&explored.unwrap_err().to_string(), expected);
}

#[test]
fn an_error_that_ends_fails_nothing() -> kreplay::Result<()> {
    scenario("wait: 1h, delete: cm/a").run(&Registry::default().with(PARSES_PORT))?;
    let fails_at_first = Scripted(|key, cx| match cx.object(key)?.unwrap().meta().created {
        Some(created) if cx.now() < created + 2 * SECOND => Err(Error::new("too soon").into()),
        _ => Ok(Plan::none()),
    });
    scenario("").run(&Registry::default().with(fails_at_first)).map(drop)
}

/// It cannot go on after a restart, because it remembers only the changes that it saw happen.
#[derive(Clone, Default)]
struct Forgetful(bool);

impl Reconciler for Forgetful {
    fn spec(&self) -> Spec {
        Spec::new("forgetful").reads(Kind::CONFIG_MAP)
    }

    fn observe(&mut self, change: &Change, view: &View<'_>, queue: &mut Queue<'_>) {
        self.0 |= change.object().meta().created == Some(view.now());
        queue.add_declared(view);
    }

    fn reconcile(&self, _key: &Key, _cx: &Context<'_>) -> Result<Plan, Unknown> {
        if self.0 { Ok(Plan::none()) } else { Err(Error::new("never saw it made").into()) }
    }
}

#[test]
fn an_error_that_only_a_fault_brings_out_is_no_recovery() {
    let restarted = scenario("fault: {type: restart, reconciler: forgetful, for: 1s}, recover");
    let error = restarted.run(&Registry::default().with(Forgetful::default())).err().unwrap();
    assert_has(&error.to_string(), "a.yaml:1:");
    assert_has(&error.to_string(), "`forgetful` keeps failing on ConfigMap default/a");
}

#[test]
fn a_call_that_no_service_takes_is_an_error_even_if_it_is_ignored() {
    let passes_it_on = Scripted(|_, cx| cx.call::<u8, bool>(1).map(|_| Plan::none()));
    let ignores_it = Scripted(|_, cx| Ok(cx.call::<u8, bool>(1).map_or(Plan::none(), |_| Plan::none().retry())));
    for error in [passes_it_on, ignores_it].map(failure) {
        assert_has(&error, "`scripted` called an outside service that is not registered");
        assert_has(&error, "none takes a `u8` and gives a `bool`");
    }
}

const BY_NAME: Index = Index::new("mine", |object| vec![object.name().into()]);
const BY_NAMESPACE: Index = Index::new("mine", |object| vec![object.key().namespace().into()]);

#[test]
fn two_indexes_of_one_name_are_an_error() {
    let error = failure(Scripted(|_, cx| {
        assert_eq!(cx.seen(Kind::CONFIG_MAP, Query::Indexed(BY_NAME, "a")).len(), 1);
        assert_eq!(cx.seen(Kind::CONFIG_MAP, Query::Indexed(BY_NAMESPACE, "a")).len(), 0);
        Ok(Plan::none())
    }));
    assert_has(&error, "two indexes of configmaps are named `mine`");
    assert_eq!(error.matches("authoring.rs:").count(), 2, "{error}");
}

#[test]
fn indexes_of_different_kinds_may_share_a_name() -> kreplay::Result<()> {
    let reconciler = Scripted(|_, cx| {
        cx.objects(Kind::CONFIG_MAP, Query::Indexed(BY_NAME, "a"))?;
        cx.objects(Kind::SECRET, Query::Indexed(BY_NAMESPACE, "a")).map(|_| Plan::none())
    });
    scenario("").run(&Registry::default().with(reconciler)).map(drop)
}

const VAULTS: Resource<Vault> = Resource::new(Kind::new("example.com", "Vault"));
const SECRETS: Resource<Secret> = Resource::new(Kind::SECRET);

#[derive(Deserialize)]
struct Vault {
    spec: VaultSpec,
    #[serde(default)]
    status: VaultStatus,
}

#[derive(Deserialize)]
struct VaultSpec {
    source: String,
}

#[derive(Default, Deserialize)]
struct VaultStatus {
    conditions: Conditions,
}

/// Gives each Vault a Secret whose annotations are the data of the ConfigMap that the Vault names.
#[derive(Clone)]
struct Keeper;

fn vaults_reading(map: &Object, view: &View<'_>) -> Vec<Key> {
    let vaults = view.seen(VAULTS, Query::InNamespace(map.key().namespace())).into_iter();
    let reads_it = |vault: &&Object| vault.view::<Vault>().is_ok_and(|vault| vault.spec.source == map.name());
    vaults.filter(reads_it).map(|vault| vault.key().clone()).collect()
}

impl Reconciler for Keeper {
    fn spec(&self) -> Spec {
        Spec::new("keeper").reads(VAULTS).owns(SECRETS).watches(Kind::CONFIG_MAP, vaults_reading)
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        let Some(vault) = cx.get(VAULTS, key)? else { return Ok(Plan::none()) };
        let report = |is_ready, reason| {
            Write::set_condition(vault.object(), Condition::new("Ready", is_ready, cx.now()).because(reason, ""))
        };
        let Some(source) = cx.object(&key.sibling(Kind::CONFIG_MAP, &vault.spec.source))? else {
            return Ok(report(false, "NoSource").into_iter().collect());
        };
        let mut wanted = Secret::default();
        wanted.metadata.annotations = serde_json::from_value(source.tree()["data"].take()).map_err(Error::new)?;
        let write = match cx.get(SECRETS, key)? {
            None => Some(Write::create_owned(vault.object(), &key.namesake(SECRETS), &wanted)),
            Some(secret) if secret.metadata.annotations == wanted.metadata.annotations => None,
            Some(secret) => {
                Some(Write::set(secret.object(), [Field::new("/metadata/annotations", wanted.metadata.annotations)]))
            }
        };
        Ok(write.into_iter().chain(report(true, "Copied")).collect())
    }
}

const VAULT: &str = "{apiVersion: example.com/v1, kind: Vault, metadata: {name: v}, spec: {source: a}}";

fn with_a_vault() -> kreplay::Result<Simulation> {
    let mut cluster = Simulation::new(&Registry::built_in().with(Keeper))?;
    cluster.apply_yaml(VAULT)?;
    cluster.wait(SECOND)?;
    Ok(cluster)
}

fn copied_port(cluster: &Simulation) -> Option<Value> {
    Some(cluster.find("secret/v").ok()?.first()?.tree()["metadata"]["annotations"]["port"].take())
}

fn ready(cluster: &Simulation) -> Condition {
    let vault: &Vault = cluster.find("vault/v").unwrap()[0].view().unwrap();
    vault.status.conditions.get("Ready").unwrap().clone()
}

#[test]
fn what_is_watched_or_owned_wakes_the_reconciler() -> kreplay::Result<()> {
    let mut cluster = with_a_vault()?;
    cluster.apply_yaml(CONFIG_MAP)?;
    assert_eq!(copied_port(&cluster), Some(json!("eighty")));
    cluster.apply_yaml(&CONFIG_MAP.replace("eighty", "ninety"))?;
    assert_eq!(copied_port(&cluster), Some(json!("ninety")));

    let delete = |cluster: &mut Simulation, target| cluster.write(&Write::delete(cluster.find(target)?[0])).map(drop);
    delete(&mut cluster, "secret/v")?;
    assert_eq!(copied_port(&cluster), Some(json!("ninety")));
    delete(&mut cluster, "vault/v")?;
    assert_eq!(copied_port(&cluster), None);
    Ok(())
}

#[test]
fn a_condition_moves_its_time_only_with_its_status_and_spares_the_others() -> kreplay::Result<()> {
    let mut cluster = with_a_vault()?;
    let (first, foreign) = (ready(&cluster), json!({"type": "Audited", "status": "True", "severity": "low"}));
    assert_eq!((first.holds(), &*first.reason, first.observed_generation), (false, "NoSource", Some(1)));
    let status = json!({"conditions": [first, foreign]});
    cluster.write(&Write::set_status(cluster.find("vault/v")?[0], status))?.unwrap();

    cluster.apply_yaml(&VAULT.replace("source: a", "source: b"))?;
    assert_eq!(ready(&cluster).observed_generation, Some(2));
    assert_eq!(ready(&cluster).last_transition_time, first.last_transition_time);

    cluster.apply_yaml(&CONFIG_MAP.replace("name: a", "name: b"))?;
    assert_eq!(ready(&cluster).last_transition_time, Some(cluster.engine().now()));
    assert_eq!(cluster.find("vault/v")?[0].tree()["status"]["conditions"][1], foreign);
    Ok(())
}

#[test]
fn faults_are_injected_from_rust() -> kreplay::Result<()> {
    let mut cluster = with_a_vault()?;
    cluster.inject(&Fault::new(FaultType::Lag, "keeper").of_kind(Kind::CONFIG_MAP).lasting(5 * SECOND))?;
    cluster.inject(&Fault::new(FaultType::FailedWrite, "keeper"))?;
    cluster.apply_yaml(CONFIG_MAP)?;
    cluster.wait(5 * SECOND)?;
    assert_eq!(copied_port(&cluster), None);
    cluster.wait(SECOND)?;
    assert_eq!(copied_port(&cluster), Some(json!("eighty")));

    let fired = cluster.engine().fired_faults().iter();
    let fired: Vec<_> = fired.map(|it| (it.fault.r#type, it.write.as_ref().map(Write::to_string))).collect();
    assert_eq!(fired, [(FaultType::Lag, None), (FaultType::FailedWrite, Some("create Secret default/v".into()))]);

    let error = cluster.inject(&Fault::new(FaultType::Lag, "keeper")).unwrap_err();
    assert_eq!(error.to_string(), "the fault `lag` needs a `kind`");
    Ok(())
}

#[test]
fn a_reconciler_is_verified_against_its_own_trace() -> kreplay::Result<()> {
    let verify = |stall: Option<Duration>| {
        let mut cluster = with_a_vault()?;
        cluster.apply_yaml(CONFIG_MAP)?;
        stall.iter().try_for_each(|stall| cluster.inject(&Fault::new(FaultType::Slow, "keeper").lasting(*stall)))?;
        cluster.wait(SECOND)?;
        cluster.apply_yaml(&CONFIG_MAP.replace("eighty", "ninety"))?;
        cluster.wait(100 * SECOND)?;
        let mut log = Vec::new();
        cluster.engine().observer().iter().for_each(|event| kreplay::write_jsonl(&mut log, event).unwrap());
        Replay::new(&Trace::from_bytes("run", log), &Registry::default().with(Keeper)).verify(15 * SECOND)
    };
    let healthy = verify(None)?;
    assert!(healthy.findings().is_empty(), "{healthy}");
    assert_eq!(json!(healthy)["reconcilers"][0]["mode"], "shadows");

    let stalled = verify(Some(61 * SECOND))?;
    let [finding] = stalled.findings() else { panic!("{stalled}") };
    assert_eq!((finding.r#type(), finding.reconciler(), finding.object.name()), ("stalled", Some("keeper"), "v"));
    assert_eq!(finding.until, Some(finding.from + 60 * SECOND));
    assert_eq!(json!(stalled)["findings"][0]["message"], finding.to_string());
    Ok(())
}

#[cfg(feature = "live")]
#[test]
fn a_custom_resource_of_kube_is_a_resource() {
    #[derive(kube::CustomResource, Clone, Debug, Deserialize, Serialize)]
    #[kube(group = "example.com", version = "v1", kind = "Greeter", namespaced, schema = "disabled")]
    struct GreeterSpec {
        greeting: String,
    }

    #[derive(Clone)]
    struct Greets;

    impl Reconciler for Greets {
        fn spec(&self) -> Spec {
            Spec::new("greets").reads(Kind::CONFIG_MAP).reads(Resource::<Greeter>::from_kube())
        }

        fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
            let greeters = Resource::<Greeter>::from_kube();
            let wanted = Greeter::new(key.name(), GreeterSpec { greeting: "hello".into() });
            match cx.get(greeters, key)? {
                None => Ok(Write::create_owned(cx.object(key)?.unwrap(), &key.namesake(greeters), &wanted).into()),
                Some(greeter) => Ok(Plan::none().report(format!("it says {}", greeter.spec.greeting))),
            }
        }
    }

    let finished = scenario("").run(&Registry::default().with(Greets)).unwrap();
    assert_eq!(Vec::from_iter(finished.simulation.engine().reports()), ["greets: ConfigMap default/a: it says hello"]);
}

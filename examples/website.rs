//! A reconciler for a custom resource: each `Website` gets a ConfigMap with its page.
//!
//! It is the whole `kreplay` command line with that reconciler added:
//! `cargo run --example website -- test examples/website.yaml`

use kreplay::{Context, Key, Kind, Output, Plan, Reconciler, Registry, Resource, Spec, Unknown, Write};
use serde::Deserialize;
use serde_json::{Value, json};

const WEBSITES: Resource<Website> = Resource::new(Kind::new("example.com", "Website"));
const CONFIG_MAPS: Resource<Value> = Resource::new(Kind::CONFIG_MAP);

#[derive(Deserialize)]
struct Website {
    spec: WebsiteSpec,
}

#[derive(Deserialize)]
struct WebsiteSpec {
    title: String,
}

#[derive(Clone)]
struct Publisher;

impl Reconciler for Publisher {
    fn spec(&self) -> Spec {
        let pages = Output::derived(CONFIG_MAPS, |map| map.meta().controller().is_some_and(|by| by.kind == "Website"));
        Spec::new("publisher").reads(WEBSITES).owns(pages)
    }

    fn reconcile(&self, key: &Key, cx: &Context<'_>) -> Result<Plan, Unknown> {
        // The garbage collector removes a deleted Website's ConfigMap.
        let Some(site) = cx.get(WEBSITES, key)? else { return Ok(Plan::none()) };
        let data = json!({"index.md": format!("# {}", site.spec.title)});
        Ok(match cx.get(CONFIG_MAPS, key)? {
            Some(page) if page["data"] == data => Plan::none(),
            Some(page) => Write::edit(page.object(), [("/data", data)]).into(),
            None => Write::create_owned(site.object(), &key.namesake(CONFIG_MAPS), &json!({"data": data})).into(),
        })
    }
}

fn main() -> std::process::ExitCode {
    kreplay::cli::main(Registry::built_in().with(Publisher))
}

#[test]
fn a_website_gets_its_page() -> kreplay::Result<()> {
    let mut cluster = kreplay::Simulation::new(&Registry::built_in().with(Publisher))?;
    cluster.apply_yaml("{apiVersion: example.com/v1, kind: Website, metadata: {name: shop}, spec: {title: Open}}")?;
    cluster.wait(std::time::Duration::from_secs(5))?;
    insta::assert_snapshot!(cluster.snapshot());
    Ok(())
}

#[test]
fn the_scenario_passes() -> kreplay::Result<()> {
    kreplay::Scenario::open("examples/website.yaml")?.run(&Registry::built_in().with(Publisher)).map(drop)
}

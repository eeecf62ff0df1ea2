//! A reconciler for a custom resource: each `Website` gets a ConfigMap with its page.
//!
//! `cargo run --example website`

use kreplay::{Context, Key, Kind, Output, Plan, Reconciler, Registry, Resource, Simulation, Spec, Unknown, Write};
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
            None => {
                let page = json!({"metadata": {"ownerReferences": [site.object().controller_ref()]}, "data": data});
                Write::create(&key.namesake(CONFIG_MAPS), page).into()
            }
        })
    }
}

fn main() -> kreplay::Result<()> {
    let mut cluster = Simulation::new(&Registry::built_in().with(Publisher))?;
    for title in ["Opening soon", "Open"] {
        let spec = json!({"title": title});
        cluster.apply(
            &json!({"apiVersion": "example.com/v1", "kind": "Website", "metadata": {"name": "shop"}, "spec": spec}),
        )?;
    }
    print!("{}", cluster.snapshot());
    assert_eq!(cluster.find("configmap/shop")?[0].tree()["data"]["index.md"], "# Open");
    Ok(())
}

#[test]
fn the_page_follows_its_website() {
    main().unwrap();
}

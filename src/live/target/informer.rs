//! A store that watches keep up with a namespace of a real cluster.
#![expect(clippy::disallowed_methods, reason = "a real cluster runs on the wall clock")]

use std::convert::Infallible;
use std::time::{Duration, Instant};

use futures_util::{AsyncBufReadExt, StreamExt};
use serde_json::Value;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::JoinSet;

use super::backlog;
use super::client::{Client, POLL};
use super::requests::get;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::live::connection::explain;
use crate::live::discovery::Resource;
use crate::live::process::wall_clock;
use crate::object::tree::Tree;
use crate::object::{Cluster, Kind, Map, Object, Time};
use crate::store::Store;
use crate::trace::{Event, Fact, Scope};

/// An event of a watch, or why there will be no more.
type Delivery = Result<(Time, Value)>;

/// The namespace goes by the scenario's name for it here, so that expectations read as they do in a simulation.
pub(super) struct Informer<'a> {
    client: &'a Client,
    pub real_namespace: String,
    pub namespace: String,
    /// It holds the store.
    shadows: Engine,
    pub events: Vec<Event>,
    /// The kinds that are watched, and the resourceVersion that each has reached.
    versions: Map<Kind, u64>,
    pub last_change: Instant,
    watches: JoinSet<()>,
    sender: UnboundedSender<Delivery>,
    receiver: UnboundedReceiver<Delivery>,
}

impl<'a> Informer<'a> {
    pub fn new(client: &'a Client, real_namespace: &str, namespace: &str) -> Result<Self> {
        let (sender, receiver) = mpsc::unbounded_channel();
        Ok(Self {
            client,
            real_namespace: real_namespace.into(),
            namespace: namespace.into(),
            shadows: backlog::shadows(wall_clock())?,
            events: Vec::new(),
            versions: Map::default(),
            last_change: Instant::now(),
            watches: JoinSet::new(),
            sender,
            receiver,
        })
    }

    pub fn store(&self) -> &Store {
        self.shadows.store()
    }

    /// Whether the cluster has yet to do something that came up `within` this time.
    pub fn has_backlog(&self, within: Duration) -> bool {
        backlog::has_work_since(&self.shadows, self.shadows.now() - within)
    }

    /// Lists the kind, and watches it from there.
    pub fn follow(&mut self, resource: &Resource) -> Result<()> {
        if self.versions.contains_key(&resource.kind) {
            return Ok(());
        }
        let mut path = resource.path(&resource.api_version, &self.real_namespace) + "?";
        if resource.kind == Kind::NAMESPACE {
            path += &format!("fieldSelector=metadata.name%3D{}&", self.real_namespace);
        }
        let list = self.client.demand(get(&path)?)?;
        for item in list.items("/items") {
            let mut item = item.clone();
            item.set("/apiVersion", resource.api_version.as_str());
            item.set("/kind", resource.kind.name());
            self.record(wall_clock(), Fact::Added(self.renamed(&item)?))?;
        }
        let namespace = if resource.namespaced { &self.namespace } else { "" };
        self.record(
            wall_clock(),
            Fact::Listed(Scope::kind(Cluster::default(), resource.kind).in_namespace(namespace)),
        )?;

        let version = list.text("/metadata/resourceVersion");
        self.versions.insert(resource.kind, version.parse().unwrap_or(0));
        let (kube, sender, version) = (self.client.kube.clone(), self.sender.clone(), version.to_owned());
        let watch = async move {
            let Err(error) = watch(&kube, &path, version, &sender).await;
            let _ = sender.send(Err(error));
        };
        self.watches.spawn_on(watch, self.client.runtime.handle());
        Ok(())
    }

    pub fn has_reached(&self, kind: Kind, version: u64) -> bool {
        self.versions.get(&kind).is_some_and(|reached| *reached >= version)
    }

    /// Takes in events until `is_done`, or for `limit`. Returns whether it is done.
    pub fn run_until(&mut self, limit: Duration, is_done: impl Fn(&Self) -> bool) -> Result<bool> {
        let start = Instant::now();
        loop {
            while let Ok(delivery) = self.receiver.try_recv() {
                self.take(delivery)?;
            }
            self.shadows.advance_to(wall_clock())?;
            self.client.check_interrupt()?;
            let left = limit.saturating_sub(start.elapsed());
            if is_done(self) || left.is_zero() {
                return Ok(is_done(self));
            }
            let next = async { tokio::time::timeout(left.min(POLL), self.receiver.recv()).await };
            if let Ok(Some(delivery)) = self.client.runtime.block_on(next) {
                self.take(delivery)?;
            }
        }
    }

    fn take(&mut self, delivery: Delivery) -> Result<()> {
        let (time, event) = delivery?;
        let fact = match event.text("/type") {
            "ADDED" => Fact::Added,
            "MODIFIED" => Fact::Modified,
            "DELETED" => Fact::Deleted,
            _ => return Err(Error::new(format!("a watch failed: {}", event.text("/object/message")))),
        };
        let object = self.renamed(&event["object"])?;
        self.versions.insert(object.kind(), object.meta().version().unwrap_or(0));
        // What lies outside the namespace may never come to rest.
        if !object.key().namespace().is_empty() {
            self.last_change = Instant::now();
        }
        self.record(time, fact(object))
    }

    fn record(&mut self, time: Time, fact: Fact) -> Result<()> {
        let event = Event::new(self.events.last().map_or(time, |last| time.max(last.time)), fact);
        self.events.push(event.clone());
        self.shadows.apply(event)
    }

    /// The real name has a random ending, so wherever it stands it means the namespace.
    fn renamed(&self, tree: &Value) -> Result<Object> {
        Object::parse(Cluster::default(), &tree.to_string().replace(&self.real_namespace, &self.namespace))
    }
}

/// Sends on the events of a watch from `version`. A busy server closes the watch of a slow reader, so it is resumed.
async fn watch(
    kube: &kube::Client,
    path: &str,
    mut version: String,
    sender: &UnboundedSender<Delivery>,
) -> Result<Infallible> {
    loop {
        let request = get(&format!("{path}watch=true&resourceVersion={version}"))?;
        let stream = kube.request_stream(request).await.map_err(|error| Error::new(explain(&error)))?;
        let mut lines = std::pin::pin!(stream.lines());
        // A line that is cut off comes again.
        while let Some(Ok(line)) = lines.next().await
            && let Ok(event) = serde_json::from_str::<Value>(&line)
        {
            version = event.at("/object/metadata/resourceVersion").as_str().map_or(version, String::from);
            let _ = sender.send(Ok((wall_clock(), event)));
        }
        tokio::time::sleep(POLL).await;
    }
}

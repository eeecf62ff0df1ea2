//! One scenario's namespace on a real cluster. No write goes anywhere else.
#![expect(clippy::disallowed_methods, reason = "a real cluster runs on the wall clock")]

use std::time::{Duration, Instant};

use serde_json::json;

use super::client::Client;
use super::informer::Informer;
use super::requests::{get, request};
use crate::api::{Action, DeleteOptions, Refusal, Subresource, Write};
use crate::error::{Error, Result};
use crate::live::discovery::Resource;
use crate::live::process::wall_clock;
use crate::object::tree::Tree;
use crate::object::{Cluster, Key, Kind, Patch, Time};
use crate::scenario::Home;
use crate::scenario::{Applied, Testbed};
use crate::store::Store;
use crate::trace::Event;

/// A step is over once the cluster has no backlog, and the namespace has been still for this long.
const STILLNESS: Duration = Duration::from_millis(500);

/// After this long the next step is taken anyway, and work that is still not done is not waited for again.
const LONGEST_STEP: Duration = Duration::from_secs(10);

/// The kinds whose changes show that controllers are still at work.
const ALWAYS_FOLLOWED: [&str; 7] = ["ns", "po", "svc", "ep", "endpointslices", "rs", "deploy"];

/// How an annotation that steers the simulated world begins, in JSON.
const STEERING: &str = "\"kreplay/";

pub(super) struct TestNamespace<'a> {
    client: &'a Client,
    informer: Informer<'a>,
    patience: Duration,
    step_began: Instant,
    applied: Applied,
    /// The bodies of all writes, to tell the scenario's finalizers from those of controllers.
    sent: String,
    /// Why the scenario turned out to need a simulation.
    pub skipped: Option<String>,
    /// The time spent in `wait` steps.
    pub waited: Duration,
}

impl<'a> TestNamespace<'a> {
    /// Makes a namespace, which the scenario knows as `namespace`.
    pub fn create(client: &'a Client, namespace: &str, patience: Duration) -> Result<Self> {
        client.check_interrupt()?;
        let metadata = json!({"generateName": "kreplay-test-", "labels": {"app.kubernetes.io/managed-by": "kreplay"}});
        let create = Action::Create(json!({"metadata": metadata}));
        let created = client.demand(request(namespaces(client)?, "", "", &create)?)?;
        Ok(Self {
            client,
            informer: Informer::new(client, created.text("/metadata/name"), namespace)?,
            patience,
            step_began: Instant::now(),
            applied: Applied::default(),
            sent: String::new(),
            skipped: None,
            waited: Duration::ZERO,
        })
    }

    pub fn path(&self) -> String {
        format!("/api/v1/namespaces/{}", self.informer.real_namespace)
    }

    /// Pods are refused until the namespace has its service account. Without controllers it never will.
    pub fn prepare(&mut self) -> Result<()> {
        ALWAYS_FOLLOWED.iter().chain(&["sa"]).try_for_each(|kind| self.follow(kind, None))?;
        let account = Key::new(Cluster::default(), Kind::SERVICE_ACCOUNT, &self.informer.namespace, "default");
        self.informer.run_until(self.patience, |informer| informer.store().get(&account).is_some())?;
        self.step_began = Instant::now();
        Ok(())
    }

    /// Deletes the namespace, and takes off the finalizers that the scenario put on. Nobody else would.
    pub fn remove(&mut self) -> Result<()> {
        let real = &self.informer.real_namespace;
        let delete = Action::Delete(DeleteOptions::default());
        // A refusal means that the scenario deleted it. If not, the wait for its end will tell.
        let _ = self.client.call(request(namespaces(self.client)?, "", real, &delete)?)?;

        for object in self.informer.store().objects().filter(|object| self.is_inside(object.key())) {
            let finalizers = object.meta().finalizers.iter().enumerate().rev();
            for (index, finalizer) in finalizers.filter(|(_, name)| self.sent.contains(&format!("\"{name}\""))) {
                let path = format!("/metadata/finalizers/{index}");
                let patch = json!([{"op": "test", "path": path, "value": finalizer}, {"op": "remove", "path": path}]);
                let _ = self.client.call(self.request(&Write::patch(object.key(), Patch::Json(patch)))?)?;
            }
        }
        Ok(())
    }

    fn skip(&mut self, reason: impl Into<String>) -> Error {
        Error::new(self.skipped.insert(reason.into()))
    }

    fn is_inside(&self, key: &Key) -> bool {
        let is_namespaced = self.resource(key.kind()).is_some_and(|resource| resource.namespaced);
        match key.kind() {
            Kind::NAMESPACE => key.name() == self.informer.namespace,
            _ => is_namespaced && key.namespace() == self.informer.namespace,
        }
    }

    fn resource(&self, kind: Kind) -> Option<&'a Resource> {
        self.client.resource(&kind.qualify(kind.name())).filter(|resource| resource.kind == kind)
    }

    fn request(&self, write: &Write) -> Result<http::Request<Vec<u8>>> {
        let (key, real) = (write.key(), &self.informer.real_namespace);
        let resource = self.resource(key.kind()).ok_or_else(|| Error::new(format!("nothing serves {key}")))?;
        request(resource, real, if key.kind() == Kind::NAMESPACE { real } else { key.name() }, write.action())
    }

    /// A real kubelet would undo what a scenario writes to a pod's status. One that stands in reports no version.
    fn has_real_kubelet(&self, pod: &Key) -> Result<bool> {
        let Some(pod) = self.informer.store().get(pod).map(|pod| pod.tree()) else { return Ok(false) };
        let node = pod.text("/spec/nodeName");
        if node.is_empty() {
            return Ok(false);
        }
        let node = self.client.call(get(&format!("/api/v1/nodes/{node}"))?)?.unwrap_or_default();
        Ok(node.text("/status/nodeInfo/kubeletVersion").starts_with('v'))
    }

    fn send_one(&mut self, write: &Write) -> Result<Option<Refusal>> {
        let key = write.key();
        if !self.is_inside(key) {
            return Err(self.skip(format!("it writes to {key}, outside its namespace")));
        }
        let is_status = matches!(write.action(), Action::Patch(Some(Subresource::Status), _));
        if is_status && key.kind() == Kind::POD && self.has_real_kubelet(key)? {
            return Err(self.skip("it sets the status of a pod that a real kubelet runs"));
        }
        let request = self.request(write)?;
        let body = String::from_utf8_lossy(request.body());
        if body.contains(STEERING) {
            return Err(self.skip("it steers the simulated kubelets with an annotation"));
        }
        self.sent += &body;
        let uid = self.informer.store().get(key).map(|object| object.meta().uid.clone());
        let reply = match self.client.call(request)? {
            Ok(reply) => reply,
            Err(refusal) => return Ok(Some(refusal)),
        };

        // The next step must see this write. A deletion or an eviction may answer with no version.
        let version = reply.text("/metadata/resourceVersion").parse().ok();
        let has_arrived = |informer: &Informer<'_>| match version {
            Some(version) => informer.has_reached(key.kind(), version),
            None => informer
                .store()
                .get(key)
                .is_none_or(|it| it.meta().is_terminating() || Some(&it.meta().uid) != uid.as_ref()),
        };
        if !self.informer.run_until(self.patience, has_arrived)? {
            return Err(Error::new(format!("no watch showed the request to {write}")));
        }
        self.informer.last_change = Instant::now();
        Ok(None)
    }
}

impl Testbed for TestNamespace<'_> {
    fn home(&self) -> Home<'_> {
        Home { cluster: Cluster::default(), namespace: &self.informer.namespace, is_real: true }
    }

    fn now(&self) -> Time {
        wall_clock()
    }

    fn store(&self) -> &Store {
        self.informer.store()
    }

    fn events(&self) -> &[Event] {
        &self.informer.events
    }

    fn applied(&self) -> &Applied {
        &self.applied
    }

    fn applied_mut(&mut self) -> &mut Applied {
        &mut self.applied
    }

    fn send(&mut self, writes: &[Write]) -> Result<Option<Refusal>> {
        writes.iter().find_map(|write| self.send_one(write).transpose()).transpose()
    }

    fn wait(&mut self, duration: Duration) -> Result<()> {
        self.waited += duration;
        self.informer.run_until(duration, |_| false).map(drop)
    }

    fn follow(&mut self, kind: &str, namespace: Option<&str>) -> Result<()> {
        let Some(resource) = self.client.resource(kind) else {
            return Err(self.skip(format!("the cluster does not serve the kind `{kind}`")));
        };
        if let Some(other) = namespace.filter(|name| resource.namespaced && *name != self.informer.namespace) {
            return Err(self.skip(format!("it uses the namespace `{other}`, which is not its own")));
        }
        self.informer.follow(resource)
    }

    fn end_step(&mut self) -> Result<()> {
        let is_at_rest = |informer: &Informer<'_>| {
            informer.last_change.elapsed() >= STILLNESS && !informer.has_backlog(LONGEST_STEP)
        };
        self.informer.run_until(LONGEST_STEP, is_at_rest)?;
        self.step_began = Instant::now();
        Ok(())
    }

    fn await_change(&mut self) -> Result<bool> {
        let (seen, left) = (self.informer.events.len(), self.patience.saturating_sub(self.step_began.elapsed()));
        Ok(!left.is_zero() && self.informer.run_until(left, |informer| informer.events.len() > seen)?)
    }
}

fn namespaces(client: &Client) -> Result<&Resource> {
    client.resource("namespaces").ok_or_else(|| Error::new("the server has no namespaces"))
}

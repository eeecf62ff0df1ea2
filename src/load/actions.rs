//! What people and machines do to a generated cluster.

use std::collections::VecDeque;
use std::time::Duration;

use serde_json::json;

use super::manifests::{self, node_key};
use super::{Load, Simulator, send};
use crate::api::{DeleteOptions, SeededRandom, Subresource, Write};
use crate::error::Result;
use crate::object::views::{BUDGETS, Budget, Pod};
use crate::object::{Key, Kind, Object, Patch, Time};
use crate::store::Query;
use crate::world::{SILENT_ANNOTATION, StatusEdit};

/// Something happens this often for each Service.
const PERIOD: Duration = Duration::from_secs(600);

const FLAP: Duration = Duration::from_secs(5);

/// Long enough for a node's pods to be evicted.
const OUTAGE: Duration = Duration::from_secs(420);

/// A sort of thing that happens.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Activity {
    /// A Deployment gets a new image
    Rollouts,
    /// A pod is unready for five seconds
    Flaps,
    /// A Deployment is scaled, by up to a third of its first size
    Scaling,
    /// A node is silent for seven minutes
    NodeLoss,
    /// A StatefulSet or a DaemonSet gets a new image
    SetRollouts,
    /// A pod of a StatefulSet is evicted, within its budget
    Evictions,
    /// The CronJobs run, and people start Jobs that are deleted a minute after they end
    Jobs,
}

/// How often each happens, against the others.
const WEIGHTS: [(Activity, usize); 7] = [
    (Activity::Rollouts, 12),
    (Activity::Flaps, 24),
    (Activity::Scaling, 13),
    (Activity::NodeLoss, 1),
    (Activity::SetRollouts, 3),
    (Activity::Evictions, 3),
    (Activity::Jobs, 3),
];

pub(super) struct Users<'a> {
    load: &'a Load,
    draws: SeededRandom,
    /// Each activity as often as its weight says.
    lots: Vec<Activity>,
    next_turn: Time,
    /// The pods and the nodes that are to recover, each with its time, earliest first.
    unready: VecDeque<(Time, Key)>,
    silent: VecDeque<(Time, Key)>,
}

impl<'a> Users<'a> {
    pub fn new(load: &'a Load, now: Time) -> Self {
        let chosen = WEIGHTS.into_iter().filter(|(activity, _)| load.allows(*activity));
        Self {
            load,
            draws: SeededRandom::new(load.seed, "load", &node_key(0), 0),
            lots: chosen.flat_map(|(activity, weight)| std::iter::repeat_n(activity, weight)).collect(),
            next_turn: now + Duration::from_secs(5),
            unready: VecDeque::new(),
            silent: VecDeque::new(),
        }
    }

    /// Moves the clock to the next thing that happens, and does it.
    pub fn act(&mut self, engine: &mut Simulator) -> Result<()> {
        let recoveries = [self.unready.front(), self.silent.front()].into_iter().flatten();
        let now = recoveries.map(|(time, _)| *time).fold(self.next_turn, Time::min);
        engine.advance_to(now)?;
        let action = if let Some((_, pod)) = self.unready.pop_front_if(|(time, _)| *time == now) {
            engine.store().get(&pod).filter(|pod| !pod.meta().is_terminating()).and_then(|pod| probe(pod, true, now))
        } else if let Some((_, node)) = self.silent.pop_front_if(|(time, _)| *time == now) {
            Some(silence(&node, false))
        } else {
            self.next_turn = now + PERIOD / self.load.services;
            self.draw(engine)
        };
        action.map_or(Ok(()), |(client, write)| send(engine, client, &write))
    }

    /// A new action and who takes it, unless the object that was drawn is in no state for it.
    fn draw(&mut self, engine: &Simulator) -> Option<(&'static str, Write)> {
        let (store, now) = (engine.store(), engine.now());
        let app = self.load.app(self.draws.below(self.load.services.into()) as u32);
        Some(match *self.draws.pick(&self.lots) {
            Activity::Rollouts => release(store.get(&app.key)?),
            Activity::SetRollouts => {
                let number = self.draws.below((self.load.stateful_sets + self.load.daemon_sets).into()) as u32;
                let agent = number.checked_sub(self.load.stateful_sets).map(|number| self.load.agent(number));
                release(store.get(&agent.unwrap_or_else(|| self.load.database(number)))?)
            }
            Activity::Evictions => {
                let set = self.load.database(self.draws.below(self.load.stateful_sets.into()) as u32);
                let budget: &Budget = store.get(&set.namesake(BUDGETS))?.view().ok()?;
                let pod =
                    set.sibling(Kind::POD, &format!("{}-{}", set.name(), self.draws.below(manifests::MEMBERS.into())));
                (budget.status.disruptions_allowed > 0)
                    .then(|| ("kubectl", Write::evict(&pod, DeleteOptions::default())))?
            }
            Activity::Jobs => ("kubectl-create", manifests::job(&app.key.sibling(Kind::JOB, "migration-"))),
            Activity::Scaling => {
                let reach = u64::from(app.replicas.div_ceil(3));
                let replicas = (u64::from(app.replicas) - reach + self.draws.below(2 * reach + 1)).max(1);
                let patch = Patch::Merge(json!({"spec": {"replicas": replicas}}));
                ("kubectl", Write::patch(&app.key, patch).to(Subresource::Scale))
            }
            Activity::Flaps => {
                let query = Query::Labelled(app.key.namespace(), "app", app.key.name());
                let mut pods = store.select(app.key.cluster(), Kind::POD, query);
                pods.retain(|pod| pod.typed::<Pod>().is_ok_and(|pod| pod.is_active() && pod.is_ready()));
                let pod = pods.get(self.draws.below(pods.len().max(1) as u64) as usize)?;
                self.unready.push_back((now + FLAP, pod.key().clone()));
                probe(pod, false, now)?
            }
            // With many nodes down at once, the node controller would stop evicting.
            Activity::NodeLoss if self.silent.len() > self.load.nodes as usize / 100 => return None,
            Activity::NodeLoss => {
                let node = node_key(self.draws.below(self.load.nodes.into()) as u32);
                self.silent.push_back((now + OUTAGE, node.clone()));
                silence(&node, true)
            }
        })
    }
}

fn release(workload: &Object) -> (&'static str, Write) {
    let image = manifests::image(workload.key(), workload.meta().generation + 1);
    let patch = json!({"spec": {"template": {"spec": {"containers": [{"name": "app", "image": image}]}}}});
    ("kubectl-set", Write::patch(workload.key(), Patch::Strategic(patch)))
}

fn probe(pod: &Object, is_ready: bool, now: Time) -> Option<(&'static str, Write)> {
    Some(("kubelet", StatusEdit::of(pod, now).ok()?.probed(is_ready).write()))
}

fn silence(node: &Key, is_silent: bool) -> (&'static str, Write) {
    let patch = json!({"metadata": {"annotations": {SILENT_ANNOTATION: is_silent.then_some("")}}});
    ("kubelet", Write::patch(node, Patch::Merge(patch)))
}

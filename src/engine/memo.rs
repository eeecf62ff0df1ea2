//! Sharing work between the forks of one simulation, for as long as they have the same history.
//!
//! A plan follows from the store and from what its reconciler has been told, and the server's answer from the store and
//! the write. Most runs of an exploration repeat much of an earlier one, and so look both up. Debug builds check each.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::agenda::Task;
use super::{Engine, Observer, Plan};
use crate::api::{Outcome, Server, Write};
use crate::object::{Map, Object, Set, Text, Time};
use crate::trace::{Event, Fact, Origin};

/// How much is remembered, in bytes of JSON. With views and writes it takes about twice as much memory.
const MAX_BYTES: usize = 32 << 20;

/// What an entry without an object counts for.
const ENTRY_BYTES: usize = 64;

/// One fork's place in what all have done. The default is that of a run which shares nothing, or no longer does.
#[derive(Clone, Default)]
pub(super) struct Memo(Option<Place>);

#[derive(Clone)]
struct Place {
    shared: Arc<Mutex<Shared>>,
    history: History,
    timeline: Timeline,
    /// For each worker, until it may know something that the history does not tell.
    told: Vec<Option<Told>>,
}

#[derive(Default)]
struct Shared {
    /// A tree of facts, whose root is first.
    states: Vec<State>,
    /// A timeline, and the time of the next event, with the history that it leads to.
    timelines: Set<(Timeline, Time, History)>,
    plans: Map<(Timeline, Told, Task, Time), Plan>,
    /// What a reconciler had been told, and then the answer to a write for this task, at this time.
    tellings: Set<(Told, Task, AnswerId, Time)>,
    room: Room,
}

/// What is left of [`MAX_BYTES`]. Without any, a fork shares only until it does something new.
#[derive(Default)]
struct Room(usize);

/// What forks have done after one history.
#[derive(Default)]
struct State {
    sequels: Vec<(Origin, Fact, History)>,
    answers: Vec<(Request, Outcome)>,
}

/// A write, with all else that its outcome depends on beside the store.
#[derive(Clone, PartialEq)]
struct Request {
    /// The server knows only whole seconds.
    second: Time,
    sender: Sender,
    write: Write,
}

#[derive(Clone, PartialEq)]
pub(super) enum Sender {
    Driver(&'static str),
    Client(Text),
}

/// All the facts so far, and so the store, as a position in [`Shared::states`].
type History = usize;

/// A history with the time of each fact, as the position of the last in [`Shared::timelines`].
type Timeline = Option<usize>;

/// All the outcomes that a reconciler has learnt, as the position of the last in [`Shared::tellings`].
type Told = Option<usize>;

/// A history, and a position in its [`State::answers`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct AnswerId(History, usize);

impl<O: Observer> Engine<O> {
    /// From now on its forks look up what another has worked out in the same state.
    ///
    /// A user's reconcilers are what is being tested, so they make all their plans.
    pub(crate) fn share_work(&mut self) {
        let shared = Shared { states: vec![State::default()], room: Room(MAX_BYTES), ..Shared::default() };
        let told = self.workers.iter().map(|worker| worker.is_built_in.then_some(None)).collect();
        self.memo = Memo(Some(Place { shared: Arc::new(shared.into()), history: 0, timeline: None, told }));
    }

    /// The same number in forks whose stores have had the same history, as far as that is known.
    pub(crate) fn shared_history(&self) -> Option<usize> {
        Some(self.memo.0.as_ref()?.history)
    }

    /// The server's answer to `write`, which another fork may have had already. The caller commits its facts.
    pub(super) fn answer_to(&mut self, write: &Write, sender: Sender) -> (Outcome, Option<AnswerId>) {
        let request = Request { second: self.now.whole_seconds(), sender, write: write.clone() };
        let handle = |server: &mut Server| match &request.sender {
            Sender::Driver(name) => server.handle_driver(&self.store, write, name, self.now),
            Sender::Client(name) => server.handle(&self.store, write, name, self.now),
        };
        let Some((id, known)) = self.memo.answer(&request) else {
            let outcome = handle(&mut self.server);
            let id = self.memo.keep_answer(request, &outcome);
            return (outcome, id);
        };
        debug_assert_eq!(
            handle(&mut self.server.clone()).map(|own| own.facts).ok(),
            known.clone().map(|known| known.facts).ok(),
            "the same write has the same outcome in the same state"
        );
        (known.inspect(|reply| self.server.count_creation(write, reply)), Some(id))
    }
}

impl Memo {
    /// Moves past `event`. Returns it with the object of an earlier fork, which has been decoded already.
    pub fn follow(&mut self, event: &Event) -> Option<Event> {
        let mut place = self.0.take()?;
        let mut shared = lock(&place.shared);
        let (history, known) = shared.after(place.history, event)?;
        let Shared { timelines, room, .. } = &mut *shared;
        place.timeline = Some(room.number(timelines, (place.timeline, event.time, history))?);
        place.history = history;
        drop(shared);
        self.0 = Some(place);
        known.map(|fact| Event { fact, ..event.clone() })
    }

    /// From now on `worker` makes all its plans itself.
    pub fn leave_out(&mut self, worker: usize) {
        self.0.iter_mut().for_each(|place| place.told[worker] = None);
    }

    pub fn plan(&self, task: &Task, now: Time) -> Option<Plan> {
        let Place { shared, timeline, told, .. } = self.0.as_ref()?;
        lock(shared).plans.get(&(*timeline, told[task.worker]?, task.clone(), now)).cloned()
    }

    pub fn keep_plan(&self, task: &Task, now: Time, plan: &Plan) {
        if let Some(Place { shared, timeline, told, .. }) = &self.0
            && let (Some(told), mut shared) = (told[task.worker], lock(shared))
            && shared.room.take(None).is_some()
        {
            shared.plans.insert((*timeline, told, task.clone(), now), plan.clone());
        }
    }

    fn answer(&self, request: &Request) -> Option<(AnswerId, Outcome)> {
        let Place { shared, history, .. } = self.0.as_ref()?;
        let answers = &lock(shared).states[*history].answers;
        let index = answers.iter().position(|(known, _)| known == request)?;
        Some((AnswerId(*history, index), answers[index].1.clone()))
    }

    fn keep_answer(&self, request: Request, outcome: &Outcome) -> Option<AnswerId> {
        let Place { shared, history, .. } = self.0.as_ref()?;
        let mut shared = lock(shared);
        shared.room.take(outcome.as_ref().ok().map(|reply| &reply.object))?;
        let answers = &mut shared.states[*history].answers;
        answers.push((request, outcome.clone()));
        Some(AnswerId(*history, answers.len() - 1))
    }

    /// Notes that the reconciler of `task` learns an `answer`, which is `None` if no other fork can have it.
    pub fn tell(&mut self, task: &Task, answer: Option<AnswerId>, now: Time) {
        let Some(Place { shared, told, .. }) = &mut self.0 else { return };
        let telling = told[task.worker].zip(answer).map(|(told, answer)| (told, task.clone(), answer, now));
        let Shared { tellings, room, .. } = &mut *lock(shared);
        told[task.worker] = telling.and_then(|telling| room.number(tellings, telling)).map(Some);
    }
}

impl Shared {
    /// Where an event leads from `history`, and the equal of its fact if that is known.
    /// `None` if the fork is to go on by itself.
    fn after(&mut self, history: History, Event { origin, fact, .. }: &Event) -> Option<(History, Option<Fact>)> {
        if let Some((_, known, next)) =
            self.states[history].sequels.iter().find(|(by, known, _)| by == origin && known == fact)
        {
            return Some((*next, Some(known.clone())));
        }
        self.room.take(fact.object())?;
        let (next, sequels) = (self.states.len(), &mut self.states[history].sequels);
        sequels.push((*origin, fact.clone(), next));
        // Most branches are taken only once. So the first fork just marks one, and the second records what follows.
        let goes_on = sequels.len() == 1;
        self.states.push(State::default());
        goes_on.then_some((next, None))
    }
}

impl Room {
    /// Makes room for an entry with this `object`, if there is any left.
    fn take(&mut self, object: Option<&Object>) -> Option<()> {
        self.0.checked_sub(object.map_or(ENTRY_BYTES, |object| object.text().len())).map(|left| self.0 = left)
    }

    /// The position of `entry` in `set`, to which it is added if there is room.
    fn number<T: Hash + Eq>(&mut self, set: &mut Set<T>, entry: T) -> Option<usize> {
        set.get_index_of(&entry).or_else(|| self.take(None).map(|()| set.insert_full(entry).0))
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

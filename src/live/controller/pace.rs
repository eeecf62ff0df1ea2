//! How long the program has to be silent before it counts as done. Sleeping threads do not tell that, as they may
//! sleep for a rate limiter or a retry.

use std::time::{Duration, Instant};

use crate::object::{Cluster, Key, Kind, Set};

/// After a start, and until a refused write has been made good, the quiet time is this many times as long. Informers poll for their caches to be
/// filled, and work queues back off.
const CAUTION: u32 = 3;

/// How long the program gets for what it is likely to do, and need not: to try again a write that a fault struck,
/// or to open its first watch.
const LIKELY_WITHIN: Duration = Duration::from_secs(2);

pub(super) struct Pace {
    quiet_time: Duration,
    /// The silence that is needed now. It is zero once the program has come to rest.
    needed: Duration,
    /// Since when it has been asleep, with nothing sent to it or by it.
    silent_since: Option<Instant>,
    /// When that last was.
    pub last_active: Instant,
    /// The objects whose last write was refused.
    refused: Set<Key>,
    owes_retry: bool,
    /// The kinds that it will watch again, after a restart or an expired watch. `None` before its first watch.
    owed_watches: Option<Set<(Cluster, Kind)>>,
}

impl Pace {
    pub fn new(quiet_time: Duration) -> Self {
        let (needed, last_active) = (Duration::ZERO, Instant::now());
        Self {
            quiet_time,
            needed,
            silent_since: None,
            last_active,
            refused: Set::default(),
            owes_retry: false,
            owed_watches: None,
        }
    }

    pub fn is_at_rest(&self) -> bool {
        self.needed.is_zero()
    }

    /// Something was sent to it or by it.
    pub fn stir(&mut self) {
        (self.needed, self.silent_since) = (self.needed.max(self.quiet_time), None);
        self.last_active = Instant::now();
    }

    /// As `stir`, where it may take its time to go on.
    pub fn stir_with_caution(&mut self) {
        self.needed = self.quiet_time * CAUTION;
        self.stir();
    }

    pub fn wrote(&mut self, key: &Key, was_refused: bool, was_struck: bool) {
        self.owes_retry = was_struck;
        if was_refused {
            self.refused.insert(key.clone());
        } else {
            self.refused.swap_remove(key);
        }
        self.stir();
    }

    pub fn expect_watches(&mut self, places: impl IntoIterator<Item = (Cluster, Kind)>) {
        for place in places {
            self.owed_watches.get_or_insert_default().insert(place);
            self.stir_with_caution();
        }
    }

    pub fn watches(&mut self, place: (Cluster, Kind)) {
        self.owed_watches.get_or_insert_default().swap_remove(&place);
    }

    /// Notes that it is asleep, and returns how much longer it has to stay silent. At zero it has come to rest.
    pub fn silence_to_go(&mut self) -> Duration {
        let owed = match &self.owed_watches {
            // client-go backs off for up to 1.6s before it lists again, and twice that the next time.
            Some(places) if !places.is_empty() => 2 * LIKELY_WITHIN,
            Some(_) if !self.owes_retry => Duration::ZERO,
            _ => LIKELY_WITHIN,
        };
        let silence = self.silent_since.get_or_insert_with(Instant::now).elapsed();
        let back_off = if self.refused.is_empty() { Duration::ZERO } else { self.quiet_time * CAUTION };
        let to_go = self.needed.max(back_off).max(owed).saturating_sub(silence);
        if to_go.is_zero() {
            self.refused.clear();
            (self.needed, self.owes_retry, self.owed_watches) = (Duration::ZERO, false, Some(Set::default()));
        }
        to_go
    }
}

//! Randomness that depends only on the seed, its purpose and its object.

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use sha2::{Digest, Sha256};

use crate::object::Key;

/// Kubernetes leaves out vowels and look-alikes, so that no generated name spells a word.
const NAME_ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";

/// A stream of random numbers: ChaCha8, keyed by the SHA-256 of what it is for.
///
/// Snapshots hold what is drawn, so nothing here may change. That is also why no range
/// comes from `rand`'s distributions, which are free to change between releases.
pub(crate) struct SeededRandom(ChaCha8Rng);

impl SeededRandom {
    pub fn new(seed: u64, purpose: &str, key: &Key, earlier_creations: u64) -> Self {
        let mut hash = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(earlier_creations.to_le_bytes());
        let kind = key.kind();
        for part in [purpose, key.cluster().name(), kind.group(), kind.name(), key.namespace(), key.name()] {
            hash = hash.chain_update(part).chain_update([0]);
        }
        Self(ChaCha8Rng::from_seed(hash.finalize().into()))
    }

    pub fn next(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.next() % limit
    }

    /// One of `items`, which must not be empty.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len() as u64) as usize]
    }

    /// The random ending of a generated name.
    pub fn name(&mut self, length: usize) -> String {
        (0..length).map(|_| char::from(*self.pick(NAME_ALPHABET))).collect()
    }

    /// A version 4 UUID.
    pub fn uid(&mut self) -> String {
        let (high, low) = (self.next(), self.next());
        let version = 0x4000 | high & 0xfff;
        let variant = 0x8000 | low >> 50;
        format!("{:08x}-{:04x}-{version:04x}-{variant:04x}-{:012x}", high >> 32, high >> 16 & 0xffff, low << 16 >> 16)
    }
}

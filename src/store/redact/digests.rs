//! Placeholders for a recorder, which runs too long to remember every value.

use sha2::{Digest, Sha256};

use super::Redaction;
use super::placeholders::{Place, Placeholders};
use super::rewrite::Rewriter;
use crate::error::Result;
use crate::object::Object;

/// Hides values behind digests. Without the key, which no trace holds, nobody can try a guess against one.
#[derive(Clone)]
pub(crate) struct Digests {
    keyed: Sha256,
}

impl Digests {
    pub fn new(key: &[u8]) -> Self {
        Self { keyed: Sha256::new_with_prefix(Sha256::digest(key)) }
    }

    /// A ConfigMap or Secret with a digest in place of each value.
    pub fn hide(&self, object: &Object) -> Result<Object> {
        Rewriter::rewrite(object, Redaction::Configuration, &mut self.clone())
    }
}

impl Placeholders for Digests {
    fn placeholder(&mut self, place: Place<'_>, value: &str) -> String {
        // Cut short, it cannot be extended to that of a longer value.
        let digest = place.hashed(self.keyed.clone()).chain_update(value).finalize();
        format!("<hidden {}>", digest[..8].iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    }
}

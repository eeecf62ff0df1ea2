//! Hiding what may be secret, in the events themselves, so that nothing that reads them has to think of it.
//!
//! Of a Secret only what is known to be harmless is kept: its identity, type and labels, and the names of its keys and
//! annotations. Every other value gives way to a placeholder, which changes when the value does.

#[cfg(feature = "live")]
mod digests;
mod messages;
mod placeholders;
mod rewrite;

use std::sync::{Arc, Mutex, PoisonError};

#[cfg(feature = "live")]
pub(crate) use digests::Digests;
use placeholders::Numbers;
pub(crate) use placeholders::is_placeholder;
use rewrite::Rewriter;

use crate::error::Result;
use crate::object::Object;
#[cfg(feature = "live")]
use crate::object::tree::{LAST_APPLIED, Tree, annotation};
use crate::trace::Fact;

/// How much is hidden.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Redaction {
    /// Secrets, tokens, and text that quotes a Secret. No command that explains a trace shows these.
    Secrets,
    /// Also the places where people put secrets by mistake: ConfigMaps, environment values, probes' headers, and
    /// the copies that deploy tools keep of a manifest.
    Configuration,
}

impl Redaction {
    /// Whether the contents of a `kind` are hidden.
    fn hides(self, kind: &str) -> bool {
        matches!(kind, "Secret" | "TokenRequest" | "TokenReview")
            || (self == Self::Configuration && kind == "ConfigMap")
    }
}

/// Redacts events. Its clones give a value the same placeholder, so that two replays of one trace can be compared.
#[derive(Clone)]
pub(crate) struct Redactor {
    redaction: Redaction,
    numbers: Arc<Mutex<Numbers>>,
}

impl Redactor {
    pub fn new(redaction: Redaction) -> Self {
        Self { redaction, numbers: Arc::default() }
    }

    pub fn redact(&self, fact: &mut Fact) -> Result<()> {
        match fact {
            Fact::Added(object) | Fact::Modified(object) | Fact::Deleted(object) if self.may_change(object) => {
                let mut numbers = self.numbers.lock().unwrap_or_else(PoisonError::into_inner);
                *object = Rewriter::rewrite(object, self.redaction, &mut *numbers)?;
            }
            Fact::Refused { key, verb, code, message } => {
                let may_quote = self.redaction.hides(key.kind().name())
                    || verb.ends_with(" token")
                    || messages::quotes_a_secret(message)
                    || (self.redaction == Redaction::Configuration && messages::may_quote_the_request(*code));
                if may_quote {
                    *message = messages::harmless_part(message).into();
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A quick test that spares most objects a second reading.
    fn may_change(&self, object: &Object) -> bool {
        self.redaction == Redaction::Configuration
            || self.redaction.hides(object.kind().name())
            || messages::mentions_a_secret(&object.text())
    }
}

/// `object`, without its data and the copies that kubectl and kapp keep of it, if it is a Secret.
/// Clients cannot decode a placeholder, so this is what they are served.
#[cfg(feature = "live")]
pub(crate) fn without_secret_data(object: Object) -> Result<Object> {
    if object.kind() != crate::object::Kind::SECRET {
        return Ok(object);
    }
    let mut tree = object.tree();
    for path in ["/data", "/stringData", &annotation(LAST_APPLIED), &annotation("kapp.k14s.io/original")] {
        tree.remove(path);
    }
    object.with_tree(&tree)
}

//! No webhook is ever called. Whoever registers one is told so, and so is a server's client whose write one would see.

use serde::Deserialize;

use super::matching::Criteria;
use super::{Attempt, Plugin};
use crate::api::{Refusal, Request};
use crate::object::views::nullable;
use crate::object::{Kind, Object, Text};

pub(super) const CONFIGURATIONS: [Kind; 2] =
    [Kind::MUTATING_WEBHOOK_CONFIGURATION, Kind::VALIDATING_WEBHOOK_CONFIGURATION];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Configuration {
    #[serde(deserialize_with = "nullable")]
    webhooks: Vec<Webhook>,
}

#[derive(Deserialize)]
struct Webhook {
    #[serde(default)]
    name: Text,
    #[serde(flatten)]
    criteria: Criteria,
}

pub(super) struct Webhooks;

impl Plugin for Webhooks {
    fn validate(&self, request: &Request<'_>, attempt: &mut Attempt<'_>) -> Result<(), Refusal> {
        if CONFIGURATIONS.contains(&attempt.key.kind()) {
            let registered = attempt.new.into_iter().flat_map(|(configuration, _)| uncalled_webhooks(configuration));
            registered.for_each(|warning| request.warnings.add(warning));
            return Ok(());
        }
        // A scenario has been told once. A client may not be the one that registered the webhook.
        if request.authenticated.is_none() {
            return Ok(());
        }
        let all = CONFIGURATIONS.into_iter().flat_map(|kind| request.all(kind)).flat_map(webhooks);
        for webhook in all.filter(|it| !it.criteria.resource_rules.is_empty() && it.criteria.are_met(request, attempt))
        {
            request.warnings.add(warning(webhook));
        }
        Ok(())
    }
}

/// A warning for each webhook that `object` registers, if it is a configuration.
pub(crate) fn uncalled_webhooks(object: &Object) -> impl Iterator<Item = String> {
    CONFIGURATIONS.contains(&object.kind()).then_some(object).into_iter().flat_map(webhooks).map(warning)
}

fn webhooks(configuration: &Object) -> &[Webhook] {
    configuration.view::<Configuration>().map_or(&[], |configuration| &configuration.webhooks)
}

fn warning(webhook: &Webhook) -> String {
    format!(
        "kreplay does not call admission webhook {:?}, which may change or refuse writes in a real cluster",
        webhook.name
    )
}

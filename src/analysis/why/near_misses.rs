//! Why a Service selects nothing.

use crate::analysis::some_of;
use crate::object::{Key, Kind, Map, Selector};
use crate::store::{Query, Store};

/// The pods that a Service nearly selects: by one wrong label, or in another namespace.
pub(super) fn near_misses(service: &Key, selector: &Selector, store: &Store) -> Vec<String> {
    let mut misses = Map::<(usize, String), Vec<&str>>::default();
    for pod in store.select(service.cluster(), Kind::POD, Query::All) {
        let mut wrong = selector.exact().iter().filter(|(key, value)| pod.labels().get(key) != Some(value));
        let miss = match (wrong.next(), wrong.next(), pod.key().namespace() == service.namespace()) {
            (None, _, false) => Some((0, format!("match, but in the namespace {}", pod.key().namespace()))),
            (Some((key, wanted)), None, true) => match pod.labels().get(key) {
                Some(value) => {
                    Some((strsim::levenshtein(value, wanted), format!("have {key}={value}, not {key}={wanted}")))
                        .filter(|(distance, _)| {
                            *distance <= wanted.len().div_ceil(3) || selector.exact().iter().count() > 1
                        })
                }
                None => (selector.exact().iter().count() > 1).then(|| (1, format!("lack only {key}={wanted}"))),
            },
            _ => None,
        };
        miss.into_iter().for_each(|miss| misses.entry(miss).or_default().push(pod.name()));
    }
    misses.sort_keys();
    misses.into_iter().take(3).map(|((_, how), pods)| format!("near miss: {} {how}", some_of(pods, 2))).collect()
}

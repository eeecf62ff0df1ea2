//! Matching objects against partial ones.

use serde_json::Value;

use crate::analysis::counted;
use crate::display::shortened;

/// How much of a value a failure shows, in characters.
const MAX_SHOWN: usize = 1500;

/// Whether every object matches `pattern`, since it is nothing but maps.
pub(super) fn is_vacuous(pattern: &Value) -> bool {
    pattern.as_object().is_some_and(|fields| fields.values().all(is_vacuous))
}

/// `value` as a failure shows it.
pub(super) fn shown(value: &Value) -> String {
    if value.is_null() { "absent".into() } else { shortened(value.to_string(), MAX_SHOWN) }
}

/// Where `actual` first departs from `pattern`.
///
/// A map may have more keys than its pattern. A list must have as many items, in any order. Null
/// stands for a field that is absent, and so does an empty list.
pub(super) fn mismatch(pattern: &Value, actual: &Value, path: &str) -> Option<String> {
    let differs = || format!("{} is {}, not {pattern}", if path.is_empty() { "it" } else { &path[1..] }, shown(actual));
    match (pattern, actual) {
        (Value::Object(fields), Value::Object(_) | Value::Null) => {
            fields.iter().find_map(|(key, pattern)| mismatch(pattern, &actual[key], &format!("{path}.{key}")))
        }
        (Value::Array(patterns), Value::Null) => (!patterns.is_empty()).then(differs),
        (Value::Array(patterns), Value::Array(items)) => match (&patterns[..], &items[..]) {
            ([pattern], [item]) => mismatch(pattern, item, &format!("{path}[0]")),
            _ if patterns.len() != items.len() => {
                let has = counted(items.len() as u64, "item");
                Some(format!("{} has {has}, not {}: {}", path.trim_start_matches('.'), patterns.len(), shown(actual)))
            }
            _ => (!pair_up(patterns, items)).then(differs),
        },
        _ => (pattern != actual).then(differs),
    }
}

/// Whether each pattern can have an item of its own: a bipartite matching, by augmenting paths.
fn pair_up(patterns: &[Value], items: &[Value]) -> bool {
    fn place(pattern: usize, fits: &[Vec<usize>], holders: &mut [Option<usize>], tried: &mut [bool]) -> bool {
        fits[pattern].iter().any(|&item| {
            let is_free = !std::mem::replace(&mut tried[item], true)
                && holders[item].is_none_or(|holder| place(holder, fits, holders, tried));
            if is_free {
                holders[item] = Some(pattern);
            }
            is_free
        })
    }
    let fitting = |pattern| (0..items.len()).filter(|item| mismatch(pattern, &items[*item], "").is_none()).collect();
    let fits: Vec<Vec<usize>> = patterns.iter().map(fitting).collect();
    let mut holders = vec![None; items.len()];
    (0..patterns.len()).all(|pattern| place(pattern, &fits, &mut holders, &mut vec![false; items.len()]))
}

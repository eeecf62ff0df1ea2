//! Lists and sets.

use std::cmp::Ordering;
use std::sync::Arc;

use cel::objects::{Key, Map};
use cel::{Env, Value};

use super::{Called, Native};
use crate::expression::budget::{VALUE_COST, spend};

/// A list's items with their indexes, or a map's entries in the order of their keys.
pub(in crate::expression) const PAIRS: &str = "@pairs";
pub(in crate::expression) const FROM_PAIRS: &str = "@fromPairs";

type List = Vec<Value>;

pub(super) fn declare(env: &mut Env) {
    declare!(env, method "isSorted", |items: List| Ok(items.is_sorted()));
    declare!(env, method "sum", |items: List| sum(items));
    declare!(env, method "min", |items: List| extreme(items, Ordering::Less));
    declare!(env, method "max", |items: List| extreme(items, Ordering::Greater));
    declare!(env, method "indexOf", |items: List, item: Value| Ok(index(items.iter().position(|it| *it == item))));
    declare!(env, method "lastIndexOf", |items: List, item: Value| Ok(index(items.iter().rposition(|it| *it == item))));
    declare!(env, method "first", |items: List| Ok(items.first().cloned()));
    declare!(env, method "last", |items: List| Ok(items.last().cloned()));

    declare!(env, function "sets.contains", |a: List, b: List| Ok(count_in(&a, &b)? == b.len()));
    declare!(env, function "sets.intersects", |a: List, b: List| Ok(count_in(&a, &b)? > 0));
    declare!(env, function "sets.equivalent", |a: List, b: List| Ok(count_in(&a, &b)? == b.len() && count_in(&b, &a)? == a.len()));

    declare!(env, function PAIRS, |whole: Value| pairs(whole));
    declare!(env, function FROM_PAIRS, |pairs: List| from_pairs(pairs));
}

fn index(position: Option<usize>) -> i64 {
    position.map_or(-1, |position| position as i64)
}

fn sum(items: List) -> Called<Value> {
    if items.iter().any(|item| matches!(item, Value::String(_) | Value::Bytes(_) | Value::List(_))) {
        return Err("only numbers and durations have a sum".into());
    }
    let mut items = items.into_iter();
    let first = items.next().unwrap_or(Value::Int(0));
    Ok(items.try_fold(first, |sum, item| sum + item)?)
}

fn extreme(items: List, wanted: Ordering) -> Called<Value> {
    let better = |best: Value, item: Value| if item.partial_cmp(&best) == Some(wanted) { item } else { best };
    Ok(items.into_iter().reduce(better).ok_or("the list is empty")?)
}

/// How many of the `items` the `set` has.
fn count_in(set: &[Value], items: &[Value]) -> Called<usize> {
    spend(set.len() as u64 * items.len() as u64 * VALUE_COST / 8)?;
    Ok(items.iter().filter(|item| set.contains(item)).count())
}

fn pairs(whole: Value) -> Called<List> {
    let pair = |first: Value, second: &Value| Value::from(vec![first, second.clone()]);
    match whole {
        Value::List(items) => Ok((0..).zip(items.iter()).map(|(index, item)| pair(Value::Int(index), item)).collect()),
        Value::Map(map) => {
            let mut entries: Vec<_> = map.map.iter().collect();
            entries.sort_by_key(|(key, _)| *key);
            Ok(entries.into_iter().map(|(key, value)| pair(key.into(), value)).collect())
        }
        other => Err(format!("a {} has no items", other.type_of()).into()),
    }
}

fn from_pairs(pairs: List) -> Called<Value> {
    let entry = |pair: Value| {
        let [key, value] = List::from_cel(pair)?.try_into().ok()?;
        Some((TryInto::<Key>::try_into(key).ok()?, value))
    };
    Ok(Value::Map(Map { map: Arc::new(pairs.into_iter().filter_map(entry).collect()) }))
}

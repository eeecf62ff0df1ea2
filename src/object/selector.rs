//! Label selectors.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::shared::Shared;
use super::{Labels, Text};
use crate::error::{Error, Result};

/// A label selector. The default one matches everything.
///
/// It parses from kubectl's syntax (`app=cart,tier in (front, back),!canary`), and deserializes
/// from a `LabelSelector` or from the plain map that Services and ReplicationControllers use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector {
    exact: Labels,
    expressions: Vec<Expression>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
struct Expression {
    key: Text,
    operator: Operator,
    #[serde(default, deserialize_with = "super::views::nullable")]
    values: Vec<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Selector {
    /// Whether an object with these labels is selected.
    pub fn matches(&self, labels: &Labels) -> bool {
        labels.includes(&self.exact) && self.expressions.iter().all(|expression| expression.matches(labels))
    }

    /// Whether the selector asks for nothing.
    pub fn is_empty(&self) -> bool {
        self.exact.is_empty() && self.expressions.is_empty()
    }

    /// The labels that a selected object must have with exactly these values.
    pub fn exact(&self) -> &Labels {
        &self.exact
    }

    fn require(&mut self, requirement: &str) -> Option<()> {
        let (key, operator, values) = if let Some((key, value)) = requirement.split_once("!=") {
            (key, Operator::NotIn, vec![value])
        } else if let Some((key, value)) = requirement.split_once("==").or_else(|| requirement.split_once('=')) {
            (key, Operator::In, vec![value])
        } else if let Some((head, list)) = requirement.strip_suffix(')').and_then(|rest| rest.split_once('(')) {
            match head.trim().split_once(' ').map(|(key, word)| (key, word.trim()))? {
                (key, "in") => (key, Operator::In, list.split(',').collect()),
                (key, "notin") => (key, Operator::NotIn, list.split(',').collect()),
                _ => return None,
            }
        } else if let Some(key) = requirement.strip_prefix('!') {
            (key, Operator::DoesNotExist, vec![])
        } else {
            (requirement, Operator::Exists, vec![])
        };
        let key = key.trim();
        let values: Vec<Text> = values.into_iter().map(|value| value.trim().into()).collect();
        let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte));
        if key.is_empty() || !is_word(key) || !values.iter().all(|value| is_word(value)) {
            return None;
        }
        match &values[..] {
            [value] if operator == Operator::In && self.exact.get(key).is_none() => self.exact.insert(key, value),
            _ => self.expressions.push(Expression { key: key.into(), operator, values }),
        }
        Some(())
    }
}

impl Expression {
    fn matches(&self, labels: &Labels) -> bool {
        let value = labels.get(&self.key);
        let listed = || value.is_some_and(|value| self.values.iter().any(|listed| listed == value));
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
        }
    }
}

impl From<Labels> for Selector {
    fn from(exact: Labels) -> Self {
        Self { exact, expressions: Vec::new() }
    }
}

impl FromStr for Selector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut selector = Self::default();
        if text.trim().is_empty() {
            return Ok(selector);
        }
        let mut in_list = false;
        let is_separator = |character| {
            in_list = character == '(' || (in_list && character != ')');
            character == ',' && !in_list
        };
        for requirement in text.split(is_separator).map(str::trim) {
            selector.require(requirement).ok_or_else(|| {
                Error::new(format!("`{requirement}` is not a label requirement"))
                    .help("write `key=value`, `key!=value`, `key in (a,b)`, `key notin (a,b)`, `key` or `!key`")
            })?;
        }
        Ok(selector)
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exact = self.exact.iter().map(|(key, value)| format!("{key}={value}"));
        let expressions = self.expressions.iter().map(|Expression { key, operator, values }| match operator {
            Operator::In => format!("{key} in ({})", values.join(",")),
            Operator::NotIn => format!("{key} notin ({})", values.join(",")),
            Operator::Exists => key.to_string(),
            Operator::DoesNotExist => format!("!{key}"),
        });
        f.write_str(&exact.chain(expressions).collect::<Vec<_>>().join(","))
    }
}

impl<'de> Deserialize<'de> for Selector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let tree = Shared::<Value>::deserialize(deserializer)?;
        let (exact, expressions) = (&tree["matchLabels"], &tree["matchExpressions"]);
        let selector = if exact.is_object() || expressions.is_array() {
            Labels::deserialize(exact)
                .and_then(|exact| Ok(Self { exact, expressions: super::views::nullable(expressions)? }))
        } else {
            Labels::deserialize(&*tree).map(Self::from)
        };
        selector.map_err(de::Error::custom)
    }
}

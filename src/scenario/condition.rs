//! Conditions in CEL, the language of Kubernetes' own validation rules.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::pattern::shown;
use super::target::Target;
use super::yaml;
use crate::analysis::counted;
use crate::display::shortened;
use crate::error::{Error, Result};
use crate::expression::{CompileError, EvaluationError, Expression, MAX_SHOWN, Variables};
use crate::object::{Object, Set};

const SELF: &str = "self";
const OLD_SELF: &str = "oldSelf";

/// An expression, and the lists of objects that it names.
pub(super) struct Condition {
    expression: Expression,
    with: BTreeMap<String, Target>,
}

/// A condition whose lists have been looked up.
pub(super) struct Bound<'a> {
    expression: &'a Expression,
    variables: Variables<'static>,
    /// What each list holds, in words.
    lists: Vec<String>,
}

impl Condition {
    /// Refuses an expression that ignores what it is given, or uses what it is not.
    pub fn new(expression: Expression, with: BTreeMap<String, Target>, has_object: bool) -> Result<Self, String> {
        let uses_object = expression.uses(SELF) || expression.uses(OLD_SELF);
        if let Some(name) = with.keys().find(|name| [SELF, OLD_SELF].contains(&name.as_str())) {
            return Err(format!("`{name}` is taken; give the list another name"));
        }
        if let Some(name) = with.keys().find(|name| !expression.uses(name)) {
            return Err(format!("`with` names `{name}`, which `cel` does not use"));
        }
        match (has_object, uses_object) {
            (true, false) => Err("`cel` expects nothing of the `object`, which it knows as `self`".into()),
            (false, true) => Err("`cel` uses `self`, but there is no `object`".into()),
            (false, false) if with.is_empty() => Err("`cel` expects nothing; give it an `object` or `with`".into()),
            _ => Ok(Self { expression, with }),
        }
    }

    /// Whether it compares an object with its version before.
    pub fn is_about_changes(&self) -> bool {
        self.expression.uses(OLD_SELF)
    }

    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        self.with.values()
    }

    pub fn bind<'a>(&self, find: impl Fn(&Target) -> Result<Vec<&'a Object>>) -> Result<Bound<'_>> {
        let (mut variables, mut lists) = (Variables::default(), Vec::new());
        for (name, target) in &self.with {
            let objects = find(target)?;
            variables.bind(name, &objects.iter().map(|object| object.tree()).collect());
            lists.push(format!("{name} has {}", counted(objects.len() as u64, "object")));
        }
        Ok(Bound { expression: &self.expression, variables, lists })
    }
}

impl Bound<'_> {
    /// What the expression read, if it is false. One that cannot be evaluated is an error, and never just false.
    pub fn violation(&self, object: Option<&Object>, before: Option<&Object>) -> Result<Option<String>> {
        let mut scope = self.variables.inner();
        let trees: Vec<(&str, Value)> = [(SELF, object), (OLD_SELF, before)]
            .into_iter()
            .filter_map(|(name, object)| Some((name, object?.tree())))
            .collect();
        trees.iter().for_each(|(name, tree)| scope.bind(name, tree));

        let read = || {
            let fields = trees.iter().flat_map(|(name, tree)| fields_read(self.expression, name, tree));
            fields.chain(self.lists.iter().cloned()).collect::<Vec<_>>().join("; ")
        };
        let source = self.expression.source();
        let error = match self.expression.holds(&scope) {
            Ok(holds) => return Ok((!holds).then(|| format!("`{source}` is false: {}", read()))),
            Err(EvaluationError::TooCostly) => {
                return Err(Error::new(format!("`{}` costs more than the limit", shortened(source.into(), MAX_SHOWN)))
                    .note("an expression may build about 200 MB of values, or take about 3 million steps")
                    .help("narrow its lists with a selector, or split it into several expectations"));
            }
            Err(EvaluationError::NotBoolean(other)) => {
                Error::new(format!("`{source}` gives a {other}, not true or false"))
            }
            Err(EvaluationError::NoSuchKey(key)) => Error::new(format!("`{source}` reads `{key}`, which is absent"))
                .help("if it may be absent, test it with `has(a.b)` or read it as `a.?b.orValue(0)`"),
            Err(error) => Error::new(format!("`{source}` cannot be evaluated: {error}")),
        };
        Err(error.note(object.map_or_else(read, |object| format!("{}: {}", object.key(), read()))))
    }
}

/// The values of the paths such as `self.status.phase` that `expression` has for `variable`.
fn fields_read(expression: &Expression, variable: &str, tree: &Value) -> Set<String> {
    let paths = expression.source().split(|letter: char| !letter.is_alphanumeric() && !"._?".contains(letter));
    let describe = |path: &str| {
        let (mut value, mut reached) = (tree, variable.to_owned());
        for field in path.strip_prefix(variable)?.strip_prefix('.')?.split('.') {
            // Whatever follows a list or a scalar is a function.
            if value.is_object() {
                (value, reached) = (&value[field.trim_matches('?')], format!("{reached}.{field}"));
            }
        }
        Some(format!("{reached} is {}", shown(value)))
    };
    paths.filter_map(describe).collect()
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(source: &str) -> Result<Self> {
        Self::compile(source).map_err(|error| match error {
            CompileError::TooLong => Error::new(error).help("split it into several expectations"),
            CompileError::Syntax { .. } => Error::new(error),
        })
    }
}

impl<'de> Deserialize<'de> for Expression {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        yaml::parsed(deserializer)
    }
}

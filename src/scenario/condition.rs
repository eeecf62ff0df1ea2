//! Conditions in CEL, the language of Kubernetes' own validation rules.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use cel::{Context, Env, Program, extensions};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::cost::{self, Metered};
use super::pattern::shown;
use super::target::Target;
use super::yaml;
use crate::analysis::counted;
use crate::display::shortened;
use crate::error::{Error, Result};
use crate::object::{Object, Set};

const SELF: &str = "self";
const OLD_SELF: &str = "oldSelf";

/// Far more than anyone writes by hand. The parser has its own limit on nesting.
const MAX_SOURCE_BYTES: usize = 10_000;

/// The most that is shown of a text which may be huge.
const MAX_SHOWN: usize = 300;

static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib().with_optional_support(true);
    for extension in [extensions::strings, extensions::lists, extensions::math] {
        environment.add_extension(extension).expect("the standard extensions do not clash");
    }
    cost::declare(&mut environment);
    environment.into()
});

pub(super) struct Expression {
    source: String,
    program: Program,
    metered: Metered,
}

/// An expression, and the lists of objects that it names.
pub(super) struct Condition {
    expression: Expression,
    with: BTreeMap<String, Target>,
}

/// A condition whose lists have been looked up.
pub(super) struct Bound<'a> {
    expression: &'a Expression,
    context: Context<'static, 'static>,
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
        let (mut context, mut lists) = (Context::with_env(ENVIRONMENT.clone()), Vec::new());
        for (name, target) in &self.with {
            let objects = find(target)?;
            let items: Vec<cel::Value> = objects.iter().map(|object| to_cel(&object.tree())).collect();
            context.add_variable_from_value(name, items);
            lists.push(format!("{name} has {}", counted(objects.len() as u64, "object")));
        }
        Ok(Bound { expression: &self.expression, context, lists })
    }
}

impl Bound<'_> {
    /// What the expression read, if it is false. One that cannot be evaluated is an error, and never just false.
    pub fn violation(&self, object: Option<&Object>, before: Option<&Object>) -> Result<Option<String>> {
        let mut scope = self.context.new_inner_scope();
        let trees: Vec<(&str, Value)> = [(SELF, object), (OLD_SELF, before)]
            .into_iter()
            .filter_map(|(name, object)| Some((name, object?.tree())))
            .collect();
        trees.iter().for_each(|(name, tree)| scope.add_variable_from_value(*name, to_cel(tree)));

        let read = || {
            let fields = trees.iter().flat_map(|(name, tree)| self.expression.fields_read(name, tree));
            fields.chain(self.lists.iter().cloned()).collect::<Vec<_>>().join("; ")
        };
        let source = &self.expression.source;
        let Some(result) = self.expression.metered.evaluate(&scope) else {
            return Err(Error::new(format!("`{}` costs more than the limit", shortened(source.clone(), MAX_SHOWN)))
                .note("an expression may build about 200 MB of values, or take about 3 million steps")
                .help("narrow its lists with a selector, or split it into several expectations"));
        };
        let error = match result {
            Ok(cel::Value::Bool(holds)) => return Ok((!holds).then(|| format!("`{source}` is false: {}", read()))),
            Ok(other) => Error::new(format!("`{source}` gives a {}, not true or false", other.type_of())),
            Err(cel::ExecutionError::NoSuchKey(key)) => {
                Error::new(format!("`{source}` reads `{key}`, which is absent"))
                    .help("if it may be absent, test it with `has(a.b)` or read it as `a.?b.orValue(0)`")
            }
            Err(error) => {
                Error::new(format!("`{source}` cannot be evaluated: {}", shortened(error.to_string(), MAX_SHOWN)))
            }
        };
        Err(error.note(object.map_or_else(read, |object| format!("{}: {}", object.key(), read()))))
    }
}

impl Expression {
    fn uses(&self, variable: &str) -> bool {
        self.program.references().has_variable(variable)
    }

    /// The values of the paths such as `self.status.phase` that the source has for `variable`.
    fn fields_read(&self, variable: &str, tree: &Value) -> Set<String> {
        let paths = self.source.split(|letter: char| !letter.is_alphanumeric() && !"._?".contains(letter));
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
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(source: &str) -> Result<Self> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(Error::new(format!("this expression is longer than the limit of {MAX_SOURCE_BYTES} bytes"))
                .help("split it into several expectations"));
        }
        let program = ENVIRONMENT.compile(source).map_err(|errors| {
            let first = errors.errors.first().map(|error| format!(", near column {}: {}", error.pos.1, error.msg));
            Error::new(format!("this is no CEL expression{}", first.unwrap_or_default()))
        })?;
        let metered = Metered::new(program.expression().clone());
        Ok(Self { source: source.lines().map(str::trim).collect::<Vec<_>>().join(" "), program, metered })
    }
}

impl<'de> Deserialize<'de> for Expression {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        yaml::parsed(deserializer)
    }
}

/// The crate's own conversion makes positive numbers unsigned, to which CEL refuses to add `1`.
fn to_cel(tree: &Value) -> cel::Value {
    match tree {
        Value::Null => cel::Value::Null,
        Value::Bool(truth) => cel::Value::Bool(*truth),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| cel::Value::Float(number.as_f64().unwrap_or(f64::NAN)), cel::Value::Int)
        }
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(to_cel).collect::<Vec<_>>().into(),
        Value::Object(fields) => {
            let entries = fields.iter().map(|(key, value)| (key.as_str().into(), to_cel(value)));
            cel::Value::Map(cel::objects::Map { map: Arc::new(entries.collect()) })
        }
    }
}

//! CEL, the language of Kubernetes' validation rules and admission policies, and of a scenario's conditions.
//!
//! [Compile](Expression::compile) an expression once, [bind](Variables::bind) its variables, and evaluate it.

mod budget;
mod check;
mod cost;
mod functions;
mod pairs;
mod patterns;
mod values;

use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use budget::Memo;
pub(crate) use budget::{spend, with_one_budget};
use cel::objects::OptionalValue;
use cel::{Context, Env, ExecutionError, Program, extensions};
use cost::Metered;
pub(crate) use patterns::{check_pattern, is_match};
use serde_json::Value;

use crate::display::shortened;
use crate::object::schema::Schema;

/// Far more than anyone writes by hand. The parser has its own limit on nesting.
const MAX_SOURCE_BYTES: usize = 10_000;

/// The most that is shown of a text which may be huge.
pub(crate) const MAX_SHOWN: usize = 300;

static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib().with_optional_support(true);
    for extension in [extensions::strings, extensions::lists, extensions::math] {
        environment.add_extension(extension).expect("the standard extensions do not clash");
    }
    cost::declare(&mut environment);
    functions::declare(&mut environment);
    pairs::declare(&mut environment);
    environment.into()
});

pub(crate) struct Expression {
    source: String,
    program: Program,
    metered: Metered,
}

/// Why a text is no expression.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CompileError {
    #[error("this expression is longer than the limit of {MAX_SOURCE_BYTES} bytes")]
    TooLong,
    #[error("this is no CEL expression, near column {column}: {why}")]
    Syntax { column: isize, why: String },
}

/// Why an expression has no value.
#[derive(Debug, thiserror::Error)]
pub(crate) enum EvaluationError {
    #[error("operation cancelled: actual cost limit exceeded")]
    TooCostly,
    #[error("no such key: {0}")]
    NoSuchKey(String),
    /// It has the name of the type that it gives instead.
    #[error("the result is a {0}, not true or false")]
    NotBoolean(String),
    #[error("{0}")]
    Other(String),
}

/// The values that expressions can name.
pub(crate) struct Variables<'outer>(Context<'outer, 'static>);

impl Default for Variables<'_> {
    fn default() -> Self {
        Self(Context::with_env(ENVIRONMENT.clone()))
    }
}

impl Variables<'_> {
    pub fn bind(&mut self, name: &str, value: &Value) {
        self.0.add_variable_from_value(name, values::to_cel(value));
    }

    /// Binds a map with the value of each of `expressions`, which may use those before it. One that fails is left out,
    /// so that it is an error only where it is used.
    pub fn bind_results<'a>(&mut self, name: &str, expressions: impl IntoIterator<Item = (&'a str, &'a Expression)>) {
        let mut results = Vec::new();
        for (field, expression) in expressions {
            results.extend(expression.run(self).map(|value| (field.into(), value)));
            let map = cel::objects::Map { map: Arc::new(results.iter().cloned().collect()) };
            self.0.add_variable_from_value(name, cel::Value::Map(map));
        }
    }

    /// Binds a part of a custom resource, with the types and the names of fields that its `schema` gives it in CEL.
    pub fn bind_typed(&mut self, name: &str, value: &Value, schema: &Schema) {
        self.0.add_variable_from_value(name, values::to_typed_cel(value, schema));
    }

    /// As [`Variables::bind_typed`], as one of CEL's optional values.
    pub fn bind_optional(&mut self, name: &str, value: Option<&Value>, schema: &Schema) {
        let typed = value.map(|value| values::to_typed_cel(value, schema));
        let optional = typed.map_or_else(OptionalValue::none, OptionalValue::of);
        self.0.add_variable_from_value(name, cel::Value::Opaque(Arc::new(optional)));
    }

    /// A scope that has these variables without copying them, and can be given more.
    pub fn inner(&self) -> Variables<'_> {
        Variables(self.0.new_inner_scope())
    }
}

impl Expression {
    pub fn compile(source: &str) -> Result<Self, CompileError> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(CompileError::TooLong);
        }
        let program = ENVIRONMENT.compile(source).map_err(|errors| {
            let (column, why) = errors.errors.into_iter().next().map(|it| (it.pos.1, it.msg)).unwrap_or_default();
            CompileError::Syntax { column, why }
        })?;
        let metered = Metered::new(program.expression().clone());
        Ok(Self { source: source.lines().map(str::trim).collect::<Vec<_>>().join(" "), program, metered })
    }

    /// As [`Expression::compile`], for a source that comes again with every write. It draws on the budget.
    pub fn compiled(source: &str) -> Result<Rc<Self>, EvaluationError> {
        const COST_PER_BYTE: u64 = 400;
        thread_local!(static COMPILED: Memo<Expression> = Memo::keeping(1024));
        let compile = || Self::compile(source).map_err(|error| error.to_string());
        COMPILED.with(|memo| memo.get(source, (source.len() as u64 + 50) * COST_PER_BYTE, compile))
    }

    /// Its text, on one line.
    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn uses(&self, variable: &str) -> bool {
        self.program.references().has_variable(variable)
    }

    /// Whether it is true. One that cannot be evaluated is an error, and never just false.
    pub fn holds(&self, variables: &Variables<'_>) -> Result<bool, EvaluationError> {
        match self.run(variables)? {
            cel::Value::Bool(holds) => Ok(holds),
            other => Err(EvaluationError::NotBoolean(other.type_of().to_string())),
        }
    }

    /// Its value, which must be one that JSON has.
    pub fn evaluate(&self, variables: &Variables<'_>) -> Result<Value, EvaluationError> {
        values::from_cel(&self.run(variables)?)
    }

    fn run(&self, variables: &Variables<'_>) -> Result<cel::Value, EvaluationError> {
        self.metered.evaluate(&variables.0).ok_or(EvaluationError::TooCostly)?.map_err(|error| match error {
            ExecutionError::NoSuchKey(key) => EvaluationError::NoSuchKey(key.to_string()),
            other => EvaluationError::Other(shortened(other.to_string(), MAX_SHOWN)),
        })
    }
}

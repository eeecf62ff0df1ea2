//! A limit on what a CEL expression may cost. A short one can ask for any amount of memory and time.
//!
//! The interpreter counts nothing. So the expression is rewritten to pass each operand through a function that does.
//! The cost is about the bytes that it builds, and a sixteenth of those that it only reads.

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, ListExpr, operators};
use cel::common::functions::Function;
use cel::common::types::{CelBytes, CelList, CelMap, CelOptional, CelString, DYN_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Context, Env, ExecutionError, IdedExpr, ResolveResult};

use super::budget::{self, VALUE_COST};
use super::functions::MATCHES;

const READS_PER_COPY: u64 = 16;

// No source can spell a name with `@`.
const READ: &str = "@read";
const COPY: &str = "@copy";
const ITERATE: &str = "@iterate";
const MULTIPLY: &str = "@multiply";
pub(super) const ACCUMULATOR: &str = "@result";

/// What stands before the dot in `math.abs(x)`, and is no operand.
pub(super) const NAMESPACES: [&str; 7] = ["format", "ip", "lists", "math", "optional", "sets", "strings"];

/// The methods that cost the size of their target times that of one operand, which is counted from the target.
const PRODUCTS: [(&str, usize); 5] = [("distinct", 0), ("indexOf", 1), ("join", 1), ("lastIndexOf", 1), ("replace", 2)];

/// An expression that counts its cost, in an environment that has been given to [`declare`].
pub(super) struct Metered(IdedExpr);

pub(super) fn declare(environment: &mut Env) {
    let functions: [(&str, usize, Function); 4] =
        [(READ, 1, read), (COPY, 1, copy), (ITERATE, 1, iterate), (MULTIPLY, 2, multiply)];
    for (name, arity, function) in functions {
        environment
            .add_overload(name, name, (0..arity).map(|_| DYN_TYPE).collect(), function)
            .expect("the names are our own");
    }
}

impl Metered {
    pub fn new(mut expression: IdedExpr) -> Self {
        meter(&mut expression);
        Self(expression)
    }

    /// `None` if it passes the limit, even where `||` or `exists` would let an error go.
    pub fn evaluate(&self, context: &Context<'_, '_>) -> Option<ResolveResult> {
        budget::with_one_budget(|| Some(context.resolve(&self.0)).filter(|_| budget::spend(VALUE_COST).is_ok()))
    }
}

fn meter(expression: &mut IdedExpr) {
    match &mut expression.expr {
        Expr::Call(call) => {
            meter_operands(call);
            // The interpreter's own compiles its pattern at every call, and not as Go would.
            if call.func_name == "matches" {
                call.args.splice(..0, call.target.take().map(|target| *target));
                call.func_name = MATCHES.into();
            }
            if let Some(&(_, operand)) = PRODUCTS.iter().find(|(name, _)| *name == call.func_name)
                && call.target.is_some()
                && operand <= call.args.len()
            {
                *expression = with_product(std::mem::take(call), operand);
            }
        }
        Expr::Comprehension(comprehension) => {
            let ComprehensionExpr { iter_range, accu_init, loop_step, result, .. } = &mut **comprehension;
            charge(ITERATE, iter_range);
            charge(COPY, accu_init);
            [loop_step, result].into_iter().for_each(meter);
        }
        Expr::List(list) => list.elements.iter_mut().for_each(|element| charge(COPY, element)),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    [&mut entry.key, &mut entry.value].into_iter().for_each(|part| charge(COPY, part));
                }
            }
        }
        Expr::Select(select) => meter(&mut select.operand),
        // No struct is declared, so none is ever built.
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => {}
    }
}

fn meter_operands(call: &mut CallExpr) {
    let is_named =
        |operand: &IdedExpr, names: &[&str]| matches!(&operand.expr, Expr::Ident(it) if names.contains(&&**it));
    // The interpreter knows the steps of `map` and `all` by their shape, and is quadratic without that.
    let is_loop_step = call.args.iter().any(|operand| is_named(operand, &[ACCUMULATOR]));
    let target = call.target.as_deref_mut().filter(|target| !is_named(target, &NAMESPACES));
    for (index, operand) in target.into_iter().chain(&mut call.args).enumerate() {
        // A method's result has just been built, however little of it is then read.
        let is_built = matches!(&operand.expr, Expr::Call(inner) if inner.target.is_some());
        match call.func_name.as_str() {
            _ if is_loop_step => meter(operand),
            operators::INDEX | "size" if index == 0 && !is_built => meter(operand),
            operators::ADD => charge(COPY, operand),
            // Each character may become a value.
            "split" => charge(ITERATE, operand),
            _ => charge(READ, operand),
        }
    }
}

/// Makes `x` into `function(x)`.
fn charge(function: &str, operand: &mut IdedExpr) {
    meter(operand);
    *operand = call_of(function, vec![std::mem::take(operand)]);
}

/// `a.f(b)` as `@multiply(a, b).f(b)`, with `b` evaluated once.
fn with_product(mut call: CallExpr, operand: usize) -> IdedExpr {
    const FACTOR: &str = "@factor";
    let mut target = *call.target.take().unwrap_or_default();
    let factor = operand.checked_sub(1).map_or(&mut target, |index| &mut call.args[index]);
    let factor = std::mem::replace(factor, node(Expr::Ident(FACTOR.into())));
    call.target = Some(call_of(MULTIPLY, vec![target, node(Expr::Ident(FACTOR.into()))]).into());
    binding(FACTOR, factor, node(Expr::Call(call)))
}

/// `result`, in which `name` stands for `value`. A loop over nothing is how CEL binds a variable.
pub(super) fn binding(name: &str, value: IdedExpr, result: IdedExpr) -> IdedExpr {
    node(Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range: node(Expr::List(ListExpr::default())),
        accu_var: name.into(),
        accu_init: value,
        result,
        ..ComprehensionExpr::default()
    })))
}

pub(super) fn call_of(function: &str, args: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: function.into(), target: None, args }))
}

pub(super) fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

type Operands<'b, 'v> = Vec<CowVal<'b, 'v>>;
type Passed<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

fn read<'b, 'v>(operands: Operands<'b, 'v>) -> Passed<'b, 'v> {
    spend(operands, |operands| cost_of_reading(&operands[0]))
}

fn copy<'b, 'v>(operands: Operands<'b, 'v>) -> Passed<'b, 'v> {
    spend(operands, |operands| bytes(operands[0].as_ref()))
}

fn iterate<'b, 'v>(operands: Operands<'b, 'v>) -> Passed<'b, 'v> {
    spend(operands, |operands| cost_of_reading(&operands[0]) + size(&operands[0]) * VALUE_COST)
}

fn multiply<'b, 'v>(operands: Operands<'b, 'v>) -> Passed<'b, 'v> {
    spend(operands, |operands| size(&operands[0]).saturating_mul(size(&operands[1])))
}

/// Passes the first operand on, unless that costs too much.
fn spend<'b, 'v>(mut operands: Operands<'b, 'v>, cost: fn(&[CowVal<'b, 'v>]) -> u64) -> Passed<'b, 'v> {
    // Measuring an operand takes time too, so it is not done once the budget is gone.
    budget::spend(0)
        .and_then(|()| budget::spend(cost(&operands).max(VALUE_COST)))
        .map_err(|error| ExecutionError::InternalError(error.to_string()))?;
    Ok(operands.swap_remove(0))
}

/// An operand that is no variable, nor a part of one, has just been built.
fn cost_of_reading(operand: &CowVal<'_, '_>) -> u64 {
    bytes(operand.as_ref()) / if operand.is_owned() { 1 } else { READS_PER_COPY }
}

fn size(operand: &CowVal<'_, '_>) -> u64 {
    operand.as_sizer().map_or(0, |sizer| sizer.size().inner().unsigned_abs())
}

fn bytes(value: &dyn Val) -> u64 {
    let contents = if let Some(text) = value.downcast_ref::<CelString>() {
        text.inner().len() as u64
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        VALUE_COST * 2 + map.inner().iter().map(|(key, value)| bytes(key.inner()) + bytes(value.as_ref())).sum::<u64>()
    } else if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().map(|item| bytes(item.as_ref())).sum()
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.inner().map_or(0, bytes)
    } else {
        value.downcast_ref::<CelBytes>().map_or(0, |data| data.inner().len() as u64)
    };
    VALUE_COST + contents
}

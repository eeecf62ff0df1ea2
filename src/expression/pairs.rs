//! The macros with two variables, as in `list.all(index, item, ...)` and `map.all(key, value, ...)`.
//!
//! The interpreter's loops have one variable. So each becomes a loop over pairs, which its body takes apart.

use cel::common::ast::{ComprehensionExpr, Expr, ListExpr, LiteralValue, operators};
use cel::parser::Macro;
use cel::{Env, IdedExpr};

use super::cost::{ACCUMULATOR, binding, call_of, node};
use super::functions::{FROM_PAIRS, PAIRS};

const PAIR: &str = "@pair";

pub(super) fn declare(environment: &mut Env) {
    let transforms = ["transformList", "transformMap"].into_iter().flat_map(|name| [(name, 3), (name, 4)]);
    let tests = ["all", "exists", "existsOne", "exists_one"].map(|name| (name, 3));
    for (name, arity) in transforms.chain(tests) {
        let expander =
            Macro::receiver(name, arity, move |_, target, operands| Ok(expand(name, target.as_ref(), operands)));
        environment.add_macro(expander).expect("the standard macros have other numbers of operands");
    }
}

fn expand(name: &str, target: Option<&IdedExpr>, operands: &[IdedExpr]) -> Option<IdedExpr> {
    let [IdedExpr { expr: Expr::Ident(first), .. }, IdedExpr { expr: Expr::Ident(second), .. }, filter @ .., body] =
        operands
    else {
        return None;
    };
    let part = |index| call_of(operators::INDEX, vec![variable(PAIR), integer(index)]);
    let bound = |body: &IdedExpr| binding(first, part(0), binding(second, part(1), body.clone()));
    let pairs = call_of(PAIRS, vec![target?.clone()]);
    let (filter, body) = (filter.first().map(bound), bound(body));
    Some(match name {
        "all" => fold(pairs, truth(true), call_of(operators::LOGICAL_AND, vec![variable(ACCUMULATOR), body])),
        "exists" => fold(pairs, truth(false), call_of(operators::LOGICAL_OR, vec![variable(ACCUMULATOR), body])),
        "transformList" => collect(pairs, filter, body),
        "transformMap" => call_of(FROM_PAIRS, vec![collect(pairs, filter, list(vec![part(0), body]))]),
        _ => {
            call_of(operators::EQUALS, vec![call_of("size", vec![collect(pairs, Some(body), truth(true))]), integer(1)])
        }
    })
}

/// The list of `item` for each of the `pairs` that passes the `filter`.
fn collect(pairs: IdedExpr, filter: Option<IdedExpr>, item: IdedExpr) -> IdedExpr {
    let mut step = call_of(operators::ADD, vec![variable(ACCUMULATOR), list(vec![item])]);
    if let Some(filter) = filter {
        step = call_of(operators::CONDITIONAL, vec![filter, step, variable(ACCUMULATOR)]);
    }
    fold(pairs, list(Vec::new()), step)
}

fn fold(pairs: IdedExpr, start: IdedExpr, step: IdedExpr) -> IdedExpr {
    node(Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range: pairs,
        iter_var: PAIR.into(),
        iter_var2: None,
        accu_var: ACCUMULATOR.into(),
        accu_init: start,
        loop_cond: truth(true),
        loop_step: step,
        result: variable(ACCUMULATOR),
    })))
}

fn variable(name: &str) -> IdedExpr {
    node(Expr::Ident(name.into()))
}

fn integer(value: i64) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Int(value.into())))
}

fn truth(value: bool) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Boolean(value.into())))
}

fn list(items: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::List(ListExpr::new(items)))
}

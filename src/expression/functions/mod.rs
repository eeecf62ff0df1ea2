//! The functions that Kubernetes adds to CEL.

/// Declares a function or a method, from a closure over [`Native`] types that returns a [`Called`].
macro_rules! declare {
    ($environment:ident, $form:ident $name:expr, |$($operand:ident: $type:ty),*| $body:expr) => {{
        #[allow(unused_mut, unused_variables, reason = "some functions have no operands")]
        let function: cel::common::functions::Function = |operands| {
            let mut operands = operands.iter().map(|operand| cel::Value::try_from(operand.as_ref()).ok());
            let mut call = || -> $crate::expression::functions::Called<_> {
                $(let $operand: $type = operands.next().flatten().and_then(Native::from_cel).ok_or("no such overload")?;)*
                $body
            };
            $crate::expression::functions::answer($name, call())
        };
        $crate::expression::functions::$form($environment, $name, vec![$(<$type as Native>::cel_type()),*], function);
    }};
}

/// Makes a Rust type one of CEL's opaque types.
macro_rules! opaque {
    ($type:ty, $name:literal) => {
        impl cel::objects::Opaque for $type {
            fn runtime_type_name(&self) -> &str {
                $name
            }
        }

        impl Native for $type {
            fn cel_type() -> cel::common::types::Type {
                cel::common::types::Type::new_opaque_type($name)
            }

            fn from_cel(value: cel::Value) -> Option<Self> {
                let cel::Value::Opaque(opaque) = value else { return None };
                opaque.downcast_ref::<Self>().cloned()
            }

            fn into_cel(self) -> cel::Value {
                cel::Value::Opaque(std::sync::Arc::new(self))
            }
        }
    };
}

mod amounts;
mod collections;
mod network;
mod texts;

use std::sync::Arc;

use cel::common::functions::Function;
use cel::common::types::{BOOL_TYPE, DOUBLE_TYPE, DYN_TYPE, INT_TYPE, LIST_TYPE, OPTIONAL_TYPE, STRING_TYPE, Type};
use cel::common::value::{CowVal, Val};
use cel::objects::OptionalValue;
use cel::{Env, ExecutionError, Value};
pub(super) use collections::{FROM_PAIRS, PAIRS};
pub(super) use texts::MATCHES;

type Called<T> = Result<T, Box<dyn std::error::Error>>;

pub(super) fn declare(environment: &mut Env) {
    for declare in [amounts::declare, collections::declare, network::declare, texts::declare] {
        declare(environment);
    }
}

fn function(environment: &mut Env, name: &str, operands: Vec<Type>, function: Function) {
    environment.add_overload(name, &signature(name, &operands), operands, function).expect("no signature comes twice");
}

fn method(environment: &mut Env, name: &str, mut operands: Vec<Type>, function: Function) {
    let (signature, target) = (signature(&format!("method.{name}"), &operands), operands.remove(0));
    environment.add_member_overload(name, &signature, target, operands, function).expect("no signature comes twice");
}

fn signature(name: &str, operands: &[Type]) -> String {
    format!("kubernetes.{name}({})", operands.iter().map(Type::name).collect::<Vec<_>>().join(", "))
}

fn answer<'b, 'v>(name: &str, result: Called<impl Native>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let value = result.map_err(|error| ExecutionError::function_error(name, error))?;
    Ok(CowVal::Owned(Box::<dyn Val>::try_from(value.into_cel())?))
}

/// A Rust type that stands for one of CEL's.
trait Native: Sized {
    fn cel_type() -> Type;

    fn from_cel(value: Value) -> Option<Self>;

    fn into_cel(self) -> Value;
}

macro_rules! native {
    ($($type:ty: $cel_type:expr, $pattern:pat => $read:expr;)*) => {$(
        impl Native for $type {
            fn cel_type() -> Type {
                $cel_type
            }

            fn from_cel(value: Value) -> Option<Self> {
                if let $pattern = value { Some($read) } else { None }
            }

            fn into_cel(self) -> Value {
                self.into()
            }
        }
    )*};
}

native! {
    bool: BOOL_TYPE, Value::Bool(truth) => truth;
    i64: INT_TYPE, Value::Int(number) => number;
    f64: DOUBLE_TYPE, Value::Float(number) => number;
    String: STRING_TYPE, Value::String(text) => Arc::unwrap_or_clone(text);
    Vec<Value>: LIST_TYPE, Value::List(items) => Arc::unwrap_or_clone(items);
}

impl Native for Value {
    fn cel_type() -> Type {
        DYN_TYPE
    }

    fn from_cel(value: Value) -> Option<Self> {
        Some(value)
    }

    fn into_cel(self) -> Value {
        self
    }
}

impl<T: Native> Native for Option<T> {
    fn cel_type() -> Type {
        OPTIONAL_TYPE
    }

    fn from_cel(value: Value) -> Option<Self> {
        let optional: &OptionalValue = (&value).try_into().ok()?;
        Some(optional.value().cloned().and_then(T::from_cel))
    }

    fn into_cel(self) -> Value {
        Value::Opaque(Arc::new(self.map(T::into_cel).map_or_else(OptionalValue::none, OptionalValue::of)))
    }
}

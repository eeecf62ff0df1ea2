//! What can be told of an expression without running it: whether the variables and fields that it names exist.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, operators};

use super::Expression;
use super::cost::NAMESPACES;
use super::values::unescaped;
use crate::object::schema::Schema;

/// The names of types, and the first parts of those such as `google.protobuf.Duration`.
const TYPES: [&str; 15] = [
    "bool",
    "bytes",
    "double",
    "dyn",
    "google",
    "int",
    "kubernetes",
    "list",
    "map",
    "net",
    "null_type",
    "optional_type",
    "string",
    "type",
    "uint",
];

type Scope<'a> = Vec<(&'a str, &'a Schema)>;

impl Expression {
    /// Finds the first name that neither the `variables` nor their schemas have. Types are not compared.
    pub fn check_names<'a>(&'a self, variables: &[(&'a str, &'a Schema)]) -> Result<(), String> {
        schema_of(self.program.expression(), &mut variables.to_vec()).map(drop)
    }
}

fn schema_of<'a>(expression: &'a IdedExpr, scope: &mut Scope<'a>) -> Result<&'a Schema, String> {
    let operands: Vec<&IdedExpr> = match &expression.expr {
        Expr::Ident(name) => {
            return match scope.iter().rfind(|(variable, _)| variable == name) {
                Some((_, schema)) => Ok(schema),
                None if TYPES.contains(&name.as_str()) || NAMESPACES.contains(&name.as_str()) => Ok(Schema::any()),
                None => Err(format!("undeclared reference to '{name}'")),
            };
        }
        Expr::Select(select) => {
            let parent = schema_of(&select.operand, scope)?;
            return match parent.known_field(&unescaped(&select.field)) {
                None if parent.target().prunes => Err(format!("undefined field '{}'", select.field)),
                field => Ok(field.filter(|_| !select.test).unwrap_or(Schema::any())),
            };
        }
        Expr::Comprehension(each) => {
            let (range, outer) = (schema_of(&each.iter_range, scope)?, scope.len());
            schema_of(&each.accu_init, scope)?;
            scope.extend([(each.iter_var.as_str(), range.item()), (each.accu_var.as_str(), Schema::any())]);
            [&each.loop_step, &each.result].into_iter().try_for_each(|part| schema_of(part, scope).map(drop))?;
            scope.truncate(outer);
            Vec::new()
        }
        Expr::Call(call) => match &call.args[..] {
            [list, index] if call.func_name == operators::INDEX => {
                return schema_of(index, scope).and(schema_of(list, scope).map(Schema::item));
            }
            operands => call.target.as_deref().into_iter().chain(operands).collect(),
        },
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => (map.entries.iter())
            .flat_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
                EntryExpr::StructField(field) => vec![&field.value],
            })
            .collect(),
        Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Vec::new(),
    };
    operands.into_iter().try_for_each(|operand| schema_of(operand, scope).map(drop))?;
    Ok(Schema::any())
}

//! Protobuf bodies, which Go clients send for built-in kinds. Each becomes the JSON that Go would have sent instead.
//!
//! One decoder reads all kinds, by the numbers in `schema/kubernetes/protobuf.json`.

mod own_json;
mod problem;
mod table;
mod wire;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use problem::{Problem, Result, malformed};
use serde_json::{Map, Value};
use table::{Field, Shape};
use wire::{Fields, Wire};

use crate::display::shortened;
use crate::object::density::{MAP_BYTES, MAX_TREE_BYTES, VALUE_BYTES, tree_bytes};
use crate::object::json::MAX_DEPTH;

pub(super) const MEDIA_TYPE: &str = "application/vnd.kubernetes.protobuf";

const MAGIC: &[u8] = b"k8s\0";

/// A body is an envelope, whose first field names the kind and whose second has the object.
pub(super) fn decode(body: &[u8]) -> Result<Value> {
    let envelope = body.strip_prefix(MAGIC).ok_or_else(|| malformed("it does not begin with `k8s\\0`"))?;
    let [type_meta, object] = wire::pair(envelope)?;
    let [api_version, kind] = wire::pair(type_meta)?.map(String::from_utf8_lossy);
    if kind.is_empty() {
        return Err(malformed("it names no kind"));
    }
    let unknown = || Problem::UnknownKind(shortened(format!("{api_version} {kind}"), 200));
    let message = table::message_of(&api_version, &kind).ok_or_else(unknown)?;
    let mut fields = Map::from_iter([("apiVersion".into(), api_version.into()), ("kind".into(), kind.into())]);
    Decoder { room: MAX_TREE_BYTES }.fill(&mut fields, message, object, 1)?;
    Ok(fields.into())
}

struct Decoder {
    /// How much memory the tree may still take. Two bytes on the wire can stand for a map.
    room: usize,
}

impl Decoder {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.room = self.room.checked_sub(bytes).ok_or(Problem::TooDense)?;
        Ok(())
    }

    /// Adds the fields of a `message` to `fields`. Those of later releases, which the table lacks, are dropped.
    fn fill(&mut self, fields: &mut Map<String, Value>, message: &str, bytes: &[u8], depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(malformed(format!("it nests deeper than the limit of {MAX_DEPTH} levels")));
        }
        let known = table::fields_of(message);
        for entry in Fields(bytes) {
            let (number, wire) = entry?;
            let Some(field) = known.get(&number) else { continue };
            self.add(fields, field, wire, depth).map_err(|problem| match problem {
                Problem::Malformed(why) if depth == 1 && !field.name.is_empty() => {
                    malformed(format!("in {}: {why}", field.name))
                }
                other => other,
            })?;
        }
        Ok(())
    }

    fn add(&mut self, fields: &mut Map<String, Value>, field: &Field, wire: Wire<'_>, depth: usize) -> Result<()> {
        match field.shape {
            Shape::One if field.name.is_empty() => self.fill(fields, field.r#type, wire.bytes()?, depth)?,
            Shape::One => {
                let value = self.value(field.r#type, wire, depth)?;
                let is_zero = value == "" || value == 0 || value == false;
                if !(value.is_null() || field.omits_zero && is_zero) {
                    fields.insert(field.name.into(), value);
                }
            }
            Shape::List => {
                let list = fields.entry(field.name).or_insert_with(|| Value::Array(Vec::new()));
                match (field.r#type, wire) {
                    ("int32" | "int64", Wire::Bytes(mut packed)) => {
                        while !packed.is_empty() {
                            self.push(list, field.r#type, Wire::Varint(wire::varint(&mut packed)?), depth)?;
                        }
                    }
                    _ => self.push(list, field.r#type, wire, depth)?,
                }
            }
            Shape::Map | Shape::MapOfLists => {
                let [key, bytes] = wire::pair(wire.bytes()?)?;
                let mut value = Value::Array(Vec::new());
                if let Shape::Map = field.shape {
                    value = self.value(field.r#type, Wire::Bytes(bytes), depth + 1)?;
                } else {
                    Fields(bytes).try_for_each(|item| self.push(&mut value, field.r#type, item?.1, depth + 1))?;
                }
                self.spend(if fields.contains_key(field.name) { VALUE_BYTES } else { MAP_BYTES })?;
                // Indexing makes a map of the null.
                fields.entry(field.name).or_insert(Value::Null)[&*String::from_utf8_lossy(key)] = value;
            }
        }
        Ok(())
    }

    fn push(&mut self, list: &mut Value, r#type: &str, wire: Wire<'_>, depth: usize) -> Result<()> {
        let item = self.value(r#type, wire, depth + 1)?;
        list.as_array_mut().ok_or_else(|| malformed("a field is both a list and not"))?.push(item);
        Ok(())
    }

    /// One value, in a map or a list that lies at `depth`.
    fn value(&mut self, r#type: &str, wire: Wire<'_>, depth: usize) -> Result<Value> {
        self.spend(VALUE_BYTES)?;
        Ok(match (r#type, wire) {
            ("bool", Wire::Varint(number)) => (number != 0).into(),
            ("int32", Wire::Varint(number)) => (number as i32).into(),
            ("int64", Wire::Varint(number)) => (number as i64).into(),
            ("float64", Wire::Fixed64(bits)) => number(f64::from_bits(bits)),
            ("string", Wire::Bytes(bytes)) => String::from_utf8_lossy(bytes).into(),
            ("bytes", Wire::Bytes(bytes)) => STANDARD.encode(bytes).into(),
            (message, Wire::Bytes(bytes)) if own_json::holds_json(message) => self.embedded(wire::pair(bytes)?[0])?,
            (message, Wire::Bytes(bytes)) if message.contains('.') => {
                self.spend(MAP_BYTES)?;
                let mut fields = Map::new();
                self.fill(&mut fields, message, bytes, depth + 1)?;
                own_json::of(message, fields.into())?
            }
            (expected, _) => return Err(malformed(format!("a value is not encoded as {expected} is"))),
        })
    }

    /// JSON that is carried as its text.
    fn embedded(&mut self, bytes: &[u8]) -> Result<Value> {
        let text = str::from_utf8(bytes).map_err(malformed)?;
        self.spend(tree_bytes(text))?;
        if text.is_empty() { Ok(Value::Null) } else { serde_json::from_str(text).map_err(malformed) }
    }
}

/// Go writes a whole number without a fraction.
fn number(value: f64) -> Value {
    if value == (value as i64) as f64 { (value as i64).into() } else { value.into() }
}

//! The fields that a JSON body has twice, of which its tree keeps only the last.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::display::shortened;
use crate::object::{FieldPath, Set, Step, Text};

const MAX_NAMED: usize = 100;
const MAX_SHOWN: usize = 500;

/// What the server says of each. A body that is no JSON has none.
pub(super) fn complaints(body: &[u8]) -> Vec<String> {
    let mut found = Vec::new();
    let search = Search { path: FieldPath::ROOT, found: &mut found };
    search.deserialize(&mut serde_json::Deserializer::from_slice(body)).map_or(Vec::new(), |()| found)
}

struct Search<'a> {
    path: FieldPath<'a>,
    found: &'a mut Vec<String>,
}

impl<'de> DeserializeSeed<'de> for Search<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! pass_over {
    ($($visit:ident($($type:ty)?)),*) => {$(
        fn $visit<E: Error>(self $(, _: $type)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Search<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    pass_over!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let mut index = 0;
        while items.next_element_seed(Search { path: self.path.then(Step::Index(index)), found: self.found })?.is_some()
        {
            index += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let mut seen = Set::default();
        while let Some(name) = fields.next_key::<Text>()? {
            let path = self.path.then(Step::Field(&name));
            if seen.contains(&name) && self.found.len() < MAX_NAMED {
                self.found.push(format!("duplicate field {:?}", shortened(path.to_string(), MAX_SHOWN)));
            }
            fields.next_value_seed(Search { path, found: self.found })?;
            seen.insert(name);
        }
        Ok(())
    }
}

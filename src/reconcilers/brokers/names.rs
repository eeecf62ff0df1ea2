//! Turning a broker's IDs, which may be any text, into names of objects.

use md5::{Digest, Md5};

use crate::api::service_catalog::MAX_LENGTH;

/// How much of an overlong name stays in front of its hash.
const KEPT: usize = 30;

/// Writes whatever cannot stand in a name as its code point between two `z`s.
pub(super) fn escape(id: &str) -> String {
    let mut name = String::with_capacity(id.len());
    for (offset, character) in id.char_indices() {
        let is_inside = offset > 0 && offset + 1 < id.len();
        match character {
            'a'..='y' | '0'..='9' => name.push(character),
            '-' if is_inside && !name.ends_with('.') => name.push(character),
            '.' if is_inside && !name.ends_with(['.', '-']) => name.push(character),
            _ => name += &format!("z{:x}z", u32::from(character)),
        }
    }
    if name.len() <= MAX_LENGTH {
        return name;
    }
    let hash: String = Md5::digest(id).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{}-{hash}", name[..KEPT].trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::escape;

    /// Tested here, since admission refuses a catalog with so long an ID.
    #[test]
    fn an_overlong_name_ends_in_the_hash_of_the_id() {
        let id = "thisnameisreallyreallywaytoolonghowcouldanyonepossiblyreadthisplansname";
        assert_eq!(escape(id), "thisnameisreallyreallywaytoolo-3f54131bf8c96c7d946ee1d7a32136dd");
    }
}

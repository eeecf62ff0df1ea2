//! The limit on JSON that becomes a tree, which can take a hundred times the memory of its text.

/// The most memory that one object's tree may take. The largest that etcd stores by default needs about a quarter of it.
pub(crate) const MAX_TREE_BYTES: usize = 64 << 20;

/// What is said of JSON that is over the limit.
pub(crate) const TOO_DENSE: &str = "has more than the limit of about 90,000 maps or a million values";

// What `serde_json` allocates for each, roughly.
pub(crate) const MAP_BYTES: usize = 640;
const LIST_BYTES: usize = 128;
pub(crate) const VALUE_BYTES: usize = 64;

pub(crate) fn is_too_dense(json: &str) -> bool {
    json.len() > MAX_TREE_BYTES / MAP_BYTES && tree_bytes(json) > MAX_TREE_BYTES
}

/// About how much memory the tree of `json` takes.
pub(crate) fn tree_bytes(json: &str) -> usize {
    let (mut total, mut in_string, mut escaped) = (json.len(), false, false);
    for byte in json.bytes() {
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        total += match byte {
            b'{' if !in_string => MAP_BYTES,
            b'[' if !in_string => LIST_BYTES,
            b',' if !in_string => VALUE_BYTES,
            _ => 0,
        };
    }
    total
}

//! What the program must never do, whatever it is given: leak a secret, abort, or exit with 0 on a failure.

#[path = "../support/mod.rs"]
mod support;

mod memory;
mod output;
mod secrets;

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

//! Putting the page's markup, styles and scripts together with a report's data.

use std::io::{self, Write};

use crate::analysis::json::escape_in_strings;

macro_rules! files {
    ($($name:literal)*) => { &[$(include_str!(concat!("page/", $name))),*] };
}

const MARKUP: &str = include_str!("page/page.html");
const STYLES: &[&str] = files!("base.css" "problems.css" "timeline.css" "pane.css");

/// Each imports only from those before it. They become one module, so no two may declare the same name.
const MODULES: &[&str] = files!(
    "dom.js" "data.js" "time.js" "lanes.js" "problems.js" "view.js" "selection.js" "actions.js" "header.js"
    "problem-list.js" "notice-list.js" "axis.js" "track.js" "timeline.js" "diff.js" "contents.js" "pane.js"
    "controls.js" "gestures.js" "keys.js" "main.js"
);

/// Writes the page around `data`, which is JSON.
pub(super) fn write_page(out: &mut dyn Write, data: &str) -> io::Result<()> {
    let code = MODULES.iter().flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    let page = MARKUP.replacen("/* STYLE */", &STYLES.concat(), 1);
    let page = page.replacen("/* SCRIPT */", &code.collect::<Vec<_>>().join("\n"), 1);
    let (before, after) = page.split_once("\"DATA\"").expect("the markup has a place for the data");
    // With no `<` in it, nothing from the trace can end the element or open a comment.
    write!(out, "{before}{}{after}", escape_in_strings(data, |character| character == '<'))
}

//! Lets `serde_json` skip each line of a file, which is the least that a reader of JSON has to do.
//! `table.py` times it.

use std::error::Error;
use std::fs::File;
use std::io::{BufRead, BufReader};

use serde::de::IgnoredAny;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: skip-lines FILE")?;
    let (mut file, mut line) = (BufReader::with_capacity(256 << 10, File::open(path)?), Vec::new());
    while file.read_until(b'\n', &mut line)? > 0 {
        serde_json::from_slice::<IgnoredAny>(&line)?;
        line.clear();
    }
    Ok(())
}

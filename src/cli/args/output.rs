//! Text or JSON.

use std::io::{self, Write};

use clap::ValueEnum;
use serde::Serialize;

use crate::analysis::pretty_json;

#[derive(clap::Args)]
pub(in crate::cli) struct OutputArgs {
    /// What to print
    #[arg(short, long, value_name = "FORM", default_value = "text")]
    output: Form,
}

impl OutputArgs {
    pub fn write<J: Serialize>(
        &self,
        out: &mut dyn Write,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
        json: impl FnOnce() -> J,
    ) -> io::Result<()> {
        match self.output {
            Form::Text => text(out),
            Form::Json => write_json(out, &json()),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    Text,
    Json,
}

pub(in crate::cli) fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    writeln!(out, "{}", pretty_json(value))
}

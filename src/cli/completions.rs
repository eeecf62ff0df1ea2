//! `kreplay completions`.

use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Failure};

const EXAMPLES: &str = "\
Examples:
  kreplay completions bash > ~/.local/share/bash-completion/completions/kreplay
  kreplay completions zsh > ~/.zfunc/_kreplay
  kreplay completions fish > ~/.config/fish/completions/kreplay.fish";

/// Print the script with which a shell completes commands and flags
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub fn run(self, out: &mut dyn Write) -> Result<ExitCode, Failure> {
        // `generate` panics if it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "kreplay", &mut script);
        out.write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}

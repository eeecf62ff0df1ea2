//! The command line: arguments and printing.

mod args;
mod completions;
mod explain;
mod files;
mod measure;
#[cfg(feature = "live")]
mod notice;
mod progress;
mod replay;
mod scenarios;
#[cfg(feature = "live")]
mod serve;
mod source;
mod stdout;

use std::io::{self, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use clap::{Parser, Subcommand};

use crate::engine::Registry;
use crate::error::Error;

/// The exit status for bad usage or input. clap uses it too.
const BAD_INPUT: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  kreplay verify audit.log                               # what broke, and whose fault was it?
  kreplay verify audit.log --confirm                     # would it have broken without each cause?
  kreplay replay audit.log --at 10:42 -n shop -o table   # the cluster as it was
  kreplay why svc/cart -n shop audit.log --at 10:42
  kreplay test scenarios

Exit status: 0 if all is well, 1 for findings or failed tests, 2 for bad usage or input.";

/// Replays recorded Kubernetes watch events through reconcilers, deterministically.
#[derive(Parser)]
#[command(name = "kreplay", version, max_term_width = 110, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Replay(Box<replay::Args>),
    #[command(flatten)]
    Explain(Box<explain::Command>),
    #[command(flatten)]
    Scenarios(scenarios::Command),
    #[command(flatten)]
    Files(files::Command),
    #[command(flatten)]
    Measure(measure::Command),
    #[cfg(feature = "live")]
    #[command(flatten)]
    Serve(serve::Command),
    Completions(completions::Args),
}

/// Why a command stopped early.
enum Failure {
    Input(Error),
    Output(io::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Input(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

/// Runs the `kreplay` command line with the reconcilers of `registry`.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     kreplay::cli::main(kreplay::Registry::built_in())
/// }
/// ```
pub fn main(registry: Registry) -> ExitCode {
    let mut out = stdout::open();
    let outcome = match Cli::parse().command {
        Command::Replay(args) => args.run(registry, &mut out),
        Command::Explain(command) => command.run(registry, &mut out),
        Command::Scenarios(command) => command.run(registry, &mut out),
        Command::Measure(command) => command.run(registry, &mut out),
        Command::Files(command) => command.run(registry),
        #[cfg(feature = "live")]
        Command::Serve(command) => command.run(registry, &mut out),
        Command::Completions(args) => args.run(&mut out),
    };
    let error = match outcome.and_then(|status| Ok(out.flush().map(|()| status)?)) {
        Ok(status) => return status,
        // Only a trace written to `--out -` ends here. It may have no end of its own, and has no verdict to lose.
        Err(Failure::Output(error)) if stdout::is_closed_pipe(&error) => return ExitCode::SUCCESS,
        Err(Failure::Output(error)) => Error::new(format!("cannot write the output: {error}")),
        Err(Failure::Input(error)) => error,
    };
    tell("error", AnsiColor::Red, &error);
    ExitCode::from(BAD_INPUT)
}

fn warn(warning: &Error) {
    tell("warning", AnsiColor::Yellow, warning);
}

fn tell(level: &str, colour: AnsiColor, message: &Error) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{level}:{style:#} {message}");
}

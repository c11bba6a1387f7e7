//! The `gridsched` command.
//!
//! What is public serves the Python package, and is no stable interface. A command's `answer` does
//! its work and writes its files, and its `execute` prints that answer.

pub mod advise;
mod curves;
pub mod fit;
mod io;
mod keywords;
mod output;
pub mod plan;
mod platform;
mod presets;
mod reproduce;
mod run;
mod schema;
mod solve;
pub mod sweep;

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

pub use self::io::{Folder, read_scenario};
pub use self::keywords::from_keywords;
pub use self::output::InputGuard;
use crate::Diagnostic;

/// Decide how to split, place and replicate work on unequal, unreliable machines.
#[derive(Parser)]
#[command(name = "gridsched", version, after_help = "Start with: gridsched run load-sharing")]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    /// How many cores to use; results do not depend on it [default: all]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Arguments),
    Fit(fit::Arguments),
    Advise(advise::Arguments),
    Plan(plan::Arguments),
    Presets(presets::Arguments),
    Platform(platform::Arguments),
    Solve(Box<solve::Arguments>),
    Sweep(sweep::Arguments),
    Merge(sweep::MergeArguments),
    Reproduce(reproduce::Arguments),
    Schema(schema::Arguments),
    /// Print a script that lets a shell complete commands and flags
    #[command(after_help = "Example:\n  source <(gridsched completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Why a command did not succeed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Failure {
    /// The user's input is at fault: exit code 2.
    Input(Diagnostic),
    /// Anything else: exit code 1.
    Other(Diagnostic),
}

impl From<Diagnostic> for Failure {
    fn from(fault: Diagnostic) -> Self {
        Self::Input(fault)
    }
}

impl From<Failure> for Diagnostic {
    fn from((Failure::Input(fault) | Failure::Other(fault)): Failure) -> Self {
        fault
    }
}

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    exit_code(std::env::args_os().collect(), None).into()
}

/// Runs a command for a terminal. The first argument is the program's name. `program` is the words
/// that start it again, if this process's executable is not enough.
pub fn exit_code(arguments: Vec<OsString>, program: Option<&[OsString]>) -> u8 {
    let (fault, code) = match execute(CommandLine::parse_from(arguments), program) {
        Ok(()) => return 0,
        Err(Failure::Input(fault)) => (fault, 2),
        Err(Failure::Other(fault)) => (fault, 1),
    };
    let mut stderr = std::io::stderr();
    let colour = stderr.is_terminal() && std::env::var_os("NO_COLOR").is_none();
    // There is nowhere left to report a failure to write this.
    _ = writeln!(stderr, "{}", fault.render(colour));
    code
}

fn execute(
    CommandLine { command, threads }: CommandLine,
    program: Option<&[OsString]>,
) -> Result<(), Failure> {
    output::remove_drafts_on_signals();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from));
    pool.build_global().map_err(|cause| {
        Failure::Other(Diagnostic::new(cause).help("ask for fewer with --threads"))
    })?;
    let _guard = InputGuard::start();
    match command {
        Command::Run(arguments) => run::execute(&arguments),
        Command::Fit(arguments) => fit::execute(arguments),
        Command::Advise(arguments) => advise::execute(arguments),
        Command::Plan(arguments) => plan::execute(&arguments),
        Command::Presets(arguments) => presets::execute(&arguments),
        Command::Platform(arguments) => platform::execute(&arguments),
        Command::Solve(arguments) => solve::execute(&arguments),
        Command::Sweep(arguments) => sweep::execute(&arguments, program),
        Command::Merge(arguments) => sweep::merge(&arguments),
        Command::Reproduce(arguments) => reproduce::execute(&arguments),
        Command::Schema(arguments) => schema::execute(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "gridsched", &mut script);
            io::print(String::from_utf8_lossy(&script))
        }
    }
}

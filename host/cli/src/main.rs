//! The `skillcell` command: arguments, prompts and output. Decisions are the broker's.

#[macro_use]
mod terminal;

mod approver;
mod commands;
mod describe;
mod keyboard;
mod logging;
mod markdown;
mod signals;
mod view;

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use skillcell_broker::{Broker, Interpreters, Setup};
use skillcell_library::{Bundled, BundledConnectors, Home};
use tokio::runtime::Builder;

use crate::commands::Command;
use crate::signals::on_interrupt;

const BUNDLED: &[Bundled] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));
const CONNECTORS: BundledConnectors = include!(concat!(env!("OUT_DIR"), "/connectors.rs"));
const INTERPRETERS: Interpreters = include!(concat!(env!("OUT_DIR"), "/interpreters.rs"));

/// Install a stranger's agent skill and use it without trusting it.
#[derive(Parser)]
#[command(name = "skillcell", version)]
#[command(
    after_help = "Examples:\n  skillcell scan ./some-skill\n  skillcell install ./some-skill\n  skillcell run 'Summarise notes.txt' --model ollama/qwen3"
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == skillcell_broker::HELPER_ARGUMENT) {
        skillcell_broker::serve_compartment();
    }
    let code = match Arguments::try_parse() {
        Ok(arguments) => arguments.command.run().unwrap_or_else(|error| report(&error)),
        Err(words) => match words.print() {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                report(&anyhow::Error::from(error).context("cannot write the help"))
            }
            _ => words.exit_code().try_into().unwrap_or(2),
        },
    };
    ExitCode::from(if terminal::has_failed() { code.max(2) } else { code })
}

/// Shows an error, and returns its exit code.
fn report(error: &anyhow::Error) -> u8 {
    note!("error: {error:#}");
    if matches!(error.downcast_ref(), Some(skillcell_installer::Error::Blocked(..))) { 1 } else { 2 }
}

fn open_broker() -> Result<Broker> {
    let compiler = (std::env::current_exe()?, vec![commands::COMPILE.into()]);
    let home = Home::from_environment()?;
    Ok(Broker::open(Setup { home, bundled: BUNDLED, connectors: CONNECTORS, interpreters: INTERPRETERS, compiler })?)
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    drive(Builder::new_current_thread(), work)
}

/// For work whose calls run at the same time.
fn block_on_all_cores<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    drive(Builder::new_multi_thread(), work)
}

fn drive<T>(mut builder: Builder, work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = builder.enable_all().build()?;
    let result = runtime.block_on(work);
    // A name look-up or a prompt that was abandoned must not keep the process alive.
    runtime.shutdown_background();
    result
}

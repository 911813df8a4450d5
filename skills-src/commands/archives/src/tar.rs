//! `tar`, with GNU tar's command line.

mod create;
mod options;
mod read;
mod transform;

use std::io::Write;

use program::{Arguments, Failure};

use self::options::{Operation, Options};

/// tar's exit code for any error.
const FAILED: u8 = 2;

pub fn run(arguments: Arguments, output: &mut dyn Write) -> Result<u8, Failure> {
    let failures = Options::parse(arguments).and_then(|options| match options.operation {
        Some(Operation::Create | Operation::Append) => create::run(&options, output),
        Some(Operation::Extract | Operation::List) => read::run(&options, output),
        None => Err(Failure::new(FAILED, "You must specify one of the options -c, -r, -t and -x")),
    });
    let failures = failures.unwrap_or_else(|failure| vec![failure]);
    output.flush()?;
    failures.iter().for_each(|failure| eprintln!("tar: {}", failure.message));
    Ok(if failures.is_empty() { 0 } else { FAILED })
}

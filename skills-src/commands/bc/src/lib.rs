//! `bc`, as GNU's 1.07. Each line is compiled to instructions and run before the next is read.

mod code;
mod expressions;
mod lexer;
mod machine;
mod math;
mod notation;
mod number;
mod output;
mod parser;
mod storage;

use std::env;
use std::fs::File;
use std::io::{self, Read};

use lexopt::Arg::{Long, Short, Value};
use program::{Arguments, Failure};

use code::Names;
use machine::{Machine, Stop};
use parser::{Error, Item, Parser};

program::commands!(main);

fn main(_name: &str, arguments: Arguments) -> Result<u8, Failure> {
    let presets = env::var("BC_ENV_ARGS").unwrap_or_default();
    let mut options = lexopt::Parser::from_args(presets.split_whitespace().map(Into::into).chain(arguments));
    let (mut names, mut machine, mut paths) = (Names::default(), Machine::default(), Vec::new());
    while let Some(argument) = options.next()? {
        match argument {
            Short('l') | Long("mathlib") => machine.load_math_library(&mut names),
            // The banner that this option hides is only ever shown on a terminal.
            Short('q') | Long("quiet") => {}
            Short('v') | Long("version") => {
                println!("bc (Skillcell) {}, which follows GNU bc 1.07", env!("CARGO_PKG_VERSION"));
                return Ok(0);
            }
            Short('h') | Long("help") => {
                println!("usage: bc [-l | --mathlib] [-q | --quiet] [file]...");
                return Ok(0);
            }
            Value(path) => paths.push(path),
            other => return Err(other.unexpected().into()),
        }
    }
    let outcome = run_all(paths, &mut names, &mut machine);
    machine.output.flush()?;
    outcome.map(|()| 0)
}

fn run_all(paths: Arguments, names: &mut Names, machine: &mut Machine) -> Result<(), Failure> {
    for path in paths {
        let mut file = File::open(&path).map_err(|error| Failure::at(&path, &error))?;
        if !run(&mut file, &path.to_string_lossy(), names, machine)? {
            return Ok(());
        }
    }
    run(&mut io::stdin(), "(standard_in)", names, machine).map(drop)
}

/// Runs one source, and returns whether to go on to the next. As in GNU's bc, a mistake in the program is reported,
/// ends only its own line, and does not change the exit code.
fn run(source: &mut dyn Read, name: &str, names: &mut Names, machine: &mut Machine) -> Result<bool, Failure> {
    let mut parser = Parser::new(source, names);
    loop {
        let outcome = match parser.item() {
            Ok(Item::Statements(code)) => machine.run(code, parser.names),
            Ok(Item::Definition(name, function)) => {
                machine.define(name, function);
                Ok(())
            }
            Ok(Item::End) => return Ok(true),
            Err(Error::Quit) => return Ok(false),
            Err(Error::Fatal(failure)) => return Err(failure),
            Err(Error::Syntax(line, problem)) => {
                machine.output.flush()?;
                eprintln!("{name} {line}: {problem}");
                Ok(())
            }
        };
        // A program at the other end of a pipe may be waiting for this answer before it sends more.
        if outcome.is_err() || !parser.lexer.has_line_ready() {
            machine.output.flush()?;
        }
        match outcome {
            Ok(()) => {}
            Err(Stop::Halt) => return Ok(false),
            Err(Stop::Fatal(failure)) => return Err(failure),
            Err(Stop::Mistake(problem)) => eprintln!("Runtime error: {problem}"),
        }
    }
}

//! Commands that the runtime gives to itself. A builtin can only run other commands by returning a plan of them.

use std::sync::atomic::{AtomicBool, Ordering};

use bashkit::{StreamData, SubCommand};

pub const FOLDER: &str = "/usr/libexec/skillcell/";
/// Runs a file by its `#!` line or its ending.
pub const RUN_FILE: &str = "/usr/libexec/skillcell/run-file";

/// Until a script sets one, steps are spared a second parse.
pub static HAS_ERR_TRAP: AtomicBool = AtomicBool::new(false);

pub fn command<S: ToString>(name: &str, arguments: &[S]) -> SubCommand {
    SubCommand {
        name: name.to_owned(),
        args: arguments.iter().map(S::to_string).collect(),
        stdin: None,
        assignments: Vec::new(),
    }
}

/// A step of a batch whose failure does not fire the `ERR` trap: that is for the command that the script wrote.
pub fn step<S: ToString>(name: &str, arguments: &[S], stdin: Option<StreamData>) -> SubCommand {
    if HAS_ERR_TRAP.load(Ordering::Relaxed) {
        return evaluate(&format!("{} || exit", quoted_line(name, arguments)), stdin);
    }
    SubCommand { stdin, ..command(name, arguments) }
}

/// A step that runs shell text. In a batch, `exit` ends only its own step.
pub fn evaluate(text: &str, stdin: Option<StreamData>) -> SubCommand {
    SubCommand { stdin, ..command("eval", &[text]) }
}

pub fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

pub fn quoted_line<S: ToString>(name: &str, arguments: &[S]) -> String {
    arguments.iter().fold(quoted(name), |line, argument| line + " " + &quoted(&argument.to_string()))
}

/// The path that runs bashkit's own builtin, even where one of ours has its name.
pub fn original(name: &str) -> String {
    format!("{FOLDER}{name}")
}

/// What the file at [`original`] holds. bashkit knows this text.
pub fn original_text(name: &str) -> String {
    format!("#!/bin/sh\n# bashkit builtin: {name}\n")
}

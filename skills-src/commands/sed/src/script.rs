//! A script, once it has been read.

use std::path::PathBuf;

use posix_regex::Regex;

use crate::address::Selector;
use crate::substitution::Substitution;

#[derive(Default)]
pub struct Script {
    pub commands: Vec<Command>,
    pub regexes: Vec<Regex>,
    /// The files that `w` and `W` write.
    pub written: Vec<PathBuf>,
    /// The files that `R` reads a line at a time.
    pub read: Vec<PathBuf>,
}

/// An index into the script's regular expressions. `None` is `//`, which means the one that was last used.
pub type RegexIndex = Option<usize>;

pub struct Command {
    pub selector: Selector,
    pub action: Action,
}

/// What a command does. A jump holds the index of a command, and a file is an index into one of the script's lists.
pub enum Action {
    /// `{`, with the index of the first command after its `}`.
    Block(usize),
    Jump(usize),
    JumpIfReplaced(usize),
    JumpUnlessReplaced(usize),
    Substitute(Substitution),
    /// `y`, with each character and what it becomes.
    Transliterate(Vec<(Vec<u8>, Vec<u8>)>),
    /// Each text ends with a line break, unless it is empty.
    Append(Vec<u8>),
    Insert(Vec<u8>),
    Change(Vec<u8>),
    /// `e` with a command, whose output is printed.
    Run(Vec<u8>),
    /// `e` alone, which runs the pattern space and replaces it with the output.
    Evaluate,
    AppendFile(PathBuf),
    /// `0r`.
    InsertFile(PathBuf),
    AppendLineOf(usize),
    Write(usize),
    WriteFirstLine(usize),
    Delete,
    DeleteFirstLine,
    Print,
    PrintFirstLine,
    PrintLineNumber,
    PrintFileName,
    /// `l`, with the width at which it wraps.
    List(usize),
    Next,
    AppendNext,
    Get,
    AppendHeld,
    Hold,
    AppendToHeld,
    Exchange,
    Clear,
    Quit(u8),
    QuitSilently(u8),
}

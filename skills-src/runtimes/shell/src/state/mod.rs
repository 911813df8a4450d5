//! What a shell knows, and what a subshell gets a copy of.

mod dynamic;
mod options;
mod value;
mod variables;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

pub use options::{Options, SET_OPTIONS, SHOPT_OPTIONS};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
pub use value::{Key, Value, Variable};
pub use variables::{Scope, Variables};

use crate::Bytes;
use crate::syntax::{Aliases, Command};

/// Large parts are shared until one side changes them, so a copy costs little.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    pub variables: Variables,
    pub functions: Rc<FxHashMap<Bytes, Function>>,
    pub aliases: Aliases,
    pub options: Options,
    /// `$0`
    pub name: Bytes,
    pub arguments: Rc<VecDeque<Bytes>>,
    /// The working folder, as it was spelled.
    pub folder: String,
    /// The folders that `pushd` has left, the latest first.
    pub folder_stack: Vec<String>,
    /// `$?`
    pub status: u8,
    pub pipe_statuses: Vec<u8>,
    /// The handlers of signals, and of `EXIT`, `ERR`, `DEBUG` and `RETURN`, by name.
    pub traps: BTreeMap<String, Bytes>,
    /// The signals that the main shell handles, as a subshell knows them.
    pub inherited_signals: Vec<String>,
    /// The script, and the functions and sourced files that are running.
    pub frames: Vec<Frame>,
    /// The file that the running command comes from.
    pub source: Rc<[u8]>,
    pub line: u32,
    /// `$BASH_COMMAND`
    pub command: Rc<[u8]>,
    /// `$_`
    pub last_argument: Bytes,
    /// `$$`
    pub main_program: u32,
    /// `$!`
    pub last_job: Option<u32>,
    pub subshells: u32,
    /// How many substitutions, `eval`s and sourced files the running command is in, which `set -x` shows.
    pub trace_depth: u32,
    pub loops: u32,
    /// How many of the running commands are conditions, within which a failure does not count for `set -e`.
    pub conditions: u32,
    /// How far `getopts` has come in the argument that `OPTIND` names.
    pub option_offset: usize,
    /// The seed of `$RANDOM`, and its last value.
    pub random: (u32, u32),
    /// The time at which `$SECONDS` was 0.
    pub started: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Function {
    pub body: Rc<Command>,
    pub source: Rc<[u8]>,
    pub is_exported: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Frame {
    /// A function's name, `source` or `main`.
    pub name: Bytes,
    pub source: Rc<[u8]>,
    pub called_on_line: u32,
}

impl State {
    /// Whether text is made of UTF-8 characters, or of bytes.
    pub fn is_utf8(&self) -> bool {
        let mut locales = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(|name| self.variables.text(name));
        let locale = locales.find(|locale| !locale.is_empty());
        locale.is_some_and(|locale| locale.windows(3).any(|part| part.eq_ignore_ascii_case(b"utf")))
    }

    /// `$IFS`
    pub fn separators(&self) -> &[u8] {
        self.variables.text("IFS").unwrap_or(b" \t\n")
    }
}

//! How a script in the WebAssembly engine starts a program in the native one.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::oneshot;

use crate::Watch;

/// The native programs of one call.
#[async_trait]
pub trait NativePrograms: Send + Sync {
    /// Whether a program of this name can be started. If it `is_needed` and cannot, the hook is told why.
    fn has(&self, watch: &Watch, name: &str, is_needed: bool) -> bool;

    /// Whether this command line is for the native engine.
    fn takes(&self, watch: &Watch, line: &CommandLine) -> bool;

    /// The answer to a command line that would install packages: that they are there already, or why they cannot be
    /// installed. Returns `None` if the line is to be run like any other.
    fn answer_install(&self, watch: &Watch, arguments: &[String]) -> Option<Result<String, String>>;

    /// Runs a program, and passes its changes through the hook. The error says why it did not start.
    /// Dropping the future kills the program and all that it started, and discards its changes.
    async fn run(&self, watch: &Arc<Watch>, process: Process) -> Result<Exit, String>;
}

/// What the choice of an engine goes by.
pub struct CommandLine<'a> {
    /// The program first.
    pub arguments: &'a [String],
    /// The working folder.
    pub folder: &'a str,
    /// Whether it starts the call, and is no program's child.
    pub is_first: bool,
    /// Reads the text of a script, by its absolute path, as the call may.
    pub read: &'a (dyn Fn(&str) -> Option<String> + Sync),
}

/// A native program to run.
pub struct Process {
    /// The program first.
    pub arguments: Vec<OsString>,
    /// The variables that its parent gave it.
    pub environment: Vec<(OsString, OsString)>,
    /// Its working folder.
    pub folder: PathBuf,
    /// Its standard input, output and error.
    pub streams: [OwnedFd; 3],
    /// A signal that a script sends it.
    pub signal: oneshot::Receiver<u8>,
}

/// How a native program ended.
#[derive(Debug, Default)]
pub struct Exit {
    /// Its exit code, or 128 plus the signal that ended it.
    pub code: u8,
    /// What became of its changes, if one that it counted on was refused. It has then failed, whatever its code.
    pub refusal: Option<&'static str>,
    /// The user's paths that it changed.
    pub changed: Vec<PathBuf>,
}

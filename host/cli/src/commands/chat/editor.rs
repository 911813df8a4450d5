//! The line editor at the chat's prompt: history, pasting, and completion of commands, skills and paths.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::termios::{self, OptionalActions, Termios};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{Cmd, CompletionType, Config, Context, KeyCode, KeyEvent, Modifiers};
use skillcell_format::text::is_unsafe;
use tokio::sync::oneshot;

use crate::terminal;

const HISTORY_LINES: usize = 1000;
const END_BRACKETED_PASTE: &[u8] = b"\x1b[?2004l";

pub struct Editor {
    inner: Arc<Mutex<rustyline::Editor<Completions, FileHistory>>>,
    history: PathBuf,
    /// The terminal's settings, which a signal during editing would leave changed.
    before: Termios,
}

/// What Tab offers.
pub struct Completions {
    /// The commands and the skills, each with its slash.
    pub commands: Vec<String>,
    pub workspace: PathBuf,
}

impl Editor {
    /// An editor that keeps its history in that file, if all three standard streams are a terminal.
    pub fn open(history: PathBuf) -> Option<Self> {
        let before = termios::tcgetattr(std::io::stdin())
            .ok()
            .filter(|_| terminal::can_ask() && std::io::stdout().is_terminal())?;
        let config = Config::builder().completion_type(CompletionType::List).max_history_size(HISTORY_LINES).ok()?;
        let mut inner = rustyline::Editor::with_config(config.build()).ok()?;
        inner.bind_sequence(KeyEvent(KeyCode::Enter, Modifiers::ALT), Cmd::Newline);
        // There is none before the first chat.
        inner.load_history(&history).ok();
        Some(Self { inner: Arc::new(Mutex::new(inner)), history, before })
    }

    /// The next message. It is empty after Ctrl-C, and `None` after Ctrl-D.
    pub async fn read(&self, prompt: &'static str, completions: Completions) -> Option<String> {
        let (inner, (sender, read)) = (self.inner.clone(), oneshot::channel());
        // A blocking task of the runtime would keep the process from ending.
        std::thread::spawn(move || {
            let mut editor = inner.lock();
            editor.set_helper(Some(completions));
            let line = editor.readline(prompt);
            drop(editor);
            sender.send(line).ok();
        });
        match read.await.ok()? {
            Err(ReadlineError::Interrupted) => Some(String::new()),
            line => line.ok(),
        }
    }

    /// Adds a message to the history.
    pub fn remember(&self, message: &str) {
        let mut editor = self.inner.lock();
        if let Err(error) = editor.add_history_entry(message).and_then(|_| editor.append_history(&self.history)) {
            tracing::warn!("{} cannot keep the history: {error}", self.history.display());
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        if self.inner.is_locked() {
            termios::tcsetattr(std::io::stdin(), OptionalActions::Now, &self.before).ok();
            terminal::write_bytes(END_BRACKETED_PASTE);
        }
    }
}

impl Completer for Completions {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let word = line[..cursor].rsplit(|c: char| c.is_whitespace() || "\"'`(".contains(c)).next().unwrap_or_default();
        let commands = self
            .commands
            .iter()
            .filter(|command| word.len() == cursor && word.starts_with('/') && command.starts_with(word));
        let commands: Vec<_> = commands.map(|command| format!("{command} ")).collect();
        if !commands.is_empty() {
            return Ok((0, commands));
        }
        let (folder, start) = word.split_at(word.rfind('/').map_or(0, |slash| slash + 1));
        Ok((cursor - start.len(), names(&self.workspace.join(folder), start)))
    }
}

/// The names in a folder that begin with `start`, a folder's with a slash after it.
fn names(folder: &Path, start: &str) -> Vec<String> {
    let name = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let is_wanted = name.starts_with(start) && (!name.starts_with('.') || !start.is_empty());
        // A skill can make a file whose name would act on the terminal.
        let is_safe = !name.contains(|c: char| is_unsafe(c) || c.is_control());
        (is_wanted && is_safe).then(|| name + if entry.path().is_dir() { "/" } else { "" })
    };
    let mut names: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(name).collect();
    names.sort();
    names
}

impl rustyline::Helper for Completions {}
impl rustyline::highlight::Highlighter for Completions {}
impl rustyline::validate::Validator for Completions {}
impl rustyline::hint::Hinter for Completions {
    type Hint = String;
}

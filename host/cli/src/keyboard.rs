//! Shares standard input between answers to questions and messages to the agent.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};

/// Lines that come closer together than this were pasted.
const PASTE_GAP: Duration = Duration::from_millis(30);

enum State {
    /// Whoever asks reads for themselves.
    Idle,
    /// A thread reads, and the next line is for this question, if there is one.
    Listening(Option<Sender<String>>),
    Closed,
}

static STATE: Mutex<State> = Mutex::new(State::Idle);

/// What the user types that answers no question.
pub struct Messages {
    lines: UnboundedReceiver<String>,
    /// Held by whoever reads standard input.
    reading: Arc<AsyncMutex<()>>,
}

impl Messages {
    /// Starts to read standard input.
    pub fn listen() -> Self {
        let ((messages, lines), reading) = (unbounded_channel(), Arc::<AsyncMutex<()>>::default());
        let turn = reading.clone();
        *STATE.lock() = State::Listening(None);
        std::thread::spawn(move || {
            let mut pending = Vec::new();
            loop {
                has_input(None);
                let _reading = turn.blocking_lock();
                // The line editor may have taken it meanwhile.
                if !has_input(Some(&Timespec::default())) {
                    continue;
                }
                let has_ended = !read_more(&mut pending);
                let whole = if has_ended {
                    pending.len()
                } else {
                    pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
                };
                for line in String::from_utf8_lossy(pending.drain(..whole).as_slice()).lines() {
                    let line = without_keys(line).trim_start_matches('\u{feff}').trim_end().to_owned();
                    let asker = if let State::Listening(asker) = &mut *STATE.lock() { asker.take() } else { None };
                    match asker {
                        Some(asker) => drop(asker.send(line)),
                        None => drop(messages.send(line)),
                    }
                }
                if has_ended {
                    return *STATE.lock() = State::Closed;
                }
            }
        });
        Self { lines, reading }
    }

    /// Stops reading until the result is dropped, so that the line editor can read.
    pub async fn pause(&self) -> OwnedMutexGuard<()> {
        self.reading.clone().lock_owned().await
    }

    /// Whether [`Messages::line`] would return at once.
    pub fn is_ready(&self) -> bool {
        !self.lines.is_empty() || self.lines.is_closed()
    }

    /// The next line. `None` at the end of input.
    pub async fn line(&mut self) -> Option<String> {
        self.lines.recv().await
    }

    /// `first`, and the lines that were pasted with it.
    pub async fn with_pasted(&mut self, mut first: String) -> String {
        while let Ok(Some(line)) = tokio::time::timeout(PASTE_GAP, self.line()).await {
            first = format!("{first}\n{line}");
        }
        first.trim().to_owned()
    }
}

/// Passes on all of standard input as it comes, except while somebody holds `reading`.
pub fn forward(reading: Arc<AsyncMutex<()>>) -> tokio::sync::mpsc::Receiver<Vec<u8>> {
    let (sender, pieces) = tokio::sync::mpsc::channel(4);
    std::thread::spawn(move || {
        loop {
            has_input(None);
            let (turn, mut piece) = (reading.blocking_lock(), Vec::new());
            let has_ended = has_input(Some(&Timespec::default())) && !read_more(&mut piece);
            drop(turn);
            if has_ended || sender.blocking_send(piece).is_err() {
                return;
            }
        }
    });
    pieces
}

/// The line without what the arrow keys and their like send, which a terminal passes on when no editor is reading.
fn without_keys(line: &str) -> String {
    let mut pieces = line.split("\x1b[");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        text + piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').get(1..).unwrap_or_default()
    })
}

/// Whether a read would not block. It waits for that, up to `patience`.
fn has_input(patience: Option<&Timespec>) -> bool {
    poll(&mut [PollFd::new(&std::io::stdin(), PollFlags::IN)], patience).is_ok_and(|ready| ready > 0)
}

/// Reads once, with no buffer that could keep input from the line editor. Returns false at the end of input.
fn read_more(pending: &mut Vec<u8>) -> bool {
    let mut buffer = [0; 4096];
    let count = rustix::io::retry_on_intr(|| rustix::io::read(std::io::stdin(), &mut buffer)).unwrap_or(0);
    pending.extend(&buffer[..count]);
    count > 0
}

/// Claims the next line, until this is dropped. What was typed before cannot answer a question unseen.
pub struct Claim(());

impl Claim {
    /// The receiver gets nothing at the end of input.
    pub fn new() -> (Self, Receiver<String>) {
        let (asker, answer) = mpsc::channel();
        match &mut *STATE.lock() {
            State::Listening(next) => *next = Some(asker),
            State::Closed => {}
            State::Idle => drop(std::thread::spawn(move || {
                let mut line = String::new();
                std::io::stdin().read_line(&mut line).ok().and_then(|_| asker.send(line).ok())
            })),
        }
        (Self(()), answer)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let State::Listening(next) = &mut *STATE.lock() {
            *next = None;
        }
    }
}

/// Whether reading the terminal is safe. A job in the background would be stopped for it.
pub fn is_ours() -> bool {
    rustix::termios::tcgetpgrp(std::io::stdin()).map_or(true, |owner| owner == rustix::process::getpgrp())
}

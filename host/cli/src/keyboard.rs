//! Shares standard input between answers to questions and messages to the agent.

use std::io::BufRead;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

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
pub struct Messages(UnboundedReceiver<String>);

impl Messages {
    /// Starts to read standard input.
    pub fn listen() -> Self {
        let (messages, receiver) = unbounded_channel();
        *STATE.lock() = State::Listening(None);
        std::thread::spawn(move || {
            for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim_end().to_owned();
                let asker = if let State::Listening(asker) = &mut *STATE.lock() { asker.take() } else { None };
                match asker {
                    Some(asker) => drop(asker.send(line)),
                    None => drop(messages.send(line)),
                }
            }
            *STATE.lock() = State::Closed;
        });
        Self(receiver)
    }

    /// The next line. `None` at the end of input.
    pub async fn line(&mut self) -> Option<String> {
        self.0.recv().await
    }

    /// `first`, and the lines that were pasted with it.
    pub async fn with_pasted(&mut self, mut first: String) -> String {
        while let Ok(Some(line)) = tokio::time::timeout(PASTE_GAP, self.line()).await {
            first = format!("{first}\n{line}");
        }
        first.trim().to_owned()
    }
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

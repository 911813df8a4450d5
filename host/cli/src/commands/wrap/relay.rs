//! Joins the user's terminal and streams to a confined program's, and takes the terminal back to ask a question.

use std::io::{IsTerminal, stderr, stdin, stdout};
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use rustix::termios::{self, OptionalActions, QueueSelector, Termios};
use skillcell_broker::{Answer, Approver, OuterTerminal, Question, Streams, Terminal, TerminalSize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::Receiver;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Mutex, Notify};
use tokio::task::block_in_place;

use crate::approver::Person;
use crate::{keyboard, terminal};

/// Puts the cursor and the colours back, and ends what a full-screen program may have switched on: reports of the mouse and
/// of the focus, bracketed paste, and xterm's extended keys.
const PLAIN: &[u8] = b"\x18\x1b[0m\x1b(B\x1b[?25h\x1b[?1000;1002;1003;1004;1006;2004;2026l\x1b[>4;0m";

pub struct Relay {
    /// Whoever holds this has the user's terminal, for reading and for writing.
    turn: Arc<Mutex<()>>,
    /// How the user's terminal was set, if the program gets its keys.
    cooked: Option<Termios>,
    has_asked: Notify,
}

impl Relay {
    pub fn new() -> Self {
        let cooked = termios::tcgetattr(stdin()).ok().filter(|_| keyboard::is_ours());
        Self { turn: Arc::default(), cooked, has_asked: Notify::new() }
    }

    /// The program gets a terminal for those of its streams that are one here.
    pub fn terminal(&self) -> Option<Terminal> {
        let streams = [self.cooked.is_some(), stdout().is_terminal(), stderr().is_terminal()];
        streams.contains(&true).then(|| Terminal { size: size(), streams })
    }

    /// Relays until the program has closed its output.
    pub async fn run(&self, Streams { mut input, output, errors, terminal }: Streams) -> Result<()> {
        let mut resized = signal(SignalKind::window_change())?;
        self.set_raw(true);
        let typing = async {
            if self.cooked.is_some() || !stdin().is_terminal() {
                let mut pieces = keyboard::forward(self.turn.clone());
                while let Some(piece) = pieces.recv().await {
                    let written = match terminal.as_ref().filter(|_| self.cooked.is_some()) {
                        Some(terminal) => terminal.write(&piece).await,
                        None => input.write_all(&piece).await,
                    };
                    if written.is_err() {
                        break;
                    }
                }
            }
            drop(input);
            std::future::pending().await
        };
        let sizing = async {
            while let Some(terminal) = &terminal {
                tokio::select! {
                    _ = resized.recv() => {}
                    // A full-screen program draws itself anew only when its size changes.
                    () = self.has_asked.notified() => {
                        terminal.resize(TerminalSize { columns: size().columns - 1, ..size() }).ok();
                        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
                    }
                }
                terminal.resize(size()).ok();
            }
            std::future::pending().await
        };
        let printing = async {
            let (output, errors) =
                (self.copy(output, terminal::write_bytes), self.copy(errors, terminal::write_note_bytes));
            tokio::join!(output, errors, self.show(terminal.as_ref()));
        };
        tokio::select! {
            () = printing => Ok(()),
            never = typing => never,
            never = sizing => never,
        }
    }

    /// Gives the user's terminal back as it was, whatever the program has done to it.
    pub fn restore(&self) {
        write_to_screen(PLAIN);
        self.set_raw(false);
        // The terminal's answers to what the program asked it must not reach the user's shell.
        if self.cooked.is_some() {
            termios::tcflush(stdin(), QueueSelector::IFlush).ok();
        }
    }

    async fn copy(&self, mut from: Receiver, write: fn(&[u8]) -> bool) {
        let mut piece = Vec::with_capacity(64 << 10);
        while from.read_buf(&mut piece).await.is_ok_and(|bytes| bytes > 0) && self.print(&piece, write).await {
            piece.clear();
        }
    }

    async fn show(&self, from: Option<&OuterTerminal>) {
        let Some(from) = from else { return };
        while let Some(piece) = from.read().await {
            self.print(&piece, write_to_screen).await;
        }
    }

    async fn print(&self, piece: &[u8], write: fn(&[u8]) -> bool) -> bool {
        let _turn = self.turn.lock().await;
        block_in_place(|| write(piece))
    }

    fn set_raw(&self, is_raw: bool) {
        if let Some(mut mode) = self.cooked.clone() {
            is_raw.then(|| mode.make_raw());
            termios::tcsetattr(stdin(), OptionalActions::Drain, &mode).ok();
        }
    }
}

#[async_trait]
impl Approver for Relay {
    /// The program can neither print nor read meanwhile, so it cannot dress the question up or answer it.
    async fn ask(&self, question: Question<'_>) -> Answer {
        let _turn = self.turn.lock().await;
        self.set_raw(false);
        // Ends any escape sequence that the program has begun, and any colour that would hide the question.
        write_to_screen(b"\x18\x1b[0m\x1b(B\x1b[?2026l\n\x1b[J");
        termios::tcflush(stdin(), QueueSelector::IFlush).ok();
        let answer = Person::default().ask(question).await;
        self.set_raw(true);
        self.has_asked.notify_one();
        answer
    }
}

fn write_to_screen(bytes: &[u8]) -> bool {
    if stdout().is_terminal() {
        terminal::write_bytes(bytes)
    } else {
        stderr().is_terminal() && terminal::write_note_bytes(bytes)
    }
}

fn size() -> TerminalSize {
    let found = termios::tcgetwinsize(stdout())
        .or_else(|_| termios::tcgetwinsize(stderr()))
        .or_else(|_| termios::tcgetwinsize(stdin()));
    let found = found.ok().filter(|size| size.ws_row > 0 && size.ws_col > 1);
    found
        .map_or(TerminalSize { rows: 24, columns: 80 }, |size| TerminalSize { rows: size.ws_row, columns: size.ws_col })
}

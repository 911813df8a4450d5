//! `skillcell chat`.

mod editor;
mod slash;

use anyhow::Result;
use clap::Args;
use editor::{Completions, Editor};
use skillcell_agent::{Ending, Log, Task};
use skillcell_broker::Broker;
pub(super) use slash::is_command;
use slash::{Line, Slash};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::terminal_session::{Options, TerminalSession};
use crate::keyboard::Messages;
use crate::signals::on_termination;
use crate::terminal;

const PROMPT: &str = "you> ";

#[derive(Args)]
#[command(
    after_help = "Without a terminal, each line of input is a task, and the exit code is 1 if any did not finish.\n\n\
    Example:\n  skillcell chat --model ollama/qwen3 --perm ask"
)]
pub struct Chat {
    #[command(flatten)]
    options: Options,
}

impl Chat {
    pub async fn run(self, broker: Broker) -> Result<u8> {
        let history = broker.home.agent().join("chat-history");
        let mut session = TerminalSession::open(broker, self.options, false).await?;
        let (editor, mut slash) = (Editor::open(history), Slash::default());
        let (mut interrupt, terminate) = (signal(SignalKind::interrupt())?, on_termination()?);
        let (mut messages, is_live, mut has_failed) = (Messages::listen(), terminal::can_ask(), false);
        if is_live {
            let (model, mode) = (session.runner.worker.name(), session.mode());
            note!("{model} in {}, mode {mode}\nType a task, or /help.", session.workspace().display());
        }
        let mut is_owed = false;
        let code = 'chat: loop {
            let mut text = None;
            if !std::mem::take(&mut is_owed) {
                let line = tokio::select! {
                    line = read(&mut messages, editor.as_ref(), &session) => line,
                    () = terminate.cancelled() => break 130,
                    // The editor takes Ctrl-C as a key.
                    _ = interrupt.recv(), if editor.is_none() => match is_live {
                        true => Some("/help".to_owned()),
                        false => break 130,
                    },
                };
                let Some(line) = line else { break u8::from(has_failed && !is_live) };
                match slash.obey(&line, &mut session).inspect_err(|error| note!("error: {error:#}")) {
                    Ok(Line::Task) => interrupt = signal(SignalKind::interrupt())?,
                    Ok(Line::Exit) => break u8::from(has_failed && !is_live),
                    outcome => {
                        has_failed |= outcome.is_err();
                        continue;
                    }
                }
                text = Some(line);
            }

            slash.begin_task(&session);
            let (cancel, mut is_leaving) = (CancellationToken::new(), false);
            let task = Task { text, cancel: cancel.clone(), ..Task::default() };
            let ending = {
                let mut working = std::pin::pin!(session.work(task, is_live.then_some(&mut messages)));
                loop {
                    tokio::select! {
                        ending = &mut working => break ending?,
                        _ = interrupt.recv() => is_leaving |= !is_live,
                        () = terminate.cancelled(), if !is_leaving => is_leaving = true,
                    }
                    cancel.cancel();
                }
            };
            if is_leaving {
                break 130;
            }
            for line in std::mem::take(&mut session.commands) {
                match slash.obey(&line, &mut session) {
                    Ok(Line::Exit) => break 'chat 0,
                    Ok(_) => {}
                    Err(error) => note!("error: {error:#}"),
                }
            }
            let is_finished = matches!(ending, Ending::Finished { .. });
            has_failed |= !is_finished;
            // Words that came just too late to steer are the next task.
            is_owed = is_finished && session.log().is_some_and(Log::has_unread);
        };
        session.log().filter(|_| is_live).inspect(|log| note!("\nto go on: skillcell chat --resume {}", log.id()));
        Ok(code)
    }
}

/// The next message. `None` at the end of input.
async fn read(messages: &mut Messages, editor: Option<&Editor>, session: &TerminalSession) -> Option<String> {
    if !terminal::can_ask() {
        return messages.line().await;
    }
    terminal::write_note("\n");
    let paused = messages.pause().await;
    // What was typed ahead comes first.
    let Some(editor) = editor.filter(|_| !messages.is_ready()) else {
        drop(paused);
        terminal::write_note(PROMPT);
        let line = messages.line().await?;
        return Some(messages.with_pasted(line).await);
    };
    let completions = Completions { commands: slash::names(session), workspace: session.workspace().to_owned() };
    let message = editor.read(PROMPT, completions).await?.trim().to_owned();
    editor.remember(&session.runner.session.redactor().text(message.clone()));
    Some(message)
}

//! The lines that are for the chat itself, and not for the model.

use std::collections::HashSet;

use anyhow::{Result, bail};
use skillcell_agent::Event;
use skillcell_journal::Direction;
use skillcell_library::Record;
use skillcell_session::invocation;

use crate::commands::terminal_session::TerminalSession;
use crate::commands::undo;
use crate::terminal::one_line;

/// Each command with its argument, and what it does.
const COMMANDS: [(&str, &str, &str); 7] = [
    ("/help", "", "show this"),
    ("/model", "[PROVIDER/NAME]", "show the model, or go on with another"),
    ("/perm", "[MODE]", "show the mode, or set it: plan, ask, auto or full"),
    ("/undo", "", "take back the last task's changes to files; again for the task before"),
    ("/skills", "", "list the skills; /SKILL starts one"),
    ("/clear", "", "begin a new session, and keep this one"),
    ("/exit", "", "leave, as Ctrl-D does"),
];
const KEYS: &str = "Tab completes a command or a path, Up recalls a message, and Alt-Enter begins a new line.\n\
    Type while it works to steer it. Ctrl-C stops a task.";

/// What a line turned out to be.
#[derive(PartialEq)]
pub enum Line {
    Task,
    /// A command that has been carried out, or nothing.
    Done,
    Exit,
}

/// The chat's own commands, and what they need to remember.
#[derive(Default)]
pub struct Slash {
    /// For each task, the session's calls that could be undone when that task began.
    marks: Vec<HashSet<String>>,
}

/// Whether a line is one of the chat's own commands, known or mistyped. A task can start with a skill or a path.
pub fn is_command(line: &str, session: &TerminalSession) -> bool {
    let word = line.split_whitespace().next().unwrap_or_default();
    let is_known = word == "/quit" || COMMANDS.iter().any(|(name, ..)| *name == word);
    let is_word =
        word.strip_prefix('/').is_some_and(|name| !name.contains(['/', '.']) && !std::path::Path::new(word).exists());
    let is_skill = || invocation::invoked(&session.runner.setup.broker, session.workspace(), line).is_some();
    matches!(word, "/perm" | "/exit" | "/quit") || ((is_known || is_word || word == "/") && !is_skill())
}

/// The commands and the skills, each with its slash.
pub fn names(session: &TerminalSession) -> Vec<String> {
    let skills = skills(session).unwrap_or_default().into_iter().map(|skill| format!("/{}", skill.name));
    COMMANDS.iter().map(|(name, ..)| (*name).to_owned()).chain(skills).collect()
}

fn skills(session: &TerminalSession) -> Result<Vec<Record>> {
    let (mut skills, _) = session.runner.setup.broker.catalog.skills()?;
    skills.retain(|skill| skill.placement.includes(session.workspace()));
    Ok(skills)
}

impl Slash {
    /// Carries out a line if it is a command.
    pub fn obey(&mut self, line: &str, session: &mut TerminalSession) -> Result<Line> {
        let (command, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
        match (command, rest.trim()) {
            ("", _) => {}
            _ if !is_command(line, session) => return Ok(Line::Task),
            ("/exit" | "/quit", _) => return Ok(Line::Exit),
            ("/help" | "/", _) => {
                COMMANDS.iter().for_each(|(name, argument, does)| note!("  {:24}{does}", format!("{name} {argument}")));
                note!("{KEYS}");
            }
            ("/perm", "") => note!("the mode is {}", session.mode()),
            ("/perm", mode) => {
                session.set_mode(mode.parse().map_err(anyhow::Error::msg)?);
                note!("the mode is now {}", session.mode());
            }
            ("/model", "") => note!("the model is {}", session.describe_model()?),
            ("/model", name) => {
                session.set_model(name)?;
                note!("the model is now {}", session.describe_model()?);
            }
            ("/skills", "") => skills(session)?
                .iter()
                .for_each(|skill| note!("  /{:22} {}", skill.name.as_str(), one_line(&skill.description, 70))),
            ("/undo", "") => self.undo(session)?,
            ("/clear", "") => {
                let kept = session.log().map(|log| format!("; to go back: skillcell chat --resume {}", log.id()));
                session.renew()?;
                self.marks.clear();
                note!("this is a new session{}", kept.unwrap_or_default());
            }
            ("/skills" | "/undo" | "/clear", _) => bail!("{command} takes nothing after it"),
            _ => bail!(
                "there is no command or skill {}, so nothing was sent; /help and /skills list them",
                one_line(command, 60)
            ),
        }
        Ok(Line::Done)
    }

    /// Notes where the task that is about to begin does so, for `/undo`.
    pub fn begin_task(&mut self, session: &TerminalSession) {
        self.marks.push(undoable(session).unwrap_or_default().into_iter().collect());
    }

    fn undo(&mut self, session: &TerminalSession) -> Result<()> {
        let calls = undoable(session)?;
        // A task that changed nothing is passed over. The tasks from before a resume count as one.
        while self.marks.pop_if(|earlier| calls.iter().all(|call| earlier.contains(call))).is_some() {}
        let Some(log) = session.log().filter(|_| !calls.is_empty()) else {
            bail!("this session has no change to a file that can be undone");
        };
        let earlier = self.marks.last().cloned().unwrap_or_default();
        for call in calls.iter().filter(|call| !earlier.contains(*call)) {
            let undone = session.runner.setup.broker.undo.undo(call, false)?;
            let is_whole = undo::report(&undone, Direction::Undo) == 0;
            if !undone.restored.is_empty() {
                log.record(Event::Undone { effects: undone.restored, is_redo: false })?;
            }
            if !is_whole {
                bail!("not all was undone; to restore those files all the same: skillcell undo --force {call}");
            }
        }
        Ok(())
    }
}

/// The session's calls that can be undone, the newest first.
fn undoable(session: &TerminalSession) -> Result<Vec<String>> {
    let kept = session.runner.setup.broker.undo.kept_calls(Direction::Undo, Some(session.workspace()))?;
    Ok(kept.into_iter().filter(|kept| kept.session == session.runner.session.id()).map(|kept| kept.call).collect())
}

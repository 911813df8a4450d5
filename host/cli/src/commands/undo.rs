//! `skillcell undo`.

use anyhow::Result;
use clap::Args;
use skillcell_broker::{Broker, Undoable};

use crate::terminal::{self, one_line};

#[derive(Args)]
#[command(
    after_help = "Requests cannot be undone. Exits with 1 if a file was left alone.\n\nExamples:\n  skillcell undo\n  skillcell undo --list"
)]
pub struct Undo {
    /// A call or a session; the latest session that changed files if left out
    id: Option<String>,
    /// Restore a file even if it has changed since, which loses that change
    #[arg(long)]
    force: bool,
    /// Show what can be undone, newest first, and change nothing
    #[arg(long, conflicts_with_all = ["id", "force"])]
    list: bool,
    /// Print the list as a JSON array
    #[arg(long, requires = "list")]
    json: bool,
}

impl Undo {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        if self.json {
            terminal::write_json(&broker.undoable()?)?;
            return Ok(0);
        }
        if self.list {
            for Undoable { call, session, skill, effects } in broker.undoable()? {
                let effects: Vec<_> = effects.iter().map(ToString::to_string).collect();
                say!("call {call}  session {session}  {skill}: {}", one_line(&effects.join("; "), 200));
            }
            return Ok(0);
        }
        let undone = broker.undo(self.id.as_deref(), self.force)?;
        undone.restored.iter().for_each(|effect| say!("undone: {}", one_line(&effect.to_string(), usize::MAX)));
        for (path, why) in &undone.refused {
            note!("left alone: {}: {why}", one_line(&path.to_string_lossy(), usize::MAX));
        }
        if undone.is_partial {
            note!("left alone: the session's earlier changes, which were over the bounds under [undo] in the config");
        }
        Ok((undone.is_partial || !undone.refused.is_empty()).into())
    }
}

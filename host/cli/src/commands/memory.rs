//! `skillcell memory`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Subcommand;
use skillcell_agent::Settings;
use skillcell_broker::Broker;

use super::open_store;
use crate::terminal::{self, one_line};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(
    after_help = "Examples:\n  skillcell memory\n  skillcell memory add 'I write British English'\n  skillcell memory forget 3"
)]
pub struct Memory {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Show every note, which is the default
    #[command(after_help = "Example:\n  skillcell memory list --json")]
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Keep a note
    #[command(after_help = "Example:\n  skillcell memory add 'I write British English'")]
    Add {
        /// The note
        text: String,
        /// Only for tasks in this folder
        #[arg(long, value_name = "FOLDER")]
        workspace: Option<PathBuf>,
    },
    /// Remove a note
    #[command(after_help = "Example:\n  skillcell memory forget 3")]
    Forget {
        /// Its number in the list
        id: i64,
    },
}

impl Memory {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let store = open_store(broker)?;
        match self.action.unwrap_or(Action::List { json: self.json }) {
            Action::List { json: true } => terminal::write_json(&store.notes(None)?)?,
            Action::List { json: false } => {
                for note in store.notes(None)? {
                    let scope =
                        note.workspace.map_or("everywhere".to_owned(), |folder| format!("in {}", folder.display()));
                    say!(
                        "{:>4}  {:.10}  {}",
                        note.id,
                        note.time,
                        one_line(&format!("{scope}: {}", note.text), usize::MAX)
                    );
                }
            }
            Action::Add { text, workspace } => {
                let locate = |folder: PathBuf| {
                    folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))
                };
                let text = broker.vault.redactor(broker.home.settings::<Settings>()?.model.keys([]))?.text(text);
                say!("kept as note {}", store.remember(workspace.map(locate).transpose()?.as_deref(), &text)?);
            }
            Action::Forget { id } => {
                store.forget(id)?;
                say!("forgot note {id}");
            }
        }
        Ok(0)
    }
}

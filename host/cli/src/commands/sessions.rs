//! `skillcell sessions`.

use anyhow::Result;
use clap::Args;
use skillcell_broker::Broker;

use super::open_store;
use crate::terminal::{self, one_line};

#[derive(Args)]
#[command(after_help = "Example:\n  skillcell sessions --json")]
pub struct Sessions {
    /// Remove this session, with all of its events
    #[arg(long, value_name = "SESSION", conflicts_with = "json")]
    remove: Option<String>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl Sessions {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let store = open_store(broker)?;
        if let Some(id) = self.remove {
            let id = store.session(&id)?.id;
            store.remove_session(&id)?;
            say!("removed {id}");
        } else if self.json {
            terminal::write_json(&store.sessions()?)?;
        } else {
            for session in store.sessions()? {
                let (workspace, title) =
                    (one_line(&session.workspace.to_string_lossy(), 200), one_line(&session.title, 60));
                say!("{}  {:.19}Z  {:11}  {workspace}  {title}", session.id, session.updated, session.state);
            }
        }
        Ok(0)
    }
}

//! A call of an MCP server's tool. A server is started or reached on first use, and lasts for its session.
//!
//! Each call has its own grant and hook. A server whose compartment no longer fits the grant is started again, and one whose
//! tools are not those that were pinned is stopped.

mod listing;
mod local;
mod remote;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use skillcell_engine::Failure;
use skillcell_library::{Record, SkillKind};
use skillcell_mcp_client::Client;
use skillcell_sandbox::checked_specs;

use crate::attempt::Attempt;
use crate::runner::Cancelled;
use crate::{Broker, CallReport, Error, Result};

/// A session's servers, each by its skill's source and name. A server serves one call at a time.
#[derive(Default)]
pub(crate) struct Servers {
    local: Slots<local::LocalServer>,
    remote: Slots<remote::RemoteServer>,
}

type Slot<T> = Arc<tokio::sync::Mutex<Option<T>>>;

struct Slots<T>(Mutex<HashMap<String, Slot<T>>>);

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Slots<T> {
    fn of(&self, skill: &Record) -> Slot<T> {
        self.0.lock().entry(skill.owner()).or_default().clone()
    }
}

pub(crate) async fn call(attempt: &mut Attempt<'_>, skill: &Arc<Record>, stop: Cancelled<'_>) -> Result<CallReport> {
    if !skill.server.changed_tools.is_empty() {
        return Err(Error::NotOffered(format!("{} is stopped, since {}", skill.name, has_changed(skill))));
    }
    attempt.request.tool_of(skill)?;
    match skill.kind() {
        SkillKind::RemoteServer(url) => remote::call(attempt, skill, url, stop).await,
        _ => local::call(attempt, skill, stop).await,
    }
}

fn has_changed(skill: &Record) -> String {
    format!("it has changed its tools\n  to see how, and to accept that: skillcell update {}", skill.name)
}

/// Lists a server's tools, and stops it for good if any is new or differs. It may leave some out.
async fn check_tools(broker: &Broker, skill: &Record, client: &mut Client) -> Result<(), Failure> {
    let mut tools = checked_specs(client.list().await?.tools).map_err(Failure::Crashed)?;
    tools.retain(|tool| !skill.tools.contains(tool));
    if tools.is_empty() {
        return Ok(());
    }
    let noted = broker.catalog.library.note_changed_tools(skill, tools);
    Err(Failure::Crashed(noted.map_or_else(|error| error.to_string(), |()| has_changed(skill))))
}

/// Whether a server can serve another call after one that ended in this way.
fn survives<T>(result: &Result<T, Failure>) -> bool {
    matches!(result, Ok(_) | Err(Failure::Failed(_) | Failure::InvalidArguments(_)))
}

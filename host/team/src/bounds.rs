//! Holds a ticket's session to its mandate, wherever that session is opened.

use std::path::{Path, PathBuf};

use skillcell_agent::{Bounds, Store, StoreError};
use skillcell_broker::SessionOptions;

use crate::Board;
use crate::board::{SCHEDULE, tickets};

impl Board {
    /// The bounds of the session `id`, if it is a ticket's. They come from the ticket, which has them before its session
    /// begins, or else from the session, which keeps them when the ticket is gone.
    pub fn bounds_of(&self, store: &Store, id: &str) -> Result<Option<Bounds>, StoreError> {
        match self.database.with(|connection| tickets::select(connection, "WHERE session = ?", [id]))?.pop() {
            // A shared store could carry one thread's words to another thread's worker.
            Some(ticket) => Ok(Some(Bounds { has_own_stores: ticket.source != SCHEDULE, mandate: ticket.mandate })),
            None => store.bounds(id),
        }
    }
}

/// The `options` of the session `id`, narrowed to its bounds if it has any. `state` is Skillcell's state folder.
pub fn within_bounds(bounds: Option<&Bounds>, state: &Path, id: &str, options: SessionOptions) -> SessionOptions {
    let Some(Bounds { mandate, has_own_stores }) = bounds else {
        return options;
    };
    SessionOptions {
        mode: Some(options.mode.map_or(mandate.mode, |mode| mode.min(mandate.mode))),
        named: mandate.hosts.clone(),
        mandate: Some(mandate.clone()),
        stores: has_own_stores.then(|| own_stores(state, id)),
        ..options
    }
}

/// The folder with the skills' stores of a session that shares none.
pub(crate) fn own_stores(state: &Path, session: &str) -> PathBuf {
    state.join("team/stores").join(session)
}

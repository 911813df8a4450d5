//! A pool: machines that share one board through their hub.
//!
//! Each machine has a replica of the board, and runs the same [`Team`] on it as on its own. Two things are added. A
//! change is only made once the hub has taken it. And each ticket and each source is worked on under a [`Lease`], whose
//! fencing token the hub checks with every change.

mod adopt;
mod lease;
mod link;
mod terms;
mod upkeep;

use std::sync::Arc;

pub(crate) use lease::{Lease, SourceLease, WorkerFence};
pub(crate) use link::{PoolLink, wait_for};
use skillcell_agent::SessionInfo;
use skillcell_broker::Broker;
use skillcell_relay::Uplink;
pub(crate) use terms::LocalTerms;

use crate::board::tickets;
use crate::config::Config;
use crate::{Board, Cap, Enrolment, Error, Result, ServeSettings, SessionManager, Team, Ticket};

/// How the name of a pool's session starts. So no row from the hub can name one of this machine's own sessions.
pub(crate) const SESSION_PREFIX: &str = "pool-";

/// Whether a session belongs to a pool's ticket.
pub fn is_pooled(session: &str) -> bool {
    session.starts_with(SESSION_PREFIX)
}

impl Team {
    /// The team of the pool that the config names, if it names one. Nothing runs until [`Team::start`].
    pub fn open_pool(
        sessions: Arc<SessionManager>,
        settings: &ServeSettings,
        uplink: &Uplink,
        enrolment: &Enrolment,
        cap: &Cap,
    ) -> Result<Option<Self>> {
        let Some(name) = &settings.hub.pool else { return Ok(None) };
        let (broker, link) = (&sessions.setup.broker, PoolLink::new(uplink, name, &enrolment.machine));
        let config = Arc::new(Config::load_pooled(broker, cap)?);
        let max_tokens = sessions.max_tokens();
        let terms = LocalTerms { config: config.clone(), cap: cap.clone(), home: broker.home.clone(), max_tokens };
        let board = Board::open_replica(&broker.home.state, link, Some(terms))?;
        Self::new(sessions, settings, config, board).map(Some)
    }

    /// Whether a session is that of a ticket which this machine's config has terms for, in that ticket's folder.
    pub fn has_ticket_for(&self, session: &SessionInfo) -> bool {
        let ticket = self.board.with(|tables| tickets::of_session(tables, &session.id)).ok().flatten();
        ticket.is_some_and(|Ticket { work, folder, .. }| {
            !work.is_foreign && folder.canonicalize().unwrap_or(folder) == session.workspace
        })
    }
}

impl Board {
    /// The board of this machine's pool, for a command. It connects to the hub by itself.
    pub async fn of_pool(broker: &Broker) -> Result<Self> {
        let (Some(name), Some(enrolment)) = (ServeSettings::load(broker)?.hub.pool, Enrolment::load(&broker.home)?)
        else {
            return Err(Error::Config(
                "this machine is in no pool; that takes `serve --hub URL`, and `pool` under [serve.hub] in the config"
                    .to_owned(),
            ));
        };
        let refuse = async |_, _| Err(skillcell_relay::Error::Refused("this link is a command's".to_owned()));
        let uplink = Uplink::default();
        uplink.set(skillcell_relay::dial(&enrolment.hub, &enrolment.token, refuse).await?);
        let board = Self::open_replica(&broker.home.state, PoolLink::new(&uplink, &name, &enrolment.machine), None)?;
        board.catch_up().await.map(|()| board)
    }
}

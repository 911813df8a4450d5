//! Holds each request that comes through a hub to the machine's cap. On the machine's own port, nothing is held back.

use http::StatusCode;
use skillcell_agent::SessionInfo;
use skillcell_policy::Mode;
use skillcell_team::is_pooled;

use super::{Api, Problem};

impl Api {
    /// Whether a request may know of a session. Besides those in the workspaces, it may know of the pool's tickets, in their own folders.
    pub(super) fn sees(&self, session: &SessionInfo) -> bool {
        self.cap.as_ref().is_none_or(|cap| cap.holds(&session.workspace) || self.is_pools_ticket(session))
    }

    fn is_pools_ticket(&self, session: &SessionInfo) -> bool {
        is_pooled(&session.id) && self.pool.as_ref().is_some_and(|pool| pool.has_ticket_for(session))
    }

    pub(super) fn sees_session(&self, id: &str) -> bool {
        self.cap.is_none() || self.store.find_session(id).is_ok_and(|found| found.is_some_and(|it| self.sees(&it)))
    }

    /// The sessions that a request may know of, the latest to be active first.
    pub(super) fn visible_sessions(&self) -> Result<Vec<SessionInfo>, Problem> {
        Ok(self.store.sessions()?.into_iter().filter(|session| self.sees(session)).collect())
    }

    /// The mode of a task that names none.
    pub(super) fn default_mode(&self) -> Mode {
        self.sessions.default_mode().min(self.cap.as_ref().map_or(Mode::Full, |cap| cap.mode))
    }

    /// The mode that a request named, or else the default, if the cap allows it.
    pub(super) fn allowed_mode(&self, named: Option<Mode>) -> Result<Mode, Problem> {
        let mode = named.unwrap_or(self.default_mode());
        Ok(self.cap.iter().try_for_each(|cap| cap.check(mode)).map(|()| mode)?)
    }

    /// Fails if a session was given a wider mode, at the machine itself, than the cap allows.
    pub(super) fn check_session_mode(&self, id: &str) -> Result<(), Problem> {
        self.allowed_mode(self.sessions.mode_of(id)?).map(drop)
    }

    /// Fails if the cap allows no change to files.
    pub(super) fn check_writing(&self) -> Result<(), Problem> {
        let cause = "this machine allows only the mode `plan` through the hub, which changes no file";
        let may_write = self.cap.as_ref().is_none_or(|cap| cap.mode > Mode::Plan);
        may_write.then_some(()).ok_or_else(|| Problem::new(StatusCode::FORBIDDEN, cause))
    }
}

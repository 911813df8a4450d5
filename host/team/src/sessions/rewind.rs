//! Takes a call that stood at a question when the last server ended back to its start, so that it can be made again.

use skillcell_agent::{DELEGATE, Event};
use skillcell_journal::{AuditEvent, Outcome};
use skillcell_policy::Effect;

use super::SessionManager;
use crate::Result;
use crate::board::approvals::{self, Asked};

/// When the call that asked was started, in RFC 3339. The two differ if an earlier restart has made it again.
struct Started {
    first: String,
    last: String,
}

impl SessionManager {
    /// Undoes what the session's waiting call has done to files. Returns the yeses that the call had been given, which
    /// it needs again, or `None` if it has done something that cannot be taken back.
    pub(super) fn rewind(&self, session: &str, waiting: &Asked) -> Result<Option<Vec<Asked>>> {
        let Some(started) = self.waiting_call(session)? else {
            return Ok(None);
        };
        let mut yeses = self.board.with(|tables| approvals::yeses_since(tables, session, &started.first))?;
        let external = yeses.extract_if(.., |asked| asked.approval.waiting.effect.is_external()).count();
        let has_lasting = waiting.has_used_store || external > 0;
        Ok((waiting.can_be_redone || (!has_lasting && self.undo_since(session, &started.last)?)).then_some(yeses))
    }

    /// The oldest call with no result, if a question has no answer. A call that changes anything runs alone.
    fn waiting_call(&self, session: &str) -> Result<Option<Started>> {
        let (mut open, mut is_asking) = (Vec::<(String, Started)>::new(), false);
        self.setup.store.each_entry(session, 0, |entry| match entry.event {
            Event::ToolCall { id, name, .. } if name != DELEGATE => match open.iter_mut().find(|(own, _)| *own == id) {
                Some((_, started)) => started.last = entry.time,
                None => open.push((id, Started { first: entry.time.clone(), last: entry.time })),
            },
            Event::ToolResult { id, .. } => open.retain(|(own, _)| *own != id),
            Event::Question { .. } => is_asking = true,
            Event::Answer { .. } | Event::Start(_) => is_asking = false,
            _ => {}
        })?;
        Ok(open.into_iter().next().filter(|_| is_asking).map(|(_, started)| started))
    }

    /// Undoes the session's unfinished call, if all that the audit log has of it can be undone. Returns whether it did.
    fn undo_since(&self, session: &str, time: &str) -> Result<bool> {
        let mut effects: Vec<(Option<String>, Effect)> = Vec::new();
        self.setup.broker.audit.read(|entry| match entry.event {
            _ if entry.session.as_deref() != Some(session) || entry.time.as_str() < time => {}
            AuditEvent::Effect { effect } => effects.push((entry.call, effect)),
            // A clean stop cancels the waiting call. One that ended in any other way is another call.
            AuditEvent::Call { outcome, .. } if outcome != Outcome::Cancelled => {
                effects.retain(|(call, _)| *call != entry.call)
            }
            _ => {}
        })?;
        Ok(match effects.iter().rfind(|(_, effect)| !effect.paths().is_empty()) {
            _ if effects.iter().any(|(_, effect)| effect.is_external()) => false,
            Some((Some(call), _)) => self.setup.broker.undo.undo_all_or_nothing(call).unwrap_or(false),
            Some((None, _)) => false,
            None => true,
        })
    }
}

//! Undoes a call only if all of it can be undone.

use super::exchange::Manner;
use super::plan::Selection;
use super::replay::Direction;
use crate::{AuditEvent, Error, UndoHistory};

impl UndoHistory {
    /// Undoes a call, and returns `true`. If a part of it cannot be undone, this brings back the other parts.
    pub fn undo_all_or_nothing(&self, call: &str) -> Result<bool, Error> {
        let plan = self.plan_replay(Direction::Undo, Selection::Named(call))?;
        let [kept] = &plan.calls[..] else {
            return Ok(false);
        };
        // A redo would also make the writes that the call had not finished, which nobody may have allowed.
        let record = self.open_record(kept)?;
        let were_in_force: Vec<_> = record.writer.journal.steps.iter().map(|step| !step.is_undone).collect();
        self.lock_files().and_then(|_lock| record.close())?;
        if self.replay(&plan, false)?.refused.is_empty() {
            return Ok(true);
        }

        let (mut record, mut restored, mut refused) = (self.open_record(kept)?, 0, 0);
        for (index, was_in_force) in were_in_force.into_iter().enumerate() {
            if was_in_force && record.writer.journal.steps.get(index).is_some_and(|it| it.is_undone && !it.is_void()) {
                match record.exchange(index, Manner { force: false, keeps: true }) {
                    Ok(()) => restored += 1,
                    Err(_) => refused += 1,
                }
            }
        }
        let event = AuditEvent::Redo { restored, refused, forced: false };
        self.audit.append(&record.writer.journal.skill, Some(&kept.session), Some(&kept.call), event)?;
        self.lock_files().and_then(|_lock| record.close())?;
        Ok(false)
    }
}

//! Carries out a request once, however often a client sends it after losing the response.

use serde::Serialize;
use serde_json::json;
use skillcell_format::sha256;

use super::{Api, Problem};

impl Api {
    /// Does `work`, unless the same `request` has been done under the same `id`. Returns what it gave then.
    pub(super) fn once(
        &self,
        id: Option<&str>,
        request: impl Serialize,
        work: impl FnOnce() -> Result<String, Problem>,
    ) -> Result<String, Problem> {
        let Some(id) = id else { return work() };
        let (digest, board) = (sha256(json!([id, request]).to_string().as_bytes()), &self.team.board);
        let _alone = self.repeatable.lock();
        if let Some(outcome) = board.outcome_of(&digest)? {
            return Ok(outcome);
        }
        let outcome = work()?;
        board.keep_outcome(&digest, &outcome)?;
        Ok(outcome)
    }
}

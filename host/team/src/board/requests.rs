//! The requests that have been carried out, so that one that is sent again after a lost response is not done twice.

use skillcell_agent::StoreError;

use super::Board;
use super::tables::now;

const REMEMBERED_MILLIS: i64 = 7 * 24 * 3600 * 1000;

impl Board {
    /// What came of the request with this digest, if it has been carried out.
    pub fn outcome_of(&self, digest: &str) -> Result<Option<String>, StoreError> {
        let select = "SELECT outcome FROM requests WHERE digest = ?";
        self.with(|tables| Ok(tables.rows(select, [digest], |row| Ok(row.get(0)?))?.pop()))
    }

    /// Notes what came of a request.
    pub fn keep_outcome(&self, digest: &str, outcome: &str) -> Result<(), StoreError> {
        self.atomically(|tables| {
            tables.run("DELETE FROM requests WHERE time < ?", [now() - REMEMBERED_MILLIS])?;
            tables.run("INSERT INTO requests VALUES (?, ?, ?)", (digest, outcome, now()))
        })
    }
}

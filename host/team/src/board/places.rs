//! How far each watched repository, channel or chat has been read. Times are seconds since 1970.

use skillcell_agent::Failure;

use super::Tables;

/// Notes when a place was first watched, unless it has been watched before.
pub(crate) fn watch(tables: &Tables, source: &str, place: &str, time: i64) -> Result<(), Failure> {
    tables.run("INSERT OR IGNORE INTO places VALUES (?1, ?2, ?3, ?3)", (source, place.to_lowercase(), time))
}

/// When a place was first watched, and the time up to which it has been read.
pub(crate) fn get(tables: &Tables, source: &str, place: &str) -> Result<(i64, i64), Failure> {
    tables.row("SELECT start, since FROM places WHERE source = ? AND place = ?", (source, place.to_lowercase()))
}

pub(crate) fn advance(tables: &Tables, source: &str, place: &str, since: i64) -> Result<(), Failure> {
    let update = "UPDATE places SET since = max(since, ?) WHERE source = ? AND place = ?";
    tables.run(update, (since, source, place.to_lowercase()))
}

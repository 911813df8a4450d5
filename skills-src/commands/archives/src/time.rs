//! Times of files, as seconds since 1970 and on the local clock.

use std::fs::Metadata;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use file_status::date::clock;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

static ZONE: LazyLock<TimeZone> = LazyLock::new(|| clock::zone(&std::env::var("TZ").unwrap_or_default()));

/// When a file was last changed.
pub fn seconds(metadata: &Metadata) -> u64 {
    metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map_or(0, |since| since.as_secs())
}

pub fn instant(seconds: u64) -> Option<SystemTime> {
    UNIX_EPOCH.checked_add(Duration::from_secs(seconds))
}

pub fn to_local(seconds: u64) -> DateTime {
    ZONE.to_datetime(Timestamp::from_second(seconds as i64).unwrap_or(Timestamp::MAX))
}

pub fn from_local(time: DateTime) -> Option<u64> {
    ZONE.to_timestamp(time).ok()?.as_second().try_into().ok()
}

/// Reads `@SECONDS`, or an ISO date that may have a time and an offset.
pub fn parse(text: &str) -> Option<u64> {
    if let Some(seconds) = text.strip_prefix('@') {
        return seconds.parse().ok();
    }
    let instant = match text.strip_prefix("UTC ").or(text.strip_suffix(" UTC")) {
        Some(text) => TimeZone::UTC.to_timestamp(text.parse().ok()?),
        None => text.parse().or_else(|_| ZONE.to_timestamp(text.parse()?)),
    };
    instant.ok()?.as_second().try_into().ok()
}

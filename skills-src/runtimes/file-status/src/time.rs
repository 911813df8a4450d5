//! Reads and writes times in the zone that `TZ` names.

use std::sync::LazyLock;

use jiff::Zoned;
use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::TimeZone;
pub use jiff::{SignedDuration, Timestamp, civil};
use program::Failure;

/// The format of `stat` and of `ls --full-time`.
pub const FULL_ISO: &str = "%Y-%m-%d %H:%M:%S.%N %z";

static ZONE: LazyLock<TimeZone> = LazyLock::new(|| TimeZone::try_system().unwrap_or(TimeZone::UTC));

pub fn local(time: Timestamp) -> Zoned {
    time.to_zoned(ZONE.clone())
}

/// Writes a time as `strftime` would.
pub fn format(time: Timestamp, format: &str) -> Result<String, Failure> {
    let config = Config::new().custom(PosixCustom::new());
    BrokenDownTime::from(&local(time))
        .to_string_with_config(&config, format)
        .map_err(|_| Failure::unavailable(format_args!("the time format '{format}'")))
}

/// Whether a listing shows this time with its hour, and not with its year: it is within the last six months.
pub fn is_recent(time: Timestamp, now: Timestamp) -> bool {
    const HALF_A_YEAR: i64 = 31_556_952 / 2;
    time <= now && now.as_second() - time.as_second() < HALF_A_YEAR
}

/// Reads a date as `date -d` does. A relative one, such as `2 days ago`, counts from `base`.
pub fn parse(text: &str, base: Timestamp) -> Result<Timestamp, Failure> {
    let parsed = parse_datetime::parse_datetime_at_date(local(base), text).ok().and_then(|date| date.into_zoned());
    parsed.map(|date| date.timestamp()).ok_or_else(|| Failure::new(1, format_args!("invalid date format '{text}'")))
}

/// The instant at which the local clock shows this time.
pub fn from_local(time: civil::DateTime) -> Option<Timestamp> {
    ZONE.to_timestamp(time).ok()
}

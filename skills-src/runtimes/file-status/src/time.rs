//! Reads and writes times in the zone that `TZ` names.

use std::sync::LazyLock;

use jiff::Zoned;
use jiff::tz::TimeZone;
pub use jiff::{SignedDuration, Timestamp, civil};
use program::Failure;

use crate::date::{self, clock};

/// The format of `stat` and of `ls --full-time`.
pub const FULL_ISO: &str = "%Y-%m-%d %H:%M:%S.%N %z";

static ZONE: LazyLock<TimeZone> = LazyLock::new(|| clock::zone(&std::env::var("TZ").unwrap_or_default()));

pub fn local(time: Timestamp) -> Zoned {
    time.to_zoned(ZONE.clone())
}

/// Writes a time as `strftime` would.
pub fn format(time: Timestamp, format: &str) -> String {
    let local = clock::Local::at(time.as_nanosecond(), &ZONE).expect("a timestamp's year has four digits");
    let mut text = Vec::new();
    date::format::write(&mut text, format.as_bytes(), &local).expect("a vector takes any write");
    String::from_utf8_lossy(&text).into_owned()
}

/// Whether a listing shows this time with its hour, and not with its year: it is within the last six months.
pub fn is_recent(time: Timestamp, now: Timestamp) -> bool {
    const HALF_A_YEAR: i64 = 31_556_952 / 2;
    time <= now && now.as_second() - time.as_second() < HALF_A_YEAR
}

/// Reads a date as `date -d` does. A relative one, such as `2 days ago`, counts from `base`.
pub fn parse(text: &str, base: Timestamp) -> Result<Timestamp, Failure> {
    let moment = date::parse(text, base.as_nanosecond(), &ZONE)?;
    let is_in_range = (Timestamp::MIN.as_nanosecond()..=Timestamp::MAX.as_nanosecond()).contains(&moment);
    let time = is_in_range.then(|| Timestamp::from_nanosecond(moment).ok()).flatten();
    time.ok_or_else(|| Failure::new(1, format_args!("the date '{text}' is out of range")))
}

/// The instant at which the local clock shows this time.
pub fn from_local(time: civil::DateTime) -> Option<Timestamp> {
    ZONE.to_timestamp(time).ok()
}

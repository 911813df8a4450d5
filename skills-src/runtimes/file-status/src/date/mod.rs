//! Reads and writes dates as GNU's `date` does. The `parse_datetime` crate, which uutils uses, differs from it in
//! silence: it applies relative items one by one, and lets a weekday move a given date.

pub mod clock;
pub mod format;
mod items;
mod resolve;
mod tokens;

use jiff::tz::TimeZone;
use program::Failure;

use clock::Moment;

/// Reads a date in any of the spellings of `date -d`. What it leaves out is taken from `now`.
pub fn parse(whole: &str, now: Moment, zone: &TimeZone) -> Result<Moment, Failure> {
    let own_zone = whole.trim_start().strip_prefix("TZ=\"").and_then(|rest| rest.split_once('"'));
    let (zone, text) = own_zone.map_or((zone.clone(), whole), |(name, rest)| (clock::zone(name), rest));
    let items = tokens::split(text, &clock::abbreviations(now, &zone)).and_then(|tokens| items::parse(&tokens));
    let moment = items.and_then(|items| resolve::resolve(&items, now, &zone));
    moment.ok_or_else(|| Failure::new(1, format_args!("invalid date '{whole}'")))
}

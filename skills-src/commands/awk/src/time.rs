//! `systime`, `strftime` and `mktime`.

use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, civil};
use program::Failure;

use crate::fatal;

pub const DEFAULT_FORMAT: &[u8] = b"%a %b %e %H:%M:%S %Z %Y";

pub fn now() -> f64 {
    Timestamp::now().as_second() as f64
}

pub fn zone(name: &[u8]) -> TimeZone {
    file_status::date::clock::zone(&String::from_utf8_lossy(name))
}

pub fn format(template: &[u8], seconds: f64, zone: TimeZone) -> Result<Vec<u8>, Failure> {
    let failed = |error| fatal(format_args!("strftime: {error}"));
    let time = Timestamp::from_second(seconds as i64).map_err(failed)?.to_zoned(zone);
    let (time, config) = (BrokenDownTime::from(&time), Config::new().custom(PosixCustom::new()).lenient(true));
    let mut output = Vec::new();
    for chunk in template.utf8_chunks() {
        output.extend(time.to_string_with_config(&config, c_conversions(chunk.valid())).map_err(failed)?.bytes());
        output.extend_from_slice(chunk.invalid());
    }
    Ok(output)
}

/// Escapes the conversions that jiff has and the C library prints as they are written.
fn c_conversions(template: &str) -> String {
    let escape = |part: &str| {
        ["%f", "%N", "%q", "%Q", "%:", "%."]
            .iter()
            .fold(part.to_owned(), |text, own| text.replace(own, &format!("%{own}")))
    };
    template.split("%%").map(escape).collect::<Vec<_>>().join("%%")
}

/// Reads `YYYY MM DD HH MM SS [DST]`, whose parts may be outside their usual ranges.
pub fn parse(text: &[u8], zone: &TimeZone) -> Option<f64> {
    let mut parts = Vec::new();
    for word in String::from_utf8_lossy(text).split_whitespace() {
        let end = word.bytes().skip(1).position(|byte| !byte.is_ascii_digit()).map_or(word.len(), |at| at + 1);
        parts.extend(word.get(..end).and_then(|digits| digits.parse::<i64>().ok()));
        if end < word.len() {
            break;
        }
    }
    let [year, month, day, hour, minute, second, ref rest @ ..] = parts[..] else { return None };
    let mut time = civil::Date::new(year.try_into().ok()?, 1, 1).ok()?.at(0, 0, 0, 0);
    let span = Span::new();
    let (months, days) = (span.try_months(month.saturating_sub(1)), span.try_days(day.saturating_sub(1)));
    for step in [months, days, span.try_hours(hour), span.try_minutes(minute), span.try_seconds(second)] {
        time = time.checked_add(step.ok()?).ok()?;
    }
    let moment = zone.to_timestamp(time).ok()?;
    // If the flag contradicts the date, the time is read with the offset of the nearest season that agrees with it.
    let offset = rest.first().filter(|&&flag| flag >= 0).and_then(|&flag| {
        let nearby = [0, -90, 90, -180, 180].map(|days| moment.checked_add(Span::new().hours(24 * days)));
        let mut seasons = nearby.into_iter().flatten().map(|moment| zone.to_offset_info(moment));
        seasons.find(|season| season.dst().is_dst() == (flag > 0)).map(|season| season.offset())
    });
    Some(offset.map_or(Ok(moment), |offset| offset.to_timestamp(time)).ok()?.as_second() as f64)
}

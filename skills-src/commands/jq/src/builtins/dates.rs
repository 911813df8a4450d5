//! The builtins for dates. A broken-down time is `[year, month from 0, day, hour, minute, second, weekday, day of
//! the year from 0]`.

use jiff::civil::{self, DateTime};
use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Span, Timestamp, Zoned};

use super::Builtin;
use crate::value::{Error, Result, Value};

pub fn all() -> Vec<Builtin> {
    functions! {
        "now" => |_| Ok((Timestamp::now().as_microsecond() as f64 / 1e6).into()),
        "gmtime" => |input| break_down(input.number()?, TimeZone::UTC),
        "localtime" => |input| break_down(input.number()?, local_zone()?),
        "mktime" => |input| Ok((to_zoned(&input.items()?.to_vec().into(), TimeZone::UTC)?.timestamp().as_second() as f64).into()),
        "strftime" => |input, format| write(&to_zoned(&input, TimeZone::UTC)?, format.text()?),
        "strflocaltime" => |input, format| write(&to_zoned(&input, local_zone()?)?, format.text()?),
        "strptime" => |input, format| {
            let mismatch = || Error::str(format_args!("date {input} does not match format {format}"));
            parse(input.text()?, format.text()?).ok_or_else(mismatch)
        },
    }
}

fn local_zone() -> Result<TimeZone> {
    match std::env::var("TZ").unwrap_or_default().trim_start_matches(':') {
        "" => Ok(TimeZone::UTC),
        name => TimeZoneDatabase::bundled().get(name).or_else(|_| TimeZone::posix(name)).map_err(Error::str),
    }
}

fn break_down(seconds: f64, zone: TimeZone) -> Result {
    let time = to_zoned(&seconds.into(), zone)?.datetime();
    let mut fields = fields_of(time);
    fields[5] += seconds - seconds.floor();
    Ok(fields.into_iter().chain(day_numbers(time)).map(Value::Number).collect())
}

fn fields_of(time: DateTime) -> [f64; 6] {
    let [month, day, hour, minute, second] =
        [time.month() - 1, time.day(), time.hour(), time.minute(), time.second()].map(f64::from);
    [time.year().into(), month, day, hour, minute, second]
}

fn day_numbers(time: DateTime) -> [f64; 2] {
    [time.weekday().to_sunday_zero_offset().into(), (time.day_of_year() - 1).into()]
}

/// Takes seconds since 1970, or a broken-down time in `zone`.
fn to_zoned(time: &Value, zone: TimeZone) -> Result<Zoned> {
    if let Some(seconds) = time.as_number() {
        return Timestamp::from_second(seconds as i64).map(|instant| instant.to_zoned(zone)).map_err(Error::str);
    }
    let fields =
        time.items().ok().and_then(|items| items.iter().take(6).map(Value::as_number).collect::<Option<Vec<_>>>());
    let fields =
        fields.and_then(|fields| fields.try_into().ok()).ok_or_else(|| time.error("is not a parsed date and time"))?;
    normalise(fields).and_then(|time| time.to_zoned(zone)).map_err(Error::str)
}

/// A field that is out of range carries over into the next, so `.[2] += 30` adds thirty days.
fn normalise(fields: [f64; 6]) -> std::result::Result<DateTime, jiff::Error> {
    let [year, month, day, hour, minute, second] = fields.map(|field| i64::from(field as i32));
    let first =
        civil::date(1970, 1, 1).at(0, 0, 0, 0).checked_add(Span::new().try_months((year - 1970) * 12 + month)?)?;
    first.checked_add(SignedDuration::from_secs((((day - 1) * 24 + hour) * 60 + minute) * 60 + second))
}

fn write(time: &Zoned, format: &str) -> Result {
    // jiff would give these a meaning that the C library does not.
    if let Some(field) =
        ["%f", "%.", "%N", "%Q", "%q", "%:"].into_iter().find(|field| format.replace("%%", "").contains(field))
    {
        return Err(Error::str(format_args!("strftime has no {field}")));
    }
    let config = Config::new().custom(PosixCustom::new());
    BrokenDownTime::from(time).to_string_with_config(&config, format).map(Value::from).map_err(Error::str)
}

fn parse(mut rest: &str, format: &str) -> Option<Value> {
    let mut fields = [1900.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    let mut format = format;
    // jq reads a zone and then takes no account of it. jiff parses the stretches between zones.
    while !format.is_empty() {
        if let Some(after) = format.strip_prefix("%Z") {
            (format, rest) = (after, rest.trim_start().trim_start_matches(|letter: char| !letter.is_whitespace()));
        } else if let Some(after) = format.strip_prefix("%z") {
            let digits = || {
                Some(
                    rest.trim_start()
                        .strip_prefix(['+', '-'])?
                        .trim_start_matches(|letter| matches!(letter, '0'..=':')),
                )
            };
            (format, rest) = (after, rest.trim_start().strip_prefix('Z').or_else(digits)?);
        } else {
            let stretch;
            (stretch, format) =
                format.split_at(["%z", "%Z"].iter().filter_map(|zone| format.find(zone)).min().unwrap_or(format.len()));
            let (parsed, length) = BrokenDownTime::parse_prefix(stretch, rest).ok()?;
            rest = &rest[length..];
            fill(&mut fields, &parsed)?;
        }
    }
    // What is left is an error, unless it is set apart by white space. Then it follows the fields.
    if rest.starts_with(|letter: char| !letter.is_whitespace()) {
        return None;
    }
    let numbers = fields.into_iter().chain(day_numbers(normalise(fields).ok()?)).map(Value::Number);
    Some(numbers.chain((!rest.is_empty()).then(|| rest.into())).collect())
}

fn fill(fields: &mut [f64; 6], parsed: &BrokenDownTime) -> Option<()> {
    if let Some(instant) = parsed.timestamp() {
        *fields = fields_of(local_zone().ok()?.to_datetime(instant));
        return Some(());
    }
    // A date that is given by its week or its day of the year has no month of its own.
    let date = parsed.to_date().ok();
    let (month, day) = (parsed.month().or(date.map(|date| date.month())), parsed.day().or(date.map(|date| date.day())));
    let smaller = [month.map(|month| month - 1), day, parsed.hour(), parsed.minute(), parsed.second()];
    let found = [parsed.year()].into_iter().chain(smaller.map(|field| field.map(i16::from)));
    for (field, found) in fields.iter_mut().zip(found) {
        *field = found.map_or(*field, f64::from);
    }
    Some(())
}

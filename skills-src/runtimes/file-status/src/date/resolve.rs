//! Works out the moment that the items of `date -d` stand for.

use jiff::tz::TimeZone;

use super::clock::{self, DAY, Local, Moment, SECOND};
use super::items::{Items, Zone};

/// `None` if there is no such date, or if the zone's clocks skip that time.
pub fn resolve(items: &Items, now: Moment, zone: &TimeZone) -> Option<Moment> {
    if items.moment.is_some() {
        return items.moment;
    }
    let now = Local::at(now, zone)?;
    let names_day = items.month_and_day.is_some() || items.weekday.is_some();
    let time =
        items.time.unwrap_or(if items.relative.is_some() && !names_day { now.wall().rem_euclid(DAY) } else { 0 });
    let year = items.year.unwrap_or(now.year());
    let (month, day) = items.month_and_day.unwrap_or((now.civil.month().into(), now.civil.day().into()));
    let mut midnight = clock::midnight(i32::try_from(year).ok()?.into(), month.clamp(1, 12), day.clamp(1, 31));
    if calendar(midnight)? != (year, month, day) {
        return None;
    }

    // With an offset that is known from the start, a move by days or months takes no note of summer time.
    let offset = match items.zone {
        Some(Zone::Fixed(minutes)) => Some(minutes * 60 * SECOND),
        Some(Zone::Local { is_summer }) => Some(offset_in_season(midnight + time, is_summer, zone)?),
        None if !names_day && items.time.is_none() => Some(now.offset_nanoseconds()),
        None => Local::showing(midnight + time, zone).filter(|local| local.wall() == midnight + time).map(|_| None)?,
    };

    // A weekday beside a date is only a remark.
    if let (Some((which, weekday)), None) = (items.weekday, items.month_and_day) {
        let ahead = (weekday - i128::from(now.civil.weekday().to_sunday_zero_offset())).rem_euclid(7);
        let which = i128::from(i32::try_from(which).ok()?);
        midnight += (ahead + 7 * (which - i128::from(which > 0 && ahead != 0))) * DAY;
    }
    let relative = items.relative.unwrap_or_default();
    let (year, month, day) = calendar(midnight)?;
    let wall = clock::midnight(year, month + relative.months, day + relative.days) + time;
    let start = match offset {
        Some(offset) => wall - offset,
        None => Local::showing(wall, zone)?.moment,
    };
    Some(start + relative.nanoseconds)
}

fn calendar(midnight: Moment) -> Option<(i128, i128, i128)> {
    let local = Local::at(midnight, &TimeZone::UTC)?;
    Some((local.year(), local.civil.month().into(), local.civil.day().into()))
}

/// The offset at which the zone's clocks show `wall` in summer or in winter time, if they do.
fn offset_in_season(wall: Moment, is_summer: bool, zone: &TimeZone) -> Option<Moment> {
    let offsets = [wall - DAY, wall + DAY].into_iter().filter_map(|near| Local::at(near, zone));
    let mut candidates = offsets.filter_map(|near| Local::at(wall - near.offset_nanoseconds(), zone));
    candidates
        .find(|local| local.wall() == wall && local.is_summer == is_summer)
        .map(|local| local.offset_nanoseconds())
}

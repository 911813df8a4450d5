//! Time zones and the calendar. jiff stops at the year 9999, so a year is moved by whole cycles of 400 to ask it.

use std::time::SystemTime;

use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Timestamp};

/// Nanoseconds since 1970.
pub type Moment = i128;

pub const SECOND: Moment = 1_000_000_000;
pub const DAY: Moment = 86_400 * SECOND;

/// The calendar, with its weekdays, repeats after 400 years.
const CYCLE: Moment = 146_097 * DAY;

pub fn moment(time: SystemTime) -> Moment {
    SignedDuration::system_until(SystemTime::UNIX_EPOCH, time).map_or(0, |since| since.as_nanos())
}

/// The zone that a value of `TZ` stands for. As in the C library, an unknown name is UTC under that name.
pub fn zone(name: &str) -> TimeZone {
    let name = name.trim_start_matches(':').trim_start_matches("/usr/share/zoneinfo/");
    let letters: String = name.chars().take_while(char::is_ascii_alphabetic).collect();
    // jiff's own search for a zone would look in the system's folders, and each look would print a denial.
    let listed = TimeZoneDatabase::bundled().get(name).ok().filter(|zone| zone.iana_name() == Some(name));
    // A rule that names a summer time without dates takes those of the United States.
    let rules = [name.to_owned(), format!("{name},M3.2.0,M11.1.0"), format!("{letters}0")];
    listed.or_else(|| rules.iter().find_map(|rule| TimeZone::posix(rule).ok())).unwrap_or(TimeZone::UTC)
}

/// The abbreviations that a zone uses in the coming year, each with whether it is summer time.
pub fn abbreviations(now: Moment, zone: &TimeZone) -> Vec<(String, bool)> {
    let quarters = (0..4).filter_map(|quarter| Local::at(now + quarter * 90 * DAY, zone));
    quarters.map(|local| (local.abbreviation, local.is_summer)).collect()
}

/// Midnight of a day in UTC. A month or a day that is out of range carries over.
pub fn midnight(year: i128, month: i128, day: i128) -> Moment {
    let months = year * 12 + month - 1;
    let (year, month) = (months.div_euclid(12) - 2000, months.rem_euclid(12) + 1);
    let first = jiff::civil::date(2000 + year.rem_euclid(400) as i16, month as i8, 1);
    first.duration_since(Date::constant(1970, 1, 1)).as_nanos() + year.div_euclid(400) * CYCLE + (day - 1) * DAY
}

/// A moment as a zone's clocks show it.
pub struct Local {
    pub moment: Moment,
    /// The date and time, but for the year, which is `added_years` short.
    pub civil: DateTime,
    pub added_years: i128,
    pub offset: Offset,
    pub abbreviation: String,
    pub is_summer: bool,
}

impl Local {
    /// `None` if the year does not fit in 32 bits.
    pub fn at(moment: Moment, zone: &TimeZone) -> Option<Self> {
        let cycles = moment / CYCLE - (moment / CYCLE).clamp(-2, 2);
        let added_years = i32::try_from(cycles * 400).ok()?.into();
        let near = moment - cycles * CYCLE;
        // The zone is asked about the whole second, since jiff would round a time before 1970 upwards.
        let info = zone.to_offset_info(Timestamp::from_second(near.div_euclid(SECOND) as i64).ok()?);
        let civil = info.offset().to_datetime(Timestamp::from_nanosecond(near).ok()?);
        let (offset, abbreviation, is_summer) = (info.offset(), info.abbreviation().to_owned(), info.dst().is_dst());
        Some(Self { moment, civil, added_years, offset, abbreviation, is_summer })
    }

    /// The moment at which the zone's clocks show what UTC's show at `wall`. Where they show it twice, the choice is
    /// that of the C library's `mktime`. Where they skip it, the result shows a later time.
    pub fn showing(wall: Moment, zone: &TimeZone) -> Option<Self> {
        let guess = |earlier: &Self| Self::at(wall - earlier.offset_nanoseconds(), zone);
        let first = guess(&Self::at(wall, zone)?)?;
        if first.wall() == wall {
            return Some(first);
        }
        let second = guess(&first)?;
        Some(if second.wall() >= wall { second } else { first })
    }

    pub fn year(&self) -> i128 {
        i128::from(self.civil.year()) + self.added_years
    }

    pub fn offset_nanoseconds(&self) -> Moment {
        Moment::from(self.offset.seconds()) * SECOND
    }

    /// The moment at which UTC's clocks show this date and time.
    pub fn wall(&self) -> Moment {
        self.moment + self.offset_nanoseconds()
    }
}

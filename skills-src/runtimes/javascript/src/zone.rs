//! Time zones, from the database that is built in.

use std::cell::RefCell;

use jiff::Timestamp;
use jiff::tz::TimeZone;

thread_local! {
    /// The value of `TZ`, and its zone once that has been needed.
    static LOCAL: RefCell<(String, Option<TimeZone>)> = const { RefCell::new((String::new(), None)) };
}

pub fn set_local(setting: String) {
    LOCAL.set((setting, None));
}

pub fn local() -> TimeZone {
    LOCAL.with_borrow_mut(|(setting, zone)| zone.get_or_insert_with(|| from_setting(setting)).clone())
}

fn from_setting(setting: &str) -> TimeZone {
    let name = setting.trim_start_matches(':').trim_start_matches("/usr/share/zoneinfo/");
    if name.is_empty() || name == "UTC" {
        return TimeZone::UTC;
    }
    TimeZone::get(name).or_else(|_| TimeZone::posix(name)).unwrap_or_else(|_| {
        eprintln!("warning: the time zone {setting} is unknown, so local time is UTC");
        TimeZone::UTC
    })
}

/// The seconds by which a zone is ahead of UTC at a moment. A date reaches further than the database does.
pub fn offset(zone: &TimeZone, seconds: i64) -> i32 {
    let nearest = if seconds < 0 { Timestamp::MIN } else { Timestamp::MAX };
    zone.to_offset(Timestamp::from_second(seconds).unwrap_or(nearest)).seconds()
}

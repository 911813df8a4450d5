//! Groups the tokens of `date -d` into items: a date, a time, a zone, a weekday and relative amounts.
//! As in GNU's `date`, the longest item wins, so the `+1` of `10:00 +1 day` is a zone.

use super::clock::{Moment, SECOND};
use super::tokens::Token::{self, Decimal, Mark, Month, Signed, Unsigned};
use super::tokens::{Number, Unit};

#[derive(Clone, Copy)]
pub enum Zone {
    /// Minutes east of UTC.
    Fixed(i128),
    Local {
        is_summer: bool,
    },
}

#[derive(Default)]
pub struct Items {
    /// The `@SECONDS` form, which stands alone.
    pub moment: Option<Moment>,
    pub year: Option<i128>,
    pub month_and_day: Option<(i128, i128)>,
    /// The time since midnight.
    pub time: Option<Moment>,
    pub zone: Option<Zone>,
    /// Which such day, as in `next`, and the day of the week.
    pub weekday: Option<(i128, i128)>,
    pub relative: Option<Relative>,
}

/// The sum of all relative items.
#[derive(Clone, Copy, Default)]
pub struct Relative {
    pub months: i128,
    pub days: i128,
    pub nanoseconds: Moment,
}

/// `None` if the tokens are not a date.
pub fn parse(mut tokens: &[Token]) -> Option<Items> {
    let mut items = Items::default();
    match *tokens {
        [Mark('@'), Unsigned(seconds) | Signed(seconds)] => items.moment = Some(seconds.value * SECOND),
        [Mark('@'), Decimal { value, .. }] => items.moment = Some(value),
        _ => {
            while !tokens.is_empty() {
                tokens = items.item(tokens)?;
            }
        }
    }
    Some(items)
}

/// Fills a place that only one item may fill.
fn set_once<T>(place: &mut Option<T>, value: T) -> Option<()> {
    place.replace(value).is_none().then_some(())
}

fn full_year(year: Number) -> i128 {
    match (year.digits, year.value.abs()) {
        (2, year @ ..69) => year + 2000,
        (2, year) => year + 1900,
        (_, year) => year,
    }
}

/// Each method takes its item from the start of the tokens, and returns the rest.
impl Items {
    fn item<'a>(&mut self, tokens: &'a [Token]) -> Option<&'a [Token]> {
        use Token::{DayShift, LocalZone, Meridian, Ordinal, Summer, SummerZone, Weekday};
        match tokens {
            [Unsigned(count) | Signed(count), Token::Unit(unit), rest @ ..] => {
                self.add_or_subtract(count.value, *unit, rest)
            }
            [Ordinal(count), Token::Unit(unit), rest @ ..] => self.add_or_subtract(*count, *unit, rest),
            [Token::Unit(unit), rest @ ..] => self.add_or_subtract(1, *unit, rest),
            [Decimal { value, .. }, Token::Unit(Unit::Seconds(1)), rest @ ..] => {
                let (factor, rest) = direction(rest);
                self.relative.get_or_insert_default().nanoseconds += factor * value;
                Some(rest)
            }
            [DayShift(days), rest @ ..] => self.add(*days, Unit::Days(1), rest),

            [Ordinal(which) | Unsigned(Number { value: which, .. }), Weekday(day), rest @ ..] => {
                set_once(&mut self.weekday, (*which, *day)).and(Some(rest))
            }
            [Weekday(day), Mark(','), rest @ ..] | [Weekday(day), rest @ ..] => {
                set_once(&mut self.weekday, (0, *day)).and(Some(rest))
            }

            [Unsigned(year), Signed(month), Signed(day), rest @ ..] => {
                match self.date(Some(*year), -month.value, -day.value, rest)? {
                    [Mark('T'), time @ ..] => self.time(time, false),
                    rest => Some(rest),
                }
            }
            [Unsigned(first), Mark('/'), Unsigned(second), Mark('/'), Unsigned(third), rest @ ..] => match first.digits
            {
                4.. => self.date(Some(*first), second.value, third.value, rest),
                _ => self.date(Some(*third), first.value, second.value, rest),
            },
            [Unsigned(month), Mark('/'), Unsigned(day), rest @ ..] => self.date(None, month.value, day.value, rest),
            [Unsigned(day), Month(month), Signed(year) | Unsigned(year), rest @ ..]
            | [Month(month), Unsigned(day), Mark(','), Unsigned(year), rest @ ..] => {
                self.date(Some(*year), *month, day.value, rest)
            }
            [Month(month), Signed(day), Signed(year), rest @ ..] => self.date(Some(*year), *month, -day.value, rest),
            [Unsigned(day), Month(month), rest @ ..] | [Month(month), Unsigned(day), rest @ ..] => {
                self.date(None, *month, day.value, rest)
            }

            [Unsigned(number), Signed(count), Token::Unit(unit), rest @ ..] => {
                self.bare_number(*number)?;
                self.add(count.value, *unit, rest)
            }
            [Unsigned(_), Mark(':') | Meridian(_) | Signed(_), ..] => self.time(tokens, true),
            [Unsigned(number), rest @ ..] => self.bare_number(*number).and(Some(rest)),

            [LocalZone { .. }, Summer, rest @ ..] => {
                set_once(&mut self.zone, Zone::Local { is_summer: true }).and(Some(rest))
            }
            [LocalZone { is_summer }, rest @ ..] => {
                set_once(&mut self.zone, Zone::Local { is_summer: *is_summer }).and(Some(rest))
            }
            [SummerZone(minutes), rest @ ..] => self.fixed_zone(*minutes, rest),
            [Token::Zone(minutes), Summer, rest @ ..] => self.fixed_zone(minutes + 60, rest),
            [Token::Zone(minutes), Signed(count), Token::Unit(unit), rest @ ..] => {
                self.fixed_zone(*minutes, rest).and_then(|rest| self.add(count.value, *unit, rest))
            }
            [Token::Zone(minutes), rest @ ..] => self.zone_with_offset(*minutes, rest),
            // Outside an ISO 8601 date, `T` is a one-letter zone.
            [Mark('T'), rest @ ..] => self.fixed_zone(-7 * 60, rest),
            _ => None,
        }
    }

    fn add<'a>(&mut self, count: i128, unit: Unit, rest: &'a [Token]) -> Option<&'a [Token]> {
        let relative = self.relative.get_or_insert_default();
        match unit {
            Unit::Months(months) => relative.months += i128::from(i32::try_from(count).ok()?) * months,
            Unit::Days(days) => relative.days += i128::from(i32::try_from(count).ok()?) * days,
            Unit::Seconds(seconds) => relative.nanoseconds += count * seconds * SECOND,
        }
        Some(rest)
    }

    fn add_or_subtract<'a>(&mut self, count: i128, unit: Unit, rest: &'a [Token]) -> Option<&'a [Token]> {
        let (factor, rest) = direction(rest);
        self.add(count * factor, unit, rest)
    }

    fn date<'a>(&mut self, year: Option<Number>, month: i128, day: i128, rest: &'a [Token]) -> Option<&'a [Token]> {
        self.year = year.map(full_year);
        set_once(&mut self.month_and_day, (month, day)).and(Some(rest))
    }

    fn time<'a>(&mut self, tokens: &'a [Token], allows_meridian: bool) -> Option<&'a [Token]> {
        let [Unsigned(hour), rest @ ..] = tokens else { return None };
        let (minute, nanoseconds, rest) = match rest {
            [Mark(':'), Unsigned(minute), Mark(':'), Unsigned(second), rest @ ..] => {
                (minute.value, second.value * SECOND, rest)
            }
            [Mark(':'), Unsigned(minute), Mark(':'), Decimal { value, is_signed: false }, rest @ ..] => {
                (minute.value, *value, rest)
            }
            [Mark(':'), Unsigned(minute), rest @ ..] => (minute.value, 0, rest),
            [Token::Meridian(_) | Signed(_), ..] => (0, 0, rest),
            _ => return None,
        };
        let (hour, rest) = match rest {
            [Token::Meridian(added), rest @ ..] if allows_meridian && (1..=12).contains(&hour.value) => {
                (hour.value % 12 + added, rest)
            }
            [Signed(_), ..] => (hour.value, self.zone_with_offset(0, rest)?),
            _ => (hour.value, rest),
        };
        self.set_time(hour, minute, nanoseconds).and(Some(rest))
    }

    fn set_time(&mut self, hour: i128, minute: i128, nanoseconds: Moment) -> Option<()> {
        let is_valid = hour < 24 && minute < 60 && nanoseconds < 60 * SECOND;
        set_once(&mut self.time, (hour * 60 + minute) * 60 * SECOND + nanoseconds).filter(|()| is_valid)
    }

    fn fixed_zone<'a>(&mut self, minutes: i128, rest: &'a [Token]) -> Option<&'a [Token]> {
        set_once(&mut self.zone, Zone::Fixed(minutes)).and(Some(rest))
    }

    /// Sets the zone to `base` and the `+H`, `+HHMM` or `+H:MM` that may follow.
    fn zone_with_offset<'a>(&mut self, base: i128, tokens: &'a [Token]) -> Option<&'a [Token]> {
        let (offset, rest) = match tokens {
            [Signed(hours), Mark(':'), Unsigned(minutes), rest @ ..] => {
                (hours.value * 60 + if hours.is_negative { -minutes.value } else { minutes.value }, rest)
            }
            [Signed(Number { value, digits: ..=2, .. }), rest @ ..] => (value * 60, rest),
            [Signed(Number { value, .. }), rest @ ..] => (value / 100 * 60 + value % 100, rest),
            _ => (0, tokens),
        };
        self.fixed_zone(base + offset, rest).filter(|_| offset.abs() <= 24 * 60)
    }

    /// A number on its own is the year of a date that lacks one, or `YYYYMMDD`, or `HHMM`, or `HH`.
    fn bare_number(&mut self, number: Number) -> Option<()> {
        let Number { value, digits, .. } = number;
        let lacks_year = self.month_and_day.is_some() && self.year.is_none() && self.relative.is_none();
        match digits {
            _ if lacks_year && (self.time.is_some() || digits > 2) => set_once(&mut self.year, full_year(number)),
            5.. => {
                let year = Number { value: value / 10_000, digits: digits - 4, ..number };
                self.date(Some(year), value / 100 % 100, value % 100, &[]).map(drop)
            }
            3 | 4 => self.set_time(value / 100, value % 100, 0),
            _ => self.set_time(value, 0, 0),
        }
    }
}

fn direction(tokens: &[Token]) -> (i128, &[Token]) {
    match tokens {
        [Token::Direction(factor), rest @ ..] => (*factor, rest),
        _ => (1, tokens),
    }
}

//! Splits the text of `date -d` into numbers, known words and marks.

use super::clock::{Moment, SECOND};
use super::format::{MONTHS, WEEKDAYS};

#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    pub value: i128,
    pub digits: usize,
    /// Whether it has a minus sign, which `-00:30` shows and its value does not.
    pub is_negative: bool,
}

/// A length of time. Months and days are counted on the calendar, and the rest on the clock.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Months(i128),
    Days(i128),
    Seconds(i128),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    Unsigned(Number),
    Signed(Number),
    /// A number with a fraction, as nanoseconds.
    Decimal {
        value: Moment,
        is_signed: bool,
    },
    Month(i128),
    /// Sunday is 0.
    Weekday(i128),
    /// `am` or `pm`, as the hours that it adds.
    Meridian(i128),
    Unit(Unit),
    /// A word such as `next`, as the number that it stands for.
    Ordinal(i128),
    /// A word such as `yesterday`, in days.
    DayShift(i128),
    /// `ago` or `hence`, as a factor.
    Direction(i128),
    /// A named zone, in minutes east of UTC.
    Zone(i128),
    SummerZone(i128),
    /// An abbreviation of the zone in force.
    LocalZone {
        is_summer: bool,
    },
    /// The word `DST`.
    Summer,
    Mark(char),
}

const ZONES: &str = "WET 0 ART -180 BRT -180 NST -210 AST -240 CLT -240 EST -300 CST -360 MST -420 PST -480 AKST -540 \
    HST -600 HAST -600 SST -720 WAT 60 CET 60 MET 60 MEZ 60 EET 120 CAT 120 SAST 120 EAT 180 MSK 180 IST 330 SGT 480 \
    KST 540 JST 540 GST 600 NZST 720";
const SUMMER_ZONES: &str = "WEST 60 BST 60 BRST -120 NDT -150 ADT -180 CLST -180 EDT -240 CDT -300 MDT -360 PDT -420 \
    AKDT -480 HADT -540 CEST 120 MEST 120 MESZ 120 EEST 180 MSD 240 NZDT 780";
const ORDINALS: &str = "LAST -1 THIS 0 NEXT 1 FIRST 1 THIRD 3 FOURTH 4 FIFTH 5 SIXTH 6 SEVENTH 7 EIGHTH 8 NINTH 9 \
    TENTH 10 ELEVENTH 11 TWELFTH 12";

/// `None` if a word is unknown. `local_zones` is what `clock::abbreviations` gives.
pub fn split(text: &str, local_zones: &[(String, bool)]) -> Option<Vec<Token>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_ascii_start());
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        rest = match first {
            '0'..='9' => number(rest, None, &mut tokens)?,
            '+' | '-' if after.trim_ascii_start().starts_with(|next: char| next.is_ascii_digit()) => {
                number(after.trim_ascii_start(), Some(first), &mut tokens)?
            }
            // A sign without a number means nothing.
            '+' | '-' => after,
            '(' => skip_comment(after),
            'a'..='z' | 'A'..='Z' => {
                let length = rest.bytes().take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'.').count();
                tokens.push(word(&rest[..length].to_ascii_uppercase(), local_zones)?);
                &rest[length..]
            }
            _ => {
                tokens.push(Token::Mark(first));
                after
            }
        }
        .trim_ascii_start();
    }
    Some(tokens)
}

fn skip_comment(text: &str) -> &str {
    let mut depth = 1;
    let closes = |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0
    };
    text.split_once(closes).map_or("", |(_, rest)| rest)
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// Adds the number that `text` starts with, and returns the text after it.
fn number<'a>(text: &'a str, sign: Option<char>, tokens: &mut Vec<Token>) -> Option<&'a str> {
    let (digits, rest) = split_digits(text);
    let (size, is_negative) = (i128::from(digits.parse::<i64>().ok()?), sign == Some('-'));
    let factor = if is_negative { -1 } else { 1 };
    if let Some((fraction, rest)) =
        rest.strip_prefix(['.', ',']).map(split_digits).filter(|(digits, _)| !digits.is_empty())
    {
        let nanoseconds: i128 = format!("{fraction:0<9.9}").parse().ok()?;
        tokens.push(Token::Decimal { value: factor * (size * SECOND + nanoseconds), is_signed: sign.is_some() });
        return Some(rest);
    }
    let number = Number { value: factor * size, digits: digits.len(), is_negative };
    tokens.push(if sign.is_some() { Token::Signed(number) } else { Token::Unsigned(number) });
    Some(rest)
}

/// Looks a word up in a table of words, each followed by its number.
fn look_up(table: &str, word: &str) -> Option<i128> {
    table.split(' ').skip_while(|entry| *entry != word).nth(1)?.parse().ok()
}

fn word(word: &str, local_zones: &[(String, bool)]) -> Option<Token> {
    let short = word.strip_suffix('.').filter(|short| short.len() == 3).unwrap_or(word);
    let place = |names: &[&str]| {
        names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(word) || name[..3].eq_ignore_ascii_case(short))
            .map(|index| index as i128)
    };
    let fixed = match word {
        "AM" | "A.M." => Some(Token::Meridian(0)),
        "PM" | "P.M." => Some(Token::Meridian(12)),
        "DST" => Some(Token::Summer),
        "T" => Some(Token::Mark('T')),
        _ => None,
    };
    fixed
        .or_else(|| place(&MONTHS).map(|index| index + 1).or(look_up("SEPT 9", word)).map(Token::Month))
        .or_else(|| place(&WEEKDAYS).or(look_up("TUES 2 WEDNES 3 THUR 4 THURS 4", word)).map(Token::Weekday))
        .or_else(|| zone(&word.replace('.', ""), local_zones))
        .or_else(|| unit(word.strip_suffix('S').unwrap_or(word)).map(Token::Unit))
        .or_else(|| look_up("TOMORROW 1 YESTERDAY -1 TODAY 0 NOW 0", word).map(Token::DayShift))
        .or_else(|| look_up(ORDINALS, word).map(Token::Ordinal))
        .or_else(|| look_up("AGO -1 HENCE 1", word).map(Token::Direction))
        .or_else(|| military_zone(word))
}

fn zone(word: &str, local_zones: &[(String, bool)]) -> Option<Token> {
    let local =
        || local_zones.iter().find(|(name, _)| name == word).map(|&(_, is_summer)| Token::LocalZone { is_summer });
    look_up("GMT 0 UT 0 UTC 0", word)
        .map(Token::Zone)
        .or_else(local)
        .or_else(|| look_up(ZONES, word).map(Token::Zone))
        .or_else(|| look_up(SUMMER_ZONES, word).map(Token::SummerZone))
}

fn unit(word: &str) -> Option<Unit> {
    (look_up("YEAR 12 MONTH 1", word).map(Unit::Months))
        .or_else(|| look_up("FORTNIGHT 14 WEEK 7 DAY 1", word).map(Unit::Days))
        .or_else(|| look_up("HOUR 3600 MINUTE 60 MIN 60 SECOND 1 SEC 1", word).map(Unit::Seconds))
}

/// The one-letter zones, from twelve hours west of UTC to twelve hours east.
fn military_zone(word: &str) -> Option<Token> {
    let index = "YXWVUTSRQPONZABCDEFGHIKLM".find(word).filter(|_| word.len() == 1)?;
    Some(Token::Zone((index as i128 - 12) * 60))
}

//! Reads each test with its argument.

use std::cmp::Ordering;

use file_status::mode::ModeChange;
use file_status::time::{self, Timestamp};
use file_status::{Pattern, cannot, root};
use program::Failure;

use super::parse::{Parser, invalid_argument};
use super::test::{Clock, Comparison, ModeBits, Test};
use super::{Follow, regex};

const SECOND: i128 = 1_000_000_000;
const MINUTE: i128 = 60 * SECOND;
pub const DAY: i128 = 24 * 60 * MINUTE;

impl Parser {
    pub(super) fn test(&mut self, name: &str) -> Result<Test, Failure> {
        let ignores_case = name.starts_with("-i");
        Ok(match name {
            "-true" | "-false" => Test::Constant(name == "-true"),
            "-name" | "-iname" => Test::Name(Pattern::new(self.bytes(name)?, ignores_case)),
            "-path" | "-ipath" | "-wholename" | "-iwholename" => {
                Test::Path(Pattern::new(self.bytes(name)?, ignores_case))
            }
            "-lname" | "-ilname" => Test::LinkName(Pattern::new(self.bytes(name)?, ignores_case)),
            "-regex" | "-iregex" => {
                Test::Regex(Box::new(regex::compile(&self.bytes(name)?, self.syntax, ignores_case)?))
            }
            "-type" => Test::Type(self.argument(name, type_letters)?),
            "-xtype" => Test::OtherType(self.argument(name, type_letters)?),
            "-empty" => Test::Empty,
            "-size" => self.argument(name, size)?,
            "-links" => Test::Links(self.argument(name, comparison)?),
            "-inum" => Test::Inode(self.argument(name, comparison)?),
            "-samefile" => {
                let path = self.text(name)?;
                let inode = root::inode(&path, self.settings.follow != Follow::Never).map_err(cannot("stat", &path))?;
                Test::Inode(Comparison(Ordering::Equal, inode))
            }
            "-perm" => self.argument(name, mode)?,
            "-readable" => Test::Access(0o400),
            "-writable" => Test::Access(0o200),
            "-executable" => Test::Access(0o100),
            "-newer" => self.newer(name, Clock::Modified, b'm')?,
            "-anewer" => self.newer(name, Clock::Accessed, b'm')?,
            "-cnewer" => self.newer(name, Clock::Changed, b'm')?,
            "-user" | "-group" | "-uid" | "-gid" | "-nouser" | "-nogroup" => {
                return Err(Failure::unavailable(format_args!("{name}, a test of the owner,")));
            }
            _ => self.time_test(name)?,
        })
    }

    /// Reads `-mtime`, `-amin`, `-newermt` and their like.
    fn time_test(&mut self, name: &str) -> Result<Test, Failure> {
        let unknown = || Failure::new(1, format_args!("`{name}' is unknown, or not available in the sandbox"));
        let clock = |letter: &u8| Clock::from_letter(*letter).ok_or_else(unknown);
        match name.as_bytes() {
            [b'-', letter, b't', b'i', b'm', b'e'] => self.age(name, clock(letter)?, DAY),
            [b'-', letter, b'm', b'i', b'n'] => self.age(name, clock(letter)?, MINUTE),
            [.., own, other @ (b'a' | b'c' | b'm' | b't')] if name.len() == 8 && name.starts_with("-newer") => {
                self.newer(name, clock(own)?, *other)
            }
            _ => Err(unknown()),
        }
    }

    /// `other` is the letter of the named file's time, or `t` if the argument is a date.
    fn newer(&mut self, name: &str, clock: Clock, other: u8) -> Result<Test, Failure> {
        let (text, follows) = (self.text(name)?, self.settings.follow != Follow::Never);
        let time = match Clock::from_letter(other) {
            Some(other) => other.read(root::status_or_link(&text, follows).map_err(cannot("stat", &text))?),
            None => time::parse(&text, Timestamp::now())?,
        };
        Ok(Test::Time(clock, time.as_nanosecond(), i128::MAX))
    }

    /// GNU's `find` rounds an age in days down, and one in minutes up.
    fn age(&mut self, name: &str, clock: Clock, unit: i128) -> Result<Test, Failure> {
        let text = self.text(name)?;
        let (ordering, number) = split_sign(&text);
        let count = number.parse::<f64>().ok().filter(|count| (0.0..1e18).contains(count));
        let moment = self.origin - (count.ok_or_else(|| invalid_argument(name, &text))? * unit as f64) as i128;
        let oldest = if unit == DAY { moment - DAY } else { moment };
        Ok(match ordering {
            Ordering::Greater => Test::Time(clock, i128::MIN, oldest - 1),
            Ordering::Equal => Test::Time(clock, oldest, oldest + unit),
            Ordering::Less => Test::Time(clock, if unit == DAY { moment - SECOND } else { moment }, i128::MAX),
        })
    }
}

fn split_sign(text: &str) -> (Ordering, &str) {
    match text.split_at_checked(1) {
        Some(("+", rest)) => (Ordering::Greater, rest),
        Some(("-", rest)) => (Ordering::Less, rest),
        _ => (Ordering::Equal, text),
    }
}

fn comparison(text: &str) -> Option<Comparison> {
    let (ordering, number) = split_sign(text);
    Some(Comparison(ordering, number.parse().ok()?))
}

fn size(text: &str) -> Option<Test> {
    let units = [('b', 512), ('c', 1), ('w', 2), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
    let with_unit = units.into_iter().find_map(|(letter, unit)| Some((text.strip_suffix(letter)?, unit)));
    let (number, unit) = with_unit.unwrap_or((text, 512));
    Some(Test::Size(comparison(number)?, unit))
}

fn type_letters(text: &str) -> Option<String> {
    text.split(',').all(|letter| letter.len() == 1 && "bcdflps".contains(letter)).then(|| text.to_owned())
}

fn mode(text: &str) -> Option<Test> {
    let (test, mode): (fn(ModeBits) -> Test, _) = match text.split_at_checked(1)? {
        ("-", rest) => (Test::ModeHasAll, rest),
        ("/", rest) => (Test::ModeHasAny, rest),
        // `+111` is an old spelling of `/111`, which GNU's `find` refuses.
        ("+", rest) if rest.starts_with(|first: char| first.is_ascii_digit()) => return None,
        _ => (Test::ModeIs, text),
    };
    let change = ModeChange::parse(mode).ok()?;
    Some(test(ModeBits(change.apply(0, false, 0), change.apply(0, true, 0))))
}

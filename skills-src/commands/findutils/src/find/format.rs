//! The output of `-printf` and `-ls`.

use std::io::{self, ErrorKind};

use file_status::field::{Field, unescape};
use file_status::mode::letters;
use file_status::name::escape;
use file_status::time::{self, Timestamp};
use file_status::{OWNER, OWNER_ID, root};
use program::Failure;

use super::entry::{Entry, type_letter};
use super::test::Clock;

pub struct Format(Vec<Piece>);

enum Piece {
    Byte(u8),
    Fact(Field, u8),
    /// A time, in a format of `strftime`.
    Time(Field, Clock, String),
}

impl Format {
    pub fn parse(mut format: &[u8]) -> Result<Self, Failure> {
        let mut pieces = Vec::new();
        while let Some(&byte) = format.split_off_first() {
            pieces.push(match byte {
                b'\\' if format.starts_with(b"c") => break,
                b'\\' => Piece::Byte(unescape(&mut format).unwrap_or(byte)),
                b'%' => directive(&mut format)?,
                _ => Piece::Byte(byte),
            });
        }
        Ok(Self(pieces))
    }

    pub fn expand(&self, entry: &Entry) -> io::Result<Vec<u8>> {
        let mut output = Vec::new();
        for piece in &self.0 {
            match piece {
                Piece::Byte(byte) => output.push(*byte),
                Piece::Fact(field, b'd') => field.number(&entry.depth.to_string(), "", &mut output),
                Piece::Fact(field, b'm') => field.number(&format!("{:o}", entry.mode()?), "0", &mut output),
                Piece::Fact(field, letter) => field.text(&fact(entry, *letter)?, &mut output),
                Piece::Time(field, clock, format) => {
                    field.text(&time::format(clock.read(entry.status()?), format), &mut output)
                }
            }
        }
        Ok(output)
    }
}

/// Reads what follows a `%`.
fn directive(format: &mut &[u8]) -> Result<Piece, Failure> {
    let field = Field::parse(format)?;
    let mut next =
        || format.split_off_first().copied().ok_or_else(|| Failure::new(1, "the format ends within a directive"));
    let letter = next()?;
    let clock = match letter {
        b'%' => return Ok(Piece::Byte(letter)),
        b'a' | b'A' => Clock::Accessed,
        b'c' | b'C' => Clock::Changed,
        b't' | b'T' => Clock::Modified,
        _ if b"bdfgGhHiklmMnpPsuUyY".contains(&letter) => return Ok(Piece::Fact(field, letter)),
        _ => return Err(Failure::unavailable(format_args!("the directive %{}", letter.escape_ascii()))),
    };
    // GNU's `find` gives seconds ten decimals.
    let time_format = match letter.is_ascii_uppercase().then(next).transpose()? {
        None => "%a %b %e %H:%M:%S.%N0 %Y".to_owned(),
        Some(b'@') => "%s.%N0".to_owned(),
        Some(b'+') => "%Y-%m-%d+%H:%M:%S.%N0".to_owned(),
        Some(part @ (b'S' | b'T' | b'X')) => format!("%{}.%N0", char::from(part)),
        Some(part) => format!("%{}", char::from(part)),
    };
    Ok(Piece::Time(field, clock, time_format))
}

fn fact(entry: &Entry, letter: u8) -> io::Result<String> {
    Ok(match letter {
        b'b' => (entry.status()?.allocated() / 512).to_string(),
        b'f' => entry.split().1.to_owned(),
        b'g' | b'u' => OWNER.to_owned(),
        b'G' | b'U' => OWNER_ID.to_string(),
        b'h' => entry.split().0.to_owned(),
        b'H' => entry.start.to_owned(),
        b'i' => entry.inode()?.to_string(),
        b'k' => (entry.status()?.allocated() / 1024).to_string(),
        b'l' => entry.target()?.unwrap_or_default(),
        b'M' => letters(entry.kind, entry.mode()?),
        b'n' => entry.status()?.links.to_string(),
        b'P' => entry.path[entry.start.len()..].trim_start_matches('/').to_owned(),
        b's' => entry.status()?.size.to_string(),
        b'y' => type_letter(entry.kind)?.to_string(),
        b'Y' => match root::status(&entry.path, true) {
            Err(error) if error.kind() == ErrorKind::NotFound => "N".to_owned(),
            status => type_letter(status?.kind)?.to_string(),
        },
        _ => entry.path.clone(),
    })
}

/// The line of `-ls`.
pub fn long_listing(entry: &Entry) -> io::Result<String> {
    let status = entry.status()?;
    let format = if time::is_recent(status.modified, Timestamp::now()) { "%b %e %H:%M" } else { "%b %e  %Y" };
    Ok(format!(
        "{:9} {:6} {} {:3} {OWNER:8} {OWNER:8} {:8} {} {}{}\n",
        entry.inode()?,
        status.allocated() / 1024,
        letters(entry.kind, entry.mode()?),
        status.links,
        status.size,
        time::format(status.modified, format),
        escape(&entry.path, " \""),
        entry.target()?.map(|target| format!(" -> {}", escape(&target, " \""))).unwrap_or_default(),
    ))
}

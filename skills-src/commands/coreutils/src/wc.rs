//! `wc`. On WASI the one in uutils ignores the locale, and pads its counts as if standard input were never a file.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};

use file_status::Kind;
use lexopt::Arg::{Long, Short, Value};
use program::{Arguments, Failure, bytes, os_string};
use unicode_width::UnicodeWidthChar;

use crate::streams::{self, BLOCK, Input};

pub const USAGE: &str = "[-clmwL] [--files0-from=FILE | FILE...]";

// The places of the counts, in the order of printing.
const LINES: usize = 0;
const WORDS: usize = 1;
const CHARACTERS: usize = 2;
const BYTES: usize = 3;
const WIDEST: usize = 4;

/// The width of a column if the size of an input is not known beforehand.
const STREAM_WIDTH: usize = 7;

#[derive(Default)]
struct Counter {
    counts: [u64; 5],
    in_word: bool,
    column: u64,
}

pub fn main(arguments: Arguments) -> Result<u8, Failure> {
    let (mut shown, mut names, mut list) = ([false; 5], Vec::new(), None);
    let mut parser = crate::option_parser(arguments);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('l') | Long("lines") => shown[LINES] = true,
            Short('w') | Long("words") => shown[WORDS] = true,
            Short('m') | Long("chars") => shown[CHARACTERS] = true,
            Short('c') | Long("bytes") => shown[BYTES] = true,
            Short('L') | Long("max-line-length") => shown[WIDEST] = true,
            Long("files0-from") => list = Some(parser.value()?),
            Value(name) => names.push(name),
            other => return Err(other.unexpected().into()),
        }
    }
    if !shown.contains(&true) {
        (shown[LINES], shown[WORDS], shown[BYTES]) = (true, true, true);
    }
    if let Some(list) = &list {
        if !names.is_empty() {
            return Err(Failure::new(1, "file operands cannot be combined with --files0-from"));
        }
        let listed = BufReader::new(Input::open(list)?).split(0);
        names = listed.map(|name| name.map(os_string)).collect::<Result<_, _>>()?;
        if names.is_empty() {
            return Ok(0);
        }
    }
    let is_one_number = names.len() <= 1 && shown.iter().filter(|&&is_shown| is_shown).count() == 1;
    let is_streamed = |list: &_| streams::status(list).is_ok_and(|status| status.kind != Kind::File);
    let width = match &names[..] {
        _ if is_one_number || list.as_deref().is_some_and(is_streamed) => 1,
        [] => column_width(&["-"]),
        names => column_width(names),
    };
    let print = |counts: [u64; 5], name: Option<&OsStr>, output: &mut streams::Output| {
        let fields = counts.iter().zip(shown).filter(|(_, is_shown)| *is_shown);
        let fields = fields.map(|(count, _)| format!("{count:width$}").into_bytes());
        let mut line = fields.chain(name.map(|name| bytes(name).to_vec())).collect::<Vec<_>>().join(&b' ');
        line.push(b'\n');
        output.write_all(&line)
    };
    let (mut output, mut total) = (streams::output(), [0; 5]);
    let code = streams::each_input("wc", &names, &mut output, |name, input, output| {
        let mut counter = Counter::default();
        let counted = counter.count(input, shown);
        for (place, (sum, count)) in total.iter_mut().zip(counter.counts).enumerate() {
            *sum = if place == WIDEST { count.max(*sum) } else { count + *sum };
        }
        print(counter.counts, Some(name).filter(|_| !names.is_empty()), output).and(counted)
    })?;
    if names.len() > 1 {
        print(total, Some("total".as_ref()), &mut output)?;
    }
    output.flush()?;
    Ok(code)
}

/// The digits that the total of the inputs' sizes takes.
fn column_width(names: &[impl AsRef<OsStr>]) -> usize {
    let (mut size, mut least) = (0, 1);
    for status in names.iter().filter_map(|name| streams::status(name.as_ref()).ok()) {
        if status.kind == Kind::File { size += status.size } else { least = STREAM_WIDTH }
    }
    size.to_string().len().max(least)
}

impl Counter {
    fn count(&mut self, input: &mut Input, shown: [bool; 5]) -> io::Result<()> {
        let reads_letters = shown[WORDS] || shown[CHARACTERS] || shown[WIDEST];
        if !reads_letters
            && !shown[LINES]
            && let Some((_, length @ 1..)) = input.regular()
        {
            self.counts[BYTES] = length;
            return Ok(());
        }
        let (is_utf8, mut buffer, mut carried) = (posix_regex::is_utf8_locale(), vec![0; BLOCK], 0);
        while let length @ 1.. = input.read(&mut buffer[carried..])? {
            let end = carried + length;
            self.counts[BYTES] += length as u64;
            self.counts[LINES] += memchr::memchr_iter(b'\n', &buffer[carried..end]).count() as u64;
            if reads_letters {
                carried = self.add_text(&buffer[..end], is_utf8);
                buffer.copy_within(end - carried..end, 0);
            }
        }
        self.end_line();
        Ok(())
    }

    /// Returns the length of a character that is cut off at the end. Bytes that are no character count for nothing.
    fn add_text(&mut self, mut text: &[u8], is_utf8: bool) -> usize {
        while let Some(&first) = text.first() {
            let mut length = 1;
            if first.is_ascii() || !is_utf8 {
                self.add(if first.is_ascii() { first.into() } else { '\0' });
            } else {
                match str::from_utf8(&text[..text.len().min(first.leading_ones() as usize)]) {
                    Ok(letter) => {
                        letter.chars().for_each(|letter| self.add(letter));
                        length = letter.len();
                    }
                    Err(error) if error.error_len().is_none() => return text.len(),
                    Err(_) => {}
                }
            }
            text = &text[length..];
        }
        0
    }

    #[inline(always)]
    fn add(&mut self, letter: char) {
        self.counts[CHARACTERS] += 1;
        let is_space = match letter {
            ' '..='~' => {
                self.column += 1;
                letter == ' '
            }
            '\n' | '\r' | '\x0c' => {
                self.end_line();
                true
            }
            '\t' => {
                self.column += 8 - self.column % 8;
                true
            }
            '\x0b' => true,
            // What cannot be printed neither starts a word nor ends one.
            '\0'..='\u{9f}' | '\u{2028}' | '\u{2029}' => return,
            _ => {
                self.column += letter.width().unwrap_or(0) as u64;
                letter.is_whitespace() || letter == '\u{2060}'
            }
        };
        self.counts[WORDS] += u64::from(!is_space && !self.in_word);
        self.in_word = !is_space;
    }

    fn end_line(&mut self) {
        self.counts[WIDEST] = self.counts[WIDEST].max(std::mem::take(&mut self.column));
    }
}

//! `iconv`: converts text from one character set to another.

mod charset;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufWriter, Write};

use lexopt::Parser;
use lexopt::prelude::*;
use program::Failure;

use self::charset::{Charset, Decoded};
use crate::{Outcome, Output, input};

/// Each line has some characters, and then between bars what `//TRANSLIT` may write for them, the best first. Tabs
/// set these apart. The spellings are those of glibc in the C.UTF-8 locale.
const TRANSLITERATIONS: &str = include_str!("iconv/transliterations.txt");

struct Converter {
    source: Charset,
    target: Charset,
    /// Empty without `//TRANSLIT`.
    transliterations: HashMap<char, &'static str>,
    skips_errors: bool,
    has_skipped: bool,
    /// Whether the target still needs its byte-order mark.
    owes_mark: bool,
}

pub fn run(mut parser: Parser, output: &mut Output) -> Outcome {
    let (mut source, mut target) = ("UTF-8".to_owned(), "UTF-8".to_owned());
    let (mut files, mut result_file, mut discards) = (Vec::new(), None, false);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('f') | Long("from-code") => source = parser.value()?.string()?.to_ascii_uppercase(),
            Short('t') | Long("to-code") => target = parser.value()?.string()?.to_ascii_uppercase(),
            Short('o') | Long("output") => result_file = Some(parser.value()?).filter(|file| file != "-"),
            Short('c') => discards = true,
            // There are no warnings to suppress.
            Short('s') | Long("silent") => {}
            Value(file) => files.push(file),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let suffixes: Vec<_> = target.split(['/', ',']).skip(1).filter(|suffix| !suffix.is_empty()).collect();
    if let Some(suffix) = suffixes.iter().find(|suffix| !["IGNORE", "TRANSLIT"].contains(suffix)) {
        return Err(Failure::unavailable(format_args!("//{suffix}")));
    }
    let (source, target) = (Charset::find(&source)?, Charset::find(&target)?);
    let table =
        TRANSLITERATIONS.lines().filter_map(|line| line.split_once('\t')).filter(|_| suffixes.contains(&"TRANSLIT"));
    let mut converter = Converter {
        transliterations: table.flat_map(|(letters, text)| letters.chars().map(move |letter| (letter, text))).collect(),
        skips_errors: discards || suffixes.contains(&"IGNORE"),
        has_skipped: false,
        owes_mark: target.has_mark(),
        source,
        target,
    };
    if result_file.as_ref().is_some_and(|result| {
        files.iter().any(|file| std::path::absolute(file).ok() == std::path::absolute(result).ok())
    }) {
        return Err(Failure::unavailable("converting a file onto itself"));
    }
    let file = result_file.map(|path| File::create(&path).map_err(|error| Failure::at(&path, &error)));
    let mut file = file.transpose()?.map(BufWriter::new);
    let output: &mut dyn Write = file.as_mut().map_or(output, |file| file);
    let mut has_stopped = false;
    let code = input::for_each("iconv", &files, |_, input| {
        if has_stopped { Ok(()) } else { converter.convert(input, output).inspect_err(|_| has_stopped = true) }
    });
    output.flush()?;
    if converter.has_skipped && !discards {
        return Err(Failure::new(1, "illegal input sequences were left out"));
    }
    Ok(code)
}

impl Converter {
    fn convert(&mut self, input: &mut dyn BufRead, output: &mut dyn Write) -> io::Result<()> {
        let (mut source, mut pending, mut converted, mut position) =
            (self.source.clone(), Vec::new(), Vec::new(), 0_u64);
        input::for_each_piece(input, |piece| {
            pending.extend(piece);
            let (mut used, mut result) = (0, Ok(()));
            while used < pending.len() {
                let (letter, length) = match source.decode(&pending[used..]) {
                    Decoded::Incomplete => break,
                    Decoded::Mark(length) => {
                        used += length;
                        continue;
                    }
                    Decoded::Letter(letter, length) => (Some(letter), length),
                    Decoded::Invalid(length) => (None, length),
                };
                if let Err(complaint) = self.write(letter, &mut converted) {
                    result = Err(io::Error::other(format!("{complaint} at position {}", position + used as u64)));
                    break;
                }
                used += length;
            }
            pending.drain(..used);
            position += used as u64;
            output.write_all(converted.drain(..).as_slice()).and(result)
        })?;
        if pending.is_empty() {
            Ok(())
        } else {
            Err(io::Error::other("incomplete character or shift sequence at end of buffer"))
        }
    }

    /// `None` stands for bytes that are not a character.
    fn write(&mut self, letter: Option<char>, output: &mut Vec<u8>) -> Result<(), String> {
        if let Some(letter) = letter {
            if std::mem::take(&mut self.owes_mark) {
                self.target.encode('\u{feff}', output);
            }
            if self.target.encode(letter, output) {
                return Ok(());
            }
            if !self.transliterations.is_empty() {
                // Kana, ideographs and Hangul have no Latin spelling here.
                let is_east_asian =
                    matches!(letter, '\u{3041}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}');
                let spellings = self.transliterations.get(&letter).copied().or(is_east_asian.then_some("|?|"));
                let refusal = || Failure::unavailable(format_args!("//TRANSLIT of U+{:04X}", letter as u32)).message;
                let start = output.len();
                // The last spelling is always ASCII.
                for spelling in spellings.ok_or_else(refusal)?.split('\t') {
                    if spelling[1..spelling.len() - 1].chars().all(|letter| self.target.encode(letter, output)) {
                        break;
                    }
                    output.truncate(start);
                }
                return Ok(());
            }
        }
        self.has_skipped |= self.skips_errors;
        if self.skips_errors { Ok(()) } else { Err("illegal input sequence".into()) }
    }
}

//! Prints the lines that the searcher finds in one file, in GNU grep's format.

use std::io::{self, BufWriter, StdoutLock, Write};

use grep_matcher::{Match, Matcher};
use grep_searcher::{Searcher, Sink, SinkContext, SinkMatch};

use super::options::{Binary, Options, Report};
use super::pattern::Pattern;

// GNU grep's default colours, as the terminal's codes.
const MATCH: &str = "01;31";
const NAME: &str = "35";
const NUMBER: &str = "32";
const SEPARATOR: &str = "36";

/// What lasts from one file to the next.
pub struct Printer<'a> {
    pub options: &'a Options,
    pub pattern: &'a Pattern,
    pub output: BufWriter<StdoutLock<'static>>,
    /// Whether any file has had a group of lines, so that the next group needs a separator.
    pub has_group: bool,
}

impl Printer<'_> {
    fn paint(&mut self, colour: &str, text: &[u8]) -> io::Result<()> {
        if !self.options.has_colour {
            return self.output.write_all(text);
        }
        write!(self.output, "\x1b[{colour}m\x1b[K")?;
        self.output.write_all(text)?;
        self.output.write_all(b"\x1b[m\x1b[K")
    }

    /// Prints a file's name and the byte that follows it.
    fn name(&mut self, name: &[u8], end: u8) -> io::Result<()> {
        self.paint(NAME, name)?;
        match end {
            _ if self.options.ends_names_with_nul => self.output.write_all(b"\0"),
            b'\n' => self.output.write_all(b"\n"),
            _ => self.paint(SEPARATOR, &[end]),
        }
    }

    /// The next match in the line that is not empty.
    fn next_match(&self, line: &[u8], mut at: usize) -> io::Result<Option<Match>> {
        while at < line.len() {
            match self.pattern.find_at(line, at).map_err(io::Error::other)? {
                Some(found) if found.is_empty() => at = found.end() + 1,
                other => return Ok(other),
            }
            while self.options.is_utf8 && line.get(at).is_some_and(|byte| byte & 0xC0 == 0x80) {
                at += 1;
            }
        }
        Ok(None)
    }
}

pub struct FileSink<'a, 'b> {
    printer: &'a mut Printer<'b>,
    name: &'a [u8],
    shows_name: bool,
    /// How many lines have been selected.
    pub count: u64,
    has_nul: bool,
    /// Whether a line went unprinted because the file or the line is binary.
    pub has_withheld: bool,
    /// The offset at which the last printed line ends.
    printed_end: Option<u64>,
    /// Once `-m` is satisfied, how many lines of trailing context are still to come.
    trailing: Option<usize>,
    /// Whether the search was ended on purpose, so that its error means nothing.
    pub is_satisfied: bool,
}

impl<'a, 'b> FileSink<'a, 'b> {
    pub fn new(printer: &'a mut Printer<'b>, name: &'a [u8], shows_name: bool) -> Self {
        Self {
            printer,
            name,
            shows_name,
            count: 0,
            has_nul: false,
            has_withheld: false,
            printed_end: None,
            trailing: None,
            is_satisfied: false,
        }
    }

    /// Prints the file's count or name, if that is what was asked for.
    pub fn summarise(&mut self) -> io::Result<()> {
        match (self.printer.options.report, self.count) {
            (Report::Count, count) => {
                if self.shows_name {
                    self.printer.name(self.name, b':')?;
                }
                writeln!(self.printer.output, "{count}")
            }
            (Report::NameIfMatched, 1..) | (Report::NameIfUnmatched, 0) => self.printer.name(self.name, b'\n'),
            _ => Ok(()),
        }
    }

    /// Prints what precedes a text, unless the text is binary. Returns whether it did.
    fn head(&mut self, text: &[u8], number: Option<u64>, offset: u64, separator: u8) -> io::Result<bool> {
        let options = self.printer.options;
        if options.is_utf8 && options.binary != Binary::Text && !text.is_ascii() && str::from_utf8(text).is_err() {
            self.has_withheld = true;
            return Ok(false);
        }
        if self.shows_name {
            self.printer.name(self.name, separator)?;
        }
        for number in [number, options.shows_offsets.then_some(offset)].into_iter().flatten() {
            self.printer.paint(NUMBER, number.to_string().as_bytes())?;
            self.printer.paint(SEPARATOR, &[separator])?;
        }
        Ok(true)
    }

    fn line(&mut self, line: &[u8], number: Option<u64>, offset: u64, is_selected: bool) -> io::Result<()> {
        let options = self.printer.options;
        let is_adjacent = self.printed_end.replace(offset + line.len() as u64) == Some(offset);
        if std::mem::replace(&mut self.printer.has_group, true)
            && !is_adjacent
            && options.before.or(options.after).is_some()
            && let Some(separator) = &options.group_separator
        {
            self.printer.paint(SEPARATOR, separator)?;
            self.printer.output.write_all(b"\n")?;
        }
        let line = line.strip_suffix(&[options.terminator]).unwrap_or(line);
        let (separator, has_matches) = (if is_selected { b':' } else { b'-' }, is_selected != options.is_inverted);
        let mut at = 0;
        if options.shows_only_matches {
            while has_matches
                && let Some(found) = self.printer.next_match(line, at)?
                && self.head(&line[found], number, offset + found.start() as u64, separator)?
            {
                self.printer.paint(MATCH, &line[found])?;
                self.printer.output.write_all(&[options.terminator])?;
                at = found.end();
            }
        } else if self.head(line, number, offset, separator)? {
            while options.has_colour
                && has_matches
                && let Some(found) = self.printer.next_match(line, at)?
            {
                self.printer.output.write_all(&line[at..found.start()])?;
                self.printer.paint(MATCH, &line[found])?;
                at = found.end();
            }
            self.printer.output.write_all(&line[at..])?;
            self.printer.output.write_all(&[options.terminator])?;
        }
        if options.is_line_buffered { self.printer.output.flush() } else { Ok(()) }
    }

    /// Ends the search with an error, because an inverted search takes no notice of a plain request to stop.
    fn go_on_if(&mut self, wants_more: bool) -> io::Result<bool> {
        self.is_satisfied = !wants_more;
        if wants_more { Ok(true) } else { Err(io::ErrorKind::Other.into()) }
    }

    fn context_line(&mut self, line: &[u8], number: Option<u64>, offset: u64) -> io::Result<bool> {
        if !self.has_nul {
            self.line(line, number, offset, false)?;
        }
        self.trailing = self.trailing.map(|left| left - 1);
        self.go_on_if(self.trailing != Some(0))
    }
}

impl Sink for FileSink<'_, '_> {
    type Error = io::Error;

    fn begin(&mut self, _: &Searcher) -> io::Result<bool> {
        Ok(self.printer.options.most_lines != Some(0))
    }

    fn matched(&mut self, searcher: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        if self.trailing.is_some() {
            return self.context_line(found.bytes(), found.line_number(), found.absolute_byte_offset());
        }
        self.count += 1;
        match self.printer.options.report {
            Report::Lines if self.has_nul => {
                (self.has_withheld, self.printer.has_group) = (true, true);
                return self.go_on_if(false);
            }
            Report::Lines => self.line(found.bytes(), found.line_number(), found.absolute_byte_offset(), true)?,
            Report::Count => {}
            _ => return self.go_on_if(false),
        }
        if self.printer.options.most_lines == Some(self.count) {
            self.trailing = Some(searcher.after_context());
        }
        self.go_on_if(self.trailing != Some(0))
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> io::Result<bool> {
        self.context_line(context.bytes(), context.line_number(), context.absolute_byte_offset())
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        self.has_nul = true;
        let skips = self.printer.options.binary == Binary::Skip;
        if skips {
            self.count = 0;
        }
        Ok(!skips)
    }
}

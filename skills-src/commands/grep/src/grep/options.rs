//! Reads grep's command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use lexopt::prelude::*;
use posix_regex::{Extent, Syntax};
use program::{Failure, bytes};

use super::names::NameFilter;
use crate::{choice, input, trouble};

const USAGE: &str = "\
Usage: grep [-E | -F | -G | -P] [-abchHiIlLnoqrRsvwxzZ] [-A NUM] [-B NUM] [-C NUM] [-m NUM]
            [--include GLOB] [--exclude GLOB] [--exclude-dir GLOB] {PATTERNS | -e PATTERNS... | -f FILE...} [FILE]...";

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Posix(Syntax),
    Perl,
}

/// What is printed for each file. Of two that are asked for, the later in this list wins.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Report {
    #[default]
    Lines,
    Count,
    NameIfMatched,
    NameIfUnmatched,
    Nothing,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Binary {
    #[default]
    Announce,
    Text,
    Skip,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Folders {
    #[default]
    Refuse,
    Skip,
    Enter,
}

#[derive(Default)]
pub struct Options {
    pub dialect: Option<Dialect>,
    pub patterns: Vec<Vec<u8>>,
    pub paths: Vec<PathBuf>,
    pub ignores_case: bool,
    pub is_inverted: bool,
    pub is_utf8: bool,
    pub extent: Extent,
    pub report: Report,
    pub most_lines: Option<u64>,
    pub before: Option<usize>,
    pub after: Option<usize>,
    pub group_separator: Option<Vec<u8>>,
    pub shows_names: Option<bool>,
    pub shows_line_numbers: bool,
    pub shows_offsets: bool,
    pub shows_only_matches: bool,
    pub has_colour: bool,
    pub ends_names_with_nul: bool,
    pub terminator: u8,
    pub label: Option<OsString>,
    pub hides_errors: bool,
    pub is_line_buffered: bool,
    pub binary: Binary,
    pub folders: Folders,
    pub follows_links: bool,
    pub skips_devices: bool,
    pub file_filter: NameFilter,
    pub folder_filter: NameFilter,
}

impl Options {
    /// Returns `None` once it has printed the version or the usage.
    pub fn parse(mut parser: lexopt::Parser, syntax: Option<Syntax>) -> Result<Option<Self>, Failure> {
        let mut options = Self {
            dialect: syntax.map(Dialect::Posix),
            is_utf8: posix_regex::is_utf8_locale(),
            group_separator: Some(b"--".to_vec()),
            terminator: b'\n',
            ..Self::default()
        };
        let (mut has_patterns, mut counts, mut is_quiet) = (false, false, false);
        let (mut context, mut continues_number) = (None, false);
        while let Some(argument) = parser.next()? {
            let is_digit = matches!(argument, Short('0'..='9'));
            match argument {
                Short('E') | Long("extended-regexp") => options.choose(Dialect::Posix(Syntax::Egrep))?,
                Short('F') | Long("fixed-strings") => options.choose(Dialect::Posix(Syntax::Fixed))?,
                Short('G') | Long("basic-regexp") => options.choose(Dialect::Posix(Syntax::Basic))?,
                Short('P') | Long("perl-regexp") => options.choose(Dialect::Perl)?,
                Short('e') | Long("regexp") => {
                    options.add_patterns(bytes(&parser.value()?));
                    has_patterns = true;
                }
                Short('f') | Long("file") => {
                    options.patterns.extend(input::lines_of(Path::new(&parser.value()?))?);
                    has_patterns = true;
                }
                Short('i' | 'y') | Long("ignore-case") => options.ignores_case = true,
                Long("no-ignore-case") => options.ignores_case = false,
                Short('v') | Long("invert-match") => options.is_inverted = true,
                Short('w') | Long("word-regexp") if options.extent == Extent::Line => {}
                Short('w') | Long("word-regexp") => options.extent = Extent::Word,
                Short('x') | Long("line-regexp") => options.extent = Extent::Line,
                Short('c') | Long("count") => counts = true,
                Short('l') | Long("files-with-matches") => options.report = Report::NameIfMatched,
                Short('L') | Long("files-without-match") => options.report = Report::NameIfUnmatched,
                Short('q') | Long("quiet" | "silent") => is_quiet = true,
                Short('m') | Long("max-count") => options.most_lines = parser.value()?.parse::<i64>()?.try_into().ok(),
                Short('o') | Long("only-matching") => options.shows_only_matches = true,
                Short('s') | Long("no-messages") => options.hides_errors = true,
                Short('b') | Long("byte-offset") => options.shows_offsets = true,
                Short('H') | Long("with-filename") => options.shows_names = Some(true),
                Short('h') | Long("no-filename") => options.shows_names = Some(false),
                Short('n') | Long("line-number") => options.shows_line_numbers = true,
                Short('Z') | Long("null") => options.ends_names_with_nul = true,
                Short('z') | Long("null-data") => options.terminator = 0,
                Long("label") => options.label = Some(parser.value()?),
                Long("line-buffered") => options.is_line_buffered = true,
                Short('A') | Long("after-context") => options.after = Some(parser.value()?.parse()?),
                Short('B') | Long("before-context") => options.before = Some(parser.value()?.parse()?),
                Short('C') | Long("context") => context = Some(parser.value()?.parse()?),
                Short(digit @ '0'..='9') => {
                    let earlier: usize = context.filter(|_| continues_number).unwrap_or(0);
                    context = Some(earlier.saturating_mul(10).saturating_add(digit as usize - '0' as usize));
                }
                Long("group-separator") => options.group_separator = Some(parser.value()?.into_encoded_bytes()),
                Long("no-group-separator") => options.group_separator = None,
                Long("color" | "colour") => {
                    let when = parser.optional_value().unwrap_or_else(|| "auto".into());
                    options.has_colour = choice(&when, [("always", true), ("never", false), ("auto", false)])?;
                }
                Short('a') | Long("text") => options.binary = Binary::Text,
                Short('I') => options.binary = Binary::Skip,
                Long("binary-files") => {
                    let known = [("binary", Binary::Announce), ("text", Binary::Text), ("without-match", Binary::Skip)];
                    options.binary = choice(&parser.value()?, known)?;
                }
                // This keeps carriage returns, which only Windows would remove.
                Short('U') | Long("binary") => {}
                Short('d') | Long("directories") => {
                    let known = [("read", Folders::Refuse), ("skip", Folders::Skip), ("recurse", Folders::Enter)];
                    options.folders = choice(&parser.value()?, known)?;
                }
                Short('D') | Long("devices") => {
                    options.skips_devices = choice(&parser.value()?, [("read", false), ("skip", true)])?;
                }
                Short('r') | Long("recursive") => options.folders = Folders::Enter,
                Short('R') | Long("dereference-recursive") => {
                    (options.folders, options.follows_links) = (Folders::Enter, true);
                }
                Long("include") => options.file_filter.add(&parser.value()?.string()?, true)?,
                Long("exclude") => options.file_filter.add(&parser.value()?.string()?, false)?,
                Long("exclude-from") => {
                    for line in input::lines_of(Path::new(&parser.value()?))? {
                        options.file_filter.add(str::from_utf8(&line).map_err(trouble)?, false)?;
                    }
                }
                Long("exclude-dir") => {
                    options.folder_filter.add(parser.value()?.string()?.trim_end_matches('/'), false)?;
                }
                Short('V') | Long("version") => {
                    println!("grep (Skillcell) {}, compatible with GNU grep 3.8", env!("CARGO_PKG_VERSION"));
                    return Ok(None);
                }
                Long("help") => {
                    println!("{USAGE}");
                    return Ok(None);
                }
                Value(path) => options.paths.push(path.into()),
                _ => return Err(argument.unexpected().into()),
            }
            continues_number = is_digit && parser.try_raw_args().is_none();
        }
        if !has_patterns && options.paths.is_empty() {
            return Err(trouble(format_args!("no pattern was given\n{USAGE}")));
        } else if !has_patterns {
            let patterns = options.paths.remove(0);
            options.add_patterns(bytes(&patterns));
        }
        if options.has_colour && ["GREP_COLOR", "GREP_COLORS"].iter().any(|name| std::env::var_os(name).is_some()) {
            return Err(Failure::unavailable("choosing colours with GREP_COLORS"));
        }
        if is_quiet {
            options.report = Report::Nothing;
        } else if counts && options.report == Report::Lines {
            options.report = Report::Count;
        }
        (options.before, options.after) = (options.before.or(context), options.after.or(context));
        Ok(Some(options))
    }

    fn choose(&mut self, dialect: Dialect) -> Result<(), Failure> {
        match self.dialect.replace(dialect) {
            Some(earlier) if earlier != dialect => Err(trouble("conflicting matchers specified")),
            _ => Ok(()),
        }
    }

    fn add_patterns(&mut self, lines: &[u8]) {
        self.patterns.extend(lines.split(|&byte| byte == b'\n').map(<[u8]>::to_vec));
    }
}

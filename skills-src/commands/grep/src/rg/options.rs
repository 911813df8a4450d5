//! Reads ripgrep's command line. Most options go straight to the builders of ripgrep's own libraries.

use std::path::{Path, PathBuf};

use grep_printer::{StandardBuilder, SummaryKind, UserColorSpec};
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{Encoding, SearcherBuilder};
use lexopt::prelude::*;
use posix_regex::Extent;
use program::Failure;

use super::walk::{Order, Selection};
use crate::{choice, input, trouble};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Lines,
    Summary(SummaryKind),
    Json,
    Files,
    Types,
    Version,
    Usage,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Case {
    #[default]
    Sensitive,
    Ignored,
    /// Ignored unless a pattern has a capital letter.
    Smart,
}

/// Gives the printer's builder the default that it lacks.
pub struct LinePrinter(pub StandardBuilder);

impl Default for LinePrinter {
    fn default() -> Self {
        Self(StandardBuilder::new())
    }
}

#[derive(Default)]
pub struct Options {
    pub mode: Mode,
    pub patterns: Vec<String>,
    pub paths: Vec<PathBuf>,
    pub matcher: RegexMatcherBuilder,
    pub searcher: SearcherBuilder,
    pub printer: LinePrinter,
    pub selection: Selection,
    pub case: Case,
    pub extent: Extent,
    pub is_fixed: bool,
    pub is_perl: bool,
    /// Whether a pattern that the default engine refuses is tried as Perl's.
    pub may_be_perl: bool,
    pub is_ascii: bool,
    pub is_multiline: bool,
    pub dot_matches_line_break: bool,
    pub is_crlf: bool,
    pub has_nul_lines: bool,
    pub is_text: bool,
    pub searches_binary: bool,
    pub is_quiet: bool,
    pub has_context: bool,
    pub context_separator: Option<Vec<u8>>,
    pub shows_names: Option<bool>,
    pub shows_zero: bool,
    pub shows_statistics: bool,
    pub has_heading: bool,
    pub has_colour: bool,
    pub colours: Vec<UserColorSpec>,
    pub ends_names_with_nul: bool,
    pub hides_errors: bool,
    pub is_line_buffered: bool,
}

impl Options {
    pub fn parse(mut parser: lexopt::Parser) -> Result<Self, Failure> {
        let mut options = Self { context_separator: Some(b"--".to_vec()), ..Self::default() };
        let (mut before, mut after, mut context, mut shows_numbers) = (None, None, 0, None);
        let (mut has_patterns, mut shows_only_matches, mut shows_columns, mut is_vimgrep) =
            (false, false, false, false);
        let mut unrestricted = 0;
        while let Some(argument) = parser.next()? {
            let Self { matcher, searcher, printer: LinePrinter(printer), selection, .. } = &mut options;
            match argument {
                Short('e') | Long("regexp") => {
                    options.patterns.push(parser.value()?.string()?);
                    has_patterns = true;
                }
                Short('f') | Long("file") => {
                    for line in input::lines_of(Path::new(&parser.value()?))? {
                        options.patterns.push(String::from_utf8(line).map_err(trouble)?.trim_end_matches('\r').into());
                    }
                    has_patterns = true;
                }
                Short('i') | Long("ignore-case") => options.case = Case::Ignored,
                Short('s') | Long("case-sensitive") => options.case = Case::Sensitive,
                Short('S') | Long("smart-case") => options.case = Case::Smart,
                Short('F') | Long("fixed-strings") => options.is_fixed = true,
                Short('w') | Long("word-regexp") => options.extent = Extent::Word,
                Short('x') | Long("line-regexp") => options.extent = Extent::Line,
                Short('P') | Long("pcre2") => options.is_perl = true,
                Long("engine") => {
                    let known = [("default", (false, false)), ("pcre2", (true, false)), ("auto", (false, true))];
                    (options.is_perl, options.may_be_perl) = choice(&parser.value()?, known)?;
                }
                Long("no-unicode") => options.is_ascii = true,
                Short('U') | Long("multiline") => options.is_multiline = true,
                Long("multiline-dotall") => options.dot_matches_line_break = true,
                Long("crlf") => options.is_crlf = true,
                Long("null-data") => options.has_nul_lines = true,
                Long("regex-size-limit") => _ = matcher.size_limit(size(&parser.value()?.string()?)? as usize),
                Short('v') | Long("invert-match") => _ = searcher.invert_match(true),
                Short('m') | Long("max-count") => _ = searcher.max_matches(Some(parser.value()?.parse()?)),
                Long("passthru" | "passthrough") => _ = searcher.passthru(true),
                Short('E') | Long("encoding") => match parser.value()?.string()?.as_str() {
                    "auto" => _ = searcher.encoding(None),
                    "none" => _ = searcher.encoding(None).bom_sniffing(false),
                    label => _ = searcher.encoding(Some(Encoding::new(label).map_err(trouble)?)),
                },
                Short('a') | Long("text") => options.is_text = true,
                Long("binary") => options.searches_binary = true,
                Short('A') | Long("after-context") => after = Some(parser.value()?.parse()?),
                Short('B') | Long("before-context") => before = Some(parser.value()?.parse()?),
                Short('C') | Long("context") => context = parser.value()?.parse()?,
                Long("context-separator") => options.context_separator = Some(parser.value()?.into_encoded_bytes()),
                Long("no-context-separator") => options.context_separator = None,
                Short('c') | Long("count") => options.mode = Mode::Summary(SummaryKind::Count),
                Long("count-matches") => options.mode = Mode::Summary(SummaryKind::CountMatches),
                Short('l') | Long("files-with-matches") => options.mode = Mode::Summary(SummaryKind::PathWithMatch),
                Long("files-without-match") => options.mode = Mode::Summary(SummaryKind::PathWithoutMatch),
                Long("json") => options.mode = Mode::Json,
                Long("files") => options.mode = Mode::Files,
                Long("type-list") => options.mode = Mode::Types,
                Short('V') | Long("version") => options.mode = Mode::Version,
                Short('h') | Long("help") => options.mode = Mode::Usage,
                Short('q') | Long("quiet") => options.is_quiet = true,
                Long("include-zero") => options.shows_zero = true,
                Long("stats") => options.shows_statistics = true,
                Short('n') | Long("line-number") => shows_numbers = Some(true),
                Short('N') | Long("no-line-number") => shows_numbers = Some(false),
                Short('H') | Long("with-filename") => options.shows_names = Some(true),
                Short('I') | Long("no-filename") => options.shows_names = Some(false),
                Short('o') | Long("only-matching") => shows_only_matches = true,
                Short('r') | Long("replace") => _ = printer.replacement(Some(parser.value()?.into_encoded_bytes())),
                Short('b') | Long("byte-offset") => _ = printer.byte_offset(true),
                Short('M') | Long("max-columns") => {
                    printer.max_columns(Some(parser.value()?.parse()?).filter(|&most: &u64| most > 0));
                }
                Long("max-columns-preview") => _ = printer.max_columns_preview(true),
                Long("trim") => _ = printer.trim_ascii(true),
                Long("column") => shows_columns = true,
                Long("vimgrep") => (is_vimgrep, shows_columns) = (true, true),
                Long("heading") => options.has_heading = true,
                Long("no-heading") => options.has_heading = false,
                Short('p') | Long("pretty") => {
                    (options.has_heading, options.has_colour, shows_numbers) = (true, true, Some(true));
                }
                Long("color") => {
                    let known = [("always", true), ("ansi", true), ("never", false), ("auto", false)];
                    options.has_colour = choice(&parser.value()?, known)?;
                }
                Long("colors") => options.colours.push(parser.value()?.parse()?),
                Short('0') | Long("null") => options.ends_names_with_nul = true,
                Long("no-messages") => options.hides_errors = true,
                Long("line-buffered") => options.is_line_buffered = true,
                Short('g') | Long("glob") => selection.globs.push((parser.value()?.string()?, false)),
                Long("iglob") => selection.globs.push((parser.value()?.string()?, true)),
                Long("glob-case-insensitive") => selection.globs_ignore_case = true,
                Short('t') | Long("type") => selection.types.push((parser.value()?.string()?, true)),
                Short('T') | Long("type-not") => selection.types.push((parser.value()?.string()?, false)),
                Long("type-add") => selection.type_definitions.push(parser.value()?.string()?),
                Short('.') | Long("hidden") => selection.includes_hidden = true,
                Long("no-hidden") => selection.includes_hidden = false,
                Long("no-ignore") => (selection.skips_git_rules, selection.skips_dot_rules) = (true, true),
                Long("no-ignore-vcs") => selection.skips_git_rules = true,
                Long("no-ignore-dot") => selection.skips_dot_rules = true,
                Long("no-ignore-parent") => selection.skips_parent_rules = true,
                Long("no-require-git") => selection.needs_no_repository = true,
                Long("ignore-file") => selection.rule_files.push(parser.value()?.into()),
                Short('u') | Long("unrestricted") => unrestricted += 1,
                Short('L') | Long("follow") => selection.follows_links = true,
                Short('d') | Long("max-depth" | "maxdepth") => selection.most_depth = Some(parser.value()?.parse()?),
                Long("max-filesize") => selection.most_bytes = Some(size(&parser.value()?.string()?)?),
                Long(name @ ("sort" | "sortr")) => {
                    selection.is_reversed = name == "sortr";
                    let known = [("path", Order::Path), ("none", Order::Path), ("modified", Order::Modified)];
                    selection.order = choice(&parser.value()?, known)?;
                }
                Short('j') | Long("threads") => _ = parser.value()?.parse::<usize>()?,
                // Each of these asks for what is always so here.
                Long("sort-files" | "no-config" | "no-ignore-global" | "no-mmap" | "block-buffered") => {}
                Value(path) => options.paths.push(path.into()),
                _ => return Err(argument.unexpected().into()),
            }
        }
        if !has_patterns && !matches!(options.mode, Mode::Files | Mode::Types | Mode::Version | Mode::Usage) {
            if options.paths.is_empty() {
                return Err(trouble("ripgrep requires at least one pattern to execute a search"));
            }
            options.patterns.push(options.paths.remove(0).into_os_string().string()?);
        }
        if shows_only_matches && options.mode == Mode::Summary(SummaryKind::Count) {
            options.mode = Mode::Summary(SummaryKind::CountMatches);
        }
        options.selection.skips_git_rules |= unrestricted > 0;
        options.selection.skips_dot_rules |= unrestricted > 0;
        options.selection.includes_hidden |= unrestricted > 1;
        options.searches_binary |= unrestricted > 2;
        options.shows_names = options.shows_names.or(is_vimgrep.then_some(true));
        options.has_heading &= !is_vimgrep;
        let (before, after) = (before.unwrap_or(context), after.unwrap_or(context));
        options.has_context = before > 0 || after > 0;
        let shows_numbers = shows_numbers.unwrap_or(shows_columns || options.mode == Mode::Json);
        options.searcher.before_context(before).after_context(after).line_number(shows_numbers);
        options.printer.0.only_matching(shows_only_matches).column(shows_columns);
        options.printer.0.per_match(is_vimgrep).per_match_one_line(true);
        Ok(options)
    }
}

/// Reads a number of bytes such as `50K`.
fn size(text: &str) -> Result<u64, Failure> {
    let mut units = [('K', 10), ('M', 20), ('G', 30)].into_iter();
    let (digits, shift) = units.find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift))).unwrap_or((text, 0));
    let size = digits.parse::<u64>().ok().and_then(|number| number.checked_mul(1 << shift));
    size.ok_or_else(|| trouble(format_args!("invalid size '{text}'")))
}

//! Reads diff's command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use lexopt::prelude::*;
use posix_regex::Regex;
use program::{Arguments, Failure, bytes};

use super::template::Templates;
use crate::{quoting, trouble};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Style {
    #[default]
    Normal,
    Unified,
    Context,
    Ed,
    SideBySide,
    Template,
}

/// Which differences of white space do not count. Each kind includes those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum IgnoredSpace {
    #[default]
    None,
    Trailing,
    Amount,
    All,
}

#[derive(Default)]
pub struct Options {
    pub paths: Vec<PathBuf>,
    /// The options as they were typed, for the line that precedes each pair of files in a folder.
    pub typed: String,
    pub style: Style,
    pub context: usize,
    pub labels: Vec<OsString>,
    pub is_brief: bool,
    pub reports_identical: bool,
    pub is_recursive: bool,
    /// For each side, whether a file that is absent counts as empty.
    pub absent_is_empty: [bool; 2],
    pub excluded: Vec<glob::Pattern>,
    pub is_text: bool,
    pub is_minimal: bool,
    pub ignores_case: bool,
    pub ignored_space: IgnoredSpace,
    pub ignores_blank_lines: bool,
    pub ignored_lines: Option<Regex>,
    pub strips_carriage_returns: bool,
    /// Matches the lines that head a section, such as a function.
    pub headings: Option<Regex>,
    pub has_colour: bool,
    pub expands_tabs: bool,
    pub width: usize,
    pub hides_common_lines: bool,
    pub shows_common_lines_once: bool,
    pub templates: Templates,
}

impl Options {
    pub fn parse(arguments: Arguments) -> Result<Self, Failure> {
        let mut options = Self { width: 130, ..Self::default() };
        let (mut style, mut context, mut shows_functions) = (None, None, false);
        let (mut ignored, mut headings, mut operands) = (Vec::new(), Vec::new(), Vec::new());
        let mut continues_number = false;
        let mut parser = lexopt::Parser::from_args(arguments.clone());
        parser.set_short_equals(false);
        while let Some(argument) = parser.next()? {
            let (mut chosen, is_digit) = (None, matches!(argument, Short('0'..='9')));
            match argument {
                Long("normal") => chosen = Some(Style::Normal),
                Short('u') => chosen = Some(Style::Unified),
                Short('c') => chosen = Some(Style::Context),
                Short(letter @ ('U' | 'C')) => {
                    chosen = Some(if letter == 'U' { Style::Unified } else { Style::Context });
                    context = Some(parser.value()?.parse()?);
                }
                Long(name @ ("unified" | "context")) => {
                    chosen = Some(if name == "unified" { Style::Unified } else { Style::Context });
                    context = parser.optional_value().map(|lines| lines.parse()).transpose()?.or(context);
                }
                Short(digit @ '0'..='9') => {
                    let earlier: usize = context.filter(|_| continues_number).unwrap_or(0);
                    context = Some(earlier.saturating_mul(10).saturating_add(digit as usize - '0' as usize));
                }
                Short('e') | Long("ed") => chosen = Some(Style::Ed),
                Short('y') | Long("side-by-side") => chosen = Some(Style::SideBySide),
                Long(name) if name.ends_with("-format") => {
                    let name = name.to_owned();
                    options.templates.set(&name, bytes(&parser.value()?))?;
                    chosen = Some(Style::Template);
                }
                Short('L') | Long("label") if options.labels.len() < 2 => options.labels.push(parser.value()?),
                Short('q') | Long("brief") => options.is_brief = true,
                Short('s') | Long("report-identical-files") => options.reports_identical = true,
                Short('r') | Long("recursive") => options.is_recursive = true,
                Short('N') | Long("new-file") => options.absent_is_empty = [true; 2],
                Short('P') | Long("unidirectional-new-file") => options.absent_is_empty[0] = true,
                Short('x') | Long("exclude") => options.exclude(bytes(&parser.value()?))?,
                Short('X') | Long("exclude-from") => {
                    for line in crate::lines_of(&crate::read(Path::new(&parser.value()?))?) {
                        options.exclude(line.trim_ascii_end())?;
                    }
                }
                Short('a') | Long("text") => options.is_text = true,
                Short('d') | Long("minimal") => options.is_minimal = true,
                Short('i') | Long("ignore-case") => options.ignores_case = true,
                Short('Z') | Long("ignore-trailing-space") => options.ignore(IgnoredSpace::Trailing),
                Short('b') | Long("ignore-space-change") => options.ignore(IgnoredSpace::Amount),
                Short('w') | Long("ignore-all-space") => options.ignore(IgnoredSpace::All),
                Short('B') | Long("ignore-blank-lines") => options.ignores_blank_lines = true,
                Short('I') | Long("ignore-matching-lines") => ignored.push(parser.value()?.into_encoded_bytes()),
                Long("strip-trailing-cr") => options.strips_carriage_returns = true,
                Short('p') | Long("show-c-function") => {
                    headings.push(b"^[[:alpha:]$_]".to_vec());
                    shows_functions = true;
                }
                Short('F') | Long("show-function-line") => headings.push(parser.value()?.into_encoded_bytes()),
                Long("color") => match parser.optional_value().unwrap_or_else(|| "auto".into()).string()?.as_str() {
                    when @ ("always" | "auto" | "never") => options.has_colour = when == "always",
                    other => return Err(trouble(format_args!("invalid color '{other}'"))),
                },
                Short('t') | Long("expand-tabs") => options.expands_tabs = true,
                Short('W') | Long("width") => {
                    options.width = parser.value()?.parse::<std::num::NonZero<u16>>()?.get().into()
                }
                Long("suppress-common-lines") => options.hides_common_lines = true,
                Long("left-column") => options.shows_common_lines_once = true,
                Value(path) => {
                    operands.push(arguments.len() - parser.raw_args()?.as_slice().len() - 1);
                    options.paths.push(path.into());
                }
                _ => return Err(argument.unexpected().into()),
            }
            if chosen.is_some() && style.is_some() && chosen != style {
                return Err(trouble("conflicting output style options"));
            }
            style = style.or(chosen);
            continues_number = is_digit && parser.try_raw_args().is_none();
        }
        options.style = style.unwrap_or(if shows_functions { Style::Context } else { Style::Normal });
        if matches!(options.style, Style::Unified | Style::Context) {
            options.context = context.unwrap_or(3).min(usize::MAX / 4);
        }
        if options.has_colour && !matches!(options.style, Style::Normal | Style::Unified) {
            return Err(Failure::unavailable("colour in this output style"));
        } else if options.expands_tabs && options.style != Style::SideBySide {
            return Err(Failure::unavailable("--expand-tabs without --side-by-side"));
        }
        (options.ignored_lines, options.headings) = (any_of(&ignored)?, any_of(&headings)?);
        let typed = arguments.iter().enumerate().filter(|(index, _)| !operands.contains(index));
        options.typed = typed.map(|(_, word)| format!(" {}", quoting::as_in_shell(bytes(word)))).collect();
        match options.paths.len() {
            0 | 1 => Err(trouble("missing operand")),
            2 => Ok(options),
            _ => Err(trouble(format_args!("extra operand '{}'", options.paths[2].display()))),
        }
    }

    fn ignore(&mut self, space: IgnoredSpace) {
        self.ignored_space = self.ignored_space.max(space);
    }

    fn exclude(&mut self, pattern: &[u8]) -> Result<(), Failure> {
        let pattern = str::from_utf8(pattern).map_err(trouble)?.replace("**", "*").replace("[^", "[!");
        self.excluded.push(glob::Pattern::new(&pattern).map_err(trouble)?);
        Ok(())
    }

    /// Whether files whose bytes differ can still count as the same.
    pub fn ignores_something(&self) -> bool {
        let ignores_lines = self.ignores_blank_lines || self.ignored_lines.is_some();
        ignores_lines || self.ignores_case || self.strips_carriage_returns || self.ignored_space != IgnoredSpace::None
    }
}

fn any_of(patterns: &[Vec<u8>]) -> Result<Option<Regex>, Failure> {
    let options = posix_regex::Options { is_utf8: posix_regex::is_utf8_locale(), ..Default::default() };
    (!patterns.is_empty()).then(|| Regex::any_of(patterns, options)).transpose().map_err(trouble)
}

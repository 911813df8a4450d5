//! Compiles ripgrep's patterns, and searches the files with ripgrep's own searcher and printers.

use std::fs;
use std::io::{self, Read, Write};
use std::time::Instant;

use grep_matcher::{LineTerminator, Matcher};
use grep_printer::{ColorSpecs, JSON, Standard, Stats, Summary, SummaryBuilder, SummaryKind};
use grep_searcher::{BinaryDetection, Searcher};
use posix_regex::Extent;
use program::{Failure, reason};
use termcolor::{Ansi, NoColor, WriteColor};

use super::options::{Case, Mode, Options};
use super::{Outcome, Subject};
use crate::perl::{self, Perl};
use crate::{input, trouble};

type Output = Box<dyn WriteColor>;

enum Printer {
    Lines(Standard<Output>),
    Summary(Summary<Output>),
    Json(JSON<Output>),
}

pub fn run(options: &Options, subjects: &[Subject], outcome: &mut Outcome) -> Result<(), Failure> {
    if !options.is_perl {
        let mut builder = options.matcher.clone();
        builder.case_insensitive(options.case == Case::Ignored).case_smart(options.case == Case::Smart);
        builder.word(options.extent == Extent::Word).whole_line(options.extent == Extent::Line);
        builder.fixed_strings(options.is_fixed).unicode(!options.is_ascii).multi_line(true).crlf(options.is_crlf);
        if options.is_multiline {
            builder.dot_matches_new_line(options.dot_matches_line_break).line_terminator(None);
        } else if !options.is_crlf {
            builder.line_terminator(Some(if options.has_nul_lines { 0 } else { b'\n' }));
        }
        match builder.build_many(&options.patterns) {
            Ok(matcher) => return Ok(search_all(&matcher, options, subjects, outcome)?),
            Err(_) if options.may_be_perl => {}
            Err(error) => return Err(trouble(error)),
        }
    }
    Ok(search_all(&perl_matcher(options)?, options, subjects, outcome)?)
}

fn perl_matcher(options: &Options) -> Result<Perl, Failure> {
    if options.is_crlf {
        return Err(Failure::unavailable("--crlf with --pcre2"));
    }
    let group = |pattern: &String| match options.is_fixed {
        true => format!("(?:{})", fancy_regex::escape(pattern)),
        false => format!("(?:{pattern})"),
    };
    let pattern = options.patterns.iter().map(group).collect::<Vec<_>>().join("|");
    let has_capital =
        pattern.chars().skip(1).zip(pattern.chars()).any(|(this, last)| this.is_uppercase() && last != '\\');
    let settings = perl::Settings {
        ignores_case: options.case == Case::Ignored || (options.case == Case::Smart && !has_capital),
        is_utf8: !options.is_ascii,
        has_unicode_classes: true,
        has_line_anchors: true,
        dot_matches_line_break: options.is_multiline && options.dot_matches_line_break,
        extent: options.extent,
    };
    Perl::new(pattern.as_bytes(), settings)
}

fn search_all(
    matcher: &impl Matcher,
    options: &Options,
    subjects: &[Subject],
    outcome: &mut Outcome,
) -> io::Result<()> {
    let mut searcher = options.searcher.clone();
    if options.is_crlf {
        searcher.line_terminator(LineTerminator::crlf());
    } else if options.has_nul_lines {
        searcher.line_terminator(LineTerminator::byte(0));
    }
    let (mut searcher, mut printer) = (searcher.multi_line(options.is_multiline).build(), Printer::new(options));
    let (started, mut statistics) = (Instant::now(), Stats::new());
    for subject in subjects {
        searcher.set_binary_detection(if options.is_text || options.has_nul_lines {
            BinaryDetection::none()
        } else if options.searches_binary || subject.is_named {
            BinaryDetection::convert(0)
        } else {
            BinaryDetection::quit(0)
        });
        let path = &subject.path;
        let mut search =
            |reader: &mut dyn Read| printer.search(&mut searcher, matcher, subject, reader, &mut statistics);
        let searched = if subject.is_standard_input {
            search(&mut io::stdin().lock())
        } else {
            fs::metadata(path).and_then(|metadata| search(&mut input::open(path, &metadata)?))
        };
        match searched {
            Ok(has_match) => outcome.has_match |= has_match,
            Err(error) => {
                printer.output().flush()?;
                outcome.fail(options, &format!("{}: {}", path.display(), reason(&error)));
            }
        }
        if outcome.has_match && options.is_quiet && !options.shows_statistics {
            break;
        }
    }
    if options.mode == Mode::Json && !options.is_quiet {
        super::statistics::write_json(printer.output(), &statistics, started.elapsed())?;
    } else if options.shows_statistics {
        super::statistics::write_text(printer.output(), &statistics, started.elapsed())?;
    }
    printer.output().flush()
}

impl Printer {
    fn new(options: &Options) -> Self {
        // Standard output is line-buffered unless it is given whole blocks.
        let output =
            io::BufWriter::with_capacity(if options.is_line_buffered { 0 } else { 1 << 16 }, io::stdout().lock());
        let output: Output =
            if options.has_colour { Box::new(Ansi::new(output)) } else { Box::new(NoColor::new(output)) };
        let colours = ColorSpecs::new(&[grep_printer::default_color_specs(), options.colours.clone()].concat());
        let (shows_names, name_end) = (options.shows_names == Some(true), options.ends_names_with_nul.then_some(0));
        let kind = match (options.mode, options.is_quiet) {
            (Mode::Summary(SummaryKind::PathWithoutMatch), true) => SummaryKind::QuietWithoutMatch,
            (_, true) => SummaryKind::QuietWithMatch,
            (Mode::Summary(kind), _) => kind,
            (Mode::Json, _) => return Self::Json(JSON::new(output)),
            _ => {
                let between_files = options.context_separator.clone().filter(|_| options.has_context);
                let mut builder = options.printer.0.clone();
                builder.color_specs(colours).path(shows_names).path_terminator(name_end);
                builder.heading(options.has_heading).stats(options.shows_statistics);
                builder.separator_context(options.context_separator.clone());
                builder.separator_search(if options.has_heading { Some(Vec::new()) } else { between_files });
                return Self::Lines(builder.build(output));
            }
        };
        let mut builder = SummaryBuilder::new();
        builder.kind(kind).color_specs(colours).path(shows_names).path_terminator(name_end);
        Self::Summary(builder.exclude_zero(!options.shows_zero).stats(options.shows_statistics).build(output))
    }

    fn output(&mut self) -> &mut Output {
        match self {
            Self::Lines(printer) => printer.get_mut(),
            Self::Summary(printer) => printer.get_mut(),
            Self::Json(printer) => printer.get_mut(),
        }
    }

    /// Returns whether the file matched.
    fn search(
        &mut self,
        searcher: &mut Searcher,
        matcher: &impl Matcher,
        subject: &Subject,
        reader: &mut dyn Read,
        total: &mut Stats,
    ) -> io::Result<bool> {
        let (has_match, statistics) = match self {
            Self::Lines(printer) => {
                let mut sink = printer.sink_with_path(matcher, &subject.path);
                searcher.search_reader(matcher, reader, &mut sink)?;
                (sink.has_match(), sink.stats().cloned())
            }
            Self::Summary(printer) => {
                let mut sink = printer.sink_with_path(matcher, &subject.path);
                searcher.search_reader(matcher, reader, &mut sink)?;
                (sink.has_match(), sink.stats().cloned())
            }
            Self::Json(printer) => {
                let mut sink = printer.sink_with_path(matcher, &subject.path);
                searcher.search_reader(matcher, reader, &mut sink)?;
                (sink.has_match(), Some(sink.stats().clone()))
            }
        };
        *total += statistics.unwrap_or_default();
        Ok(has_match)
    }
}

//! GNU grep: goes through the files and folders, and works out the exit code.

mod literals;
mod names;
mod options;
mod pattern;
mod printer;

use std::fs;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use grep_matcher::LineTerminator;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder};
use posix_regex::{Extent, Syntax};
use program::{Failure, bytes, reason};
use wasip2::filesystem::types::DescriptorType;

use crate::{TROUBLE, input};
use options::{Binary, Folders, Options, Report};
use pattern::Pattern;
use printer::{FileSink, Printer};

pub fn run(parser: lexopt::Parser, syntax: Option<Syntax>) -> Result<u8, Failure> {
    let Some(options) = Options::parse(parser, syntax)? else { return Ok(0) };
    if selects_nothing(&options) && options.report != Report::NameIfUnmatched {
        return Ok(1);
    }
    let pattern = Pattern::new(&options)?;
    let output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let printer = Printer { options: &options, pattern: &pattern, output, has_group: false };
    let mut search =
        Search { options: &options, searcher: searcher(&options), printer, has_match: false, has_failed: false };
    match &options.paths[..] {
        [] if options.folders == Folders::Enter => search.visit(Path::new(""), 0)?,
        [] => search.visit(Path::new("-"), 0)?,
        paths => {
            for path in paths {
                if path == Path::new("") {
                    search.fail(path, "No such file or directory")?;
                } else {
                    search.visit(path, 0)?;
                }
            }
        }
    }
    search.printer.output.flush()?;
    Ok(if search.has_failed && !search.is_done() { TROUBLE } else { u8::from(!search.has_match) })
}

/// When no line can be selected, GNU grep reads nothing and prints no counts.
fn selects_nothing(options: &Options) -> bool {
    let matches_all = options.extent == Extent::Any && options.patterns == [b""];
    options.most_lines == Some(0) || if options.is_inverted { matches_all } else { options.patterns.is_empty() }
}

fn searcher(options: &Options) -> Searcher {
    let prints_lines = options.report == Report::Lines;
    let context = |lines: Option<usize>| lines.filter(|_| prints_lines).unwrap_or(0);
    let finds_nul = options.binary != Binary::Text && options.terminator != 0;
    SearcherBuilder::new()
        .line_terminator(LineTerminator::byte(options.terminator))
        .line_number(options.shows_line_numbers && prints_lines)
        .invert_match(options.is_inverted)
        .before_context(context(options.before))
        .after_context(context(options.after))
        .binary_detection(if finds_nul { BinaryDetection::convert(0) } else { BinaryDetection::none() })
        .bom_sniffing(false)
        .build()
}

struct Search<'a> {
    options: &'a Options,
    searcher: Searcher,
    printer: Printer<'a>,
    has_match: bool,
    has_failed: bool,
}

impl Search<'_> {
    fn is_done(&self) -> bool {
        self.has_match && self.options.report == Report::Nothing
    }

    fn warn(&mut self, path: &Path, message: &str) -> io::Result<()> {
        self.printer.output.flush()?;
        writeln!(io::stderr(), "grep: {}: {message}", path.display())
    }

    fn fail(&mut self, path: &Path, message: &str) -> io::Result<()> {
        self.has_failed = true;
        if self.options.hides_errors { Ok(()) } else { self.warn(path, message) }
    }

    /// Searches a path that is `depth` folders below an operand. The empty path is the working folder.
    fn visit(&mut self, path: &Path, depth: usize) -> io::Result<()> {
        self.try_visit(path, depth).or_else(|error| self.fail(path, &reason(&error)))
    }

    fn try_visit(&mut self, path: &Path, depth: usize) -> io::Result<()> {
        let options = self.options;
        if self.is_done() {
            return Ok(());
        } else if depth == 0 && path == "-" {
            let label = options.label.as_ref().map_or(Path::new("(standard input)"), Path::new);
            if options.most_lines.is_some() && input::standard_kind() == Some(DescriptorType::RegularFile) {
                return self.search(&mut input::ByLine::standard(options.terminator)?, label, depth);
            }
            return self.search(&mut io::stdin().lock(), label, depth);
        } else if path == "" {
            return self.enter(path, depth);
        }
        let metadata = fs::metadata(path)?;
        let filter = if metadata.is_dir() { &options.folder_filter } else { &options.file_filter };
        let is_device = !metadata.is_dir() && !metadata.is_file();
        if (depth == 0 && !filter.admits(path)) || (is_device && (options.skips_devices || depth > 0)) {
            return Ok(());
        }
        match (metadata.is_dir(), options.folders) {
            (false, _) => self.search(&mut input::open(path, &metadata)?, path, depth),
            (true, Folders::Enter) => self.enter(path, depth),
            (true, Folders::Skip) => Ok(()),
            (true, Folders::Refuse) => {
                self.fail(path, "Is a directory")?;
                let shows_name = self.shows_name(depth);
                FileSink::new(&mut self.printer, bytes(path), shows_name).summarise()
            }
        }
    }

    fn enter(&mut self, folder: &Path, depth: usize) -> io::Result<()> {
        // The listing is closed before any subfolder is opened, since few files may be open at once.
        let listing = fs::read_dir(if folder == "" { Path::new(".") } else { folder })?;
        let entries = listing.map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))));
        for (name, kind) in entries.collect::<io::Result<Vec<_>>>()? {
            if kind.is_symlink() && !self.options.follows_links {
                continue;
            }
            let path = folder.join(&name);
            let is_folder = kind.is_dir() || (kind.is_symlink() && path.is_dir());
            let filter = if is_folder { &self.options.folder_filter } else { &self.options.file_filter };
            if is_folder && kind.is_symlink() && input::is_loop(&path, depth + 1) {
                self.warn(&path, "warning: recursive directory loop")?;
            } else if filter.admits(Path::new(&name)) {
                self.visit(&path, depth + 1)?;
            }
        }
        Ok(())
    }

    fn shows_name(&self, depth: usize) -> bool {
        self.options.shows_names.unwrap_or(depth > 0 || self.options.paths.len() > 1)
    }

    fn search(&mut self, reader: &mut dyn Read, name: &Path, depth: usize) -> io::Result<()> {
        let (pattern, shows_name) = (self.printer.pattern, self.shows_name(depth));
        let mut sink = FileSink::new(&mut self.printer, bytes(name), shows_name);
        let searched = self.searcher.search_reader(pattern, reader, &mut sink);
        self.has_match |= sink.count > 0;
        if !sink.is_satisfied {
            searched?;
        }
        sink.summarise()?;
        if sink.has_withheld && self.options.binary == Binary::Announce {
            self.warn(name, "binary file matches")?;
        }
        Ok(())
    }
}

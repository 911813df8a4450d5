//! ripgrep: decides what to search, and works out the exit code.

mod options;
mod search;
mod statistics;
mod walk;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use program::{Failure, bytes, reason};
use wasip2::filesystem::types::DescriptorType;

use crate::{TROUBLE, input, trouble};
use options::{Mode, Options};
use walk::{Order, Walk};

const USAGE: &str = "\
Usage: rg [-acFHiIlnNoPqSuUvwx] [-A NUM] [-B NUM] [-C NUM] [-m NUM] [-g GLOB] [-t TYPE] [-r TEXT] [--hidden] [--json]
          {PATTERN | -e PATTERN... | -f FILE... | --files} [PATH]...";

/// Something to search.
struct Subject {
    path: PathBuf,
    /// Whether the command line named it. Such a file is searched even if it is binary.
    is_named: bool,
    is_standard_input: bool,
}

#[derive(Default)]
struct Outcome {
    has_match: bool,
    has_failed: bool,
}

impl Outcome {
    fn fail(&mut self, options: &Options, message: &str) {
        self.has_failed = true;
        if !options.hides_errors {
            eprintln!("rg: {message}");
        }
    }
}

pub fn run(parser: lexopt::Parser) -> Result<u8, Failure> {
    let mut options = Options::parse(parser)?;
    if options.mode == Mode::Version {
        println!("ripgrep (Skillcell) {}, built on the libraries of ripgrep 15", env!("CARGO_PKG_VERSION"));
        return Ok(0);
    } else if options.mode == Mode::Usage {
        println!("{USAGE}");
        return Ok(0);
    } else if options.mode == Mode::Types {
        for kind in options.selection.types().map_err(trouble)?.definitions() {
            println!("{}: {}", kind.name(), kind.globs().join(", "));
        }
        return Ok(0);
    }
    let mut outcome = Outcome::default();
    let subjects = subjects(&mut options, &mut outcome)?;
    if options.mode == Mode::Files {
        outcome.has_match = !subjects.is_empty();
        let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        for subject in subjects.iter().filter(|_| !options.is_quiet) {
            output.write_all(bytes(&subject.path))?;
            output.write_all(if options.ends_names_with_nul { b"\0" } else { b"\n" })?;
        }
        output.flush()?;
    } else {
        search::run(&options, &subjects, &mut outcome)?;
        if subjects.is_empty() && options.paths.is_empty() {
            outcome.fail(&options, "No files were searched: a filter or an ignore file may have excluded them all.");
        }
    }
    let is_excused = outcome.has_match && options.is_quiet;
    Ok(if outcome.has_failed && !is_excused { TROUBLE } else { u8::from(!outcome.has_match) })
}

/// Lists what to search, and settles whether names are shown.
fn subjects(options: &mut Options, outcome: &mut Outcome) -> Result<Vec<Subject>, Failure> {
    let (mut walk, mut subjects) = (Walk::new(&options.selection)?, Vec::new());
    let mut has_folder = false;
    let reads_input = options.mode != Mode::Files
        && matches!(input::standard_kind(), Some(DescriptorType::Fifo | DescriptorType::RegularFile));
    let default = [PathBuf::from(if reads_input { "-" } else { "" })];
    for path in if options.paths.is_empty() { &default } else { &options.paths[..] } {
        if path == Path::new("-") {
            subjects.push(Subject { path: "<stdin>".into(), is_named: true, is_standard_input: true });
            continue;
        }
        match if options.paths.is_empty() { Ok(true) } else { path.metadata().map(|metadata| metadata.is_dir()) } {
            Ok(true) => {
                has_folder = true;
                walk.add_folder(path);
                if options.selection.is_reversed {
                    walk.files.reverse();
                }
                let found =
                    walk.files.drain(..).map(|path| Subject { path, is_named: false, is_standard_input: false });
                subjects.extend(found);
            }
            Ok(false) => subjects.push(Subject { path: path.clone(), is_named: true, is_standard_input: false }),
            Err(error) => walk.errors.push(format!("{}: {}", path.display(), reason(&error))),
        }
    }
    walk.errors.iter().for_each(|message| outcome.fail(options, message));
    if options.selection.order == Order::Modified {
        subjects.sort_by_cached_key(|subject| subject.path.metadata().and_then(|metadata| metadata.modified()).ok());
        if options.selection.is_reversed {
            subjects.reverse();
        }
    }
    options.shows_names.get_or_insert(has_folder || options.paths.len() > 1);
    Ok(subjects)
}

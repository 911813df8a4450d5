//! diff: pairs up the files to compare, and works out the exit code.

mod changes;
mod hunks;
mod myers;
mod options;
mod side_by_side;
mod template;
mod unmatched;

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use file_status::date::clock;
use jiff::Timestamp;
use program::{Arguments, Failure, bytes};

use crate::{Output, Reader, TROUBLE, lines_of, quoting};
use changes::Comparison;
pub use hunks::counted_span;
use options::{Options, Style};

/// A file is binary if this much of its start has a NUL.
const SNIFFED_BYTES: u64 = 4096;

pub fn run(arguments: Arguments, output: &mut Output) -> Result<u8, Failure> {
    let options = Options::parse(arguments)?;
    let side = |index: usize| Side::find(options.paths[index].clone(), options.absent_is_empty[index]);
    let mut sides = [side(0)?, side(1)?];
    if sides.iter().all(Side::is_absent) {
        Side::find(options.paths[0].clone(), false)?;
    }
    // A file is compared with the file of the same name in a folder.
    for (folder, file) in [(0, 1), (1, 0)] {
        if sides[folder].is_folder() && !sides[file].is_folder() && !sides[file].is_absent() {
            if sides[file].path.as_os_str() == "-" {
                return Err(crate::trouble("cannot compare '-' to a directory"));
            }
            let name = sides[file].path.file_name().unwrap_or_default();
            sides[folder] = Side::find(sides[folder].path.join(name), false)?;
            break;
        }
    }
    Differ { options: &options, output }.compare(&sides, false)
}

struct Side {
    path: PathBuf,
    /// `None` for standard input, and for a file that is absent.
    metadata: Option<Metadata>,
}

impl Side {
    fn find(path: PathBuf, may_be_absent: bool) -> Result<Self, Failure> {
        let metadata = match (path.as_os_str() != "-").then(|| fs::metadata(&path)).transpose() {
            Err(error) if may_be_absent && error.kind() == io::ErrorKind::NotFound => None,
            found => found.map_err(|error| Failure::at(&path, &error))?,
        };
        Ok(Self { path, metadata })
    }

    fn is_absent(&self) -> bool {
        self.metadata.is_none() && self.path.as_os_str() != "-"
    }

    fn is_folder(&self) -> bool {
        self.metadata.as_ref().is_some_and(Metadata::is_dir)
    }

    fn kind(&self) -> &'static str {
        match &self.metadata {
            Some(metadata) if metadata.is_dir() => "directory",
            Some(metadata) if metadata.len() == 0 => "regular empty file",
            _ => "regular file",
        }
    }

    /// Returns the start of the file, and a reader for the rest.
    fn open(&self) -> Result<(Vec<u8>, Reader), Failure> {
        let mut reader: Reader =
            if self.is_absent() { BufReader::new(Box::new(io::empty())) } else { crate::open(&self.path)? };
        let mut start = Vec::new();
        reader.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start).map_err(|error| Failure::at(&self.path, &error))?;
        Ok((start, reader))
    }

    fn names(&self) -> Result<BTreeSet<std::ffi::OsString>, Failure> {
        if self.is_absent() {
            return Ok(BTreeSet::new());
        }
        let names = fs::read_dir(&self.path).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        names.map_err(|error| Failure::at(&self.path, &error))
    }

    /// The name and the time of change, as a patch's header gives them.
    fn title(&self) -> Vec<u8> {
        let modified =
            self.metadata.as_ref().filter(|metadata| metadata.is_file()).and_then(|file| file.modified().ok());
        let time = modified.unwrap_or(if self.is_absent() { SystemTime::UNIX_EPOCH } else { SystemTime::now() });
        let time = Timestamp::try_from(time)
            .unwrap_or_default()
            .to_zoned(clock::zone(&std::env::var("TZ").unwrap_or_default()));
        let time = time.strftime("\t%Y-%m-%d %H:%M:%S.%N %z").to_string();
        [quoting::as_in_c(bytes(&self.path)), time.into_bytes()].concat()
    }
}

struct Differ<'a> {
    options: &'a Options,
    output: &'a mut Output,
}

impl Differ<'_> {
    fn compare(&mut self, sides: &[Side; 2], is_nested: bool) -> Result<u8, Failure> {
        let [one, other] = sides.each_ref().map(|side| side.path.display());
        if !sides.iter().any(Side::is_folder) {
            self.compare_files(sides, is_nested)
        } else if !sides.iter().all(|side| side.is_folder() || side.is_absent()) {
            writeln!(self.output, "File {one} is a {} while file {other} is a {}", sides[0].kind(), sides[1].kind())?;
            Ok(1)
        } else if is_nested && !self.options.is_recursive {
            writeln!(self.output, "Common subdirectories: {one} and {other}")?;
            Ok(0)
        } else {
            self.compare_folders(sides)
        }
    }

    fn compare_folders(&mut self, folders: &[Side; 2]) -> Result<u8, Failure> {
        let (names, options, mut status) = ([folders[0].names()?, folders[1].names()?], self.options, 0);
        for name in names[0].union(&names[1]) {
            if options.excluded.iter().any(|pattern| pattern.matches(&name.to_string_lossy())) {
                continue;
            }
            if let Some(lacking) = (0..2).find(|&side| !names[side].contains(name) && !options.absent_is_empty[side]) {
                let folder = bytes(&folders[1 - lacking].path);
                self.output.write_all(&[b"Only in ", folder, b": ", bytes(name), b"\n"].concat())?;
                status = status.max(1);
                continue;
            }
            let side = |side: usize| Side::find(folders[side].path.join(name), !names[side].contains(name));
            match side(0).and_then(|one| self.compare(&[one, side(1)?], true)) {
                Ok(code) => status = status.max(code),
                Err(failure) => {
                    self.output.flush()?;
                    eprintln!("diff: {}", failure.message);
                    status = TROUBLE;
                }
            }
        }
        Ok(status)
    }

    fn compare_files(&mut self, sides: &[Side; 2], is_nested: bool) -> Result<u8, Failure> {
        let options = self.options;
        let names = [0, 1].map(|side| options.labels.get(side).map_or(bytes(&sides[side].path), bytes));
        let say = |output: &mut Output, start: &str, end: &str| {
            output.write_all(&[start.as_bytes(), names[0], b" and ", names[1], end.as_bytes()].concat())
        };
        let differs = if sides.iter().all(|side| side.path.as_os_str() == "-") {
            false
        } else {
            let ((mut old, mut old_rest), (mut new, mut new_rest)) = (sides[0].open()?, sides[1].open()?);
            let is_binary = !options.is_text && (old.contains(&0) || new.contains(&0));
            let differs = if is_binary || (options.is_brief && !options.ignores_something()) {
                old != new || !is_same_stream(&mut old_rest, &mut new_rest)?
            } else {
                for (side, text, rest) in [(&sides[0], &mut old, &mut old_rest), (&sides[1], &mut new, &mut new_rest)] {
                    let length = side.metadata.as_ref().map_or(0, Metadata::len);
                    text.try_reserve_exact(length.try_into().unwrap_or(usize::MAX)).map_err(crate::trouble)?;
                    rest.read_to_end(text).map_err(|error| Failure::at(&side.path, &error))?;
                }
                self.compare_texts([old, new], sides, is_nested.then_some(names))?
            };
            if differs && (is_binary || options.is_brief) {
                say(self.output, if options.is_brief { "Files " } else { "Binary files " }, " differ\n")?;
            }
            differs
        };
        if !differs && options.reports_identical {
            say(self.output, "Files ", " are identical\n")?;
        }
        Ok(differs.into())
    }

    /// Returns whether the texts differ. Files within folders have their names printed first.
    fn compare_texts(
        &mut self,
        mut texts: [Vec<u8>; 2],
        sides: &[Side; 2],
        names: Option<[&[u8]; 2]>,
    ) -> Result<bool, Failure> {
        let options = self.options;
        if options.strips_carriage_returns {
            texts = texts.map(|text| {
                let kept = text.iter().enumerate().filter(|&(at, _)| !text[at..].starts_with(b"\r\n"));
                kept.map(|(_, &byte)| byte).collect()
            });
        }
        let shows_common =
            options.style == Style::Template || (options.style == Style::SideBySide && !options.hides_common_lines);
        if texts[0] == texts[1] && !shows_common {
            return Ok(false);
        }
        let comparison = Comparison::new(texts.each_ref().map(|text| lines_of(text)), options);
        let differs = comparison.changes.iter().any(|change| !change.is_ignored);
        if options.is_brief || !(differs || shows_common) {
            return Ok(differs);
        }
        if let Some([one, other]) = names.map(|names| names.map(quoting::as_in_c)) {
            self.output.write_all(&[b"diff", options.typed.as_bytes(), b" ", &one, b" ", &other, b"\n"].concat())?;
        }
        let title =
            |side: usize| options.labels.get(side).map_or_else(|| sides[side].title(), |label| bytes(label).to_vec());
        let mut printer = hunks::Printer { comparison: &comparison, options, output: self.output };
        match options.style {
            Style::Normal => printer.normal()?,
            Style::Ed => printer.ed()?,
            Style::Unified | Style::Context => printer.with_context([0, 1].map(title))?,
            Style::SideBySide => side_by_side::print(&comparison, options, self.output)?,
            Style::Template => options.templates.print(&comparison, self.output)?,
        }
        Ok(differs)
    }
}

fn is_same_stream(one: &mut Reader, other: &mut Reader) -> io::Result<bool> {
    loop {
        let (left, right) = (one.fill_buf()?, other.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(left.is_empty() && right.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}

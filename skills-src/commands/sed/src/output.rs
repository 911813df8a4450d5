//! Writes lines to standard output and to the files of `w`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use program::Failure;

use crate::input::Line;
use crate::{IO_ERROR, Options};

pub struct Output {
    writer: BufWriter<Box<dyn Write>>,
    terminator: u8,
    /// Whether the last line was written without its terminator, which anything further must supply.
    owes_terminator: bool,
}

impl Output {
    fn new(writer: Box<dyn Write>, capacity: usize, options: &Options) -> Self {
        let writer = BufWriter::with_capacity(capacity, writer);
        Self { writer, terminator: options.terminator, owes_terminator: false }
    }

    /// Writes bytes as they are, at the start of a line.
    pub fn bytes(&mut self, text: &[u8]) -> io::Result<()> {
        if std::mem::take(&mut self.owes_terminator) {
            self.writer.write_all(&[self.terminator])?;
        }
        self.writer.write_all(text)
    }

    pub fn line(&mut self, text: &[u8], lacks_terminator: bool) -> io::Result<()> {
        self.bytes(text)?;
        self.owes_terminator = lacks_terminator;
        if lacks_terminator { Ok(()) } else { self.writer.write_all(&[self.terminator]) }
    }

    pub fn whole(&mut self, line: &Line) -> io::Result<()> {
        self.line(&line.text, line.lacks_terminator)
    }

    /// Copies a file. As in GNU sed, one that does not exist counts as empty.
    pub fn file(&mut self, path: &Path) -> Result<(), Failure> {
        self.bytes(b"")?;
        if let Some(mut file) = open_if_present(path)? {
            io::copy(&mut file, &mut self.writer).map_err(|error| Failure::at(path, &error))?;
        }
        Ok(())
    }
}

pub fn open_if_present(path: &Path) -> Result<Option<File>, Failure> {
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some).map_err(|error| Failure::at(path, &error)),
    }
}

pub struct Outputs {
    /// Standard output, or the new version of a file that is being edited in place.
    pub main: Output,
    /// The files of `w`, each with whether it is standard output.
    files: Vec<(Output, bool)>,
}

impl Outputs {
    /// Creates or empties each file, whether or not a line is ever written to it.
    pub fn new(paths: &[PathBuf], options: &Options) -> Result<Self, Failure> {
        let open = |path: &PathBuf| -> Result<_, Failure> {
            if path == Path::new("/dev/stdout") {
                return Ok((Output::new(Box::new(io::stdout()), 0, options), true));
            }
            let file = File::create(path).map_err(|error| Failure { code: IO_ERROR, ..Failure::at(path, &error) })?;
            Ok((Output::new(Box::new(file), 1 << 14, options), false))
        };
        let files = paths.iter().map(open).collect::<Result<Vec<_>, _>>()?;
        // Two writers to standard output keep their order only if neither has a buffer of its own.
        let is_shared = files.iter().any(|(_, is_standard)| *is_standard) && options.backup_suffix.is_none();
        Ok(Self { main: Output::new(Box::new(io::stdout()), if is_shared { 0 } else { 1 << 16 }, options), files })
    }

    pub fn file(&mut self, index: usize) -> &mut Output {
        &mut self.files[index].0
    }

    /// Sends the main output elsewhere, and returns where it went before.
    pub fn redirect(&mut self, writer: Box<dyn Write>) -> io::Result<Box<dyn Write>> {
        self.main.writer.flush()?;
        self.main.owes_terminator = false;
        Ok(std::mem::replace(self.main.writer.get_mut(), writer))
    }

    pub fn flush_files(&mut self) -> io::Result<()> {
        self.files.iter_mut().try_for_each(|(file, _)| file.writer.flush())
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.main.writer.flush().and_then(|()| self.flush_files())
    }
}

//! What `find` does with a file.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use file_status::{Console, Kind, root};
use program::reason;

use super::entry::Entry;
use super::execute::Command;
use super::format::{Format, long_listing};

pub struct Context<'a> {
    pub console: &'a mut Console,
    /// The files that `-fprint` and its like write to, with their names.
    pub files: Vec<(String, BufWriter<File>)>,
    pub is_pruned: bool,
    pub has_quit: bool,
}

pub enum Action {
    /// Prints to standard output, or to the file at this place among the context's.
    Print(Output, Option<usize>),
    Execute(Command),
    Delete,
    Prune,
    Quit,
}

pub enum Output {
    /// The path, and this byte.
    Path(u8),
    Formatted(Format),
    LongListing,
}

impl Action {
    pub fn perform(&mut self, entry: &Entry, context: &mut Context) -> io::Result<bool> {
        match self {
            Self::Print(output, file) => {
                let bytes = match output {
                    Output::Path(end) => [entry.path.as_bytes(), &[*end]].concat(),
                    Output::Formatted(format) => format.expand(entry)?,
                    Output::LongListing => long_listing(entry)?.into_bytes(),
                };
                match file {
                    Some(place) => context.files[*place].1.write_all(&bytes)?,
                    None => context.console.write(bytes),
                }
            }
            Self::Execute(command) => return Ok(command.accept(entry, context.console)),
            // The working folder stays, so that `find . -delete` succeeds.
            Self::Delete if entry.path == "." => {}
            Self::Delete => {
                let is_folder = entry.kind == Kind::Folder;
                let removed = if is_folder { root::remove_folder(&entry.path) } else { root::remove_file(&entry.path) };
                removed.map_err(|error| io::Error::other(format!("cannot delete it: {}", reason(&error))))?;
            }
            Self::Prune => context.is_pruned = true,
            Self::Quit => context.has_quit = true,
        }
        Ok(true)
    }
}

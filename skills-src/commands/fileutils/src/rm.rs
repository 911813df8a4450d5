//! `rm`.

use std::io::{self, ErrorKind};

use file_status::name::{join, last, quote};
use file_status::{Console, Kind, cannot, root};
use lexopt::prelude::*;
use program::Failure;

use crate::options::{invalid_value, optional_value, require_operand, text};

#[derive(Clone, Copy, Default, PartialEq)]
enum Asks {
    #[default]
    Never,
    Once,
    Always,
}

#[derive(Default)]
struct Remover {
    asks: Asks,
    ignores_missing: bool,
    is_recursive: bool,
    removes_empty_folders: bool,
    is_verbose: bool,
}

pub fn run(parser: &mut lexopt::Parser, console: &mut Console) -> Result<(), Failure> {
    let (mut remover, mut paths) = (Remover::default(), Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Short('f') | Long("force") => (remover.asks, remover.ignores_missing) = (Asks::Never, true),
            Short('i') => (remover.asks, remover.ignores_missing) = (Asks::Always, false),
            Short('I') => (remover.asks, remover.ignores_missing) = (Asks::Once, false),
            Long("interactive") => {
                remover.asks = match optional_value(parser)?.as_deref() {
                    Some("never" | "no" | "none") => Asks::Never,
                    Some("once") => Asks::Once,
                    Some("always" | "yes") | None => Asks::Always,
                    Some(other) => return Err(invalid_value("--interactive", other)),
                };
                remover.ignores_missing &= remover.asks == Asks::Never;
            }
            Short('r' | 'R') | Long("recursive") => remover.is_recursive = true,
            Short('d') | Long("dir") => remover.removes_empty_folders = true,
            Short('v') | Long("verbose") => remover.is_verbose = true,
            // The root is always preserved.
            Long("preserve-root") => {}
            Value(path) => paths.push(text(path)?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    if !remover.ignores_missing {
        require_operand(&paths)?;
    }
    if remover.asks == Asks::Once && (remover.is_recursive || paths.len() > 3) {
        let plural = if paths.len() == 1 { "" } else { "s" };
        let manner = if remover.is_recursive { " recursively" } else { "" };
        if !console.confirm(format_args!("remove {} argument{plural}{manner}", paths.len())) {
            return Ok(());
        }
    }
    paths.iter().for_each(|path| _ = remover.remove(path, console));
    Ok(())
}

/// Removes a file, or a folder with all that is in it, and reports what could not be removed.
pub fn remove_all(path: &str, console: &mut Console) {
    Remover { is_recursive: true, ..Remover::default() }.remove(path, console);
}

impl Remover {
    /// Returns whether it is worth trying to remove the folder that holds `path`.
    fn remove(&self, path: &str, console: &mut Console) -> bool {
        match self.try_remove(path, console) {
            Ok(goes_on) => goes_on,
            Err(error) if self.ignores_missing && is_missing(&error) => true,
            Err(error) => console.check(Err(cannot("remove", path)(error))).unwrap_or(false),
        }
    }

    fn try_remove(&self, path: &str, console: &mut Console) -> io::Result<bool> {
        if self.asks == Asks::Always {
            let status = root::status(path, false)?;
            if status.kind == Kind::Folder {
                return self.remove_folder(path, console);
            }
            if !console.confirm(format_args!("remove {} {}", status.description(), quote(path))) {
                return Ok(true);
            }
        }
        // The delete is tried without a look first. The host says of a path that may not be seen that it is missing,
        // which `-f` would take for success, but it denies a delete openly.
        match root::remove_file(path) {
            Err(error) if error.kind() == ErrorKind::IsADirectory => return self.remove_folder(path, console),
            // A link to a folder, spelled with a slash after it.
            Err(error) if error.kind() == ErrorKind::NotADirectory && root::is_folder(path) => {
                return Err(io::Error::other("it is a link; leave out the slash to remove the link itself"));
            }
            result => result?,
        }
        if self.is_verbose {
            writeln!(console, "removed {}", quote(path));
        }
        Ok(true)
    }

    fn remove_folder(&self, path: &str, console: &mut Console) -> io::Result<bool> {
        if !self.is_recursive && !self.removes_empty_folders {
            return Err(io::Error::other("Is a directory"));
        }
        if matches!(last(path), "." | "..") {
            return Err(io::Error::other("refusing to remove the '.' or '..' directory"));
        }
        if root::inode(path, false).is_ok_and(|inode| root::inode("/", false).is_ok_and(|root| root == inode)) {
            return Err(io::Error::other("it is dangerous to operate recursively on '/'"));
        }
        let entries = if self.is_recursive { root::list(path)? } else { Vec::new() };
        let asks = self.asks == Asks::Always;
        if asks && !entries.is_empty() && !console.confirm(format_args!("descend into directory {}", quote(path))) {
            return Ok(false);
        }
        if entries.iter().filter(|(name, _)| !self.remove(&join(path, name), console)).count() > 0 {
            return Ok(false);
        }
        if asks && !console.confirm(format_args!("remove directory {}", quote(path))) {
            return Ok(true);
        }
        root::remove_folder(path)?;
        if self.is_verbose {
            writeln!(console, "removed directory {}", quote(path));
        }
        Ok(true)
    }
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

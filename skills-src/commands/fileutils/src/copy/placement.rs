//! Works out where each source goes, and decides what becomes of a file that is there already.

use std::collections::HashSet;
use std::io::ErrorKind;

use file_status::name::{join, last, quote};
use file_status::{Console, Kind, Status, cannot, root};
use lexopt::prelude::*;
use lexopt::{Arg, Parser};
use program::Failure;

use super::backup::{Backup, Naming};
use crate::options::{optional_value, text, value};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Clobber {
    #[default]
    Always,
    Ask,
    Never,
}

/// The options and operands that `cp`, `mv` and `install` share.
#[derive(Default)]
pub struct Placement {
    pub operands: Vec<String>,
    pub target_folder: Option<String>,
    pub is_verbose: bool,
    pub clobber: Clobber,
    pub only_if_newer: bool,
    pub strips_slashes: bool,
    /// Whether a source's whole path is repeated under the target folder.
    pub keeps_parents: bool,
    pub backup: Option<Backup>,
    has_no_target_folder: bool,
    /// The destinations that this command has written. A second source with the same name would destroy the first.
    pub written: HashSet<String>,
}

/// A file to be put somewhere.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a str,
    pub status: Status,
}

impl Placement {
    /// Reads a command line. `own` gets each option that is not shared, and returns whether it knows it.
    pub fn parse(
        parser: &mut Parser,
        mut own: impl FnMut(&mut Self, &Arg, &mut Parser) -> Result<bool, Failure>,
    ) -> Result<Self, Failure> {
        let (mut placement, mut wants_backup, mut control, mut suffix) = (Self::default(), false, None, None);
        while let Some(argument) = parser.next()? {
            let name;
            let option = match argument {
                Value(path) => {
                    placement.operands.push(text(path)?);
                    continue;
                }
                Short(letter) => Short(letter),
                // The name is copied because it borrows from the parser.
                Long(borrowed) => {
                    name = borrowed.to_owned();
                    Long(&name)
                }
            };
            match option {
                Short('b') => wants_backup = true,
                Long("backup") => (wants_backup, control) = (true, optional_value(parser)?.or(control)),
                Short('S') | Long("suffix") => (wants_backup, suffix) = (true, Some(value(parser)?)),
                Short('t') | Long("target-directory") if placement.target_folder.is_some() => {
                    return Err(Failure::new(1, "multiple target directories specified"));
                }
                Short('t') | Long("target-directory") => placement.target_folder = Some(value(parser)?),
                Short('T') | Long("no-target-directory") => placement.has_no_target_folder = true,
                Short('v') | Long("verbose") => placement.is_verbose = true,
                _ if own(&mut placement, &option, parser)? => {}
                _ => return Err(option.unexpected().into()),
            }
        }
        if wants_backup && placement.clobber == Clobber::Never {
            return Err(Failure::new(1, "options --backup and --no-clobber are mutually exclusive"));
        }
        placement.backup = if wants_backup { Backup::parse(control, suffix)? } else { None };
        Ok(placement)
    }

    /// Takes the options that `cp` and `mv` have and `install` lacks. Returns whether this was one.
    pub fn take_overwrite_option(&mut self, option: &Arg) -> bool {
        match option {
            Short('i') | Long("interactive") => self.clobber = Clobber::Ask,
            Short('n') | Long("no-clobber") => self.clobber = Clobber::Never,
            Short('u') | Long("update") => self.only_if_newer = true,
            Long("strip-trailing-slashes") => self.strips_slashes = true,
            _ => return false,
        }
        true
    }

    /// Each source with its destination.
    pub fn pairs(&self) -> Result<Vec<(String, String)>, Failure> {
        let fail = |message: &str| Err(Failure::new(1, message));
        let (folder, sources) = match (&self.target_folder, self.operands.as_slice()) {
            (_, []) => return fail("missing file operand"),
            (Some(_), _) if self.has_no_target_folder => return fail("cannot combine -t and -T"),
            (Some(folder), sources) => (folder, sources),
            (None, [source]) => return fail(&format!("missing destination file operand after {}", quote(source))),
            (None, [source, to]) if !self.keeps_parents && (self.has_no_target_folder || !root::is_folder(to)) => {
                return Ok(vec![(self.spell(source).to_owned(), to.clone())]);
            }
            (None, [.., extra]) if self.has_no_target_folder => {
                return fail(&format!("extra operand {}", quote(extra)));
            }
            (None, [sources @ .., folder]) => (folder, sources),
        };
        if root::status(folder, true).map_err(cannot("use the target", folder))?.kind != Kind::Folder {
            return fail(&format!("target {}: Not a directory", quote(folder)));
        }
        let pair = |source: &String| {
            let name = match last(source) {
                _ if self.keeps_parents => source.trim_matches('/'),
                ".." | "/" => ".",
                name => name,
            };
            (self.spell(source).to_owned(), join(folder, name))
        };
        Ok(sources.iter().map(pair).collect())
    }

    fn spell<'a>(&self, source: &'a str) -> &'a str {
        Some(source.trim_end_matches('/')).filter(|path| self.strips_slashes && !path.is_empty()).unwrap_or(source)
    }

    /// Decides whether `source` may take the place of what is at `path`, and fails if it never could.
    pub fn may_replace(
        &self,
        source: Source,
        (path, existing): (&str, Status),
        is_move: bool,
        console: &mut Console,
    ) -> Result<bool, Failure> {
        let is_folder = source.status.kind == Kind::Folder;
        let (from, to) = (quote(source.path), quote(path));
        let fail = |message: String| Err(Failure::new(1, message));
        // A folder that is copied merges with the one that is there.
        let replaces = is_move || !is_folder;
        if replaces && self.clobber == Clobber::Never {
            return Ok(false);
        }
        let identity = |path, status: Status| root::inode(path, status.kind != Kind::Link).ok();
        let is_target = existing.kind != Kind::Link && identity(source.path, existing) == identity(path, existing);
        if existing.kind != Kind::Device
            && (is_target || identity(source.path, source.status) == identity(path, existing))
        {
            return fail(format!("{from} and {to} are the same file"));
        }
        if !is_folder && self.only_if_newer && source.status.modified <= existing.modified {
            return Ok(false);
        }
        if replaces && self.clobber == Clobber::Ask && !console.confirm(format_args!("overwrite {to}")) {
            return Ok(false);
        }
        let is_moved_aside = is_move && self.backup.is_some();
        match (is_folder, existing.kind == Kind::Folder) {
            (true, false) if !is_moved_aside => {
                fail(format!("cannot overwrite non-directory {to} with directory {from}"))
            }
            (false, true) if !is_moved_aside => fail(format!("cannot overwrite directory {to} with non-directory")),
            (_, false) if self.written.contains(path) && !self.numbers_backups() => {
                fail(format!("will not overwrite just-created {to} with {from}"))
            }
            _ => Ok(true),
        }
    }

    fn numbers_backups(&self) -> bool {
        self.backup.as_ref().is_some_and(|backup| backup.naming == Naming::Numbered)
    }

    /// Moves the file at `path` aside if backups are on, and returns its new name.
    pub fn back_up(&self, path: &str, source: &str) -> Result<Option<String>, Failure> {
        let Some(backup) = &self.backup else { return Ok(None) };
        let name = backup.name_for(path).map_err(cannot("back up", path))?;
        if root::inode(&name, false).is_ok_and(|inode| root::inode(source, true).is_ok_and(|own| own == inode)) {
            let message = format!("backing up {} might destroy the source {}", quote(path), quote(source));
            return Err(Failure::new(1, message));
        }
        root::rename(path, &name).map_err(cannot("back up", path))?;
        Ok(Some(name))
    }

    pub fn announce(&self, verb: &str, (from, to): (&str, &str), backup: Option<&str>, console: &mut Console) {
        if self.is_verbose {
            let backup = backup.map(|name| format!(" (backup: {})", quote(name))).unwrap_or_default();
            writeln!(console, "{verb}{} -> {}{backup}", quote(from), quote(to));
        }
    }
}

/// What is at a destination, if anything.
pub fn existing(path: &str, follows: bool) -> Result<Option<Status>, Failure> {
    match root::status_or_link(path, follows) {
        Err(error) if error.kind() == ErrorKind::NotFound && !path.is_empty() => Ok(None),
        result => result.map(Some).map_err(cannot("stat", path)),
    }
}

/// Puts a backup back after the file that was to replace it could not be made.
pub fn restore(backup: Option<&str>, path: &str, console: &mut Console) {
    if let Some(backup) = backup {
        console.check(root::rename(backup, path).map_err(cannot("restore", path)));
    }
}

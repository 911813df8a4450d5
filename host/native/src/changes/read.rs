//! Reads what a program changed from the upper folders of its overlays.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use skillcell_ambient::USERS_UMASK;

use super::{Action, Change, Version};
use crate::git::Repositories;
use crate::view::Layer;

const OWNER_READS: u32 = 0o400;
const OWNER_EXECUTES: u32 = 0o100;

/// The changes of one layer, in no order. No process may be left in the compartment.
pub(super) fn changes_in(layer: &Layer, repositories: &Repositories) -> io::Result<Vec<Change>> {
    let mut reader = Reader { layer, repositories, changes: Vec::new() };
    fs::set_permissions(&layer.upper, Permissions::from_mode(0o700))?;
    // Each folder comes with whether the user has it, and whether the program removed it and made it again.
    let mut ahead = vec![(layer.root.clone(), true, false)];
    while let Some((folder, was_there, is_remade)) = ahead.pop() {
        for entry in fs::read_dir(layer.draft(&folder))? {
            let entry = entry?;
            let (path, new) = (folder.join(entry.file_name()), entry.metadata()?);
            let is_shown = was_there && !layer.hidden.contains(&path);
            let old = layer.original(&path).symlink_metadata().ok().filter(|_| is_shown);
            let was_folder = old.as_ref().is_some_and(Metadata::is_dir);
            reader.compare(&path, old, &new)?;
            if new.is_dir() {
                let is_opaque = || rustix::fs::lgetxattr(entry.path(), "user.overlay.opaque", &mut [0u8; 1]).is_ok();
                ahead.push((path, was_folder, was_folder && (is_remade || is_opaque())));
            }
        }
        for entry in is_remade.then(|| fs::read_dir(layer.original(&folder))).transpose()?.into_iter().flatten() {
            let path = folder.join(entry?.file_name());
            if layer.draft(&path).symlink_metadata().is_err() {
                reader.delete(&path)?;
            }
        }
    }
    Ok(reader.changes)
}

struct Reader<'a> {
    layer: &'a Layer,
    repositories: &'a Repositories,
    changes: Vec<Change>,
}

impl Reader<'_> {
    fn push(&mut self, path: &Path, action: Action) {
        self.changes.push(Change { path: path.to_owned(), action, was: Version::at(path) });
    }

    fn compare(&mut self, path: &Path, old: Option<Metadata>, new: &Metadata) -> io::Result<()> {
        let (draft, original) = (self.layer.draft(path), self.layer.original(path));
        // This is how an overlay marks what is deleted.
        if new.file_type().is_char_device() {
            return if old.is_some() || self.layer.has_stand_in(path) { self.delete(path) } else { Ok(()) };
        }
        if new.is_file() && self.layer.is_untouched_stand_in(path, new) {
            return Ok(());
        }
        if new.is_symlink() && old.is_some() && draft.read_link().ok() == original.read_link().ok() {
            return Ok(());
        }
        let old = match old {
            Some(old) if old.file_type() != new.file_type() || old.is_symlink() => self.delete(path).map(|()| None)?,
            old => old,
        };
        // As in the sandbox, a program may narrow a mode or let the owner execute a file, and no more.
        let present = old.as_ref().map(|old| old.mode() & 0o777);
        let widest = present.map_or(0o777 & !*USERS_UMASK, |mode| mode | OWNER_EXECUTES);
        if new.is_symlink() {
            self.push(path, Action::Link { target: draft.read_link()?, draft });
        } else if new.is_dir() {
            fs::set_permissions(&draft, Permissions::from_mode(0o700))?;
            // The owner's rights to a folder stay as they are, or undo could not empty it.
            let mode = new.mode() & widest & 0o077 | present.map_or(0o700, |mode| mode & 0o700);
            match old {
                None => self.push(path, Action::CreateFolder { draft, mode }),
                Some(old) if present != Some(mode) => {
                    self.push(path, Action::SetMode { mode: mode | old.mode() & 0o7000, is_folder: true })
                }
                Some(_) => {}
            }
        } else if new.is_file() {
            fs::set_permissions(&draft, Permissions::from_mode(0o600))?;
            self.repositories.unmask(self.layer, path)?;
            let (mode, modified) = (new.mode() & widest | OWNER_READS, new.modified()?);
            match old.filter(|_| has_same_bytes(&draft, &original)) {
                None => self.push(path, Action::Write { draft, mode, modified }),
                Some(_) if present != Some(mode) => self.push(path, Action::SetMode { mode, is_folder: false }),
                Some(old) if old.modified()? != modified => self.push(path, Action::Touch { modified }),
                Some(_) => {}
            }
        } else {
            self.push(path, Action::Special);
        }
        Ok(())
    }

    /// Adds the deletes of what the program found at and below `root`, and of what was hidden there.
    fn delete(&mut self, root: &Path) -> io::Result<()> {
        let mut ahead: Vec<PathBuf> = vec![root.to_owned()];
        while let Some(path) = ahead.pop() {
            let original = self.layer.original(&path);
            let is_folder = original.symlink_metadata()?.is_dir();
            if is_folder && !self.layer.hidden.contains(&path) {
                for entry in fs::read_dir(original)? {
                    ahead.push(path.join(entry?.file_name()));
                }
            }
            self.push(&path, Action::Delete { is_folder });
        }
        Ok(())
    }
}

/// Whether two regular files hold the same. One that cannot be read differs from any other.
pub(crate) fn has_same_bytes(first: &Path, second: &Path) -> bool {
    let compare = || -> io::Result<bool> {
        if first.metadata()?.len() != second.metadata()?.len() {
            return Ok(false);
        }
        let (mut first, mut second) = (BufReader::new(File::open(first)?), BufReader::new(File::open(second)?));
        loop {
            let (own, other) = (first.fill_buf()?, second.fill_buf()?);
            let length = own.len().min(other.len());
            if length == 0 || own[..length] != other[..length] {
                return Ok(own.is_empty() && other.is_empty());
            }
            first.consume(length);
            second.consume(length);
        }
    };
    compare().unwrap_or(false)
}

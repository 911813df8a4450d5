//! One overlay: a folder of the user's as a program sees it, with the program's changes kept apart.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{FileType, Mode};

use crate::helper::protocol::Mount;

/// All of its paths but `lower`, `upper` and `work` are as the user and the program know them.
#[derive(Clone)]
pub(crate) struct Layer {
    pub root: PathBuf,
    /// The root itself, or else a folder that holds only a part of what is there.
    pub lower: PathBuf,
    pub upper: PathBuf,
    work: PathBuf,
    pub is_writable: bool,
    /// The paths that look absent.
    pub hidden: BTreeSet<PathBuf>,
    /// The files that the host has put in place of the real ones, each as it was left.
    stand_ins: HashMap<PathBuf, (u64, u64, i64, i64)>,
}

impl Layer {
    /// A layer that shows all of `root`. Its own folders are made in the new host folder `folder`.
    pub fn whole(root: &Path, folder: &Path, is_writable: bool) -> io::Result<Self> {
        let (upper, work) = (folder.join("upper"), folder.join("work"));
        [folder, &upper, &work].into_iter().try_for_each(fs::create_dir)?;
        copy_folder_facts(root, &upper)?;
        let (root, lower, hidden, stand_ins) = (root.to_owned(), root.to_owned(), BTreeSet::new(), HashMap::new());
        Ok(Self { root, lower, upper, work, is_writable, hidden, stand_ins })
    }

    /// A layer that shows of `root` only what [`Self::show`] adds.
    pub fn partial(root: &Path, folder: &Path, is_writable: bool) -> io::Result<Self> {
        let layer = Self { lower: folder.join("lower"), ..Self::whole(root, folder, is_writable)? };
        fs::create_dir(&layer.lower).map(|()| layer)
    }

    pub fn is_partial(&self) -> bool {
        self.lower != self.root
    }

    /// Adds to a partial layer a copy of a file or a link, or a folder with nothing in it.
    pub fn show(&self, path: &Path) -> io::Result<()> {
        let (found, copy) = (path.symlink_metadata()?, self.below(&self.lower, path));
        if found.is_dir() {
            return self.make_folders(&self.lower, path);
        }
        self.make_folders(&self.lower, path.parent().unwrap_or(path))?;
        if found.is_symlink() {
            std::os::unix::fs::symlink(path.read_link()?, copy)
        } else {
            fs::copy(path, &copy).and_then(|_| File::open(copy)?.set_modified(found.modified()?))
        }
    }

    /// Adds to a partial layer an empty file, for a mount to cover.
    pub fn add_mount_point(&self, path: &Path) -> io::Result<()> {
        self.make_folders(&self.lower, path.parent().unwrap_or(path))?;
        fs::write(self.below(&self.lower, path), "")
    }

    /// Makes a path look absent, as a delete would.
    pub fn hide(&mut self, path: PathBuf) -> io::Result<()> {
        self.make_folders(&self.upper, path.parent().unwrap_or(&path))?;
        rustix::fs::mknodat(rustix::fs::CWD, self.draft(&path), FileType::CharacterDevice, Mode::empty(), 0)?;
        self.hidden.insert(path);
        Ok(())
    }

    /// Has `write` make the file that the program sees at `path`. That file is no change unless the program changes it.
    pub fn stand_in(&mut self, path: &Path, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let (draft, modified) = (self.draft(path), path.symlink_metadata()?.modified()?);
        self.make_folders(&self.upper, path.parent().unwrap_or(path))?;
        if self.hidden.contains(path) {
            fs::remove_file(&draft)?;
        }
        write(&draft)?;
        File::open(&draft)?.set_modified(modified)?;
        self.stand_ins.insert(path.to_owned(), version(&draft.symlink_metadata()?));
        Ok(())
    }

    pub fn has_stand_in(&self, path: &Path) -> bool {
        self.stand_ins.contains_key(path)
    }

    pub fn is_untouched_stand_in(&self, path: &Path, found: &Metadata) -> bool {
        self.stand_ins.get(path) == Some(&version(found))
    }

    /// The host file that holds the program's version of `path`.
    pub fn draft(&self, path: &Path) -> PathBuf {
        self.below(&self.upper, path)
    }

    /// The host file that the program found at `path`.
    pub fn original(&self, path: &Path) -> PathBuf {
        self.below(&self.lower, path)
    }

    /// A host folder that has nothing in it.
    pub fn empty_folder(&self) -> io::Result<PathBuf> {
        let folder = self.work.with_file_name("empty");
        fs::create_dir_all(&folder).map(|()| folder)
    }

    pub fn mount(&self) -> Mount {
        let (lower, upper, work) = (self.lower.clone(), self.upper.clone(), self.work.clone());
        Mount::Overlay { lower, upper, work, is_writable: self.is_writable }
    }

    fn below(&self, top: &Path, path: &Path) -> PathBuf {
        top.iter().chain(path.iter().skip(self.root.iter().count())).collect()
    }

    fn make_folders(&self, top: &Path, folder: &Path) -> io::Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|it| !self.below(top, it).is_dir()).collect();
        missing.into_iter().rev().try_for_each(|folder| {
            let own = self.below(top, folder);
            fs::create_dir(&own).and_then(|()| copy_folder_facts(folder, &own))
        })
    }
}

fn version(found: &Metadata) -> (u64, u64, i64, i64) {
    (found.ino(), found.len(), found.mtime(), found.mtime_nsec())
}

/// The owner keeps all rights to the copy, since the host has to fill it, read it and remove it.
fn copy_folder_facts(folder: &Path, copy: &Path) -> io::Result<()> {
    fs::set_permissions(copy, Permissions::from_mode(folder.metadata()?.mode() & 0o777 | 0o700))
}

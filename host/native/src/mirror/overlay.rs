//! One overlay of a program that is running. The program may swap any entry for a link at any time, so every path here is
//! opened beneath a folder that is held open.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, FileTypeExt, Metadata, MetadataExt, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt};
use rustix::fs::{FileType, Mode, XattrFlags};

use crate::git::is_git_lock;
use crate::view::Layer;

/// The attribute of an upper folder through which nothing of the lower one shows.
const OPAQUE: &str = "user.overlay.opaque";

/// What tells one state of an upper folder's entry from another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stamp {
    /// The mark of something that is deleted or hidden.
    Whiteout,
    Folder {
        mode: u32,
        is_opaque: bool,
    },
    /// A file, a link, a pipe or a socket. `changed` is in seconds and nanoseconds, and no program can set it.
    Other {
        inode: u64,
        bytes: u64,
        changed: (i64, i64),
    },
}

/// The entries of an upper folder, by the paths that the program knows them by.
pub(super) type Stamps = BTreeMap<PathBuf, Stamp>;

pub(super) struct Overlay {
    /// Its index among the view's layers.
    pub layer: usize,
    root: PathBuf,
    pub upper: Dir,
    /// What the program sees, and the settings of that mount.
    mounted: Option<(Dir, OwnedFd)>,
    /// The upper folder as it was when it last agreed with the disk.
    pub known: Stamps,
}

impl Overlay {
    pub fn new(index: usize, layer: &Layer) -> io::Result<Self> {
        let upper = Dir::open_ambient_dir(&layer.upper, cap_std::ambient_authority())?;
        let own = Self { layer: index, root: layer.root.clone(), upper, mounted: None, known: Stamps::new() };
        Ok(Self { known: own.scan()?, ..own })
    }

    pub fn connect(&mut self, [root, settings]: [OwnedFd; 2]) {
        self.mounted = Some((root.into(), settings));
    }

    /// The overlay as the program sees it. `None` if another mount covers it.
    pub fn mounted(&self) -> Option<&Dir> {
        self.mounted.as_ref().map(|(root, _)| root)
    }

    /// An overlay does not notice that a name in its lower folder has come, gone or been replaced, until it forgets that name.
    pub fn forget_names(&self) -> io::Result<()> {
        self.mounted.iter().try_for_each(|(_, settings)| crate::helper::forget_names(settings.as_fd()))
    }

    /// A path from the overlay's root.
    pub fn inner(&self, path: &Path) -> PathBuf {
        Path::new(".").iter().chain(path.iter().skip(self.root.iter().count())).collect()
    }

    pub fn scan(&self) -> io::Result<Stamps> {
        let (mut stamps, mut ahead) = (Stamps::new(), VecDeque::from([self.root.clone()]));
        while let Some(folder) = ahead.pop_front() {
            let entries = match self.open(&folder, true).and_then(|it| Dir::from_std_file(it).entries()) {
                Err(error) if has_moved_on(&error) => continue,
                entries => entries?,
            };
            for entry in entries.flatten() {
                let path = folder.join(entry.file_name());
                let Some(found) = entry.metadata().ok().filter(|_| !is_git_lock(&path)) else { continue };
                stamps.insert(path.clone(), self.stamp_of(&path, &found));
                // Git writes an object before what names it. So objects are scanned last, and no branch comes without its own.
                match found.is_dir() {
                    true if path.ends_with(".git/objects") => ahead.push_back(path),
                    true => ahead.push_front(path),
                    false => {}
                }
            }
        }
        Ok(stamps)
    }

    pub fn stamp(&self, path: &Path) -> Option<Stamp> {
        self.upper.symlink_metadata(self.inner(path)).ok().map(|found| self.stamp_of(path, &found))
    }

    fn stamp_of(&self, path: &Path, found: &Metadata) -> Stamp {
        if found.file_type().is_char_device() {
            Stamp::Whiteout
        } else if found.is_dir() {
            let is_opaque =
                self.open(path, true).is_ok_and(|it| rustix::fs::fgetxattr(it, OPAQUE, &mut [0u8; 1]).is_ok());
            Stamp::Folder { mode: found.mode() & 0o777, is_opaque }
        } else {
            Stamp::Other { inode: found.ino(), bytes: found.len(), changed: (found.ctime(), found.ctime_nsec()) }
        }
    }

    /// Notes that `path` agrees with the disk in this state.
    pub fn note(&mut self, path: &Path, stamp: Option<Stamp>) {
        if !matches!(stamp, Some(Stamp::Folder { .. })) {
            let below = self.known.range(path.to_owned()..).map(|(known, _)| known.clone());
            let below: Vec<_> = below.take_while(|known| known.starts_with(path)).collect();
            below.iter().for_each(|known| _ = self.known.remove(known));
        }
        self.known.extend(stamp.filter(|_| !is_git_lock(path)).map(|stamp| (path.to_owned(), stamp)));
    }

    /// Opens an entry of the upper folder for reading, even if the program has taken that right from its owner.
    pub fn open(&self, path: &Path, is_folder: bool) -> io::Result<std::fs::File> {
        let (inner, mut options) = (self.inner(path), OpenOptions::new());
        let (kind, rights) = if is_folder { (libc::O_DIRECTORY, 0o500) } else { (libc::O_NONBLOCK, 0o400) };
        options.read(true).custom_flags(kind | libc::O_NOFOLLOW);
        let mode = self.upper.symlink_metadata(&inner)?.mode();
        if mode & rights != rights {
            self.upper.set_permissions(&inner, Permissions::from_mode(mode | rights))?;
        }
        self.upper.open_with(&inner, &options).map(cap_std::fs::File::into_std)
    }

    pub fn make_opaque(&self, folder: &Path) -> io::Result<()> {
        Ok(rustix::fs::fsetxattr(self.open(folder, true)?, OPAQUE, b"y", XattrFlags::empty())?)
    }

    /// Sees to it that the upper folder covers `path`, even while the program's own way there does not lead to the lower one.
    pub fn cover(&self, path: &Path) -> io::Result<()> {
        let way: Vec<_> = path.ancestors().skip(1).take_while(|folder| *folder != self.root).collect();
        for folder in way.into_iter().rev() {
            match self.stamp(folder) {
                None => self.upper.create_dir(self.inner(folder))?,
                Some(Stamp::Folder { is_opaque: false, .. }) => {}
                Some(_) => return Ok(()),
            }
        }
        if let (None, Some((folder, name))) = (self.stamp(path), path.parent().zip(path.file_name())) {
            rustix::fs::mknodat(self.open(folder, true)?, name, FileType::CharacterDevice, Mode::empty(), 0)?;
        }
        Ok(())
    }
}

/// Whether an error only means that the program has meanwhile removed or replaced the entry.
pub(super) fn has_moved_on(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) || error.raw_os_error() == Some(libc::ELOOP)
}

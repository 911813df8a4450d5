//! Gives a file new content in one step, so that a reader finds the old content or the new.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io::{self, Seek};
use std::os::fd::BorrowedFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use rustix::fs::{Access, AtFlags, Mode, OFlags, XattrFlags};

/// The coarsest clock by which a local file system dates its files.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// The bits that the user's new files go without.
pub static USERS_UMASK: LazyLock<u32> = LazyLock::new(|| {
    // It can be read only by setting it. A file that another thread creates meanwhile is private, which is safe.
    let mask = rustix::process::umask(Mode::RWXG | Mode::RWXO);
    rustix::process::umask(mask);
    mask.bits() as _
});

/// New content for one name in an open folder.
#[derive(Debug)]
pub struct Replacement<'a> {
    /// The folder.
    pub folder: BorrowedFd<'a>,
    /// The file's name. Nothing need be there yet.
    pub name: &'a OsStr,
    /// An unused name in the same folder, which the new file has until it is complete.
    pub spare_name: &'a str,
    /// The content.
    pub content: &'a File,
    /// The permission bits that the file gets.
    pub mode: u32,
    /// The modification time that the file gets, if not the present.
    pub modified: Option<SystemTime>,
    /// Whether the content must have reached the disk before it takes the name.
    pub syncs: bool,
}

/// Whether a file cannot be replaced by a new one, and has to be rewritten where it is. That is so if its folder is
/// read-only, or if it belongs to another user, to whom a new file could not be given.
pub fn is_rewritten_in_place(folder: BorrowedFd, name: &OsStr) -> bool {
    let Ok(old) = rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) else {
        return false;
    };
    let user = rustix::process::geteuid();
    (old.st_uid != user.as_raw() && !user.is_root())
        || rustix::fs::accessat(folder, ".", Access::WRITE_OK, AtFlags::empty()).is_err()
}

impl Replacement<'_> {
    /// Replaces the file, and returns the new one, open for reading.
    pub fn make(&self) -> io::Result<File> {
        if is_rewritten_in_place(self.folder, self.name) {
            return self.rewrite_in_place();
        }
        let old =
            self.open(self.name, OFlags::RDONLY, 0).ok().filter(|old| old.metadata().is_ok_and(|it| it.is_file()));
        // A usual new file is left to the system, which knows the folder's default access list.
        let is_usual = old.is_none() && self.mode == 0o666 & !*USERS_UMASK;
        let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL;
        let new = self.open(self.spare_name.as_ref(), flags, if is_usual { 0o666 } else { 0o600 })?;
        let complete = || {
            self.fill(&new)?;
            match &old {
                Some(old) => inherit(old, &new, self.mode).and_then(|()| self.date_after(old, &new))?,
                None if is_usual => {}
                None => new.set_permissions(Permissions::from_mode(self.mode))?,
            }
            Ok(rustix::fs::renameat(self.folder, self.spare_name, self.folder, self.name)?)
        };
        let completed: io::Result<()> = complete();
        if completed.is_err() {
            rustix::fs::unlinkat(self.folder, self.spare_name, AtFlags::empty()).ok();
        }
        match completed {
            // Only the refusal tells that a file is a mount point.
            Err(error) if error.kind() == io::ErrorKind::ResourceBusy => self.rewrite_in_place(),
            completed => completed.map(|()| new),
        }
    }

    fn rewrite_in_place(&self) -> io::Result<File> {
        let file = self.open(self.name, OFlags::RDWR | OFlags::TRUNC, 0)?;
        self.fill(&file)?;
        if file.metadata()?.mode() & 0o777 != self.mode {
            file.set_permissions(Permissions::from_mode(self.mode))?;
        }
        Ok(file)
    }

    fn open(&self, name: &OsStr, flags: OFlags, mode: u32) -> io::Result<File> {
        let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(rustix::fs::openat(self.folder, name, flags, Mode::from_raw_mode(mode as _))?.into())
    }

    fn fill(&self, mut file: &File) -> io::Result<()> {
        let mut content = self.content;
        content.rewind()?;
        io::copy(&mut content, &mut file)?;
        self.modified.iter().try_for_each(|time| file.set_modified(*time))?;
        if self.syncs { file.sync_all() } else { Ok(()) }
    }

    /// Inodes are reused at once, so two versions of one size within one tick could not be told apart.
    fn date_after(&self, old: &File, new: &File) -> io::Result<()> {
        let earlier = old.metadata()?.modified()?;
        match earlier.duration_since(new.metadata()?.modified()?) {
            Ok(ahead) if self.modified.is_none() && ahead < CLOCK_TICK => {
                new.set_modified(earlier + Duration::from_micros(1))
            }
            _ => Ok(()),
        }
    }
}

/// Gives `new` the owner, the group and the extended attributes of `old`, its access list among them, and then `mode`.
pub fn inherit(old: &File, new: &File, mode: u32) -> io::Result<()> {
    const MAX_ATTRIBUTE_BYTES: usize = 64 << 10;

    let found = old.metadata()?;
    let has_group =
        fchown(new, Some(found.uid()), Some(found.gid())).or_else(|_| fchown(new, None, Some(found.gid()))).is_ok();
    let mut names = vec![0; MAX_ATTRIBUTE_BYTES];
    let length = rustix::fs::flistxattr(old, &mut names[..]).unwrap_or(0);
    // The system drops a program's capabilities when it is written to, and only some users may set some attributes.
    for name in names[..length].split(|&byte| byte == 0).filter(|name| !matches!(*name, b"" | b"security.capability")) {
        let mut value = vec![0; MAX_ATTRIBUTE_BYTES];
        if let Ok(length) = rustix::fs::fgetxattr(old, name, &mut value[..]) {
            rustix::fs::fsetxattr(new, name, &value[..length], XattrFlags::empty()).ok();
        }
    }
    // Another group must get no more than everyone else had.
    let mode = if has_group { mode } else { mode & (0o707 | (mode & 0o007) << 3) };
    new.set_permissions(Permissions::from_mode(mode))
}

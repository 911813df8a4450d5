//! Learns from the kernel which of the user's paths have changed.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags};
use rustix::io::Errno;

const WATCHED: WatchFlags = WatchFlags::CREATE
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::MODIFY)
    .union(WatchFlags::CLOSE_WRITE)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::ONLYDIR)
    .union(WatchFlags::DONT_FOLLOW);

pub(crate) struct OutsideChanges {
    events: OwnedFd,
    /// Each watched folder, by the kernel's number for it.
    folders: HashMap<i32, PathBuf>,
    /// The paths that may differ from what the program sees, each with whether that is because it changed outside.
    paths: BTreeMap<PathBuf, bool>,
    /// Whether any of those changed in more than its content.
    has_new_names: bool,
}

fn over_limit(setting: &str) -> io::Error {
    io::Error::other(format!(
        "the granted folders cannot be watched for changes\n  to mend it: grant a smaller folder, or as root raise `sysctl fs.inotify.{setting}`"
    ))
}

impl OutsideChanges {
    pub fn new() -> io::Result<Self> {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)
            .map_err(|_| over_limit("max_user_instances"))?;
        Ok(Self { events, folders: HashMap::new(), paths: BTreeMap::new(), has_new_names: false })
    }

    /// A file that is readable whenever there is news.
    pub fn signal(&self) -> io::Result<OwnedFd> {
        self.events.try_clone()
    }

    /// Watches a folder's entries. Returns whether that folder was not yet watched under this path.
    pub fn watch(&mut self, folder: &Path) -> io::Result<bool> {
        match inotify::add_watch(&self.events, folder, WATCHED) {
            Ok(number) => Ok(self.folders.insert(number, folder.to_owned()).is_none_or(|before| before != folder)),
            Err(Errno::NOSPC | Errno::NOMEM) => Err(over_limit("max_user_watches")),
            // It is gone or cannot be read, so the program is not shown it.
            Err(_) => Ok(false),
        }
    }

    pub fn has_news(&self) -> bool {
        !self.paths.is_empty() || rustix::io::ioctl_fionread(&self.events) != Ok(0)
    }

    /// Takes what the kernel has to tell.
    pub fn read(&mut self) -> io::Result<()> {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut reader = Reader::new(&self.events, &mut buffer);
        loop {
            let event = match reader.next() {
                Err(Errno::AGAIN) => return Ok(()),
                event => event?,
            };
            self.has_new_names |= !event.events().intersects(ReadFlags::MODIFY | ReadFlags::CLOSE_WRITE);
            if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                // Events were lost, so every folder is searched again as if it were new.
                self.paths.extend(self.folders.drain().map(|(_, folder)| (folder, true)));
            } else if event.events().contains(ReadFlags::IGNORED) {
                self.folders.remove(&event.wd());
            } else if let Some((folder, name)) = self.folders.get(&event.wd()).zip(event.file_name()) {
                self.paths.insert(folder.join(OsStr::from_bytes(name.to_bytes())), true);
            }
        }
    }

    pub fn look_at(&mut self, path: PathBuf, has_changed: bool) {
        *self.paths.entry(path).or_default() |= has_changed;
    }

    /// Leaves out a path whose change is the program's own.
    pub fn pass_over(&mut self, path: &Path) -> io::Result<()> {
        self.paths.remove(path);
        self.watch(path).map(drop)
    }

    pub fn take_has_new_names(&mut self) -> bool {
        std::mem::take(&mut self.has_new_names)
    }

    /// The next path to look at, and whether it changed outside. A folder comes before what is in it.
    pub fn next_path(&mut self) -> Option<(PathBuf, bool)> {
        self.paths.pop_first()
    }
}

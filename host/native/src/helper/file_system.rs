//! Puts a compartment's file system together, and makes it the root.
//!
//! Another program of the session may be changing `/tmp` meanwhile, so no path here is followed through a link.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::Path;

use libc::{MOUNT_ATTR_NODEV, MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY, MS_NODEV, MS_NOEXEC, MS_NOSUID, MS_RDONLY};
use rustix::fs::{FileType, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;

use super::protocol::{Mount, Mounts};
use super::{doing, system_calls};

/// Each program is in a session of its own, so `tty` leads only to a terminal that was made in the compartment.
const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
    ("ptmx", "pts/ptmx"),
];

pub(super) fn enter(root: &Path, mounts: &Mounts) -> io::Result<()> {
    system_calls::mount(c"", "/", libc::MS_REC | libc::MS_PRIVATE, "").map_err(doing("nothing can be mounted"))?;
    system_calls::mount(c"tmpfs", &named(&open(root)?), MS_NOSUID | MS_NODEV, "mode=755")?;
    let mut builder = Builder { root: open(root)?, unsealed: vec![open(root)?] };
    for (path, mount) in mounts {
        builder.add(path, mount).map_err(doing(format!("{} could not be mounted", path.display())))?;
    }
    builder.unsealed.iter().try_for_each(|mount| system_calls::seal(mount.as_fd()))?;
    rustix::process::fchdir(&builder.root)?;
    system_calls::pivot_here()
}

/// The root and the settings of the overlay at `path` in the new file system.
pub(super) fn overlay_handles(path: &Path) -> io::Result<[OwnedFd; 2]> {
    let root = open(path)?;
    system_calls::settings_of(root.as_fd()).map(|settings| [root, settings])
}

struct Builder {
    root: OwnedFd,
    /// The mounts that become read-only once the mount points in them have been made.
    unsealed: Vec<OwnedFd>,
}

impl Builder {
    fn add(&mut self, path: &Path, mount: &Mount) -> io::Result<()> {
        let (plain, name) = (MS_NOSUID | MS_NODEV, path.file_name().unwrap_or_default());
        let parent = || self.reach(path.parent().unwrap_or(path), true);
        match mount {
            Mount::ReadOnly(source) => self.bind(source, path, MOUNT_ATTR_NODEV | MOUNT_ATTR_RDONLY),
            Mount::Writable(source) => self.bind(source, path, MOUNT_ATTR_NODEV),
            Mount::Overlay { lower, upper, work, is_writable } => {
                let layers = [open(lower)?, open(upper)?, open(work)?];
                let [lower, upper, work] = [0, 1, 2].map(|index| named(&layers[index]));
                // Nothing in `upper` outlasts the program, so it is never synced.
                let options = format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr,volatile");
                self.mount(c"overlay", path, plain, &options)?;
                self.unsealed.extend((!is_writable).then(|| self.reach(path, true)).transpose()?);
                Ok(())
            }
            Mount::Link(target) => Ok(rustix::fs::symlinkat(target, parent()?, name).or_else(exists)?),
            Mount::Text(text) => {
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                File::from(rustix::fs::openat(parent()?, name, flags, Mode::from(0o755))?).write_all(text.as_bytes())
            }
            Mount::Empty => {
                self.mount(c"tmpfs", path, plain, "mode=755")?;
                self.reach(path, true).map(|mount| self.unsealed.push(mount))
            }
            Mount::Devices(shared_bytes) => {
                for name in DEVICES.into_iter().filter(|name| Path::new("/dev").join(name).exists()) {
                    self.bind(&Path::new("/dev").join(name), &path.join(name), MOUNT_ATTR_RDONLY)?;
                }
                for (name, target) in DEVICE_LINKS {
                    self.add(&path.join(name), &Mount::Link(target.into()))?;
                }
                self.mount(c"devpts", &path.join("pts"), MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=666,max=64")?;
                self.mount(c"tmpfs", &path.join("shm"), plain, &format!("size={shared_bytes},nr_inodes=10000"))
            }
            // Run by root, a program could otherwise change the kernel's settings.
            Mount::Processes => self
                .mount(c"proc", path, plain | MS_NOEXEC | MS_RDONLY, "hidepid=invisible")
                .and_then(|()| self.mask_kernel_files(path)),
        }
    }

    /// Root may read these by their modes alone, and they tell of the machine's other processes and keys.
    fn mask_kernel_files(&self, processes: &Path) -> io::Result<()> {
        let names = [
            "keys",
            "key-users",
            "timer_list",
            "sched_debug",
            "slabinfo",
            "vmallocinfo",
            "kpagecount",
            "kpageflags",
            "kpagecgroup",
            "cmdline",
        ];
        let mut present = names.into_iter().filter(|name| Path::new("/proc").join(name).exists());
        present.try_for_each(|name| self.bind(Path::new("/dev/null"), &processes.join(name), MOUNT_ATTR_RDONLY))
    }

    fn mount(&self, kind: &std::ffi::CStr, path: &Path, flags: libc::c_ulong, options: &str) -> io::Result<()> {
        system_calls::mount(kind, &named(&self.reach(path, true)?), flags, options)
    }

    fn bind(&self, source: &Path, path: &Path, attributes: u64) -> io::Result<()> {
        let source = open(source)?;
        let is_folder = FileType::from_raw_mode(rustix::fs::fstat(&source)?.st_mode).is_dir();
        system_calls::bind(source.as_fd(), self.reach(path, is_folder)?.as_fd(), attributes | MOUNT_ATTR_NOSUID)
    }

    /// Opens a path of the new file system, and makes what is missing of it.
    fn reach(&self, path: &Path, is_folder: bool) -> io::Result<OwnedFd> {
        let (mut place, mut names) = (self.root.try_clone()?, path.iter().skip(1).peekable());
        while let Some(name) = names.next() {
            if rustix::fs::statat(&place, name, rustix::fs::AtFlags::SYMLINK_NOFOLLOW).is_err() {
                match is_folder || names.peek().is_some() {
                    true => rustix::fs::mkdirat(&place, name, Mode::from(0o755)),
                    false => rustix::fs::mknodat(&place, name, FileType::RegularFile, Mode::from(0o644), 0),
                }
                .or_else(exists)?;
            }
            place = open_in(&place, name.as_ref())?;
        }
        Ok(place)
    }
}

fn exists(error: Errno) -> rustix::io::Result<()> {
    if error == Errno::EXIST { Ok(()) } else { Err(error) }
}

fn open(path: &Path) -> io::Result<OwnedFd> {
    open_in(rustix::fs::CWD, path)
}

fn open_in(folder: impl AsFd, path: &Path) -> io::Result<OwnedFd> {
    Ok(rustix::fs::openat2(folder, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

/// A path that leads to an open file, for the calls that take only paths.
fn named(file: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

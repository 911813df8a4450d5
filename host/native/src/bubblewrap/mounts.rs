//! A file system as a table of mounts, and the options that make bubblewrap build it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const SYSTEM: [&str; 9] = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];

#[derive(PartialEq)]
pub(super) enum Mount {
    /// The host's, at the same path.
    Writable,
    /// The host's, at the same path.
    ReadOnly,
    /// Another of the host's files, read-only.
    StandIn(PathBuf),
    /// Read-only, with nothing in it but deeper mounts.
    EmptyFolder,
    Link(PathBuf),
    Temporary,
    Devices,
    Processes,
}

/// By path, which puts each mount before those inside it.
pub(super) struct Mounts(BTreeMap<PathBuf, Mount>);

impl Mounts {
    /// What every program needs.
    pub fn system() -> Self {
        let folders = SYSTEM.iter().map(Path::new).filter(|folder| folder.exists());
        let system = folders.map(|folder| (folder, folder.read_link().map_or(Mount::ReadOnly, Mount::Link)));
        let own = [("/tmp", Mount::Temporary), ("/dev", Mount::Devices), ("/proc", Mount::Processes)];
        let own = own.map(|(path, mount)| (Path::new(path), mount));
        Self(system.chain(own).map(|(path, mount)| (path.to_owned(), mount)).collect())
    }

    pub fn set(&mut self, path: &Path, mount: Mount) {
        if !matches!(self.0.get(path), Some(Mount::Devices | Mount::Processes)) {
            self.0.insert(path.to_owned(), mount);
        }
    }

    /// The mount that `path` is in.
    pub fn around(&self, path: &Path) -> Option<&Mount> {
        path.ancestors().find_map(|path| self.0.get(path))
    }

    /// Whether something is mounted at or below `folder`, which then cannot be removed.
    pub fn has_any_in(&self, folder: &Path) -> bool {
        self.0.keys().any(|path| path.starts_with(folder))
    }

    pub fn options(&self) -> Vec<OsString> {
        let mut options: Vec<OsString> = Vec::new();
        // Sealed last, since the mounts inside them need their mount points made. Run as root, a command
        // could otherwise change the kernel's settings under `/proc`.
        let mut sealed = vec![Path::new("/")];
        for (path, mount) in &self.0 {
            let (option, source) = match mount {
                Mount::Writable => ("--bind", Some(path)),
                Mount::ReadOnly => ("--ro-bind", Some(path)),
                Mount::StandIn(source) => ("--ro-bind", Some(source)),
                Mount::Link(target) => ("--symlink", Some(target)),
                Mount::EmptyFolder | Mount::Temporary => ("--tmpfs", None),
                Mount::Devices => ("--dev", None),
                Mount::Processes => ("--proc", None),
            };
            options.push(option.into());
            options.extend(source.into_iter().chain([path]).map(OsString::from));
            sealed.extend(matches!(mount, Mount::EmptyFolder | Mount::Processes).then_some(path.as_path()));
        }
        options.extend(sealed.into_iter().flat_map(|path| ["--remount-ro".into(), path.into()]));
        options
    }
}

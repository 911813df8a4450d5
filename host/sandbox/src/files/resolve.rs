//! Walks a guest's path, one name at a time, to the place that it really means.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};
use skillcell_engine::{NODE_MODULES, PYTHON, SESSION_TEMP};
use skillcell_policy::Sight;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::{FsError, FsResult};

use super::{Files, Zone};

const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;
/// Each level holds a descriptor during the walk.
pub(super) const MAX_DEPTH: usize = 96;

/// What the guest means to do with a path. It picks the denial, and the error that the guest sees.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intent {
    Read,
    Write,
    /// The host makes a change that the guest asked for earlier. The guest learns nothing from this walk.
    Commit,
}

/// A name in an open folder.
pub(super) struct Place {
    /// As the guest would spell it, with no link, `.` or `..`.
    pub(super) path: PathBuf,
    pub(super) zone: Zone,
    /// `None` in the folders that exist only to hold mounts.
    pub(super) folder: Option<Dir>,
    /// `.` where the path ended on a folder that is already open.
    pub(super) name: OsString,
    pub(super) found: Found,
    /// The other names that the file has through the links that were followed.
    pub(super) aliases: Vec<PathBuf>,
    /// Whether the path ended in `/`.
    pub(super) must_be_folder: bool,
}

pub(super) enum Found {
    Nothing,
    /// A folder that the guest may only pass through.
    Passage,
    /// What is there, with a last link not followed.
    Entry(Metadata),
}

impl Place {
    pub(super) fn folder(&self) -> FsResult<&Dir> {
        self.folder.as_ref().ok_or_else(|| ErrorCode::Access.into())
    }

    /// Removes the file, link or empty folder that was found.
    pub(super) fn remove(&self) -> io::Result<()> {
        let folder = self.folder.as_ref().ok_or(ErrorKind::PermissionDenied)?;
        if self.is_folder() { folder.remove_dir(&self.name) } else { folder.remove_file(&self.name) }
    }

    pub(super) fn exists(&self) -> bool {
        !matches!(self.found, Found::Nothing)
    }

    pub(super) fn is_folder(&self) -> bool {
        match &self.found {
            Found::Nothing => false,
            Found::Passage => true,
            Found::Entry(metadata) => metadata.is_dir(),
        }
    }
}

impl Files {
    /// Resolves `path` from the folder `base`. A link at the end is followed only if `follow`.
    pub(super) fn resolve(&self, base: &Path, path: &str, follow: bool, intent: Intent) -> FsResult<Place> {
        check_spelling(base, path)?;
        if let Some(place) = self.by_shortcut(base, path, intent) {
            return Ok(place);
        }
        let mut must_be_folder = path.ends_with('/');
        let mut ahead: VecDeque<OsString> = names(base.as_os_str()).chain(names(path.as_ref())).collect();
        let mut here = PathBuf::from("/");
        let mut levels = vec![(Zone::Host, Some(self.open_ambient(Zone::Host)?))];
        let mut aliases = Vec::new();

        while let Some(name) = ahead.pop_front() {
            if name == "." || name == ".." {
                if name == ".." && here.pop() {
                    levels.pop();
                }
                continue;
            }
            if levels.len() > MAX_DEPTH {
                return Err(ErrorCode::NameTooLong.into());
            }
            let name = match levels.last() {
                Some((Zone::Host, Some(folder))) => {
                    self.spelling_in_use(&here, folder, name).ok_or(ErrorCode::NoEntry)?
                }
                _ => name,
            };
            let next = here.join(&name);
            if let Some(&(_, zone)) = self.mounts.iter().find(|(mount, _)| *mount == next) {
                levels.push((zone, (zone != Zone::SessionTemp).then(|| self.open_ambient(zone)).transpose()?));
                here = next;
                continue;
            }
            if self.is_private_temp(&here) {
                levels[1] = self.temp_level(&next)?;
            }

            let (zone, folder) = levels.last().map(|(zone, folder)| (*zone, folder)).expect("the root stays");
            let sight = zone.sight(&self.watch.grant, &next);
            // A hidden folder is crossed only on the straight way to something that the config opened.
            let is_open = sight != Sight::None
                || (!ahead.is_empty() && zone.sight(&self.watch.grant, &destination(&next, &ahead)) == Sight::Full);
            let look = |folder: &Dir| self.stage.lock().look(&next).unwrap_or_else(|| folder.symlink_metadata(&name));
            let metadata = match folder.as_ref().filter(|_| is_open).map(look) {
                Some(Err(error)) if error.kind() == ErrorKind::NotFound => None,
                other => other.transpose()?,
            };
            let is_crossable = metadata.as_ref().is_some_and(|found| found.is_dir() || found.is_symlink());
            if !is_crossable && self.mounts.iter().any(|(mount, _)| mount.starts_with(&next)) {
                levels.push((Zone::Host, None));
                here = next;
                continue;
            }
            let is_last = ahead.is_empty();
            let is_link = metadata.as_ref().is_some_and(Metadata::is_symlink);
            let follows = is_link && (follow || !is_last);
            if !is_open || (sight != Sight::Full && !follows && metadata.as_ref().is_some_and(|found| !found.is_dir()))
            {
                return Err(self.unseen(&destination(&next, &ahead), intent));
            }

            if let Some(folder) = folder.as_ref().filter(|_| follows) {
                if aliases.len() == MAX_LINKS {
                    return Err(ErrorCode::Loop.into());
                }
                aliases.push(destination(&next, &ahead));
                let target = folder.read_link_contents(&name)?;
                must_be_folder |= is_last && target.as_os_str().as_encoded_bytes().ends_with(b"/");
                if target.has_root() {
                    levels.truncate(1);
                    here = PathBuf::from("/");
                }
                ahead = names(target.as_os_str()).chain(ahead).collect();
            } else if is_last {
                if must_be_folder && metadata.as_ref().is_some_and(|found| !found.is_dir()) {
                    return Err(ErrorCode::NotDirectory.into());
                }
                if zone == Zone::Host
                    && intent != Intent::Commit
                    && metadata.as_ref().is_some_and(|found| !found.is_dir())
                {
                    self.watch.hook.reading_private_data();
                    if intent == Intent::Read {
                        self.watch.hook.looked_at(&next);
                    }
                }
                if zone == Zone::Host && sight == Sight::Full && intent == Intent::Read {
                    self.remember_folder(&here);
                }
                let found = metadata.map_or(Found::Nothing, |found| {
                    if sight == Sight::Full { Found::Entry(found) } else { Found::Passage }
                });
                let folder = levels.pop().and_then(|(_, folder)| folder);
                return Ok(Place { path: next, zone, folder, name, found, aliases, must_be_folder });
            } else {
                let opened = match (folder, metadata) {
                    (Some(folder), Some(found)) if found.is_dir() => folder.open_dir_nofollow(&name)?,
                    (_, Some(_)) => return Err(ErrorCode::NotDirectory.into()),
                    _ => return Err(ErrorCode::NoEntry.into()),
                };
                levels.push((zone, Some(opened)));
                here = next;
            }
        }

        if self.is_private_temp(&here) {
            levels[1] = (Zone::SessionTemp, Some(self.open_ambient(Zone::SessionTemp)?));
        }
        let (zone, folder) = levels.pop().expect("the root stays");
        let found = match &folder {
            Some(folder) if zone.sight(&self.watch.grant, &here) == Sight::Full => Found::Entry(folder.dir_metadata()?),
            _ => Found::Passage,
        };
        Ok(Place { path: here, zone, folder, name: ".".into(), found, aliases, must_be_folder })
    }

    fn is_private_temp(&self, path: &Path) -> bool {
        self.mounts.iter().any(|(mount, zone)| *zone == Zone::SessionTemp && mount == path)
    }

    /// The folder in which a name of `/tmp` is looked up. The machine's own has those that lead to the workspace or to
    /// something granted, and the session's has all others.
    fn temp_level(&self, next: &Path) -> io::Result<(Zone, Option<Dir>)> {
        let grant = &self.watch.grant;
        if grant.readable().iter().map(PathBuf::as_path).chain([grant.workspace()]).any(|root| root.starts_with(next)) {
            return Ok((Zone::Host, Some(Dir::open_ambient_dir(SESSION_TEMP, cap_std::ambient_authority())?)));
        }
        Ok((Zone::SessionTemp, Some(self.open_ambient(Zone::SessionTemp)?)))
    }

    /// The answer is the same whether or not anything is there.
    fn unseen(&self, path: &Path, intent: Intent) -> FsError {
        // The interpreters look for packages that a skill may not have, and Python for the source of `<string>`.
        let is_no_file =
            path.file_name().is_some_and(|name| name == "<string>" || name == "<stdin>" || name == "<unknown>");
        let (decision, code) = match intent {
            Intent::Read if is_no_file || path.starts_with(PYTHON) || path.starts_with(NODE_MODULES) => {
                return ErrorCode::NoEntry.into();
            }
            Intent::Read => (self.watch.grant.check_read(path), ErrorCode::NoEntry),
            Intent::Write | Intent::Commit => (self.watch.grant.check_write(path), ErrorCode::Access),
        };
        decision.map_or_else(|denial| self.refuse(denial, code), |()| ErrorCode::NotDirectory.into())
    }
}

/// WASI's own rules: a path is relative, and does not climb out of the folder that it starts from.
fn check_spelling(base: &Path, path: &str) -> FsResult<()> {
    let mut depth = 0usize;
    let climbs_out = base.parent().is_some()
        && Path::new(path).components().any(|part| match part {
            Component::ParentDir => depth.checked_sub(1).map(|up| depth = up).is_none(),
            Component::Normal(_) => {
                depth += 1;
                false
            }
            _ => false,
        });
    match path {
        "" => Err(ErrorCode::NoEntry.into()),
        _ if path.len() > MAX_PATH_BYTES => Err(ErrorCode::NameTooLong.into()),
        _ if path.contains('\0') => Err(ErrorCode::Invalid.into()),
        _ if path.starts_with('/') || climbs_out => Err(ErrorCode::NotPermitted.into()),
        _ => Ok(()),
    }
}

/// Unlike `Path::components`, this keeps a final `.`, after which a link must be followed.
fn names(path: &OsStr) -> impl Iterator<Item = OsString> {
    use std::os::unix::ffi::OsStrExt;
    path.as_bytes()
        .split(|&byte| byte == b'/')
        .filter(|name| !name.is_empty())
        .map(|name| OsStr::from_bytes(name).to_owned())
}

/// Where the walk is heading from `next`. With a `..` ahead that is unknown, so it is `next` itself.
fn destination(next: &Path, ahead: &VecDeque<OsString>) -> PathBuf {
    let mut path = next.to_owned();
    if ahead.iter().all(|name| name != "..") {
        path.extend(ahead.iter().filter(|&name| name != "."));
    }
    path
}

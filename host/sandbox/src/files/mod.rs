//! `wasi:filesystem`: one virtual root, in which the user's files are at their host paths.
//!
//! `resolve` turns each path into a place, following links itself and holding each folder open on the
//! way. Decisions are made on that place and never on the spelling. The operation then acts on one name
//! in the open folder, without following a link, so what was decided on is what is touched.
//!
//! A guest that rewrites one of the user's files writes a `draft` on the `stage`. `commit` puts that in the file's place in
//! one step, unless the file has changed since the guest read it (`conflict`). Logs and databases are changed `in_place`.
//! A write or delete that a person must approve stays staged until the guest ends, so that they are shown all of it.

mod change;
mod channel;
mod commit;
mod conflict;
mod draft;
mod handle;
mod in_place;
mod list;
mod metadata;
mod mode;
mod open;
mod rename;
mod resolve;
mod stage;
mod wasi;

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
pub(crate) use mode::with_errno;
use parking_lot::Mutex;
use skillcell_policy::{Denial, Grant, Sight};
use tempfile::TempDir;
pub(crate) use wasi::add_to_linker;
use wasmtime_wasi::p2::FsError;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use self::stage::Stage;
use crate::Folders;
use crate::store::Store;
use crate::watch::Watch;

/// The guest's `$HOME`.
pub(crate) const HOME: &str = "/skillcell/home";
/// The guest's `$TMPDIR`.
pub(crate) const TEMP: &str = "/skillcell/tmp";

/// A skill's Python packages and bytecode.
const PYTHON: &str = "/skillcell/python";

/// Whose files a part of the virtual root holds.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Zone {
    /// The user's: the grant decides, and changes are effects.
    Host,
    /// The skill's own folder: read-only.
    Package,
    /// What was set up for it at install: read-only.
    Python,
    /// The skill's store: under its quota.
    Home,
    /// Private to the call.
    Temp,
}

impl Zone {
    fn sight(self, grant: &Grant, path: &Path) -> Sight {
        match self {
            Self::Host => grant.sight(path),
            Self::Package => grant.sight_in_package(path),
            Self::Python | Self::Home | Self::Temp => Sight::Full,
        }
    }
}

/// Clones serve the other instances of one call, and share its `$TMPDIR` and its stage.
#[derive(Clone)]
pub(crate) struct Files {
    pub(crate) watch: Arc<Watch>,
    mounts: Vec<(PathBuf, Zone)>,
    folders: Folders,
    pub(crate) store: Option<Arc<Store>>,
    temp: Arc<Mutex<Option<TempDir>>>,
    stage: Arc<Mutex<Stage>>,
    calls_lock: Arc<tokio::sync::Mutex<()>>,
    /// The paths whose times the hook has seen set. Setting them again is no new effect.
    touched: BTreeSet<PathBuf>,
    /// The bits that this instance's new files go without, besides those of the user's own mask.
    umask: u32,
}

impl Files {
    pub(crate) fn new(watch: Arc<Watch>, folders: &Folders) -> Self {
        let store = folders.store.clone().map(|root| Arc::new(Store::new(root, watch.clone())));
        let mounts = [
            folders.package.as_ref().map(|_| (Path::new("/skills").join(watch.grant.skill().as_str()), Zone::Package)),
            folders.python.as_ref().map(|_| (PYTHON.into(), Zone::Python)),
            store.as_ref().map(|_| (HOME.into(), Zone::Home)),
            folders.scratch.as_ref().map(|_| (TEMP.into(), Zone::Temp)),
        ];
        let mounts = mounts.into_iter().flatten().collect();
        Self {
            watch,
            mounts,
            folders: folders.clone(),
            store,
            temp: Arc::default(),
            stage: Arc::default(),
            calls_lock: Arc::default(),
            touched: BTreeSet::new(),
            umask: 0,
        }
    }

    /// A change can wait for a person between its decision and its act. Holding this meanwhile keeps the call's other
    /// programs from moving what was decided on.
    pub(crate) fn lock_calls(&self) -> impl Future<Output = tokio::sync::OwnedMutexGuard<()>> + use<> {
        self.calls_lock.clone().lock_owned()
    }

    fn open_ambient(&self, zone: Zone) -> io::Result<Dir> {
        let open = |path: &Path| Dir::open_ambient_dir(path, ambient_authority());
        match (zone, &self.folders, &self.store) {
            (Zone::Host, ..) => open(Path::new("/")),
            (Zone::Package, Folders { package: Some(package), .. }, _) => open(package),
            (Zone::Python, Folders { python: Some(python), .. }, _) => open(python),
            (Zone::Home, _, Some(store)) => store.folder("home"),
            (Zone::Temp, Folders { scratch: Some(scratch), .. }, _) => match &mut *self.temp.lock() {
                Some(temp) => open(temp.path()),
                none => {
                    Dir::create_ambient_dir_all(scratch, ambient_authority())?;
                    open(none.insert(TempDir::with_prefix_in("call-", scratch)?).path())
                }
            },
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }

    /// Tells the caller of a denial, and gives the guest `code`.
    fn refuse(&self, denial: Denial, code: ErrorCode) -> FsError {
        self.watch.hook.denied(denial);
        code.into()
    }

    /// Refuses something that no grant allows.
    fn forbid(&self, verb: &str, path: &Path, rule: &str) -> FsError {
        self.refuse(self.watch.grant.deny(format!("{verb} {}", path.display()), rule, None), ErrorCode::NotPermitted)
    }
}

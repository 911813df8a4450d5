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
mod native;
mod open;
mod rename;
mod resolve;
mod shortcut;
mod spelling;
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
use skillcell_engine::{Folders, HOME, NODE_MODULES, PYTHON, Store, TEMP, Watch, skill_folder};
use skillcell_policy::{Denial, Grant, Sight};
pub(crate) use wasi::add_to_linker;
use wasmtime_wasi::p2::FsError;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use self::stage::Stage;

/// Whose files a part of the virtual root holds.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Zone {
    /// The user's: the grant decides, and changes are effects.
    Host,
    /// The skill's own folder: read-only.
    Package,
    /// Its Python packages and bytecode: read-only.
    Python,
    /// Its npm packages: read-only.
    NodeModules,
    /// The skill's store: under its quota.
    Home,
    /// Private to the call.
    Temp,
    /// Private to the session.
    SessionTemp,
}

impl Zone {
    fn sight(self, grant: &Grant, path: &Path) -> Sight {
        match self {
            Self::Host => grant.sight(path),
            Self::Package => grant.sight_in_package(path),
            Self::Python | Self::NodeModules | Self::Home | Self::Temp | Self::SessionTemp => Sight::Full,
        }
    }
}

/// Clones serve the other instances of one call, and share its stage.
#[derive(Clone)]
pub(crate) struct Files {
    pub(crate) watch: Arc<Watch>,
    mounts: Vec<(PathBuf, Zone)>,
    pub(crate) store: Option<Arc<Store>>,
    stage: Arc<Mutex<Stage>>,
    shortcut: Arc<shortcut::Shortcut>,
    spellings: Arc<spelling::Spellings>,
    /// The paths whose times the hook has seen set. Setting them again is no new effect.
    touched: BTreeSet<PathBuf>,
    /// The bits that this instance's new files go without, besides those of the user's own mask.
    umask: u32,
}

impl Files {
    pub(crate) fn new(watch: Arc<Watch>) -> Self {
        let folders = &watch.folders;
        let store = folders.store.clone().map(|root| Arc::new(Store::new(root, watch.clone())));
        let mounts = [
            folders.package.as_ref().map(|_| (skill_folder(&watch.grant), Zone::Package)),
            folders.python.as_ref().map(|_| (PYTHON.into(), Zone::Python)),
            folders.node_modules.as_ref().map(|_| (NODE_MODULES.into(), Zone::NodeModules)),
            store.as_ref().map(|_| (HOME.into(), Zone::Home)),
            folders.scratch.as_ref().map(|_| (TEMP.into(), Zone::Temp)),
            folders.private_temp(&watch.grant).map(|_| (skillcell_engine::SESSION_TEMP.into(), Zone::SessionTemp)),
        ];
        let mounts = mounts.into_iter().flatten().collect();
        Self {
            watch,
            mounts,
            store,
            stage: Arc::default(),
            shortcut: Arc::default(),
            spellings: Arc::default(),
            touched: BTreeSet::new(),
            umask: 0,
        }
    }

    fn open_ambient(&self, zone: Zone) -> io::Result<Dir> {
        let open = |path: &Path| Dir::open_ambient_dir(path, ambient_authority());
        match (zone, &self.watch.folders, &self.store) {
            (Zone::Host, ..) => open(Path::new("/")),
            (Zone::Package, Folders { package: Some(folder), .. }, _)
            | (Zone::Python, Folders { python: Some(folder), .. }, _)
            | (Zone::NodeModules, Folders { node_modules: Some(folder), .. }, _) => open(folder),
            (Zone::Home, _, Some(store)) => store.folder("home"),
            (Zone::Temp, ..) => open(&self.watch.temp_folder()?),
            (Zone::SessionTemp, Folders { session_temp: Some(temp), .. }, _) => open(&temp.open()?),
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

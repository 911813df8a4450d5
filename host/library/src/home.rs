//! Where Skillcell keeps its state.

use std::env;
use std::fs::{DirBuilder, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use directories::{BaseDirs, ProjectDirs};
use skillcell_format::{PathRule, Permissions};
use tempfile::TempDir;

use crate::{Error, durable};

/// The folders that hold Skillcell's state. Their paths have no links.
#[derive(Clone, Debug)]
pub struct Home {
    /// Installed skills, stores, secrets and the audit log.
    pub state: PathBuf,
    /// Compiled components. It can be deleted at any time.
    pub cache: PathBuf,
    /// The runtimes that were built here.
    pub runtimes: PathBuf,
    /// The user's settings, which need not exist.
    pub config: PathBuf,
    /// The user's own home folder.
    pub user: PathBuf,
    /// Where state is kept when `$SKILLCELL_HOME` is not set.
    defaults: Vec<PathBuf>,
}

impl Home {
    /// `$SKILLCELL_HOME`, or else the platform's folders. `$SKILLCELL_CACHE` and `$SKILLCELL_RUNTIMES` move those alone.
    pub fn from_environment() -> Result<Self, Error> {
        let user = BaseDirs::new().ok_or(Error::NoHome)?.home_dir().to_owned();
        let (defaults, [state, cache, config]) = (platform_folders()?, folders()?);
        let home = Self::at(&state, &variable("SKILLCELL_CACHE").unwrap_or(cache), &user)?;
        Ok(Self {
            config: real(&config).join("config.toml"),
            runtimes: variable("SKILLCELL_RUNTIMES")
                .map_or_else(|| home.runtimes.clone(), |folder| real(&Path::new(".").join(folder))),
            defaults: defaults.iter().map(|path| real(path)).collect(),
            ..home
        })
    }

    /// State and settings in `state`, for a user whose home folder is `user`.
    pub fn at(state: &Path, cache: &Path, user: &Path) -> Result<Self, Error> {
        for folder in [state, cache] {
            // What only reads needs neither, and a write will say what is wrong.
            match DirBuilder::new().recursive(true).mode(0o700).create(folder) {
                Err(error) if matches!(error.kind(), ErrorKind::ReadOnlyFilesystem | ErrorKind::StorageFull) => {}
                made => made.map_err(Error::at(folder))?,
            }
        }
        let state = real(state);
        Ok(Self {
            config: state.join("config.toml"),
            runtimes: state.join("runtimes"),
            state,
            cache: real(cache),
            user: real(user),
            defaults: Vec::new(),
        })
    }

    /// Where sessions and notes are.
    pub fn agent(&self) -> PathBuf {
        self.state.join("agent")
    }

    /// Where each call's `$TMPDIR` and each install's working folders are made.
    pub fn scratch(&self) -> PathBuf {
        self.cache.join("tmp")
    }

    /// Makes a folder in [`Home::scratch`], which is removed when the result is dropped.
    pub fn scratch_folder(&self, prefix: &str) -> Result<TempDir, Error> {
        durable::create_private_folder(&self.scratch())?;
        TempDir::with_prefix_in(prefix, self.scratch()).map_err(Error::at(&self.scratch()))
    }

    /// Resolves the links in the paths outside the workspace that the user typed, since decisions are made
    /// on resolved paths. No other rule gets this: a package or a repository could plant the link.
    pub fn without_links(&self, typed: &Permissions, workspace: Option<&Path>) -> Result<Permissions, Error> {
        // A rule that starts with `..` has a place only once there is a workspace. The rest are stored resolved.
        let resolve = |rule: &PathRule| match rule.is_in_workspace()
            || (workspace.is_none() && rule.to_string().starts_with(".."))
        {
            true => Ok(rule.clone()),
            false => real(&rule.locate(workspace.unwrap_or(Path::new("/")), &self.user)).to_string_lossy().parse(),
        };
        let resolve_all = |rules: &[PathRule]| rules.iter().map(resolve).collect::<Result<Vec<_>, _>>();
        Ok(Permissions { read: resolve_all(&typed.read)?, write: resolve_all(&typed.write)?, ..typed.clone() })
    }

    /// The runtimes that came with the program, if it is from a release archive.
    pub fn shipped_runtimes() -> Option<PathBuf> {
        Some(real(&shipped_beside(&real(&env::current_exe().ok()?))?))
    }

    /// The same folder, if the machine code in it may be run: only those who could replace the program may be able to
    /// write there. A program in `/tmp/bin` must not run what another user has put into `/tmp/lib`.
    pub fn shipped_machine_code() -> Option<PathBuf> {
        let program = real(&env::current_exe().ok()?);
        let (folder, owner) = (shipped_beside(&program)?, program.metadata().ok()?.uid());
        let writing_group = |found: &Metadata| (found.mode() & 0o020 != 0).then(|| found.gid());
        let trusted_group = writing_group(&program.parent()?.metadata().ok()?);
        let is_trusted = |path: &Path| {
            let (named, found) = (path.symlink_metadata().ok()?, path.metadata().ok()?);
            let has_other_writers =
                found.mode() & 0o002 != 0 || ![None, trusted_group].contains(&writing_group(&found));
            Some(named.uid() == owner && found.uid() == owner && !has_other_writers)
        };
        folder.ancestors().take(3).all(|path| is_trusted(path) == Some(true)).then_some(folder.clone())
    }

    /// Every path that no skill may see.
    pub fn own_paths(&self) -> Vec<PathBuf> {
        // The config is often a link into a folder of dotfiles.
        [self.state.clone(), self.cache.clone(), self.runtimes.clone(), real(&self.config)]
            .into_iter()
            .chain(self.defaults.clone())
            .chain(Self::shipped_runtimes())
            .collect()
    }
}

fn shipped_beside(program: &Path) -> Option<PathBuf> {
    Some(program.parent()?.parent()?.join("lib/skillcell/runtimes"))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn platform_folders() -> Result<[PathBuf; 3], Error> {
    let platform = ProjectDirs::from("", "", "skillcell").ok_or(Error::NoHome)?;
    Ok([platform.data_dir(), platform.cache_dir(), platform.config_dir()].map(Path::to_owned))
}

/// The folders for state, cache and config, which need not exist.
pub(crate) fn folders() -> Result<[PathBuf; 3], Error> {
    variable("SKILLCELL_HOME").map_or_else(platform_folders, |home| Ok([home.clone(), home.join("cache"), home]))
}

/// The path without links, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    }
}

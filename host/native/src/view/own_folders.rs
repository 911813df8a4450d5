//! The folders of a compartment that are the call's own: the skill, its packages, its store and its temporary folders.

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use cap_std::fs::Dir;
use skillcell_ambient::ScratchFolder;
use skillcell_engine::{HOME, NODE_MODULES, SESSION_TEMP, SessionTemp, Store, TEMP, VENV, Watch, skill_folder};
use skillcell_policy::{Grant, Sight};

use crate::helper::protocol::{Mount, Mounts};

/// Each is a host folder with no links in its path.
pub(crate) struct OwnFolders {
    /// Where each program's overlays are kept.
    pub scratch: PathBuf,
    pub home: PathBuf,
    /// The call's `$TMPDIR`, and then the session's `/tmp` unless the user has granted the machine's.
    pub temporary: Vec<PathBuf>,
    package: Option<PathBuf>,
    _holder: ScratchFolder,
}

impl OwnFolders {
    pub fn new(watch: &Arc<Watch>, user_home: &Path) -> io::Result<Self> {
        let (grant, folders) = (&watch.grant, &watch.folders);
        let holder = ScratchFolder::new(folders.scratch.as_deref().ok_or(io::ErrorKind::NotFound)?, "native-")?;
        let scratch = holder.path().canonicalize()?;
        let home = match &folders.store {
            Some(store) => Store::new(store.clone(), watch.clone())
                .folder("home")
                .and_then(|_| store.join("home").canonicalize())?,
            None => fs::create_dir(scratch.join("home")).map(|()| scratch.join("home"))?,
        };
        let mut temporary = vec![watch.temp_folder()?.canonicalize()?];
        temporary.extend(folders.private_temp(grant).map(|temp| temp.open()?.canonicalize()).transpose()?);
        // An earlier program may have taken the owner's rights away.
        temporary
            .iter()
            .chain([&home])
            .try_for_each(|folder| fs::set_permissions(folder, Permissions::from_mode(0o700)))?;
        link_toolchains(grant, user_home, &home)?;
        let package =
            folders.package.as_ref().map(|package| copy_package(grant, package, scratch.join("skill"))).transpose()?;
        Ok(Self { scratch, home, temporary, package, _holder: holder })
    }

    /// Dates the folders, so that those of a program that runs for days are not taken for ones that were left behind.
    pub fn keep(&self, watch: &Watch) -> io::Result<()> {
        watch.folders.private_temp(&watch.grant).map(SessionTemp::open).transpose()?;
        let mut folders = [&self.scratch].into_iter().chain(self.temporary.first());
        folders.try_for_each(|folder| File::open(folder)?.set_modified(SystemTime::now()))
    }

    pub fn mount(&self, watch: &Watch, mounts: &mut Mounts) -> io::Result<()> {
        let writable = [HOME, TEMP, SESSION_TEMP].into_iter().zip([&self.home].into_iter().chain(&self.temporary));
        mounts.extend(writable.map(|(path, folder)| (path.into(), Mount::Writable(folder.clone()))));
        let read_only = [
            (skill_folder(&watch.grant), &self.package),
            (VENV.into(), &watch.folders.venv),
            (NODE_MODULES.into(), &watch.folders.node_modules),
        ];
        for (path, folder) in read_only {
            mounts.extend(folder.as_deref().map(Path::canonicalize).transpose()?.map(|it| (path, Mount::ReadOnly(it))));
        }
        Ok(())
    }
}

/// The library keeps its files private and not executable. A program needs them with the modes of a checkout.
fn copy_package(grant: &Grant, package: &Path, copy: PathBuf) -> io::Result<PathBuf> {
    let (shown_at, mut ahead) = (skill_folder(grant), vec![PathBuf::new()]);
    let gated = grant.gate_index();
    while let Some(folder) = ahead.pop() {
        fs::create_dir(copy.join(&folder))?;
        for entry in fs::read_dir(package.join(&folder))? {
            let entry = entry?;
            let name = folder.join(entry.file_name());
            if gated.catches(&name) && grant.sight_in_package(&shown_at.join(&name)) == Sight::None {
                continue;
            }
            if entry.file_type()?.is_dir() {
                ahead.push(name);
                continue;
            }
            let (mut start, target) = (Vec::new(), copy.join(&name));
            File::open(entry.path())?.take(4).read_to_end(&mut start)?;
            let is_program = start.starts_with(b"#!") || start == b"\x7fELF";
            fs::copy(entry.path(), &target)?;
            fs::set_permissions(target, Permissions::from_mode(if is_program { 0o755 } else { 0o644 }))?;
        }
    }
    Ok(copy)
}

/// Links from `$HOME` to the toolchains in the user's home, since they are looked for at `~/.rustup` or the like.
fn link_toolchains(grant: &Grant, user_home: &Path, home: &Path) -> io::Result<()> {
    // The skill may have left links in its store, so nothing is made there by the path alone.
    let home = Dir::open_ambient_dir(home, cap_std::ambient_authority())?;
    for toolchain in grant.toolchains() {
        if let (Ok(name), Ok(target)) = (toolchain.strip_prefix(user_home), toolchain.canonicalize()) {
            name.parent().map(|parent| home.create_dir_all(parent));
            home.symlink_contents(target, name).ok();
        }
    }
    Ok(())
}

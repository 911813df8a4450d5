//! Plans what one program sees: the system, the call's own folders, and an overlay for each granted folder.
//!
//! Every overlay of a grant can be written to, since it changes nothing real. What may be kept is decided afterwards.

mod layer;
mod own_folders;
mod survey;
pub(crate) mod system;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

pub(crate) use layer::Layer;
pub(crate) use own_folders::OwnFolders;
use skillcell_ambient::ScratchFolder;
use skillcell_engine::Watch;
use skillcell_policy::{GateIndex, Grant};
use survey::Survey;

use crate::git::{OuterRepository, Repositories, outer_repository};
use crate::helper::protocol::{Mount, Mounts};
use crate::monitor::DiskUsage;
use crate::{Compartment, Installed};

/// No grant shows the machine's version of these.
const RESERVED: [&str; 6] = ["/dev", "/proc", "/sys", "/skillcell", "/skills", "/node_modules"];

/// The host's side of one program's file system.
pub(crate) struct View {
    pub layers: Vec<Layer>,
    pub repositories: Repositories,
    pub disk: Arc<DiskUsage>,
    /// The folder that holds the layers.
    pub folder: ScratchFolder,
    pub own: Arc<OwnFolders>,
}

struct Planner<'a> {
    grant: &'a Grant,
    outer: Option<&'a OuterRepository>,
    gate_index: GateIndex,
    folder: &'a Path,
    mount_points: Vec<PathBuf>,
    mounts: Mounts,
    layers: Vec<Layer>,
    git_entries: Vec<PathBuf>,
    on_folder: &'a mut dyn FnMut(&Path),
}

impl View {
    /// `on_folder` is given each folder that is searched, just before its entries are read.
    pub fn plan(
        compartment: &Compartment,
        watch: &Arc<Watch>,
        programs: &[Installed],
        is_resident: bool,
        on_folder: &mut dyn FnMut(&Path),
    ) -> io::Result<(Self, Mounts)> {
        let own = match &mut *compartment.own_folders.lock() {
            Some(own) => own.clone(),
            none => none.insert(Arc::new(OwnFolders::new(watch, &compartment.user_home)?)).clone(),
        };
        let (grant, folder) = (&*watch.grant, ScratchFolder::new(&own.scratch, "program-")?);
        fs::create_dir(folder.path().join("root"))?;
        let outer = grant.may_run("git").then(|| outer_repository(grant, &compartment.user_home)).flatten();
        let mut planner = Planner {
            grant,
            outer: outer.as_ref(),
            gate_index: grant.gate_index(),
            folder: folder.path(),
            mount_points: mount_points()?,
            mounts: system::mounts(grant.limits().memory.0 / 4),
            layers: Vec::new(),
            git_entries: Vec::new(),
            on_folder,
        };
        let certificate = compartment.authority.get().map(|authority| authority.certificate()).unwrap_or_default();
        planner.mounts.insert(system::CERTIFICATES.into(), Mount::Text(certificate));
        planner
            .mounts
            .extend(system::USUAL_CERTIFICATES.map(|path| (path.into(), Mount::Link(system::CERTIFICATES.into()))));
        planner.mask_in_system(&compartment.user_home);
        own.mount(watch, &mut planner.mounts)?;

        let mut roots = vec![];
        roots.extend(
            grant.readable().iter().chain(outer.iter().flat_map(|it| &it.shown)).map(|root| (root.clone(), true)),
        );
        roots.extend(planner.link_programs(programs).into_iter().map(|root| (root, false)));
        planner.show_all(roots)?;

        let Planner { mut mounts, mut layers, git_entries, .. } = planner;
        let repositories = Repositories::prepare(grant, &compartment.user_home, outer, git_entries, &mut layers)?;
        mounts.insert(system::GIT_CONFIG.into(), Mount::Text(repositories.system_config.clone()));
        mounts.insert(crate::git::IGNORE_FILE.into(), Mount::Text(repositories.ignored.clone()));
        let is_stored = watch.folders.store.is_some();
        let uppers = layers.iter().filter(|layer| layer.is_writable).map(|layer| layer.upper.clone());
        let written = uppers.chain(own.temporary.clone()).chain((!is_stored).then(|| own.home.clone())).collect();
        let disk =
            Arc::new(DiskUsage { watch: watch.clone(), written, store: watch.folders.store.clone(), is_resident });
        Ok((Self { layers, repositories, disk, folder, own }, mounts))
    }
}

impl Planner<'_> {
    /// The system's folders are too large to search, so there only what is known by its path is masked.
    fn mask_in_system(&mut self, user_home: &Path) {
        for place in self.grant.gates().hidden_places().into_iter().chain([user_home.to_owned()]) {
            let around = place.ancestors().find_map(|folder| self.mounts.get(folder));
            if matches!(around, Some(Mount::ReadOnly(_))) && is_real(&place) {
                let mask = if place.is_dir() { Mount::Empty } else { Mount::ReadOnly("/dev/null".into()) };
                self.mounts.insert(place, mask);
            }
        }
    }

    /// Puts the programs on the `PATH`, and returns the files and folders that they and the toolchains are in.
    fn link_programs(&mut self, programs: &[Installed]) -> Vec<PathBuf> {
        let mut roots = Vec::new();
        for program in programs.iter().filter(|program| !program.is_in_sight) {
            self.mounts.insert(Path::new(system::PROGRAM_LINKS).join(&program.name), Mount::Link(program.file.clone()));
            roots.push(program.installation().unwrap_or(&program.file).to_owned());
        }
        for (named, real) in self.grant.toolchains().iter().filter_map(|it| Some((it, it.canonicalize().ok()?))) {
            // A program that may write there could have turned the name into a link to anywhere.
            if self.grant.writable().iter().any(|root| named.starts_with(root))
                || named.starts_with(self.grant.workspace())
            {
                continue;
            }
            if *named != real && !named.ancestors().any(|above| self.mounts.contains_key(above)) {
                self.mounts.insert(named.clone(), Mount::Link(real.clone()));
            }
            roots.push(real);
        }
        let is_granted = |root: &PathBuf| self.grant.readable().iter().any(|granted| root.starts_with(granted));
        roots
            .retain(|root| !is_granted(root) && !crate::programs::SYSTEM_FOLDERS.iter().any(|it| root.starts_with(it)));
        roots
    }

    /// Each root comes with whether a program's changes there are looked at.
    fn show_all(&mut self, roots: Vec<(PathBuf, bool)>) -> io::Result<()> {
        let workspace = self.grant.workspace();
        let mut roots: BTreeSet<_> = roots.into_iter().map(|(root, is_writable)| (root, !is_writable, false)).collect();
        roots.insert((workspace.to_owned(), true, true));
        let mut shown: Vec<(PathBuf, bool)> = Vec::new();
        for (root, is_read_only, is_passage) in roots {
            if shown.iter().any(|(above, is_writable)| root.starts_with(above) && (*is_writable || is_read_only)) {
                continue;
            }
            if is_passage {
                self.partial_layer_around(&root, true)?;
            } else {
                self.show(&root, !is_read_only)?;
                shown.push((root, !is_read_only));
            }
        }
        Ok(())
    }

    fn show(&mut self, root: &Path, is_writable: bool) -> io::Result<()> {
        if RESERVED.iter().any(|own| root.starts_with(own)) || self.grant.gates().hides(&self.gated_as(root)) {
            return Ok(());
        }
        let may_change =
            is_writable && self.grant.writable().iter().any(|own| own.starts_with(root) || root.starts_with(own));
        let Some(existing) = root.ancestors().find(|path| path.symlink_metadata().is_ok()).filter(|it| is_real(it))
        else {
            return Ok(());
        };
        let kind = existing.symlink_metadata()?.file_type();
        if existing != root {
            return if may_change && kind.is_dir() {
                self.partial_layer_around(existing, true).map(drop)
            } else {
                Ok(())
            };
        }
        if kind.is_dir() {
            return self.show_folder(root, is_writable);
        }
        let parent = root.parent().unwrap_or(root);
        match self.partial_layer_around(parent, may_change)? {
            _ if !kind.is_file() => return Ok(()),
            Some(layer) if may_change => return layer.show(root),
            Some(layer) => layer.add_mount_point(root)?,
            None => {}
        }
        self.mounts.insert(root.to_owned(), Mount::ReadOnly(root.to_owned()));
        Ok(())
    }

    fn show_folder(&mut self, root: &Path, is_writable: bool) -> io::Result<()> {
        self.partial_layer_around(root, false)?;
        let folder = self.folder.join(self.layers.len().to_string());
        // The kernel makes no overlay of a folder with a mount in it, so such a folder is shown entry by entry.
        if self.mount_points.iter().any(|point| point != root && point.starts_with(root)) {
            if root.parent().is_some() {
                self.add(Layer::partial(root, &folder, is_writable)?);
            }
            for path in fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path()) {
                self.git_entries.extend(path.ends_with(".git").then(|| path.clone()));
                match path.is_symlink() && !self.grant.gates().hides(&path) {
                    true => self.partial_layer_around(root, false)?.map_or(Ok(()), |layer| layer.show(&path))?,
                    false => self.show(&path, is_writable)?,
                }
            }
            return Ok(());
        }
        if fs::read_dir(root).is_err() {
            return Ok(());
        }
        let gated_as = self.gated_as(root);
        let mut on_folder = |folder: &Path| {
            if is_writable {
                (self.on_folder)(folder);
            }
        };
        let Survey { hidden, git_entries } =
            Survey::of(root, &gated_as, self.grant.gates(), &self.gate_index, &mut on_folder);
        // An overlay hides one spelling of a name, so `.ENV` would lead past it to `.env`.
        let holders: BTreeSet<_> = hidden.iter().filter_map(|path| path.parent()).chain([root]).collect();
        if let Some(holder) = holders.into_iter().find(|holder| skillcell_ambient::ignores_case(holder)) {
            let cause = "is on a disk that ignores letter case, where no file can be hidden from a native program";
            return Err(io::Error::other(format!("{} {cause}; work in a folder on a Linux disk", holder.display())));
        }
        let mut layer = Layer::whole(root, &folder, is_writable)?;
        hidden.into_iter().try_for_each(|path| layer.hide(path))?;
        self.git_entries.extend(git_entries.into_iter().filter(|_| is_writable));
        self.add(layer);
        Ok(())
    }

    /// The partial layer that `folder` is in, which from now on shows that folder. If there is none and one `is_needed`,
    /// it is made, unless it would cover the root or a part of the system.
    fn partial_layer_around(&mut self, folder: &Path, is_needed: bool) -> io::Result<Option<&Layer>> {
        let nearest = self.layers.iter().enumerate().filter(|(_, layer)| folder.starts_with(&layer.root));
        if let Some((index, _)) = nearest.max_by_key(|(_, layer)| &layer.root) {
            let layer = Some(&self.layers[index]).filter(|layer| layer.is_partial());
            return layer.map(|layer| layer.show(folder).map(|()| layer)).transpose();
        }
        let is_system = |(path, mount): (&PathBuf, &Mount)| {
            !matches!(mount, Mount::Writable(_))
                && (*path == folder || (path.starts_with(folder) && !self.is_shown(path)))
        };
        if !is_needed {
            return Ok(None);
        }
        if self.mounts.iter().any(is_system) || RESERVED.iter().any(|own| folder.starts_with(own)) {
            return Ok(None);
        }
        let layer = Layer::partial(folder, &self.folder.join(self.layers.len().to_string()), true)?;
        for (path, mount) in self.mounts.iter().filter(|(path, _)| path.starts_with(folder) && *path != folder) {
            if matches!(mount, Mount::ReadOnly(_)) { layer.add_mount_point(path)? } else { layer.show(path)? }
        }
        self.mounts.insert(folder.to_owned(), layer.mount());
        self.layers.push(layer);
        Ok(self.layers.last())
    }

    fn gated_as(&self, path: &Path) -> PathBuf {
        self.outer.map_or_else(|| path.to_owned(), |outer| outer.gated_as(path))
    }

    /// Whether the mount at `path` is one of the user's files or folders, and not the system's.
    fn is_shown(&self, path: &Path) -> bool {
        self.layers.iter().any(|layer| layer.root == path) || self.grant.readable().iter().any(|root| root == path)
    }

    /// A granted folder takes the place of whatever the system would have there.
    fn add(&mut self, layer: Layer) {
        self.mounts.retain(|path, _| !path.starts_with(&layer.root));
        self.mounts.insert(layer.root.clone(), layer.mount());
        self.layers.push(layer);
    }
}

/// Shows `folder` with nothing in it, unless the compartment has something of its own there.
pub(crate) fn show_empty(mounts: &mut Mounts, folder: PathBuf) {
    let is_free = |(path, mount): (&PathBuf, &Mount)| match mount {
        Mount::Empty => true,
        Mount::Writable(_) => !path.starts_with(&folder),
        _ => !path.starts_with(&folder) && !folder.starts_with(path),
    };
    if mounts.iter().all(is_free) && !RESERVED.iter().any(|own| folder.starts_with(own)) {
        mounts.insert(folder, Mount::Empty);
    }
}

/// Whether something is at `path`, with no link on the way. A link leads only to what is granted under its own name.
fn is_real(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| real == path)
}

fn mount_points() -> io::Result<Vec<PathBuf>> {
    let table = fs::read("/proc/self/mountinfo")?;
    let unescape = |point: &str| {
        [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")]
            .iter()
            .fold(point.to_owned(), |text, (code, plain)| text.replace(code, plain))
    };
    Ok(String::from_utf8_lossy(&table)
        .lines()
        .filter_map(|line| Some(unescape(line.split(' ').nth(4)?).into()))
        .collect())
}

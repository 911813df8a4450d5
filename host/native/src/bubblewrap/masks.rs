//! Decides what a confined command sees: the folders shown to it, and a mask on each gated path in them.

use std::io;
use std::path::Path;

use super::mounts::{Mount, Mounts};
use super::stand_ins;
use crate::git;
use crate::job::{Job, Repositories};
use crate::rules::Access;
use crate::survey::{Kind, Survey, TreeEntry};

pub(super) fn mounts_for(job: &Job, workspace: &Survey, repositories: &Repositories) -> io::Result<Mounts> {
    let mut plan = Plan { job, repositories, mounts: Mounts::system() };
    plan.mask_system()?;
    plan.show_readable()?;
    plan.show_workspace(workspace)?;
    plan.mounts.set(&job.scratch.home(), Mount::Writable);
    plan.mounts.set(&job.scratch.temporary(), Mount::Writable);
    Ok(plan.mounts)
}

struct Plan<'a> {
    job: &'a Job,
    repositories: &'a Repositories,
    mounts: Mounts,
}

impl Plan<'_> {
    /// Only `/etc` is searched. The others are too large, so there only what is known by its path is masked.
    fn mask_system(&mut self) -> io::Result<()> {
        let mut etc = Survey::stamped(&Path::new("/etc").canonicalize()?, &self.job.rules)?;
        for index in 0..etc.0.len() {
            // Root would read these, even with no capabilities.
            let is_private = |entry: &TreeEntry| entry.access >= Access::Hidden || entry.stamp.mode & 0o004 == 0;
            if is_private(&etc.0[index]) || is_private(&etc.0[etc.0[index].parent]) {
                etc.0[index].access = Access::Hidden;
            }
        }
        self.show_read_only(&etc);
        let places = self.job.rules.gates().hidden_places().into_iter().chain(self.job.user_home.clone());
        for place in places.filter_map(|place| place.canonicalize().ok()) {
            if self.mounts.around(&place) == Some(&Mount::ReadOnly) {
                self.mounts.set(&place, blank(place.is_dir()));
            }
        }
        // Often a link into `/run`.
        if let (true, Ok(resolvers)) = (self.job.network, Path::new("/etc/resolv.conf").canonicalize()) {
            self.mounts.set(&resolvers, Mount::ReadOnly);
        }
        Ok(())
    }

    fn show_readable(&mut self) -> io::Result<()> {
        let mut links = Vec::new();
        for folder in &self.job.readable {
            let real = folder.canonicalize()?;
            self.show_read_only(&Survey::unstamped(&real, &self.job.rules)?);
            links.extend((real != *folder).then_some((folder, real)));
        }
        for (folder, real) in links {
            let is_free = matches!(self.mounts.around(folder), None | Some(Mount::Temporary | Mount::EmptyFolder));
            if is_free && folder.iter().all(|part| part != "..") {
                self.mounts.set(folder, Mount::Link(real));
            }
        }
        Ok(())
    }

    fn show_read_only(&mut self, survey: &Survey) {
        for (entry, access) in changes(survey, Access::ReadOnly) {
            if !entry.path.starts_with(&self.job.workspace) {
                let mount =
                    if access == Access::ReadOnly { Mount::ReadOnly } else { blank(entry.kind == Kind::Folder) };
                self.mounts.set(&entry.path, mount);
            }
        }
    }

    fn show_workspace(&mut self, survey: &Survey) -> io::Result<()> {
        let hidden = changes(survey, Access::Open).filter(|(_, access)| *access == Access::Hidden);
        let mut stand_ins = stand_ins::for_git(hidden.map(|(entry, _)| entry), survey, self.repositories, self.job)?;
        let mut pinned: Vec<&Path> = git::repositories(survey).flat_map(|entry| entry.path.ancestors()).collect();
        for (entry, access) in changes(survey, Access::Open) {
            let mount = match access {
                Access::Open => Mount::Writable,
                Access::ReadOnly => Mount::ReadOnly,
                Access::Hidden | Access::OwnState => {
                    stand_ins.remove(entry.path.as_path()).map_or(blank(entry.kind == Kind::Folder), Mount::StandIn)
                }
            };
            self.mounts.set(&entry.path, mount);
            // With `.docker` renamed, the next command would find its `config.json` ungated.
            pinned.extend(entry.path.ancestors().skip(1).take_while(|folder| {
                let elsewhere = Path::new("/elsewhere").join(entry.path.strip_prefix(folder).unwrap_or(&entry.path));
                self.job.rules.by_name(&elsewhere) < entry.access
            }));
        }
        // The rest are tracked files in hidden folders, which git would otherwise take for deleted.
        stand_ins.into_iter().for_each(|(path, stand_in)| self.mounts.set(path, Mount::StandIn(stand_in)));
        // A mount point cannot be renamed.
        for folder in pinned.into_iter().filter(|folder| folder.starts_with(&self.job.workspace)) {
            if self.mounts.around(folder) == Some(&Mount::Writable) {
                self.mounts.set(folder, Mount::Writable);
            }
        }
        Ok(())
    }
}

/// A device on a mount that allows none cannot be opened.
fn blank(is_folder: bool) -> Mount {
    if is_folder { Mount::EmptyFolder } else { Mount::StandIn("/dev/null".into()) }
}

/// The root, and each entry whose access differs from its folder's. None is more open than `at_most`.
/// A mount would follow a link, so links are left out.
fn changes(survey: &Survey, at_most: Access) -> impl Iterator<Item = (&TreeEntry, Access)> {
    let access = move |entry: &TreeEntry| match entry.kind == Kind::Special || entry.is_unlisted {
        true => Access::Hidden,
        false => entry.access.clamp(at_most, Access::Hidden),
    };
    let entries = survey.0.iter().enumerate().filter(|(_, entry)| entry.kind != Kind::Link);
    entries
        .filter(move |(index, entry)| *index == 0 || access(entry) != access(&survey.0[entry.parent]))
        .map(move |(_, entry)| (entry, access(entry)))
}

//! Finds the places in a work tree that git takes hooks and settings from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use skillcell_policy::Grant;

use super::worktree::{Disk, Files, metadata_of};
use super::{HostGit, Repositories, Settings};

/// Where hook managers keep what git runs.
const HOOK_SOURCES: [&str; 5] = [".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml"];

pub(super) struct Sources<'a> {
    repositories: &'a Repositories,
    grant: &'a Grant,
    after: &'a dyn Files,
    user_home: &'a Path,
    /// For each work tree that was looked at, its places.
    places: HashMap<PathBuf, Vec<PathBuf>>,
    /// For each folder that was looked at, the top of its work tree.
    tops: HashMap<PathBuf, Option<PathBuf>>,
}

impl<'a> Sources<'a> {
    pub fn new(repositories: &'a Repositories, grant: &'a Grant, after: &'a dyn Files, user_home: &'a Path) -> Self {
        Self { repositories, grant, after, user_home, places: HashMap::new(), tops: HashMap::new() }
    }

    /// The top of the innermost work tree that holds `path`, before the changes or after them.
    pub fn top_above(&mut self, path: &Path) -> Option<PathBuf> {
        let folder = path.parent()?;
        if let Some(known) = self.tops.get(folder) {
            return known.clone();
        }
        let entry = folder.join(".git");
        let found = match self.after.find(&entry).or(Disk.find(&entry)) {
            Some(_) => Some(folder.to_owned()),
            None => self.top_above(folder),
        };
        self.tops.entry(folder.to_owned()).or_insert(found).clone()
    }

    /// The top of the outermost work tree that takes hooks or settings from `path`, or through it if it `is_link`.
    pub fn taker_of(&mut self, path: &Path, is_link: bool) -> Option<PathBuf> {
        let (mut taker, mut next) = (None, self.top_above(path));
        while let Some(top) = next {
            if !self.places.contains_key(&top) {
                self.places.insert(top.clone(), self.places_of(&top));
            }
            next = self.top_above(&top);
            if self.places[&top].iter().any(|place| path.starts_with(place) || (is_link && place.starts_with(path))) {
                taker = Some(top);
            }
        }
        taker
    }

    fn places_of(&self, top: &Path) -> Vec<PathBuf> {
        let (entry, Repositories { git, settings, user_settings, .. }) = (top.join(".git"), self.repositories);
        let metadata = metadata_of(&entry, self.after).or_else(|| metadata_of(&entry, &Disk));
        let common = metadata.as_deref().and_then(|it| it.ancestors().nth(2)).unwrap_or(&entry);
        // For a call that is not granted git, no settings have been read yet.
        let reader = (!settings.contains_key(common)).then(|| HostGit::find(self.grant, self.user_home)).flatten();
        let own = reader.as_ref().and_then(|reader| Settings::of_file(reader, &common.join("config"), true));
        let users = reader.filter(|_| git.is_none()).and_then(|it| Settings::in_folder(&it, self.grant.workspace()));
        let all = settings.get(common).into_iter().chain([user_settings]).chain(&own).chain(&users);
        let is_kept_shut = |place: &PathBuf| git.is_some() && self.grant.gates().on(place).is_some() && common.is_dir();
        let usual = HOOK_SOURCES.iter().map(|name| top.join(name)).filter(is_kept_shut);
        all.flat_map(|settings| settings.sources(top, self.user_home)).chain(usual).collect()
    }
}

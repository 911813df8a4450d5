//! Keeps a resident's overlays and the user's files in step while it runs.
//!
//! The program is never paused. So its changes are first copied to where it cannot reach them, and only that copy is
//! judged and applied. In the other direction, each path that changes outside or whose change was refused is made in the
//! program's overlay what it is on the disk, unless a gate hides it.

mod inward;
mod outside;
mod overlay;
mod snapshot;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use outside::OutsideChanges;
use overlay::{Overlay, Stamps};
use skillcell_ambient::ScratchFolder;
use skillcell_policy::Grant;

use crate::Compartment;
use crate::changes::{self, Judgement};
use crate::git::AgreedIndexes;
use crate::view::{Layer, View};

pub(crate) struct Mirror {
    /// They are closed before the view's folders are removed.
    overlays: Vec<Overlay>,
    outside: OutsideChanges,
    /// The paths that changed outside while the program had a change of its own to them.
    contested: BTreeSet<PathBuf>,
    /// For each entry of an upper folder, the inode on the disk that it last agreed with.
    inodes: HashMap<PathBuf, u64>,
    indexes: AgreedIndexes,
    grant: Arc<Grant>,
    pub view: View,
}

/// What each overlay's upper folder holds at one moment.
#[derive(PartialEq)]
pub(crate) struct Scan(Vec<Stamps>);

/// The changes that a program had made by one moment.
pub(crate) struct Batch {
    /// For each overlay, what it held then, and the paths that differed from the batch before.
    parts: Vec<(Stamps, BTreeSet<PathBuf>)>,
    pub contested: BTreeSet<PathBuf>,
    pub indexes: AgreedIndexes,
    /// For each overlay, its layer with the copies in place of the upper folder.
    layers: Vec<Layer>,
    _copies: ScratchFolder,
}

impl Mirror {
    /// Notes what the host has put into the overlays. It comes before the program starts.
    pub fn new(view: View, grant: Arc<Grant>, mut outside: OutsideChanges) -> io::Result<Self> {
        let layers = view.layers.iter().enumerate().filter(|(_, layer)| layer.is_writable);
        let overlays = layers.map(|(index, layer)| Overlay::new(index, layer)).collect::<io::Result<_>>()?;
        // No survey has watched these, since they show only a part of their folders.
        for layer in view.layers.iter().filter(|layer| layer.is_writable && layer.is_partial()) {
            outside.look_at(layer.root.clone(), false);
        }
        let mut indexes = AgreedIndexes::default();
        view.repositories.index_paths.iter().for_each(|path| indexes.note(path, path));
        Ok(Self { overlays, outside, contested: BTreeSet::new(), inodes: HashMap::new(), indexes, grant, view })
    }

    /// Takes the root and the settings of the mounted overlay at `path`.
    pub fn connect(&mut self, path: &Path, handles: [OwnedFd; 2]) {
        let layers = &self.view.layers;
        if let Some(overlay) = self.overlays.iter_mut().rfind(|overlay| layers[overlay.layer].root == path) {
            overlay.connect(handles);
        }
    }

    /// `None` if the program has changed nothing since the last batch.
    pub fn scan(&self) -> io::Result<Option<Scan>> {
        let stamps = self.overlays.iter().map(Overlay::scan).collect::<io::Result<Vec<_>>>()?;
        let has_changed = self.overlays.iter().zip(&stamps).any(|(overlay, now)| overlay.known != *now);
        Ok(has_changed.then_some(Scan(stamps)))
    }

    /// Copies the program's changes, and judges by `grant` those that are not `withheld`. `None` if there are no changes, or if
    /// they pass a limit.
    pub fn batch(
        &mut self,
        compartment: &Compartment,
        grant: &Grant,
        withheld: &BTreeSet<PathBuf>,
    ) -> io::Result<Option<(Batch, Judgement)>> {
        let Some(Scan(scanned)) = self.scan()?.filter(|_| self.view.disk.check().is_ok()) else { return Ok(None) };
        let copies = ScratchFolder::new(self.view.folder.path(), "batch-")?;
        let (mut parts, mut layers) = (Vec::new(), Vec::new());
        for (overlay, mut stamps) in self.overlays.iter().zip(scanned) {
            let mut layer = self.view.layers[overlay.layer].clone();
            layer.upper = copies.path().join(overlay.layer.to_string());
            let paths = snapshot::copy_changes(overlay, &mut stamps, &layer)?;
            parts.push((stamps, paths));
            layers.push(layer);
        }
        let judgement = changes::judged(compartment, grant, &self.view, &layers, withheld)?;
        // A change outside is now either among the contested, or later than the versions that the judgement holds.
        self.take_in()?;
        let (contested, indexes) = (self.contested.clone(), self.indexes.clone());
        Ok(Some((Batch { parts, contested, indexes, layers, _copies: copies }, judgement)))
    }

    /// Notes that the changes at `made` have reached the disk, and takes the batch's others out of the program's sight.
    pub fn conclude(&mut self, batch: Batch, made: &[PathBuf]) -> io::Result<()> {
        let made: BTreeSet<_> = made.iter().collect();
        self.outside.read()?;
        // Whoever has changed a path since it was made is among the same news as we are.
        let mut changed_since = Vec::new();
        for ((overlay, (stamps, paths)), copy) in self.overlays.iter_mut().zip(batch.parts).zip(&batch.layers) {
            let layer = &self.view.layers[overlay.layer];
            for path in paths {
                overlay.note(&path, stamps.get(&path).copied());
                if !made.contains(&path) {
                    self.indexes.note_refusal(&path);
                    self.outside.look_at(path, false);
                    continue;
                }
                self.inodes.extend(path.symlink_metadata().map(|real| (path.clone(), real.ino())));
                self.indexes.note(&path, &copy.draft(&path));
                if !layer.has_stand_in(&path) && !snapshot::is_like(&copy.draft(&path), &path) {
                    changed_since.push(path);
                } else if layer.is_partial() {
                    inward::renew_lower_copy(layer, &path)?;
                }
            }
        }
        for path in made {
            self.contested.remove(path);
            self.outside.pass_over(path)?;
        }
        changed_since.into_iter().for_each(|path| self.outside.look_at(path, true));
        self.take_in()
    }

    /// Whether [`Self::take_in`] has anything to do.
    pub fn is_behind(&self) -> bool {
        self.outside.has_news()
    }

    /// Shows the program what has changed outside. An error means that it may see what a gate hides, and has to be killed.
    pub fn take_in(&mut self) -> io::Result<()> {
        self.outside.read()?;
        if self.outside.take_has_new_names() {
            self.overlays.iter().try_for_each(Overlay::forget_names)?;
        }
        while let Some((path, has_changed)) = self.outside.next_path() {
            self.bring_in(&path, has_changed)?;
        }
        Ok(())
    }
}

//! Undoes or redoes one step. Each is journalled before it is made, so a kill at any point loses nothing.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use skillcell_ambient::{is_rewritten_in_place, new_id};
use skillcell_policy::Effect;

use super::history::{OpenRecord, spare_name};
use super::journal::Line;
use super::kept::{Keeping, Kept};
use super::mark::holds;
use super::recover::exists;
use super::step::{Step, StepKind};

/// How steps are exchanged.
#[derive(Clone, Copy)]
pub(super) struct Manner {
    /// Whether a path that has changed since is exchanged too.
    pub(super) force: bool,
    /// Whether what is at each path is kept, so that the exchange can be reversed.
    pub(super) keeps: bool,
}

fn refuse<T>(why: &str) -> io::Result<T> {
    Err(io::Error::other(why))
}

fn changed_since<T>(step: &Step) -> io::Result<T> {
    let command = if step.is_undone { "redo" } else { "undo" };
    refuse(&format!("it has changed since (`skillcell {command} --force` restores it anyway)"))
}

impl OpenRecord {
    /// Undoes the step at `index` if it is in force, and else redoes it.
    pub(super) fn exchange(&mut self, index: usize, manner: Manner) -> io::Result<()> {
        let _lock = self.history.lock_files().map_err(io::Error::other)?;
        let step = self.writer.journal.steps[index].clone();
        for parent in step.effect.paths().into_iter().filter_map(Path::parent) {
            if parent.canonicalize().ok().as_deref() != Some(parent) {
                return refuse("its folder has been moved, removed or replaced by a link");
            }
        }
        match (&step.kind, &step.effect) {
            (StepKind::Append { length, added }, _) => self.exchange_append(index, &step, *length, added, manner),
            (StepKind::Mode { other }, _) => self.exchange_mode(index, &step, *other, manner),
            (StepKind::Move { moved }, Effect::Move { from, to }) => {
                let (source, target) = if step.is_undone { (from, to) } else { (to, from) };
                let is_as_left = holds(source, moved.as_ref())? && (!step.is_undone || holds(to, step.mark.as_ref())?);
                if !is_as_left && !manner.force {
                    return changed_since(&step);
                }
                if !exists(source) {
                    return refuse(&format!("nothing is at {} any more", source.display()));
                }
                if !step.is_undone && exists(from) {
                    return refuse(&format!("something else is at {} now; move that away first", from.display()));
                }
                let kept = if step.is_undone { self.keep(to, manner)? } else { Kept::Nothing };
                let (mark, mode) = (step.kept.mark(&self.name.folder)?, step.kept.mode());
                let next = Step { is_undone: !step.is_undone, kept, mark, mode, ..step.clone() };
                self.journalled(index, next, |folder, spare_name| {
                    fs::rename(source, target)?;
                    if step.is_undone { Ok(()) } else { step.kept.put_back(to, folder, mode, spare_name) }
                })
            }
            _ => self.exchange_entry(index, &step, manner),
        }
    }

    fn exchange_entry(&mut self, index: usize, step: &Step, manner: Manner) -> io::Result<()> {
        let (path, mark) = (step.path(), step.kept.mark(&self.name.folder)?);
        // A path that already is as the exchange would leave it is no obstacle, such as a folder that was made again.
        if !manner.force && !holds(path, step.mark.as_ref())? && !holds(path, mark.as_ref())? {
            return changed_since(step);
        }
        let present = path.symlink_metadata().ok().filter(|found| found.is_file()).map(|found| found.mode() & 0o777);
        let users_choice = present.filter(|&present| step.mode.is_some_and(|left| left != present));
        let mode = step.kept.mode().map(|kept| users_choice.unwrap_or(kept));
        let kept = self.keep(path, manner)?;
        let next = Step { is_undone: !step.is_undone, kept, mark, mode, kind: StepKind::Exchange, ..step.clone() };
        self.journalled(index, next, |folder, spare_name| step.kept.put_back(path, folder, mode, spare_name))
    }

    fn exchange_mode(&mut self, index: usize, step: &Step, other: u32, manner: Manner) -> io::Result<()> {
        let found = step.path().symlink_metadata()?;
        let present = found.mode() & 0o7777;
        if found.is_symlink() || (!manner.force && Some(present) != step.mode && present != other) {
            return changed_since(step);
        }
        let kind = StepKind::Mode { other: present };
        let next = Step { is_undone: !step.is_undone, mode: Some(other), kind, ..step.clone() };
        self.journalled(index, next, |_, _| fs::set_permissions(step.path(), Permissions::from_mode(other)))
    }

    fn exchange_append(
        &mut self,
        index: usize,
        step: &Step,
        length: u64,
        added: &str,
        manner: Manner,
    ) -> io::Result<()> {
        let (path, mut added) = (step.path(), File::open(self.name.folder.join(added))?);
        let Some(found) = path.symlink_metadata().ok().filter(|found| found.is_file()) else {
            return self.force_append(index, step, None, manner);
        };
        let mut file = File::options().read(true).append(true).open(path)?;
        let (grown, whole) = (found.len().saturating_sub(length), added.metadata()?.len());
        file.seek(SeekFrom::Start(length))?;
        let has_own_bytes = found.len() >= length && are_equal(&mut file, &mut added, grown.min(whole))?;
        if !has_own_bytes || grown > whole {
            return self.force_append(index, step, has_own_bytes.then_some(length), manner);
        }
        // Either can be done again from any point, so the journal may come after. On a full disk, that makes room for it.
        if step.is_undone { io::copy(&mut added, &mut file).map(drop) } else { file.set_len(length) }?;
        self.journalled(index, Step { is_undone: !step.is_undone, ..step.clone() }, |_, _| Ok(()))
    }

    /// Forces the undoing of an append to a file that has changed since. `length` is its earlier length, if the
    /// appended bytes are still in their place.
    fn force_append(&mut self, index: usize, step: &Step, length: Option<u64>, manner: Manner) -> io::Result<()> {
        let kept = match (&step.kept, length) {
            _ if step.is_undone => return refuse("it has changed since, so what was appended no longer has its place"),
            _ if !manner.force => return changed_since(step),
            (Kept::File { .. }, _) => step.kept.clone(),
            (_, Some(length)) => {
                let (copy, found) = (new_id(), step.path().metadata()?);
                let mut start = File::open(step.path())?.take(length);
                io::copy(&mut start, &mut File::create_new(self.name.folder.join(&copy))?)?;
                Kept::File { copy, mode: found.mode() & 0o777, owner: (found.uid(), found.gid()), is_original: false }
            }
            _ => return refuse("it has been rewritten since, and only what was appended to it was kept"),
        };
        self.exchange_entry(index, &Step { mode: kept.mode(), kept, ..step.clone() }, manner)
    }

    fn keep(&self, path: &Path, manner: Manner) -> io::Result<Kept> {
        if !manner.keeps {
            return Ok(Kept::Lost);
        }
        // A file that cannot be replaced by another is rewritten in place, and a second name would be rewritten with it.
        let parent = File::open(path.parent().unwrap_or(path))?;
        let can_link = !is_rewritten_in_place(parent.as_fd(), path.file_name().unwrap_or_default());
        match Kept::keep(path, &self.name.folder, Keeping { can_link, prefers_link: false, room: u64::MAX })? {
            Kept::Lost => refuse("what is there now is not a kind of file that can be kept"),
            kept => Ok(kept),
        }
    }

    /// `make` is given the record's folder and the spare name.
    fn journalled(
        &mut self,
        index: usize,
        next: Step,
        make: impl FnOnce(&Path, &str) -> io::Result<()>,
    ) -> io::Result<()> {
        self.writer.write(Line::Begin(vec![(index, next)]))?;
        match make(&self.name.folder, &spare_name(&self.name.call)) {
            Ok(()) => self.end_change(true),
            Err(error) => self.recover().and(Err(error)),
        }
    }
}

/// Whether the next `length` bytes of two files are the same.
fn are_equal(first: &mut File, second: &mut File, mut length: u64) -> io::Result<bool> {
    while length > 0 {
        let mut chunks = [(); 2].map(|()| vec![0; length.min(1 << 16) as usize]);
        first.read_exact(&mut chunks[0]).and_then(|()| second.read_exact(&mut chunks[1]))?;
        if chunks[0] != chunks[1] {
            return Ok(false);
        }
        length -= chunks[0].len() as u64;
    }
    Ok(true)
}

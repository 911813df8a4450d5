//! Keeps what a call is about to replace.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use skillcell_format::SkillName;
use skillcell_library::durable;
use skillcell_policy::Effect;

use super::journal::{self, Earlier, Line, Marks, Step, move_entries};
use super::mark::{HASHED_BYTES, glance, mark};
use super::{History, now};
use crate::Error;

/// The journal of a running call. It touches the disk only once the call changes a file.
pub(crate) struct Keeper {
    history: History,
    skill: SkillName,
    /// The session's name and the call's.
    name: String,
    open: Option<(PathBuf, File)>,
    copies: u64,
    copied_bytes: u64,
    /// What the last step replaces, until it is confirmed.
    pending: Option<Earlier>,
    /// The paths changed so far, under their present names.
    changed: BTreeMap<PathBuf, Left>,
    /// Files whose earlier content could not be kept.
    not_kept: Vec<PathBuf>,
}

/// How the guest left a path.
struct Left {
    glance: Option<String>,
    /// Whether the guest wrote it, and what it replaced was kept.
    is_own: bool,
}

impl Keeper {
    pub(crate) fn new(history: History, skill: SkillName, session: &str, call: &str) -> Self {
        let name = format!("{session}-{call}");
        Self {
            history,
            skill,
            name,
            open: None,
            copies: 0,
            copied_bytes: 0,
            pending: None,
            changed: BTreeMap::new(),
            not_kept: Vec::new(),
        }
    }

    /// Keeps what `effect` will replace.
    pub(crate) fn before(&mut self, effect: &Effect) -> io::Result<()> {
        let Some(path) = replaced_path(effect) else {
            return Ok(());
        };
        self.drop_pending()?;
        let before = self.keep(path)?;
        self.write(&Line::Step(Step { effect: effect.clone(), before: before.clone() }))?;
        self.pending = Some(before);
        Ok(())
    }

    /// Confirms the last step.
    pub(crate) fn after(&mut self, effect: &Effect) {
        let Some(path) = replaced_path(effect) else {
            return;
        };
        let is_kept = self.pending.take() != Some(Earlier::NotKept);
        self.not_kept.extend((!is_kept).then(|| path.to_owned()));
        self.changed.insert(
            path.to_owned(),
            Left { glance: glance(path), is_own: is_kept && matches!(effect, Effect::Write { .. }) },
        );
        if let Effect::Move { from, to } = effect {
            move_entries(&mut self.changed, from, to);
            self.changed.insert(from.clone(), Left { glance: None, is_own: false });
        }
    }

    /// Notes that the guest is done with a file for now. Any later change to it is someone else's.
    pub(crate) fn settle(&mut self, path: &Path) {
        if let Some(left) = self.changed.get_mut(path) {
            left.glance = glance(path);
        }
    }

    /// Notes how the call left each path, and prunes older calls. Returns the files that cannot be restored.
    pub(crate) fn finish(&mut self) -> Result<Vec<PathBuf>, Error> {
        let Some(folder) = self.open.as_ref().map(|(folder, _)| folder.clone()) else {
            return Ok(Vec::new());
        };
        if self.changed.is_empty() {
            durable::remove(&folder)?;
            return Ok(Vec::new());
        }
        let mut room = HASHED_BYTES;
        let mark = |(path, left): (&PathBuf, &Left)| {
            let hashed = (glance(path) == left.glance).then(|| mark(path, &mut room).ok()?).flatten();
            Some((path.clone(), hashed.or_else(|| left.glance.clone())?))
        };
        let marks: Marks = self.changed.iter().filter_map(mark).collect();
        let ended = self.drop_pending().and_then(|()| self.write(&Line::End(marks)));
        let sized = || fs::rename(&folder, format!("{}-{}", folder.display(), size(&folder)));
        ended.and_then(|()| sized()).map_err(skillcell_library::Error::at(&folder))?;
        self.open = None;
        self.history.prune()?;
        Ok(std::mem::take(&mut self.not_kept))
    }

    fn keep(&mut self, path: &Path) -> io::Result<Earlier> {
        let found = match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Earlier::Absent),
            found => found?,
        };
        let mode = found.mode() & 0o777;
        if found.is_dir() {
            return Ok(Earlier::Folder { mode });
        }
        if found.is_symlink() {
            return Ok(Earlier::Link { target: fs::read_link(path)? });
        }
        if self.changed.get(path).is_some_and(|left| left.is_own && left.glance == glance(path)) {
            return Ok(Earlier::Own { mode });
        }
        if !found.is_file() || self.copied_bytes.saturating_add(found.len()) > self.history.bounds.call.0 {
            return Ok(Earlier::NotKept);
        }
        self.copies += 1;
        let copy = self.copies.to_string();
        self.copied_bytes += io::copy(&mut File::open(path)?, &mut File::create_new(self.open()?.0.join(&copy))?)?;
        Ok(Earlier::File { copy, mode, owner: (found.uid(), found.gid()) })
    }

    fn drop_pending(&mut self) -> io::Result<()> {
        let Some(unused) = self.pending.take() else {
            return Ok(());
        };
        self.write(&Line::Failed)?;
        if let Earlier::File { copy, .. } = unused {
            let copy = self.open()?.0.join(copy);
            self.copied_bytes -= copy.metadata()?.len();
            fs::remove_file(copy)?;
        }
        Ok(())
    }

    fn write(&mut self, line: &Line) -> io::Result<()> {
        let file = &mut self.open()?.1;
        let length = file.metadata()?.len();
        // Half a line, on a full disk, would spoil the lines after it.
        file.write_all(&line.encode()?).inspect_err(|_| drop(file.set_len(length)))
    }

    fn open(&mut self) -> io::Result<&mut (PathBuf, File)> {
        match &mut self.open {
            Some(open) => Ok(open),
            closed => {
                durable::create_private_folder(&self.history.root).map_err(io::Error::other)?;
                // It gets its name only once it has a journal.
                let draft = tempfile::TempDir::new_in(&self.history.root)?;
                let mut file = File::options().create_new(true).append(true).open(draft.path().join(journal::FILE))?;
                file.lock()?;
                file.write_all(&Line::Start { version: durable::VERSION, skill: self.skill.clone() }.encode()?)?;
                let folder = self.history.root.join(format!("{:020}-{}", now(), self.name));
                fs::rename(draft.path(), &folder)?;
                Ok(closed.insert((folder, file)))
            }
        }
    }
}

/// The path whose content an effect replaces, if it can be undone.
pub(super) fn replaced_path(effect: &Effect) -> Option<&Path> {
    match effect {
        Effect::Write { path }
        | Effect::CreateFolder { path }
        | Effect::Delete { path }
        | Effect::Move { to: path, .. } => Some(path),
        _ => None,
    }
}

pub(super) fn size(folder: &Path) -> u64 {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| Some(entry.ok()?.metadata().ok()?.len())).sum()
}

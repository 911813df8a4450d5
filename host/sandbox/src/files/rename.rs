//! Renames a file or folder. Moving a folder moves all that is in it, so all of that is checked, under
//! its old name and its new.

use std::path::{Component, Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use skillcell_engine::Meter;
use skillcell_policy::{Effect, FileChange};
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::{FsError, FsResult};

use super::mode::ModeBounds;
use super::resolve::{Found, Intent, MAX_DEPTH, Place};
use super::stage::{OnDisk, Staged};
use super::{Files, Zone};

const AIMS_ELSEWHERE: &str = "a link that is moved can point elsewhere, and skills may not make links";
const ONLY_CASE_DIFFERS: &str = "this disk takes both spellings for one name; move it to another name first";

impl Files {
    pub(super) async fn rename(&mut self, from: (&Path, &str), to: (&Path, &str)) -> FsResult<()> {
        let names = Path::new(from.1).file_name().zip(Path::new(to.1).file_name());
        let is_new_name = names.is_some_and(|(old, new)| old != new);
        let from = self.resolve(from.0, from.1, false, Intent::Write)?;
        let to = self.resolve(to.0, to.1, false, Intent::Write)?;
        if !from.exists() {
            return Err(ErrorCode::NoEntry.into());
        }
        let [of_source, of_target] = [self.check_write(&from)?, self.check_write(&to)?];
        self.check_detachable(&from, "move")?;
        self.check_detachable(&to, "replace")?;
        match &from.found {
            Found::Entry(found) if found.is_symlink() => return Err(self.forbid("move", &from.path, AIMS_ELSEWHERE)),
            _ if from.zone != to.zone => return Err(ErrorCode::CrossDevice.into()),
            _ if to.must_be_folder && !from.is_folder() => return Err(ErrorCode::NotDirectory.into()),
            _ if from.path == to.path && is_new_name => return Err(self.forbid("move", &from.path, ONLY_CASE_DIFFERS)),
            _ if from.path == to.path => return Ok(()),
            _ => {}
        }
        self.watch.spend(Meter::Files, 1).map_err(FsError::trap)?;
        let saved = self.saved_mode(&from, &to);
        if self.move_draft(&from, &to, &of_target, saved) {
            return Ok(());
        }
        if from.zone == Zone::Host {
            self.write_back_open_files(&from.path)?;
        }
        self.commit(&from.path).await?;
        self.commit(&to.path).await?;
        if to.zone == Zone::Host && to.exists() {
            self.commit_approved_drafts().await?;
        }
        let mut runs_later = [of_source, of_target].concat();
        if from.is_folder() {
            self.check_contents(&from, &to, &mut runs_later).await?;
        }

        let (source, target) = (from.folder()?, to.folder()?);
        let rename = || source.rename(&from.name, target, &to.name);
        if from.zone != Zone::Host {
            rename()?;
            self.note_move(&from, &to, None);
            return Ok(());
        }
        let effect = Effect::Move { from: from.path.clone(), to: to.path.clone() };
        if self.is_asked(from.zone, &effect, &runs_later) && self.stage.lock().is_being_written(&from.path) {
            return Err(self.forbid(
                "move",
                &from.path,
                "it is still open for writing, so its content cannot be approved",
            ));
        }
        self.announce_effect(&effect, &runs_later).await?;
        let _lock = self.lock_files()?;
        self.check_unchanged(&to)?;
        let own_mode = source.symlink_metadata(&from.name)?.permissions();
        if let Some((mode, _)) = saved {
            self.pass_on_attributes(&from, &to, mode)?;
        }
        self.make_change(FileChange::Entry(&effect), rename).inspect_err(|_| {
            saved.and_then(|_| source.set_permissions(&from.name, own_mode).ok());
        })?;
        self.forget_reads(&from.path);
        self.forget_reads(&to.path);
        self.note_move(&from, &to, saved);
        self.watch.hook.after(&effect);
        Ok(())
    }

    /// For a person who is asked, saving by way of a temporary file is one write of the file saved. Returns whether
    /// this rename was that.
    fn move_draft(&self, from: &Place, to: &Place, runs_later: &[PathBuf], saved: Option<(u32, ModeBounds)>) -> bool {
        let mut stage = self.stage.lock();
        let replaces = stage.on_disk(to);
        let is_draft = stage.awaits_approval(&from.path) && stage.on_disk(from) == OnDisk::Nothing;
        let Some(mut moved) =
            (is_draft && replaces != OnDisk::Other).then(|| stage.changes.remove(&from.path)).flatten()
        else {
            return false;
        };
        if let Some((draft, (mode, _))) = moved.draft.as_mut().zip(saved) {
            (draft.mode, draft.is_mode_chosen) = (mode, true);
        }
        stage.changes.insert(to.path.clone(), Staged { replaces, runs_later: runs_later.to_vec(), ..moved });
        drop(stage);
        self.note_move(from, to, saved);
        true
    }

    fn note_move(&self, from: &Place, to: &Place, saved: Option<(u32, ModeBounds)>) {
        let mut stage = self.stage.lock();
        stage.forget(&to.path);
        stage.follow_move(&from.path, &to.path);
        stage.modes.extend(saved.map(|(_, bounds)| (to.path.clone(), bounds)));
    }

    async fn check_contents(&self, from: &Place, to: &Place, runs_later: &mut Vec<PathBuf>) -> FsResult<()> {
        let grant = &self.watch.grant;
        let list = |folder: Dir, inner: PathBuf| FsResult::Ok((folder.entries()?, folder, inner));
        let mut levels = vec![list(from.folder()?.open_dir_nofollow(&from.name)?, PathBuf::new())?];
        while let Some((entries, folder, inner)) = levels.last_mut() {
            let Some(entry) = entries.next().transpose()? else {
                levels.pop();
                continue;
            };
            let (name, inner) = (entry.file_name(), inner.join(entry.file_name()));
            let roots = [&from.path, &to.path].into_iter().chain(&from.aliases).chain(&to.aliases);
            for path in roots.filter(|_| from.zone == Zone::Host).map(|root| root.join(&inner)) {
                grant.check_write_gates(&path).map_err(|denial| self.refuse(denial, ErrorCode::Access))?;
                if grant.runs_later(&path) && !runs_later.iter().any(|known| path.starts_with(known)) {
                    runs_later.push(path);
                }
            }
            let found = folder.symlink_metadata(&name)?;
            if found.is_symlink() && climbs_out(&inner, &folder.read_link_contents(&name)?) {
                return Err(self.forbid("move", &from.path.join(inner), AIMS_ELSEWHERE));
            }
            if found.is_dir() {
                let below = list(folder.open_dir_nofollow(&name)?, inner)?;
                // Otherwise moves could nest folders deeper than anything can walk or remove.
                if to.path.iter().count() + levels.len() > MAX_DEPTH {
                    return Err(ErrorCode::NameTooLong.into());
                }
                levels.push(below);
            }
            // A large folder must not outlast the time-out.
            tokio::task::consume_budget().await;
        }
        Ok(())
    }
}

/// Whether a link at `inner`, within the moved folder, may reach above that folder.
fn climbs_out(inner: &Path, target: &Path) -> bool {
    let climbs = target.components().filter(|part| *part == Component::ParentDir).count();
    // A `..` after a name starts from wherever that name leads, if it is a link.
    let climbs_from_name = target
        .components()
        .skip_while(|part| !matches!(part, Component::Normal(_)))
        .any(|part| part == Component::ParentDir);
    target.is_relative() && (climbs_from_name || climbs >= inner.components().count())
}

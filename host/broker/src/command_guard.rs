//! The runs-later gate for native commands: when it applies, and asking about what a command changed behind it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use skillcell_format::sha256;
use skillcell_library::{Home, durable};
use skillcell_native::{Held, HeldChange};
use skillcell_policy::{Denial, Effect, Reason, Scope, Target};

use crate::{Broker, Question, Result, Session, diff, own_name};

/// The folder in the state that holds each command's guard.
const HELD: &str = "held";
/// How long the changes that got no yes are kept.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
/// A new folder with more files than this is described by their number.
const MAX_SHOWN_FILES: usize = 100;
/// A denial names this many changes, and counts the rest.
const MAX_NAMED_CHANGES: usize = 50;

impl Session {
    /// The runs-later paths that the user has opened to commands for the rest of the session.
    pub(crate) fn opened_to_commands(&self) -> Vec<PathBuf> {
        let history = self.state.history.lock();
        let targets = history.targets.get(own_name().as_str()).into_iter().flatten();
        targets.filter_map(|target| if let Target::Write(path) = target { Some(path.clone()) } else { None }).collect()
    }

    /// Asks before `command` runs whether it may change anything at or below `path`.
    pub(crate) async fn ask_to_open(&self, command: &Effect, path: &Path) -> Result<(), Denial> {
        let diff = format!("This is for: {command}\nThe command may change anything at or below this path.");
        self.ask_about_runs_later(&[Effect::Write { path: path.to_owned() }], diff, String::new(), true).await
    }

    /// Asks whether the changes that a command made may go into the workspace.
    pub(crate) async fn ask_to_apply(&self, held: &Held) -> Result<(), Denial> {
        let effects = effects_of(held);
        let (diff, fingerprint) = self.approver.as_ref().map(|_| self.describe(held)).unwrap_or_default();
        self.ask_about_runs_later(&effects, diff, fingerprint, false).await
    }

    async fn ask_about_runs_later(
        &self,
        effects: &[Effect],
        diff: String,
        fingerprint: String,
        can_be_redone: bool,
    ) -> Result<(), Denial> {
        // A move is shown for what it explains. The gated paths in it have effects of their own.
        let gated = effects.iter().filter(|effect| !matches!(effect, Effect::Move { .. }));
        let paths: Vec<_> = gated.flat_map(Effect::paths).collect();
        let ([effect, along @ ..], Some(first)) = (effects, paths.first()) else {
            return Ok(());
        };
        let (name, reason) = (own_name(), Reason::CommandChanges(first.to_path_buf()));
        let _asking = self.state.asking.lock().await;
        let question =
            Question { along, diff: Some(diff), fingerprint, can_be_redone, ..Question::new(&name, effect, &reason) };
        let scope = self.ask(question).await.map_err(|refusal| self.denial(effects, refusal.rule(&reason)))?;
        if scope == Scope::Target {
            let targets = paths.iter().map(|path| Target::Write(path.to_path_buf()));
            self.state.history.lock().targets.entry(name.to_string()).or_default().extend(targets);
        }
        Ok(())
    }

    /// The denial of all of a command's held changes.
    pub(crate) fn denial_of(&self, held: &Held, rule: String) -> Denial {
        self.denial(&effects_of(held), rule)
    }

    fn denial(&self, effects: &[Effect], rule: String) -> Denial {
        let mut attempts: Vec<_> = effects.iter().take(MAX_NAMED_CHANGES).map(Effect::to_string).collect();
        attempts.extend((effects.len() > attempts.len()).then(|| format!("{} more", effects.len() - attempts.len())));
        let denial = Denial { skill: own_name().to_string(), attempt: attempts.join(", "), rule, remedy: None };
        self.state.redactor.denial(denial)
    }

    /// The diff of each held file, and a digest of them all, shown or not.
    fn describe(&self, held: &Held) -> (String, String) {
        let (mut shown, mut digests) = (Vec::new(), String::new());
        for HeldChange { path, made } in &held.changes {
            let Some(made) = made else { continue };
            let files = files_at(path, made);
            let is_shown = files.len() <= MAX_SHOWN_FILES;
            shown.extend(
                (!is_shown).then(|| format!("+++ {path:?}\nIt holds {} files, too many to show.", files.len())),
            );
            for (path, draft) in files {
                let (effect, target) = (Effect::Write { path: path.clone() }, draft.read_link().ok());
                let link = target.map(|target| format!("It is a link to {target:?}."));
                digests += &diff::fingerprint(&effect, Some(&draft), link.as_deref(), &[]);
                if is_shown {
                    let diff = || diff::of(&effect, Some(&draft)).filter(|_| !self.state.gates.hides(&path));
                    shown.push(format!("+++ {path:?}\n{}", link.or_else(diff).unwrap_or_default().trim_end()));
                }
            }
        }
        (shown.join("\n"), sha256(digests.as_bytes()))
    }
}

/// Makes the folder for one command's guard, and removes those that have had their time.
pub(crate) fn guard_folder(home: &Home, session: &Session, call: &str) -> Result<PathBuf> {
    let root = home.state.join(HELD);
    for old in durable::names(&root)?.iter().map(|name| root.join(name)) {
        let age = old.metadata().and_then(|found| found.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) && !Held::is_kept_for_good(&old) {
            durable::remove(&old).ok();
        }
    }
    let folder = root.join(format!("{}-{call}", session.id()));
    durable::create_private_folder(&folder)?;
    Ok(folder)
}

impl Broker {
    /// Takes out of the workspace the runs-later changes of each of the session's commands that a crash cut off.
    /// No command of the session may be running.
    pub fn recover_commands(&self, session: &Session) -> Result<Vec<Denial>> {
        let (root, prefix, mut denials) = (self.home.state.join(HELD), format!("{}-", session.id()), Vec::new());
        for name in durable::names(&root)? {
            let Some(call) = name.strip_prefix(&prefix) else { continue };
            let held = Held::recover(&root.join(&name), session.workspace(), &session.state.gates);
            if let Some(held) = held? {
                let rule = "a crash cut the command off before anyone could be asked".to_owned();
                let denial = taken_back(session.denial_of(&held, rule), &held);
                self.audit.append(&own_name(), Some(session.id()), Some(call), denial.clone().into())?;
                denials.push(denial);
            }
        }
        Ok(denials)
    }
}

/// Adds to a denial what became of the changes.
pub(crate) fn taken_back(denial: Denial, held: &Held) -> Denial {
    let (rule, folder) = (&denial.rule, held.folder().display());
    let time = if Held::is_kept_for_good(held.folder()) { "until you delete them" } else { "for a week" };
    Denial { rule: format!("{rule}; those changes were taken back, and are kept {time} in {folder}"), ..denial }
}

/// The held changes, and then the moves that were taken back with them.
fn effects_of(held: &Held) -> Vec<Effect> {
    let moves = held.moves().into_iter().map(|(from, to)| Effect::Move { from: from.to_owned(), to: to.to_owned() });
    held.changes.iter().map(effect_of).chain(moves).collect()
}

fn effect_of(HeldChange { path, made }: &HeldChange) -> Effect {
    let path = path.clone();
    match made {
        None => Effect::Delete { path },
        Some(made) if is_folder(made) => Effect::CreateFolder { path },
        Some(_) => Effect::Write { path },
    }
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Each file and link at or below `made`, in order, as the path that it would get and the path that it has.
fn files_at(path: &Path, made: &Path) -> Vec<(PathBuf, PathBuf)> {
    let (mut files, mut ahead) = (Vec::new(), vec![(path.to_owned(), made.to_owned())]);
    while let Some((path, made)) = ahead.pop() {
        if is_folder(&made) {
            let entries = made.read_dir().into_iter().flatten().flatten();
            ahead.extend(entries.map(|entry| (path.join(entry.file_name()), entry.path())));
        } else {
            files.push((path, made));
        }
    }
    files.sort();
    files
}

//! The steps of one command, from the first survey to its effects.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, io};

use skillcell_policy::{Gate, Redactor};

use crate::environment::{self, Environment};
use crate::git::{self, Git, Settings};
use crate::process::{Bounds, Process};
use crate::rules::{Access, Rules};
use crate::runs_later::{Baseline, Heartbeat};
use crate::scratch::Scratch;
use crate::set_aside::Sweep;
use crate::survey::Survey;
use crate::{Command, Confinement, End, Error, Held, Ran, effects};

/// A checked [`Command`] that owns its parts.
pub(crate) struct Job {
    pub argv: Vec<String>,
    pub workspace: PathBuf,
    pub folder: PathBuf,
    pub rules: Rules,
    pub user_home: Option<PathBuf>,
    pub network: bool,
    pub readable: Vec<PathBuf>,
    pub scratch: Scratch,
    pub environment: Environment,
    /// What the user has git ignore in every repository.
    pub ignored: Vec<u8>,
    /// The folder and the allowed paths of its guard, if it has one.
    guard: Option<(PathBuf, Vec<PathBuf>)>,
    confinement: Confinement,
    timeout: Duration,
    max_output: usize,
    redactor: Arc<Redactor>,
    stop: Arc<AtomicBool>,
}

/// The settings of each repository in the workspace, by its work tree.
pub(crate) type Repositories = BTreeMap<PathBuf, Settings>;

impl Job {
    pub fn new(command: &Command, confinement: &Confinement, stop: Arc<AtomicBool>) -> Result<Self, Error> {
        if command.argv.first().is_none_or(String::is_empty) || command.argv.iter().any(|word| word.contains('\0')) {
            return Err(Error::Argv);
        }
        let folder = working_folder(command)?;
        let scratch = Scratch::new()?;
        let mut rules = Rules::new(command.gates, command.workspace);
        rules.close(Gate::OwnState, scratch.root());
        // One in the workspace is visible already, and a command could turn it into a link to anywhere.
        let is_outside = |folder: &&PathBuf| {
            let is_inside = |part: &Path| part.canonicalize().is_ok_and(|part| part.starts_with(command.workspace));
            folder.is_absolute() && folder.exists() && !folder.ancestors().any(is_inside)
        };
        let mut environment = environment::scrubbed(command.pass_env, &scratch);
        // `__pycache__` runs later, so each run of Python would otherwise end in a question.
        environment.extend(command.guard.map(|_| ("PYTHONDONTWRITEBYTECODE".into(), "1".into())));
        Ok(Self {
            argv: command.argv.to_vec(),
            workspace: command.workspace.to_owned(),
            folder,
            rules,
            user_home: command.user_home.map(Path::to_owned),
            network: command.network,
            readable: command.readable.iter().filter(is_outside).cloned().collect(),
            environment,
            scratch,
            ignored: Vec::new(),
            guard: command.guard.map(|guard| (guard.folder.to_owned(), guard.allowed.to_vec())),
            confinement: confinement.clone(),
            timeout: command.timeout,
            max_output: command.max_output,
            redactor: command.redactor.clone(),
            stop,
        })
    }

    pub fn run(mut self) -> Result<Ran, Error> {
        let user_home = self.user_home.clone();
        let git = Git::find(&self.workspace, user_home.as_deref());
        let user_settings = git.settings_in(&self.folder).unwrap_or_default();
        fs::write(self.scratch.home().join(".gitconfig"), user_settings.for_home())?;
        if let Some(home) = &user_home {
            self.scratch.link_into_home(home, &self.readable)?;
            let file = user_settings.ignore_file(home).canonicalize().ok();
            let file = file.filter(|file| file.is_file() && self.rules.by_name(file) < Access::Hidden);
            self.ignored = file.and_then(|file| fs::read(file).ok()).unwrap_or_default();
        }
        let (mut before, repositories) = self.survey(&git, &user_settings)?;
        let (baseline, locked) = self.take_baseline(&mut before)?;
        effects::let_the_clock_pass(&before);
        let _heartbeat = baseline.as_ref().map(Heartbeat::start).transpose()?;

        let finished = match &self.confinement {
            _ if self.stop.load(Ordering::Relaxed) => Ok((End::Cancelled, String::new())),
            #[cfg(target_os = "linux")]
            Confinement::Bubblewrap(bwrap) => crate::bubblewrap::run(bwrap, &self, &before, &repositories),
            #[cfg(not(target_os = "linux"))]
            Confinement::Bubblewrap(_) => Err(Error::Confine("bubblewrap works only on Linux".into())),
            Confinement::Unavailable(_) => self.run_unconfined(),
        };

        // The command may have added a work tree, which takes its hooks from a folder of its own.
        self.close_git_sources(Vec::new(), &repositories, &user_settings);
        let was_confined = matches!(self.confinement, Confinement::Bubblewrap(_));
        let mut has_lost_worktree = false;
        for main in repositories.keys() {
            has_lost_worktree |= git::forget_vanished_worktrees(main, &before);
        }
        // Also after an error, which may have come once the program had started.
        let sweep = Sweep { workspace: &self.workspace, before: &before, rules: &self.rules, git: &git, was_confined };
        let (after, set_aside) = match sweep.run() {
            Ok((after, set_aside)) => (after, Ok(set_aside)),
            Err(error) => (Survey::stamped(&self.workspace, &self.rules)?, Err(error)),
        };
        let mut effects = effects::between(&before, &after);
        let take = |baseline| Held::take(baseline, (&before, &after), self.rules.gates(), &mut effects);
        let (held, mut set_aside) = (baseline.map_or(Ok(None), take)?, set_aside?);
        if let Some(held) = held.as_ref().filter(|held| held.has_moves()) {
            // What went back may hold what the command wrote, at paths that were not swept.
            let (left, more) = sweep.run()?;
            set_aside.extend(more);
            effects = held.without_copies(effects::between(&before, &left));
        }
        let (end, output) = finished?;
        Ok(Ran { end, output, effects, set_aside, held, locked, has_lost_worktree })
    }

    /// Copies the runs-later files for the guard, and closes and returns the paths that could not be copied.
    fn take_baseline(&mut self, before: &mut Survey) -> io::Result<(Option<Baseline>, Vec<PathBuf>)> {
        let Some((folder, allowed)) = &self.guard else {
            return Ok((None, Vec::new()));
        };
        let (baseline, locked) = Baseline::take(folder, allowed, before, self.rules.gates())?;
        if !locked.is_empty() {
            locked.iter().for_each(|path| self.rules.close(Gate::ReadOnly, path));
            *before = Survey::stamped(&self.workspace, &self.rules)?;
        }
        Ok((Some(baseline), locked))
    }

    pub fn bounds(&self) -> Bounds<'_> {
        Bounds { timeout: self.timeout, max_output: self.max_output, redactor: &self.redactor, stop: &self.stop }
    }

    /// Surveys the workspace, and closes the ungated places in it that git takes hooks or settings from.
    fn survey(&mut self, git: &Git, user_settings: &Settings) -> io::Result<(Survey, Repositories)> {
        let survey = Survey::stamped(&self.workspace, &self.rules)?;
        let repositories: Repositories = git::repositories(&survey)
            .take_while(|_| !self.stop.load(Ordering::Relaxed))
            .map(|entry| (survey.0[entry.parent].path.clone(), git.settings_of(&entry.path.join("config"))))
            .map(|(work_tree, settings)| (work_tree, settings.unwrap_or_default()))
            .collect();
        let bare = git::bare_heads(&survey).map(|head| survey.0[head.parent].path.clone()).collect();
        if !self.close_git_sources(bare, &repositories, user_settings) {
            return Ok((survey, repositories));
        }
        Ok((Survey::stamped(&self.workspace, &self.rules)?, repositories))
    }

    /// Closes `sources`, and those that the settings name for each work tree. Returns whether any was still open.
    fn close_git_sources(&mut self, mut sources: Vec<PathBuf>, repositories: &Repositories, user: &Settings) -> bool {
        for (main, settings) in repositories {
            for work_tree in git::linked_worktrees(main, &self.workspace).iter().chain([main]) {
                sources.extend(settings.sources(work_tree, self.user_home.as_deref()));
                sources.extend(user.sources(work_tree, self.user_home.as_deref()));
            }
        }
        sources.retain(|path| path.starts_with(&self.workspace) && self.rules.by_name(path) == Access::Open);
        sources.iter().for_each(|path| self.rules.close(Gate::ReadOnly, path));
        !sources.is_empty()
    }

    fn run_unconfined(&self) -> Result<(End, String), Error> {
        let program = &self.argv[0];
        let mut command = Process::command(program);
        command.args(&self.argv[1..]).envs(&self.environment).current_dir(&self.folder);
        let process = Process::start(command, true).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::NotFound(program.clone()),
            _ => Error::Start { program: program.clone(), why: error.to_string() },
        })?;
        let (end, output) = process.finish(self.bounds())?;
        Ok((end, output.into_text()))
    }
}

fn working_folder(command: &Command) -> Result<PathBuf, Error> {
    let refuse = |why: &str| Error::Folder { folder: command.folder.to_owned(), why: why.to_owned() };
    // One answer for all, so that it tells nothing of what is outside or hidden.
    let folder = command
        .folder
        .canonicalize()
        .ok()
        .filter(|folder| folder.is_dir() && folder.starts_with(command.workspace) && !command.gates.hides(folder));
    match folder {
        _ if command.folder.is_relative() => Err(refuse("its path must be absolute")),
        Some(folder) => Ok(folder),
        None => Err(refuse(&format!("there is no such folder in the workspace, {}", command.workspace.display()))),
    }
}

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
use crate::scratch::Scratch;
use crate::set_aside::Sweep;
use crate::survey::Survey;
use crate::{Command, Confinement, End, Error, Ran, effects};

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
        let mut rules = Rules::new(command.gates);
        rules.close(Gate::OwnState, scratch.root());
        // One in the workspace is visible already, and a command could turn it into a link to anywhere.
        let is_outside = |folder: &&PathBuf| {
            let is_inside = |part: &Path| part.canonicalize().is_ok_and(|part| part.starts_with(command.workspace));
            folder.is_absolute() && folder.exists() && !folder.ancestors().any(is_inside)
        };
        Ok(Self {
            argv: command.argv.to_vec(),
            workspace: command.workspace.to_owned(),
            folder,
            rules,
            user_home: command.user_home.map(Path::to_owned),
            network: command.network,
            readable: command.readable.iter().filter(is_outside).cloned().collect(),
            environment: environment::scrubbed(command.pass_env, &scratch),
            scratch,
            ignored: Vec::new(),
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
        let (before, repositories) = self.survey(&git, &user_settings)?;
        effects::let_the_clock_pass(&before);
        if self.stop.load(Ordering::Relaxed) {
            return Ok(Ran { end: End::Cancelled, output: String::new(), effects: Vec::new(), set_aside: Vec::new() });
        }

        let finished = match &self.confinement {
            #[cfg(target_os = "linux")]
            Confinement::Bubblewrap(bwrap) => crate::bubblewrap::run(bwrap, &self, &before, &repositories),
            #[cfg(not(target_os = "linux"))]
            Confinement::Bubblewrap(_) => Err(Error::Confine("bubblewrap works only on Linux".into())),
            Confinement::Unavailable(_) => self.run_unconfined(),
        };

        // Also after an error, which may have come once the program had started.
        let was_confined = matches!(self.confinement, Confinement::Bubblewrap(_));
        let sweep = Sweep { workspace: &self.workspace, before: &before, rules: &self.rules, git: &git, was_confined };
        let (after, set_aside) = sweep.run()?;
        let (end, output) = finished?;
        Ok(Ran { end, output, effects: effects::between(&before, &after), set_aside })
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
        let mut sources: Vec<_> = git::bare_heads(&survey).map(|head| survey.0[head.parent].path.clone()).collect();
        for (work_tree, settings) in &repositories {
            sources.extend(settings.sources(work_tree, self.user_home.as_deref()));
            sources.extend(user_settings.sources(work_tree, self.user_home.as_deref()));
        }
        sources.retain(|path| path.starts_with(&self.workspace) && self.rules.by_name(path) == Access::Open);
        if sources.is_empty() {
            return Ok((survey, repositories));
        }
        sources.iter().for_each(|path| self.rules.close(Gate::ReadOnly, path));
        Ok((Survey::stamped(&self.workspace, &self.rules)?, repositories))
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

//! Lets a program use git, without a way to make the user's own git run something later.
//!
//! The gates close all of `.git`. For a call that is granted git, its data is opened again, while its settings and
//! hooks stay closed.

mod index;
mod layout;
mod lock;
mod outer;
mod paths;
mod rules;
mod settings;
mod sources;
mod staging;
mod worktree;

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use index::MaskedIndex;
pub(crate) use lock::IndexLock;
pub(crate) use outer::{OuterRepository, outer_repository};
pub(crate) use paths::{git_folder, is_git_lock, is_of_work_tree};
pub(crate) use rules::{GitRules, GitVerdict};
use settings::Settings;
use skillcell_policy::{Grant, Sight};
pub(crate) use staging::{AgreedIndexes, Stager};
use worktree::Disk;
pub(crate) use worktree::Files;

use crate::view::Layer;

/// Where a program's git finds the names that the user ignores in every repository.
pub(crate) const IGNORE_FILE: &str = "/skillcell/etc/gitignore";

/// Housekeeping is off, since it goes on in the background. Submodules keep their data in the hidden `.git/modules`. An
/// overlay gives files other inodes and owners than the index has, so only their sizes and times are compared.
const FIXED_SETTINGS: &str = "[gc]\nauto = 0\n[maintenance]\nauto = false\n[diff]\nignoreSubmodules = dirty\n\
    [core]\ncheckStat = minimal\ntrustctime = false\n";

/// A longer file of settings or steps is not read, and so not trusted.
const LONGEST_TEXT: u64 = 4 << 20;

/// The repositories in one program's sight.
#[derive(Default)]
pub(crate) struct Repositories {
    /// `None` unless the call is granted git.
    git: Option<HostGit>,
    outer: Option<OuterRepository>,
    user_settings: Settings,
    /// The real settings of each repository, by its `.git` folder.
    settings: HashMap<PathBuf, Settings>,
    indexes: Vec<MaskedIndex>,
    /// Where each work tree has its index, masked or not.
    pub index_paths: Vec<PathBuf>,
    /// The config file that the program's git takes for the system's.
    pub system_config: String,
    /// The content of [`IGNORE_FILE`].
    pub ignored: String,
}

impl Repositories {
    /// Puts stand-ins for each repository's config and index into the layers. `entries` are all that is named `.git`.
    pub fn prepare(
        grant: &Grant,
        user_home: &Path,
        outer: Option<OuterRepository>,
        mut entries: Vec<PathBuf>,
        layers: &mut [Layer],
    ) -> io::Result<Self> {
        let Some(git) = grant.may_run("git").then(|| HostGit::find(grant, user_home)).flatten() else {
            return Ok(Self { outer, ..Self::default() });
        };
        let user_settings = Settings::in_folder(&git, grant.workspace()).unwrap_or_default();
        let ignore_file = user_settings.ignore_file(user_home).canonicalize().ok();
        let ignored = ignore_file.filter(|file| !grant.gates().hides(file)).and_then(|file| small_text(&file));
        let system_config = format!("{}{FIXED_SETTINGS}excludesFile = {IGNORE_FILE}\n", user_settings.identity());
        let mut own = Self { user_settings, system_config, ignored: ignored.unwrap_or_default(), ..Self::default() };

        let hidden: BTreeSet<_> = layers.iter().flat_map(|layer| layer.hidden.iter().cloned()).collect();
        let is_hidden =
            |path: &Path| hidden.range(..=path.to_owned()).next_back().is_some_and(|top| path.starts_with(top));
        entries.extend(outer.iter().flat_map(|outer| [outer.top.join(".git"), outer.common.clone()]));
        for entry in entries.into_iter().collect::<BTreeSet<_>>() {
            let (config, top) = (entry.join("config"), entry.parent().unwrap_or(&entry));
            if let Some(settings) = Settings::of_file(&git, &config, true) {
                if let Some(layer) = layer_of(layers, &config).filter(|layer| layer.hidden.contains(&config)) {
                    layer.stand_in(&config, |file| fs::write(file, settings.plain().to_config()))?;
                }
                own.settings.insert(entry.clone(), settings);
            }
            let git_folder = if entry.is_dir() { Some(entry.clone()) } else { worktree::metadata_of(&entry, &Disk) };
            own.index_paths.extend(git_folder.iter().map(|folder| folder.join("index")));
            let is_whole = grant.sight(top) == Sight::Full;
            let mut hidden_here = hidden.range(top.to_owned()..).take_while(|path| path.starts_with(top));
            let is_own = outer.as_ref().is_some_and(|outer| outer.top == top);
            if if is_whole { hidden_here.all(|path| path.starts_with(&entry)) } else { !is_own } {
                continue;
            }
            let Some((layer, folder)) = git_folder.and_then(|it| Some((layer_of(layers, &it.join("index"))?, it)))
            else {
                continue;
            };
            let is_shown = |path: &Path| is_whole || grant.readable().iter().any(|root| path.starts_with(root));
            own.indexes.extend(MaskedIndex::new(&git, layer, &folder, top, |path| !is_shown(path) || is_hidden(path))?);
        }
        Ok(Self { git: Some(git), outer, ..own })
    }

    /// Writes to the host file `copy` what a program is shown in place of the config or the index at `path`.
    pub fn write_stand_in(&self, layer: &Layer, path: &Path, copy: &Path) -> io::Result<()> {
        match self.indexes.iter().find(|index| index.path() == path).zip(self.git.as_ref()) {
            Some((index, git)) => index.write_masked(git, layer, copy),
            None => {
                let settings = path.parent().and_then(|folder| self.settings.get(folder));
                fs::write(copy, settings.ok_or(io::ErrorKind::NotFound)?.plain().to_config())
            }
        }
    }

    /// The path by which the gates judge `path`.
    pub fn gated_as(&self, path: &Path) -> PathBuf {
        self.outer.as_ref().map_or_else(|| path.to_owned(), |outer| outer.gated_as(path))
    }

    /// If `path` is an index in which files were masked, takes the marks off the program's version of it.
    pub fn unmask(&self, layer: &Layer, path: &Path) -> io::Result<()> {
        let masked = self.indexes.iter().find(|index| index.path() == path).zip(self.git.as_ref());
        masked.map_or(Ok(()), |(index, git)| index.unmask(git, layer, &layer.draft(path)))
    }
}

/// The layer that shows the file at `path` as it is on the disk.
fn layer_of<'a>(layers: &'a mut [Layer], path: &Path) -> Option<&'a mut Layer> {
    let nearest =
        layers.iter_mut().filter(|layer| path.starts_with(&layer.root)).max_by_key(|layer| layer.root.clone());
    let is_hidden = |layer: &Layer| path.ancestors().skip(1).any(|above| layer.hidden.contains(above));
    nearest.filter(|layer| {
        !layer.is_partial() && !is_hidden(layer) && path.symlink_metadata().is_ok_and(|it| it.is_file())
    })
}

/// The host's git. It is only asked to list settings and to mark an index, which runs nothing that either names.
struct HostGit {
    program: PathBuf,
    user_home: PathBuf,
}

impl HostGit {
    /// Passes over a git that the call could have written.
    fn find(grant: &Grant, user_home: &Path) -> Option<Self> {
        let program = crate::locate("git", &[])?.file;
        let is_suspect = program.starts_with(grant.workspace()) || grant.check_write_rules(&program).is_ok();
        (!is_suspect).then(|| Self { program, user_home: user_home.to_owned() })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(skillcell_ambient::git::command(arguments).get_args()).env_clear().env("HOME", &self.user_home);
        command
            .envs(env::var_os("XDG_CONFIG_HOME").map(|folder| ("XDG_CONFIG_HOME", folder)))
            .env("GIT_NO_LAZY_FETCH", "1");
        command
    }
}

fn output(command: &mut Command, input: &[u8]) -> io::Result<Vec<u8>> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let written = child.stdin.take().map_or(Ok(()), |mut pipe| pipe.write_all(input));
    let output = child.wait_with_output()?;
    written?;
    output
        .status
        .success()
        .then_some(output.stdout)
        .ok_or_else(|| io::Error::other("git could not read the repository's index"))
}

pub(crate) fn small_text(file: &Path) -> Option<String> {
    file.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= LONGEST_TEXT)?;
    Some(String::from_utf8_lossy(&fs::read(file).ok()?).into_owned())
}

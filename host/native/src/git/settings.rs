//! Reads git's settings with git itself, and picks those that hold no secret and run nothing.

use std::env;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::process::{Bounds, Process};
use crate::survey::{Kind, TreeEntry};
use crate::{End, environment};

const PLAIN: &str = "core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase \
    core.precomposeunicode core.symlinks core.autocrlf core.eol core.sparsecheckout core.sparsecheckoutcone \
    extensions.objectformat extensions.refstorage user.name user.email";

const LONGEST_LIST: usize = 4 << 20;

/// The host's git. It is only ever asked to list settings, which runs nothing that they name.
pub(crate) struct Git<'a> {
    program: Option<PathBuf>,
    user_home: Option<&'a Path>,
}

impl<'a> Git<'a> {
    /// Passes over any in the workspace, which a command could have put there.
    pub fn find(workspace: &Path, user_home: Option<&'a Path>) -> Self {
        Self { program: environment::on_path("git").find(|git| !git.starts_with(workspace)), user_home }
    }

    /// What the user's own git would go by in `folder`.
    pub fn settings_in(&self, folder: &Path) -> Option<Settings> {
        self.list(folder, &[])
    }

    /// What one regular file holds, and what it includes.
    pub fn settings_of(&self, config: &Path) -> Option<Settings> {
        config
            .is_file()
            .then(|| self.list(Path::new("/"), &["--includes".as_ref(), "--file".as_ref(), config.as_ref()]))?
    }

    /// Whether something new at a gated path is only what `git init` and `git clone` leave.
    pub fn is_harmless(&self, entry: &TreeEntry) -> bool {
        let path = &entry.path;
        match entry.kind {
            Kind::Folder => path.ends_with(".git/hooks"),
            Kind::File if path.ends_with(".git/config") => {
                let settings = self.list(Path::new("/"), &["--file".as_ref(), path.as_ref()]);
                settings.is_some_and(|settings| settings.0.iter().all(Setting::is_plain))
            }
            Kind::File => {
                path.parent().is_some_and(|folder| folder.ends_with(".git/hooks"))
                    && path.extension().is_some_and(|extension| extension == "sample")
            }
            Kind::Link | Kind::Special => false,
        }
    }

    fn list(&self, folder: &Path, options: &[&OsStr]) -> Option<Settings> {
        let mut git = Process::command(self.program.as_ref()?);
        git.args(["config", "--list", "--null", "--show-origin"]).args(options).current_dir(folder);
        if let Some(home) = self.user_home {
            git.env("HOME", home).envs(env::var_os("XDG_CONFIG_HOME").map(|folder| ("XDG_CONFIG_HOME", folder)));
        }
        let bounds = Bounds {
            redactor: &Default::default(),
            timeout: Duration::from_secs(5),
            max_output: LONGEST_LIST,
            stop: &AtomicBool::new(false),
        };
        let (end, list) = Process::start(git, false).ok()?.finish(bounds).ok()?;
        let list = list.into_text();
        let fields: Vec<_> = list.split_terminator('\0').collect();
        let settings = fields.chunks_exact(2).map(|pair| {
            let (key, value) = pair[1].split_once('\n').unwrap_or((pair[1], "true"));
            Setting { origin: pair[0].trim_start_matches("file:").into(), key: key.into(), value: value.into() }
        });
        (end == End::Exited(0) && list.len() < LONGEST_LIST).then(|| Settings(settings.collect()))
    }
}

#[derive(Default)]
pub(crate) struct Settings(Vec<Setting>);

impl Settings {
    /// A config file with the user's name and email. Housekeeping is off: it goes on in the background, to be killed.
    pub fn for_home(&self) -> String {
        let identity = self.0.iter().filter(|setting| matches!(&*setting.key, "user.name" | "user.email"));
        identity.map(Setting::to_config).chain(["[gc]\nauto = 0\n[maintenance]\nauto = false\n".into()]).collect()
    }

    /// The file of names that the user ignores in every repository.
    pub fn ignore_file(&self, user_home: &Path) -> PathBuf {
        match self.0.iter().rfind(|setting| setting.key == "core.excludesfile") {
            Some(setting) => user_home.join(setting.value.trim_start_matches("~/")),
            None => env::var_os("XDG_CONFIG_HOME").map_or(user_home.join(".config"), PathBuf::from).join("git/ignore"),
        }
    }

    /// A config file with only the plain settings.
    pub fn plain(&self) -> String {
        self.0.iter().filter(|setting| setting.is_plain()).map(Setting::to_config).collect()
    }

    /// The other places that these settings take hooks and more settings from.
    pub fn sources(&self, work_tree: &Path, user_home: Option<&Path>) -> Vec<PathBuf> {
        let paths = self.0.iter().filter_map(|Setting { origin, key, value }| {
            let is_include = key == "include.path" || (key.starts_with("includeif.") && key.ends_with(".path"));
            let base = if is_include { origin.parent()? } else { (key == "core.hookspath").then_some(work_tree)? };
            let path = value.strip_prefix("~/").zip(user_home).map_or(base.join(value), |(rest, home)| home.join(rest));
            (path.is_absolute() && !value.is_empty()).then_some(path)
        });
        paths.flat_map(|path| [path.canonicalize().ok(), Some(without_dots(&path))]).flatten().collect()
    }
}

struct Setting {
    origin: PathBuf,
    key: String,
    value: String,
}

impl Setting {
    fn is_plain(&self) -> bool {
        // No password, query, remote helper or option fits in this.
        let address = self.value.trim_start_matches("ssh://").trim_start_matches("git@");
        let is_simple = address.chars().all(|c| c.is_alphanumeric() || "-_./:*+~".contains(c))
            && !address.contains("::")
            && !address.starts_with('-');
        match (self.key.split('.').next(), self.key.rsplit('.').next()) {
            (Some("remote"), Some("url" | "fetch")) | (Some("branch"), Some("remote" | "merge")) => is_simple,
            _ => PLAIN.split_ascii_whitespace().any(|key| key == self.key),
        }
    }

    fn to_config(&self) -> String {
        let (section, name) = self.key.rsplit_once('.').unwrap_or_default();
        let section = section.split_once('.').map_or(section.into(), |(kind, of)| format!("{kind} {}", quoted(of)));
        format!("[{section}]\n{name} = {}\n", quoted(&self.value))
    }
}

/// As a config file spells a value.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
        plain
    })
}

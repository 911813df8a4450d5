//! The uv that resolves and unpacks a native Python's packages. It is held to wheels from the user's index.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use skillcell_format::sha256;

use super::Pip;
use crate::{Error, Home, durable};

const REQUIREMENTS: &str = include_str!("uv-requirements.txt");

/// The settings of pip that say where packages come from, each with uv's variable for the same.
const SETTINGS: [(&str, &str); 6] = [
    ("index-url", "UV_INDEX_URL"),
    ("extra-index-url", "UV_EXTRA_INDEX_URL"),
    ("find-links", "UV_FIND_LINKS"),
    ("trusted-host", "UV_INSECURE_HOST"),
    ("cert", "SSL_CERT_FILE"),
    ("proxy", "HTTPS_PROXY"),
];

/// A pinned uv, with the settings that the user has for pip.
#[derive(Debug)]
pub struct Uv {
    program: PathBuf,
    /// An empty folder, in which it finds no project.
    folder: PathBuf,
    variables: Vec<(&'static str, String)>,
    has_index: bool,
}

impl Uv {
    /// Finds uv among the runtimes, or has pip fetch it there. `empty` is a folder with nothing in it.
    pub fn set_up(home: &Home, empty: &Path) -> Result<Self, Error> {
        let (pip, program) = (Pip::find(empty)?, Self::path(home));
        if !program.is_file() {
            tracing::info!("fetching uv, once");
            pip.run(empty, &["install", "--require-hashes", "--no-deps", "--no-user", "--target", "uv"], REQUIREMENTS)?;
            durable::create_private_folder(&home.runtimes)?;
            let draft = tempfile::NamedTempFile::new_in(&home.runtimes).map(tempfile::NamedTempFile::into_temp_path);
            let saved = draft.and_then(|draft| {
                std::fs::copy(empty.join("uv/bin/uv"), &draft).and_then(|_| Ok(draft.persist(&program)?))
            });
            saved.map_err(Error::at(&program))?;
        }
        let settings = pip.settings(empty);
        let setting = |name: &str| settings.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone());
        let unset = SETTINGS.into_iter().filter(|(_, variable)| std::env::var_os(variable).is_none());
        let mut variables: Vec<_> = unset.filter_map(|(name, variable)| Some((variable, setting(name)?))).collect();
        for (_, value) in variables.iter_mut().filter(|(name, _)| *name == "UV_FIND_LINKS") {
            *value = value.split_whitespace().collect::<Vec<_>>().join(",");
        }
        variables.push(("UV_CACHE_DIR", home.cache.join("uv").to_string_lossy().into_owned()));
        let has_index =
            !setting("no-index").is_some_and(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase()));
        Ok(Self { program, folder: empty.to_owned(), variables, has_index })
    }

    fn path(home: &Home) -> PathBuf {
        home.runtimes.join(format!("uv-{:.16}", sha256(REQUIREMENTS.as_bytes())))
    }

    /// Runs a command of `uv pip` on requirements that are written out as a file.
    pub(super) fn pip(&self, arguments: &[&str], python: &Path, requirements: &str) -> Result<String, Error> {
        let file = self.folder.join("wanted.txt");
        std::fs::write(&file, requirements).map_err(Error::at(&file))?;
        let own = ["wanted.txt", "--only-binary", ":all:"].into_iter().chain((!self.has_index).then_some("--no-index"));
        self.run(&[&["pip"], arguments, &own.collect::<Vec<_>>()].concat(), python)
    }

    pub(super) fn run(&self, arguments: &[&str], python: &Path) -> Result<String, Error> {
        let mut command = Command::new(&self.program);
        // Of the user's variables for uv, only those about indexes and the network are kept. Compiling bytecode, for one,
        // would start the environment's Python, and with it a package's start-up hooks.
        let is_kept = |name: &str| {
            ["INDEX", "FIND_LINKS", "INSECURE_HOST", "HTTP_", "EXCLUDE_NEWER", "OFFLINE"]
                .iter()
                .any(|it| name.contains(it))
        };
        for (name, _) in std::env::vars_os()
            .filter(|(name, _)| name.to_str().is_some_and(|it| it.starts_with("UV_") && !is_kept(it)))
        {
            command.env_remove(name);
        }
        command
            .args(arguments)
            .args(["--no-config", "--system-certs", "--no-python-downloads", "--color=never", "--python"])
            .arg(python);
        let output = command.envs(self.variables.clone()).current_dir(&self.folder).stdin(Stdio::null()).output();
        let output = output.map_err(|error| Error::Python(format!("uv: {error}")))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let errors = String::from_utf8_lossy(&output.stderr);
        let lines = errors
            .lines()
            .skip_while(|line| !line.contains('×') && !line.starts_with("error"))
            .take_while(|line| !line.contains("hint:"));
        let words = lines.flat_map(str::split_whitespace).filter(|word| word.is_ascii() && *word != "error:");
        Err(Error::Python(format!("{:.300}", words.collect::<Vec<_>>().join(" "))))
    }
}

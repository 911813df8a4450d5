//! The machine's own Python and pip.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::Error;

/// Ways to start a Python that has pip. uv fetches one if it must.
const CANDIDATES: [&[&str]; 3] =
    [&["python3"], &["python"], &["uv", "run", "--quiet", "--no-project", "--no-config", "--with", "pip", "python"]];

/// A native Python that has pip. The user's index, proxy and certificates apply.
#[derive(Clone, Copy, Debug)]
pub struct Pip(&'static [&'static str]);

impl Pip {
    /// The first that works. `empty` is a folder with nothing in it that Python could import.
    pub fn find(empty: &Path) -> Result<Self, Error> {
        let works =
            |pip: &Self| pip.python(empty, &["-c", "import pip, sys; assert sys.version_info >= (3, 9)"]).is_ok();
        let found = CANDIDATES.into_iter().map(Self).find(works);
        found.ok_or_else(|| {
            Error::Python("neither python3 with pip, nor uv, is on the PATH; install one of them".to_owned())
        })
    }

    /// The program that it starts.
    pub fn program(self) -> &'static str {
        self.0[0]
    }

    /// Runs a pip command on requirements that are written out as a file.
    pub(super) fn run(self, folder: &Path, arguments: &[&str], requirements: &str) -> Result<(), Error> {
        let file = folder.join("wanted.txt");
        std::fs::write(&file, requirements).map_err(Error::at(&file))?;
        let always = [
            "--only-binary",
            ":all:",
            "--no-input",
            "--disable-pip-version-check",
            "--quiet",
            "--requirement",
            "wanted.txt",
        ];
        self.python(folder, &[&["-m", "pip"], arguments, &always].concat())
    }

    /// The user's settings for pip, each as its name and its value. A later one overrides an earlier one.
    pub(super) fn settings(self, folder: &Path) -> Vec<(String, String)> {
        let listed = self.output(folder, &["-m", "pip", "config", "list"]).unwrap_or_default();
        let of_section = |section: &'static str| {
            let lines = listed.lines().filter_map(move |line| line.strip_prefix(section)?.split_once('='));
            lines.map(|(name, value)| {
                (name.to_owned(), value.trim_matches(['\'', '"']).replace("\\n", " ").trim().to_owned())
            })
        };
        ["global.", "install.", ":env:."].into_iter().flat_map(of_section).collect()
    }

    pub(super) fn python(self, folder: &Path, arguments: &[&str]) -> Result<(), Error> {
        self.output(folder, arguments).map(drop)
    }

    fn output(self, folder: &Path, arguments: &[&str]) -> Result<String, Error> {
        let mut command = Command::new(self.program());
        command.args(&self.0[1..]).args(arguments).current_dir(folder);
        let output = command
            .stdin(Stdio::null())
            .output()
            .map_err(|error| Error::Python(format!("{}: {error}", self.program())))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let errors = String::from_utf8_lossy(&output.stderr);
        let lines = || {
            errors
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.starts_with("hint:") && !line.starts_with("note:"))
        };
        let cause = lines()
            .rfind(|line| line.to_lowercase().starts_with("error") && !line.contains("for help visit"))
            .or(lines().next_back())
            .unwrap_or("it failed");
        let offline = if errors.contains("Retrying") { "; the package index could not be reached" } else { "" };
        Err(Error::Python(format!("{:.300}{offline}", cause.trim_start_matches("ERROR: "))))
    }
}

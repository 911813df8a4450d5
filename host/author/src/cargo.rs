//! Compiles a skill that is written in Rust. Cargo runs natively, with the author's own rights.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{env, fs};

use serde_json::Value;
use skillcell_format::{MANIFEST_FILE, Manifest, text};

use crate::{Error, stays_inside, write};

const TARGET: &str = "wasm32-wasip2";
const FLAGS_VARIABLE: &str = "CARGO_BUILD_RUSTFLAGS";

/// A skill's folder that has a `Cargo.toml`, and names a component.
#[derive(Debug)]
pub struct Crate {
    folder: PathBuf,
    component: PathBuf,
}

impl Crate {
    /// The crate in a skill's folder, if it is one.
    pub fn in_folder(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(MANIFEST_FILE);
        if !path.is_file() || !folder.join("Cargo.toml").is_file() {
            return Ok(None);
        }
        let bytes = fs::read(&path).map_err(|error| Error::at(&path, error))?;
        let manifest: Manifest = text::parse_toml(MANIFEST_FILE, &bytes)?;
        let Some(component) = manifest.component.map(|written| written.replace('\\', "/")) else {
            return Ok(None);
        };
        if !stays_inside(&component) || component.trim_start_matches("./").starts_with("target/") {
            return Err(Error::at(&path, "`component` must be in the skill's folder, and not in `target`"));
        }
        if !component.ends_with(".wasm") {
            return Err(Error::at(&path, "`component` must end in .wasm, since building replaces that file"));
        }
        let folder = folder.canonicalize().map_err(|error| Error::at(folder, error))?;
        Ok(Some(Self { component: folder.join(component), folder }))
    }

    /// Compiles it, and copies the component to where the manifest wants it. Cargo writes to standard error.
    pub fn build(&self) -> Result<(), Error> {
        let libraries = self.run("rustc", &["--print", "target-libdir", "--target", TARGET])?;
        if !Path::new(libraries.trim()).is_dir() {
            let advice = format!("Rust cannot build for {TARGET} yet\n  to add it: rustup target add {TARGET}");
            return Err(Error::Toolchain(advice));
        }
        let format = "--message-format=json-render-diagnostics";
        let messages = self.run("cargo", &["build", "--release", "--lib", "--target", TARGET, format])?;
        let manifest = self.folder.join("Cargo.toml");
        let built = messages
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|message| message["manifest_path"].as_str() == manifest.to_str())
            .flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default())
            .find_map(|file| file.as_str().filter(|file| file.ends_with(".wasm")).map(PathBuf::from))
            .ok_or_else(|| {
                Error::at(&manifest, "it makes no component; put `crate-type = [\"cdylib\"]` under [lib]")
            })?;
        let component = fs::read(&built).map_err(|error| Error::at(&built, error))?;
        let is_named = |home: &PathBuf| {
            home.parent().is_some() && String::from_utf8_lossy(&component).contains(&*home.join("").to_string_lossy())
        };
        if let Some(home) = env::home_dir().filter(is_named) {
            tracing::warn!(
                "the component holds the path {0}, which anyone who installs it can read\n  \
                 if you set your own rustflags, add to them: --remap-path-prefix={0}=~",
                home.display()
            );
        }
        write(&self.component, &component)
    }

    /// Keeps the author's folders out of the component's panic messages. Cargo adds these flags to the author's
    /// `build.rustflags`, and drops both if the author has set flags for the target or in `RUSTFLAGS`.
    fn remapping_flags(&self) -> String {
        let (home, cargo_home) = (env::home_dir(), env::var_os("CARGO_HOME").map(PathBuf::from));
        let rustup_home = env::var_os("RUSTUP_HOME").map(PathBuf::from);
        [(home, "~"), (cargo_home, "/cargo"), (rustup_home, "/rustup"), (Some(self.folder.clone()), "/skill")]
            .into_iter()
            .filter_map(|(folder, name)| Some(format!("--remap-path-prefix={}={name}", folder?.display())))
            // Cargo splits the variable at spaces.
            .filter(|flag| !flag.contains(char::is_whitespace))
            .chain(env::var(FLAGS_VARIABLE))
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Whether `Cargo.toml` or a file under `src` has changed since the component was written.
    pub fn is_stale(&self) -> bool {
        let changed = ["Cargo.toml", "src"].map(|source| last_change(&self.folder.join(source)));
        last_change(&self.component).is_some_and(|built| changed.into_iter().flatten().any(|time| time > built))
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Result<String, Error> {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.folder).stdin(Stdio::null()).stderr(Stdio::inherit());
        command.env(FLAGS_VARIABLE, self.remapping_flags());
        let output = command.output().map_err(|error| {
            Error::Toolchain(match error.kind() {
                ErrorKind::NotFound => format!("{program} is not on the PATH\n  to get Rust: https://rustup.rs"),
                _ => format!("{program} cannot be started: {error}"),
            })
        })?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()).ok_or(Error::NotBuilt)
    }
}

fn last_change(path: &Path) -> Option<SystemTime> {
    let found = path.symlink_metadata().ok()?;
    if !found.is_dir() {
        return found.modified().ok();
    }
    fs::read_dir(path).ok()?.flatten().filter_map(|entry| last_change(&entry.path())).max()
}

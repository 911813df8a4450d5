//! Builds crates of the `skills-src` workspace as components.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

use crate::Result;

pub const TARGET: &str = "wasm32-wasip2";
/// The profile of the shell and its commands. A profile cannot turn SIMD on by itself.
pub const COMMANDS: &str = "commands";

pub struct Guests<'a> {
    pub sources: &'a Path,
    pub out: &'a Path,
}

pub struct Built {
    pub path: PathBuf,
    pub digest: String,
}

impl Guests<'_> {
    pub fn build(&self, names: &[&str], profile: &str) -> Result<Vec<Built>> {
        // The Makefile sets this, so that the samples share what is built here.
        let target_folder =
            env::var_os("SKILLCELL_GUEST_TARGET").map_or_else(|| self.out.join("guests"), PathBuf::from);
        let mut cargo = cargo(self.sources);
        cargo.args(["build", "--profile", profile, "--locked", "--target", TARGET, "--target-dir"]).arg(&target_folder);
        let mut flags = self.remapping_flags();
        flags.extend((profile == COMMANDS).then(|| "-Ctarget-feature=+simd128".into()));
        cargo.args(["--config", &format!("target.{TARGET}.rustflags = {}", serde_json::to_string(&flags)?)]);
        if !cargo.args(names.iter().map(|name| format!("--package={name}"))).status()?.success() {
            return Err(format!(
                "{} did not build; if the target is missing, run `rustup target add {TARGET}`",
                names.join(" and ")
            )
            .into());
        }
        let copy = |name: &&str| {
            let bytes = fs::read(target_folder.join(TARGET).join(profile).join(name.replace('-', "_") + ".wasm"))?;
            let path = self.out.join(format!("{name}.wasm"));
            fs::write(&path, &bytes)?;
            Ok(Built { path, digest: hex::encode(Sha256::digest(&bytes)) })
        };
        names.iter().map(copy).collect()
    }

    /// Keeps the builder's folders out of panic messages. The Makefile's `REMAPPED` is the same list, since the samples
    /// share this build.
    fn remapping_flags(&self) -> Vec<String> {
        let (home, cargo_home) = (env::home_dir(), env::var_os("CARGO_HOME").map(PathBuf::from));
        [(home.as_deref(), "~"), (cargo_home.as_deref(), "/cargo"), (self.sources.parent(), "/skillcell")]
            .into_iter()
            .filter_map(|(folder, name)| Some(format!("--remap-path-prefix={}={name}", folder?.display())))
            .collect()
    }
}

pub fn cargo(sources: &Path) -> Command {
    // Cargo shows nothing of a build script while it runs, and this one takes minutes. So the Makefile passes its own
    // standard error down, as the descriptor that this variable names.
    let script = r#"exec "$CARGO" "$@" 2>&"${SKILLCELL_PROGRESS_FD:-2}""#;
    let mut cargo = Command::new("sh");
    cargo.args(["-c", script, "cargo"]).env("CARGO_TERM_PROGRESS_WHEN", "never");
    // These are meant for the host's code.
    for variable in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS"] {
        cargo.env_remove(variable);
    }
    cargo.current_dir(sources);
    cargo
}

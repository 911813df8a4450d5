//! Starts git with nothing of the user's settings, and nothing that a guest could have set.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use skillcell_ambient::git;
use skillcell_policy::Secret;

use super::Worktree;
use crate::{Error, Result};

const SETTINGS: [(&str, &str); 8] = [
    ("core.attributesFile", "/dev/null"),
    ("submodule.recurse", "false"),
    ("fetch.recurseSubmodules", "false"),
    // The token goes to the one server, and a dead connection ends.
    ("http.followRedirects", "false"),
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "120"),
    ("user.name", "Skillcell"),
    ("user.email", "skillcell@noreply.invalid"),
];
const PASSED_ON: [&str; 9] = [
    "PATH",
    "HTTPS_PROXY",
    "https_proxy",
    "http_proxy",
    "NO_PROXY",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "GIT_SSL_CAINFO",
];

impl Worktree {
    pub(super) fn in_clone(&self, arguments: &[&str]) -> Result<String> {
        self.run(arguments, &self.clone, &[("GIT_DIR", &self.clone)])
    }

    pub(super) fn in_worktree(&self, arguments: &[&str]) -> Result<String> {
        self.run(arguments, &self.folder, &[("GIT_DIR", &self.directory()), ("GIT_WORK_TREE", &self.folder)])
    }

    fn run(&self, arguments: &[&str], folder: &Path, places: &[(&str, &Path)]) -> Result<String> {
        let mut git = git::command(arguments);
        git.env_clear().envs(PASSED_ON.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        git.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_ATTR_NOSYSTEM", "1"), ("GIT_ALLOW_PROTOCOL", "http:https")]);
        // In the environment, which other users cannot read as they can a command line.
        let basic = |token: &Secret| {
            format!("Authorization: Basic {}", STANDARD.encode(format!("x-access-token:{}", token.expose())))
        };
        let header = self.remote.token.as_ref().map(basic).unwrap_or_default();
        for (at, (key, value)) in SETTINGS.into_iter().chain([("http.extraHeader", &*header)]).enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{at}"), key)
                .env(format!("GIT_CONFIG_VALUE_{at}"), value)
                .env("GIT_CONFIG_COUNT", (at + 1).to_string());
        }
        // With the lock as its input, a git that outlives a killed server keeps the next one waiting.
        let lock = self.lock.try_clone().map_err(skillcell_library::Error::at(&self.clone))?;
        match git::run(git.current_dir(folder).envs(places.iter().copied()).stdin(lock)) {
            Ok(output) => Ok(output.trim().to_owned()),
            Err(git::Error::Failed(said)) => Err(Error::Outside(format!("git {} failed: {said:.1000}", arguments[0]))),
            Err(error) => Err(Error::Outside(format!("{}: {error}", self.folder.display()))),
        }
    }
}

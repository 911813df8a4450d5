//! A made-up home with a workspace in it, and ways to run commands there.

use std::fs;
use std::future::pending;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use skillcell_native::{Command, Confinement, End, Error, Ran};
use skillcell_policy::{Gates, Redactor};
use tempfile::TempDir;

pub const SECRET: &str = "made-up-secret-7f3a";
static NO_SECRETS: LazyLock<Arc<Redactor>> = LazyLock::new(Arc::default);

pub struct World {
    _root: TempDir,
    pub home: PathBuf,
    pub workspace: PathBuf,
    pub gates: Gates,
    pub readable: Vec<PathBuf>,
    pub network: bool,
    pub confinement: Confinement,
}

impl World {
    pub fn confined() -> Self {
        static DETECTED: LazyLock<Confinement> = LazyLock::new(Confinement::detect);
        assert!(matches!(*DETECTED, Confinement::Bubblewrap(_)), "these tests need bubblewrap: {:?}", *DETECTED);
        Self { confinement: DETECTED.clone(), ..Self::unconfined() }
    }

    pub fn unconfined() -> Self {
        let root = TempDir::new().unwrap();
        let home = root.path().canonicalize().unwrap().join("home");
        let workspace = home.join("project");
        fs::create_dir_all(&workspace).unwrap();
        let gates = Gates::new(&[workspace.join("nested/state")], &home.join("config.toml"));
        let confinement = Confinement::Unavailable("not wanted here".into());
        Self { _root: root, home, workspace, gates, readable: Vec::new(), network: false, confinement }
    }

    pub fn both() -> [Self; 2] {
        [Self::confined(), Self::unconfined()]
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.workspace.join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).symlink_metadata().is_ok()
    }

    pub fn command<'a>(&'a self, argv: &'a [String]) -> Command<'a> {
        Command {
            argv,
            workspace: &self.workspace,
            folder: &self.workspace,
            gates: &self.gates,
            guard: None,
            user_home: Some(&self.home),
            network: self.network,
            readable: &self.readable,
            pass_env: &[],
            timeout: Duration::from_secs(120),
            max_output: 1 << 20,
            redactor: &NO_SECRETS,
        }
    }

    pub async fn run(&self, command: Command<'_>) -> Result<Ran, Error> {
        command.run(&self.confinement, pending()).await
    }

    pub async fn sh(&self, script: &str) -> Ran {
        self.run(self.command(&sh(script))).await.unwrap()
    }

    /// Runs a script, each line of which must succeed.
    pub async fn ok(&self, script: &str) -> Ran {
        let ran = self.sh(&format!("set -e\n{script}")).await;
        assert_eq!(ran.end, End::Exited(0), "{script}\n{}", ran.output);
        ran
    }

    /// Runs a script as the user would, outside the crate.
    pub fn as_user(&self, script: &str) -> String {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.workspace).env_clear();
        let output = shell.env("HOME", &self.home).env("PATH", std::env::var_os("PATH").unwrap()).output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn names(&self, paths: &[PathBuf]) -> Vec<String> {
        paths.iter().map(|path| path.strip_prefix(&self.workspace).unwrap().display().to_string()).collect()
    }
}

pub fn argv(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

pub fn sh(script: &str) -> Vec<String> {
    argv(&["sh", "-c", script])
}

pub async fn until(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// This test binary, set to run one test as a host of its own. That test finds `folder` with [`own_host`].
pub fn as_own_host(test: &str, folder: &Path) -> std::process::Command {
    let mut host = std::process::Command::new(std::env::current_exe().unwrap());
    host.args(["--exact", test, "--nocapture"]).env("OWN_HOST", folder);
    host
}

pub fn own_host() -> Option<PathBuf> {
    std::env::var_os("OWN_HOST").map(PathBuf::from)
}

pub fn assert_passes(host: &mut std::process::Command) {
    let output = host.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(report.contains("ok. 1 passed"), "{report}");
}

//! A temporary folder with a user's home, a workspace and Skillcell's state, and the binary run in it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::{component, repository_root, skill_md};

pub struct World {
    _folder: TempDir,
    pub root: PathBuf,
    pub environment: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new() -> Self {
        let folder = TempDir::with_prefix("skillcell-test-").unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["user", "work", "state"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        let environment = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", format!("{}/user", root.display())),
            ("SKILLCELL_HOME", format!("{}/state", root.display())),
            ("SKILLCELL_SECRET_STORE", "file".to_owned()),
            // `make test` puts Python and a few wheels there, so that no test reaches a package index.
            ("SKILLCELL_RUNTIMES", format!("{}/runtimes", env!("CARGO_TARGET_TMPDIR"))),
            ("PIP_FIND_LINKS", format!("{}/wheels", env!("CARGO_TARGET_TMPDIR"))),
            ("PIP_NO_INDEX", "1".to_owned()),
            // No request can be sent to this, so a test that wants npm packages has to serve them.
            ("npm_config_registry", "none:".to_owned()),
            // Shared, so that each component is compiled once.
            ("SKILLCELL_CACHE", format!("{}/compiled", env!("CARGO_TARGET_TMPDIR"))),
        ];
        Self { _folder: folder, root, environment: environment.map(|(name, value)| (name.to_owned(), value)).into() }
    }

    /// A world with the probe installed under these flags.
    pub fn with_probe(flags: &[&str]) -> Self {
        let world = Self::new();
        world.run(&[&["install", &world.sample("hostile/probe"), "--yes", "--force"], flags].concat()).ok();
        world
    }

    /// The absolute form of a path from the workspace. `../user` is the user's home.
    pub fn path(&self, path: &str) -> String {
        let path = path
            .strip_prefix("../")
            .map_or_else(|| self.root.join("work").join(path), |outside| self.root.join(outside));
        path.to_str().unwrap().to_owned()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(path);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn link(&self, path: &str, target: &str) {
        let path = self.path(path);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        fs::symlink_metadata(self.path(path)).is_ok()
    }

    /// Waits for another process. The bound only keeps a broken test from hanging.
    pub fn wait_until(&self, has_happened: impl Fn() -> bool) {
        let waited = (0..30_000).find(|_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            has_happened()
        });
        assert!(waited.is_some());
    }

    pub fn config(&self, text: &str) {
        self.write("../state/config.toml", text);
    }

    /// Writes a skill of this name with these other files, and returns its folder.
    pub fn skill(&self, name: &str, files: &[(&str, &str)]) -> String {
        self.write(&format!("../sources/{name}/SKILL.md"), skill_md(name));
        for (path, content) in files {
            self.write(&format!("../sources/{name}/{path}"), content);
        }
        self.path(&format!("../sources/{name}"))
    }

    /// The probe's component under another name, with more lines in its manifest.
    pub fn probe_as(&self, name: &str, manifest: &str) -> String {
        self.write(&format!("../sources/{name}/skill.wasm"), component("probe"));
        self.skill(name, &[("skillcell.toml", &format!("component = \"skill.wasm\"\n{manifest}"))])
    }

    /// A built copy of one of the samples.
    pub fn sample(&self, path: &str) -> String {
        let name = path.rsplit('/').next().unwrap();
        for file in ["SKILL.md", "skillcell.toml"] {
            self.write(
                &format!("../sources/{name}/{file}"),
                fs::read(repository_root().join("samples").join(path).join(file)).unwrap(),
            );
        }
        self.write(&format!("../sources/{name}/skill.wasm"), component(name));
        self.path(&format!("../sources/{name}"))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillcell"));
        command.args(arguments).current_dir(self.root.join("work")).env_clear().envs(&self.environment);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    pub fn run_with_input(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        let mut child = self.command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        // A command that refuses its arguments exits without reading.
        child.stdin.take().unwrap().write_all(input.as_ref()).ok();
        child.wait_with_output().unwrap().into()
    }

    pub fn call(&self, skill: &str, tool: &str, arguments: Value) -> Run {
        self.run(&["call", skill, tool, "--args", &arguments.to_string()])
    }

    /// Runs a command line with the shell tool, under the grant of `skill`.
    pub fn shell_as(&self, skill: &str, command: &str) -> Run {
        self.call("shell", "run", serde_json::json!({"skill": skill, "command": command}))
    }

    /// Runs a script in the workspace as the user, outside any sandbox, and returns what it printed.
    #[track_caller]
    pub fn as_user(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.path(".")).env_clear().envs(&self.environment);
        Run::from(shell.output().unwrap()).ok().stdout
    }

    pub fn probe(&self, tool: &str, arguments: Value) -> Run {
        self.call("probe", tool, arguments)
    }

    pub fn show(&self, skill: &str) -> Value {
        self.run(&["show", skill, "--json"]).json()
    }

    /// The names of the skills that are not bundled.
    pub fn installed(&self) -> Vec<String> {
        let all = self.run(&["list", "--json"]).json();
        all.as_array()
            .unwrap()
            .iter()
            .filter(|skill| skill["bundled"] == false)
            .map(|skill| skill["name"].as_str().unwrap().to_owned())
            .collect()
    }

    /// The audit entries of one kind.
    pub fn audit(&self, event: &str) -> Vec<Value> {
        self.run(&["audit", "--json", "--event", event]).json().as_array().unwrap().clone()
    }

    /// Every file below a folder, with its content. A link's content is its target, and a folder has none.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![PathBuf::from(self.path(folder))]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let content = match entry.file_type().unwrap() {
                    kind if kind.is_symlink() => {
                        fs::read_link(entry.path()).unwrap().into_os_string().into_encoded_bytes()
                    }
                    kind if kind.is_file() => fs::read(entry.path()).unwrap(),
                    _ => Vec::new(),
                };
                folders.extend(entry.file_type().unwrap().is_dir().then(|| entry.path()));
                files.insert(entry.path(), content);
            }
        }
        files
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\nstdout: {:.3000}\nstderr: {:.3000}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Asserts that it failed, whether by itself, by a denial or at a limit.
    #[track_caller]
    pub fn fails(self) -> Self {
        assert_ne!(self.code, 0, "\nstdout: {:.3000}\nstderr: {:.3000}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "{text:?} is not in standard output:\n{:.3000}\nstderr: {:.3000}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not in standard error:\n{:.3000}", self.stderr);
        self
    }

    #[track_caller]
    pub fn never_shows(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} was shown:\n{:.3000}\n{:.3000}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// The standard output of a successful run.
    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok().stdout).unwrap()
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Whether this machine has a `sleep` for `marker` seconds. A compartment shows nothing else of itself while it runs.
pub fn is_sleeping(marker: &str) -> bool {
    let mut lines = fs::read_dir("/proc").unwrap().flat_map(|entry| fs::read(entry.unwrap().path().join("cmdline")));
    lines.any(|line| line == format!("sleep\0{marker}\0").as_bytes())
}

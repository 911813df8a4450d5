//! A real Gitea on loopback, which reaches nothing else.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use tempfile::TempDir;

use super::{Client, World};

pub struct Gitea {
    pub url: String,
    process: Child,
    _folder: TempDir,
}

impl Gitea {
    pub const PASSWORD: &str = "made-up-password";

    /// One with the user `agent`, who has the repository `agent/app`. `settings` are more lines of `app.ini`.
    pub fn start(world: &World, settings: &str) -> Self {
        let folder = TempDir::with_prefix("skillcell-gitea-").unwrap();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (url, root) = (format!("http://127.0.0.1:{port}"), folder.path().display());
        let config = format!(
            "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\nWORK_PATH = {root}\n\
            [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
            [database]\nDB_TYPE = sqlite3\nPATH = {root}/gitea.db\nSQLITE_JOURNAL_MODE = WAL\n\
            [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1\n\
            [cron.update_checker]\nENABLED = false\n[actions]\nENABLED = false\n[indexer]\nISSUE_INDEXER_TYPE = db\n\
            [webhook]\nALLOWED_HOST_LIST = loopback\n[log]\nLEVEL = Error\n{settings}"
        );
        std::fs::write(folder.path().join("app.ini"), config).unwrap();
        let gitea = |arguments: &[&str]| {
            let mut command = Command::new("gitea");
            command.args(arguments).args(["--config", &format!("{root}/app.ini")]).env("HOME", folder.path());
            command.current_dir(folder.path()).stdin(Stdio::null()).stdout(Stdio::null());
            command
        };
        let admin = [
            "admin",
            "user",
            "create",
            "--admin",
            "--username=agent",
            "--email=agent@example.com",
            "--password",
            Self::PASSWORD,
        ];
        for arguments in [&["migrate"], &admin[..]] {
            assert!(gitea(arguments).status().expect("this test needs `gitea`, which `make test` fetches").success());
        }
        let gitea = Self { process: gitea(&["web"]).spawn().unwrap(), url, _folder: folder };
        world.wait_until(|| Client::new(&gitea.url).open("GET", "/api/healthz", b"").is_ok());
        gitea.add_repository("app");
        gitea
    }

    pub fn add_repository(&self, name: &str) {
        self.user("agent")
            .post("/api/v1/user/repos", json!({"name": name, "auto_init": true, "default_branch": "main"}))
            .json();
    }

    pub fn add_user(&self, name: &str) -> Client {
        let user = json!({"username": name, "email": format!("{name}@example.com"), "password": Self::PASSWORD, "must_change_password": false});
        self.user("agent").post("/api/v1/admin/users", user).json();
        self.user(name)
    }

    pub fn user(&self, name: &str) -> Client {
        Client::new(&self.url)
            .with("authorization", &format!("Basic {}", STANDARD.encode(format!("{name}:{}", Self::PASSWORD))))
    }

    /// A new token of the user `agent`.
    pub fn token(&self, scopes: &[&str]) -> String {
        let made =
            self.user("agent").post("/api/v1/users/agent/tokens", json!({"name": scopes.join(" "), "scopes": scopes}));
        made.json()["sha1"].as_str().unwrap().to_owned()
    }

    /// Adds the connector, with a token for all of its tools.
    pub fn connect(&self, world: &World) -> String {
        let token = self.token(&["read:user", "write:issue", "write:repository"]);
        world.run_with_input(&["connector", "add", "gitea", "--base-url", &self.url], &token).ok();
        token
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

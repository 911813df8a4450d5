//! A real OCI registry on loopback (Debian's `docker-registry`), and keys to sign for it with.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Run, World};

const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";

/// It stops when it is dropped.
pub struct Registry {
    /// Such as `127.0.0.1:4000`.
    pub host: String,
    process: Child,
    folder: TempDir,
}

impl Registry {
    pub const USER: &str = "author";
    pub const PASSWORD: &str = "made-up-password";
    /// `PASSWORD` under bcrypt, which is all that the registry reads.
    const HASH: &str = "$2b$04$/O9qc/iMTTwz3C89Jn.90u9oR/IYCDoiZjeggubh6yMtLrBQnTLhW";

    /// One that is open to all.
    pub fn start() -> Self {
        Self::launch(false)
    }

    /// One that wants `USER` and `PASSWORD`.
    pub fn with_login() -> Self {
        Self::launch(true)
    }

    fn launch(wants_login: bool) -> Self {
        let folder = TempDir::with_prefix("skillcell-registry-").unwrap();
        let [config_file, users, log, storage] =
            ["config.yml", "users", "log", "storage"].map(|name| folder.path().join(name));
        let mut config = json!({
            "version": "0.1",
            "storage": { "filesystem": { "rootdirectory": storage } },
            "http": { "addr": "127.0.0.1:0" },
        });
        if wants_login {
            fs::write(&users, format!("{}:{}\n", Self::USER, Self::HASH)).unwrap();
            config["auth"] = json!({ "htpasswd": { "realm": "test", "path": users } });
        }
        fs::write(&config_file, config.to_string()).unwrap();

        let mut command = Command::new("docker-registry");
        command.arg("serve").arg(config_file).env_clear().env("PATH", std::env::var("PATH").unwrap());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log).unwrap());
        let process = command.spawn().expect("this test needs `docker-registry`, which `make test` fetches");
        let mut registry = Self { host: String::new(), process, folder };
        for _ in 0..6000 {
            let said = fs::read_to_string(&log).unwrap();
            if let Some((host, _)) = said.split_once("listening on ").and_then(|(_, rest)| rest.split_once('"')) {
                registry.host = host.to_owned();
                return registry;
            }
            assert!(registry.process.try_wait().unwrap().is_none(), "the registry ended:\n{said}");
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("the registry did not start to listen");
    }

    /// The reference of `NAME[:TAG]` here.
    pub fn reference(&self, name: &str) -> String {
        format!("oci://{}/{name}", self.host)
    }

    pub fn manifest(&self, name: &str, tag: &str) -> Value {
        serde_json::from_str(&self.request("GET", &format!("{name}/manifests/{tag}"), "", 200)).unwrap()
    }

    /// Moves a tag, as anyone who may push can.
    pub fn put_manifest(&self, name: &str, tag: &str, manifest: &Value) {
        self.request("PUT", &format!("{name}/manifests/{tag}"), &manifest.to_string(), 201);
    }

    /// The file in which it keeps a blob or a manifest.
    pub fn stored(&self, digest: &Value) -> PathBuf {
        let hex = digest.as_str().unwrap().strip_prefix("sha256:").unwrap();
        self.folder.path().join(format!("storage/docker/registry/v2/blobs/sha256/{}/{hex}/data", &hex[..2]))
    }

    /// Whether nothing has been pushed.
    pub fn is_empty(&self) -> bool {
        !self.folder.path().join("storage/docker").exists()
    }

    #[track_caller]
    fn request(&self, method: &str, path: &str, body: &str, status: u16) -> String {
        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let head = format!(
            "{method} /v2/{path} HTTP/1.0\r\nhost: {}\r\naccept: {MANIFEST_TYPE}\r\ncontent-type: {MANIFEST_TYPE}\r\ncontent-length: {}",
            self.host,
            body.len()
        );
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        assert!(reply.starts_with(&format!("HTTP/1.0 {status} ")), "{reply}");
        reply.split_once("\r\n\r\n").unwrap().1.to_owned()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// A key that `ssh-keygen` made for one test.
pub struct Key {
    /// The private half's file.
    pub path: String,
    /// `ssh-ed25519 AAAA...`
    pub public: String,
}

impl World {
    /// A new Ed25519 key without a passphrase.
    pub fn key(&self, name: &str) -> Key {
        self.key_with(name, &["-t", "ed25519", "-N", ""])
    }

    /// A new key, made with these flags of `ssh-keygen`.
    pub fn key_with(&self, name: &str, flags: &[&str]) -> Key {
        let path = self.path(&format!("../user/{name}"));
        self.openssh("ssh-keygen", &[&["-q", "-C", "a comment", "-f", &path], flags].concat(), "").ok();
        let line = fs::read_to_string(format!("{path}.pub")).unwrap();
        Key { public: line.strip_suffix(" a comment\n").unwrap().to_owned(), path }
    }

    /// Runs one of OpenSSH's programs in this world.
    pub fn openssh(&self, program: &str, arguments: &[&str], input: &str) -> Run {
        let input = File::open(self.write("../openssh-input", input)).unwrap();
        let output = Command::new(program).args(arguments).env_clear().envs(&self.environment).stdin(input).output();
        output.expect("this test needs OpenSSH, which `make test` fetches").into()
    }

    pub fn publish(&self, source: &str, reference: &str, key: &Key) -> Run {
        self.run(&["publish", source, reference, "--key", &key.path])
    }
}

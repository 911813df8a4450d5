//! An npm registry on loopback.

use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use super::{Reply, Server, World, tar_gz};

type Releases = Arc<Mutex<Vec<(Value, Vec<u8>)>>>;

pub struct Npm(pub Server, pub Releases);

fn integrity(archive: &[u8]) -> String {
    format!("sha512-{}", STANDARD.encode(Sha512::digest(archive)))
}

impl Npm {
    pub fn new(world: &mut World) -> Self {
        let releases = Releases::default();
        let own = releases.clone();
        let server = Server::new(move |request| {
            let (releases, name) = (own.lock().unwrap(), request.target[1..].replace("%2f", "/"));
            if let Some(number) = name.strip_prefix("archive/") {
                return Reply::ok(&releases[number.parse::<usize>().unwrap()].1);
            }
            let mut versions = json!({});
            for (number, (release, archive)) in releases.iter().enumerate().filter(|(_, (it, _))| it["name"] == name) {
                let tarball = format!("http://{}/archive/{number}", request.header("host").unwrap());
                let listed = &mut versions[release["version"].as_str().unwrap()];
                *listed = release.clone();
                listed["dist"] = json!({"tarball": tarball, "integrity": integrity(archive)});
            }
            Reply::json(if versions == json!({}) { 404 } else { 200 }, json!({"versions": versions}))
        });
        world.environment.insert("npm_config_registry".into(), server.url.clone());
        Self(server, releases)
    }

    /// Returns the archive's integrity hash.
    pub fn publish(&self, release: Value, files: &[(&str, &str)]) -> String {
        let archive = tar_gz(&[&[("package/package.json", &*release.to_string())], files].concat());
        self.1.lock().unwrap().push((release, archive.clone()));
        integrity(&archive)
    }

    pub fn publish_value(&self, name: &str, version: &str) -> String {
        self.publish(
            json!({"name": name, "version": version}),
            &[("package/index.js", &format!("module.exports = '{version}'"))],
        )
    }
}

//! Finds the user's credentials for a registry where `docker login` leaves them. Nothing is written.

use std::collections::BTreeMap;
use std::env;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use oci_client::Reference;
use oci_client::secrets::RegistryAuth;
use serde::Deserialize;

/// What every credential helper prints when it has none.
const NOT_FOUND: &[u8] = b"credentials not found in native keychain";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    auths: BTreeMap<String, Entry>,
    cred_helpers: BTreeMap<String, String>,
    creds_store: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    auth: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    username: String,
    secret: String,
}

/// No error quotes the file or a helper, since either could give the password away.
pub(super) fn find(image: &Reference) -> Result<RegistryAuth, String> {
    let folder = env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let Some(path) = folder.or_else(|| Some(env::home_dir()?.join(".docker"))).map(|folder| folder.join("config.json"))
    else {
        return Ok(RegistryAuth::Anonymous);
    };
    let config: Config = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Config::default(),
        Err(error) => return Err(format!("{}: {error}", path.display())),
        Ok(bytes) if bytes.trim_ascii().is_empty() => Config::default(),
        Ok(bytes) => serde_json::from_slice(&bytes)
            .map_err(|error| format!("{} is malformed at line {}", path.display(), error.line()))?,
    };

    // A key is a host, or a URL on it.
    let is_ours = |key: &str| {
        let host = key.split_once("://").map_or(key, |(_, rest)| rest).split('/').next().unwrap_or_default();
        [image.registry(), image.resolve_registry()].iter().any(|ours| ours.eq_ignore_ascii_case(host))
    };
    let entry = config.auths.iter().find(|(key, _)| is_ours(key));
    if let Some((server, helper)) = config.cred_helpers.iter().find(|(key, _)| is_ours(key)) {
        if !helper.is_empty() {
            return ask(helper, server);
        }
    } else if !config.creds_store.is_empty() {
        return ask(&config.creds_store, entry.map_or(image.registry(), |(key, _)| key));
    }
    let Some((key, Entry { auth })) = entry.filter(|(_, entry)| !entry.auth.is_empty()) else {
        return Ok(RegistryAuth::Anonymous);
    };
    let pair = STANDARD.decode(auth).ok().and_then(|pair| String::from_utf8(pair).ok());
    match pair.as_deref().and_then(|pair| pair.split_once(':')) {
        Some((user, password)) => Ok(RegistryAuth::Basic(user.to_owned(), password.to_owned())),
        None => Err(format!("the `auth` of {key} in {} is not USER:PASSWORD in base64", path.display())),
    }
}

fn ask(helper: &str, server: &str) -> Result<RegistryAuth, String> {
    let program = format!("docker-credential-{helper}");
    let run = || {
        let mut command = Command::new(&program);
        let mut child =
            command.arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        child.stdin.take().expect("it was piped").write_all(server.as_bytes()).ok();
        child.wait_with_output()
    };
    let output = run().map_err(|error: io::Error| format!("{program} could not be started: {error}"))?;
    match serde_json::from_slice(&output.stdout) {
        _ if output.stdout.trim_ascii() == NOT_FOUND => Ok(RegistryAuth::Anonymous),
        Ok(Answer { secret, .. }) if secret.is_empty() => Ok(RegistryAuth::Anonymous),
        Ok(Answer { username, secret }) if output.status.success() => Ok(RegistryAuth::Basic(username, secret)),
        _ => Err(format!(
            "{program} gave no credentials ({})\n  to see why: echo {server} | {program} get",
            output.status
        )),
    }
}

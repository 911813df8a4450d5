//! The variables that a native program gets besides its parent's.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use skillcell_engine::{NODE_MODULES, VENV};
use skillcell_policy::Grant;
use url::Url;

use crate::programs::shown_search_path;
use crate::view::system::{CERTIFICATES, GIT_CONFIG, PROGRAM_LINKS, USER_NAME};

/// The names under which programs look for the certificates that they trust.
const CERTIFICATE_VARIABLES: [&str; 8] = [
    "SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "CARGO_HTTP_CAINFO",
    "AWS_CA_BUNDLE",
];

const DEFAULTS: [(&str, &str); 14] = [
    ("USER", USER_NAME),
    ("LOGNAME", USER_NAME),
    // Nobody is there to type or to page.
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_CONFIG_SYSTEM", GIT_CONFIG),
    // The repository around the workspace is another mount.
    ("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1"),
    // Otherwise `git status` writes the index, and is no longer only a read.
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("NODE_USE_ENV_PROXY", "1"),
    ("NO_UPDATE_NOTIFIER", "1"),
    ("npm_config_update_notifier", "false"),
    // pnpm cannot link across mounts, and would put its store into the workspace.
    ("pnpm_config_store_dir", "/skillcell/home/.local/share/pnpm/store"),
    // It skips the build scripts that nobody has approved, and nobody is there to approve one.
    ("pnpm_config_strict_dep_builds", "false"),
    // An audit is a POST of the project's packages, which an install does not need.
    ("npm_config_audit", "false"),
];

pub(crate) fn of(grant: &Grant, parents: Vec<(OsString, OsString)>) -> Vec<(OsString, OsString)> {
    let certificates = CERTIFICATE_VARIABLES.map(|name| (name, CERTIFICATES));
    let own = own_loopback(grant);
    let defaults = DEFAULTS.into_iter().chain(certificates).chain([("NO_PROXY", &*own), ("no_proxy", &own)]);
    let mut variables: BTreeMap<OsString, OsString> =
        defaults.map(|(name, value)| (name.into(), value.into())).collect();
    // A program that is told of a terminal has somebody at it.
    if parents.iter().any(|(name, value)| name == "TERM" && value != "dumb") {
        variables.remove(OsStr::new("NO_COLOR"));
    }
    variables.extend(parents);
    let path = variables.entry("PATH".into()).or_default();
    *path = search_path(grant, path);
    variables.into_iter().collect()
}

/// A name of loopback means the compartment's own, unless the grant names it and so means the machine's.
fn own_loopback(grant: &Grant) -> String {
    let is_granted = |name: &str| {
        let url = Url::parse(&format!("http://{}", name.replace("::1", "[::1]")));
        url.is_ok_and(|url| grant.hosts().any(|host| !host.is_wildcard() && host.matches(&url)))
    };
    ["localhost", "127.0.0.1", "::1", "0.0.0.0"]
        .into_iter()
        .filter(|name| !is_granted(name))
        .collect::<Vec<_>>()
        .join(",")
}

/// The parent's `PATH`, with the compartment's programs where it has `/usr/bin`.
fn search_path(grant: &Grant, parents: &OsString) -> OsString {
    let mut folders: Vec<_> = env::split_paths(parents).filter(|folder| !folder.as_os_str().is_empty()).collect();
    let place = folders.iter().position(|folder| folder == Path::new("/usr/bin")).unwrap_or(folders.len());
    let own = [Path::new(VENV).join("bin"), Path::new(NODE_MODULES).join(".bin"), PathBuf::from(PROGRAM_LINKS)];
    folders.splice(place..place, own.into_iter().chain(shown_search_path(grant.toolchains())));
    env::join_paths(folders).unwrap_or_default()
}

//! The variables that a command gets, and where programs are looked for.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::scratch::Scratch;

const PASSED: [&str; 8] = ["LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "LOGNAME", "TZ", "USER"];

/// Nobody is there to type or to page.
const FIXED: [(&str, &str); 3] = [("TERM", "dumb"), ("NO_COLOR", "1"), ("GIT_TERMINAL_PROMPT", "0")];

pub(crate) type Environment = BTreeMap<OsString, OsString>;

pub(crate) fn scrubbed(pass_env: &[String], scratch: &Scratch) -> Environment {
    let mut variables: Environment = FIXED.iter().map(|(name, value)| (name.into(), value.into())).collect();
    let names = PASSED.into_iter().chain(pass_env.iter().map(String::as_str));
    variables.extend(names.filter_map(|name| Some((name.into(), env::var_os(name)?))));
    variables.insert("PATH".into(), env::join_paths(search_path()).unwrap_or_default());
    variables.insert("HOME".into(), scratch.home().into());
    variables.insert("TMPDIR".into(), scratch.temporary().into());
    variables
}

/// Each program of this name on the host's `PATH`, with no links.
pub(crate) fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    search_path().into_iter().filter_map(move |folder| folder.join(name).canonicalize().ok()).filter(is_program)
}

/// A relative entry, and an empty `PATH`, would find programs among the files being worked on.
fn search_path() -> Vec<PathBuf> {
    let folders: Vec<_> =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute()).collect();
    if folders.is_empty() { ["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from).into() } else { folders }
}

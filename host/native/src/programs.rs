//! Finds the machine's programs, and tells what a compartment must show for one to run.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The folders of the system's programs and libraries, which every compartment shows read-only.
pub(crate) const SYSTEM_FOLDERS: [&str; 8] =
    ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"];

const USUAL_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

/// One of the machine's programs.
#[derive(Clone, Debug)]
pub struct Installed {
    /// The name under which it is started.
    pub name: String,
    /// Its file, with no links.
    pub file: PathBuf,
    /// Whether every compartment shows it, and has it on the `PATH`.
    pub is_in_sight: bool,
}

impl Installed {
    /// The folder that holds all of the program, if it is a vendor's under `/opt` or one version of a version manager's.
    pub fn installation(&self) -> Option<&Path> {
        let is_version = |folder: &Path| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            let parts: Vec<_> = name.trim_start_matches('v').split('.').collect();
            parts.len() == 3 && parts.iter().all(|part| part.parse::<u32>().is_ok()) && folder.join("bin").is_dir()
        };
        self.file.ancestors().skip(1).find(|folder| folder.parent() == Some(Path::new("/opt")) || is_version(folder))
    }
}

/// Finds a program on the host's `PATH`. One in the system's folders or in `toolchains` comes before any other.
pub fn locate(name: &str, toolchains: &[PathBuf]) -> Option<Installed> {
    let found = search_path().into_iter().filter(|_| !name.contains('/')).filter_map(|folder| {
        let file = folder.join(name).canonicalize().ok()?;
        let is_program = file.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0);
        let is_in_sight = is_shown(&folder, toolchains) && is_shown(&file, toolchains);
        is_program.then(|| Installed { name: name.to_owned(), file, is_in_sight })
    });
    found.min_by_key(|program| !program.is_in_sight)
}

/// The entries of the host's `PATH` that a compartment shows.
#[cfg(target_os = "linux")]
pub(crate) fn shown_search_path(toolchains: &[PathBuf]) -> Vec<PathBuf> {
    search_path().into_iter().filter(|folder| is_shown(folder, toolchains)).collect()
}

fn is_shown(path: &Path, toolchains: &[PathBuf]) -> bool {
    let is_in =
        |folder: &PathBuf| path.starts_with(folder) || folder.canonicalize().is_ok_and(|it| path.starts_with(it));
    SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)) || toolchains.iter().any(is_in)
}

/// A relative entry would find programs among the files being worked on.
fn search_path() -> Vec<PathBuf> {
    let mut folders: Vec<_> =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute()).collect();
    folders.extend(USUAL_PATH.map(PathBuf::from).into_iter().filter(|it| !folders.contains(it)).collect::<Vec<_>>());
    folders
}

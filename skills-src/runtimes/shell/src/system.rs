//! The sandbox's commands, and the folders in which scripts expect them. Those folders are not really there.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::builtins;

const PROGRAM_FOLDERS: [&str; 7] =
    ["/bin", "/usr/bin", "/usr/local/bin", "/sbin", "/usr/sbin", "/usr/local/sbin", "/opt/homebrew/bin"];
/// The builtins that are programs as well, so that `xargs echo` works.
const BUILTIN_PROGRAMS: [&[u8]; 8] = [b"[", b"echo", b"false", b"kill", b"printf", b"pwd", b"test", b"true"];

pub const SHELLS: [&[u8]; 4] = [b"bash", b"sh", b"zsh", b"dash"];

/// Whether the sandbox has a program of this name.
pub fn is_program(name: &[u8]) -> bool {
    static NAMES: LazyLock<FxHashSet<&[u8]>> = LazyLock::new(|| {
        let lines = include_str!("../provides.txt").lines();
        lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::as_bytes).collect()
    });
    NAMES.contains(name) && (builtins::find(name).is_none() || BUILTIN_PROGRAMS.contains(&name))
}

/// Whether a program of this name can be started, in the sandbox or as a native program that the user has granted.
pub fn can_start(name: &[u8]) -> bool {
    is_program(name) || program::process::has_native(&crate::shown(name), false)
}

/// The message for a program that cannot be started. The host tells the user what would allow it.
pub fn refusal(name: &[u8]) -> String {
    program::process::has_native(&crate::shown(crate::base_name(name)), true);
    crate::unavailable(crate::shown(name))
}

pub fn is_interpreter(name: &[u8]) -> bool {
    is_program(name)
        && (name.starts_with(b"python") || matches!(name, b"node" | b"nodejs" | b"bun" | b"tsx" | b"ts-node"))
}

pub fn is_program_folder(path: &[u8]) -> bool {
    PROGRAM_FOLDERS.iter().any(|folder| folder.as_bytes() == path.strip_suffix(b"/").unwrap_or(path))
}

/// Asking the host about such a path would report a denial for each search of `PATH`.
pub fn is_in_program_folder(path: &[u8]) -> bool {
    path.iter().rposition(|byte| *byte == b'/').is_some_and(|slash| is_program_folder(&path[..slash]))
}

//! Permission bits, which the host gives apart from WASI.

use std::fs::File;
use std::io::{self, Read};
use std::path::{self, Path};

pub use crate::bindings::skillcell::skill::modes::set_umask;
use crate::bindings::skillcell::skill::modes::{self, Target};

/// The endings of the files that run without a `#!` line, each with its interpreter.
pub const SCRIPT_ENDINGS: [(&str, &str); 10] = [
    ("sh", "bash"),
    ("bash", "bash"),
    ("zsh", "bash"),
    ("py", "python3"),
    ("js", "node"),
    ("mjs", "node"),
    ("cjs", "node"),
    ("ts", "tsx"),
    ("mts", "tsx"),
    ("cts", "tsx"),
];

pub fn error(number: u16) -> io::Error {
    io::Error::from_raw_os_error(number.into())
}

fn target(path: &Path) -> io::Result<Target> {
    path.to_str().map(|path| Target::Path(path.to_owned())).ok_or(io::ErrorKind::InvalidFilename.into())
}

/// The mode of a file or folder. A link is followed.
pub fn get(path: impl AsRef<Path>) -> io::Result<u32> {
    let path = path::absolute(path)?;
    // A package is stored without modes.
    if path.starts_with("/skills") {
        return Ok(if path.metadata()?.is_dir() || is_script(&path) { 0o755 } else { 0o644 });
    }
    modes::get_mode(&target(&path)?).map_err(error)
}

pub fn set(path: impl AsRef<Path>, mode: u32) -> io::Result<()> {
    let path = path::absolute(path)?;
    // Instructions often begin with `chmod +x` on the skill's own scripts, which are read-only and executable.
    if path.starts_with("/skills") && get(&path)? == mode {
        return Ok(());
    }
    modes::set_mode(&target(&path)?, mode).map_err(error)
}

pub fn umask() -> u32 {
    let mask = set_umask(0);
    set_umask(mask);
    mask
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    match path.extension() {
        Some(ending) => SCRIPT_ENDINGS.iter().any(|(known, _)| ending == *known),
        None => File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!",
    }
}

//! Permission bits, which the host gives apart from WASI, and the commands that exist for them.

use std::io;
use std::path::Path;

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};

use crate::bindings::skillcell::skill::modes::{self, Target};

fn target(path: &Path) -> Target {
    Target::Path(path.to_string_lossy().into_owned())
}

fn error(number: u16) -> io::Error {
    io::Error::from_raw_os_error(number.into())
}

pub fn get(path: &Path) -> io::Result<u32> {
    modes::get_mode(&target(path)).map_err(error)
}

pub fn set(path: &Path, mode: u32) -> io::Result<()> {
    modes::set_mode(&target(path), mode).map_err(error)
}

/// The bits that new files go without.
pub fn umask() -> u32 {
    let mask = modes::set_umask(0);
    modes::set_umask(mask);
    mask
}

/// bashkit's own `umask` only remembers its argument.
pub struct Umask;

#[async_trait]
impl Builtin for Umask {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        Ok(match context.args {
            [] => ExecResult::ok(format!("{:04o}\n", umask())),
            [mask] if let Ok(mask @ ..=0o777) = u32::from_str_radix(mask, 8) => {
                modes::set_umask(mask);
                ExecResult::ok("")
            }
            _ => ExecResult::err("bash: umask: only an octal mask is available in the sandbox\n", 1),
        })
    }
}

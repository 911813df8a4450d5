//! `rmdir`. uutils' crate goes through the C library, which takes both `""` and `.` for the working folder's own path.

use file_status::name::{parent, quote};
use file_status::{Console, root};
use lexopt::prelude::*;
use program::{Failure, reason};

use crate::options::{require_operand, text};

/// WASI's `ENOTEMPTY`, for which the standard library has no `ErrorKind` there.
const NOT_EMPTY: i32 = 55;

pub fn run(parser: &mut lexopt::Parser, console: &mut Console) -> Result<(), Failure> {
    let (mut removes_parents, mut is_verbose, mut allows_full, mut paths) = (false, false, false, Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Short('p') | Long("parents") => removes_parents = true,
            Short('v') | Long("verbose") => is_verbose = true,
            Long("ignore-fail-on-non-empty") => allows_full = true,
            Value(path) => paths.push(text(path)?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    require_operand(&paths)?;
    for path in &paths {
        for folder in std::iter::successors(Some(path.as_str()), |&path| parent(path).filter(|_| removes_parents)) {
            if is_verbose {
                writeln!(console, "rmdir: removing directory, {}", quote(folder));
            }
            if let Err(error) = root::remove_folder(folder) {
                if !allows_full || error.raw_os_error() != Some(NOT_EMPTY) {
                    console.fail(format_args!("failed to remove {}: {}", quote(folder), reason(&error)));
                }
                break;
            }
        }
    }
    Ok(())
}

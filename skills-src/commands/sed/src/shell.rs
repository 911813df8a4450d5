//! Runs a shell command for `e`.

use std::io::Read;

use program::child::{self, Child};
use program::{Failure, jobs, os_string};

/// What the command prints. As in GNU sed, its exit code does not count.
pub fn output_of(command: &[u8]) -> Result<Vec<u8>, Failure> {
    let (reading, writing) = jobs::pipe(true);
    let invocation = child::invocation(["sh".into(), "-c".into(), os_string(command)]);
    let child = Child::spawn(&invocation, None, Some(&writing))?;
    drop(writing);
    let mut output = Vec::new();
    (&reading).read_to_end(&mut output)?;
    child.wait();
    Ok(output)
}

//! Gives an instance the variables and the working folder that it was started with.

use std::env;
use std::ffi::{CString, OsStr, OsString, c_char};
use std::io::Write;

use crate::{Failure, Invocation};

/// A command's arguments, without its name. They need not be UTF-8.
pub type Arguments = Vec<OsString>;

unsafe extern "C" {
    /// The folder against which the C library resolves a relative path.
    static mut __wasilibc_cwd: *mut c_char;
}

pub fn os_string(bytes: impl Into<Vec<u8>>) -> OsString {
    // SAFETY: on WASI an `OsString` is any sequence of bytes.
    unsafe { OsString::from_encoded_bytes_unchecked(bytes.into()) }
}

pub fn bytes(text: &(impl AsRef<OsStr> + ?Sized)) -> &[u8] {
    text.as_ref().as_encoded_bytes()
}

/// Makes `folder` the working folder. Unlike `chdir`, it needs no leave to look at the folder.
pub fn enter(folder: &str) {
    let folder = CString::new(folder).expect("a path has no NUL");
    // SAFETY: there is one thread, and the text is never freed.
    unsafe { __wasilibc_cwd = folder.into_raw() };
}

#[doc(hidden)]
pub fn run_command(invocation: Invocation, main: fn(&str, Arguments) -> Result<u8, Failure>) -> u8 {
    // SAFETY: there is one thread.
    unsafe {
        env::vars_os().for_each(|(name, _)| env::remove_var(name));
        for (name, value) in invocation.environment {
            env::set_var(os_string(name), os_string(value));
        }
    }
    enter(&invocation.folder);
    let mut arguments = invocation.arguments.into_iter().map(os_string);
    let name = arguments.next().unwrap_or_default().to_string_lossy().into_owned();
    let result = main(&name, arguments.collect());
    let flushed = std::io::stdout().flush();
    result.and_then(|code| Ok(flushed.map(|()| code)?)).unwrap_or_else(|failure| {
        eprintln!("{name}: {}", failure.message);
        failure.code
    })
}

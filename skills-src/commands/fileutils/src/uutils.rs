//! The commands that uutils' crates get right on WASI.

use std::ffi::OsString;

use program::{Arguments, Failure};

pub fn run(name: &str, arguments: Arguments) -> Result<u8, Failure> {
    // The C library would take the empty path for the working folder.
    if arguments.iter().any(|word| word.is_empty()) {
        return Err(Failure::new(1, "'': No such file or directory"));
    }
    // SAFETY: there is one thread. uutils would translate its messages for another locale.
    unsafe { std::env::set_var("LANG", "C.UTF-8") };
    uucore::locale::setup_localization(name).map_err(|error| Failure::new(1, error))?;
    let line = std::iter::once(OsString::from(name)).chain(arguments);
    let code = match name {
        "readlink" => uu_readlink::uumain(line),
        "realpath" => uu_realpath::uumain(line),
        "truncate" => uu_truncate::uumain(line),
        "unlink" => uu_unlink::uumain(line),
        _ => return Err(Failure::unavailable(name)),
    };
    Ok(code as u8)
}

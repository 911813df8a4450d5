//! Ends the script from anywhere in it.

use std::sync::OnceLock;

use boa_engine::JsResult;
use boa_engine::error::{EngineError, PanicError};

static CODE: OnceLock<u8> = OnceLock::new();

/// The exit code, once the script has ended.
pub fn code() -> Option<u8> {
    CODE.get().copied()
}

/// Ends the script. The caller passes the error on.
pub fn request(code: u8) -> JsResult<()> {
    CODE.get_or_init(|| code);
    check()
}

/// Fails once the script has ended, with an error that no `catch` or `finally` sees.
pub fn check() -> JsResult<()> {
    match code() {
        Some(_) => Err(EngineError::from(PanicError::new("the script has ended")).into()),
        None => Ok(()),
    }
}

//! Shell patterns, matched by the C library.

use std::ffi::{CString, c_char, c_int};
use std::sync::Once;

const LC_CTYPE: c_int = 0;
const FNM_PERIOD: c_int = 4;
const FNM_CASEFOLD: c_int = 16;

unsafe extern "C" {
    fn fnmatch(pattern: *const c_char, text: *const c_char, flags: c_int) -> c_int;
    fn setlocale(category: c_int, locale: *const c_char) -> *mut c_char;
}

/// A pattern of `*`, `?` and `[…]`, in which `/` is an ordinary character.
pub struct Pattern {
    text: CString,
    flags: c_int,
}

impl Pattern {
    pub fn new(text: impl Into<Vec<u8>>, ignores_case: bool) -> Self {
        static USE_UTF8: Once = Once::new();
        // SAFETY: the name ends in NUL, and there is one thread.
        USE_UTF8.call_once(|| _ = unsafe { setlocale(LC_CTYPE, c"C.UTF-8".as_ptr()) });
        Self { text: CString::new(text).unwrap_or_default(), flags: if ignores_case { FNM_CASEFOLD } else { 0 } }
    }

    /// Makes a leading dot match only a dot, as it does in the shell.
    pub fn skipping_hidden(self) -> Self {
        Self { flags: self.flags | FNM_PERIOD, ..self }
    }

    pub fn matches(&self, text: &str) -> bool {
        // SAFETY: both texts end in NUL and outlive the call.
        CString::new(text).is_ok_and(|text| unsafe { fnmatch(self.text.as_ptr(), text.as_ptr(), self.flags) } == 0)
    }
}

//! Which awk this process is. `gawk` follows GNU Awk 5.2, and the other names follow Debian's mawk 1.3.4.
//!
//! That mawk has two gaps that make common programs go wrong: it takes `{n}` and `\s` in a pattern as plain text, and
//! its `%d` stops at 32 bits. In those, every name follows gawk.

use std::cell::{Cell, RefCell};

thread_local! {
    // Nearly every conversion depends on these two, and they never change once the process has started.
    static IS_GAWK: Cell<bool> = const { Cell::new(false) };
    static IS_UTF8: Cell<bool> = const { Cell::new(false) };
    static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub fn choose(command: &str) {
    IS_GAWK.set(command == "gawk");
    IS_UTF8.set(is_gawk() && posix_regex::is_utf8_locale());
}

pub fn count_bytes() {
    IS_UTF8.set(false);
}

pub fn is_gawk() -> bool {
    IS_GAWK.get()
}

/// Whether a character is a UTF-8 sequence. Otherwise it is a byte.
pub fn is_utf8() -> bool {
    IS_UTF8.get()
}

/// Says once that mawk's result is probably not the one that the program's author expects.
pub fn warn_unlike_gawk(behaviour: &str) {
    WARNINGS.with_borrow_mut(|shown| {
        if !shown.iter().any(|earlier| earlier == behaviour) {
            eprintln!("awk: warning: {behaviour}, as in mawk; run gawk for GNU's behaviour");
            shown.push(behaviour.to_owned());
        }
    });
}

//! Bash's grammar: the tree, the parser that makes it from bytes, and the printer that turns it back.

mod commands;
mod compound;
mod conditions;
mod cursor;
mod parameters;
mod print;
mod redirections;
mod tree;
mod words;

pub use conditions::{is_binary_test, is_unary_test};
pub use cursor::{Aliases, Parser};
pub use print::{chain_text, function_text};
pub use tree::*;

/// How many bytes at the start of `text` are a variable's name.
pub fn name_length(text: &[u8]) -> usize {
    match text.first() {
        Some(b'0'..=b'9') => 0,
        _ => text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count(),
    }
}

/// The text as a variable's name, if it is one.
pub fn as_name(text: &[u8]) -> Option<&str> {
    str::from_utf8(text).ok().filter(|name| !name.is_empty() && name_length(text) == name.len())
}

pub const RESERVED_WORDS: [&str; 22] = [
    "if", "then", "elif", "else", "fi", "case", "esac", "for", "select", "while", "until", "do", "done", "in",
    "function", "time", "{", "}", "!", "[[", "]]", "coproc",
];

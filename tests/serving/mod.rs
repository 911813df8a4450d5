//! `serve`: its API, its page, and who may use them.

mod access;
mod approvals;
mod files;
mod page;
mod restarts;
mod sessions;
mod streams;

use serde_json::json;

use crate::harness::Turn;

fn write(path: &str, content: &str) -> Turn {
    Turn::calls("files__write", json!({"path": path, "content": content}))
}

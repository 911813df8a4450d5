//! A change that a call makes outside its instance.

use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

/// A change or a request, as the host saw it. Paths are absolute and hold no links.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs, reason = "the fields are named for what they are")]
pub enum Effect {
    /// A file or a link is created, or a file is opened to be changed.
    Write { path: PathBuf },
    /// A folder is created.
    CreateFolder { path: PathBuf },
    /// The times of a file or folder are set.
    Touch { path: PathBuf },
    /// The permission bits of a file or folder are changed.
    SetMode { path: PathBuf, mode: u32 },
    /// A file, a link or an empty folder is removed.
    Delete { path: PathBuf },
    /// A file or folder is renamed, replacing what is at `to`.
    Move { from: PathBuf, to: PathBuf },
    /// A request is sent. The URL holds placeholders, never secrets. A `search` changes nothing, whatever its
    /// method: it is a connector's fixed search, or another agent's request to its model.
    Request {
        method: String,
        #[schemars(with = "String")]
        url: Url,
        body_bytes: u64,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        search: bool,
    },
    /// A native program is started. Its changes and its requests are effects of their own.
    Command { argv: Vec<String>, folder: PathBuf, network: bool },
    /// A note is kept for later tasks, in this workspace or everywhere.
    Remember { text: String, everywhere: bool },
    /// Such a note is removed.
    Forget { text: String },
    /// Another agent takes a step that it has asked leave for, in its own words. What the step then does are effects of their own.
    Step { title: String },
}

impl Effect {
    /// The paths that it changes.
    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Write { path }
            | Self::CreateFolder { path }
            | Self::Touch { path }
            | Self::SetMode { path, .. }
            | Self::Delete { path } => {
                vec![path]
            }
            Self::Move { from, to } => vec![from, to],
            Self::Request { .. }
            | Self::Command { .. }
            | Self::Remember { .. }
            | Self::Forget { .. }
            | Self::Step { .. } => Vec::new(),
        }
    }

    /// Whether it may change something that Skillcell cannot see or take back.
    pub fn is_external(&self) -> bool {
        match self {
            Self::Request { method, body_bytes, search, .. } => !search && !is_read_request(method, *body_bytes > 0),
            _ => false,
        }
    }
}

/// A read request is a GET or HEAD with no body.
pub(crate) fn is_read_request(method: &str, has_body: bool) -> bool {
    matches!(method, "GET" | "HEAD") && !has_body
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write { path } => write!(f, "write {}", path.display()),
            Self::CreateFolder { path } => write!(f, "create the folder {}", path.display()),
            Self::Touch { path } => write!(f, "set the times of {}", path.display()),
            Self::SetMode { path, mode } => write!(f, "set the mode of {} to {mode:03o}", path.display()),
            Self::Delete { path } => write!(f, "delete {}", path.display()),
            Self::Move { from, to } => write!(f, "move {} to {}", from.display(), to.display()),
            Self::Request { method, url, body_bytes: 0, .. } => write!(f, "{method} {url}"),
            Self::Request { method, url, body_bytes, .. } => write!(f, "{method} {body_bytes} bytes to {url}"),
            Self::Command { argv, network, .. } => {
                let words: Vec<_> = argv.iter().map(|word| crate::shell_word(word)).collect();
                write!(f, "run {}{}", words.join(" "), if *network { ", with the network" } else { "" })
            }
            Self::Remember { text, everywhere } => {
                write!(f, "remember {text:?} in {} workspace", if *everywhere { "every" } else { "this" })
            }
            Self::Forget { text } => write!(f, "forget {text:?}"),
            Self::Step { title } => write!(f, "go ahead with {title:?}"),
        }
    }
}

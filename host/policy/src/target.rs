//! What an answer of "do not ask again" covers.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use skillcell_format::METHODS;
use url::Url;

use crate::Effect;

/// One exact thing that an effect acts on: `write /absolute/path` or `METHOD url`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Target {
    /// Any change to this path.
    Write(PathBuf),
    /// This method on this URL, whatever the query.
    Request(String, Url),
}

impl Target {
    /// The targets of an effect.
    pub fn of(effect: &Effect) -> Vec<Self> {
        match effect {
            Effect::Request { method, url, .. } => vec![Self::request(method, url.clone())],
            _ => effect.paths().into_iter().map(|path| Self::Write(path.to_owned())).collect(),
        }
    }

    fn request(method: &str, mut url: Url) -> Self {
        url.set_query(None);
        url.set_fragment(None);
        Self::Request(method.to_ascii_uppercase(), url)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write(path) => write!(f, "write {}", path.display()),
            Self::Request(method, url) => write!(f, "{method} {url}"),
        }
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let target = match text.split_once(' ') {
            Some(("write", path)) if path.starts_with('/') && !path.split('/').any(|name| name == "..") => {
                Some(Self::Write(path.into()))
            }
            Some((method, url)) if METHODS.contains(&&*method.to_ascii_uppercase()) && !url.contains('*') => {
                let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
                url.map(|url| Self::request(method, url))
            }
            _ => None,
        };
        target.ok_or_else(|| format!("`{text}` is not one exact target, such as `write /home/me/app/Makefile` or `POST https://api.example.com/v1/notes`"))
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

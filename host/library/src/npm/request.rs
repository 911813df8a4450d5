//! An npm package by its name and the versions that will do.

use std::fmt;
use std::str::FromStr;

use nodejs_semver::Range;

/// A name, with a range of versions or a tag. It cannot hold a URL or a path.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The name under which it is imported.
    pub name: String,
    /// The name in the registry, which differs for an alias such as `a@npm:b@1`.
    pub(crate) source: String,
    /// It is empty if any version will do.
    pub(super) range: String,
}

impl Request {
    /// As a `package.json` has it.
    pub(super) fn new(name: &str, range: &str) -> Result<Self, String> {
        let (source, range) = range.strip_prefix("npm:").map_or((name, range.trim()), split);
        let is_tag = range.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        match is_name(name) && is_name(source) && !range.contains([':', '/']) && (is_tag || Range::parse(range).is_ok())
        {
            true => Ok(Self { name: name.to_owned(), source: source.to_owned(), range: range.to_owned() }),
            false => Err(format!(
                "`{:.80}`: only names and versions from the registry are followed",
                format!("{name}@{range}").trim_end_matches('@')
            )),
        }
    }

    /// Whether a version is in the range. A tag says nothing of versions, so any will do.
    pub(super) fn allows(&self, version: &str) -> bool {
        let range = Range::parse(&self.range).ok().filter(|_| !self.range.is_empty());
        range.is_none_or(|range| version.parse().is_ok_and(|version| range.satisfies(&version)))
    }
}

fn split(written: &str) -> (&str, &str) {
    written
        .match_indices('@')
        .find(|(at, _)| *at > 0)
        .map_or((written, ""), |(at, _)| (&written[..at], &written[at + 1..]))
}

/// Whether a name is safe as a folder's and in a URL.
pub(super) fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    name.len() <= 214
        && name != "node_modules"
        && name.strip_prefix('@').map_or(is_part(name), |rest| {
            rest.split_once('/').is_some_and(|(scope, own)| is_part(scope) && is_part(own))
        })
}

impl FromStr for Request {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let (name, range) = split(written);
        Self::new(name, range)
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, source, range } = self;
        let alias = if name == source { String::new() } else { format!("@npm:{source}") };
        write!(f, "{name}{alias}{}{range}", if range.is_empty() { "" } else { "@" })
    }
}

//! Matches a gate's pattern against a path, as the most forgiving file system would.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::{Component, Path};

use serde::Deserialize;
use skillcell_format::wildcard_matches;
use unicode_normalization::UnicodeNormalization;

/// Names joined by `/`, in which `*` stands for any part of one name. It matches at any depth, unless it
/// starts with `/`, and covers everything below what it matches.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct GatePattern {
    written: String,
    names: Vec<String>,
    has_wildcard: bool,
}

impl GatePattern {
    pub(super) fn new(written: &str) -> Self {
        Self {
            written: written.to_owned(),
            names: folded_names(Path::new(written)),
            has_wildcard: written.contains('*'),
        }
    }

    /// The pattern with a leading `~` replaced by the home folder.
    #[must_use]
    pub fn in_home(self, user_home: &Path) -> Self {
        match self.written.strip_prefix("~/") {
            Some(rest) => Self::new(&user_home.join(rest).to_string_lossy()),
            None => self,
        }
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    /// The pattern as a path, if it starts at the root.
    pub(super) fn absolute(&self) -> Option<&Path> {
        self.written.starts_with('/').then(|| Path::new(&self.written))
    }

    /// Whether `names` end in its first names, short of the last.
    pub(super) fn goes_on_from(&self, names: &[String]) -> bool {
        (1..self.names.len().min(names.len() + 1)).any(|count| self.starts_with(&names[names.len() - count..]))
    }

    /// Whether its first names match these. Every path is held against every pattern, and few have a wildcard.
    fn starts_with(&self, names: &[String]) -> bool {
        self.names.iter().zip(names).all(|(own, name)| {
            if self.has_wildcard { wildcard_matches(own.as_bytes(), name.as_bytes()) } else { own == name }
        })
    }

    /// Each run of `names` that it matches.
    pub(super) fn runs(&self, names: &[String]) -> impl Iterator<Item = Range<usize>> {
        let starts = if self.written.starts_with('/') { 1 } else { usize::MAX };
        names
            .windows(self.names.len().max(1))
            .enumerate()
            .take(starts)
            .filter(|(_, run)| self.starts_with(run))
            .map(|(start, run)| start..start + run.len())
    }
}

impl TryFrom<String> for GatePattern {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let pattern = Self::new(&written.replace('\\', "/"));
        let has_dots = pattern.written.split('/').any(|name| matches!(name, "." | ".."));
        if pattern.names.is_empty() || has_dots || written == "~" || written.contains("**") {
            return Err(format!(
                "`{written}` is not a gate pattern: write names such as `*.pem`, `config/keys` or `~/notes`, with no `.`, `..` or `**`"
            ));
        }
        Ok(pattern)
    }
}

impl fmt::Display for GatePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

pub(super) fn folded_names(path: &Path) -> Vec<String> {
    path.components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .map(|name| fold(&name.as_os_str().to_string_lossy()).into_owned())
        .collect()
}

/// One spelling for all that some file system takes as the same name: letter case (`ſ` is `s`), the two ways to
/// write an accent, the code points that HFS+ skips, and the stream suffix and trailing dots and spaces that Windows drops.
pub(super) fn fold(name: &str) -> Cow<'_, str> {
    let name = name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' ']);
    if name.is_ascii() {
        let has_capitals = name.bytes().any(|byte| byte.is_ascii_uppercase());
        return if has_capitals { name.to_ascii_lowercase().into() } else { name.into() };
    }
    name.chars()
        .filter(
            |c| !matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}'),
        )
        .nfd()
        .flat_map(char::to_lowercase)
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .collect()
}

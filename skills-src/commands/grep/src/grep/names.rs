//! Chooses files and folders by name, for `--include`, `--exclude` and `--exclude-dir`.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use program::Failure;

use crate::trouble;

/// Wildcard patterns in the order given, each with whether it includes what it matches.
#[derive(Default)]
pub struct NameFilter(Vec<(GlobMatcher, bool)>);

impl NameFilter {
    pub fn add(&mut self, pattern: &str, includes: bool) -> Result<(), Failure> {
        // To grep, braces are plain characters and two stars mean the same as one.
        let pattern = pattern.replace('{', r"\{").replace('}', r"\}").replace("**", "*");
        let glob = GlobBuilder::new(&pattern).backslash_escape(true).allow_unclosed_class(true).build();
        self.0.push((glob.map_err(trouble)?.compile_matcher(), includes));
        Ok(())
    }

    /// The last pattern that matches the path, or its end after a slash, decides. If none does, the path is admitted
    /// unless the first pattern is one that includes.
    pub fn admits(&self, path: &Path) -> bool {
        let Some((_, first_includes)) = self.0.first() else { return true };
        let text = path.to_string_lossy();
        let ends = || text.match_indices('/').map(|(at, _)| &text[at + 1..]).chain([&*text]);
        let last = self.0.iter().rfind(|(glob, _)| ends().any(|end| glob.is_match(end)));
        last.map_or(!first_includes, |(_, includes)| *includes)
    }
}

//! Quick questions about the gates that close a path, for a caller that walks whole trees.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use skillcell_format::wildcard_matches;

use super::pattern::{fold, folded_names};
use super::{Gate, GatePattern, Gates};

/// Picks out the few names for which [`Gates::on`] is worth asking.
#[derive(Clone, Debug)]
pub struct GateIndex {
    names: HashSet<String>,
    wildcards: Vec<String>,
}

impl GateIndex {
    /// False if `path` is sure to be exactly as closed as its folder.
    pub fn catches(&self, path: &Path) -> bool {
        let Some(written) = path.file_name().map(OsStr::to_string_lossy) else { return true };
        let name = fold(&written);
        // The first letter rules out most wildcards.
        let may_match =
            |wildcard: &&String| wildcard.starts_with('*') || wildcard.bytes().next() == name.bytes().next();
        self.names.contains(&*name)
            || self.wildcards.iter().filter(may_match).any(|it| wildcard_matches(it.as_bytes(), name.as_bytes()))
    }
}

impl Gates {
    /// The index of the gates as they are now. It ignores [`Gate::RunsLater`].
    pub fn gate_index(&self) -> GateIndex {
        self.gate_index_from(Gate::ReadOnly)
    }

    /// The index of the gates that are at least as strict as `mildest`.
    pub fn gate_index_from(&self, mildest: Gate) -> GateIndex {
        let patterns = self.paths.iter().filter(|(gate, _)| *gate >= mildest).map(|(_, pattern)| pattern);
        let last_names = patterns.chain(&self.lifted).filter_map(|pattern| pattern.names().last().cloned());
        let targets = self.links.iter().filter_map(|(_, target)| folded_names(target).pop());
        let (wildcards, names): (Vec<_>, Vec<_>) = last_names.chain(targets).partition(|name| name.contains('*'));
        GateIndex { names: names.into_iter().collect(), wildcards }
    }

    /// Whether `path` is the first part of a read-only or hidden name, as `.github` is.
    pub fn leads_to_closed(&self, path: &Path) -> bool {
        let names = folded_names(path);
        self.closing().any(|pattern| match pattern.absolute() {
            Some(_) => pattern.names().starts_with(&names),
            None => pattern.goes_on_from(&names),
        })
    }

    /// The hidden paths that are known without a search: those named in full, and the targets of links.
    pub fn hidden_places(&self) -> Vec<PathBuf> {
        let targets = self.links.iter().map(|(_, target)| target.as_path());
        let places = self.closing().filter_map(GatePattern::absolute).chain(targets);
        places.filter(|path| self.hides(path)).map(Path::to_owned).collect()
    }

    fn closing(&self) -> impl Iterator<Item = &GatePattern> {
        self.paths.iter().filter(|(gate, _)| *gate >= Gate::ReadOnly).map(|(_, pattern)| pattern)
    }
}

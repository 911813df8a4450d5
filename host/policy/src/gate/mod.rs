//! Gates: paths and URLs that stay closed inside any grant, in any mode.

mod defaults;
mod index;
mod pattern;

use std::ffi::OsStr;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub use index::GateIndex;
pub use pattern::GatePattern;
use pattern::{fold, folded_names};
use skillcell_format::NetRule;
use url::Url;

/// What a gate does, from the mildest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gate {
    /// Asked about before a write that a third party may have directed.
    RunsLater,
    /// Readable, never writable.
    ReadOnly,
    /// Neither readable nor writable. To a guest it looks absent.
    Hidden,
    /// Skillcell's own state: hidden, and no setting lifts it.
    OwnState,
}

/// The gates in force.
#[derive(Clone, Debug)]
pub struct Gates {
    /// The file in which the user moves them.
    pub(crate) config: PathBuf,
    paths: Vec<(Gate, GatePattern)>,
    templates: Vec<GatePattern>,
    lifted: Vec<GatePattern>,
    /// Links, each with its target.
    links: Vec<(PathBuf, PathBuf)>,
    allowed_urls: Option<Vec<NetRule>>,
    denied_urls: Vec<NetRule>,
    /// Whether the user leaves it to the system's proxy to keep names from leading to private addresses.
    pub trusts_proxy: bool,
}

impl Gates {
    /// The default gates, and one on each folder that holds Skillcell's own state.
    pub fn new(own_state: &[PathBuf], config: &Path) -> Self {
        let patterns =
            |groups: &'static [&str]| groups.iter().flat_map(|group| group.split(", ")).map(GatePattern::new);
        let own = own_state.iter().map(|path| (Gate::OwnState, GatePattern::new(&path.to_string_lossy())));
        let defaults = [
            (Gate::Hidden, defaults::HIDDEN),
            (Gate::ReadOnly, defaults::READ_ONLY),
            (Gate::RunsLater, defaults::RUNS_LATER),
        ]
        .into_iter()
        .flat_map(|(gate, groups)| patterns(groups).map(move |pattern| (gate, pattern)));
        Self {
            config: config.to_owned(),
            paths: own.chain(defaults).collect(),
            templates: patterns(defaults::TEMPLATES).collect(),
            lifted: Vec::new(),
            links: Vec::new(),
            allowed_urls: None,
            denied_urls: Vec::new(),
            trusts_proxy: false,
        }
    }

    /// Adds a gate.
    pub fn add(&mut self, gate: Gate, pattern: GatePattern) {
        self.paths.push((gate, pattern));
    }

    /// Gates what is at or below `target` as it would be under the name `link`.
    pub fn add_link(&mut self, link: PathBuf, target: PathBuf) {
        self.links.push((link, target));
    }

    /// Whether `path` is gated, or is the first part of a gated name, as `.github` is.
    pub fn concerns(&self, path: &Path) -> bool {
        let names = folded_names(path);
        self.paths.iter().any(|(_, pattern)| pattern.goes_on_from(&names)) || self.on_name(path).is_some()
    }

    /// Whether `path` is a folder that a package manager fills.
    pub fn is_installed_code(path: &Path) -> bool {
        defaults::INSTALLED_CODE.split(", ").any(|name| path.ends_with(name))
    }

    /// Opens what `pattern` names. Gates on other names above or below it stay.
    pub fn lift(&mut self, pattern: GatePattern) {
        self.lifted.push(pattern);
    }

    /// Whether anything has been opened, which may then lie in a hidden folder.
    pub fn has_lifts(&self) -> bool {
        !self.lifted.is_empty()
    }

    /// Refuses every request that `denied` covers, and, if there is an `allowed` list, all outside it.
    pub fn restrict_urls(&mut self, allowed: Option<Vec<NetRule>>, denied: Vec<NetRule>) {
        (self.allowed_urls, self.denied_urls) = (allowed, denied);
    }

    /// The strictest gate on an absolute path, and the pattern that put it there.
    pub fn on(&self, path: &Path) -> Option<(Gate, &GatePattern)> {
        let is_lifted = || self.lifted.iter().any(|lift| lift.runs(&folded_names(path)).next().is_some());
        // Like a pattern, a link's target matches in any letter case.
        let other_names = self.links.iter().filter_map(|(link, target)| {
            let mut names = path.iter();
            let is_same = |own: &OsStr, name: &OsStr| {
                own == name || fold(&own.to_string_lossy()) == fold(&name.to_string_lossy())
            };
            let is_below = target.iter().all(|own| names.next().is_some_and(|name| is_same(own, name)));
            is_below.then(|| link.join(names.as_path()))
        });
        let through_links = other_names.filter(|_| !is_lifted()).filter_map(|name| self.on_name(&name));
        through_links.chain(self.on_name(path)).max_by_key(|(gate, _)| *gate)
    }

    fn on_name(&self, path: &Path) -> Option<(Gate, &GatePattern)> {
        let names = folded_names(path);
        let is_lifted = |gate: Gate, pattern: &GatePattern, run: &Range<usize>| {
            let opens = |lift: &GatePattern| lift.runs(&names).any(|open| open.start < run.end && run.end <= open.end);
            let is_template = || self.templates.iter().any(|template| template.runs(&names).any(|open| open == *run));
            gate != Gate::OwnState
                && (self.lifted.iter().any(opens) || (pattern.to_string() == ".env*" && is_template()))
        };
        self.paths
            .iter()
            .filter(|(gate, pattern)| pattern.runs(&names).any(|run| !is_lifted(*gate, pattern, &run)))
            .map(|(gate, pattern)| (*gate, pattern))
            .max_by_key(|(gate, _)| *gate)
    }

    /// Whether `path` is neither readable nor writable.
    pub fn hides(&self, path: &Path) -> bool {
        self.on(path).is_some_and(|(gate, _)| gate >= Gate::Hidden)
    }

    /// How the user opens `path`.
    pub fn remedy(&self, path: &Path) -> String {
        format!("add {:?} to `lift` under [gates] in {}", path.display().to_string(), self.config.display())
    }

    /// The rule that closes this request to every skill, if one does.
    pub fn on_request(&self, method: &str, url: &Url) -> Option<String> {
        if let Some(rule) = self.denied_urls.iter().find(|rule| rule.may_cover(method, url)) {
            return Some(format!("the deny-list in your config has {rule}"));
        }
        let is_listed =
            self.allowed_urls.as_ref().is_none_or(|rules| rules.iter().any(|rule| rule.allows(method, url)));
        (!is_listed).then(|| "the allow-list in your config does not have it".to_owned())
    }
}

//! How a new version of a skill differs from the installed one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use similar::TextDiff;
use skillcell_format::{Language, MANIFEST_FILE, Manifest, Package, Permissions, ToolSpec, text};
use skillcell_library::Record;
use skillcell_policy::Limits;
use skillcell_scanner::{Kind, Report, Scanned, Tag, Verdict, text_for_review};

/// What was added, removed or changed, by name.
#[derive(Debug, Default)]
pub struct Changes {
    /// Only in the new version.
    pub added: Vec<String>,
    /// Only in the installed version.
    pub removed: Vec<String>,
    /// In both, and not the same.
    pub changed: Vec<String>,
}

impl Changes {
    fn between<T: PartialEq>(old: BTreeMap<String, T>, new: BTreeMap<String, T>) -> Self {
        let only_in = |first: &BTreeMap<String, T>, second: &BTreeMap<String, T>| {
            first.keys().filter(|&name| !second.contains_key(name)).cloned().collect()
        };
        let changed = new.iter().filter(|&(name, value)| old.get(name).is_some_and(|old| old != value));
        let changed = changed.map(|(name, _)| name.clone()).collect();
        Self { added: only_in(&new, &old), removed: only_in(&old, &new), changed }
    }

    fn between_sets(old: BTreeSet<String>, new: BTreeSet<String>) -> Self {
        let keyed = |names: BTreeSet<String>| names.into_iter().map(|name| (name, ())).collect();
        Self::between(keyed(old), keyed(new))
    }
}

/// How a new version of a skill differs from the installed one.
#[derive(Debug)]
pub struct Difference {
    /// By path.
    pub files: Changes,
    /// The unified diff of each page of instructions that changed, by its path.
    pub instructions: BTreeMap<String, String>,
    /// What the scanner sees it do.
    pub behaviours: Changes,
    /// What a model is told: each tool by its name, and the skill's own description.
    pub descriptions: Changes,
    /// The installed version's tools.
    pub earlier_tools: Vec<ToolSpec>,
    /// Rules, secrets, packages, limits, and how tools are narrowed.
    pub permissions: Changes,
    /// The rules that only the new version asks for.
    pub new_rules: Permissions,
}

impl Difference {
    /// `old_files` is `None` if they have been tampered with, and then all counts as new.
    pub(crate) fn between(
        old: &Record,
        old_files: Option<Scanned>,
        new: &Record,
        new_files: &Scanned,
        limits: &Limits,
    ) -> Self {
        fn files(package: &Package) -> BTreeMap<String, &[u8]> {
            package.files().map(|(path, bytes)| (path.to_owned(), bytes)).collect()
        }
        let descriptions = |record: &Record| {
            let tools =
                record.tools.iter().map(|tool| (tool.name.clone(), (tool.description.clone(), Some(tool.clone()))));
            tools.chain([(Self::OWN_DESCRIPTION.to_owned(), (record.description.clone(), None))]).collect()
        };
        let old_files = old_files.as_ref();
        let mut permissions = Changes::between_sets(requests(old), requests(new));
        permissions.changed = loosened(&old.manifest, new, limits);
        let newly_in = new.placement.projects.iter().filter(|project| !old.placement.includes(project));
        permissions.added.extend(newly_in.map(|project| format!("its grant, in the project {}", project.display())));
        permissions.added.extend(
            (old.placement.is_local && !new.placement.is_local).then(|| "its grant, in every workspace".to_owned()),
        );
        Self {
            instructions: old_files.map(|old| reworded(old.package(), new_files.package())).unwrap_or_default(),
            files: Changes::between(
                old_files.map(|old| files(old.package())).unwrap_or_default(),
                files(new_files.package()),
            ),
            behaviours: Changes::between_sets(
                old_files.map(|old| behaviours(old.report())).unwrap_or_default(),
                behaviours(new_files.report()),
            ),
            descriptions: Changes::between(descriptions(old), descriptions(new)),
            earlier_tools: old.tools.clone(),
            permissions,
            new_rules: new.manifest.permissions.without(&old.manifest.permissions),
        }
    }

    /// The entry of [`Difference::descriptions`] that is no tool.
    pub const OWN_DESCRIPTION: &str = "the skill itself";

    /// Whether the new version does, says or asks for anything that the user has not accepted.
    pub fn widens(&self) -> bool {
        !self.instructions.is_empty()
            || [&self.behaviours, &self.descriptions, &self.permissions]
                .iter()
                .any(|changes| !changes.added.is_empty() || !changes.changed.is_empty())
    }
}

/// For a skill in prose, the text is the behaviour.
fn reworded(old: &Package, new: &Package) -> BTreeMap<String, String> {
    // A model can be told to follow a file of any kind. A change to a script or to the manifest shows as what it does.
    let is_page = |(path, bytes): &(&str, &[u8])| {
        !text::is_binary(bytes)
            && Language::of_script(path, bytes).is_none()
            && !path.eq_ignore_ascii_case(MANIFEST_FILE)
    };
    let diff = |path: &str| {
        let [old, new] = [old, new].map(|package| text_for_review(package.file(path).unwrap_or_default()));
        let lines =
            (old != new).then(|| TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&old, &new))?;
        Some((path.to_owned(), lines.unified_diff().missing_newline_hint(false).to_string()))
    };
    let paths: BTreeSet<_> = old.files().chain(new.files()).filter(is_page).map(|(path, _)| path).collect();
    paths.into_iter().filter_map(diff).collect()
}

fn behaviours(report: &Report) -> BTreeSet<String> {
    // Examples in documents, pictures and the like change with any edit, and widen nothing.
    use Kind::{
        AsksToRun, CarriesMedia, Prints, ReadsFiles, ReadsWork, RequestsNetwork, RequestsUnusedNetwork, Serialises,
    };
    let harmless =
        [CarriesMedia, ReadsFiles, ReadsWork, Serialises, Prints, AsksToRun, RequestsNetwork, RequestsUnusedNetwork];
    let news = report
        .behaviours
        .iter()
        .filter(|it| !it.has(Tag::Quoted) && !it.has(Tag::Instruction) && !harmless.contains(&it.kind));
    let behaviours = news.map(|behaviour| format!("{} {}", behaviour.kind, behaviour.subject).trim().to_owned());
    let findings = report.findings.iter().filter(|finding| finding.verdict != Verdict::Ok);
    behaviours.chain(findings.map(|finding| format!("{} {}", finding.verdict, finding.rule))).collect()
}

fn requests(record @ Record { manifest, dependencies, connector, .. }: &Record) -> BTreeSet<String> {
    let python =
        record.python.requirements.iter().map(ToString::to_string).chain(dependencies.native_python.wanted.clone());
    let packages = python.map(|requirement| format!("the Python package {requirement}"));
    let packages = packages.chain(dependencies.npm.wanted.iter().map(|request| format!("the npm package {request}")));
    let mut requests: BTreeSet<_> = manifest.permissions.rules().chain(packages).collect();
    if let Some(definition) = connector {
        let routes = definition.tools.values().map(|tool| definition.route(tool, &definition.base_url));
        requests.extend(routes.map(|route| route.to_string()));
    }
    for (name, secret) in &manifest.secrets {
        requests.extend(secret.hosts.iter().map(|host| format!("secret {name} for {host}")));
        requests.extend(secret.url_parts.iter().map(|part| format!("secret {name} in the URL's {part}")));
    }
    requests
}

/// The limits that were raised, and the tools that are narrowed less.
fn loosened(old: &Manifest, new: &Record, limits: &Limits) -> Vec<String> {
    fn is_looser<T: PartialEq>(old: &Option<Vec<T>>, new: &Option<Vec<T>>) -> bool {
        old.as_ref().is_some_and(|old| new.as_ref().is_none_or(|new| new.iter().any(|rule| !old.contains(rule))))
    }
    let mut loosened = Vec::new();
    let [old_memory, memory] = [old, &new.manifest].map(|manifest| manifest.limits.memory.unwrap_or(limits.memory));
    let [old_timeout, timeout] = [old, &new.manifest].map(|manifest| manifest.limits.timeout.unwrap_or(limits.timeout));
    loosened.extend((memory > old_memory).then(|| format!("memory, from {old_memory} to {memory}")));
    loosened.extend((timeout > old_timeout).then(|| format!("timeout, from {old_timeout} to {timeout}")));
    for (name, was) in old.tools.iter().filter(|&(name, _)| new.tools.iter().any(|tool| tool.name == *name)) {
        let is = new.manifest.tools.get(name).cloned().unwrap_or_default();
        if is_looser(&was.read, &is.read)
            || is_looser(&was.write, &is.write)
            || is_looser(&was.net, &is.net)
            || is_looser(&was.run, &is.run)
        {
            loosened.push(format!("the tool {name} gets more of the skill's grant"));
        }
    }
    loosened
}

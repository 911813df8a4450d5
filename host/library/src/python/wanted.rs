//! The packages that a skill's Python needs, from what it declares, what it imports and what its instructions name.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use skillcell_format::{Language, Package};
use skillcell_scanner::{Mentions, Needs, Registry};

use super::requirements::{declared_in, normalised};
use super::{Recipe, Requirement};

/// More than this is a list of a whole environment.
const MAX_REQUIREMENTS: usize = 100;

/// The standard modules that only a native Python has.
pub const NATIVE_STANDARD_MODULES: [&str; 12] =
    ["bz2", "ctypes", "curses", "lzma", "mmap", "pty", "readline", "resource", "syslog", "termios", "tty", "venv"];

/// The runtime's `imports.toml`: well-known packages by the names that they are imported under.
#[derive(Default, Deserialize)]
pub(super) struct Known {
    /// These carry native code, and work without it.
    pub(super) fallback: Vec<String>,
    pure: BTreeMap<String, String>,
    native: BTreeMap<String, String>,
}

impl Known {
    pub(super) fn of(recipe: &Recipe) -> Self {
        toml::from_str(recipe.file("imports.toml")).unwrap_or_default()
    }

    /// Whether the package of this normalised name is known to need native code.
    pub(super) fn is_native(&self, package: &str) -> bool {
        self.native.values().any(|known| normalised(known) == package)
    }

    fn package_of(&self, module: &str) -> Option<Requirement> {
        self.pure.get(module).or(self.native.get(module))?.clone().try_into().ok()
    }
}

/// What a skill's Python needs.
#[derive(Debug, Default)]
pub struct Wanted {
    /// Every package. If two cannot both be had, the earlier one wins.
    pub all: Vec<Requirement>,
    /// Those that are not known to need native code, and so are resolved for the sandbox.
    pub for_sandbox: Vec<Requirement>,
    /// What the sandbox will not have, and why.
    pub left_out: Vec<String>,
    /// The imported modules that the packages are expected to bring, each with whether it is known to need native code.
    pub expected: BTreeMap<String, bool>,
}

impl Wanted {
    /// `added` are the user's own. The others come from PEP 723 blocks, `requirements.txt`, `pyproject.toml`, the imports
    /// of `scripts`, and the install lines and imports in the instructions. No package is guessed from an import's name.
    pub fn of(
        package: &Package,
        scripts: &[Needs],
        mentions: &Mentions,
        added: &[Requirement],
        recipe: &Recipe,
    ) -> Self {
        let scripts: Vec<_> = scripts.iter().filter(|script| script.language == Language::Python).collect();
        let (known, mut declared, mut left_out) = (Known::of(recipe), BTreeSet::new(), BTreeSet::new());
        let shows_python = mentions.imports.iter().any(|(language, _)| *language == Language::Python);
        for (path, bytes) in
            package.files().filter(|_| !scripts.is_empty() || shows_python || mentions.names_requirements)
        {
            for line in declared_in(path, bytes, scripts.iter().any(|script| script.path == path)) {
                match line {
                    Ok(requirement) => declared.insert(requirement),
                    Err(why) => left_out.insert(format!("in {path}, {why}")),
                };
            }
        }
        let from_pypi = |(registry, written): &(Registry, String)| {
            Requirement::try_from(written.clone()).ok().filter(|_| *registry == Registry::Pypi)
        };
        let (listed, anywhere): (Vec<_>, Vec<_>) = (
            mentions.packages.iter().filter_map(from_pypi).collect(),
            mentions.named_anywhere.iter().filter_map(from_pypi).collect(),
        );
        let standard: BTreeSet<_> = recipe.file("provides.txt").lines().chain(NATIVE_STANDARD_MODULES).collect();
        let own: BTreeSet<_> = package.files().flat_map(|(path, _)| path.trim_end_matches(".py").split('/')).collect();
        let mut imported: Vec<_> = scripts.iter().flat_map(|script| &script.imports).collect();
        imported.sort_by_key(|(_, is_required)| !**is_required);
        let shown =
            mentions.imports.iter().filter(|(language, name)| *language == Language::Python && !own.contains(&**name));
        let [imported, shown]: [Vec<_>; 2] =
            [imported.into_iter().map(|it| it.0).collect(), shown.map(|it| &it.1).collect()];

        let mut all = added.to_vec();
        all.extend(declared.into_iter().filter(|it| !added.iter().any(|own| own.name == it.name)));
        let is_described = |requirement: &Requirement| {
            known.pure.values().chain(known.native.values()).any(|it| normalised(it) == requirement.name)
        };
        let mut expected = BTreeMap::new();
        let mut provide = |module: &String, all: &mut Vec<Requirement>| {
            let usual = known.package_of(module);
            let brings = |it: &&Requirement| {
                usual.as_ref().is_some_and(|usual| usual.name == it.name) || resembles(&it.name, module)
            };
            let named: Vec<_> = all.iter().chain(&listed).chain(&anywhere).filter(brings).cloned().collect();
            let chosen = if named.is_empty() { Vec::from_iter(usual) } else { named };
            let is_native = known.native.contains_key(module) || chosen.iter().any(|it| known.is_native(&it.name));
            expected.extend((!chosen.is_empty()).then(|| (module.clone(), is_native)));
            add_new(all, chosen);
        };
        imported
            .iter()
            .filter(|module| !standard.contains(module.as_str()))
            .for_each(|module| provide(module, &mut all));
        add_new(&mut all, listed.clone());
        shown.iter().filter(|module| !standard.contains(module.as_str())).for_each(|module| provide(module, &mut all));
        // A package that is not known here may bring any module.
        if !all.iter().all(is_described) {
            let required = scripts.iter().flat_map(|script| &script.imports).filter(|(_, is_required)| **is_required);
            required.for_each(|(module, _)| _ = expected.entry(module.clone()).or_default());
        }

        let excess = all.split_off(all.len().min(MAX_REQUIREMENTS));
        left_out.extend(
            (!excess.is_empty()).then(|| format!("{} more: only {MAX_REQUIREMENTS} are resolved", excess.len())),
        );
        let (with_native, mut for_sandbox): (Vec<_>, Vec<_>) =
            all.iter().cloned().partition(|it| known.is_native(&it.name));
        for_sandbox.sort();
        left_out.extend(with_native.iter().map(|requirement| format!("{}: it needs native code", requirement.name)));
        Self { all, for_sandbox, left_out: left_out.into_iter().collect(), expected }
    }
}

/// A package that is there already is asked for again only for its extras.
fn add_new(all: &mut Vec<Requirement>, more: Vec<Requirement>) {
    for requirement in more {
        let covers = |own: &Requirement| {
            own.name == requirement.name
                && requirement.extras().all(|extra| extra.is_empty() || own.extras().any(|it| it == extra))
        };
        if !all.iter().any(covers) {
            all.push(requirement);
        }
    }
}

/// Whether a package that the skill names is likely to be what it means by the import of `module`.
fn resembles(package: &str, module: &str) -> bool {
    let (package, module) = (package.replace('-', ""), normalised(module).replace('-', ""));
    let (bare, is_namespace) =
        (package.trim_start_matches("python").trim_end_matches("python"), ["azure", "google"].contains(&&*module));
    [
        &*package,
        bare,
        bare.trim_start_matches("py"),
        bare.trim_end_matches("py"),
        bare.trim_end_matches("sdk"),
        bare.trim_end_matches("client"),
    ]
    .contains(&&*module)
        || (is_namespace && package.starts_with(&module))
}

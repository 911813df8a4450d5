//! What a skill needs besides the sandbox's own runtimes: native programs, a native Python's packages, and npm's.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use skillcell_format::{Language, ProgramName};
pub use skillcell_scanner::{InstallLine, Needs, PROGRAMS, Registry};

use crate::npm;
use crate::python::Requirement;

/// A skill's dependencies, as far as they were set up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dependencies {
    /// The native programs that its files show it to need.
    pub programs: Vec<ProgramName>,
    /// The programs that its instructions start, and that cannot work in a compartment.
    pub unconfinable: Vec<String>,
    /// The modules that parts of its scripts import, and that none of its packages has.
    pub unmet: BTreeSet<String>,
    /// The packages for the machine's Python. They are fetched only once the user has granted that.
    pub native_python: PackageSet,
    /// Its npm packages, which both engines use.
    pub npm: PackageSet,
}

/// The packages from one registry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PackageSet {
    /// What was asked for, with any versions.
    pub wanted: Vec<String>,
    /// The name and the version of each package that a script can import.
    pub installed: Vec<(String, String)>,
    /// The SHA-256 of the folder that holds them.
    pub digest: Option<String>,
    /// The modules that work only on a native interpreter.
    pub native_modules: BTreeSet<String>,
    /// The programs that the packages bring.
    pub commands: BTreeSet<String>,
    /// Each package that was left out, and why.
    pub left_out: Vec<String>,
    /// Whether a step failed that may work another time.
    pub is_incomplete: bool,
}

impl PackageSet {
    /// Notes that none of the packages could be set up.
    pub fn give_up(&mut self, cause: impl fmt::Display) {
        let (wanted, left_out) = (std::mem::take(&mut self.wanted), vec![format!("all packages: {cause}")]);
        *self = Self { wanted, left_out, is_incomplete: true, ..Self::default() };
    }
}

impl Dependencies {
    /// The packages for a language's native interpreter.
    pub fn of(&self, language: Language) -> &PackageSet {
        if language == Language::Python { &self.native_python } else { &self.npm }
    }

    /// The interpreter that runs a command, if one of the packages brings it.
    pub fn interpreter_of(&self, command: &str) -> Option<ProgramName> {
        [Language::Python, Language::JavaScript]
            .into_iter()
            .find(|it| self.of(*it).commands.contains(command))
            .map(ProgramName::of)
    }

    /// The digests of the folders that hold the packages.
    pub(crate) fn digests(&self) -> impl Iterator<Item = &String> {
        self.native_python.digest.iter().chain(&self.npm.digest)
    }
}

/// One exact package of a [`PackageSet`], as a lockfile holds it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PinnedPackage {
    /// Its name in the registry.
    pub name: String,
    /// Its exact version.
    pub version: String,
    /// An npm package has its one integrity hash here. A Python package has the hash of each of its wheels.
    pub hashes: Vec<String>,
    /// Where an npm package goes, such as `node_modules/a/node_modules/b`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// Whether an npm package is only for some platforms, and is left out on the others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

/// A package as the user names it: `pypi:REQUIREMENT` or `npm:NAME[@RANGE]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum PackageRequest {
    /// From the Python package index.
    Pypi(Requirement),
    /// From the npm registry.
    Npm(npm::Request),
}

impl PackageRequest {
    /// Reads a package as an install line has it.
    pub fn new(registry: Registry, written: &str) -> Result<Self, String> {
        match registry {
            Registry::Pypi => written.to_owned().try_into().map(Self::Pypi),
            Registry::Npm => written.parse().map(Self::Npm),
        }
    }

    /// The language of its registry.
    pub fn language(&self) -> Language {
        if matches!(self, Self::Pypi(_)) { Language::Python } else { Language::JavaScript }
    }

    /// What all requests for this package have in common.
    pub fn without_versions(&self) -> String {
        match self {
            Self::Pypi(requirement) => format!("pypi:{}", requirement.name()),
            Self::Npm(request) => format!("npm:{}", request.source),
        }
    }

    /// Its registry, and its name there.
    pub fn name(&self) -> (Registry, &str) {
        match self {
            Self::Pypi(requirement) => (Registry::Pypi, requirement.name()),
            Self::Npm(request) => (Registry::Npm, &request.name),
        }
    }
}

impl FromStr for PackageRequest {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        match written.split_once(':') {
            Some(("pypi", rest)) => Self::new(Registry::Pypi, rest),
            Some(("npm", rest)) => Self::new(Registry::Npm, rest),
            _ => Err("write pypi:PACKAGE or npm:PACKAGE".to_owned()),
        }
    }
}

impl TryFrom<String> for PackageRequest {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        written.parse()
    }
}

impl fmt::Display for PackageRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pypi(requirement) => write!(f, "pypi:{requirement}"),
            Self::Npm(request) => write!(f, "npm:{request}"),
        }
    }
}

impl From<PackageRequest> for String {
    fn from(request: PackageRequest) -> Self {
        request.to_string()
    }
}

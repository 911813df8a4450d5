//! What is known of the native programs that skills commonly start. The facts are in `programs.toml`.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashSet;
use serde::Deserialize;

/// The table of well-known programs.
pub static PROGRAMS: LazyLock<Programs> =
    LazyLock::new(|| toml::from_str(include_str!("programs.toml")).expect("the table is valid"));

/// Well-known native programs.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Programs {
    unconfinable: String,
    unpackaged: String,
    packages: BTreeMap<String, String>,
    started_by: BTreeMap<String, String>,
    pub(crate) services: BTreeMap<String, Service>,
    #[serde(skip)]
    known: OnceLock<FxHashSet<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Service {
    pub secret: String,
    pub origins: Vec<String>,
}

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|own| own == name)
}

impl Programs {
    /// The Debian package that has the program.
    pub fn package_of(&self, program: &str) -> Option<&str> {
        self.packages.iter().find(|(_, programs)| lists(programs, program)).map(|(package, _)| &**package)
    }

    /// Whether this is the name of a well-known program that a compartment can hold.
    pub fn is_known(&self, program: &str) -> bool {
        let all = || self.packages.values().chain([&self.unpackaged]).flat_map(|names| names.split(' '));
        self.known.get_or_init(|| all().map(str::to_owned).collect()).contains(program)
    }

    /// Whether the program needs something that no compartment has.
    pub fn is_unconfinable(&self, program: &str) -> bool {
        lists(&self.unconfinable, program)
    }

    /// The programs that the package or the program of this name starts.
    pub fn started_by<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.started_by.iter().filter(move |(_, starters)| lists(starters, name)).map(|(program, _)| &**program)
    }
}

//! Fetches wheels, and unpacks those that work without native code.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use skillcell_format::{Package, Size, Tree, sha256};

use super::requirements::{Known, normalised};
use super::{Pip, Recipe, Requirement, dependencies};
use crate::{Error, durable};

/// The same on every machine, so that a lockfile's hashes are too. Some packages that need no native code
/// have wheels only for real platforms.
pub(super) const DOWNLOAD: &str = "download --no-deps --dest wheels --python-version 3.14 --implementation cp \
    --platform manylinux_2_28_x86_64 --platform manylinux_2_17_x86_64 --platform manylinux2014_x86_64";
/// Where [`DOWNLOAD`] puts them.
pub(super) const FOLDER: &str = "wheels";
const MAX_UNPACKED: Size = Size::mib(256);

/// One pinned package.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wheel {
    /// As an index compares it.
    pub name: String,
    /// Exact.
    pub version: String,
    /// Of the wheel.
    pub sha256: String,
}

impl Wheel {
    /// It may come from a lockfile, so it is parsed like a skill's own words.
    fn pinned(&self) -> Result<String, Error> {
        let requirement = Requirement::try_from(format!("{}=={}", self.name, self.version)).map_err(Error::Python)?;
        let is_hash = self.sha256.len() == 64 && self.sha256.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash
            .then(|| format!("{requirement} --hash=sha256:{}\n", self.sha256))
            .ok_or_else(|| Error::Python(format!("{requirement} has no SHA-256")))
    }
}

/// The packages that were fetched.
#[derive(Debug, Default)]
pub struct Fetched {
    /// Those that were unpacked.
    pub wheels: Vec<Wheel>,
    /// The others, and why.
    pub left_out: Vec<String>,
    /// Whether the resolver failed on any.
    pub is_incomplete: bool,
    /// The names that can be imported.
    pub modules: BTreeSet<String>,
}

impl Fetched {
    /// Resolves requirements, and unpacks the wheels into `target`. One that fails does not stop the rest.
    pub fn resolve(requirements: &[Requirement], recipe: &Recipe, empty: &Path, target: &Path) -> Result<Self, Error> {
        let (pip, known, mut fetched) = (Pip::find(empty)?, Known::of(recipe), Self::default());
        let download = |requirements: &[&Requirement]| dependencies::download(pip, requirements, &known, empty);
        let refused = match download(&requirements.iter().collect::<Vec<_>>()) {
            Ok(refused) => refused,
            Err(error) if error.to_string().ends_with("could not be reached") => return Err(error),
            Err(_) => {
                // Each is tried with those that worked, so that what is fetched in the end fits together.
                let mut working = Vec::new();
                for requirement in requirements {
                    match download(&[&working[..], &[requirement]].concat()) {
                        Ok(_) => working.push(requirement),
                        Err(error) => fetched.left_out.push(format!("{requirement}: {error}")),
                    }
                }
                fetched.is_incomplete = true;
                durable::remove(&empty.join(FOLDER))?;
                if working.is_empty() { BTreeSet::new() } else { download(&working)? }
            }
        };
        fetched.left_out.extend(refused);
        fetched.unpack(&empty.join(FOLDER), &known, target)
    }

    /// Fetches exactly these wheels, and unpacks them into `target`.
    pub fn pinned(wheels: &[Wheel], recipe: &Recipe, empty: &Path, target: &Path) -> Result<Self, Error> {
        let arguments: Vec<_> = DOWNLOAD.split_whitespace().chain(["--require-hashes"]).collect();
        Pip::find(empty)?.run(empty, &arguments, &wheels.iter().map(Wheel::pinned).collect::<Result<String, _>>()?)?;
        Self::default().unpack(&empty.join(FOLDER), &Known::of(recipe), target)
    }

    fn unpack(mut self, folder: &Path, known: &Known, target: &Path) -> Result<Self, Error> {
        let (mut usable, mut unusable) = (Vec::new(), BTreeMap::new());
        for file in durable::names(folder)? {
            let Named { name, version } = Named::of(&file);
            match open(folder, &file, known) {
                Ok((sha256, files)) => usable.push((Wheel { name, version, sha256 }, requires(&files), files)),
                Err(why) => drop(unusable.insert(name, why)),
            }
        }
        // What needs an unusable package is unpacked, since parts of it may work, but is not counted on.
        while let Some((name, needed)) =
            usable.iter().filter(|(wheel, ..)| !unusable.contains_key(&wheel.name)).find_map(|(wheel, requires, _)| {
                Some((&wheel.name, requires.iter().find(|&name| unusable.contains_key(name))?))
            })
        {
            unusable.insert(name.clone(), format!("it needs {needed}"));
        }
        for (wheel, _, files) in usable {
            for (path, bytes) in files.files().filter_map(|(path, bytes)| Some((installed_path(path)?, bytes))) {
                self.modules.extend(
                    path.split(['/', '.']).next().filter(|_| !unusable.contains_key(&wheel.name)).map(str::to_owned),
                );
                let path = target.join(path);
                durable::create_private_folder(path.parent().unwrap_or(target))?;
                fs::write(&path, bytes).map_err(Error::at(&path))?;
            }
            self.wheels.push(wheel);
        }
        self.left_out.extend(unusable.into_iter().map(|(name, why)| format!("{name}: {why}")));
        Ok(self)
    }
}

/// What a wheel's file name says.
pub(super) struct Named {
    pub(super) name: String,
    version: String,
}

impl Named {
    pub(super) fn of(file: &str) -> Self {
        let mut parts = file.split('-');
        Self {
            name: normalised(parts.next().unwrap_or_default()),
            version: parts.next().unwrap_or_default().to_owned(),
        }
    }
}

/// A wheel's SHA-256 and its files, or why it is of no use.
pub(super) fn open(folder: &Path, file: &str, known: &Known) -> Result<(String, Package), String> {
    let name = Named::of(file).name;
    if !file.ends_with("-none-any.whl") && !known.fallback.iter().any(|fallback| normalised(fallback) == name) {
        return Err("it needs native code".to_owned());
    }
    let bytes = fs::read(folder.join(file)).map_err(|error| error.to_string())?;
    let files = Tree::unpack(file, &bytes, MAX_UNPACKED).and_then(|tree| tree.package(""));
    Ok((sha256(&bytes), files.map_err(|error| error.to_string())?))
}

/// The names that a wheel depends on without any condition.
fn requires(wheel: &Package) -> Vec<String> {
    let lines = dependencies::of(wheel).into_iter().filter(|line| !line.contains(';'));
    lines.filter_map(|line| Some(Requirement::try_from(line).ok()?.name)).collect()
}

/// Where a wheel's file goes in `site-packages`. Machine code, bytecode and start-up hooks go nowhere.
fn installed_path(path: &str) -> Option<&str> {
    let is_unwanted = [".so", ".pyc", ".pth", ".pyd", ".dll", ".dylib"].iter().any(|ending| path.ends_with(ending))
        || path.contains(".so.");
    match path.split_once('/').filter(|(top, _)| top.ends_with(".data")) {
        _ if is_unwanted => None,
        Some((_, inside)) => inside.strip_prefix("purelib/").or(inside.strip_prefix("platlib/")),
        None => Some(path),
    }
}

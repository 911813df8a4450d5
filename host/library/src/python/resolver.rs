//! Works out which wheels a list of requirements comes to, and downloads them.
//!
//! pip fetches, but follows no dependency: a wheel's metadata can name a URL, whose build script pip would run.
//! An older version is taken when the requirements on a package call for it, but never to suit its dependencies.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use skillcell_format::{Package, Size, Tree, sha256, text};

use super::requirements::normalised;
use super::wanted::Known;
use super::{Pip, Requirement, Wheel};
use crate::{Error, durable};

const DOWNLOAD: &str = "download --dest wheels --no-deps --python-version 3.14 --implementation cp";
/// The same on every machine, so that a lockfile's hashes are too. Some packages that need no native code
/// have wheels only for real platforms.
const LINUX: &str = "--platform manylinux_2_28_x86_64 --platform manylinux_2_17_x86_64 --platform manylinux2014_x86_64";
const PURE: &str = "--platform any";
const MAX_UNPACKED: Size = Size::mib(512);
const MAX_PACKAGES: usize = 300;
const MAX_ROUNDS: usize = 20;
/// No part of a package that is built on one of these works without it, so its other dependencies are not fetched.
const FOUNDATIONS: [&str; 4] = ["numpy", "pandas", "scipy", "torch"];
const NEEDS_NATIVE_CODE: &str = "it needs native code";

/// A wheel that works without native code.
pub(super) struct Downloaded {
    pub(super) wheel: Wheel,
    pub(super) files: Package,
}

/// Why a package is left out.
pub(super) enum Lack {
    /// It may be there another time.
    NotFetched(String),
    Unusable(String),
}

pub(super) type Outcomes = BTreeMap<String, Result<Downloaded, Lack>>;

pub(super) struct Resolver<'a> {
    pip: Pip,
    empty: &'a Path,
    known: Known,
    room: Size,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(known: Known, empty: &'a Path) -> Result<Self, Error> {
        Ok(Self { pip: Pip::find(empty)?, empty, known, room: MAX_UNPACKED })
    }

    /// What became of each package that `roots` lead to.
    pub(super) fn resolve(mut self, roots: &[Requirement]) -> Result<Outcomes, Error> {
        let (mut outcomes, mut asked) = (Outcomes::new(), BTreeMap::new());
        for _ in 0..MAX_ROUNDS {
            let wanted = wanted(roots, &outcomes);
            let news: Vec<_> = wanted.iter().filter(|(name, line)| asked.get(*name) != Some(*line)).collect();
            if news.is_empty() {
                outcomes.retain(|name, _| wanted.contains_key(name));
                return Ok(outcomes);
            }
            if wanted.len() > MAX_PACKAGES {
                break;
            }
            let (native, others): (Vec<_>, Vec<_>) = news.into_iter().partition(|(name, _)| self.known.is_native(name));
            let lack = || Err(Lack::Unusable(NEEDS_NATIVE_CODE.to_owned()));
            outcomes.extend(native.into_iter().map(|(name, _)| (name.clone(), lack())));
            if !others.is_empty() {
                outcomes.extend(self.fetch(&others)?);
            }
            asked.extend(wanted);
        }
        Err(Error::Python(format!("they lead to more than {MAX_PACKAGES} packages, or their versions do not settle")))
    }

    /// Exactly these wheels, or none.
    pub(super) fn pinned(mut self, wheels: &[Wheel]) -> Result<Outcomes, Error> {
        let (with_native, pure): (Vec<_>, Vec<_>) = wheels.iter().partition(|wheel| self.has_fallback(&wheel.name));
        let mut outcomes = Outcomes::new();
        for (platform, wheels) in
            [(LINUX, with_native), (PURE, pure)].into_iter().filter(|(_, wheels)| !wheels.is_empty())
        {
            let lines = wheels.into_iter().map(Wheel::pinned).collect::<Result<String, _>>()?;
            let files = self.download(&format!("{platform} --require-hashes"), &lines)?;
            outcomes.extend(files.iter().map(|(file, bytes)| (name_and_version(file).0, self.open(file, bytes))));
        }
        Ok(outcomes)
    }

    fn fetch(&mut self, wanted: &[(&String, &String)]) -> Result<Outcomes, Error> {
        let lines: String = wanted.iter().map(|(_, line)| format!("{line}\n")).collect();
        let mut outcomes = Outcomes::new();
        match (self.download(LINUX, &lines), wanted) {
            (Err(error), _) if error.to_string().ends_with("could not be reached") => return Err(error),
            (Err(error), [(name, _)]) => {
                drop(outcomes.insert(name.to_string(), Err(Lack::NotFetched(error.to_string()))))
            }
            // One that fails does not stop the rest.
            (Err(_), _) => wanted.chunks(1).try_for_each(|one| self.fetch(one).map(|one| outcomes.extend(one)))?,
            (Ok(files), _) => {
                for (file, bytes) in files {
                    let (name, version) = name_and_version(&file);
                    // pip prefers a platform's wheel where a version has a pure one too.
                    let same =
                        Requirement::try_from(format!("{name}=={version}")).ok().filter(|_| !self.is_usable(&file));
                    let pure = same.and_then(|same| self.download(PURE, &same.to_string()).ok()?.pop());
                    let (file, bytes) = pure.unwrap_or((file, bytes));
                    outcomes.insert(name, self.open(&file, &bytes));
                }
            }
        }
        Ok(outcomes)
    }

    /// Each file's name, with its content if it can be of use.
    fn download(&self, options: &str, lines: &str) -> Result<Vec<(String, Vec<u8>)>, Error> {
        let folder = self.empty.join("wheels");
        durable::remove(&folder)?;
        self.pip.run(self.empty, &DOWNLOAD.split(' ').chain(options.split(' ')).collect::<Vec<_>>(), lines)?;
        let read = |file: String| {
            let bytes = if self.is_usable(&file) {
                fs::read(folder.join(&file)).map_err(Error::at(&folder))?
            } else {
                Vec::new()
            };
            Ok((file, bytes))
        };
        durable::names(&folder)?.into_iter().map(read).collect()
    }

    fn is_usable(&self, file: &str) -> bool {
        file.ends_with("-none-any.whl") || self.has_fallback(&name_and_version(file).0)
    }

    fn has_fallback(&self, name: &str) -> bool {
        self.known.fallback.iter().any(|known| normalised(known) == normalised(name))
    }

    fn open(&mut self, file: &str, bytes: &[u8]) -> Result<Downloaded, Lack> {
        if !self.is_usable(file) {
            return Err(Lack::Unusable(NEEDS_NATIVE_CODE.to_owned()));
        }
        let files = Tree::unpack(file, bytes, self.room).and_then(|tree| tree.package(""));
        let files = files.map_err(|error| Lack::Unusable(error.to_string()))?;
        self.room.0 = self.room.0.saturating_sub(files.files().map(|(_, bytes)| bytes.len() as u64).sum());
        let (name, version) = name_and_version(file);
        Ok(Downloaded { wheel: Wheel { name, version, sha256: sha256(bytes) }, files })
    }
}

impl Downloaded {
    /// What it depends on when `extra` is asked for, or why one of its lines is not followed.
    pub(super) fn requires(&self, extra: &str) -> Vec<Result<Requirement, String>> {
        let metadata = self
            .files
            .files()
            .find(|(path, _)| path.matches('/').count() == 1 && path.ends_with(".dist-info/METADATA"));
        let metadata = metadata.map(|(_, bytes)| text::decode_lossy(bytes)).unwrap_or_default();
        let lines =
            metadata.lines().take_while(|line| !line.is_empty()).filter_map(|line| line.strip_prefix("Requires-Dist:"));
        let lines = lines.map(|line| {
            line.split_once(';').map_or((line, true), |(line, marker)| (line, super::marker::holds(marker, extra)))
        });
        lines.filter(|(_, applies)| *applies).map(|(line, _)| Requirement::try_from(line.to_owned())).collect()
    }
}

/// A line for pip for each package, with all the versions that the wheels so far allow of it.
fn wanted(roots: &[Requirement], outcomes: &Outcomes) -> BTreeMap<String, String> {
    let mut ahead: Vec<_> = roots.iter().filter(|root| root.applies()).cloned().collect();
    let (mut versions, mut seen) = (BTreeMap::<String, BTreeSet<String>>::new(), BTreeSet::new());
    while let Some(requirement) = ahead.pop() {
        versions.entry(requirement.name.clone()).or_default().extend(requirement.versions().map(str::to_owned));
        for extra in requirement.extras().chain([""]) {
            if let Some(Ok(wheel)) =
                outcomes.get(&requirement.name).filter(|_| seen.insert((requirement.name.clone(), extra.to_owned())))
            {
                let needs: Vec<_> = wheel.requires(extra).into_iter().flatten().collect();
                let foundation = wheel.requires("").into_iter().flatten().find(|it| FOUNDATIONS.contains(&&*it.name));
                ahead.extend(foundation.map_or(needs, |foundation| vec![foundation]));
            }
        }
    }
    versions.into_iter().map(|(name, versions)| (name.clone(), name + &Vec::from_iter(versions).join(","))).collect()
}

fn name_and_version(file: &str) -> (String, String) {
    let mut parts = file.split('-');
    (normalised(parts.next().unwrap_or_default()), parts.next().unwrap_or_default().to_owned())
}

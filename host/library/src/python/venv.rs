//! Makes the virtual environment in which a skill's scripts run on the machine's Python.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Requirement, Uv};
use crate::dependencies::{PackageSet, PinnedPackage};
use crate::{Error, durable};

/// How uv starts an error that lies with a package, and not with the index.
const UNSOLVABLE: [&str; 2] = ["No solution", "Failed to resolve dependencies"];

/// Makes environments for one of the machine's Pythons.
pub struct Venv<'a> {
    /// The installer.
    pub uv: &'a Uv,
    /// The interpreter, by a path with no links.
    pub python: &'a Path,
}

impl Venv<'_> {
    /// The packages that `wanted` come to. Each that cannot be had beside those before it is noted in `set`, and left out.
    pub fn resolve(&self, wanted: &[Requirement], set: &mut PackageSet) -> Result<Vec<PinnedPackage>, Error> {
        let (mut kept, mut pins, mut ahead) = (Vec::new(), Vec::new(), vec![wanted]);
        while let Some(more) = ahead.pop() {
            match self.compile(&[&kept, more].concat()) {
                Ok(resolved) => (kept, pins) = ([&kept, more].concat(), resolved),
                Err(error) if !UNSOLVABLE.iter().any(|it| error.to_string().starts_with(it)) => return Err(error),
                Err(error) if more.len() == 1 => {
                    let cause = error.to_string();
                    set.left_out.push(format!(
                        "{}: {}",
                        more[0],
                        cause.split_once("Because ").map_or(&*cause, |it| it.1)
                    ));
                }
                Err(_) => ahead.extend([&more[more.len() / 2..], &more[..more.len() / 2]]),
            }
        }
        Ok(self.within_named_majors(kept, pins))
    }

    /// A skill that asks for `mcp>=1.1` was written for version 1, and a later major version often breaks it. So each such
    /// package is held to the major version that is named, unless that would change another package's.
    fn within_named_majors(&self, mut wanted: Vec<Requirement>, mut pins: Vec<PinnedPackage>) -> Vec<PinnedPackage> {
        let major = |version: &str| version.split('.').next()?.parse::<u32>().ok();
        let major_in = |pins: &[PinnedPackage], name: &str| major(&pins.iter().find(|pin| pin.name == name)?.version);
        for requirement in wanted.clone() {
            let [only] = requirement.versions().collect::<Vec<_>>()[..] else { continue };
            // A first number of 0 promises nothing, and a large one is a year.
            let named = only.strip_prefix(">=").and_then(major).filter(|named| (1..20).contains(named));
            let passed = named.filter(|named| major_in(&pins, requirement.name()) > Some(*named));
            let Some(Ok(bound)) =
                passed.map(|named| Requirement::try_from(format!("{}<{}", requirement.name(), named + 1)))
            else {
                continue;
            };
            let held = [&wanted[..], &[bound]].concat();
            let is_kept = |pin: &PinnedPackage| {
                pin.name == requirement.name()
                    || major_in(&pins, &pin.name).is_none_or(|it| Some(it) == major(&pin.version))
            };
            if let Some(resolved) = self.compile(&held).ok().filter(|resolved| resolved.iter().all(is_kept)) {
                (wanted, pins) = (held, resolved);
            }
        }
        pins
    }

    fn compile(&self, wanted: &[Requirement]) -> Result<Vec<PinnedPackage>, Error> {
        let lines: String = wanted.iter().map(|requirement| format!("{requirement}\n")).collect();
        let resolved =
            self.uv.pip(&["compile", "--generate-hashes", "--no-header", "--no-annotate"], self.python, &lines)?;
        let pin = |line: &str| {
            let mut words = line.split_whitespace();
            let (name, version) = words.next()?.split_once("==")?;
            let hashes = words.filter_map(|word| word.strip_prefix("--hash=")).map(str::to_owned).collect();
            Some(PinnedPackage {
                name: name.to_owned(),
                version: version.to_owned(),
                hashes,
                ..PinnedPackage::default()
            })
        };
        Ok(resolved.replace("\\\n", " ").lines().filter_map(pin).collect())
    }

    /// Makes the environment `folder` with exactly these packages, and notes in `set` what it has.
    pub fn install(&self, pins: &[PinnedPackage], folder: &Path, set: &mut PackageSet) -> Result<(), Error> {
        let lines = pins.iter().map(pinned).collect::<Result<String, _>>()?;
        self.uv.run(
            &["venv", "--relocatable", "--no-project", "--prompt", "skill", &folder.to_string_lossy()],
            self.python,
        )?;
        let bare: BTreeSet<_> = durable::names(&folder.join("bin"))?.into_iter().collect();
        // uv asks the environment's Python about itself only now, while no package is in it.
        self.uv.pip(
            &["sync", "--require-hashes", "--allow-empty-requirements", "--link-mode=copy"],
            &folder.join("bin/python"),
            &lines,
        )?;
        set.installed = pins.iter().map(|pin| (pin.name.clone(), pin.version.clone())).collect();
        set.commands = durable::names(&folder.join("bin"))?.into_iter().filter(|name| !bare.contains(name)).collect();
        for version in durable::names(&folder.join("lib"))? {
            let packages = folder.join("lib").join(version).join("site-packages");
            let names =
                durable::names(&packages)?.into_iter().filter(|name| !name.contains('-') || name.ends_with(".so"));
            set.native_modules.extend(names.filter_map(|name| name.split('.').next().map(str::to_owned)));
            crate::npm::link_browsers(&packages.join("playwright/driver/package"), folder)?;
        }
        Ok(())
    }
}

/// A pin may come from a lockfile, so it is parsed like a skill's own words.
fn pinned(PinnedPackage { name, version, hashes, .. }: &PinnedPackage) -> Result<String, Error> {
    let requirement = Requirement::try_from(format!("{name}=={version}")).map_err(Error::Python)?;
    let is_hash =
        |hash: &String| hash.strip_prefix("sha256:").is_some_and(|it| it.len() == 64 && hex::decode(it).is_ok());
    match !hashes.is_empty() && hashes.iter().all(is_hash) {
        true => Ok(format!("{requirement} --hash={}\n", hashes.join(" --hash="))),
        false => Err(Error::Python(format!("{requirement} has no SHA-256"))),
    }
}

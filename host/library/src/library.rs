//! The records of installed skills, and their packages stored by SHA-256.
//!
//! A package is complete before the record that names it is written, and a record is replaced in one
//! step. So a crash leaves at worst files that the next change sweeps away. A running call holds a lease on its
//! packages, which keeps them until a later change.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillcell_format::{Package, SkillName, ToolSpec, Tree};
use skillcell_scanner::Scanned;

use crate::records::{Parsed, Records};
use crate::{Consent, Error, Home, Origin, Placement, Record, durable};

/// The installed skills.
#[derive(Clone, Debug)]
pub struct Library {
    pub(crate) root: PathBuf,
    records: Records,
}

/// Keeps a skill's files on the disk until it is dropped, even if the skill is updated or removed meanwhile.
#[derive(Debug)]
pub struct PackageLease {
    _folders: Vec<File>,
}

impl Library {
    /// The library in `home`.
    pub fn new(home: &Home) -> Self {
        Self { root: home.state.clone(), records: Records::default() }
    }

    /// The skill of this name.
    pub fn get(&self, name: &SkillName) -> Result<Option<Record>, Error> {
        Ok(self.read(name)?.map(|parsed| Record::clone(&parsed.record)))
    }

    pub(crate) fn read(&self, name: &SkillName) -> Result<Option<Arc<Parsed>>, Error> {
        self.records.read(&self.record_path(name))
    }

    /// Differs once a skill has been installed, removed or granted anything, by any process.
    pub fn revision(&self) -> [Option<std::time::SystemTime>; 2] {
        // Records are replaced by rename, which changes their folder.
        ["skills", "bundled"].map(|folder| self.root.join(folder).metadata().and_then(|found| found.modified()).ok())
    }

    /// The names of all installed skills, sorted.
    pub fn names(&self) -> Result<Vec<SkillName>, Error> {
        self.names_in("skills")
    }

    /// The names under which the user has changed a bundled skill's grant or added a bundled connector, sorted.
    pub fn bundled_names(&self) -> Result<Vec<SkillName>, Error> {
        self.names_in("bundled")
    }

    fn names_in(&self, folder: &str) -> Result<Vec<SkillName>, Error> {
        let files = durable::names(&self.root.join(folder))?;
        let mut names: Vec<_> = files.iter().filter_map(|file| file.strip_suffix(".json")?.parse().ok()).collect();
        names.sort();
        Ok(names)
    }

    /// Stores a scanned package and its Python packages, and makes `record` the skill of its name. `record` is given what it
    /// replaces, so that a grant made meanwhile is not lost.
    pub fn install(
        &self,
        scanned: &Scanned,
        python: Option<&Package>,
        mut record: Record,
        carry_over: impl FnOnce(&mut Record, &Record),
    ) -> Result<Record, Error> {
        (record.digest, record.verdict) = (scanned.package().digest(), scanned.report().verdict);
        record.python.digest = python.map(Package::digest);
        let _lock = self.lock()?;
        let previous = self.replaced_by(&record)?;
        if let Some(previous) = previous.as_ref().filter(|previous| self.is_sealed(&previous.name)) {
            carry_over(&mut record, previous);
        }
        self.store(scanned.package(), &record.digest)?;
        python
            .zip(record.python.digest.as_ref())
            .into_iter()
            .try_for_each(|(python, digest)| self.store(python, digest))?;
        durable::write_sealed_json(&self.record_path(&record.name), &record)?;
        if previous.is_some() {
            self.sweep()?;
        }
        Ok(record)
    }

    fn store(&self, package: &Package, digest: &str) -> Result<(), Error> {
        // Only a lock holder stages, so whatever is there now is from a crash.
        let (staging, packages) = (self.root.join("staging"), self.root.join("packages"));
        durable::remove(&staging)?;
        if matches!(self.check_stored(digest), Ok(Ok(_))) {
            return Ok(());
        }
        let target = packages.join(digest);
        let stored = write_package(package, &staging).and_then(|()| {
            durable::create_private_folder(&packages)?;
            durable::remove(&target)?;
            fs::rename(&staging, &target).and_then(|()| File::open(&packages)?.sync_all()).map_err(Error::at(&target))
        });
        durable::remove(&staging)?;
        stored
    }

    /// The installed skill that `record` would replace. One from another source, or another key, is an error.
    pub fn replaced_by(&self, record: &Record) -> Result<Option<Record>, Error> {
        let previous = self.get(&record.name)?;
        if let Some(Origin::Oci { repository: before, publisher: Some(pinned), .. }) =
            previous.as_ref().map(|previous| &previous.origin)
            && let Origin::Oci { repository, publisher: Some(signer), .. } = &record.origin
            && repository == before
        {
            pinned.require(signer, &record.origin)?;
        }
        match previous {
            Some(other) if other.owner() != record.owner() => {
                Err(Error::NameTaken(other.name, other.origin.to_string()))
            }
            previous => Ok(previous),
        }
    }

    /// Removes a skill, its grant, its store and its package. A damaged record can be removed too.
    pub fn remove(&self, name: &SkillName) -> Result<(), Error> {
        let _lock = self.lock()?;
        let record = self.get(name).transpose().ok_or_else(|| Error::NotInstalled(name.clone()))?;
        let emptied = record.map_or(Ok(()), |record| durable::remove(&self.store_folder(&record)));
        // A skill must not be able to stay installed by what it leaves in its store.
        durable::remove(&self.record_path(name))?;
        self.sweep().and(emptied)
    }

    /// What the user changed of a bundled skill's grant.
    pub fn bundled_consent(&self, name: &SkillName) -> Result<Option<Consent>, Error> {
        durable::read_json(&self.bundled_path(name))
    }

    /// Forgets a bundled connector that the user added.
    pub fn remove_bundled(&self, skill: &Record) -> Result<(), Error> {
        let _lock = self.lock()?;
        durable::remove(&self.bundled_path(&skill.name)).and_then(|()| durable::remove(&self.store_folder(skill)))
    }

    /// Changes what the user gave a skill, unless `change` fails.
    pub fn change_consent<E: From<Error>>(
        &self,
        skill: &Record,
        change: impl FnOnce(&mut Consent) -> Result<(), E>,
    ) -> Result<Consent, E> {
        let _lock = self.lock()?;
        if skill.is_bundled() {
            let mut consent = self.bundled_consent(&skill.name)?.unwrap_or_else(|| skill.consent.clone());
            change(&mut consent)?;
            durable::write_json(&self.bundled_path(&skill.name), &consent)?;
            return Ok(consent);
        }
        Ok(self.rewrite(skill, |record| change(&mut record.consent))?.consent)
    }

    /// Changes where an installed skill is offered, or whether it is pinned.
    pub fn change_placement(&self, skill: &Record, change: impl FnOnce(&mut Placement)) -> Result<Placement, Error> {
        let _lock = self.lock()?;
        let change = |record: &mut Record| {
            change(&mut record.placement);
            Ok::<_, Error>(())
        };
        Ok(self.rewrite(skill, change)?.placement)
    }

    /// Stops an MCP server that has listed these tools, which are not those that were pinned, until it is updated.
    pub fn note_changed_tools(&self, skill: &Record, tools: Vec<ToolSpec>) -> Result<(), Error> {
        let _lock = self.lock()?;
        let note = |record: &mut Record| {
            // A session can still run the version from before an update.
            if record.digest == skill.digest {
                record.server.changed_tools = tools;
            }
            Ok(())
        };
        self.rewrite(skill, note).map(drop)
    }

    /// The caller holds the lock.
    fn rewrite<E: From<Error>>(
        &self,
        skill: &Record,
        change: impl FnOnce(&mut Record) -> Result<(), E>,
    ) -> Result<Record, E> {
        let mut record = self.replaced_by(skill)?.ok_or_else(|| Error::NotInstalled(skill.name.clone()))?;
        // Writing it again would vouch for the edit.
        if !self.is_sealed(&skill.name) {
            return Err(Error::Tampered(record.name).into());
        }
        change(&mut record)?;
        durable::write_sealed_json(&self.record_path(&skill.name), &record)?;
        Ok(record)
    }

    /// Whether a skill's record is as the library wrote it.
    pub fn is_sealed(&self, name: &SkillName) -> bool {
        matches!(self.read(name), Ok(Some(parsed)) if parsed.is_sealed)
    }

    /// A skill's files, checked against its digest.
    pub fn package(&self, record: &Record) -> Result<Package, Error> {
        self.stored(&record.digest).ok_or_else(|| Error::Tampered(record.name.clone()))
    }

    pub(crate) fn stored(&self, digest: &str) -> Option<Package> {
        Tree::open(&self.folder_of(digest))
            .and_then(|tree| tree.package(""))
            .ok()
            .filter(|package| package.digest() == digest)
    }

    pub(crate) fn folder_of(&self, digest: &str) -> PathBuf {
        self.root.join("packages").join(digest)
    }

    /// Takes a lease on the files that `record` names. `None` if they are gone, as they are after an update.
    pub fn lease(&self, record: &Record) -> Result<Option<PackageLease>, Error> {
        let mut folders = Vec::new();
        let packages = [&record.digest].into_iter().chain(&record.python.digest).map(|digest| self.folder_of(digest));
        let environments = record.dependencies.digests().map(|digest| self.environment_of(digest));
        for path in packages.chain(environments).filter(|_| !record.is_bundled()) {
            let locked = File::open(&path).and_then(|folder| {
                folder.lock_shared()?;
                // A sweep may have held the lock until it had removed the folder.
                Ok((folder.metadata()?.ino() == path.metadata()?.ino()).then_some(folder))
            });
            match locked {
                Ok(Some(folder)) => folders.push(folder),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(Error::at(&path)(error)),
                _ => return Ok(None),
            }
        }
        Ok(Some(PackageLease { _folders: folders }))
    }

    /// Where a skill's files are.
    pub fn package_folder(&self, record: &Record) -> PathBuf {
        self.folder_of(&record.digest)
    }

    /// Where a skill's Python packages and bytecode are, if it has any.
    pub fn python_folder(&self, record: &Record) -> Option<PathBuf> {
        record.python.digest.as_ref().map(|digest| self.folder_of(digest))
    }

    /// Where a skill keeps what lasts between calls.
    pub fn store_folder(&self, record: &Record) -> PathBuf {
        self.root.join("stores").join(record.owner())
    }

    /// Deletes the packages that no record names and no call uses. While a record is unreadable, all are kept.
    fn sweep(&self) -> Result<(), Error> {
        let records = self.names()?.iter().filter_map(|name| self.get(name).transpose()).collect::<Result<Vec<_>, _>>();
        let Ok(records) = records else {
            return Ok(());
        };
        let packages = self.root.join("packages");
        let unused = durable::names(&packages)?.into_iter().filter(|digest| {
            records.iter().all(|record| record.digest != *digest && record.python.digest.as_ref() != Some(digest))
        });
        unused.map(|digest| packages.join(digest)).try_for_each(|path| remove_unless_leased(&path))?;
        self.sweep_environments(&records)
    }

    pub(crate) fn lock(&self) -> Result<File, Error> {
        durable::lock(&self.root.join("library.lock"))
    }

    fn record_path(&self, name: &SkillName) -> PathBuf {
        self.root.join("skills").join(format!("{name}.json"))
    }

    fn bundled_path(&self, name: &SkillName) -> PathBuf {
        self.root.join("bundled").join(format!("{name}.json"))
    }
}

pub(crate) fn remove_unless_leased(path: &Path) -> Result<(), Error> {
    let folder = File::open(path).map_err(Error::at(path))?;
    if matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) { Ok(()) } else { durable::remove(path) }
}

/// No file is made executable: nothing in a package is meant to run outside the sandbox.
fn write_package(package: &Package, folder: &Path) -> Result<(), Error> {
    for (name, bytes) in package.files() {
        let path = folder.join(name);
        durable::create_private_folder(path.parent().unwrap_or(folder))?;
        // `create_new`, since a file system that ignores case would merge two names.
        let write = |mut file: File| file.write_all(bytes).and_then(|()| file.sync_all());
        File::create_new(&path).and_then(write).map_err(Error::at(&path))?;
    }
    Ok(())
}

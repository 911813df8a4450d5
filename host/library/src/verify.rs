//! Finds changes made to an installed skill behind the library's back.

use std::path::Path;

use skillcell_format::connector::Definition;
use skillcell_format::{Package, Skill, sha256};

use crate::{Error, Library, Record, durable};

impl Library {
    /// What is wrong with a skill's stored files or its record, if anything.
    pub fn verify(&self, record: &Record) -> Result<Option<String>, Error> {
        let package = match self.check_stored(&record.digest)? {
            Ok(package) => package,
            Err(problem) => return Ok(Some(problem)),
        };
        if record
            .python
            .digest
            .as_ref()
            .map(|digest| self.check_stored(digest))
            .transpose()?
            .is_some_and(|stored| stored.is_err())
        {
            return Ok(Some("its Python packages or bytecode have changed".to_owned()));
        }
        for (set, kind) in [(&record.dependencies.native_python, "native Python"), (&record.dependencies.npm, "npm")] {
            if set.digest.as_ref().is_some_and(|digest| !self.is_environment_intact(digest)) {
                return Ok(Some(format!("its {kind} packages have changed")));
            }
        }
        let skill = Skill::read(&package)?;
        let component_digest = skill.tool_file().and_then(|path| package.file(path)).map(sha256);
        let is_faithful = self.is_sealed(&record.name)
            && component_digest == record.component_digest
            && (record.is_remote_server() || skill.connector.map(Definition::without_examples) == record.connector)
            && skill.description == record.description
            && skill.manifest.is_none_or(|manifest| manifest == record.manifest);
        Ok((!is_faithful).then(|| "its record was edited".to_owned()))
    }

    /// The stored package of this digest, or what is wrong with it.
    pub(crate) fn check_stored(&self, digest: &str) -> Result<Result<Package, String>, Error> {
        let Some(package) = self.stored(digest) else {
            return Ok(Err("its files are not those that were scanned".to_owned()));
        };
        Ok(stray_entry(&self.folder_of(digest), "", &package)?
            .map_or(Ok(package), |stray| Err(format!("{stray} was put among its files"))))
    }
}

/// A link, or a file of a kind that reading a package passes over. The digest covers neither.
fn stray_entry(folder: &Path, prefix: &str, package: &Package) -> Result<Option<String>, Error> {
    for name in durable::names(folder)? {
        let (path, inner) = (folder.join(&name), format!("{prefix}{name}"));
        let stray = match path.symlink_metadata().map_err(Error::at(&path))? {
            found if found.is_dir() => stray_entry(&path, &format!("{inner}/"), package)?,
            found => (!found.is_file() || package.file(&inner).is_none()).then_some(inner),
        };
        if stray.is_some() {
            return Ok(stray);
        }
    }
    Ok(None)
}

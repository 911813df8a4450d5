//! Finds changes made to an installed skill behind the library's back.

use std::path::Path;

use skillcell_format::{Package, Skill, sha256};

use crate::{Error, Library, Record, durable};

impl Library {
    /// What is wrong with a skill's stored files or its record, if anything.
    pub fn verify(&self, record: &Record) -> Result<Option<String>, Error> {
        let edited = || (!self.is_sealed(&record.name)).then(|| "its record was edited".to_owned());
        Ok(self.verify_files(record)?.or_else(edited))
    }

    pub(crate) fn verify_files(&self, record: &Record) -> Result<Option<String>, Error> {
        let Ok(package) = self.package(record) else {
            return Ok(Some("its files are not those that were scanned".to_owned()));
        };
        if let Some(stray) = stray_entry(&self.package_folder(record), "", &package)? {
            return Ok(Some(format!("{stray} was put among its files")));
        }
        let skill = Skill::read(&package)?;
        let component_digest = skill.component().and_then(|path| package.file(path)).map(sha256);
        let is_faithful = component_digest == record.component_digest
            && skill.description == record.description
            && skill.manifest.is_none_or(|manifest| manifest == record.manifest);
        Ok((!is_faithful).then(|| "its record does not match its files".to_owned()))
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

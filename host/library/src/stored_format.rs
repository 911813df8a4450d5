//! The versions of stored formats. Each format has a version of its own, and a way there from every earlier one.

use std::path::Path;

use serde_json::Value;

use crate::Error;

/// Rewrites a stored document as the next version of its format would have it.
pub type Migration = fn(&mut Value) -> Result<(), String>;

/// One stored format. Its version is 1, plus one for each migration.
#[derive(Clone, Copy, Debug)]
pub struct StoredFormat {
    /// The first leads from version 1 to version 2. A released migration is never changed or removed.
    pub migrations: &'static [Migration],
}

/// A type that is stored as one JSON file.
pub trait Versioned {
    /// The format of that file.
    const FORMAT: StoredFormat;
}

impl StoredFormat {
    /// The version that this release writes.
    pub const fn version(self) -> u32 {
        self.migrations.len() as u32 + 1
    }

    /// Brings a document that was stored in `version` up to date. One from a later release is refused, since this
    /// release could only misread it.
    pub fn migrate(self, path: &Path, version: u32, mut document: Value) -> Result<Value, Error> {
        let refuse = |cause| Error::Stored { path: path.to_owned(), cause };
        let Some(pending) = version.checked_sub(1).and_then(|done| self.migrations.get(done as usize..)) else {
            return Err(refuse(format!(
                "this file has format version {version}, and this Skillcell reads versions up to {}; upgrade Skillcell",
                self.version()
            )));
        };
        for migration in pending {
            migration(&mut document).map_err(|cause| refuse(format!("this file is damaged: {cause}")))?;
        }
        Ok(document)
    }
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, Serialize};
    use serde_json::json;

    use super::*;
    use crate::durable;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Hosts {
        hosts: Vec<String>,
    }

    impl Versioned for Hosts {
        const FORMAT: StoredFormat = StoredFormat {
            migrations: &[
                |document| {
                    document["host"] = document.get("server").cloned().ok_or("it names no server")?;
                    Ok(())
                },
                |document| {
                    document["hosts"] = json!([document["host"]]);
                    Ok(())
                },
            ],
        };
    }

    fn read(document: Value) -> Result<Option<Hosts>, Error> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, document.to_string()).unwrap();
        durable::read_json(file.path())
    }

    #[test]
    fn each_earlier_version_passes_through_the_migrations_after_it() {
        for document in [
            json!({"version": 1, "server": "a"}),
            json!({"version": 2, "host": "a"}),
            json!({"version": 3, "hosts": ["a"]}),
        ] {
            assert_eq!(read(document).unwrap(), Some(Hosts { hosts: vec!["a".to_owned()] }));
        }
    }

    #[test]
    fn a_file_is_written_in_the_version_of_its_own_format() {
        let file = tempfile::NamedTempFile::new().unwrap();
        durable::write_json(file.path(), &Hosts { hosts: Vec::new() }).unwrap();
        let stored: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        assert_eq!(stored, json!({"version": 3, "hosts": []}));
    }

    #[test]
    fn an_unknown_version_and_a_failed_migration_are_errors() {
        for (version, cause) in [(0, "format version 0"), (4, "format version 4"), (1, "it names no server")] {
            assert!(read(json!({"version": version, "hosts": []})).unwrap_err().to_string().contains(cause));
        }
    }
}

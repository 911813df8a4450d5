//! The skills that `new` starts from. Their files are in `templates/`.

use std::fs;
use std::path::Path;

use skillcell_format::SkillName;

use crate::{Error, write};

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));

/// One of the templates.
#[derive(Clone, Copy, Debug)]
pub struct Template(&'static str);

impl Template {
    /// The names of them all.
    pub const NAMES: [&str; 5] = ["rust", "python", "js", "shell", "prose"];

    /// The template of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.into_iter().find(|&own| own == name).map(Self)
    }

    /// Writes the skill `name` into `folder`, which must be absent, or hold at most a `.git`.
    pub fn write(self, name: &SkillName, folder: &Path) -> Result<(), Error> {
        let is_free = |mut entries: fs::ReadDir| entries.all(|entry| entry.is_ok_and(|own| own.file_name() == ".git"));
        if folder.symlink_metadata().is_ok() && !fs::read_dir(folder).is_ok_and(is_free) {
            return Err(Error::at(folder, "it is there already, and is not an empty folder; choose another name"));
        }
        let prefix = format!("/{}/", self.0);
        for (path, text) in FILES.iter().filter_map(|(path, text)| Some((path.strip_prefix(&prefix)?, text))) {
            let text = text.replace("SKILL-NAME", name.as_str()).replace("SDK-VERSION", env!("CARGO_PKG_VERSION"));
            write(&folder.join(path), text.as_bytes())?;
        }
        Ok(())
    }
}

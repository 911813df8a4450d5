//! The files in a skill's folder that its author keeps out of git, and so does not mean to hand out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillcell_format::{MANIFEST_FILE, Manifest, text};

use crate::{Error, git};

pub(crate) struct Ignored {
    /// The files and folders that a `.gitignore` names, from the skill's folder.
    named: BTreeSet<PathBuf>,
    /// The files without which it is no skill, and which may be built.
    needed: Vec<PathBuf>,
}

impl Ignored {
    pub(crate) fn in_folder(root: &Path) -> Result<Self, Error> {
        // A skill that is ignored as a whole has been built into that folder.
        let named = git::ignored(root).map_err(Error::at(root))?.into_iter().filter(|path| path != "./");

        // A manifest that cannot be read is reported when the package is.
        let manifest = std::fs::read(root.join(MANIFEST_FILE)).unwrap_or_default();
        let Manifest { component, functions, connector, .. } =
            text::parse_toml(MANIFEST_FILE, &manifest).unwrap_or_default();
        let tools = [component, functions, connector].into_iter().flatten();
        let tools = tools.map(|file| file.replace('\\', "/").trim_start_matches("./").into());
        let needed = tools.chain(["SKILL.md".into(), MANIFEST_FILE.into()]).collect();
        Ok(Self { named: named.map(PathBuf::from).collect(), needed })
    }

    pub(crate) fn has(&self, path: &Path) -> bool {
        // Install fetches no npm packages, so a skill brings its own.
        let is_needed =
            path.iter().any(|name| name == "node_modules") || self.needed.iter().any(|file| file.starts_with(path));
        !is_needed && path.ancestors().any(|part| self.named.contains(part))
    }
}

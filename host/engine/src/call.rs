//! What an engine is given for one call, and where a guest finds the folders that are the call's own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillcell_policy::{Grant, Sight};

use crate::{Hook, NativePrograms, SessionTemp};

/// The guest's `$HOME`.
pub const HOME: &str = "/skillcell/home";
/// The guest's `$TMPDIR`.
pub const TEMP: &str = "/skillcell/tmp";
/// The folder that all the calls of a session share.
pub const SESSION_TEMP: &str = "/tmp";
/// A skill's Python packages and bytecode, for the sandbox's own Python.
pub const PYTHON: &str = "/skillcell/python";
/// A skill's virtual environment, for the machine's Python.
pub const VENV: &str = "/skillcell/venv";
/// A skill's npm packages. Node's search for a package ends here, whichever folder it starts in.
pub const NODE_MODULES: &str = "/node_modules";

/// The host folders behind the parts of the virtual root that are the call's own.
#[derive(Clone, Debug, Default)]
pub struct Folders {
    /// The skill's package, shown read-only at `/skills/<name>`.
    pub package: Option<PathBuf>,
    /// What is shown read-only at [`PYTHON`].
    pub python: Option<PathBuf>,
    /// What native programs are shown, read-only, at [`VENV`].
    pub venv: Option<PathBuf>,
    /// What is shown read-only at [`NODE_MODULES`].
    pub node_modules: Option<PathBuf>,
    /// The skill's store, which holds `$HOME` and the key-value pairs. Made on first use.
    pub store: Option<PathBuf>,
    /// Where the call's `$TMPDIR` is made on first use, and removed from afterwards.
    pub scratch: Option<PathBuf>,
    /// What is shown at [`SESSION_TEMP`].
    pub session_temp: Option<Arc<SessionTemp>>,
}

impl Folders {
    /// The session's own `/tmp`, unless the user has granted the machine's.
    pub fn private_temp(&self, grant: &Grant) -> Option<&SessionTemp> {
        let path = Path::new(SESSION_TEMP);
        self.session_temp.as_deref().filter(|_| grant.sight(path) != Sight::Full && grant.workspace() != path)
    }
}

/// Where a skill finds its own files.
pub fn skill_folder(grant: &Grant) -> PathBuf {
    Path::new("/skills").join(grant.skill().as_str())
}

/// What a call runs under.
pub struct Call {
    /// What it may do.
    pub grant: Arc<Grant>,
    /// Who sees its effects.
    pub hook: Arc<dyn Hook>,
    /// What is its own.
    pub folders: Folders,
    /// The variables that the user has saved for the skill.
    pub variables: Vec<(String, String)>,
    /// Who starts its native programs.
    pub native: Arc<dyn NativePrograms>,
}

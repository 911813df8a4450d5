//! A skill on its way to being installed. Each step takes the type that only the step before can make.

use skillcell_format::{Package, Permissions};
use skillcell_library::{Record, StoredEnvironment};
use skillcell_scanner::{Report, Scanned};

use crate::Difference;
use crate::plan::Plan;

/// A skill that has been copied and scanned.
#[derive(Debug)]
pub struct Candidate {
    pub(crate) scanned: Scanned,
    pub(crate) record: Record,
    pub(crate) plan: Plan,
    /// Its npm and native Python packages, once they are in the library.
    pub(crate) environments: Vec<StoredEnvironment>,
    /// Its unpacked wheels and bytecode.
    pub(crate) python: Option<Package>,
    pub(crate) is_provisioned: bool,
    pub(crate) declares_permissions: bool,
    pub(crate) notes: Vec<String>,
    /// Whether it is only tried out, so that the packages of an earlier try will do.
    pub(crate) is_rehearsed: bool,
}

impl Candidate {
    /// A candidate that declares its permissions, and for which nothing has been fetched.
    pub(crate) fn new(scanned: Scanned, record: Record, plan: Plan) -> Self {
        let (environments, python, notes) = Default::default();
        Self {
            scanned,
            record,
            plan,
            environments,
            python,
            is_provisioned: false,
            declares_permissions: true,
            notes,
            is_rehearsed: false,
        }
    }

    /// What would be installed. Its tools are known only once it is [`Inspected`].
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Its files.
    pub fn package(&self) -> &Package {
        self.scanned.package()
    }

    /// A sentence for each way in which its files are not just those of its folder.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What the scanner found.
    pub fn report(&self) -> &Report {
        self.scanned.report()
    }

    /// False if its permissions are the scanner's proposal.
    pub fn declares_permissions(&self) -> bool {
        self.declares_permissions
    }
}

/// A candidate that is not blocked, or is forced, and whose tools are known.
#[derive(Debug)]
pub struct Inspected {
    pub(crate) candidate: Candidate,
    pub(crate) difference: Option<Difference>,
}

impl Inspected {
    /// The skill.
    pub fn candidate(&self) -> &Candidate {
        &self.candidate
    }

    /// How it differs from the version that it would replace.
    pub fn difference(&self) -> Option<&Difference> {
        self.difference.as_ref()
    }

    /// The rules that are up for acceptance. What an earlier version asked for has been decided, so a
    /// rule that was withheld or revoked stays so.
    pub fn undecided(&self) -> &Permissions {
        self.difference.as_ref().map_or(&self.candidate.record.manifest.permissions, |difference| &difference.new_rules)
    }
}

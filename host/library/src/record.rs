//! What the library knows of one skill.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillcell_format::connector::Definition;
use skillcell_format::{HostPattern, Manifest, Permissions, ProgramName, SkillName, ToolSpec, sha256};
use skillcell_policy::Target;
use skillcell_scanner::Verdict;
use url::Url;

use crate::dependencies::{Dependencies, PackageRequest};
use crate::python::Environment;
use crate::server::ServerFacts;
use crate::{Origin, ScriptStatus, StoredFormat, Versioned};

/// An installed skill.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Unique in the library.
    pub name: SkillName,
    /// The name in its `SKILL.md`, if the user installed it under another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub published_as: Option<SkillName>,
    /// From its `SKILL.md`.
    pub description: String,
    /// Whether only the user starts it, so that no model is told of it. Only [`Catalog::skills`](crate::Catalog::skills) reads
    /// this from its `SKILL.md`.
    #[serde(skip)]
    pub is_user_only: bool,
    /// Where the user has it offered, and whether they hold it at its version.
    #[serde(default)]
    pub placement: Placement,
    /// Where it came from.
    pub origin: Origin,
    /// Its folder within that source. Empty for the root.
    pub folder: String,
    /// The SHA-256 of its package.
    pub digest: String,
    /// What the scanner made of it. `block` means that the user forced it in.
    pub verdict: Verdict,
    /// What it asks for: its own `skillcell.toml`, or else the scanner's proposal.
    pub manifest: Manifest,
    /// The SHA-256 of the file that has its tools: its component, or its functions.
    pub component_digest: Option<String>,
    /// Its tools, as read at install.
    pub tools: Vec<ToolSpec>,
    /// Its definition, if it is a connector.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connector: Option<Definition>,
    /// Its scripts, and what each lacks.
    pub scripts: Vec<ScriptStatus>,
    /// What was set up for its Python scripts.
    pub python: Environment,
    /// The native programs and the other packages that it needs.
    #[serde(default)]
    pub dependencies: Dependencies,
    /// What is known of it as an MCP server, if it is one.
    #[serde(default, skip_serializing_if = "ServerFacts::is_empty")]
    pub server: ServerFacts,
    /// What the user gave it.
    pub consent: Consent,
}

impl Versioned for Record {
    const FORMAT: StoredFormat = StoredFormat { migrations: &[] };
}

impl Record {
    /// The record under which one of Skillcell's own tools runs. It has no files, and no grant of its own.
    pub fn of_own_tool(name: SkillName) -> Self {
        crate::bundled::bundled_record(name, String::new(), String::new())
    }

    /// The native programs that it declares or is known to need.
    pub fn wanted_programs(&self) -> Vec<ProgramName> {
        let declared = Permissions { run: self.manifest.permissions.run.clone(), ..Permissions::default() };
        declared.with(&Permissions { run: self.dependencies.programs.clone(), ..Permissions::default() }).run
    }

    /// Whether it is part of Skillcell.
    pub fn is_bundled(&self) -> bool {
        self.origin == Origin::Bundled
    }

    /// Whether the user installed it in spite of a block.
    pub fn is_forced(&self) -> bool {
        self.verdict == Verdict::Block
    }

    /// Whether it asks for a permission, a secret, a limit of its own or a connection.
    pub fn asks_for_anything(&self) -> bool {
        let Manifest { permissions, secrets, limits, .. } = &self.manifest;
        !permissions.is_empty() || !secrets.is_empty() || *limits != Default::default() || self.connector.is_some()
    }

    /// What its store and secrets belong to: its source and its name, so that a namesake inherits nothing.
    pub fn owner(&self) -> String {
        sha256(format!("{}\0{}", self.origin.identity(), self.name).as_bytes())[..32].to_owned()
    }
}

/// Where a skill is offered, and whether it is held at its version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Placement {
    /// The folders of the projects whose set it is in.
    pub projects: BTreeSet<PathBuf>,
    /// Whether it is offered only in those. Otherwise it is global.
    pub is_local: bool,
    /// Whether `update` leaves it alone.
    pub is_pinned: bool,
}

impl Placement {
    /// Whether a model that works in this folder is offered the skill.
    pub fn includes(&self, workspace: &Path) -> bool {
        !self.is_local || self.projects.iter().any(|project| workspace.starts_with(project))
    }
}

/// What the user gave a skill.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Consent {
    /// What they accepted of the skill's own requests.
    pub approved: Permissions,
    /// The rules that they typed.
    pub added: Permissions,
    /// The hosts that they typed, or saw in a prompt and accepted.
    pub named_hosts: Vec<HostPattern>,
    /// The targets about which they want no more questions.
    pub always: Vec<Target>,
    /// The packages that they added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<PackageRequest>,
    /// The variables that they saved for its scripts.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// How they set up a connector. Without this it has no tools.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<Connection>,
    /// How it was set up until its definition changed. It grants nothing, and is where the next setting up starts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier_connection: Option<Connection>,
}

/// How the user set up a connector. Its credentials are in the vault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connection {
    /// Whose definition it has, which is its own name unless a bundled one was added under another.
    pub service: SkillName,
    /// Where the user's service is.
    pub base_url: Url,
    /// The account or app that goes with the token.
    pub user: Option<String>,
    /// The OAuth client, if the user signed in.
    pub client_id: Option<String>,
    /// Whether the tools that write are left out.
    pub read_only: bool,
    /// Other tools that are left out.
    pub disabled: Vec<String>,
    /// Whether a third party's searches count as reads.
    pub trusts_searches: bool,
}

/// A bundled skill has no record, so its consent is a file of its own.
impl Versioned for Consent {
    const FORMAT: StoredFormat = StoredFormat { migrations: &[] };
}

impl Consent {
    /// Adds rules that the user typed, and so names their hosts.
    pub fn add(&mut self, typed: &Permissions) {
        self.added = self.added.with(typed);
        self.name(typed.net.iter().map(|rule| rule.host().clone()));
    }

    /// Lets private data go to these hosts.
    pub fn name(&mut self, hosts: impl IntoIterator<Item = HostPattern>) {
        self.named_hosts.extend(hosts);
        self.named_hosts.sort();
        self.named_hosts.dedup();
    }

    /// All the rules in force.
    pub fn granted(&self) -> Permissions {
        self.approved.with(&self.added)
    }
}

/// Rules to grant or revoke.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GrantChange {
    /// Paths, requests and native programs.
    pub permissions: Permissions,
    /// Targets that are no longer asked about.
    pub always: Vec<Target>,
    /// The variables for its scripts. To revoke one takes only its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
}

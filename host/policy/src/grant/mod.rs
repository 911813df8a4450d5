//! What one call may do. [`Grant::compute`] is the only way to make one.

mod files;
mod host_access;
mod programs;
mod requests;
mod routes;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use files::Sight;
pub use host_access::HostAccess;
pub use requests::RouteError;
pub use routes::{Admitted, Routes};
use skillcell_format::{NetRule, PathRule, Permissions, ProgramName, SecretName, SkillName, ToolPermissions};

use crate::{Denial, Gates, Limits, Mandate, Mode, OwnServer, Secrets};

/// All that goes into a grant.
#[derive(Clone, Debug)]
pub struct GrantInputs<'a> {
    /// Whose call it is.
    pub skill: &'a SkillName,
    /// Whether a third party may direct the call: the skill is not part of Skillcell, or its caller has read their text.
    pub third_party: bool,
    /// What the package asks for.
    pub declared: &'a Permissions,
    /// The native programs that its files show it to need, which count as declared.
    pub needed: &'a [ProgramName],
    /// What the user accepted of that.
    pub approved: &'a Permissions,
    /// Rules that the user typed, which thereby are both declared and approved.
    pub added: &'a Permissions,
    /// How the package narrows this tool.
    pub tool: &'a ToolPermissions,
    /// For a connector, the only requests of this tool.
    pub routes: Option<Routes>,
    /// What the call asks of the host itself, if it is a call of one of Skillcell's own tools.
    pub host_access: Option<HostAccess>,
    /// For another agent, its requests to its own model. As with Skillcell's own model, no mode or mandate withholds those.
    pub providers: &'a [NetRule],
    /// The task's mode.
    pub mode: Mode,
    /// The mandate, if the call belongs to a ticket.
    pub mandate: Option<&'a Mandate>,
    /// Requests that the user named for the whole task. They can open a private address to a skill whose
    /// own rules already cover the URL, and nothing else.
    pub named: &'a [NetRule],
    /// Absolute, with no links.
    pub workspace: &'a Path,
    /// What `~` means.
    pub user_home: &'a Path,
    /// The folders from which the user lets native programs be run, besides the system's.
    pub toolchains: &'a [PathBuf],
    /// What stays closed regardless.
    pub gates: Arc<Gates>,
    /// Skillcell's own server, if it is running, which is closed too.
    pub own_server: Option<OwnServer>,
    /// How much the call may use.
    pub limits: Limits,
    /// The secrets that the user bound to the skill.
    pub secrets: Secrets,
}

impl<'a> GrantInputs<'a> {
    /// The inputs of a grant of nothing, to which a caller adds what it knows.
    pub fn nothing(skill: &'a SkillName, user_home: &'a Path, gates: Arc<Gates>, limits: Limits) -> Self {
        static NONE: Permissions =
            Permissions { read: Vec::new(), write: Vec::new(), net: Vec::new(), run: Vec::new() };
        Self {
            skill,
            third_party: true,
            declared: &NONE,
            needed: &[],
            toolchains: &[],
            approved: &NONE,
            added: &NONE,
            tool: &ToolPermissions { read: None, write: None, net: None, run: None },
            routes: None,
            host_access: None,
            providers: &[],
            mode: Mode::Full,
            mandate: None,
            named: &[],
            workspace: "/".as_ref(),
            user_home,
            gates,
            own_server: None,
            limits,
            secrets: Secrets::default(),
        }
    }
}

/// What one call may do: declared ∩ approved ∩ the tool's narrowing ∩ the mode ∩ the mandate, less the gates.
#[derive(Debug)]
pub struct Grant {
    skill: SkillName,
    third_party: bool,
    mode: Mode,
    workspace: PathBuf,
    /// Before the tool narrows them, to tell a denial's cause.
    skill_paths: Paths,
    paths: Paths,
    /// The native programs, before the tool and a mandate narrow them and afterwards.
    skill_programs: Vec<ProgramName>,
    programs: Vec<ProgramName>,
    /// Those that the package or the user asked for, and that were not only found to be needed.
    chosen_programs: Vec<ProgramName>,
    toolchains: Vec<PathBuf>,
    declared_net: Vec<NetRule>,
    approved_net: Vec<NetRule>,
    added_net: Vec<NetRule>,
    tool_net: Option<Vec<NetRule>>,
    named_net: Vec<NetRule>,
    providers: Vec<NetRule>,
    /// All that a mandate leaves of the files, and of the requests.
    mandated_paths: Option<Vec<PathBuf>>,
    mandated_net: Option<Vec<NetRule>>,
    /// Whether a mandate allows native commands. `None` if there is no mandate.
    mandated_commands: Option<bool>,
    host_access: Option<HostAccess>,
    routes: Option<Routes>,
    gates: Arc<Gates>,
    own_server: Option<OwnServer>,
    limits: Limits,
    secrets: Secrets,
}

/// Absolute roots. All that is in `write` is in `read`.
#[derive(Debug)]
struct Paths {
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
}

impl Grant {
    /// Computes the grant of one call.
    pub fn compute(inputs: GrantInputs) -> Self {
        let GrantInputs { declared, approved, added, tool, workspace, user_home, .. } = inputs;
        let locate = |rules: &[PathRule]| -> Vec<PathBuf> {
            rules.iter().map(|rule| rule.locate(workspace, user_home)).collect()
        };
        let readable = |permissions: &Permissions| [locate(&permissions.read), locate(&permissions.write)].concat();
        let skill_paths = Paths {
            read: [intersect(&readable(declared), &readable(approved)), readable(added)].concat(),
            write: [intersect(&locate(&declared.write), &locate(&approved.write)), locate(&added.write)].concat(),
        };
        let narrow = |roots: &[PathBuf], rules: &Option<Vec<PathRule>>| match rules {
            Some(rules) => intersect(roots, &locate(rules)),
            None => roots.to_vec(),
        };
        let write = narrow(&skill_paths.write, &tool.write);
        let read = [narrow(&skill_paths.read, &tool.read), write.clone()].concat();
        let (mandated_paths, mandated_net) = match inputs.mandate {
            None => (None, None),
            Some(mandate) if !mandate.has(inputs.skill) && inputs.host_access.is_none() => {
                (Some(Vec::new()), Some(Vec::new()))
            }
            Some(mandate) => (Some(vec![workspace.to_owned()]), inputs.routes.is_none().then(|| mandate.hosts.clone())),
        };
        let [read, write] =
            [read, write].map(|roots| mandated_paths.as_ref().map_or(roots.clone(), |own| intersect(&roots, own)));
        let is_declared = |name: &&ProgramName| declared.run.contains(name) || inputs.needed.contains(name);
        let skill_programs: Vec<_> = approved.run.iter().filter(is_declared).chain(&added.run).cloned().collect();
        let is_left = |name: &&ProgramName| {
            tool.run.as_ref().is_none_or(|names| names.contains(name))
                && inputs.mandate.is_none_or(|mandate| mandate.commands && mandate.has(inputs.skill))
        };
        Self {
            programs: skill_programs.iter().filter(is_left).cloned().collect(),
            skill_programs,
            chosen_programs: [&declared.run[..], &added.run].concat(),
            toolchains: inputs.toolchains.to_vec(),
            skill: inputs.skill.clone(),
            // A stranger's words direct a ticket, and what it writes is pushed to where CI runs it.
            third_party: inputs.third_party || inputs.mandate.is_some(),
            mode: inputs.mandate.map_or(inputs.mode, |mandate| mandate.mode.min(inputs.mode)),
            mandated_paths,
            mandated_net,
            mandated_commands: inputs.mandate.map(|mandate| match inputs.host_access {
                Some(HostAccess::Agent) => mandate.agent.as_ref() == Some(inputs.skill),
                _ => mandate.commands,
            }),
            host_access: inputs.host_access,
            workspace: workspace.to_owned(),
            skill_paths,
            paths: Paths { read, write },
            declared_net: declared.net.clone(),
            approved_net: approved.net.clone(),
            added_net: added.net.clone(),
            tool_net: tool.net.clone(),
            named_net: inputs.named.to_vec(),
            providers: inputs.providers.to_vec(),
            routes: inputs.routes,
            gates: inputs.gates,
            own_server: inputs.own_server,
            limits: inputs.limits,
            secrets: inputs.secrets,
        }
    }

    /// Whose grant it is.
    pub fn skill(&self) -> &SkillName {
        &self.skill
    }

    /// Where the guest starts.
    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    /// What stays closed to the call, whatever else it is granted.
    pub fn gates(&self) -> &Gates {
        &self.gates
    }

    /// How much the call may use.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The secrets that its requests may carry.
    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// What the guest's environment gets. A connector needs not even a placeholder.
    pub fn placeholders(&self) -> impl Iterator<Item = (&SecretName, String)> {
        self.secrets.placeholders().filter(|_| self.routes.is_none())
    }

    /// Whether the call could send any request.
    pub fn reaches_network(&self) -> bool {
        self.has_rule(|_| true) || !self.providers.is_empty()
    }

    fn has_rule(&self, test: fn(&NetRule) -> bool) -> bool {
        let any = |rules: &[NetRule]| rules.iter().any(test);
        ((any(&self.declared_net) && any(&self.approved_net)) || any(&self.added_net))
            && self.tool_net.as_deref().is_none_or(any)
            && self.mandated_net.as_deref().is_none_or(any)
    }

    /// The worst that the call could do.
    pub fn risk(&self) -> Risk {
        let can_change = self.mode != Mode::Plan;
        let only_reads = self.routes.as_ref().is_some_and(Routes::only_read);
        let downloads = self.routes.iter().flat_map(|all| &all.routes).any(|route| route.is_download);
        if can_change && self.starts_programs() {
            Risk::Exec
        } else if can_change && !only_reads && self.has_rule(|rule| !rule.is_read_only()) {
            Risk::External
        } else if self.can_write_files() || self.has_access(HostAccess::Memory) || (can_change && downloads) {
            Risk::Write
        } else if self.reaches_network() {
            Risk::Egress
        } else {
            Risk::Read
        }
    }

    /// A denial in this skill's name.
    pub fn deny(&self, attempt: impl fmt::Display, rule: impl fmt::Display, remedy: Option<String>) -> Denial {
        Denial { skill: self.skill.to_string(), attempt: attempt.to_string(), rule: rule.to_string(), remedy }
    }

    fn deny_by_tool(&self, attempt: &str) -> Denial {
        self.deny(attempt, "the skill's own skillcell.toml withholds this from the tool", None)
    }

    fn deny_by_mode(&self, attempt: &str) -> Denial {
        self.deny(attempt, "the mode `plan` only reads", Some("run the task with --perm auto".to_owned()))
    }

    fn deny_as_ungranted(&self, attempt: &str, granted: &[String], flag: &str, rule: &str) -> Denial {
        let mut granted = granted.to_vec();
        granted.sort();
        granted.dedup();
        let granted = if granted.is_empty() { "nothing of this kind".to_owned() } else { granted.join(", ") };
        self.deny(attempt, format!("granted: {granted}"), self.remedy(flag, rule))
    }

    /// The command that adds a rule to the grant. Skillcell's own tools have a grant that the user cannot add to.
    fn remedy(&self, flag: &str, rule: &str) -> Option<String> {
        match self.host_access {
            None => Some(format!("skillcell grant {} {flag} {}", self.skill, crate::shell_word(rule))),
            Some(HostAccess::Agent) => Some(format!("start it with {flag} {}", crate::shell_word(rule))),
            Some(_) => None,
        }
    }
}

/// The roots that cover exactly what both lists cover.
fn intersect(first: &[PathBuf], second: &[PathBuf]) -> Vec<PathBuf> {
    let within = |roots: &[PathBuf], others: &[PathBuf]| -> Vec<PathBuf> {
        roots.iter().filter(|root| others.iter().any(|other| root.starts_with(other))).cloned().collect()
    };
    [within(first, second), within(second, first)].concat()
}

/// The worst that a call could do. It follows from the grant, never from a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    /// It can only read files.
    Read,
    /// It can send read requests.
    Egress,
    /// It can change files.
    Write,
    /// It can change another system.
    External,
    /// It starts a native program.
    Exec,
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

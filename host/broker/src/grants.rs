//! What goes into a call's grant, and the risk that follows from it.

use skillcell_format::{PathRule, Permissions, SkillName};
use skillcell_library::{Record, SHELL};
use skillcell_policy::{Grant, GrantInputs, HostAccess, Limits, Risk, Secrets};

use crate::{Broker, CallRequest, Error, Result, Session};

/// The name under which Skillcell's own tools ask and are recorded. No skill may take it.
pub fn own_name() -> SkillName {
    "skillcell".parse().unwrap_or_else(|_| unreachable!("it is a name"))
}

impl Broker {
    /// The grant of one call of a skill's tool.
    pub(crate) fn grant_for(
        &self,
        session: &Session,
        skill: &Record,
        request: &CallRequest,
        secrets: Secrets,
    ) -> Result<Grant> {
        let limits = self.limits_of(skill, !request.extra.run.is_empty())?;
        let climbing =
            |rules: &[PathRule]| rules.iter().filter(|rule| rule.to_string().starts_with("..")).cloned().collect();
        let added = &skill.consent.added;
        let unresolved =
            Permissions { read: climbing(&added.read), write: climbing(&added.write), ..Permissions::default() }
                .with(&request.extra);
        let has_network = [&skill.consent.approved, added, &request.extra].iter().any(|rules| !rules.net.is_empty());
        Ok(Grant::compute(GrantInputs {
            added: &added.with(&self.home.without_links(&unresolved, Some(session.workspace()))?),
            third_party: !skill.is_bundled() || session.has_third_party_text(),
            mode: session.mode(),
            mandate: session.mandate(),
            named: &session.state.named,
            workspace: session.workspace(),
            gates: session.state.gates.clone(),
            own_server: has_network.then(|| self.home.own_server()).flatten(),
            limits: Limits { timeout: request.timeout.unwrap_or(limits.timeout), ..limits },
            secrets,
            ..self.grant_inputs(skill, &request.tool)
        }))
    }

    /// The grant of one of Skillcell's own tools, which has the host start a native command or change the memory.
    pub fn own_grant(&self, session: &Session, access: HostAccess) -> Grant {
        self.own_grant_with(session, access, &Permissions::default())
    }

    /// The same, with the files and requests that a native command gets.
    pub(crate) fn own_grant_with(&self, session: &Session, access: HostAccess, added: &Permissions) -> Grant {
        let name = own_name();
        let limits = Limits { timeout: self.config.native.timeout, ..self.config.limits.over(Limits::native()) };
        Grant::compute(GrantInputs {
            host_access: Some(access),
            added,
            third_party: session.has_third_party_text(),
            mode: session.mode(),
            mandate: session.mandate(),
            named: &session.state.named,
            workspace: session.workspace(),
            toolchains: &self.toolchains,
            own_server: (!added.net.is_empty()).then(|| self.home.own_server()).flatten(),
            ..GrantInputs::nothing(&name, &self.home.user, session.state.gates.clone(), limits)
        })
    }

    /// The worst that a tool could do under its skill's grant.
    pub fn risk(&self, skill: &Record, tool: &str) -> Risk {
        Grant::compute(self.grant_inputs(skill, tool)).risk()
    }

    /// The worst that a call could do in this session. One that cannot be made can do nothing.
    pub fn risk_of(&self, session: &Session, request: &CallRequest) -> Risk {
        let (skill, tool) =
            if request.is_shell() { (&request.acting_skill(), SHELL) } else { (&request.skill, &*request.tool) };
        self.catalog.skill(skill).map_or(Risk::Read, |skill| self.reach(session, &skill, tool).0)
    }

    /// The worst that a tool could do in this session, and whether it can reach the network.
    pub fn reach(&self, session: &Session, skill: &Record, tool: &str) -> (Risk, bool) {
        let (mode, mandate) = (session.mode(), session.mandate());
        let grant = Grant::compute(GrantInputs { mode, mandate, ..self.grant_inputs(skill, tool) });
        (grant.risk(), grant.reaches_network())
    }

    /// `is_native` says that this one call is granted a native program.
    pub(crate) fn limits_of(&self, skill: &Record, is_native: bool) -> Result<Limits> {
        let is_native =
            is_native || [&skill.consent.approved, &skill.consent.added].iter().any(|it| !it.run.is_empty());
        let usual = if is_native { self.config.limits.over(Limits::native()) } else { self.limits };
        let refuse = |cause| Error::OverLimit(skill.name.clone(), cause, self.home.config.clone());
        usual.for_package(&skill.manifest.limits).map_err(refuse)
    }

    /// What a skill's grant is made of, before a session adds its part.
    pub(crate) fn grant_inputs<'a>(&'a self, skill: &'a Record, tool: &str) -> GrantInputs<'a> {
        let empty = GrantInputs::nothing(&skill.name, &self.home.user, self.gates.clone(), self.limits);
        GrantInputs {
            third_party: !skill.is_bundled(),
            declared: &skill.manifest.permissions,
            needed: &skill.dependencies.programs,
            toolchains: &self.toolchains,
            approved: &skill.consent.approved,
            added: &skill.consent.added,
            tool: skill.manifest.tools.get(tool).unwrap_or(empty.tool),
            routes: skill.routes(tool),
            ..empty
        }
    }
}

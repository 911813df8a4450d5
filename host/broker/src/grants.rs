//! What goes into a call's grant, and the risk that follows from it.

use skillcell_format::{PathRule, Permissions, ToolPermissions};
use skillcell_library::Record;
use skillcell_policy::{Grant, GrantInputs, Limits, Mode, Risk, Secrets};

use crate::connectors::routes;
use crate::{Broker, CallRequest, Error, Session, shell};

impl Broker {
    pub(crate) fn grant_for(
        &self,
        session: &Session,
        skill: &Record,
        request: &CallRequest,
        secrets: Secrets,
    ) -> Result<Grant, Error> {
        let limits = self.limits(skill)?;
        let climbing =
            |rules: &[PathRule]| rules.iter().filter(|rule| rule.to_string().starts_with("..")).cloned().collect();
        let added = &skill.consent.added;
        let unresolved = Permissions { read: climbing(&added.read), write: climbing(&added.write), net: Vec::new() }
            .with(&request.extra);
        let has_network = [&skill.consent.approved, added, &request.extra].iter().any(|rules| !rules.net.is_empty());
        Ok(Grant::compute(GrantInputs {
            added: &added.with(&self.without_links(&unresolved, Some(session.workspace()))?),
            third_party: !skill.is_bundled() || session.has_third_party_text(),
            mode: session.mode(),
            mandate: session.mandate(),
            named: &session.state.named,
            workspace: session.workspace(),
            gates: session.state.gates.clone(),
            own_server: has_network.then(|| self.own_server()).flatten(),
            limits: Limits { timeout: request.timeout.unwrap_or(limits.timeout), ..limits },
            secrets,
            ..self.grant_inputs(skill, &request.tool)
        }))
    }

    /// The worst that a tool could do under its skill's grant.
    pub fn risk(&self, skill: &Record, tool: &str) -> Risk {
        Grant::compute(self.grant_inputs(skill, tool)).risk()
    }

    /// The worst that a call could do in this session. One that cannot be made can do nothing.
    pub fn risk_of(&self, session: &Session, request: &CallRequest) -> Risk {
        let (skill, tool) =
            if request.is_shell() { (&request.acting_skill(), shell::NAME) } else { (&request.skill, &*request.tool) };
        self.skill(skill).map_or(Risk::Read, |skill| self.reach(session, &skill, tool).0)
    }

    /// The worst that a tool could do in this session, and whether it can reach the network.
    pub fn reach(&self, session: &Session, skill: &Record, tool: &str) -> (Risk, bool) {
        let grant = Grant::compute(GrantInputs {
            mode: session.mode(),
            mandate: session.mandate(),
            ..self.grant_inputs(skill, tool)
        });
        (grant.risk(), grant.reaches_network())
    }

    /// What a grant is made of, before a session adds its part.
    pub(crate) fn grant_inputs<'a>(&'a self, skill: &'a Record, tool: &str) -> GrantInputs<'a> {
        static WHOLE_SKILL: ToolPermissions = ToolPermissions { read: None, write: None, net: None };
        GrantInputs {
            skill: &skill.name,
            third_party: !skill.is_bundled(),
            declared: &skill.manifest.permissions,
            approved: &skill.consent.approved,
            added: &skill.consent.added,
            tool: skill.manifest.tools.get(tool).unwrap_or(&WHOLE_SKILL),
            routes: routes(skill, tool),
            mode: Mode::Full,
            mandate: None,
            named: &[],
            workspace: "/".as_ref(),
            user_home: &self.home.user,
            gates: self.gates.clone(),
            own_server: None,
            limits: self.config.limits,
            secrets: Secrets::default(),
        }
    }
}

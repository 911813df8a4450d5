//! Who does a session's tasks.

use std::sync::Arc;

use skillcell_agent::{AGENT_PREFIX, Model, Start};
use skillcell_broker::{Broker, Error, Profile};
use skillcell_format::SkillName;

/// Who does a session's tasks.
#[derive(Clone)]
pub enum Worker {
    /// A model, in Skillcell's own loop.
    Model(Arc<Model>),
    /// Another agent, by its name and its profile.
    Agent(SkillName, Arc<Profile>),
}

impl Worker {
    /// The agent of a session for which `wanted` is named and whose last task was `earlier`, if another agent works in it.
    pub fn agent(broker: &Broker, wanted: Option<&SkillName>, earlier: Option<&Start>) -> Result<Option<Self>, Error> {
        let had: Option<SkillName> =
            earlier.and_then(|start| start.model.strip_prefix(AGENT_PREFIX)).map(str::parse).transpose()?;
        let Some((name, profile)) = wanted.or(had.as_ref()).map(|name| broker.agent_profile(name)).transpose()? else {
            return Ok(None);
        };
        if let Some(Start { session, model, .. }) = earlier.filter(|_| had.as_ref() != Some(&name)) {
            return Err(Error::Arguments(format!(
                "the session {session} is that of {model}, and {name} cannot take it over"
            )));
        }
        broker.check_agent(&profile)?;
        Ok(Some(Self::Agent(name, profile.into())))
    }

    /// The model, unless the worker is another agent.
    pub fn model(&self) -> Option<&Arc<Model>> {
        if let Self::Model(model) = self { Some(model) } else { None }
    }

    /// The model's name, or the agent's.
    pub fn name(&self) -> &str {
        match self {
            Self::Model(model) => model.name(),
            Self::Agent(name, _) => name.as_str(),
        }
    }
}

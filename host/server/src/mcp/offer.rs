//! The tools that a client is told of.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::Value;
use skillcell_broker::{CallRequest, Error, Record, qualified_name};
use skillcell_format::{SkillName, ToolSpec};
use skillcell_policy::{Redactor, Risk};

use super::{Server, skills};
use crate::lock;

pub(super) struct Offer {
    revision: Box<dyn Any + Send + Sync>,
    /// What its descriptions were redacted with.
    redactor: Arc<Redactor>,
    pub(super) tools: Vec<Tool>,
    /// By the name that a client calls it.
    pub(super) owners: HashMap<String, Owner>,
    /// The installed skills whose instructions a client may have, each with its description.
    pub(super) skills: Vec<(SkillName, String)>,
}

#[derive(Clone)]
pub(super) struct Owner {
    pub(super) skill: SkillName,
    pub(super) tool: String,
    /// Whether a client has been promised a structured result.
    pub(super) is_structured: bool,
}

impl Server {
    /// What is installed now.
    pub(super) fn offer(&self) -> Result<Arc<Offer>, Error> {
        let (revision, mut known) = (self.0.broker.revision(), lock(&self.0.offer));
        let redactor = self.0.redactor.snapshot();
        if let Some(offer) = known.as_ref()
            && offer.revision.downcast_ref() == Some(&revision)
            && Arc::ptr_eq(&offer.redactor, &redactor)
        {
            return Ok(offer.clone());
        }
        let records = self.0.broker.skills()?.0;
        let told = records.iter().filter(|skill| !skill.is_bundled() && !self.withholds(skill));
        let skills: Vec<_> = told.map(|skill| (skill.name.clone(), redactor.text(skill.description.clone()))).collect();
        let mut offer =
            Offer { revision: Box::new(revision), redactor, tools: Vec::new(), owners: HashMap::new(), skills };
        for skill in records.iter().filter(|skill| !self.withholds(skill)) {
            for spec in &skill.tools {
                let shown = offer.redactor.tool(spec.clone());
                let tool =
                    described(qualified_name(&skill.name, &spec.name), &shown, self.reach(skill, spec, &records));
                let owner = Owner {
                    skill: skill.name.clone(),
                    tool: spec.name.clone(),
                    is_structured: tool.output_schema.is_some(),
                };
                offer.owners.insert(tool.name.to_string(), owner);
                offer.tools.push(tool);
            }
        }
        offer.tools.extend(
            skills::specs(&offer.skills).iter().map(|spec| described(spec.name.clone(), spec, (Risk::Read, false))),
        );
        Ok(known.insert(Arc::new(offer)).clone())
    }

    /// The client may have tools of its own, which a blocked skill's words could turn against the user.
    pub(super) fn withholds(&self, skill: &Record) -> bool {
        skill.is_forced() && !self.0.enabled.contains(&skill.name)
    }

    /// The shell can have the grant of any skill that it may name.
    fn reach(&self, skill: &Record, spec: &ToolSpec, all: &[Record]) -> (Risk, bool) {
        let reach = |skill, tool| self.0.broker.reach(&self.0.session, skill, tool);
        let is_shell = CallRequest::new(skill.name.clone(), &spec.name, Value::Null).is_shell();
        let others = if is_shell { all } else { &[] };
        let named = others.iter().filter(|other| other.tools.is_empty() && !self.withholds(other));
        named
            .map(|other| reach(other, skill.name.as_str()))
            .fold(reach(skill, &spec.name), |worst, other| (worst.0.max(other.0), worst.1 || other.1))
    }
}

fn described(name: String, spec: &ToolSpec, (risk, reaches_network): (Risk, bool)) -> Tool {
    let object = |schema| match schema {
        Value::Object(object) => Arc::new(object),
        _ => Arc::default(),
    };
    let changes = risk >= Risk::Write;
    let mut tool = Tool::new(name, spec.description.clone(), object(spec.portable_input_schema()));
    tool.output_schema = spec.portable_output_schema().map(object);
    tool.annotate(ToolAnnotations::new().read_only(!changes).destructive(changes).open_world(reaches_network))
}

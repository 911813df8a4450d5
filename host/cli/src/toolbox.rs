//! Offers the broker's skills to the agent loop.

use std::collections::BTreeMap;

use anyhow::Result;
use async_trait::async_trait;
use serde_json::Value;
use skillcell_agent::{SkillSummary, ToolResult, Toolbox};
use skillcell_broker::{Broker, CallRequest, Content, Session, qualified_name};
use skillcell_format::{SkillName, ToolSpec};
use tokio_util::sync::CancellationToken;

use crate::describe;

pub struct BrokerToolbox<'a> {
    broker: &'a Broker,
    session: &'a Session,
    /// By qualified name.
    tools: BTreeMap<String, (SkillName, ToolSpec)>,
    skills: Vec<SkillSummary>,
}

impl<'a> BrokerToolbox<'a> {
    pub fn new(broker: &'a Broker, session: &'a Session) -> Result<Self> {
        let (records, unreadable) = broker.skills()?;
        unreadable.iter().for_each(|error| note!("warning: {error}"));
        let (mut tools, mut skills) = (BTreeMap::new(), Vec::new());
        for record in records {
            if !record.is_bundled() {
                skills.push(SkillSummary { name: record.name.to_string(), description: record.description });
            }
            tools.extend(
                record
                    .tools
                    .into_iter()
                    .map(|tool| (qualified_name(&record.name, &tool.name), (record.name.clone(), tool))),
            );
        }
        Ok(Self { broker, session, tools, skills })
    }
}

#[async_trait]
impl Toolbox for BrokerToolbox<'_> {
    fn tools(&self) -> Vec<ToolSpec> {
        self.tools.iter().map(|(name, (_, tool))| ToolSpec { name: name.clone(), ..tool.clone() }).collect()
    }

    fn skills(&self) -> Vec<SkillSummary> {
        self.skills.clone()
    }

    fn read_skill(&self, name: &str, file: Option<&str>) -> ToolResult {
        let name = name.parse::<SkillName>().map_err(|error| error.to_string())?;
        self.broker.read_skill(self.session, &name, file).map_err(|error| error.to_string())
    }

    async fn call(&self, name: &str, arguments: Value, cancel: &CancellationToken) -> ToolResult {
        let Some((skill, tool)) = self.tools.get(name) else {
            self.broker.record_unknown_tool(self.session, name, &arguments).map_err(|error| error.to_string())?;
            return Err(format!("there is no tool `{name}`"));
        };
        let request = CallRequest::new(skill.clone(), &tool.name, arguments);
        let report =
            self.broker.call(self.session, &request, cancel.cancelled()).await.map_err(|error| error.to_string())?;
        // The user hears of a denial from us, whatever the model makes of it.
        report.denials.iter().for_each(|denial| note!("denied: {denial}"));
        describe::not_kept(&report).for_each(|warning| note!("{warning}"));
        let contents = report
            .result
            .as_ref()
            .map_err(|failure| describe::failure(self.broker, skill, &tool.name, &report, failure))?;
        let texts = contents.iter().map(|content| match content {
            Content::Text(text) | Content::Json(text) => text.clone(),
            Content::Blob { media_type, data } => format!("[{} bytes of {media_type}]", data.len()),
        });
        Ok(texts.chain(report.denials.iter().map(|denial| format!("denied: {denial}"))).collect::<Vec<_>>().join("\n"))
    }
}

//! Offers the broker's skills to the agent loop.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use skillcell_agent::{Outcome, Past, Returned, SkillSummary, Tool, Toolbox};
use skillcell_broker::{
    Broker, CallReport, CallRequest, Content, Error, Failure, HOST_COMMAND, Session, host_command_spec, own_name,
    qualified_name,
};
use skillcell_format::{Permissions, SkillName, ToolSpec};
use skillcell_policy::{Effect, Mode, Risk};
use tokio_util::sync::CancellationToken;

/// The broker's skills, for one session.
pub struct BrokerToolbox {
    broker: Arc<Broker>,
    session: Session,
    offer: Arc<Offer>,
}

#[derive(Clone, Default)]
struct Offer {
    tools: Vec<Tool>,
    skills: Vec<SkillSummary>,
    /// Each tool's skill and own name, by its qualified name.
    owners: HashMap<String, (SkillName, String)>,
    /// The tools whose whole work is that the call, with its `text`, is in the log.
    noted: Vec<String>,
}

impl BrokerToolbox {
    /// What is installed now, for a session with this past. `warn` is told of each skill that cannot be read.
    pub fn new(broker: Arc<Broker>, session: Session, past: &Past, warn: fn(&str)) -> Result<Self, Error> {
        let (records, unreadable) = broker.skills()?;
        unreadable.iter().for_each(|error| warn(&error.to_string()));
        let mut offer = Offer::default();
        for record in
            records.into_iter().filter(|record| session.mandate().is_none_or(|mandate| mandate.has(&record.name)))
        {
            let skill = (!record.is_bundled() || record.connector.is_some()).then(|| record.name.to_string());
            offer.skills.extend(skill.clone().map(|name| SkillSummary { name, description: record.description }));
            for tool in record.tools {
                let name = qualified_name(&record.name, &tool.name);
                offer.owners.insert(name.clone(), (record.name.clone(), tool.name.clone()));
                offer.tools.push(Tool { spec: ToolSpec { name, ..tool }, skill: skill.clone() });
            }
        }
        let has_commands = session.mandate().is_none_or(|mandate| mandate.commands);
        offer.tools.extend(has_commands.then(|| Tool { spec: host_command_spec(), skill: None }));

        let toolbox = Self { broker, session, offer: Arc::new(offer) };
        let is_bundled = |name: &SkillName| toolbox.broker.skill(name).is_ok_and(|skill| skill.is_bundled());
        // A tool that is no longer on offer still has its skill's name before the `__`.
        let called = past.called.iter().filter_map(|tool| match toolbox.offer.owners.get(tool) {
            Some((skill, _)) => Some(skill.as_str()),
            None => tool.split_once("__").map(|(skill, _)| skill),
        });
        let read = past.loaded.iter().map(String::as_str).chain(called).filter_map(|name| name.parse().ok());
        read.filter(|name| !is_bundled(name)).for_each(|name| toolbox.session.had_loaded(name));
        if past.has_sent_requests {
            toolbox.session.read_remote_text();
        }
        toolbox.broker.recover_commands(&toolbox.session)?.iter().for_each(|denial| warn(&denial.to_string()));
        for call in &past.cut_off {
            let skill = toolbox.request(&call.name, call.arguments.clone()).map(|request| request.acting_skill());
            skill
                .or((call.name == HOST_COMMAND).then(own_name))
                .into_iter()
                .for_each(|skill| toolbox.session.was_cut_off(skill));
        }
        Ok(toolbox)
    }

    /// The same with more tools, each of which takes a `text` and only goes on record.
    pub(crate) fn noting(mut self, specs: Vec<ToolSpec>) -> Self {
        let offer = Arc::make_mut(&mut self.offer);
        offer.noted.extend(specs.iter().map(|spec| spec.name.clone()));
        offer.tools.extend(specs.into_iter().map(|spec| Tool { spec, skill: None }));
        self
    }

    fn request(&self, name: &str, arguments: Value) -> Option<CallRequest> {
        self.offer.owners.get(name).map(|(skill, tool)| CallRequest::new(skill.clone(), tool, arguments))
    }

    fn returned(&self, skill: &SkillName, tool: &str, report: Result<CallReport, Error>) -> Returned {
        let report = match report {
            Ok(report) => report,
            Err(error) => return Err(error).into(),
        };
        let (outcome, mut parts) = match &report.result {
            Ok(contents) => {
                let denials = report.denials.iter().map(|denial| format!("denied: {denial}"));
                (Outcome::Ok, contents.iter().map(text).chain(denials).collect())
            }
            Err(failure) => {
                let mut parts = vec![self.broker.explain(skill, tool, &report, failure)];
                parts.extend((!report.logs.is_empty()).then(|| format!("it printed:\n{}", report.logs)));
                (if matches!(failure, Failure::Cancelled) { Outcome::Cancelled } else { Outcome::Failed }, parts)
            }
        };
        parts.extend(report.warnings());
        Returned { outcome, text: parts.join("\n"), effects: report.effects, denials: report.denials }
    }
}

fn text(content: &Content) -> String {
    match content {
        Content::Text(text) | Content::Json(text) => text.clone(),
        Content::Blob { media_type, data } => format!("[{} bytes of {media_type}]", data.len()),
    }
}

/// Only the tool's own words, for a call that Skillcell made and no model needs advice on.
fn bare(report: Result<CallReport, Error>) -> Returned {
    let words = |report: CallReport| {
        let denials: String = report.denials.iter().map(|denial| format!("{denial}\n")).collect();
        report.result.map(|_| String::new()).map_err(|failure| format!("{denials}{failure}"))
    };
    report.map_err(|error| error.to_string()).and_then(words).into()
}

#[async_trait]
impl Toolbox for BrokerToolbox {
    fn tools(&self) -> &[Tool] {
        &self.offer.tools
    }

    fn skills(&self) -> &[SkillSummary] {
        &self.offer.skills
    }

    fn workspace(&self) -> &Path {
        self.session.workspace()
    }

    fn hides(&self, path: &Path) -> bool {
        self.session.hides(path)
    }

    fn mode(&self) -> Mode {
        self.session.mode()
    }

    fn narrowed(&self, mode: Mode) -> Arc<dyn Toolbox> {
        Arc::new(Self { broker: self.broker.clone(), session: self.session.narrowed(mode), offer: self.offer.clone() })
    }

    fn risk(&self, name: &str, arguments: &Value) -> Risk {
        match self.request(name, arguments.clone()) {
            Some(request) => self.broker.risk_of(&self.session, &request),
            None if name == HOST_COMMAND => Risk::Exec,
            None => Risk::Read,
        }
    }

    fn holds_private_data(&self) -> bool {
        self.session.holds_private_data()
    }

    fn read_private_data(&self) {
        self.session.read_private_data();
    }

    fn waited(&self) -> Duration {
        self.broker.waited(&self.session)
    }

    fn read_skill(&self, name: &str, file: Option<&str>) -> Returned {
        name.parse().map_err(Error::from).and_then(|name| self.broker.read_skill(&self.session, &name, file)).into()
    }

    async fn call(&self, name: &str, arguments: Value, cancel: &CancellationToken) -> Returned {
        let (broker, session) = (&self.broker, &self.session);
        if self.offer.noted.iter().any(|noted| noted == name) {
            return arguments["text"]
                .as_str()
                .map(|_| "Noted.".to_owned())
                .ok_or("wrong arguments: `text` must be a string")
                .into();
        }
        if name == HOST_COMMAND {
            return self.returned(
                &own_name(),
                name,
                broker.host_command(session, &arguments, cancel.cancelled()).await,
            );
        }
        match self.request(name, arguments.clone()) {
            Some(request) => {
                self.returned(&request.skill, &request.tool, broker.call(session, &request, cancel.cancelled()).await)
            }
            None => broker
                .record_unknown_tool(session, name, &arguments)
                .and(Err(Error::Usage(format!("there is no tool `{name}`"))))
                .into(),
        }
    }

    fn has_memory(&self) -> bool {
        self.session.mandate().is_none()
    }

    async fn allow_memory(&self, effect: &Effect) -> Result<(), Returned> {
        let decision =
            self.broker.allow_memory(&self.session, effect).await.map_err(|error| Returned::from(Err(error)))?;
        decision.map_err(|denial| Returned { denials: vec![denial.clone()], ..Err(denial).into() })
    }

    async fn reopen(&self, path: &Path, cancel: &CancellationToken) -> Returned {
        let reopen = async {
            // The task wrote it, perhaps outside the workspace under another skill's grant.
            let read =
                if path.starts_with(self.workspace()) { Vec::new() } else { vec![path.to_string_lossy().parse()?] };
            // These formats may be in any encoding, and only their ASCII punctuation is checked. Every byte is
            // valid Windows-1252.
            let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
            let encoding = ["csv", "tsv", "html", "htm"].contains(&&*ending).then_some("windows-1252");
            let arguments = json!({"path": path.to_string_lossy(), "encoding": encoding});
            let request = CallRequest {
                extra: Permissions { read, ..Permissions::default() },
                ..CallRequest::new("office".parse()?, "check", arguments)
            };
            self.broker.call(&self.session.checking_with(&request.skill), &request, cancel.cancelled()).await
        };
        bare(reopen.await)
    }

    async fn check(&self, line: &str, cancel: &CancellationToken) -> Returned {
        bare(self.broker.check_command(&self.session, line, cancel.cancelled()).await)
    }
}

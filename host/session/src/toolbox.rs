//! Offers a session's catalogue to the agent loop, and passes the loop's calls to the broker.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};
use skillcell_agent::{Call, Image, Outcome, Returned, SkillSummary, Tool, Toolbox};
use skillcell_broker::{
    Broker, CallReport, CallRequest, Content, Error, Failure, HOST_COMMAND, Result, Session, host_command_spec,
    own_name,
};
use skillcell_format::{Permissions, SkillName, ToolSpec};
use skillcell_library::Record;
use skillcell_policy::{Effect, HostAccess, Mode, Risk};
use tokio_util::sync::CancellationToken;

use crate::catalogue::{Catalogue, MendedCall, is_loaded_by_name};

/// The tools that a ticket's worker has besides those of its skills.
pub trait TicketTools: Send + Sync {
    /// The tools, as the model is told of them.
    fn specs(&self) -> Vec<ToolSpec>;

    /// Does what a call asks for. Returns `None` if the tool is not one of these.
    fn call(&self, call: &Call) -> Option<Returned>;

    /// The text that will be posted in place of the task's answer.
    fn report(&self) -> Option<String>;
}

#[derive(Clone)]
pub(crate) struct SessionToolbox {
    broker: Arc<Broker>,
    session: Session,
    catalogue: Arc<Catalogue>,
    tools: Arc<[Tool]>,
    skills: Arc<[SkillSummary]>,
    ticket: Option<Arc<dyn TicketTools>>,
}

impl SessionToolbox {
    pub(crate) fn new(
        broker: Arc<Broker>,
        session: Session,
        catalogue: Catalogue,
        ticket: Option<Arc<dyn TicketTools>>,
    ) -> Self {
        let summary = |it: &Record| SkillSummary { name: it.name.to_string(), description: it.description.clone() };
        let skills: Arc<[_]> = catalogue.skills().map(summary).collect();
        let tools = catalogue.tools().map(|(name, owner, spec)| {
            let skill = is_loaded_by_name(owner).then(|| owner.name.to_string());
            Tool { spec: ToolSpec { name, ..spec.clone() }, skill }
        });
        let command = broker.own_grant(&session, HostAccess::Commands).is_mandated().then(host_command_spec);
        let own = command.into_iter().chain(ticket.iter().flat_map(|ticket| ticket.specs()));
        let tools = tools.chain(own.map(|spec| Tool { spec, skill: None })).collect();
        Self { broker, session, catalogue: Arc::new(catalogue), tools, skills, ticket }
    }

    fn returned(&self, skill: &SkillName, tool: &str, report: Result<CallReport>) -> Returned {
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
        let images = report.result.into_iter().flatten().filter_map(|content| match content {
            Content::Blob { media_type, data } if media_type.starts_with("image/") => Some(Image { data }),
            _ => None,
        });
        let (text, images) = (parts.join("\n"), images.collect());
        Returned { outcome, text, effects: report.effects, denials: report.denials, images }
    }
}

fn text(content: &Content) -> String {
    match content {
        Content::Text(text) | Content::Json(text) => text.clone(),
        Content::Blob { media_type, data } => format!("[{} bytes of {media_type}]", data.len()),
    }
}

/// Only the tool's own words, for a call that Skillcell made and no model needs advice on.
fn bare(report: Result<CallReport>) -> Returned {
    let words = |report: CallReport| {
        let denials: String = report.denials.iter().map(|denial| format!("{denial}\n")).collect();
        report.result.map(|_| String::new()).map_err(|failure| format!("{denials}{failure}"))
    };
    report.map_err(|error| error.to_string()).and_then(words).into()
}

#[async_trait]
impl Toolbox for SessionToolbox {
    fn tools(&self) -> &[Tool] {
        &self.tools
    }

    fn skills(&self) -> &[SkillSummary] {
        &self.skills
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
        Arc::new(Self { session: self.session.narrowed(mode), ..self.clone() })
    }

    fn risk(&self, name: &str, arguments: &Value) -> Risk {
        match self.catalogue.request(name, arguments.clone()) {
            Ok(MendedCall { request, .. }) => self.broker.risk_of(&self.session, &request),
            Err(_) if name == HOST_COMMAND => self.broker.own_grant(&self.session, HostAccess::Commands).risk(),
            Err(_) => Risk::Read,
        }
    }

    fn holds_private_data(&self) -> bool {
        self.session.holds_private_data()
    }

    fn read_private_data(&self) {
        self.session.read_private_data();
    }

    fn waited(&self) -> Duration {
        self.session.waited() + self.broker.engine.compiling()
    }

    fn read_skill(&self, name: &str, file: Option<&str>) -> Returned {
        let is_unstarted = |skill: &Record| {
            name.parse().is_ok_and(|name: SkillName| name == skill.name && !self.session.loaded().contains(&name))
        };
        if self.catalogue.user_only().any(is_unstarted) {
            return Err(Error::NotOffered(format!("only the user starts that skill, with /{name}"))).into();
        }
        name.parse().map_err(Error::from).and_then(|name| self.broker.read_skill(&self.session, &name, file)).into()
    }

    async fn call(&self, call @ Call { name, arguments, .. }: &Call, cancel: &CancellationToken) -> Returned {
        let (broker, session) = (&self.broker, &self.session);
        if let Some(returned) = self.ticket.as_ref().and_then(|ticket| ticket.call(call)) {
            return returned;
        }
        if let Ok(MendedCall { request, note }) = self.catalogue.request(name, arguments.clone()) {
            let report = broker.call(session, &request, cancel.cancelled()).await;
            return self.returned(&request.skill, &request.tool, report).with_note(note);
        }
        if name == HOST_COMMAND {
            let mut arguments = arguments.clone();
            let note = host_command_spec().mend(&mut arguments);
            let report = broker.host_command(session, arguments, cancel.cancelled()).await;
            return self.returned(&own_name(), name, report).with_note(note);
        }
        let unknown = Err(Error::NotOffered(format!("there is no tool `{name}`")));
        broker.record_unknown_tool(session, name, arguments).and(unknown).into()
    }

    fn report(&self) -> Option<String> {
        self.ticket.as_ref()?.report()
    }

    fn has_memory(&self) -> bool {
        self.broker.own_grant(&self.session, HostAccess::Memory).is_mandated()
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

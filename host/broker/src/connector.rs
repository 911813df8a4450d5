//! A call of a connector's tool: check its arguments, have a live token, and run the component.

use std::ops::ControlFlow;

use serde_json::{Value, json};
use skillcell_connectors::{Staleness, command_to_renew};
use skillcell_engine::{Content, Failure};
use skillcell_format::connector::{EXPIRED, Job, OCCURRENCE, Returns, Send};
use skillcell_format::{Authority, UrlPart, sha256};
use skillcell_library::{Connection, Credentials, Record, SkillKind};
use skillcell_policy::Secrets;

use crate::attempt::Attempt;
use crate::runner::{Cancelled, ComponentCall};
use crate::{Broker, CallReport, CallRequest, Error, Result, Session, Stop};

impl Broker {
    /// Calls the tool that shows whether a connector works, with its stored credentials unless others are given.
    pub async fn check_connector(
        &self,
        session: &Session,
        skill: &Record,
        credentials: Option<&Credentials>,
        stop: impl Stop,
    ) -> Result<CallReport> {
        let (definition, connection) = skill.connection()?;
        let request =
            CallRequest::new(skill.name.clone(), &definition.check, definition.check_arguments.clone().into());
        let credentials = match credentials {
            Some(given) => given,
            None if request.tool_of(skill).is_ok() => return self.call(session, &request, stop).await,
            None => &self.connectors().live_credentials(skill, Staleness::ByClock).await?.0,
        };
        self.catalog.check_record(skill)?;
        // The user may have disabled that tool for models, but a third party's POST stays out of a read-only connector.
        let (mut skill, mut attempt) = (skill.clone(), Attempt::begin(self, session, &request)?);
        skill.consent.connection = Some(Connection { disabled: Vec::new(), ..connection.clone() });
        let ran = call(&mut attempt, skill.with_enabled_tools(), Some(credentials), &mut std::pin::pin!(stop)).await;
        attempt.conclude(ran)
    }
}

/// `trial` holds the credentials of a connector that is not stored yet.
pub(crate) async fn call(
    attempt: &mut Attempt<'_>,
    skill: Record,
    trial: Option<&Credentials>,
    stop: Cancelled<'_>,
) -> Result<CallReport> {
    let (session, request, connectors) = (attempt.session, attempt.request, attempt.broker.connectors());
    // Internal tools are for the user's and the host's own calls.
    let mut skill = if trial.is_none() && session.mode.is_none() { skill.with_internal_tools() } else { skill };
    let mut job = job(&skill, request)?;
    if let ControlFlow::Break(unread) = attempt.attach(&mut job, stop).await? {
        return Ok(unread);
    }
    add_idempotency_keys(&mut skill, &job);
    let skill = std::sync::Arc::new(skill);
    let SkillKind::Connector(definition, source) = skill.kind() else { unreachable!("only a connector has a job") };
    let runner = ComponentCall { source, tool: "run", arguments: &json!({"job": job}) };
    let is_stored = trial.is_none() && session.state.stand_in.is_none();
    let (mut credentials, hosts) = match trial {
        Some(credentials) => (credentials.clone(), skill.token_hosts()?),
        None if is_stored => connectors.live_credentials(&skill, Staleness::ByClock).await?,
        None => Default::default(),
    };
    if is_stored {
        check_hosts(&skill, &job, &hosts, &credentials)?;
    }
    let mut run = async |credentials: &Credentials| {
        attempt.secrets = secrets(&skill, credentials, &hosts);
        let report = attempt.run(&skill, &runner, stop).await;
        if !(definition.public && skill.is_bundled()) {
            session.read_private_data();
        }
        report
    };
    let mut report = run(&credentials).await?;

    // A service can drop a token before its time.
    if let Some(token) =
        credentials.token.as_ref().filter(|_| is_stored && credentials.renewal.is_some() && is_expired(&report))
    {
        credentials = connectors.live_credentials(&skill, Staleness::Refused(token)).await?.0;
        if skill.all_routes(&request.tool).only_read() {
            let earlier = report.effects;
            report = run(&credentials).await?;
            report.effects.splice(..0, earlier);
        } else {
            return Ok(advised(report, "the token has now been renewed; this write was not sent again"));
        }
    }
    if is_expired(&report) && is_stored {
        return Ok(advised(report, &format!("to give it a new one: {}", command_to_renew(&skill, &credentials))));
    }
    report.result.iter_mut().flatten().for_each(unquote);
    match job.definition.tools[&job.tool].returns {
        Returns::File => attempt.save(&job, report, stop).await,
        _ => Ok(report),
    }
}

/// A bundled connector can gain a host in a new release, and its stored token does not follow by itself.
fn check_hosts(skill: &Record, job: &Job, hosts: &[Authority], credentials: &Credentials) -> Result<()> {
    let has_other_base = job.definition.tools.values().any(|tool| tool.base.is_some());
    match skill
        .token_hosts()?
        .into_iter()
        .find(|host| has_other_base && credentials.token.is_some() && !hosts.contains(host))
    {
        Some(host) => Err(Error::NotOffered(format!(
            "the tool `{}` needs {host}, for which {} was not set up\n  to set it up again: {}",
            job.tool,
            skill.name,
            command_to_renew(skill, credentials)
        ))),
        None => Ok(()),
    }
}

fn job(skill: &Record, request: &CallRequest) -> Result<Job> {
    let ((definition, connection), name) = (skill.connection()?, &skill.name);
    let tool = definition.tools.get(&request.tool);
    if tool.is_some_and(|tool| !tool.internal) && skill.tools.iter().all(|tool| tool.name != request.tool) {
        let (why, flag) = match skill.disabled_as(&request.tool) {
            Some(disabled) => ("is disabled".to_owned(), format!("--enable {disabled}")),
            None => (format!("writes, and {name} is read-only"), "--read-write".to_owned()),
        };
        return Err(Error::NotOffered(format!(
            "the tool `{}` {why}\n  to allow it: skillcell connector add {name} --keep-token {flag}",
            request.tool
        )));
    }
    request.tool_of(skill)?;
    let arguments = tool.zip(request.arguments.as_object()).map(|(tool, given)| definition.arguments(tool, given));
    Ok(Job {
        arguments: arguments.transpose().map_err(Error::wrong_arguments)?.unwrap_or_default(),
        definition: definition.for_tool(&request.tool),
        base_url: connection.base_url.clone(),
        tool: request.tool.clone(),
    })
}

/// Gives each of the call's `once` requests its key, as a fixed header that the guest cannot change.
///
/// The key follows from the call alone. So a repeat has the same one after a lost reply or a crash, in another
/// session, and on another machine, with nothing stored.
fn add_idempotency_keys(skill: &mut Record, job: &Job) {
    let Some((definition, idempotency)) = skill.connector.as_mut().zip(job.definition.idempotency.as_ref()) else {
        return;
    };
    for (name, tool) in definition.tools.iter_mut().filter(|(_, tool)| tool.once) {
        let mut arguments = job.arguments.clone();
        if !tool.identified_by.is_empty() {
            arguments.retain(|name, _| name == OCCURRENCE || tool.identified_by.contains(name));
        }
        let mut call = json!([job.base_url, job.tool, name, arguments]);
        call.sort_all_objects();
        let key = format!("skillcell-{}", sha256(call.to_string().as_bytes()));
        tool.headers.insert(idempotency.header.to_ascii_lowercase(), key);
    }
}

fn secrets(skill: &Record, credentials: &Credentials, hosts: &[Authority]) -> Secrets {
    let is_in_path = skill.connector.as_ref().is_some_and(|definition| matches!(definition.auth.send, Send::Path(_)));
    Secrets::new(credentials.bindings(hosts, if is_in_path { &[UrlPart::Path] } else { &[] }))
}

fn is_expired(report: &CallReport) -> bool {
    matches!(&report.result, Err(Failure::Failed(words)) if words.starts_with(EXPIRED))
}

fn advised(mut report: CallReport, advice: &str) -> CallReport {
    if let Err(Failure::Failed(words)) = &mut report.result {
        *words += &format!("\n  {advice}");
    }
    report
}

/// The component's one tool returns JSON, so text comes as a JSON string.
fn unquote(content: &mut Content) {
    if let Content::Json(json) = content
        && json.starts_with('"')
        && let Ok(Value::String(text)) = serde_json::from_str(json)
    {
        *content = Content::Text(text);
    }
}

//! An MCP server on another machine. Nothing can be known of what its tools do there, so each call is one external effect,
//! which names the tool.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use serde_json::Value;
use skillcell_connectors::{Staleness, command_to_renew};
use skillcell_engine::{Call, Content, Failure, Finished, Pending, Watch};
use skillcell_library::Record;
use skillcell_mcp_client::{Client, Opening, Refusal, Remote};
use skillcell_policy::{Effect, Secrets};
use url::Url;

use super::{Slot, check_tools, survives};
use crate::attempt::Attempt;
use crate::runner::{Cancelled, Runner};
use crate::{Broker, CallReport, Result};

pub(crate) struct RemoteServer {
    client: Client,
    way: Remote,
    /// The digest of the version whose tools it was checked against.
    digest: String,
}

pub(super) async fn call(
    attempt: &mut Attempt<'_>,
    skill: &Arc<Record>,
    url: &Url,
    stop: Cancelled<'_>,
) -> Result<CallReport> {
    let Attempt { broker, session, request, .. } = *attempt;
    let (mut credentials, hosts) = broker.connectors().live_credentials(skill, Staleness::ByClock).await?;
    let (slot, is_allowed, is_unauthorised) =
        (session.servers.remote.of(skill), AtomicBool::new(false), AtomicBool::new(false));
    let runner =
        RemoteCall { slot, url, tool: &request.tool, arguments: &request.arguments, is_allowed, is_unauthorised };
    attempt.secrets = Secrets::new(credentials.bindings(&hosts, &[]));
    let mut report = attempt.run(skill, &runner, stop).await?;
    // A server that refuses a token has done nothing, so the call is sent again with a new one.
    if let Some(token) = credentials
        .token
        .as_ref()
        .filter(|_| credentials.renewal.is_some() && runner.is_unauthorised.load(Ordering::Relaxed))
    {
        credentials = broker.connectors().live_credentials(skill, Staleness::Refused(token)).await?.0;
        attempt.secrets = Secrets::new(credentials.bindings(&hosts, &[]));
        report = attempt.run(skill, &runner, stop).await?;
    }
    if let (Err(Failure::Failed(words)), true) = (&mut report.result, runner.is_unauthorised.load(Ordering::Relaxed)) {
        *words += &format!("\n  to give it a new one: {}", command_to_renew(skill, &credentials));
    }
    session.read_private_data();
    Ok(report)
}

struct RemoteCall<'a> {
    slot: Slot<RemoteServer>,
    url: &'a Url,
    tool: &'a str,
    arguments: &'a Value,
    /// Whether the call has had its yes, which a second try with a new token need not ask for again.
    is_allowed: AtomicBool,
    is_unauthorised: AtomicBool,
}

#[async_trait]
impl Runner for RemoteCall<'_> {
    async fn run(&self, broker: &Broker, skill: &Record, call: Call, stop: Cancelled<'_>) -> Result<Finished> {
        let mut slot = tokio::select! {
            slot = self.slot.lock() => slot,
            () = &mut *stop => return Ok(Failure::Cancelled.into()),
        };
        let watch = Arc::new(Watch::new(call, &broker.sender));
        let mut server = slot.take().filter(|it| it.digest == skill.digest && !it.client.is_closed());
        let way = server.as_ref().map_or_else(|| Remote::new(self.url.clone()), |it| it.way.clone());
        let result = tokio::select! {
            result = self.serve(broker, skill, &watch, &way, &mut server) => result,
            failure = watch.stopped() => Err(failure),
            () = &mut *stop => Err(Failure::Cancelled),
        };
        way.set_call(None);
        self.is_unauthorised.store(way.take_is_unauthorised(), Ordering::Relaxed);
        *slot = server.filter(|_| survives(&result));
        Ok(Finished { result, logs: String::new() })
    }
}

impl RemoteCall<'_> {
    async fn serve(
        &self,
        broker: &Broker,
        skill: &Record,
        watch: &Arc<Watch>,
        way: &Remote,
        server: &mut Option<RemoteServer>,
    ) -> Result<Vec<Content>, Failure> {
        let (body, mut url) =
            (watch.grant.secrets().redactor().json(self.arguments.clone()).to_string(), self.url.clone());
        url.set_fragment(Some(self.tool));
        let effect = Effect::Request { method: "POST".to_owned(), url, body_bytes: body.len() as u64, search: false };
        let allowed = match watch.grant.check_request("POST", self.url, true) {
            Ok(()) if !self.is_allowed.load(Ordering::Relaxed) => {
                watch.hook.before(Pending { body: body.as_bytes(), ..watch.pending(&effect) }).await
            }
            checked => checked,
        };
        allowed.map_err(|denial| {
            watch.hook.denied(denial);
            Failure::Failed("it was not sent".to_owned())
        })?;
        self.is_allowed.store(true, Ordering::Relaxed);
        way.set_call(Some(watch.clone()));
        let mut checked = match server.take() {
            Some(server) if !server.client.has_changed_tools() => server,
            server => {
                let mut client = if let Some(server) = server { server.client } else { connect(way, watch).await? };
                check_tools(broker, skill, &mut client).await?;
                RemoteServer { client, way: way.clone(), digest: skill.digest.clone() }
            }
        };
        watch.hook.after(&effect);
        let result = checked.client.call(self.tool, self.arguments, &watch.grant).await;
        if checked.client.has_changed_tools() {
            let listed = check_tools(broker, skill, &mut checked.client).await;
            // The tool may have run, so a token that is refused only now must not have the call sent again.
            if way.take_is_unauthorised() {
                return result;
            }
            listed?;
        }
        *server = Some(checked);
        result
    }
}

/// `call` must be open on `way`.
pub(super) async fn connect(way: &Remote, call: &Watch) -> Result<Client, Failure> {
    let open = |opening| Client::over_http(way.clone(), call.grant.limits().output, opening);
    match open(Opening::Handshake).await {
        Err(Refusal { has_answered: true, .. }) => open(Opening::Discovery).await,
        opened => opened,
    }
    .map_err(|refusal| refusal.failure)
}

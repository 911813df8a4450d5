//! Runs the examples in a connector's definition, through the real install, sandbox and grant.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use skillcell_broker::{Broker, CallReport, CallRequest, Content, Error, SessionOptions, StandIn};
use skillcell_connectors::Connectors;
use skillcell_egress::Reply;
use skillcell_format::connector::{CURSOR, Definition, Example, ExampleExchange};
use skillcell_library::{Connection, Credentials, Record};
use skillcell_policy::Effect;
use url::{Url, form_urlencoded};

/// What came of one example.
#[derive(Debug, Serialize)]
pub struct Tried {
    /// The tool whose example it is.
    pub tool: String,
    /// The first thing that was not as it says.
    pub problem: Option<String>,
    /// What the host would have sent.
    pub requests: Vec<Sent>,
}

/// A request, less its headers.
#[derive(Clone, Debug, Serialize)]
pub struct Sent {
    method: String,
    url: Url,
    body: String,
}

/// Gives an example's replies in order.
struct Script {
    exchanges: Vec<ExampleExchange>,
    sent: Mutex<Vec<Sent>>,
}

impl StandIn for Script {
    fn reply(&self, request: &Effect, body: &[u8]) -> Reply {
        let mut sent = self.sent.lock();
        let missing = ExampleExchange { status: Some(501), ..Default::default() };
        let ExampleExchange { status, headers, reply, .. } = self.exchanges.get(sent.len()).cloned().unwrap_or(missing);
        if let Effect::Request { method, url, .. } = request {
            sent.push(Sent {
                method: method.clone(),
                url: url.clone(),
                body: String::from_utf8_lossy(body).into_owned(),
            });
        }
        Reply { status: status.unwrap_or(200), headers: headers.into_iter().collect(), body: reply.into() }
    }

    fn looked_at(&self, _: &std::path::Path) {}
}

/// Runs every example of `definition`, which is that of `skill`. A tool with none has a problem too.
pub async fn run(broker: &Broker, skill: Record, definition: &Definition) -> Result<Vec<Tried>, Error> {
    let connection = Connection {
        service: skill.name.clone(),
        base_url: definition.base_url.clone(),
        user: definition.auth.user.as_ref().map(|_| "user".to_owned()),
        client_id: None,
        read_only: false,
        disabled: Vec::new(),
        trusts_searches: true,
    };
    let skill = Connectors::draft(skill, connection, &[])?;
    broker.connectors().add(&skill, &Credentials::default())?;

    let mut tried = Vec::new();
    for (name, tool) in &definition.tools {
        let without = Tried { tool: name.clone(), problem: Some("it has no example".to_owned()), requests: Vec::new() };
        tried.extend(tool.examples.is_empty().then_some(without));
        for example in &tool.examples {
            let workspace = tempfile::tempdir().map_err(skillcell_library::Error::at(&std::env::temp_dir()))?;
            for (name, text) in &example.files {
                // A definition is a stranger's text, so only the last part of a name is used.
                let path = workspace.path().join(std::path::Path::new(name).file_name().unwrap_or_default());
                std::fs::write(&path, text).map_err(skillcell_library::Error::at(&path))?;
            }
            let script = Arc::new(Script { exchanges: example.exchanges.clone(), sent: Mutex::default() });
            let request = CallRequest::new(skill.name.clone(), name, example.arguments.clone().into());
            let options = SessionOptions { stand_in: Some(script.clone()), ..SessionOptions::default() };
            let report =
                broker.call(&broker.session(workspace.path(), options)?, &request, std::future::pending()).await;
            let requests = script.sent.lock().clone();
            let problem = judge_requests(definition, example, &requests).or_else(|| judge_result(example, report));
            let problem =
                problem.or_else(|| Some(format!("it never sent {}", example.exchanges.get(requests.len())?.request)));
            tried.push(Tried { tool: name.clone(), problem, requests });
        }
    }
    Ok(tried)
}

fn judge_requests(definition: &Definition, example: &Example, sent: &[Sent]) -> Option<String> {
    let pairs = |text: &str| {
        let mut pairs: Vec<_> = form_urlencoded::parse(text.as_bytes()).into_owned().collect();
        pairs.sort_by(|first, second| first.0.cmp(&second.0));
        pairs
    };
    let judge = |(number, Sent { method, url, body }): (usize, &Sent)| {
        let Some(ExampleExchange { request, body: wanted, .. }) = example.exchanges.get(number) else {
            return Some(format!("no exchange is there for {method} {url}"));
        };
        let (own_method, target) = request.split_once(' ').unwrap_or((request, ""));
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let is_below = |base: &Url| {
            base.origin() == url.origin()
                && url.path().trim_end_matches('/')
                    == format!("{}{path}", base.path().trim_end_matches('/')).trim_end_matches('/')
        };
        let is_there = definition.all_bases(&definition.base_url).iter().any(is_below);
        if own_method != method || !is_there || pairs(query) != pairs(url.query().unwrap_or_default()) {
            return Some(format!("it sent {method} {url}, and not {request}"));
        }
        let is_same = match [body, wanted].map(|text| serde_json::from_str::<Value>(text).ok()) {
            [Some(sent), Some(wanted)] => sent == wanted || (sent["query"].is_string() && sent["variables"] == wanted),
            [Some(sent), None] => wanted.is_empty() && sent["variables"].as_object().is_some_and(|all| all.is_empty()),
            _ => pairs(body) == pairs(wanted) || parts(body).is_some_and(|parts| parts == wanted.trim()),
        };
        (!is_same).then(|| format!("it sent the body {body}, and not {wanted}"))
    };
    sent.iter().enumerate().find_map(judge)
}

/// A multipart body as an example has it: a line for each part, with its name, any file's name, and its content.
fn parts(body: &str) -> Option<String> {
    let boundary = body.lines().next().filter(|first| first.starts_with("--"))?;
    let line = |part: &str| {
        let (head, content) = part.split_once("\r\n\r\n")?;
        let names: Vec<_> = head.split('"').skip(1).step_by(2).collect();
        Some(format!("{}: {}", names.join(" "), content.strip_suffix("\r\n")?))
    };
    Some(body.split(boundary).filter_map(line).collect::<Vec<_>>().join("\n"))
}

fn judge_result(example: &Example, report: Result<CallReport, Error>) -> Option<String> {
    let result = report.map_err(|error| error.to_string()).and_then(|report| {
        let denials: String = report.denials.iter().map(|denial| format!("\n{denial}")).collect();
        report.result.map_err(|failure| format!("{failure}{denials}"))
    });
    match (result.as_deref(), &example.result, &example.error) {
        (_, Some(_), Some(_)) | (_, None, None) => Some("an example has either `result` or `error`".to_owned()),
        (Err(error), _, Some(words)) if error.contains(words) => None,
        (Err(error), ..) => Some(format!("it failed with: {error}")),
        (Ok([Content::Text(text)]), Some(wanted), _) => {
            (text != wanted).then(|| format!("it returned {text:?}, and not {wanted:?}"))
        }
        (Ok([Content::Json(json)]), Some(wanted), _) => {
            let mut found: Value = serde_json::from_str(json).unwrap_or_default();
            found.as_object_mut().filter(|fields| fields.contains_key("more")).map(|fields| fields.remove(CURSOR));
            (serde_json::from_str::<Value>(wanted).ok() != Some(found))
                .then(|| format!("it returned {json}, and not {wanted}"))
        }
        (Ok(contents), ..) => Some(format!("it returned {contents:?}")),
    }
}

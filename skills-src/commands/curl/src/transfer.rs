//! Sends a request, with curl's rules for redirects and retries.

use std::time::{Duration, Instant};

use skillcell_sdk::http::{self, Response};

use super::Failure;
use super::options::Options;
use super::request::Request;

const MAX_REDIRECTS: u32 = 50;
const TIMED_OUT: i32 = 28;

/// Every response on the way, and why it stopped short, if it did.
#[derive(Default)]
pub struct Transfer {
    pub responses: Vec<Response>,
    pub failure: Option<Failure>,
}

pub async fn run(request: &Request, options: &Options) -> Transfer {
    let start = Instant::now();
    let mut backoff = Duration::from_secs(1);
    for _ in 0..options.retries {
        let transfer = attempt(request.clone(), options);
        if !is_transient(&transfer, options) || options.retry_max_time.is_some_and(|most| start.elapsed() >= most) {
            return transfer;
        }
        let asked = transfer.responses.last().and_then(|response| response.header("retry-after")?.parse::<u16>().ok());
        let asked = Duration::from_secs(asked.unwrap_or_default().into());
        tokio::time::sleep(options.retry_delay.unwrap_or(backoff).max(asked)).await;
        backoff = (backoff * 2).min(Duration::from_secs(600));
    }
    attempt(request.clone(), options)
}

fn is_transient(transfer: &Transfer, options: &Options) -> bool {
    match &transfer.failure {
        Some(_) if options.has("retry-all-errors") => true,
        Some(failure) if failure.code != Failure::HTTP => {
            failure.code == TIMED_OUT || (failure.code == 7 && options.has("retry-connrefused"))
        }
        _ => transfer.responses.last().is_some_and(|response| matches!(response.status, 408 | 429 | 500 | 502..=504)),
    }
}

fn attempt(request: Request, options: &Options) -> Transfer {
    let mut responses = Vec::new();
    let failure = follow(request, options, &mut responses).err();
    Transfer { responses, failure }
}

fn follow(mut request: Request, options: &Options, responses: &mut Vec<Response>) -> Result<(), Failure> {
    let start = Instant::now();
    let most = options.max_redirects.unwrap_or(MAX_REDIRECTS);
    for _ in 0..=most {
        let response = send(&request, options.max_time.map(|limit| limit.saturating_sub(start.elapsed())))?;
        let (status, location) = (response.status, response.header("location").map(|to| request.url.join(to)));
        responses.push(response);
        if status >= 400 && (options.has("fail") || options.has("fail-with-body")) {
            return Err(Failure::new(Failure::HTTP, format!("The requested URL returned error: {status}")));
        }
        let (300..400, Some(next), true) = (status, location, options.has("location")) else { return Ok(()) };
        let next = next.map_err(|error| Failure::new(3, format!("URL rejected: {error}")))?;
        if next.origin() != request.url.origin() {
            // Any other header may be a credential.
            let harmless = ["accept", "accept-language", "content-type", "range", "user-agent"];
            request.headers.retain(|(name, _)| harmless.contains(&name.as_str()));
        }
        if (status == 303 && request.method != "HEAD") || (status < 303 && request.method == "POST") {
            request.method = options.method.clone().unwrap_or("GET".to_owned());
            request.body.clear();
            request.headers.retain(|(name, _)| !name.starts_with("content-"));
        }
        request.url = next;
    }
    Err(Failure::new(47, format!("Maximum ({most}) redirects followed")))
}

fn send(request: &Request, limit: Option<Duration>) -> Result<Response, Failure> {
    let mut outgoing = http::request(&request.method, request.url.as_str()).follow_redirects(false);
    for (name, value) in &request.headers {
        outgoing = outgoing.header(name, value);
    }
    if !request.body.is_empty() || matches!(request.method.as_str(), "POST" | "PUT" | "PATCH") {
        outgoing = outgoing.header("content-length", &request.body.len().to_string());
    }
    if let Some(limit) = limit {
        outgoing = outgoing.timeout(limit);
    }
    outgoing.body(request.body.clone()).send().map_err(|error| {
        // The SDK's errors are text: the request, and then the cause.
        let (text, host) = (error.to_string(), request.url.host_str().unwrap_or_default());
        let cause = text.split_once(": ").map_or(text.as_str(), |(_, cause)| cause);
        let says = |words: &[&str]| words.iter().any(|word| cause.contains(word));
        match () {
            () if says(&["timed out", "Timeout"]) => Failure::new(TIMED_OUT, "Operation timed out"),
            () if says(&["host name was not found"]) => Failure::new(6, format!("Could not resolve host: {host}")),
            () if says(&["broke off"]) => Failure::new(56, cause),
            () if says(&["malformed"]) => Failure::new(43, cause),
            () if says(&["certificate", "Certificate"]) => Failure::new(60, cause),
            () => Failure::new(7, format!("Failed to connect to {host}: {cause}")),
        }
    })
}

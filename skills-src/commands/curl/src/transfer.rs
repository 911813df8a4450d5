//! Sends a request, with curl's rules for redirects and retries.

use std::thread::sleep;
use std::time::{Duration, Instant};

use program::Failure;

use crate::body::Body;
use crate::http::{self, CANNOT_CONNECT, Download, Head, TIMED_OUT, Timeouts};
use crate::options::Options;
use crate::request::Request;

/// The exit code for a status of 400 or above, under `--fail`.
pub const HTTP_ERROR: u8 = 22;
const MAX_REDIRECTS: u32 = 50;

/// Every response on the way, and why it stopped short, if it did.
#[derive(Default)]
pub struct Transfer {
    pub heads: Vec<Head>,
    /// The last response's body, which is still to be read.
    pub download: Option<Download>,
    /// How many bytes of that body have been read.
    pub received: u64,
    pub failure: Option<Failure>,
}

pub fn run(request: &Request, options: &Options) -> Transfer {
    let start = Instant::now();
    let mut backoff = Duration::from_secs(1);
    for _ in 0..options.retries {
        let transfer = attempt(request.clone(), options);
        if !is_transient(&transfer, options) || options.retry_max_time.is_some_and(|most| start.elapsed() >= most) {
            return transfer;
        }
        let asked = transfer.heads.last().and_then(|head| head.header("retry-after")?.parse::<u16>().ok());
        drop(transfer);
        sleep(options.retry_delay.unwrap_or(backoff).max(Duration::from_secs(asked.unwrap_or_default().into())));
        backoff = (backoff * 2).min(Duration::from_secs(600));
    }
    attempt(request.clone(), options)
}

fn is_transient(transfer: &Transfer, options: &Options) -> bool {
    match &transfer.failure {
        Some(_) if options.has("retry-all-errors") => true,
        Some(failure) if failure.code != HTTP_ERROR => {
            failure.code == TIMED_OUT || (failure.code == CANNOT_CONNECT && options.has("retry-connrefused"))
        }
        _ if options.is_wget => false,
        _ => transfer.heads.last().is_some_and(|head| matches!(head.status, 408 | 429 | 500 | 502..=504)),
    }
}

fn attempt(request: Request, options: &Options) -> Transfer {
    let mut transfer = Transfer::default();
    transfer.failure = follow(request, options, &mut transfer).err();
    transfer
}

fn follow(mut request: Request, options: &Options, transfer: &mut Transfer) -> Result<(), Failure> {
    let deadline = options.max_time.and_then(|limit| Instant::now().checked_add(limit));
    let most = options.max_redirects.unwrap_or(MAX_REDIRECTS);
    for redirects in 0..=most {
        let scheme = request.url.scheme();
        if !matches!(scheme, "http" | "https") {
            return Err(Failure::unavailable(format_args!("protocol {scheme}")));
        }
        if options.forbidden_schemes.contains(&scheme)
            || (redirects > 0 && options.forbidden_redirects.contains(&scheme))
        {
            return Err(Failure::new(1, format!("Protocol \"{scheme}\" is disabled")));
        }
        let (head, download) = http::send(&request, Timeouts { deadline, ..options.timeouts })?;
        let (status, location) = (head.status, head.header("location").map(|to| request.url.join(to)));
        transfer.heads.push(head);
        if status >= 400 && (options.has("fail") || options.has("fail-with-body")) {
            transfer.download = options.has("fail-with-body").then_some(download);
            return Err(Failure::new(HTTP_ERROR, format!("The requested URL returned error: {status}")));
        }
        let (300..400, Some(next), true) = (status, location, options.has("location")) else {
            transfer.download = Some(download);
            return Ok(());
        };
        let next = next.map_err(|error| Failure::new(3, format!("URL rejected: {error}")))?;
        if next.origin() != request.url.origin() {
            // Any other header may be a credential.
            let harmless = ["accept", "accept-language", "content-type", "range", "user-agent"];
            request.headers.retain(|(name, _)| harmless.contains(&name.as_str()));
        }
        // curl goes by the kind of body, and keeps a method that `--request` gave. wget goes by the method.
        let posts =
            request.method == "POST" || (!options.is_wget && request.body.size() > 0 && options.upload.is_none());
        let drops_body = (status == 303 && request.method != "HEAD") || (status < 303 && posts);
        if drops_body && !options.has(&format!("post{status}")) {
            request.method = options.method.clone().filter(|_| !options.is_wget).unwrap_or("GET".to_owned());
            request.body = Body::default();
            request.headers.retain(|(name, _)| !name.starts_with("content-"));
        }
        request.url = next;
    }
    Err(Failure::new(47, format!("Maximum ({most}) redirects followed")))
}

//! Tells a failure from a success, and puts it in words.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use skillcell_connector::{Definition, EXPIRED, LIMITED_FOR, Reset, Tool};
use skillcell_sdk::http::Response;
use skillcell_sdk::serde_json::Value;

use crate::pick::{cut, find, texts};
use crate::send::Reply;

pub(crate) struct Failure {
    pub(crate) words: String,
    /// Whether the same request may succeed later.
    pub(crate) is_passing: bool,
    /// How long the service said to wait.
    pub(crate) wait: Option<Duration>,
}

pub(crate) fn of(definition: &Definition, tool: &Tool, Reply { response, json, .. }: &Reply) -> Option<Failure> {
    let (errors, status) = (&definition.errors, response.status);
    let is_refused =
        errors.ok.as_ref().is_some_and(|ok| json.is_object() && find(json, &ok.at).is_some_and(|is| is != ok.is));
    let has_errors = tool.graphql.is_some() && find(json, "errors").is_some();
    // Such a service answers as it would to a stranger, with an empty list or a 404.
    if let Some((name, value)) = errors.expired_headers.find(&response.headers) {
        let words = format!("{EXPIRED}, revoked or wrong: {} answered {status} with {name}: {value}", definition.title);
        return Some(Failure { words, is_passing: false, wait: None });
    }
    if (200..300).contains(&status) && !is_refused && !has_errors {
        return None;
    }

    let paths = errors.message.iter().map(String::as_str).chain(has_errors.then_some("errors.message"));
    let mut said: Vec<_> = paths.filter_map(|path| find(json, path)).flat_map(|found| texts(&found)).collect();
    said.dedup();
    let body = response.text();
    let said = match response.header("location") {
        Some(location) if (300..400).contains(&status) => format!("it has moved to {location}"),
        _ if said.is_empty() => cut(body.trim(), 300),
        _ => cut(&said.join("; "), 2000),
    };
    // Partial GraphQL data is the user's, and could hold any of the words.
    let evidence = if has_errors { json["errors"].to_string() } else { body };
    let says = |words: &[String]| words.iter().any(|word| evidence.contains(word));
    let is_limited = status == 429 || says(&errors.limited);
    let wait = wait(response.header("retry-after"), errors.retry_after.as_ref().and_then(|path| find(json, path)));
    let wait = wait.or_else(|| Some(until_reset(errors.reset.as_ref().filter(|_| is_limited)?, response)));
    let cause = match status {
        _ if is_limited => match wait {
            Some(wait) => format!("{LIMITED_FOR}{} s more: ", wait.as_secs_f64().ceil()),
            None => "rate limit: ".to_owned(),
        },
        _ if says(&errors.scope) => "scope missing: ".to_owned(),
        _ if says(&errors.expired) || status == 401 => format!("{EXPIRED}, revoked or wrong: "),
        403 => "scope missing, or no access: ".to_owned(),
        _ => String::new(),
    };
    let status_words = if (200..300).contains(&status) { "with an error".to_owned() } else { status.to_string() };
    let said = if said.is_empty() { said } else { format!(": {said}") };
    let words = format!("{cause}{} answered {status_words}{said}", definition.title);
    Some(Failure { words, is_passing: is_limited || matches!(status, 502..=504), wait })
}

fn until_reset(reset: &Reset, response: &Response) -> Duration {
    let end = reset.when.find(&response.headers).and_then(|_| response.header(&reset.header)?.trim().parse().ok());
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    // One second more, since the time is rounded down.
    Duration::from_secs(end.map_or(reset.otherwise, |end: u64| end.saturating_sub(now).saturating_add(1)))
}

/// `Retry-After` is seconds or a date.
fn wait(header: Option<&str>, in_body: Option<Value>) -> Option<Duration> {
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until =
        |text| Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    header.and_then(|text| seconds(text).or_else(|| until(text))).or_else(|| seconds(texts(&in_body?).first()?))
}

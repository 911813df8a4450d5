//! Turns curl's options into a request.

use base64::prelude::{BASE64_STANDARD, Engine};
use program::Failure;
use url::{Position, Url};

use crate::body::{self, Body, base_name};
use crate::options::Options;

/// These headers concern only the connection, which is the host's. It refuses a request that has them.
const CONNECTION_HEADERS: [&str; 7] =
    ["connection", "content-length", "expect", "keep-alive", "proxy-connection", "te", "transfer-encoding"];

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: Body,
}

pub fn build(options: &Options, address: &str) -> Result<Request, Failure> {
    let mut url = parse(address)?;
    let mut headers = vec![("user-agent", options.agent.clone()), ("accept", "*/*".to_owned())];
    if let Some(user) = credentials(options, &mut url) {
        headers.push(("authorization", format!("Basic {}", BASE64_STANDARD.encode(user))));
    }
    if !options.cookies.is_empty() {
        headers.push(("cookie", options.cookies.join(";")));
    }
    let (mut method, mut body) = ("GET", Body::default());
    let data = body::join(&options.data)?;
    if options.has("get") && !options.data.is_empty() {
        add_query(&mut url, &data)?;
    } else if !options.data.is_empty() {
        let is_json = options.data.iter().any(|piece| piece.option == "json");
        let media_type = if is_json { "application/json" } else { "application/x-www-form-urlencoded" };
        if is_json {
            headers[1].1 = media_type.to_owned();
        }
        headers.push(("content-type", media_type.to_owned()));
        method = "POST";
        body.add(data);
    } else if !options.form.is_empty() {
        let boundary = format!("{:-<24}{:016x}", "", wasip2::random::random::get_random_u64());
        (method, body) = ("POST", body::multipart(&options.form, &boundary)?);
        headers.push(("content-type", format!("multipart/form-data; boundary={boundary}")));
    } else if let Some(file) = &options.upload {
        if url.path().ends_with('/') && file != "-" {
            url.set_path(&format!("{}{}", url.path(), base_name(file)));
        }
        method = "PUT";
        body.add_file(file)?;
    }
    add_query(&mut url, &body::join(&options.query)?)?;

    let method = options.method.as_deref().unwrap_or(if options.has("head") { "HEAD" } else { method });
    let headers = merge(headers, &options.headers, &url)?;
    Ok(Request { method: method.to_owned(), url, headers, body })
}

pub fn parse(address: &str) -> Result<Url, Failure> {
    let has_scheme = address.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphanumeric));
    let url = if has_scheme { Url::parse(address) } else { Url::parse(&format!("http://{address}")) };
    url.map_err(|error| Failure::new(3, format!("URL rejected: {error}")))
}

/// Undoes the `%XX` escapes of a part of a URL.
pub fn unescape(text: &str) -> String {
    let escaped = text.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    url::form_urlencoded::parse(escaped.as_bytes()).map(|(decoded, _)| decoded).collect()
}

/// The host refuses a user and password in a URL, so they move to a header.
fn credentials(options: &Options, url: &mut Url) -> Option<String> {
    let written = unescape(&format!("{}:{}", url.username(), url.password().unwrap_or_default()));
    url.set_username("").and(url.set_password(None)).ok()?;
    let given = options.user.clone().map(|user| if user.contains(':') { user } else { user + ":" });
    given.or((written != ":").then_some(written))
}

/// A given header replaces curl's own of that name; `Name:` only removes it, and `Name;` sends it empty.
fn merge(mut own: Vec<(&str, String)>, given: &[String], url: &Url) -> Result<Vec<(String, String)>, Failure> {
    let mut headers = Vec::new();
    for header in given {
        let lines = match header.strip_prefix('@') {
            Some(file) => body::text(&body::read(file)?)?.to_owned(),
            None => header.clone(),
        };
        for line in lines.lines() {
            let Some((name, value)) = line.split_once([':', ';']) else { continue };
            let (name, mut value) = (name.trim().to_ascii_lowercase(), value.trim().to_owned());
            if let Some((_, replaced)) = own.extract_if(.., |header| header.0 == name).next()
                && value == "multipart/form-data"
                && replaced.starts_with(&value)
            {
                value = replaced;
            }
            if name == "host" && value != url[Position::BeforeHost..Position::AfterPort] {
                return Err(Failure::unavailable("a Host header that differs from the URL"));
            }
            if (!value.is_empty() || line.ends_with(';')) && name != "host" && !CONNECTION_HEADERS.contains(&&*name) {
                headers.push((name, value));
            }
        }
    }
    Ok(own.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(headers).collect())
}

fn add_query(url: &mut Url, added: &[u8]) -> Result<(), Failure> {
    if !added.is_empty() {
        let before = url.query().filter(|query| !query.is_empty()).map(|query| format!("{query}&"));
        url.set_query(Some(&(before.unwrap_or_default() + body::text(added)?)));
    }
    Ok(())
}

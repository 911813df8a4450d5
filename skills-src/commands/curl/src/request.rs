//! Turns curl's options into a request.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use bashkit::BuiltinContext;
use url::Url;

use super::options::{Options, Piece};
use super::{Failure, read};
use crate::{base_name, unavailable};

/// The host sets these itself, and refuses a request that has them.
const HOSTS_OWN: [&str; 9] = [
    "host",
    "connection",
    "keep-alive",
    "transfer-encoding",
    "upgrade",
    "te",
    "http2-settings",
    "content-length",
    "expect",
];

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

pub async fn build(context: &BuiltinContext<'_>, options: &Options, address: &str) -> Result<Request, Failure> {
    let mut url = parse(address)?;
    let mut headers = vec![("user-agent", format!("curl/{}", super::VERSION)), ("accept", "*/*".to_owned())];
    if let Some(user) = credentials(options, &mut url) {
        headers.push(("authorization", format!("Basic {}", BASE64_STANDARD.encode(user))));
    }
    let (mut method, mut body) = ("GET", Vec::new());
    let data = join(context, &options.data).await?;
    if options.has("get") {
        add_query(&mut url, &data);
    } else if options.data.iter().any(|piece| piece.option == "json") {
        headers[1].1 = "application/json".to_owned();
        headers.push(("content-type", "application/json".to_owned()));
        (method, body) = ("POST", data);
    } else if !options.data.is_empty() {
        headers.push(("content-type", "application/x-www-form-urlencoded".to_owned()));
        (method, body) = ("POST", data);
    } else if !options.form.is_empty() {
        let boundary = format!("{:-<24}{:016x}", "", wasip2::random::random::get_random_u64());
        (method, body) = ("POST", multipart(context, &options.form, &boundary).await?);
        headers.push(("content-type", format!("multipart/form-data; boundary={boundary}")));
    } else if let Some(file) = &options.upload {
        if url.path().ends_with('/') {
            url.set_path(&format!("{}{}", url.path(), base_name(file)));
        }
        (method, body) = ("PUT", read(context, file).await?);
    }
    add_query(&mut url, &join(context, &options.query).await?);

    let method = options.method.as_deref().unwrap_or(if options.has("head") { "HEAD" } else { method });
    Ok(Request { method: method.to_owned(), url, headers: merge(context, headers, &options.headers).await?, body })
}

fn parse(address: &str) -> Result<Url, Failure> {
    let has_scheme = address.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphanumeric));
    let url = if has_scheme { Url::parse(address) } else { Url::parse(&format!("http://{address}")) };
    let url = url.map_err(|error| Failure::new(3, format!("URL rejected: {error}")))?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        other => Err(Failure::new(1, unavailable(&format!("protocol {other}")))),
    }
}

/// The host refuses a user and password in a URL, so they move to a header.
fn credentials(options: &Options, url: &mut Url) -> Option<String> {
    let written = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    url.set_username("").and(url.set_password(None)).ok()?;
    let escaped = written.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    let decoded = url::form_urlencoded::parse(escaped.as_bytes()).next()?.0.into_owned();
    let given = options.user.clone().map(|user| if user.contains(':') { user } else { user + ":" });
    given.or((decoded != ":").then_some(decoded))
}

/// A given header replaces curl's own of that name; `Name:` only removes it, and `Name;` sends it empty.
async fn merge(
    context: &BuiltinContext<'_>,
    mut own: Vec<(&str, String)>,
    given: &[String],
) -> Result<Vec<(String, String)>, Failure> {
    let mut headers = Vec::new();
    for header in given {
        let lines = match header.strip_prefix('@') {
            Some(file) => String::from_utf8_lossy(&read(context, file).await?).into_owned(),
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
            if (!value.is_empty() || line.ends_with(';')) && !HOSTS_OWN.contains(&&*name) && !name.starts_with("proxy-")
            {
                headers.push((name, value));
            }
        }
    }
    Ok(own.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(headers).collect())
}

fn add_query(url: &mut Url, added: &[u8]) {
    if !added.is_empty() {
        let before = url.query().filter(|query| !query.is_empty()).map(|query| format!("{query}&"));
        url.set_query(Some(&(before.unwrap_or_default() + &String::from_utf8_lossy(added))));
    }
}

async fn join(context: &BuiltinContext<'_>, pieces: &[Piece]) -> Result<Vec<u8>, Failure> {
    let mut joined = Vec::new();
    for Piece { option, value } in pieces {
        if !joined.is_empty() && option != "json" {
            joined.push(b'&');
        }
        joined.extend(match (option.as_str(), value.strip_prefix('@')) {
            ("data-urlencode" | "url-query", _) => encode(context, value).await?.into_bytes(),
            ("data-raw", _) | (_, None) => value.clone().into_bytes(),
            ("data-binary" | "json", Some(file)) => read(context, file).await?,
            (_, Some(file)) => read(context, file).await?.into_iter().filter(|byte| !b"\r\n".contains(byte)).collect(),
        });
    }
    Ok(joined)
}

/// Takes `content`, `name=content` or `name@file`.
async fn encode(context: &BuiltinContext<'_>, piece: &str) -> Result<String, Failure> {
    let (name, content) = match (piece.split_once('='), piece.split_once('@')) {
        (Some((name, content)), _) => (name, content.into()),
        (None, Some((name, file))) => (name, read(context, file).await?),
        (None, None) => ("", piece.into()),
    };
    let mut encoded = if name.is_empty() { String::new() } else { format!("{name}=") };
    for byte in content {
        match byte {
            b' ' => encoded.push('+'),
            _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => encoded.push(byte.into()),
            _ => write!(encoded, "%{byte:02X}").expect("a string takes any write"),
        }
    }
    Ok(encoded)
}

async fn multipart(context: &BuiltinContext<'_>, fields: &[Piece], boundary: &str) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    for Piece { option, value } in fields {
        let (name, value) = value.split_once('=').ok_or_else(|| Failure::usage("option -F: is badly used here"))?;
        let attribute = |key: &str| Some(value.split_once(key)?.1.split(';').next()?.trim_matches('"'));
        let (mut file_name, mut media_type) = (attribute(";filename="), attribute(";type="));
        let end = [";type=", ";filename="].iter().filter_map(|key| value.find(key)).min().unwrap_or(value.len());
        let content = if option == "form-string" {
            (file_name, media_type) = (None, None);
            value.into()
        } else if let Some(file) = value[..end].strip_prefix(['@', '<']) {
            let file = file.trim_matches('"');
            if value.starts_with('@') {
                file_name = file_name.or(Some(base_name(file)));
                media_type = media_type.or(file_name.map(media_type_of));
            }
            read(context, file).await?
        } else {
            let text = &value[..end];
            let quoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
            quoted.map_or_else(|| text.to_owned(), |text| text.replace("\\\"", "\"")).into_bytes()
        };
        let escape = |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
        let file_name = file_name.map(|file| format!("; filename=\"{}\"", escape(file))).unwrap_or_default();
        let media_type = media_type.map(|media_type| format!("Content-Type: {media_type}\r\n")).unwrap_or_default();
        let disposition = format!("Content-Disposition: form-data; name=\"{}\"{file_name}", escape(name));
        body.extend(format!("--{boundary}\r\n{disposition}\r\n{media_type}\r\n").bytes());
        body.extend(content);
        body.extend(b"\r\n");
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    Ok(body)
}

/// The endings that curl knows.
fn media_type_of(file: &str) -> &'static str {
    match file.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "gif" => "image/gif",
        "jpg" | "jpeg" => "image/jpeg",
        "png" => "image/png",
        "svg" => "image/svg+xml",
        "txt" => "text/plain",
        "htm" | "html" => "text/html",
        "pdf" => "application/pdf",
        "xml" => "application/xml",
        _ => "application/octet-stream",
    }
}

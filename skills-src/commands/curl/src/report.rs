//! What curl prints about a transfer: header blocks and `--write-out`.

use std::time::Instant;

use program::Failure;

use crate::http::Head;
use crate::request::Request;
use crate::transfer::Transfer;

pub fn head(head: &Head) -> Vec<u8> {
    let mut block = format!("HTTP/1.1 {} {}\r\n", head.status, phrase(head.status)).into_bytes();
    for (name, value) in &head.headers {
        // `wasi:http` gives names in lower case, as HTTP/2 does. Without TLS, servers use HTTP/1.1 and capitals.
        let name = if head.url.scheme() == "http" { capitalise(name) } else { name.clone() };
        block.extend([name.as_bytes(), b": ", value, b"\r\n"].concat());
    }
    block.extend(b"\r\n");
    block
}

fn capitalise(name: &str) -> String {
    let word = |word: &str| match word {
        "etag" => "ETag".to_owned(),
        "www" => "WWW".to_owned(),
        _ => word.split_at_checked(1).map(|(first, rest)| first.to_uppercase() + rest).unwrap_or_default(),
    };
    name.split('-').map(word).collect::<Vec<_>>().join("-")
}

/// `wasi:http` does not carry the server's own.
fn phrase(status: u16) -> &'static str {
    match status {
        200 => "OK",
        201 => "Created",
        202 => "Accepted",
        204 => "No Content",
        206 => "Partial Content",
        301 => "Moved Permanently",
        302 => "Found",
        303 => "See Other",
        304 => "Not Modified",
        307 => "Temporary Redirect",
        308 => "Permanent Redirect",
        400 => "Bad Request",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "Not Found",
        405 => "Method Not Allowed",
        409 => "Conflict",
        410 => "Gone",
        413 => "Payload Too Large",
        415 => "Unsupported Media Type",
        416 => "Range Not Satisfiable",
        422 => "Unprocessable Entity",
        429 => "Too Many Requests",
        500 => "Internal Server Error",
        502 => "Bad Gateway",
        503 => "Service Unavailable",
        504 => "Gateway Timeout",
        _ => "",
    }
}

pub struct Facts<'a> {
    pub request: &'a Request,
    pub transfer: &'a Transfer,
    pub file: Option<&'a str>,
    pub start: Instant,
}

impl Facts<'_> {
    pub fn write_out(&self, format: &str) -> Result<String, Failure> {
        let format = format.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r");
        let (mut text, mut rest) = (String::new(), format.as_str());
        while let Some((before, after)) = rest.split_once('%') {
            text.push_str(before);
            if let Some((name, after)) = after.strip_prefix('{').and_then(|after| after.split_once('}')) {
                let value = self.variable(name).ok_or_else(|| Failure::unavailable(format_args!("%{{{name}}}")))?;
                text.push_str(&value);
                rest = after;
            } else if let Some((name, after)) = after.strip_prefix("header{").and_then(|after| after.split_once('}')) {
                text.push_str(self.header(name));
                rest = after;
            } else {
                text.push('%');
                rest = after.strip_prefix('%').unwrap_or(after);
            }
        }
        Ok(text + rest)
    }

    fn header(&self, name: &str) -> &str {
        self.transfer.heads.last().and_then(|head| head.header(name)).unwrap_or_default()
    }

    fn variable(&self, name: &str) -> Option<String> {
        let (last, failure) = (self.transfer.heads.last(), self.transfer.failure.as_ref());
        Some(match name {
            "http_code" | "response_code" => format!("{:03}", last.map_or(0, |head| head.status)),
            "url" => self.request.url.to_string(),
            "url_effective" => last.map_or_else(|| self.request.url.to_string(), |head| head.url.to_string()),
            "redirect_url" => match (last, self.header("location")) {
                (Some(last), location) if !location.is_empty() => {
                    last.url.join(location).map(String::from).unwrap_or_default()
                }
                _ => String::new(),
            },
            "method" => last.map_or(&self.request.method, |head| &head.method).clone(),
            "content_type" => self.header("content-type").to_owned(),
            "size_download" => self.transfer.received.to_string(),
            "size_upload" => self.request.body.size().to_string(),
            "num_redirects" => self.transfer.heads.len().saturating_sub(1).to_string(),
            "time_total" => format!("{:.6}", self.start.elapsed().as_secs_f64()),
            "time_starttransfer" => {
                format!("{:.6}", last.map_or(0.0, |head| (head.arrival - self.start).as_secs_f64()))
            }
            "speed_download" => format!("{:.0}", self.transfer.received as f64 / self.start.elapsed().as_secs_f64()),
            "filename_effective" => self.file.unwrap_or_default().to_owned(),
            "exitcode" => failure.map_or(0, |failure| failure.code).to_string(),
            "errormsg" => failure.map(|failure| failure.message.clone()).unwrap_or_default(),
            _ => return None,
        })
    }
}

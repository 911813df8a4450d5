//! What curl prints about a transfer: header blocks and `--write-out`.

use std::time::Duration;

use skillcell_sdk::http::Response;

use super::request::Request;
use super::transfer::Transfer;

pub fn head(response: &Response) -> String {
    let headers: String = response.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    format!("HTTP/1.1 {} {}\r\n{headers}\r\n", response.status, phrase(response.status))
}

/// `wasi:http` does not carry the server's own.
fn phrase(status: u16) -> &'static str {
    match status {
        200 => "OK",
        201 => "Created",
        202 => "Accepted",
        204 => "No Content",
        301 => "Moved Permanently",
        302 => "Found",
        304 => "Not Modified",
        400 => "Bad Request",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "Not Found",
        429 => "Too Many Requests",
        500 => "Internal Server Error",
        503 => "Service Unavailable",
        _ => "",
    }
}

pub struct Facts<'a> {
    pub request: &'a Request,
    pub transfer: &'a Transfer,
    pub file: Option<&'a str>,
    pub elapsed: Duration,
}

impl Facts<'_> {
    /// The text, and the variables that have no value here.
    pub fn write_out(&self, format: &str) -> (String, Vec<String>) {
        let format = format.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r");
        let (mut text, mut unknown, mut rest) = (String::new(), Vec::new(), format.as_str());
        while let Some((before, after)) = rest.split_once('%') {
            text.push_str(before);
            if let Some((name, after)) = after.strip_prefix('{').and_then(|after| after.split_once('}')) {
                match self.variable(name) {
                    Some(value) => text.push_str(&value),
                    None => unknown.push(name.to_owned()),
                }
                rest = after;
            } else if let Some((name, after)) = after.strip_prefix("header{").and_then(|after| after.split_once('}')) {
                text.push_str(self.header(name));
                rest = after;
            } else {
                text.push('%');
                rest = after.strip_prefix('%').unwrap_or(after);
            }
        }
        (text + rest, unknown)
    }

    fn header(&self, name: &str) -> &str {
        self.transfer.responses.last().and_then(|response| response.header(name)).unwrap_or_default()
    }

    fn variable(&self, name: &str) -> Option<String> {
        let (last, failure) = (self.transfer.responses.last(), self.transfer.failure.as_ref());
        Some(match name {
            "http_code" | "response_code" => format!("{:03}", last.map_or(0, |response| response.status)),
            "url" => self.request.url.to_string(),
            "url_effective" => last.map_or_else(|| self.request.url.to_string(), |response| response.url.clone()),
            "redirect_url" => match (last, self.header("location")) {
                (Some(last), location) if !location.is_empty() => {
                    url::Url::parse(&last.url).and_then(|url| url.join(location)).map(String::from).unwrap_or_default()
                }
                _ => String::new(),
            },
            "method" => self.request.method.clone(),
            "content_type" => self.header("content-type").to_owned(),
            "size_download" => last.map_or(0, |response| response.body.len()).to_string(),
            "size_upload" => self.request.body.len().to_string(),
            "num_redirects" => self.transfer.responses.len().saturating_sub(1).to_string(),
            "time_total" => format!("{:.6}", self.elapsed.as_secs_f64()),
            "filename_effective" => self.file.unwrap_or_default().to_owned(),
            "exitcode" => failure.map_or(0, |failure| failure.code).to_string(),
            "errormsg" => failure.map(|failure| failure.message.clone()).unwrap_or_default(),
            _ => return None,
        })
    }
}

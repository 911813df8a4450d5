//! curl's command line.

use std::time::Duration;

use super::Failure;
use crate::unavailable;

/// The long name of each short option.
const SHORT: &str = "#:progress-bar 4:ipv4 6:ipv6 A:user-agent b:cookie c:cookie-jar d:data D:dump-header e:referer \
    f:fail F:form g:globoff G:get H:header i:include I:head k:insecure L:location m:max-time N:no-buffer o:output \
    O:remote-name q:disable r:range s:silent S:show-error T:upload-file u:user v:verbose V:version w:write-out X:request";

/// These concern the terminal or the connection, which is the host's. It always checks certificates.
const IGNORED: &str = "progress-bar no-progress-meter ipv4 ipv6 globoff insecure no-buffer disable compressed \
    http1.0 http1.1 http2 tlsv1 tlsv1.2 tlsv1.3 no-keepalive tcp-nodelay ssl-no-revoke basic";
const IGNORED_WITH_VALUE: &str = "connect-timeout proto proto-redir noproxy keepalive-time";

/// One piece of a request's body, named by the option that gave it.
pub struct Piece {
    pub option: String,
    pub value: String,
}

pub enum Destination {
    File(String),
    RemoteName,
}

#[derive(Default)]
pub struct Options {
    pub urls: Vec<String>,
    pub method: Option<String>,
    pub headers: Vec<String>,
    pub data: Vec<Piece>,
    pub form: Vec<Piece>,
    pub query: Vec<Piece>,
    pub upload: Option<String>,
    pub user: Option<String>,
    pub destinations: Vec<Destination>,
    pub output_folder: Option<String>,
    pub header_file: Option<String>,
    pub write_out: Option<String>,
    pub max_time: Option<Duration>,
    pub max_redirects: Option<u32>,
    pub retries: u32,
    pub retry_delay: Option<Duration>,
    pub retry_max_time: Option<Duration>,
    /// The long names of the options given that take no value.
    flags: Vec<String>,
}

impl Options {
    pub fn parse(arguments: &[String]) -> Result<Self, Failure> {
        let mut options = Self::default();
        let mut arguments = arguments.iter().cloned();
        while let Some(argument) = arguments.next() {
            if argument == "--" {
                options.urls.extend(&mut arguments);
            } else if let Some(long) = argument.strip_prefix("--") {
                match long.split_once('=') {
                    Some((name, value)) => options.set(name, &mut || Some(value.to_owned()))?,
                    None => options.set(long, &mut || arguments.next())?,
                }
            } else if let Some(letters) = argument.strip_prefix('-') {
                let mut letters = letters.chars();
                while let Some(letter) = letters.next() {
                    let name = SHORT.split(' ').find_map(|pair| pair.strip_prefix(letter)?.strip_prefix(':'));
                    let name = name.ok_or_else(|| Failure::usage(unavailable(&format!("option -{letter}"))))?;
                    options.set(name, &mut || {
                        Some(letters.by_ref().collect::<String>())
                            .filter(|rest| !rest.is_empty())
                            .or_else(|| arguments.next())
                    })?;
                }
            } else {
                options.urls.push(argument);
            }
        }
        Ok(options)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }

    fn set(&mut self, name: &str, next: &mut dyn FnMut() -> Option<String>) -> Result<(), Failure> {
        let mut value = || next().ok_or_else(|| Failure::usage(format!("option --{name}: requires parameter")));
        let piece = |value| Piece { option: name.to_owned(), value };
        let not_a_number = || Failure::usage(format!("option --{name}: expected a proper numerical parameter"));
        let count = |text: String| text.parse::<u32>().map_err(|_| not_a_number());
        let seconds = |text: String| {
            let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            duration.map(|duration| Some(duration).filter(|duration| !duration.is_zero())).ok_or_else(not_a_number)
        };
        match name {
            "url" => self.urls.push(value()?),
            "request" => self.method = Some(value()?),
            "header" => self.headers.push(value()?),
            "user-agent" | "referer" => self.headers.push(format!("{name}: {}", value()?)),
            "range" => self.headers.push(format!("range: bytes={}", value()?)),
            "oauth2-bearer" => self.headers.push(format!("authorization: Bearer {}", value()?)),
            "cookie" => match value()? {
                pairs if pairs.contains('=') => self.headers.push(format!("cookie: {pairs}")),
                _ => return Err(Failure::usage(unavailable("a cookie file"))),
            },
            "data" | "data-ascii" | "data-binary" | "data-raw" | "data-urlencode" | "json" => {
                self.data.push(piece(value()?));
            }
            "form" | "form-string" => self.form.push(piece(value()?)),
            "url-query" => self.query.push(piece(value()?)),
            "upload-file" => self.upload = Some(value()?),
            "user" => self.user = Some(value()?),
            "output" => self.destinations.push(Destination::File(value()?)),
            "remote-name" => self.destinations.push(Destination::RemoteName),
            "output-dir" => self.output_folder = Some(value()?),
            "dump-header" => self.header_file = Some(value()?),
            "write-out" => self.write_out = Some(value()?),
            "max-time" => self.max_time = seconds(value()?)?,
            "max-redirs" => self.max_redirects = Some(count(value()?)?),
            "retry" => self.retries = count(value()?)?,
            "retry-delay" => self.retry_delay = seconds(value()?)?,
            "retry-max-time" => self.retry_max_time = seconds(value()?)?,
            "fail" | "fail-with-body" | "get" | "include" | "head" | "location" | "silent" | "show-error"
            | "verbose" | "version" | "create-dirs" | "retry-all-errors" | "retry-connrefused" => {
                self.flags.push(name.to_owned());
            }
            _ if IGNORED.split(' ').any(|own| own == name) => {}
            _ if IGNORED_WITH_VALUE.split(' ').any(|own| own == name) => drop(value()?),
            _ => return Err(Failure::usage(unavailable(&format!("option --{name}")))),
        }
        Ok(())
    }
}

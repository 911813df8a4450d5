//! curl's command line.

use std::ffi::OsString;
use std::time::Duration;

use lexopt::{Arg, Parser, ValueExt};
use program::Failure;

use crate::http::Timeouts;

/// The long name of each short option.
const SHORT: &str = "#:progress-bar 4:ipv4 A:user-agent b:cookie C:continue-at d:data D:dump-header e:referer f:fail F:form \
    g:globoff G:get H:header i:include I:head J:remote-header-name k:insecure L:location m:max-time N:no-buffer \
    o:output O:remote-name q:disable r:range R:remote-time s:silent S:show-error T:upload-file u:user v:verbose \
    V:version w:write-out X:request";

const FLAGS: &str = "compressed create-dirs fail fail-early fail-with-body get globoff head include location \
    post301 post302 post303 remote-header-name remote-name-all remote-time retry-all-errors retry-connrefused \
    show-error silent verbose version";

/// These ask for what is so already, or tune the connection, and cannot change what a transfer yields. The host
/// checks certificates even under `--insecure`, so a bad one is still an error.
const WITHOUT_EFFECT: &str = "basic disable http1.1 http2 insecure ipv4 no-buffer no-keepalive no-progress-meter \
    progress-bar ssl-no-revoke tcp-nodelay tlsv1 tlsv1.2";

/// One piece of a request's body, named by the option that gave it.
pub struct Piece {
    pub option: String,
    pub value: Vec<u8>,
}

pub enum Destination {
    File(String),
    /// A file that gathers the bodies of several URLs.
    EndOf(String),
    RemoteName,
    /// A file that is used unless the server suggests a name and `--remote-header-name` is given.
    Fallback(String),
}

#[derive(Default)]
pub struct Options {
    pub is_wget: bool,
    pub urls: Vec<String>,
    /// The `User-Agent` header, unless one is given.
    pub agent: String,
    pub method: Option<String>,
    pub headers: Vec<String>,
    pub cookies: Vec<String>,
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
    pub timeouts: Timeouts,
    /// The schemes that `--proto` forbids.
    pub forbidden_schemes: Vec<&'static str>,
    /// The schemes that `--proto-redir` forbids after a redirect.
    pub forbidden_redirects: Vec<&'static str>,
    pub max_redirects: Option<u32>,
    pub retries: u32,
    pub retry_delay: Option<Duration>,
    pub retry_max_time: Option<Duration>,
    /// The long names of the options given that take no value.
    pub flags: Vec<String>,
}

impl Options {
    pub fn parse(mut parser: Parser, agent: String) -> Result<Self, Failure> {
        let mut options = Self { agent, ..Self::default() };
        while let Some(argument) = parser.next()? {
            let name = match argument {
                Arg::Value(url) => {
                    options.urls.push(url.string()?);
                    continue;
                }
                Arg::Long(name) => name.to_owned(),
                Arg::Short(letter) => long_name(SHORT, letter).ok_or_else(|| argument.unexpected())?.to_owned(),
            };
            options.set(&name, &mut parser)?;
        }
        let has_data = !options.data.is_empty() && !options.has("get");
        let methods = [has_data, !options.form.is_empty(), options.upload.is_some(), options.has("head")];
        if methods.into_iter().filter(|&is_chosen| is_chosen).count() > 1 {
            return Err(Failure::new(2, "only one of --data, --form, --upload-file and --head can be given"));
        }
        Ok(options)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }

    fn set(&mut self, name: &str, parser: &mut Parser) -> Result<(), Failure> {
        let piece = |value: OsString| Piece { option: name.to_owned(), value: value.into_encoded_bytes() };
        let mut text = || parser.value()?.string();
        match name {
            "url" => self.urls.push(text()?),
            "request" => self.method = Some(text()?),
            "header" => self.headers.push(text()?),
            "user-agent" => self.agent = text()?,
            "referer" => self.headers.push(format!("referer: {}", text()?)),
            "range" => self.headers.push(format!("range: bytes={}", text()?)),
            "oauth2-bearer" => self.headers.push(format!("authorization: Bearer {}", text()?)),
            "cookie" => match text()? {
                pairs if pairs.contains('=') => self.cookies.push(pairs),
                _ => return Err(Failure::unavailable("a cookie file")),
            },
            "data" | "data-ascii" | "data-binary" | "data-raw" | "data-urlencode" | "json" => {
                self.data.push(piece(parser.value()?));
            }
            "form" | "form-string" => self.form.push(piece(parser.value()?)),
            "url-query" => self.query.push(piece(parser.value()?)),
            "upload-file" if self.upload.is_some() => return Err(Failure::unavailable("a second --upload-file")),
            "upload-file" => self.upload = Some(text()?),
            "user" => self.user = Some(text()?),
            "output" => self.destinations.push(Destination::File(text()?)),
            "remote-name" => self.destinations.push(Destination::RemoteName),
            "output-dir" => self.output_folder = Some(text()?),
            "dump-header" => self.header_file = Some(text()?),
            "write-out" => self.write_out = Some(text()?),
            "max-time" => self.max_time = seconds(parser)?,
            "connect-timeout" => self.timeouts.connect = seconds(parser)?,
            "proto" => self.forbidden_schemes = forbidden_schemes(&text()?),
            "proto-redir" => self.forbidden_redirects = forbidden_schemes(&text()?),
            "max-redirs" => self.max_redirects = Some(parser.value()?.parse::<i32>()?.cast_unsigned()),
            "continue-at" => match text()?.as_str() {
                "-" => self.flags.push("continue".to_owned()),
                _ => return Err(Failure::unavailable("--continue-at with an offset")),
            },
            "retry" => self.retries = parser.value()?.parse()?,
            "retry-delay" => self.retry_delay = seconds(parser)?,
            "retry-max-time" => self.retry_max_time = seconds(parser)?,
            // A script's own proxy settings are never used, and each request has a connection of its own.
            "noproxy" | "keepalive-time" => drop(text()?),
            _ if FLAGS.split(' ').any(|own| own == name) => self.flags.push(name.to_owned()),
            _ if WITHOUT_EFFECT.split(' ').any(|own| own == name) => {}
            _ => return Err(Arg::Long(name).unexpected().into()),
        }
        Ok(())
    }
}

/// Looks a letter up in a list of `letter:name` pairs.
pub fn long_name(pairs: &'static str, letter: char) -> Option<&'static str> {
    pairs.split(' ').find_map(|pair| pair.strip_prefix(letter)?.strip_prefix(':'))
}

/// Reads a time limit. Zero means that there is none.
pub fn seconds(parser: &mut Parser) -> Result<Option<Duration>, Failure> {
    let duration = Duration::try_from_secs_f64(parser.value()?.parse()?).map_err(|error| Failure::new(2, error))?;
    Ok(Some(duration).filter(|duration| !duration.is_zero()))
}

/// Applies a list such as `=https` or `-all,+https` to the two schemes that there are.
fn forbidden_schemes(list: &str) -> Vec<&'static str> {
    let is_forbidden = |scheme: &&str| {
        list.split(',').fold(false, |is_forbidden, rule| {
            let is_named = [*scheme, "all"].contains(&rule.trim_start_matches(['+', '-', '=']));
            if is_named { rule.starts_with('-') } else { is_forbidden || rule.starts_with('=') }
        })
    };
    ["http", "https"].into_iter().filter(is_forbidden).collect()
}

//! A basic `wget`: its common options, put in curl's terms.

use std::path::Path;

use lexopt::{Arg, Parser, ValueExt};
use program::Failure;

use crate::body::{self, base_name};
use crate::options::{Destination, Options, Piece, long_name, seconds};
use crate::transfer::HTTP_ERROR;
use crate::{curl, output, request};

/// The release whose behaviour this follows.
const VERSION: &str = "1.21.3";

/// The long name of each short option.
const SHORT: &str = "c:continue i:input-file O:output-document P:directory-prefix q:quiet S:server-response t:tries \
    T:timeout U:user-agent v:verbose V:version";

#[derive(Default)]
struct Wget {
    options: Options,
    /// The one file that takes every body.
    document: Option<String>,
}

pub fn run(parser: Parser) -> Result<u8, Failure> {
    let wget = Wget::parse(parser)?;
    if wget.options.has("version") {
        println!("Wget {VERSION} (Skillcell's own)");
        return Ok(0);
    }
    if wget.options.urls.is_empty() {
        return Err(Failure::new(1, "missing URL"));
    }
    if let Some(document) = &wget.document {
        if wget.options.has("no-clobber") && Path::new(document).exists() {
            return Err(Failure::new(1, format!("File '{document}' already there; not retrieving.")));
        }
        output::create(&wget.options, document, wget.options.has("continue"))
            .map_err(|failure| Failure { code: 1, ..failure })?;
    }
    let mut failures = Vec::new();
    for (index, address) in wget.options.urls.iter().enumerate() {
        let Err(Failure { code, message }) = wget.fetch(index, address) else { continue };
        if !wget.options.has("quiet") || code == 2 {
            eprintln!("wget: {address}: {message}");
        }
        failures.push(match code {
            1..=3 => 1,
            23 | 26 => 3,
            HTTP_ERROR if message.ends_with("401") => 6,
            60 => 5,
            HTTP_ERROR | 47 => 8,
            _ => 4,
        });
    }
    Ok(failures.into_iter().min().unwrap_or(0))
}

impl Wget {
    fn parse(mut parser: Parser) -> Result<Self, Failure> {
        let mut wget = Self::default();
        let (mut user, mut password, mut folder) = (None, String::new(), None);
        let options = &mut wget.options;
        options.agent = format!("Wget/{VERSION}");
        options.max_redirects = Some(20);
        options.flags = ["location", "fail"].map(String::from).into();
        options.is_wget = true;
        while let Some(argument) = parser.next()? {
            let name = match argument {
                Arg::Value(url) => {
                    options.urls.push(url.string()?);
                    continue;
                }
                Arg::Long(name) => name.to_owned(),
                Arg::Short('n') => match parser.value()?.string()?.as_str() {
                    "v" => "no-verbose".to_owned(),
                    "c" => "no-clobber".to_owned(),
                    other => return Err(lexopt::Error::UnexpectedOption(format!("-n{other}")).into()),
                },
                Arg::Short(letter) => long_name(SHORT, letter).ok_or_else(|| argument.unexpected())?.to_owned(),
            };
            let mut text = || parser.value()?.string();
            match name.as_str() {
                "quiet" | "version" | "no-clobber" | "retry-connrefused" | "continue" | "server-response" => {
                    options.flags.push(name)
                }
                "content-disposition" => options.flags.push("remote-header-name".to_owned()),
                "waitretry" => options.retry_delay = seconds(&mut parser)?,
                "spider" => options.flags.push("head".to_owned()),
                "content-on-error" => options.flags.push("fail-with-body".to_owned()),
                "output-document" => wget.document = Some(text()?),
                "directory-prefix" => folder = Some(text()?),
                "input-file" => {
                    options.urls.extend(body::text(&body::read(&text()?)?)?.split_whitespace().map(String::from));
                }
                "user-agent" => options.agent = text()?,
                "referer" => options.headers.push(format!("referer: {}", text()?)),
                "header" => options.headers.push(text()?),
                "method" => options.method = Some(text()?.to_ascii_uppercase()),
                "user" | "http-user" => user = Some(text()?),
                "password" | "http-password" => password = text()?,
                "post-data" | "body-data" => {
                    options.data =
                        vec![Piece { option: "data-raw".into(), value: parser.value()?.into_encoded_bytes() }];
                }
                "post-file" | "body-file" => {
                    options.data = vec![Piece { option: "data-binary".into(), value: format!("@{}", text()?).into() }];
                }
                "timeout" | "read-timeout" => options.timeouts.idle = seconds(&mut parser)?,
                "connect-timeout" => options.timeouts.connect = seconds(&mut parser)?,
                "tries" => options.retries = parser.value()?.parse::<u32>()?.wrapping_sub(1),
                "max-redirect" => options.max_redirects = Some(parser.value()?.parse()?),
                // These concern progress reports, which are never shown.
                "progress" => drop(text()?),
                "verbose" | "no-verbose" | "show-progress" => {}
                // The host checks certificates regardless, and the other option bears only on a recursive download.
                "no-check-certificate" | "https-only" => {}
                // A password is always sent with the first request.
                "auth-no-challenge" => {}
                _ => return Err(Arg::Long(&name).unexpected().into()),
            }
        }
        options.user = user.map(|user| format!("{user}:{password}"));
        if wget.document.is_none() {
            options.flags.extend(["create-dirs", "remote-time"].map(String::from));
            options.output_folder = folder;
        }
        Ok(wget)
    }

    fn fetch(&self, index: usize, address: &str) -> Result<(), Failure> {
        let options = &self.options;
        let destination = match &self.document {
            _ if options.has("head") => None,
            Some(document) => Some(Destination::EndOf(document.clone())),
            None => {
                let name = file_name(address)?;
                let folder = options.output_folder.as_ref().map_or("./".to_owned(), |folder| format!("{folder}/"));
                let unused = output::unused_name(&format!("{folder}{name}")).split_off(folder.len());
                if unused != name && options.has("no-clobber") {
                    return Ok(());
                }
                let name = if options.has("continue") { name } else { unused };
                Some(Destination::Fallback(if name == "-" { "./-".to_owned() } else { name }))
            }
        };
        let saved = curl::fetch(options, index, address, destination.as_ref())?;
        if let Some(file) = saved.filter(|_| !options.has("quiet")) {
            eprintln!("'{file}' saved");
        }
        Ok(())
    }
}

fn file_name(address: &str) -> Result<String, Failure> {
    let url = request::parse(address)?;
    let name = Some(base_name(url.path())).filter(|name| !name.is_empty()).unwrap_or("index.html");
    let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
    Ok(request::unescape(&format!("{name}{query}")).replace('/', "%2F"))
}

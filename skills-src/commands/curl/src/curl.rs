//! `curl`: fetches each URL, and writes what came back where the options say.

use std::fs;
use std::io::{self, Read, Write};
use std::time::Instant;

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use program::Failure;

use crate::body::{self, base_name};
use crate::options::{Destination, Options};
use crate::output::{self, CANNOT_WRITE, create, write};
use crate::report::Facts;
use crate::transfer::{self, Transfer};
use crate::{http, report, request};

/// The release whose behaviour this follows.
const VERSION: &str = "8.5.0";

pub fn run(parser: lexopt::Parser) -> Result<u8, Failure> {
    let options = Options::parse(parser, format!("curl/{VERSION}"))?;
    if options.has("version") {
        println!("curl {VERSION} (Skillcell's own)\nProtocols: http https");
        return Ok(0);
    }
    if options.urls.is_empty() {
        return Err(Failure::new(2, "no URL specified"));
    }
    let mut exit_code = 0;
    for (index, address) in options.urls.iter().enumerate() {
        let fallback = options.has("remote-name-all").then_some(&Destination::RemoteName);
        exit_code = 0;
        let destination = options.destinations.get(index).or(fallback);
        let address = literal(address, &options);
        if let Err(Failure { code, message }) =
            address.and_then(|address| fetch(&options, index, &address, destination))
        {
            exit_code = code;
            // A refusal is shown even under `--silent`, since the real curl would not have failed.
            if !options.has("silent") || options.has("show-error") || code == 2 {
                eprintln!("curl: ({code}) {message}");
            }
            if options.has("fail-early") {
                break;
            }
        }
    }
    Ok(exit_code)
}

/// The URL without the backslashes that escape brackets. One that curl would expand into several is refused.
fn literal(url: &str, options: &Options) -> Result<String, Failure> {
    const ESCAPES: [&str; 4] = [r"\[", r"\]", r"\{", r"\}"];
    if url.contains(|letter: char| letter == ' ' || letter.is_ascii_control()) {
        return Err(Failure::new(3, "URL rejected: it has a space or a control character"));
    } else if options.has("globoff") {
        return Ok(url.to_owned());
    }
    // `[]` and an IPv6 address are not patterns.
    let unescaped = ESCAPES.iter().chain(&["[]", "://["]).fold(url.to_owned(), |url, plain| url.replace(plain, ""));
    if unescaped.contains(['{', '[']) {
        let refusal = Failure::unavailable("a URL pattern with {} or []").message;
        return Err(Failure::new(2, refusal + "; --globoff sends these characters as they are"));
    }
    Ok(ESCAPES.iter().fold(url.to_owned(), |url, escape| url.replace(escape, &escape[1..])))
}

/// Fetches the command's URL number `index`, and returns the name of the file that took the body, if one did.
pub fn fetch(
    options: &Options,
    index: usize,
    address: &str,
    destination: Option<&Destination>,
) -> Result<Option<String>, Failure> {
    let start = Instant::now();
    if options.has("remote-header-name") && (options.has("continue") || options.has("no-clobber")) {
        return Err(Failure::unavailable("continuing or keeping a file that the server names"));
    }
    let mut request = request::build(options, address)?;
    let in_folder =
        |file: &str| options.output_folder.as_ref().map_or(file.to_owned(), |folder| format!("{folder}/{file}"));
    let file = match destination {
        None => None,
        Some(Destination::File(file) | Destination::EndOf(file) | Destination::Fallback(file)) => Some(file.as_str()),
        Some(Destination::RemoteName) => match base_name(request.url.path()) {
            "" => return Err(Failure::new(CANNOT_WRITE, "Remote file name has no length")),
            name => Some(name),
        },
    };
    let mut file = file.filter(|file| *file != "-").map(in_folder);
    let resumed = file.as_ref().filter(|_| options.has("continue")).and_then(|file| fs::metadata(file).ok());
    let resumed = resumed.map(|metadata| metadata.len()).filter(|&size| size > 0);
    request.headers.extend(resumed.map(|size| ("range".to_owned(), format!("bytes={size}-"))));
    let format = write_out_format(options)?;
    // A variable that is lacking is refused before the request has any effect.
    Facts { request: &request, transfer: &Transfer::default(), file: None, start }.write_out(&format)?;
    let mut transfer = transfer::run(&request, options);

    let heads: Vec<u8> = transfer.heads.iter().flat_map(report::head).collect();
    if options.has("verbose") {
        eprintln!("> {} {}", request.method, request.url);
        String::from_utf8_lossy(&heads).lines().for_each(|line| eprintln!("< {line}"));
    } else if options.has("server-response") {
        String::from_utf8_lossy(&heads).lines().filter(|line| !line.is_empty()).for_each(|line| eprintln!("  {line}"));
    }
    if let Some(file) = &options.header_file {
        write(&mut create(options, file, index > 0)?, &heads)?;
    }
    let takes_suggestion = options.has("remote-header-name")
        && matches!(destination, Some(Destination::RemoteName | Destination::Fallback(_)));
    if let Some(name) = transfer.heads.iter().rev().find_map(output::suggested_name).filter(|_| takes_suggestion) {
        // A server must not choose a file to overwrite.
        let (name, unused) = (in_folder(name), output::unused_name(&in_folder(name)));
        if unused != name && !options.is_wget {
            return Err(Failure::new(CANNOT_WRITE, format!("Failed to open the file {name}: File exists")));
        }
        file = Some(unused);
    }
    let appends = matches!(destination, Some(Destination::EndOf(_)));
    let appends = resumed.map_or(Ok(appends), |size| resume(&mut transfer, options, size))?;
    let shows_heads = options.has("include") || (options.has("head") && !options.is_wget);
    let shown_heads = if shows_heads { heads.as_slice() } else { &[] };
    let has_output = transfer.download.is_some() || !shown_heads.is_empty();
    if has_output {
        let mut output = create(options, file.as_deref().unwrap_or("-"), appends)?;
        write(&mut output, shown_heads)?;
        if let Err(failure) = save_body(&mut transfer, options, &mut output) {
            transfer.failure = Some(failure);
        }
    }
    let facts = Facts { request: &request, transfer: &transfer, file: file.as_deref(), start };
    write(&mut io::stdout(), facts.write_out(&format)?.as_bytes())?;
    transfer.failure.map_or(Ok(()), Err)?;
    let file = file.filter(|_| has_output);
    if let Some((file, head)) = file.as_ref().zip(transfer.heads.last()).filter(|_| options.has("remote-time")) {
        output::set_remote_time(file, head)?;
    }
    Ok(file)
}

fn write_out_format(options: &Options) -> Result<String, Failure> {
    let format = options.write_out.as_deref().unwrap_or_default();
    match format.strip_prefix('@') {
        Some(file) => Ok(body::text(&body::read(file)?)?.to_owned()),
        None => Ok(format.to_owned()),
    }
}

/// Judges the answer to a request for the rest of a file that has `size` bytes, and returns whether to append it.
fn resume(transfer: &mut Transfer, options: &Options, size: u64) -> Result<bool, Failure> {
    let Some(head) = transfer.heads.last() else { return Ok(true) };
    match head.status {
        // The file is already whole.
        416 => (transfer.download, transfer.failure) = (None, None),
        206 if head.header("content-range").is_some_and(|range| range.starts_with(&format!("bytes {size}-"))) => {}
        200 if options.is_wget => return Ok(false),
        _ if transfer.download.is_none() => {}
        _ => return Err(Failure::new(33, "HTTP server doesn't seem to support byte ranges. Cannot resume.")),
    }
    Ok(true)
}

fn save_body(transfer: &mut Transfer, options: &Options, output: &mut dyn Write) -> Result<(), Failure> {
    let Some(mut download) = transfer.download.take().filter(|_| !options.has("head")) else { return Ok(()) };
    let encoding = transfer.heads.last().and_then(|head| head.header("content-encoding"));
    let copied = match encoding.filter(|_| options.has("compressed")) {
        None | Some("identity") => copy(&mut download, output),
        Some("gzip" | "x-gzip") => copy(&mut MultiGzDecoder::new(&mut download), output),
        Some("deflate") => copy(&mut ZlibDecoder::new(&mut download), output),
        Some(other) => Err(Failure::unavailable(format_args!("the content encoding {other}"))),
    };
    transfer.received = download.received;
    copied
}

fn copy(source: &mut dyn Read, output: &mut dyn Write) -> Result<(), Failure> {
    let mut buffer = vec![0; 64 * 1024];
    loop {
        match source.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => write(output, &buffer[..count])?,
            Err(error) if error.kind() == io::ErrorKind::TimedOut => return Err(http::timed_out()),
            Err(error) => return Err(Failure::new(18, format!("the response broke off: {error}"))),
        }
    }
}

//! `curl`: fetches each URL, and writes what came back where the options say.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Instant;

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use program::{Failure, reason};

use crate::body::{self, base_name};
use crate::options::{Destination, Options};
use crate::transfer::{self, Transfer};
use crate::{http, report, request};

/// The release whose behaviour this follows.
const VERSION: &str = "8.5.0";

pub fn run(parser: lexopt::Parser) -> Result<u8, Failure> {
    let options = Options { agent: format!("curl/{VERSION}"), ..Options::parse(parser)? };
    if options.has("version") {
        println!("curl {VERSION} (Skillcell's own)\nProtocols: http https");
        return Ok(0);
    }
    if options.urls.is_empty() {
        return Err(Failure::new(2, "no URL specified"));
    }
    if !options.has("globoff") && options.urls.iter().any(|url| is_pattern(url)) {
        let refusal = Failure::unavailable("a URL pattern with {} or []").message;
        return Err(Failure::new(3, refusal + "; --globoff sends these characters as they are"));
    }
    let mut exit_code = 0;
    for (index, address) in options.urls.iter().enumerate() {
        let fallback = options.has("remote-name-all").then_some(&Destination::RemoteName);
        exit_code = 0;
        if let Err(Failure { code, message }) =
            fetch(&options, index, address, options.destinations.get(index).or(fallback))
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

/// Whether curl would expand this URL into several. `[]` and an IPv6 address are not patterns.
fn is_pattern(url: &str) -> bool {
    url.contains('{') || url.replace("[]", "").replacen("://[", "", 1).contains('[')
}

/// Fetches the command's URL number `index`.
pub fn fetch(options: &Options, index: usize, address: &str, destination: Option<&Destination>) -> Result<(), Failure> {
    let start = Instant::now();
    let request = request::build(options, address)?;
    let file = match destination {
        None => None,
        Some(Destination::File(file) | Destination::EndOf(file)) => Some(file.as_str()),
        Some(Destination::RemoteName) => match base_name(request.url.path()) {
            "" => return Err(Failure::new(23, "Remote file name has no length")),
            name => Some(name),
        },
    };
    let file = file.filter(|file| *file != "-").map(|file| match &options.output_folder {
        Some(folder) => format!("{folder}/{file}"),
        None => file.to_owned(),
    });
    let mut transfer = transfer::run(&request, options);

    let heads: Vec<u8> = transfer.heads.iter().flat_map(report::head).collect();
    if options.has("verbose") {
        eprintln!("> {} {}", request.method, request.url);
        String::from_utf8_lossy(&heads).lines().for_each(|line| eprintln!("< {line}"));
    }
    if let Some(file) = &options.header_file {
        write(&mut create(options, file, index > 0)?, &heads)?;
    }
    let shown_heads = if options.has("include") || options.has("head") { heads.as_slice() } else { &[] };
    if transfer.download.is_some() || !shown_heads.is_empty() {
        let appends = matches!(destination, Some(Destination::EndOf(_)));
        let mut output = create(options, file.as_deref().unwrap_or("-"), appends)?;
        write(&mut output, shown_heads)?;
        if let Err(failure) = save_body(&mut transfer, options, &mut output) {
            transfer.failure = Some(failure);
        }
    }
    if let Some(format) = &options.write_out {
        let format = match format.strip_prefix('@') {
            Some(file) => body::text(&body::read(file)?)?.to_owned(),
            None => format.clone(),
        };
        let (file, elapsed) = (file.as_deref(), start.elapsed());
        let facts = report::Facts { request: &request, transfer: &transfer, file, elapsed };
        write(&mut io::stdout(), facts.write_out(&format)?.as_bytes())?;
    }
    transfer.failure.map_or(Ok(()), Err)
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
            Err(error) => return Err(Failure::new(56, format!("the response broke off: {error}"))),
        }
    }
}

/// Flushes at once, because the reader of a pipe may be waiting for an event that has just come.
fn write(output: &mut dyn Write, bytes: &[u8]) -> Result<(), Failure> {
    let written = output.write_all(bytes).and_then(|()| output.flush());
    written.map_err(|error| Failure::new(23, format!("Failed to write: {}", reason(&error))))
}

pub fn create(options: &Options, file: &str, appends: bool) -> Result<Box<dyn Write>, Failure> {
    if file == "-" {
        return Ok(Box::new(io::stdout()));
    }
    if let Some(folder) = Path::new(file).parent().filter(|_| options.has("create-dirs")) {
        // If this fails, opening the file says why.
        fs::create_dir_all(folder).ok();
    }
    match File::options().create(true).write(true).append(appends).truncate(!appends).open(file) {
        Ok(opened) => Ok(Box::new(opened)),
        Err(error) => Err(Failure::new(23, format!("Failed to write {file}: {}", reason(&error)))),
    }
}

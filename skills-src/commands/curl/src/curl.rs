//! `curl` and `wget`, over the host's HTTP.

mod options;
mod report;
mod request;
mod transfer;
mod wget;

use std::time::Instant;

use bashkit::{Builtin, BuiltinContext, ExecResult, async_trait};

use self::options::{Destination, Options};
pub use self::wget::Wget;
use crate::{base_name, files, input, unavailable};

/// The release whose behaviour this follows.
const VERSION: &str = "8.5.0";

/// One of curl's exit codes, with its message.
struct Failure {
    code: i32,
    message: String,
}

impl Failure {
    /// A status of 400 or above, under `--fail`.
    const HTTP: i32 = 22;

    fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    fn usage(message: impl Into<String>) -> Self {
        Self::new(2, message)
    }
}

pub struct Curl;

#[async_trait]
impl Builtin for Curl {
    async fn execute(&self, context: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        Ok(run("curl", &context, context.args).await)
    }
}

async fn run(name: &str, context: &BuiltinContext<'_>, arguments: &[String]) -> ExecResult {
    let options = match Options::parse(arguments) {
        Ok(options) if options.has("version") => {
            return ExecResult::ok(format!("curl {VERSION} (Skillcell's own)\nProtocols: http https\n"));
        }
        Ok(options) if options.urls.is_empty() => return ExecResult::err(format!("{name}: no URL specified\n"), 2),
        Ok(options) => options,
        Err(failure) => return ExecResult::err(format!("{name}: {}\n", failure.message), failure.code),
    };
    let mut session = Session { context, options: &options, output: Vec::new(), errors: String::new() };
    let mut exit_code = 0;
    for (index, address) in options.urls.iter().enumerate() {
        exit_code = 0;
        if let Err(Failure { code, message }) = session.fetch(address, options.destinations.get(index)).await {
            exit_code = code;
            if !options.has("silent") || options.has("show-error") {
                session.errors += &format!("{name}: ({code}) {message}\n");
            }
        }
    }
    ExecResult { stdout: session.output.into(), stderr: session.errors.into(), exit_code, ..ExecResult::default() }
}

struct Session<'a> {
    context: &'a BuiltinContext<'a>,
    options: &'a Options,
    output: Vec<u8>,
    errors: String,
}

impl Session<'_> {
    async fn fetch(&mut self, address: &str, destination: Option<&Destination>) -> Result<(), Failure> {
        let (options, start) = (self.options, Instant::now());
        let request = request::build(self.context, options, address).await?;
        let file = match destination {
            None => None,
            Some(Destination::File(file)) => Some(file.as_str()),
            Some(Destination::RemoteName) => match base_name(request.url.path()) {
                "" => return Err(Failure::new(23, "Remote file name has no length")),
                name => Some(name),
            },
        };
        let transfer = transfer::run(&request, options).await;

        let heads: String = transfer.responses.iter().map(report::head).collect();
        if options.has("verbose") {
            self.errors += &format!("> {} {}\n", request.method, request.url);
            self.errors.extend(heads.lines().map(|line| format!("< {line}\n")));
        }
        if let Some(file) = &options.header_file {
            self.write(file, heads.as_bytes()).await?;
        }
        let mut content = if options.has("include") || options.has("head") { heads.into_bytes() } else { Vec::new() };
        let has_body =
            transfer.failure.as_ref().is_none_or(|failure| failure.code == Failure::HTTP && !options.has("fail"));
        if let Some(last) = transfer.responses.last().filter(|_| has_body && !options.has("head")) {
            content.extend(&last.body);
        }
        if has_body || !content.is_empty() {
            match (&options.output_folder, file.unwrap_or("-")) {
                (Some(folder), file) if file != "-" => self.write(&format!("{folder}/{file}"), &content).await?,
                (_, file) => self.write(file, &content).await?,
            }
        }
        if let Some(format) = &options.write_out {
            let format = match format.strip_prefix('@') {
                Some(file) => String::from_utf8_lossy(&read(self.context, file).await?).into_owned(),
                None => format.clone(),
            };
            let facts = report::Facts { request: &request, transfer: &transfer, file, elapsed: start.elapsed() };
            let (text, unknown) = facts.write_out(&format);
            self.output.extend(text.bytes());
            self.errors.extend(unknown.iter().map(|name| unavailable(&format!("curl: %{{{name}}}")) + "\n"));
        }
        transfer.failure.map_or(Ok(()), Err)
    }

    async fn write(&mut self, file: &str, content: &[u8]) -> Result<(), Failure> {
        if file == "-" || file == "/dev/stdout" {
            self.output.extend(content);
            return Ok(());
        }
        let path = files::resolve(self.context.cwd, file);
        if let Some(folder) = path.parent().filter(|_| self.options.has("create-dirs")) {
            // If this fails, the write says why.
            self.context.fs.mkdir(folder, true).await.ok();
        }
        let written = self.context.fs.write_file(&path, content).await;
        written.map_err(|error| Failure::new(23, format!("Failed to write {file}: {}", files::reason(&error))))
    }
}

async fn read(context: &BuiltinContext<'_>, file: &str) -> Result<Vec<u8>, Failure> {
    if file == "-" || file == "/dev/stdin" {
        return Ok(input::all(context));
    }
    let content = context.fs.read_file(&files::resolve(context.cwd, file)).await;
    content.map_err(|error| Failure::new(26, format!("Failed to read {file}: {}", files::reason(&error))))
}

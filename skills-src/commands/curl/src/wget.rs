//! A basic `wget`: its common options, put in curl's terms.

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};

use super::Failure;
use crate::unavailable;

pub struct Wget;

#[async_trait]
impl Builtin for Wget {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        let arguments = match translate(context.args) {
            Ok(arguments) => arguments,
            Err(message) => return Ok(ExecResult::err(format!("wget: {message}\n"), 2)),
        };
        let result = super::run("wget", &context, &arguments).await;
        let exit_code = match result.exit_code {
            code @ (0 | 2) => code,
            Failure::HTTP => 8,
            23 | 26 => 3,
            _ => 4,
        };
        Ok(ExecResult { exit_code, ..result })
    }
}

fn translate(arguments: &[String]) -> std::result::Result<Vec<String>, String> {
    let mut line = vec!["--location".to_owned(), "--fail".to_owned()];
    let (mut file, mut urls) = (None, Vec::new());
    let mut arguments = arguments.iter().cloned();
    let mut rest_of_cluster = None;
    while let Some(argument) = rest_of_cluster.take().or_else(|| arguments.next()) {
        let (name, attached) = match argument.split_at_checked(2) {
            Some(("--", _)) => argument.split_once('=').unwrap_or((&argument, "")),
            Some(("-n", "v")) => ("--no-verbose", ""),
            Some((name, rest)) if name.starts_with('-') => (name, rest),
            _ => {
                urls.push(argument);
                continue;
            }
        };
        let mut value = || match attached {
            "" => arguments.next().ok_or(format!("option {name} requires an argument")),
            attached => Ok(attached.to_owned()),
        };
        match name {
            "-q" | "--quiet" => {
                line.push("--silent".to_owned());
                rest_of_cluster = (!attached.is_empty()).then(|| format!("-{attached}"));
            }
            "-O" | "--output-document" => file = Some(value()?),
            "-P" | "--directory-prefix" => line.extend(["--create-dirs".into(), format!("--output-dir={}", value()?)]),
            "-U" | "--user-agent" => line.push(format!("--user-agent={}", value()?)),
            "-T" | "--timeout" => line.push(format!("--max-time={}", value()?)),
            "-t" | "--tries" => line.push(format!("--retry={}", value()?.parse::<u32>().unwrap_or(1).max(1) - 1)),
            "--header" => line.push(format!("--header={}", value()?)),
            "--method" => line.push(format!("--request={}", value()?)),
            "--post-data" | "--body-data" => line.push(format!("--data-raw={}", value()?)),
            "--post-file" | "--body-file" => line.push(format!("--data-binary=@{}", value()?)),
            "--spider" => {
                line.push("--head".to_owned());
                file = Some("/dev/null".to_owned());
            }
            "--no-verbose" | "--show-progress" | "--progress" | "--no-check-certificate" | "--https-only" => {}
            _ => return Err(unavailable(&format!("option {name}"))),
        }
    }
    for url in urls {
        let path = url.split(['?', '#']).next().unwrap_or_default().rsplit("://").next().unwrap_or_default();
        let name = path.rsplit_once('/').map(|(_, name)| name).filter(|name| !name.is_empty());
        line.extend([format!("--output={}", file.as_deref().or(name).unwrap_or("index.html")), format!("--url={url}")]);
    }
    Ok(line)
}

//! Tools that are the functions of a Python or JavaScript file.
//!
//! The interpreter runs a harness with the arguments `MARK FILE` to list them, or `MARK FILE NAME JSON` to call one.
//! It prints the mark and an [`Answer`] on one line. All else that is printed is the log. The harness shares an
//! instance with the skill's code, so its answer is checked like any guest's.

mod fit;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;
use skillcell_engine::{Call, Content, Failure, Finished};
use skillcell_format::{Language, ToolSpec};
use skillcell_library::Record;
use skillcell_sandbox::{Channel, checked_specs};

use crate::runner::{Cancelled, Runner, Transcript};
use crate::{Broker, Error, Result};

/// The most that is kept of a function's error, which is as much as of a component's.
const MAX_FAILURE_BYTES: usize = 16 * 1024;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Result(Value),
    Failed(String),
}

/// A call of a function. Its arguments and its result must fit the schemas that were pinned at install.
pub(crate) struct FunctionCall<'a> {
    pub(crate) file: &'a str,
    pub(crate) tool: &'a ToolSpec,
    pub(crate) arguments: &'a Value,
}

#[async_trait]
impl Runner for FunctionCall<'_> {
    async fn run(&self, broker: &Broker, skill: &Record, call: Call, stop: Cancelled<'_>) -> Result<Finished> {
        let Self { file, tool, arguments } = *self;
        // Not even the user's own arguments carry a secret in.
        let arguments = call.grant.secrets().redactor().json(arguments.clone());
        let arguments = fit::without_needless_nulls(arguments, &tool.input_schema);
        if let Err(cause) = fit::check(&arguments, &tool.input_schema) {
            return Ok(Failure::InvalidArguments(cause).into());
        }
        let (answer, logs) = ask(broker, skill, call, &[file, &tool.name, &arguments.to_string()], stop).await?;
        let result = answer.and_then(|value| match (value, &tool.output_schema) {
            (Value::Null, None) => Ok(Vec::new()),
            (Value::String(text), None) => Ok(vec![Content::Text(text)]),
            (value, schema) => match schema.iter().try_for_each(|schema| fit::check(&value, schema)) {
                Ok(()) => Ok(vec![Content::Json(value.to_string())]),
                Err(cause) => Err(Failure::Failed(format!("its result is not of the type that it declares: {cause}"))),
            },
        });
        Ok(Finished { result, logs })
    }
}

/// Asks the skill's `file` for its functions.
pub(crate) async fn list(broker: &Broker, skill: &Record, file: &str, call: Call) -> Result<Vec<ToolSpec>> {
    let (answer, logs) = ask(broker, skill, call, &[file], &mut std::future::pending()).await?;
    let refuse = |cause: &dyn std::fmt::Display| {
        let logs: String = logs.lines().take(30).map(|line| format!("\n  | {line:.200}")).collect();
        Error::unusable(skill, format!("{cause}{logs}"))
    };
    let listed = answer.map_err(|failure| refuse(&format!("asked for its tools, {failure}")))?;
    let mut tools: Vec<ToolSpec> = serde_json::from_value(listed).map_err(|error| refuse(&error))?;
    if tools.is_empty() {
        return Err(refuse(&"it has no function that is public, or exported by name"));
    }
    // Text, nothing, or a value of any type is not a result that a schema describes.
    let says_nothing = |schema: &mut Value| match schema["type"].as_str() {
        Some(kind) => matches!(kind, "string" | "null"),
        None => schema.get("anyOf").or(schema.get("enum")).is_none(),
    };
    tools.iter_mut().for_each(|tool| drop(tool.output_schema.take_if(says_nothing)));
    checked_specs(tools).map_err(|cause| refuse(&cause))
}

/// Runs the harness on `request`, which starts with the skill's file. Returns its answer, and the log.
async fn ask(
    broker: &Broker,
    skill: &Record,
    call: Call,
    request: &[&str],
    stop: Cancelled<'_>,
) -> Result<(Result<Value, Failure>, String)> {
    let start = match Language::of_script(request[0], &[]) {
        Some(Language::Python) => [Language::Python.program(), "-P", "-c", include_str!("harness.py")],
        _ => [Language::JavaScript.program(), "--input-type=module", "-e", include_str!("harness.mjs")],
    };
    let (mark, grant) = (format!("answer-{}:", skillcell_ambient::new_id()), call.grant.clone());
    let path = format!("/skills/{}/{}", skill.name, request[0]);
    let (script, printed) = Transcript::of([&start[..], &[&mark, &path], &request[1..]].concat(), false);
    let ended = script.run(broker, skill, call, stop).await?.result.map(drop);

    let [output, errors] = [Channel::Output, Channel::Errors].map(|channel| printed.text(channel));
    let (before, rest) = output.rsplit_once(&mark).unwrap_or((&output, ""));
    let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
    // What was printed has been redacted, but JSON has more ways to spell a value.
    let redactor = grant.secrets().redactor();
    let answer = match (ended, serde_json::from_str(line)) {
        (Ok(()), Ok(Answer::Result(value))) => Ok(redactor.json(value)),
        (Ok(()), Ok(Answer::Failed(cause))) => Err(Failure::Failed(cut(redactor.text(cause), MAX_FAILURE_BYTES))),
        (Ok(()), Err(_)) if line.is_empty() => Err(Failure::Crashed("it ended without returning".to_owned())),
        (Ok(()), Err(_)) => Err(Failure::Crashed("it returned malformed JSON".to_owned())),
        (Err(failure), _) => Err(failure),
    };
    let parts = [before, after, errors.as_str()].map(str::trim_end);
    let logs = parts.iter().filter(|part| !part.is_empty()).map(|part| format!("{part}\n")).collect();
    Ok((answer, cut(logs, grant.limits().logs.0.try_into().unwrap_or(usize::MAX))))
}

fn cut(mut text: String, most: usize) -> String {
    text.truncate(text.floor_char_boundary(most));
    text
}

//! Tools that are the functions of a Python or JavaScript file.
//!
//! The interpreter runs a harness with the arguments `MARK FILE` to list them, or `MARK FILE NAME JSON` to call one.
//! It prints the mark and an [`Answer`] on one line. All else that is printed is the log. The harness shares an
//! instance with the skill's code, so its answer is checked like any guest's.

mod fit;

use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::Value;
use skillcell_format::{Language, ToolSpec};
use skillcell_library::{Record, durable};
use skillcell_sandbox::{Call, Channel, Console, Content, Failure, Finished, Folders, Script, checked_specs};
use tempfile::TempDir;

use crate::broker::unusable;
use crate::provision::write_files;
use crate::{Broker, CallRequest, Candidate, Error, lock, new_id};

/// As for a component's error.
const MAX_FAILURE_BYTES: usize = 16 * 1024;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Result(Value),
    Failed(String),
}

/// What was printed, on each channel.
#[derive(Default)]
struct Printed(Mutex<[Vec<u8>; 2]>);

impl Console for Printed {
    fn write(&self, channel: Channel, bytes: &[u8]) -> bool {
        lock(&self.0)[channel as usize].extend(bytes);
        true
    }

    fn drops_colours(&self, _: Channel) -> bool {
        true
    }

    fn lends_input(&self) -> bool {
        false
    }
}

impl Broker {
    /// Asks a candidate's file for its functions. `call` has no folders, and gets the candidate's own, read-only.
    pub(crate) async fn list_functions(&self, candidate: &Candidate, call: Call) -> Result<Vec<ToolSpec>, Error> {
        let (skill, scratch) = (&candidate.record, self.scratch());
        let at = skillcell_library::Error::at(&scratch);
        durable::create_private_folder(&scratch)?;
        let work = TempDir::with_prefix_in("functions-", &scratch).map_err(&at)?;
        let [package, python] = ["skill", "python"].map(|name| work.path().join(name));
        write_files(candidate.scanned.package().files(), &package).map_err(&at)?;
        write_files(candidate.python.iter().flat_map(|python| python.files()), &python).map_err(&at)?;
        let call = Call { folders: Folders { package: Some(package), python: Some(python), ..call.folders }, ..call };

        let (answer, logs) = self.ask_harness(skill, call, &[], std::future::pending()).await?;
        let refuse = |cause: &dyn std::fmt::Display| {
            let logs: String = logs.lines().take(30).map(|line| format!("\n  | {line:.200}")).collect();
            unusable(skill, &format!("{cause}{logs}"))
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

    /// Calls a function. Its arguments and its result must fit the schemas that were pinned at install.
    pub(crate) async fn call_function(
        &self,
        skill: &Record,
        call: Call,
        request: &CallRequest,
        cancelled: impl Future<Output = ()>,
    ) -> Result<Finished, Error> {
        let tool = skill.tools.iter().find(|tool| tool.name == request.tool);
        let tool = tool.ok_or_else(|| Error::Usage(format!("{} has no tool `{}`", skill.name, request.tool)))?;
        // Not even the user's own arguments carry a secret in.
        let arguments = call.grant.secrets().redactor().json(request.arguments.clone());
        let arguments = fit::without_needless_nulls(arguments, &tool.input_schema);
        if let Err(cause) = fit::check(&arguments, &tool.input_schema) {
            return Ok(Finished { result: Err(Failure::InvalidArguments(cause)), logs: String::new() });
        }
        let (answer, logs) =
            self.ask_harness(skill, call, &[tool.name.clone(), arguments.to_string()], cancelled).await?;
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

    /// The harness's answer, and the log.
    async fn ask_harness(
        &self,
        skill: &Record,
        call: Call,
        request: &[String],
        cancelled: impl Future<Output = ()>,
    ) -> Result<(Result<Value, Failure>, String), Error> {
        let file = skill.manifest.functions.as_deref().unwrap_or_default();
        let (language, options) = match Language::of_script(file, &[]) {
            Some(Language::Python) => (Language::Python, ["-P", "-c", include_str!("harness.py")]),
            _ => (Language::JavaScript, ["--input-type=module", "-e", include_str!("harness.mjs")]),
        };
        self.runtimes_for_call()(language.program()).map_err(Error::Usage)?;
        let (mark, path) = (format!("answer-{}:", new_id()), format!("/skills/{}/{file}", skill.name));
        let start = [language.program()].into_iter().chain(options).chain([&*mark, &*path]).map(str::to_owned);
        let (printed, grant) = (Arc::new(Printed::default()), call.grant.clone());
        let script = Script {
            arguments: start.chain(request.iter().cloned()).collect(),
            environment: Vec::new(),
            console: printed.clone(),
        };
        let ended = self.sandbox()?.script(self.runtimes_for_call(), call, &script, cancelled).await;

        let [output, errors] = lock(&printed.0).each_ref().map(|bytes| String::from_utf8_lossy(bytes).into_owned());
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
}

fn cut(mut text: String, most: usize) -> String {
    text.truncate(text.floor_char_boundary(most));
    text
}

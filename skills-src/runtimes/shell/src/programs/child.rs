//! Runs a program in a fresh instance, with the shell's streams, variables and working folder.

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, StreamData, SubCommand, async_trait};

use crate::bindings::skillcell::skill::process::{self, Invocation, Sink, Streams};
use crate::{internal, output};

/// Takes a probe's ticket, a time limit or nothing, and then the command line.
pub const START: &str = "/usr/libexec/skillcell/start";
const TIMED_OUT: i32 = 124;

pub fn steps(line: Vec<String>, limit: Option<u64>, stdin: Option<&StreamData>) -> Vec<SubCommand> {
    let (probe, ticket) = output::probe();
    let arguments = [vec![ticket, limit.map(|limit| limit.to_string()).unwrap_or_default()], line].concat();
    vec![probe, internal::step(START, &arguments, stdin.cloned())]
}

pub struct Start;

#[async_trait]
impl Builtin for Start {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        let [ticket, limit, arguments @ ..] = context.args else { return Ok(ExecResult::with_code("", 2)) };
        let mut arguments = arguments.to_vec();
        let copies = copy_substitutions(&context, &mut arguments).await;
        let invocation = Invocation {
            arguments,
            environment: context.env.iter().map(|(name, value)| (name.clone(), value.clone())).collect(),
            folder: context.cwd.to_string_lossy().into_owned(),
        };
        let [output, errors] = output::is_inherited(ticket).map(|is| if is { Sink::Inherit } else { Sink::Capture });
        let streams = Streams { input: context.stdin_bytes().map(<[u8]>::to_vec), output, errors };
        let outcome = process::run(&invocation, &streams, limit.parse().ok());
        for copy in copies {
            std::fs::remove_file(copy).ok();
        }
        Ok(match outcome {
            Ok(finished) => ExecResult {
                stdout: finished.output.into(),
                stderr: finished.errors.into(),
                exit_code: finished.code.map_or(TIMED_OUT, i32::from),
                ..ExecResult::default()
            },
            Err(message) => ExecResult::err(message + "\n", 127),
        })
    }
}

/// The file behind `<(command)` exists only in this instance, so the child is given a copy.
async fn copy_substitutions(context: &BuiltinContext<'_>, arguments: &mut [String]) -> Vec<String> {
    let mut copies = Vec::new();
    for argument in arguments {
        if argument.strip_prefix("/dev/fd/").is_some_and(|number| number.len() > 1)
            && let Ok(content) = context.fs.read_file(argument.as_ref()).await
            && let Some(folder) = context.env.get("TMPDIR")
        {
            let copy = format!("{folder}/fd-{:x}", wasip2::random::random::get_random_u64());
            if std::fs::write(&copy, content).is_ok() {
                argument.clone_from(&copy);
                copies.push(copy);
            }
        }
    }
    copies
}

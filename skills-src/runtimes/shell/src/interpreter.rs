//! Sets bashkit up and runs one command on it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bashkit::hooks::{HookAction, ToolEvent};
use bashkit::{Bash, BuiltinRegistry, ExecOptions, ExecutionLimits, MemoryLimits, SessionLimits};

use crate::{corrections, curl, files, input, internal, output, programs, script, system};

/// Runs the arguments as one command, with no second parse of them.
///
/// From four subshells down, bashkit runs a pipeline's stages in turn, while background jobs stay concurrent.
/// Only then can a command tell a pipe from the inherited input, and `a | while read` keep its remaining lines.
const ONE_COMMAND: &str = r#"( ( ( ( "$@" ) ) ) )"#;

pub fn run(arguments: Vec<String>, environment: Vec<(String, String)>, folder: String) -> u8 {
    let registry = BuiltinRegistry::new();
    input::register(&registry);
    output::register(&registry);
    programs::register_internal(&registry);

    let mut builder = Bash::builder()
        .fs(Arc::new(files::Files))
        .rootfs(false)
        .follow_symlinks(false)
        .limits(execution_limits())
        .session_limits(SessionLimits::unlimited())
        .memory_limits(memory_limits())
        .builtin_filter(system::provides)
        .builtin_registry(registry)
        .command_resolver(Arc::new(programs::Unavailable))
        .before_tool(Box::new(|event| HookAction::Continue(before_command(event))))
        .builtin("curl", Box::new(curl::Curl))
        .builtin("wget", Box::new(curl::Wget));
    for (name, program) in programs::all().into_iter().chain(corrections::builtins()) {
        builder = builder.builtin(name, program);
    }
    for (name, value) in environment {
        builder = builder.env(name, value);
    }
    let mut bash = builder.env("PWD", &folder).cwd(folder).build();

    let options = ExecOptions::new().arg0("bash").positional(arguments).streaming(Box::new(output::deliver));
    let executor = tokio::runtime::Builder::new_current_thread().enable_time().build().expect("it needs no resources");
    match executor.block_on(bash.exec_with_options(ONE_COMMAND, options)) {
        Ok(result) => {
            output::deliver_missed(&result.stderr);
            result.exit_code as u8
        }
        Err(error) => {
            eprintln!("bash: {error}");
            2
        }
    }
}

fn before_command(mut event: ToolEvent) -> ToolEvent {
    if event.name == "trap" && event.args.iter().any(|argument| argument.eq_ignore_ascii_case("ERR")) {
        internal::HAS_ERR_TRAP.store(true, Ordering::Relaxed);
    }
    corrections::correct_arguments(&event.name, &mut event.args);
    script::before_command(event)
}

/// The host has the limits. Depths stay bounded, because the stack is.
fn execution_limits() -> ExecutionLimits {
    // Halved, so that bashkit's sums of them do not overflow.
    const ANY: usize = usize::MAX / 2;
    const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
    ExecutionLimits {
        max_work_units: u64::MAX / 2,
        max_aggregate_input_bytes: u64::MAX / 2,
        max_live_intermediate_bytes: u64::MAX / 2,
        max_commands: ANY,
        max_loop_iterations: ANY,
        max_total_loop_iterations: ANY,
        timeout: YEAR,
        parser_timeout: YEAR,
        max_input_bytes: ANY,
        max_parser_operations: ANY,
        max_stdout_bytes: ANY,
        max_stderr_bytes: ANY,
        max_word_split_fields: ANY,
        max_word_split_bytes: ANY,
        max_background_jobs: ANY,
        ..ExecutionLimits::default()
    }
}

fn memory_limits() -> MemoryLimits {
    const ANY: usize = usize::MAX / 2;
    MemoryLimits {
        max_variable_count: ANY,
        max_total_variable_bytes: ANY,
        max_array_entries: ANY,
        max_function_count: ANY,
        max_function_body_bytes: ANY,
    }
}

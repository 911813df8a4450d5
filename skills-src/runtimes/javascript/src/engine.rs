//! Sets the engine up, and hands over to the embedded JavaScript.

use std::mem::ManuallyDrop;
use std::rc::Rc;

use boa_engine::error::EngineError;
use boa_engine::{Context, JsResult, JsValue};
use serde_json::json;

use crate::jobs::Jobs;
use crate::modules::{self, Loader};
use crate::{Invocation, native, string_search};

/// About as deep as Node goes.
const MAX_CALL_DEPTH: usize = 10_000;
/// Spread arguments count against this too.
const MAX_STACK_VALUES: usize = 2_000_000;
const MAX_TRACE_FRAMES: usize = 20;

/// Runs the command line, which ends the instance itself. This returns only after an error that no script can catch.
pub fn run(invocation: &Invocation) -> u8 {
    if let Err(error) = boot(invocation) {
        match error.as_engine() {
            Some(EngineError::RuntimeLimit(_)) => eprintln!("RangeError: Maximum call stack size exceeded\n{error}"),
            _ => eprintln!("{error}"),
        }
    }
    1
}

fn boot(invocation: &Invocation) -> JsResult<JsValue> {
    let jobs = Rc::new(Jobs::default());
    let builder = Context::builder().host_hooks(jobs.clone()).job_executor(jobs);
    // The instance is thrown away whole, so freeing the heap would only cost time.
    let context = &mut *ManuallyDrop::new(builder.module_loader(Rc::new(Loader::default())).build()?);
    let limits = context.runtime_limits_mut();
    limits.set_recursion_limit(MAX_CALL_DEPTH);
    limits.set_stack_size_limit(MAX_STACK_VALUES);
    limits.set_backtrace_limit(MAX_TRACE_FRAMES);
    string_search::install(context)?;

    let Invocation { arguments, environment, folder } = invocation;
    // Node, too, replaces bytes that are not UTF-8.
    let text = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).into_owned();
    let arguments: Vec<_> = arguments.iter().map(text).collect();
    let environment: Vec<_> = environment.iter().map(|(name, value)| [text(name), text(value)]).collect();
    let invocation = json!({ "arguments": arguments, "environment": environment, "folder": folder });
    let native = native::object(context);
    native.set(boa_engine::js_string!("invocation"), JsValue::from_json(&invocation, context)?, true, context)?;
    let boot = modules::compile_embedded("internal/boot.js", context)?;
    boot.as_callable().expect("the boot script is embedded").call(&JsValue::undefined(), &[native.into()], context)
}

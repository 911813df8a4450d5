//! Time, chance, jobs, other programs and the exit.

use std::time::Duration;

use boa_engine::builtins::promise::PromiseState;
use boa_engine::{JsResult, JsValue};
use wasip2::clocks::monotonic_clock;
use wasip2::random::random::get_random_bytes;

use super::Function;
use super::call::{Call, failure, string};
use crate::Invocation;
use crate::jobs::Jobs;
use crate::skillcell::skill::process::{self, Sink, Streams};

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("now", |_| Ok((monotonic_clock::now() as f64 / 1e6).into())),
    ("sleep", sleep),
    ("random", |call| call.new_buffer(&get_random_bytes(call.number(0).unwrap_or(0.0) as u64))),
    ("memorySize", |_| Ok((core::arch::wasm32::memory_size(0) as f64 * 65_536.0).into())),
    ("runJobs", |call| call.context.run_jobs().map(|()| JsValue::undefined())),
    ("takeRejections", take_rejections),
    ("promiseState", promise_state),
    ("run", run),
    ("exit", exit),
];

/// The host ends the instance, since the engine cannot unwind out of a module that awaits.
fn exit(call: &mut Call) -> JsResult<JsValue> {
    wasip2::cli::exit::exit_with_code(call.value(0).to_uint8(call.context)?);
    unreachable!("the instance has ended")
}

fn sleep(call: &mut Call) -> JsResult<JsValue> {
    std::thread::sleep(Duration::from_micros((call.number(0).unwrap_or(0.0) * 1e3).ceil() as u64));
    Ok(JsValue::undefined())
}

fn take_rejections(call: &mut Call) -> JsResult<JsValue> {
    let promises = Jobs::of(call.context).take_rejections();
    Ok(call.new_array(promises.into_iter().map(|promise| promise.upcast().into())))
}

fn promise_state(call: &mut Call) -> JsResult<JsValue> {
    let (state, value) = match call.value(0).as_promise().map(|promise| promise.state()) {
        Some(PromiseState::Fulfilled(value)) => ("fulfilled", value),
        Some(PromiseState::Rejected(reason)) => ("rejected", reason),
        Some(PromiseState::Pending) | None => ("pending", JsValue::undefined()),
    };
    Ok(call.new_array([string(state), value]))
}

/// The first three arguments: a command line, its variables and its working folder.
pub fn invocation(call: &mut Call) -> JsResult<Invocation> {
    let (words, variables): (Vec<String>, Vec<(String, String)>) = (call.data(0)?, call.data(1)?);
    Ok(Invocation {
        arguments: words.into_iter().map(String::into_bytes).collect(),
        environment: variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
        folder: call.text(2)?,
    })
}

fn run(call: &mut Call) -> JsResult<JsValue> {
    let invocation = invocation(call)?;
    let sink = |name: String| match name.as_str() {
        "inherit" => Sink::Inherit,
        "output" => Sink::Output,
        _ => Sink::Capture,
    };
    let input = if call.value(3).is_undefined() { None } else { Some(call.bytes(3)?) };
    let streams = Streams { input, output: sink(call.text(4)?), errors: sink(call.text(5)?) };
    let finished = process::run(&invocation, &streams, call.number(6).map(|millis| millis as u64)).map_err(failure)?;
    let code = finished.code.map_or(JsValue::null(), JsValue::from);
    let (output, errors) = (call.new_buffer(&finished.output)?, call.new_buffer(&finished.errors)?);
    Ok(call.new_array([code, output, errors]))
}

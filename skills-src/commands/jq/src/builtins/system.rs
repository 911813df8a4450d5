//! The builtins that reach outside the filter: inputs, variables, standard error and exit.

use std::iter;

use jaq_core::Exn;
use jaq_core::box_iter::box_once;
use jaq_core::native::bome;

use super::{Builtin, native};
use crate::inputs::INPUTS;
use crate::value::{Error, Object, Result, Value};

pub fn all() -> Vec<Builtin> {
    let mut all = functions! {
        "input" => |_| next_input().unwrap_or_else(|| Err(Error::str("No more inputs"))),
        "input_filename" => |_| Ok(INPUTS.with_borrow(|inputs| inputs.file_name.clone()).map_or(Value::Null, Value::from)),
        "input_line_number" => |_| Ok(INPUTS.with_borrow_mut(|inputs| inputs.line_number()).into()),
        "env" => |_| Ok(environment()),
        "debug" => |input| {
            eprintln!("[\"DEBUG:\",{input}]");
            Ok(input)
        },
        "stderr" => |input| {
            eprint!("{input}");
            Ok(input)
        },
    };
    all.extend([
        native("inputs", "", |_| Box::new(iter::from_fn(next_input).map(|input| Ok(input?)))),
        native("halt", "", |_| box_once(Err(Exn::halt(0)))),
        native("halt_error", "$", |(mut context, input)| match context.pop_var().number() {
            Ok(code) => {
                eprint!("{}{}", input.to_text(), if input.kind() == "string" { "" } else { "\n" });
                box_once(Err(Exn::halt(code as i32)))
            }
            Err(error) => bome(Err(error)),
        }),
    ]);
    all
}

fn next_input() -> Option<Result> {
    INPUTS.with_borrow_mut(|inputs| inputs.next_input()).map_err(Error::str).transpose()
}

pub fn environment() -> Value {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    std::env::vars_os().map(|(name, value)| (text(name).into(), text(value).into())).collect::<Object>().into()
}

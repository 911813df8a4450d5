//! jq's builtins. Those that are short in jq's own language are in `builtins/prelude.jq`.

/// Makes builtins that take values and have one result. Each is written as a closure over its input and arguments.
macro_rules! functions {
    ($($name:expr => |$input:pat_param $(, $argument:ident)*| $body:expr,)*) => {
        vec![$({
            let arguments: &[&str] = &[$(stringify!($argument)),*];
            $crate::builtins::native($name, &"$".repeat(arguments.len()), |(mut context, input)| {
                let call = |$input: Value, [$($argument),*]: [Value; _]| -> $crate::value::Result { $body };
                jaq_core::native::bome(call(input, $crate::builtins::pop_values(&mut context)))
            })
        }),*]
    };
}

mod collections;
mod control;
mod dates;
mod formats;
mod math;
mod regex;
mod strings;
mod system;

use jaq_core::data::JustLut;
use jaq_core::native::Fun;
use jaq_core::{Bind, Ctx, Native, RunPtr};

pub use self::collections::stream_events;
pub use self::system::environment;
use crate::value::Value;

pub type Data = JustLut<Value>;
type Builtin = Fun<Data>;

pub const PRELUDE: &str = include_str!("builtins/prelude.jq");

pub fn natives() -> impl Iterator<Item = Builtin> {
    let own = [
        collections::all(),
        control::all(),
        dates::all(),
        formats::all(),
        math::all(),
        regex::all(),
        strings::all(),
        system::all(),
    ];
    let from_jaq = jaq_core::funs().filter(|(name, ..)| ["path", "first", "limit", "skip"].contains(name));
    own.into_iter().flatten().chain(from_jaq)
}

/// `parameters` has a `$` for each value that the builtin takes, and an `f` for each filter.
fn native(name: &'static str, parameters: &str, run: RunPtr<Data>) -> Builtin {
    let parameters = parameters.chars().map(|mark| if mark == '$' { Bind::Var(()) } else { Bind::Fun(()) });
    (name, parameters.collect(), Native::<Data>::new(run))
}

fn pop_values<const N: usize>(context: &mut Ctx<'_, Data>) -> [Value; N] {
    let mut values = std::array::from_fn(|_| context.pop_var());
    values.reverse();
    values
}

//! Calls the built-in functions, and has those that do not work on strings or arrays.

use jiff::tz::TimeZone;

use super::{Machine, Outcome};
use crate::builtin::Builtin;
use crate::random::Random;
use crate::text::{self, Text};
use crate::value::Value;
use crate::{dialect, fatal, format, number, special, time};

/// How many bits of an integer a number holds exactly.
const MANTISSA_BITS: u32 = 53;

impl Machine<'_> {
    /// Takes a function's arguments from the stack, and returns its result.
    pub(super) fn builtin(&mut self, builtin: Builtin, count: usize) -> Outcome<Value> {
        let start = self.stack.len() - count;
        let result = match self.pure_builtin(builtin, &self.stack[start..])? {
            Some(result) => result,
            None => {
                let arguments: [_; 4] =
                    std::array::from_fn(|index| self.stack.get_mut(start + index).map(std::mem::take));
                self.stateful_builtin(builtin, arguments)?
            }
        };
        self.stack.truncate(start);
        Ok(result)
    }

    /// Returns `None` for a function that changes the machine.
    fn pure_builtin(&self, builtin: Builtin, arguments: &[Value]) -> Outcome<Option<Value>> {
        let number = |index: usize| arguments[index].number();
        let text = |index: usize| self.text(arguments[index].clone());
        Ok(Some(match builtin {
            Builtin::Length => match &arguments[0] {
                Value::Array(array) => array.len().into(),
                _ => text(0).character_count().into(),
            },
            Builtin::Substr => super::strings::substring(&text(0), number(1), arguments.get(2).map(Value::number)),
            Builtin::Index => self.index(text(0), text(1)).into(),
            Builtin::Tolower => Value::string(text::lowercase(&text(0))),
            Builtin::Toupper => Value::string(text::uppercase(&text(0))),
            Builtin::Sprintf => {
                let mut output = Vec::new();
                format::write(&mut output, &text(0), &arguments[1..], &self.conversion_format)?;
                Value::string(output)
            }
            Builtin::Int => Value::Number(number(0).trunc()),
            Builtin::Sqrt => Value::Number(number(0).sqrt()),
            Builtin::Exp => Value::Number(number(0).exp()),
            Builtin::Log => Value::Number(number(0).ln()),
            Builtin::Sin => Value::Number(number(0).sin()),
            Builtin::Cos => Value::Number(number(0).cos()),
            Builtin::Atan2 => Value::Number(number(0).atan2(number(1))),
            Builtin::And => bitwise(arguments, |left, right| left & right)?,
            Builtin::Or => bitwise(arguments, |left, right| left | right)?,
            Builtin::Xor => bitwise(arguments, |left, right| left ^ right)?,
            Builtin::Lshift => bitwise(arguments, |bits, count| bits.unbounded_shl(count as u32))?,
            Builtin::Rshift => bitwise(arguments, |bits, count| bits.unbounded_shr(count as u32))?,
            Builtin::Compl => from_bits(!to_bits(&arguments[0])?),
            Builtin::Strtonum => {
                let prefixed = || number::with_radix_prefix(text(0).trim_ascii_start()).map(|(number, _)| number);
                Value::Number(arguments[0].numeric().or_else(prefixed).unwrap_or_else(|| number(0)))
            }
            Builtin::Isarray => matches!(arguments[0], Value::Array(_)).into(),
            Builtin::Typeof => Value::string(type_name(&arguments[0]).as_bytes()),
            Builtin::Systime => Value::Number(time::now()),
            Builtin::Strftime => {
                let template = if arguments.is_empty() { time::DEFAULT_FORMAT.into() } else { text(0) };
                let seconds = arguments.get(1).map_or_else(time::now, Value::number);
                Value::string(time::format(&template, seconds, self.time_zone(arguments.get(2)))?)
            }
            Builtin::Mktime => Value::Number(time::parse(&text(0), &self.time_zone(arguments.get(1))).unwrap_or(-1.0)),
            _ => return Ok(None),
        }))
    }

    fn stateful_builtin(
        &mut self,
        builtin: Builtin,
        [first, second, third, fourth]: [Option<Value>; 4],
    ) -> Outcome<Value> {
        let has_argument = first.is_some();
        let first = first.unwrap_or_default();
        Ok(match builtin {
            Builtin::Rand => Value::Number(self.random.fraction()),
            Builtin::Srand => {
                let seed = if has_argument { first.number() } else { time::now() };
                Value::Number(std::mem::replace(&mut self.random, Random::new(seed)).seed)
            }
            Builtin::Close => Value::Number(self.streams.close(&self.text(first))?.map_or(-1.0, f64::from)),
            Builtin::System => Value::Number(self.streams.system(&self.text(first))?.into()),
            Builtin::Fflush => {
                let is_standard = !has_argument && !dialect::is_gawk();
                let name = if is_standard { b"/dev/stdout".to_vec().into() } else { self.text(first) };
                let is_open =
                    if name.is_empty() { self.streams.flush_all().map(|()| true) } else { self.streams.flush(&name) };
                Value::Number(if is_open? { 0.0 } else { -1.0 })
            }
            Builtin::Split | Builtin::Patsplit => self.split(builtin, self.text(first), second, third, fourth)?.into(),
            Builtin::Match => self.locate(&self.text(first), &second.unwrap_or_default(), third)?,
            Builtin::Gensub => {
                let [replacement, which, text]: [Text; 3] =
                    [second, third, fourth].map(|it| self.text(it.unwrap_or_default()));
                self.gensub(&first, &replacement, &which, &text)?
            }
            Builtin::Asort | Builtin::Asorti => self.sort(builtin == Builtin::Asorti, first, second, third)?.into(),
            _ => unreachable!("the other functions are pure, or have an instruction of their own"),
        })
    }

    fn time_zone(&self, is_utc: Option<&Value>) -> TimeZone {
        let subscript = Value::string(b"TZ".to_vec());
        match is_utc {
            Some(is_utc) if is_utc.is_true() => TimeZone::UTC,
            // Only gawk applies a change to `ENVIRON`.
            _ if dialect::is_gawk() => {
                time::zone(&self.special_element(special::ENVIRON, &subscript).unwrap_or_default())
            }
            _ => time::zone(program::bytes(&std::env::var_os("TZ").unwrap_or_default())),
        }
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Unset => "untyped",
        Value::Number(_) => "number",
        Value::Array(_) => "array",
        _ if value.numeric().is_some() => "strnum",
        _ => "string",
    }
}

fn bitwise(arguments: &[Value], combine: fn(u64, u64) -> u64) -> Outcome<Value> {
    let mut bits = to_bits(&arguments[0])?;
    for argument in &arguments[1..] {
        bits = combine(bits, to_bits(argument)?);
    }
    Ok(from_bits(bits))
}

fn to_bits(value: &Value) -> Outcome<u64> {
    match value.number() {
        number if number < 0.0 => Err(fatal(format_args!("a bit function cannot take the negative {number}")).into()),
        number => Ok(number as u64),
    }
}

/// Like gawk, drops the highest bits of an integer that a number cannot hold exactly.
fn from_bits(bits: u64) -> Value {
    let mask = ((1u64 << MANTISSA_BITS) - 1).unbounded_shl(bits.trailing_zeros());
    Value::Number((bits & mask) as f64)
}

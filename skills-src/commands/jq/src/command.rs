//! Runs a filter over each input, prints its results and chooses the exit code.

use std::io::Write;

use jaq_core::{Ctx, Vars};
use program::{Arguments, Failure};

use crate::builtins::{self, Data};
use crate::compile::compile;
use crate::inputs::{Format, INPUTS};
use crate::options::Options;
use crate::print::{self, OUTPUT};
use crate::value::Value;

const BAD_INPUT: u8 = 2;
const BAD_FILTER: u8 = 3;
const NO_RESULT: u8 = 4;
const FILTER_FAILED: u8 = 5;

pub fn run(name: &str, arguments: Arguments) -> Result<u8, Failure> {
    let options = Options::parse(arguments, name == "yq")?;
    if options.shows_version {
        println!("{}jq-1.6 (Skillcell's own, on jaq)", if name == "yq" { "yq: YAML input for " } else { "" });
        return Ok(0);
    }
    INPUTS.with_borrow_mut(|inputs| {
        inputs.files = if options.files.is_empty() { vec!["-".into()] } else { options.files.clone() }.into();
        (inputs.format, inputs.slurps) = (options.format, options.slurps);
    });
    let result = process(&options);
    print::flush()?;
    result
}

fn process(options: &Options) -> Result<u8, Failure> {
    let arguments = [("positional", options.positional.clone().into()), ("named", options.named.clone().into())];
    let mut variables =
        vec![("$ENV".to_owned(), builtins::environment()), ("$ARGS".to_owned(), Value::object(arguments))];
    variables.extend(options.named.iter().map(|(name, value)| (format!("${name}"), value.clone())));
    let (names, values): (Vec<_>, Vec<_>) = variables.into_iter().unzip();
    let filter =
        compile(&options.filter, &names).map_err(|message| Failure::new(BAD_FILTER, format!("error: {message}")))?;
    let context = Ctx::<Data>::new(&filter.lut, Vars::new(values));

    let mut null_input = Some(Value::Null);
    let mut next_input = || match options.has_null_input {
        true => Ok(null_input.take()),
        false => INPUTS.with_borrow_mut(|inputs| inputs.next_input()),
    };
    let (mut has_failed, mut last_truth) = (false, None);
    while let Some(input) =
        next_input().map_err(|message| Failure::new(BAD_INPUT, format!("parse error: {message}")))?
    {
        // As in jq, an error ends the results of one input, and only the last input's error sets the exit code.
        has_failed = false;
        for result in filter.id.run((context.clone(), input)) {
            match result.map_err(|exception| exception.get_err()) {
                Ok(value) => {
                    show(&value, options)?;
                    last_truth = Some(value.is_true());
                }
                Err(Ok(error)) => {
                    print::flush()?;
                    report(&error.into_val());
                    has_failed = true;
                    break;
                }
                Err(Err(halt)) => return Ok(halt.get_halt().map_or(FILTER_FAILED, |code| code as u8)),
            }
        }
    }
    Ok(match last_truth {
        _ if INPUTS.with_borrow(|inputs| inputs.has_missed_a_file) => BAD_INPUT,
        _ if has_failed => FILTER_FAILED,
        Some(false) if options.exits_by_result => 1,
        None if options.exits_by_result => NO_RESULT,
        _ => 0,
    })
}

fn show(value: &Value, options: &Options) -> Result<(), Failure> {
    let raw = if let Value::String(text) = value { Some(text).filter(|_| options.is_raw) } else { None };
    let is_quoted = raw.is_none() && matches!(value, Value::String(_) | Value::Array(_) | Value::Object(_));
    if options.format == Format::Yaml && is_quoted && !options.asks_for_json {
        // Of the two programs that are called yq, one prints YAML and the other JSON. A script may expect either.
        let refusal = Failure::unavailable("YAML output").message;
        return Err(Failure::new(2, refusal + "; give -r for plain strings, or -c or -o json for JSON"));
    }
    if options.terminator == "\0" && raw.is_some_and(|text| text.contains('\0')) {
        return Err(Failure::new(FILTER_FAILED, "error: Cannot dump a string containing NUL with --raw-output0"));
    }
    OUTPUT.with_borrow_mut(|output| {
        match raw.filter(|_| !options.style.is_ascii) {
            Some(text) => output.write_all(text.as_bytes())?,
            None => options.style.write(output, value, 0)?,
        }
        output.write_all(options.terminator.as_bytes())?;
        Ok(if options.is_unbuffered { output.flush() } else { Ok(()) }?)
    })
}

fn report(error: &Value) {
    let place =
        INPUTS.with_borrow_mut(|inputs| Some(format!("{}:{}", inputs.file_name.clone()?, inputs.line_number())));
    let note = if matches!(error, Value::String(_)) { "" } else { " (not a string)" };
    eprintln!("jq: error (at {}){note}: {}", place.as_deref().unwrap_or("<unknown>"), error.to_text());
}

//! The builtins that run other filters, or have no result or many: assignments, errors and generators.

use std::iter::{self, repeat_n};

use jaq_core::box_iter::{box_once, then};
use jaq_core::compile::TermId;
use jaq_core::native::bome;
use jaq_core::{Ctx, Cv, Exn, PathsPtr, ValX, ValXs};

use super::{Builtin, Data, native, pop_values};
use crate::paths;
use crate::value::{Error, Result, Value};

pub fn all() -> Vec<Builtin> {
    // These can also stand in a path, as in `del(.[] | select(…))`.
    let with_paths =
        |(name, parameters, run): Builtin, paths: PathsPtr<Data>| (name, parameters, run.with_paths(paths));
    let mut all = functions! {
        "null" => |_| Ok(Value::Null),
        "true" => |_| Ok(true.into()),
        "false" => |_| Ok(false.into()),
        "not" => |input| Ok((!input.is_true()).into()),
        "setpath" => |mut input, path, value| paths::set(&mut input, path.items()?, value).map(|()| input),
        "delpaths" => |mut input, list| {
            paths::delete(&mut input, list.items()?.iter().map(Value::items).collect::<Result<_>>()?).map(|()| input)
        },
    };
    all.extend([
        with_paths(native("empty", "", |_| Box::new(iter::empty())), |_| Box::new(iter::empty())),
        with_paths(native("error", "", |(_, input)| bome(Err(Error::new(input)))), |(_, (input, _))| {
            box_once(Err(Error::new(input).into()))
        }),
        with_paths(native("_last", "f", last), |(mut context, input)| {
            let (filter, context) = context.pop_fun();
            Box::new(filter.paths((context, input)).reduce(|earlier, later| earlier.and(later)).into_iter())
        }),
        native("_update", "ff", |call| box_once(update(call))),
        native("_assign", "$ff", assign),
        native("range", "$$$", range),
        native("fromstream", "f", from_stream),
    ]);
    all
}

fn last<'a>((mut context, input): Cv<'a, Data>) -> ValXs<'a, Value> {
    let (filter, context) = context.pop_fun();
    box_once(filter.run((context, input)).try_fold(Value::Null, |_, result| result))
}

fn paths_of<'a>((filter, context): &(TermId, Ctx<'a, Data>), input: &Value) -> ValX<'a, Vec<Vec<Value>>, Value> {
    let found = filter.paths((context.clone(), (input.clone(), Default::default()))).map(|result| {
        let mut path: Vec<Value> = result?.1.iter().cloned().collect();
        path.reverse();
        Ok(path)
    });
    found.collect()
}

/// `targets |= filter`. A target for which the filter has no result is deleted.
fn update<'a>((mut context, mut value): Cv<'a, Data>) -> ValX<'a, Value> {
    let ((filter, filter_context), targets) = (context.pop_fun(), context.pop_fun());
    let (targets, mut deleted) = (paths_of(&targets, &value)?, Vec::new());
    for path in &targets {
        match filter.run((filter_context.clone(), paths::take(&mut value, path)?)).next() {
            Some(new) => paths::set(&mut value, path, new?)?,
            None => deleted.push(path.as_slice()),
        }
    }
    paths::delete(&mut value, deleted)?;
    Ok(value)
}

/// `targets = operand`, `targets += operand` and the like, once for each result of the operand.
fn assign<'a>((mut context, input): Cv<'a, Data>) -> ValXs<'a, Value> {
    let ((operand, operand_context), targets, operator) = (context.pop_fun(), context.pop_fun(), context.pop_var());
    let operands: Vec<_> = operand.run((operand_context, input.clone())).collect();
    // `repeat_n` gives up the input itself for the last operand, so that it can be changed in place.
    Box::new(repeat_n(input, operands.len()).zip(operands).map(move |(mut value, operand)| {
        let operand = operand?;
        for path in paths_of(&targets, &value)? {
            let (old, operand) = (paths::take(&mut value, &path)?, operand.clone());
            let new = match operator.text()? {
                "+=" => (old + operand)?,
                "-=" => (old - operand)?,
                "*=" => (old * operand)?,
                "/=" => (old / operand)?,
                "%=" => (old % operand)?,
                "//=" if old.is_true() => old,
                _ => operand,
            };
            paths::set(&mut value, &path, new)?;
        }
        Ok(value)
    }))
}

fn range<'a>((mut context, _): Cv<'a, Data>) -> ValXs<'a, Value> {
    let [Some(from), Some(to), Some(step)] = pop_values(&mut context).map(|bound| bound.as_number()) else {
        return bome(Err(Error::str("Range bounds must be numeric")));
    };
    let is_inside = move |number: &f64| (step > 0.0 && *number < to) || (step < 0.0 && *number > to);
    Box::new(
        iter::successors(Some(from), move |number| Some(number + step))
            .take_while(is_inside)
            .map(|number| Ok(number.into())),
    )
}

fn from_stream<'a>((mut context, input): Cv<'a, Data>) -> ValXs<'a, Value> {
    let ((events, context), mut partial) = (context.pop_fun(), Value::Null);
    let mut add = move |event: Value| -> Result<Option<Value>> {
        let is_complete = match event.items()? {
            [path, leaf] => paths::set(&mut partial, path.items()?, leaf.clone()).and(Ok(path.items()?.is_empty()))?,
            [path] => path.items()?.len() == 1,
            _ => return Err(event.error("is not a stream event")),
        };
        Ok(is_complete.then(|| std::mem::take(&mut partial)))
    };
    Box::new(
        events.run((context, input)).flat_map(move |event| {
            then(event, |event| Box::new(add(event).map_err(Exn::from).transpose().into_iter()))
        }),
    )
}

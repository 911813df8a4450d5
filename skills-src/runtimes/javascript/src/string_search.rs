//! Makes searching a long string take linear time.
//!
//! Boa 0.22 steps through a string from its start for each search, wherever the search begins. So splitting a megabyte
//! into lines takes seconds. These methods take the common calls on long strings, and leave all others to Boa's own.

use boa_engine::object::FunctionObjectBuilder;
use boa_engine::object::builtins::JsArray;
use boa_engine::{Context, JsObject, JsResult, JsString, JsValue, NativeFunction};

/// Boa's own methods are fast enough for a shorter string.
const LONG: usize = 512;

/// A call whose `this` is a long string, and whose first argument is a string that is not empty.
struct Search {
    text: JsString,
    needle: JsString,
    second: JsValue,
}

/// Returns `None` for a call that it leaves to Boa.
type Method = fn(Search, &mut Context) -> Option<JsResult<JsValue>>;

/// Replaces the methods on `String.prototype`.
pub fn install(context: &mut Context) -> JsResult<()> {
    let prototype = context.intrinsics().constructors().string().prototype();
    let methods: [(&str, usize, Method); 4] =
        [("indexOf", 1, index_of), ("includes", 1, includes), ("split", 2, split), ("replaceAll", 2, replace_all)];
    for (name, length, method) in methods {
        let name = JsString::from(name);
        let original = prototype.get(name.clone(), context)?.to_object(context)?;
        let call = move |this: &JsValue, arguments: &[JsValue], original: &JsObject, context: &mut Context| {
            let text = this.as_string().filter(|text| text.len() >= LONG);
            let needle = || arguments.first()?.as_string().filter(|needle| !needle.is_empty());
            let second = || arguments.get(1).cloned().unwrap_or_default();
            let search = text.and_then(|text| Some(Search { text, needle: needle()?, second: second() }));
            search.and_then(|search| method(search, context)).unwrap_or_else(|| original.call(this, arguments, context))
        };
        let call = NativeFunction::from_copy_closure_with_captures(call, original);
        let function = FunctionObjectBuilder::new(context.realm(), call).name(name.clone()).length(length).build();
        prototype.set(name, function, true, context)?;
    }
    Ok(())
}

impl Search {
    fn find(&self, from: usize) -> Option<usize> {
        self.text.as_str().get(from..)?.index_of(self.needle.as_str(), 0).map(|at| from + at)
    }

    /// The second argument as a position, if it is a number. The cast makes 0 of NaN and of what is negative.
    fn start(&self) -> Option<usize> {
        self.second.as_number().map(|start| (start as usize).min(self.text.len()))
    }

    /// Adds what `template` gives for the match that starts `at` a position. A needle that is a string has no groups, so
    /// `$1` and `$<name>` are plain text.
    fn substitute(&self, template: &JsString, at: usize, parts: &mut Vec<JsString>) {
        let ascii = |place: usize| template.as_str().get(place).and_then(|unit| u8::try_from(unit).ok());
        let mut from = 0;
        for place in 0..template.len() {
            if place < from || ascii(place) != Some(b'$') {
                continue;
            }
            let inserted = match ascii(place + 1) {
                Some(b'$') => template.slice(place, place + 1),
                Some(b'&') => self.needle.clone(),
                Some(b'`') => self.text.slice(0, at),
                Some(b'\'') => self.text.slice(at + self.needle.len(), self.text.len()),
                _ => continue,
            };
            parts.extend([template.slice(from, place), inserted]);
            from = place + 2;
        }
        parts.push(template.slice(from, template.len()));
    }
}

fn index_of(search: Search, _: &mut Context) -> Option<JsResult<JsValue>> {
    Some(Ok(search.find(search.start()?).map_or(JsValue::from(-1), JsValue::from)))
}

fn includes(search: Search, _: &mut Context) -> Option<JsResult<JsValue>> {
    Some(Ok(search.find(search.start()?).is_some().into()))
}

fn split(search: Search, context: &mut Context) -> Option<JsResult<JsValue>> {
    if !search.second.is_undefined() {
        return None;
    }
    let (mut parts, mut from) = (Vec::<JsValue>::new(), 0);
    while let Some(at) = search.find(from) {
        parts.push(search.text.slice(from, at).into());
        from = at + search.needle.len();
    }
    parts.push(search.text.slice(from, search.text.len()).into());
    Some(Ok(JsArray::from_iter(parts, context).into()))
}

fn replace_all(search: Search, context: &mut Context) -> Option<JsResult<JsValue>> {
    let (template, function) = (search.second.as_string(), search.second.as_callable());
    if template.is_none() && function.is_none() {
        return None;
    }
    let mut replace = || {
        let (mut parts, mut from) = (Vec::new(), 0);
        while let Some(at) = search.find(from) {
            parts.push(search.text.slice(from, at));
            if let Some(template) = &template {
                search.substitute(template, at, &mut parts);
            }
            if let Some(function) = &function {
                let arguments = [search.needle.clone().into(), at.into(), search.text.clone().into()];
                parts.push(function.call(&JsValue::undefined(), &arguments, context)?.to_string(context)?);
            }
            from = at + search.needle.len();
        }
        parts.push(search.text.slice(from, search.text.len()));
        Ok(JsString::concat_array(&parts.iter().map(JsString::as_str).collect::<Vec<_>>()).into())
    };
    Some(replace())
}

//! `declare` and its kin, and `unset`.

use std::rc::Rc;

use super::arguments::{Arguments, unknown_option};
use crate::expand::ARRAY_MARK;
use crate::shell::{Outcome, Shell, as_status};
use crate::state::{Key, Value, Variable};
use crate::syntax::{Parser, as_name, function_text, name_length};
use crate::{Bytes, quoting, shown};

/// The letters that followed `-`, and those that followed `+`.
#[derive(Default)]
struct Request {
    on: Bytes,
    off: Bytes,
    is_local: bool,
    /// `export` and `readonly` change the variable that can be seen, wherever it is.
    keeps_scope: bool,
}

pub fn declare(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let (name, mut operands, mut request) = (&line[0][..], &line[1..], Request::default());
    let known: &[u8] = match name {
        b"export" => b"fnp",
        b"readonly" => b"aAp",
        _ => b"aAfFgilnprux",
    };
    while let Some(word @ [sign @ (b'-' | b'+'), _, ..]) = operands.first().map(Vec::as_slice) {
        operands = &operands[1..];
        if word == b"--" {
            break;
        }
        if !word[1..].iter().all(|letter| known.contains(letter)) {
            return shell.fail(2, unknown_option(name, word));
        }
        if *sign == b'-' { &mut request.on } else { &mut request.off }.extend(&word[1..]);
    }
    match name {
        b"export" if request.on.contains(&b'n') => {
            request.on.retain(|letter| *letter != b'n');
            request.off.push(b'x');
        }
        b"export" => request.on.push(b'x'),
        b"readonly" => request.on.push(b'r'),
        _ => {}
    }
    let is_in_function = shell.state.variables.function_scope().is_some();
    if name == b"local" && !is_in_function {
        return shell.fail(1, "local: can only be used in a function");
    }
    request.keeps_scope = matches!(name, b"export" | b"readonly");
    request.is_local = is_in_function && !request.keeps_scope && !request.on.contains(&b'g');

    if request.on.iter().any(|letter| b"fF".contains(letter)) {
        return functions(shell, &request, operands);
    }
    if operands.is_empty() {
        return list(shell, &request, name == b"local");
    }
    let prints = request.on.contains(&b'p') && !request.keeps_scope;
    operands.iter().try_fold(0, |status, operand| {
        let outcome = if prints { print(shell, operand) } else { declare_one(shell, &request, operand) };
        Ok(status.max(as_status(outcome)?))
    })
}

fn declare_one(shell: &mut Shell, request: &Request, operand: &[u8]) -> Outcome {
    let options = shell.state.options;
    if let Some(scope) = shell.state.variables.function_scope().filter(|_| request.is_local && operand == b"-") {
        scope.callers_options.get_or_insert(options);
        return Ok(0);
    }
    let (name, rest) = operand.split_at(name_length(operand));
    let sign = match rest {
        [b'[', ..] => (1..rest.len())
            .find(|at| rest[*at] == b'=' && (rest[..*at].ends_with(b"]") || rest[..*at].ends_with(b"]+"))),
        [b'=', ..] => Some(0),
        [b'+', b'=', ..] => Some(1),
        _ => None,
    };
    let Some(name) = as_name(name).filter(|_| rest.is_empty() || sign.is_some()) else {
        return shell.fail(1, format_args!("`{}': not a valid identifier", shown(operand)));
    };
    let is_about_reference = request.on.contains(&b'n') || request.off.contains(&b'n');
    let variables = &mut shell.state.variables;
    let is_shadowed =
        request.is_local && variables.function_scope().is_some_and(|scope| !scope.variables.contains_key(name));
    let referent = variables.referent(name).filter(|_| !is_about_reference && !is_shadowed);
    let (target, outer) = (referent.as_deref().unwrap_or(name), variables.own(name).filter(|_| is_shadowed));
    let (was_exported, is_readonly) = outer.map_or((false, false), |outer| (outer.is_exported, outer.is_readonly));
    if is_readonly {
        return shell.fail(1, format_args!("{name}: readonly variable"));
    }
    // For the time of the assignment, `declare -g` must reach past any local variable.
    let hidden = request.on.contains(&b'g').then(|| std::mem::take(&mut variables.scopes));
    let scope = match is_shadowed {
        true => variables.function_scope().expect("a local variable is declared in a function"),
        false => variables.scope_of(target),
    };
    let variable = scope.declare(target);
    variable.is_exported |= was_exported;
    let outcome = match set_attributes(variable, request) {
        Err(cause) => shell.fail(1, format_args!("{name}: {cause}")),
        Ok(()) => sign.map_or(Ok(()), |sign| assign(shell, request, target, &rest[..sign], &rest[sign + 1..])),
    };
    if outcome.is_ok() && request.on.contains(&b'r') {
        shell.state.variables.scope_of(target).declare(target).is_readonly = true;
    }
    shell.state.variables.scopes.extend(hidden.into_iter().flatten());
    outcome.map(|()| 0)
}

fn set_attributes(variable: &mut Variable, request: &Request) -> Result<(), &'static str> {
    variable.is_only_declared |= matches!(variable.value, Value::Unset);
    let letters =
        request.on.iter().map(|letter| (letter, true)).chain(request.off.iter().map(|letter| (letter, false)));
    for (letter, is_on) in letters {
        match (letter, is_on, &variable.value) {
            (b'x', ..) => variable.is_exported = is_on,
            (b'i', ..) => variable.is_integer = is_on,
            (b'n', ..) => variable.is_reference = is_on,
            (b'l', ..) => variable.case = is_on.then_some(b','),
            (b'u', ..) => variable.case = is_on.then_some(b'^'),
            (b'r', false, _) if variable.is_readonly => return Err("readonly variable"),
            (b'a' | b'A', false, _) => return Err("cannot destroy array variables in this way"),
            (b'a', _, Value::Associative(_)) => return Err("cannot convert associative to indexed array"),
            (b'A', _, Value::Indexed(_)) => return Err("cannot convert indexed to associative array"),
            (b'a', ..) => variable.value.make_array(),
            (b'A', _, Value::Unset | Value::Text(_)) => {
                if let Value::Text(text) =
                    std::mem::replace(&mut variable.value, Value::Associative(Default::default()))
                {
                    *variable.value.element(Key::Index(0)) = text;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// `between` is what stands between the name and `=`: a subscript, a plus, both or nothing.
fn assign(shell: &mut Shell, request: &Request, name: &str, between: &[u8], value: &[u8]) -> Outcome<()> {
    if request.on.contains(&b'n') {
        if value == name.as_bytes() {
            return shell.fail(1, format_args!("{name}: circular name reference"));
        }
        shell.state.variables.put_text(name, value);
        return Ok(());
    }
    let (appends, subscript) = between.strip_suffix(b"+").map_or((false, between), |subscript| (true, subscript));
    let is_array = subscript.is_empty() && shell.state.variables.get(name).is_some_and(|it| it.value.is_array());
    let elements = match value {
        [ARRAY_MARK, elements @ ..] => elements,
        [b'(', .., b')'] if is_array => value,
        _ => return shell.assign_to(&[name.as_bytes(), subscript].concat(), value.to_vec(), appends),
    };
    let elements = Parser::new(elements, shell.state.line).array().or_else(|error| shell.fail(1, error.message))?;
    let elements = shell.expand_elements(&elements)?;
    shell.assign_array(name, elements, appends)
}

/// The command that would declare a variable as it is. `quote` spells a value that is no array.
pub fn declaration(name: &str, variable: &Variable, quote: fn(&[u8]) -> Bytes) -> Bytes {
    let letters = Some(variable.letters()).filter(|letters| !letters.is_empty()).unwrap_or("-".to_owned());
    let value = if variable.is_only_declared { &Value::Unset } else { &variable.value };
    [format!("declare -{letters} ").into(), assignment_text(name, value, quote)].concat()
}

pub fn assignment_text(name: &str, value: &Value, quote: fn(&[u8]) -> Bytes) -> Bytes {
    let element = |(key, text): (Key, &Bytes)| {
        let key = key.into_text();
        [b"[", &if quoting::is_special(&key) { quoting::double(&key) } else { key }[..], b"]=", &quoting::double(text)]
            .concat()
    };
    let elements = || value.entries().into_iter().map(element).collect::<Vec<_>>().join(&b' ');
    let text = match value {
        Value::Unset => return name.into(),
        Value::Text(text) => quote(text),
        Value::Associative(_) if value.count() > 0 => [b"(", &elements()[..], b" )"].concat(),
        _ => [b"(", &elements()[..], b")"].concat(),
    };
    [name.as_bytes(), b"=", &text].concat()
}

fn print(shell: &mut Shell, name: &[u8]) -> Outcome {
    let name = shown(name);
    match shell.state.variables.own(&name).cloned().or_else(|| shell.state.variable(&name)) {
        Some(variable) => shell.print_lines([declaration(&name, &variable, quoting::double)]),
        None => shell.fail(1, format_args!("declare: {name}: not found")),
    }
}

fn list(shell: &mut Shell, request: &Request, only_local: bool) -> Outcome {
    if request.on.is_empty() && !only_local {
        return super::set::list_variables(shell);
    }
    let locals = shell.state.variables.function_scope().filter(|_| only_local).map(|scope| scope.variables.clone());
    let mut all = shell.state.variables.visible();
    all.retain(|name, variable| {
        let has_all = request.on.iter().all(|letter| *letter == b'p' || variable.letters().as_bytes().contains(letter));
        has_all && locals.as_ref().is_none_or(|locals| locals.contains_key(*name))
    });
    shell.print_lines(all.into_iter().map(|(name, variable)| declaration(name, variable, quoting::double)))
}

pub fn function_definition(name: &[u8], function: &crate::state::Function) -> Bytes {
    [name, b" ", &function_text(&function.body)].concat()
}

fn functions(shell: &mut Shell, request: &Request, names: &[Bytes]) -> Outcome {
    let mut all: Vec<_> = shell.state.functions.keys().cloned().collect();
    all.sort_unstable();
    let exports =
        [&request.off, &request.on].iter().position(|letters| letters.contains(&b'x')).filter(|_| !names.is_empty());
    let mut status = 0;
    for name in if names.is_empty() { &all } else { names } {
        match (Rc::make_mut(&mut shell.state.functions).get_mut(name), exports) {
            (None, None) => status = 1,
            (None, Some(_)) => return shell.fail(1, format_args!("{}: not a function", shown(name))),
            (Some(function), Some(exports)) => function.is_exported = exports == 1,
            (Some(function), None) => {
                let text = match (request.on.contains(&b'F'), names.is_empty()) {
                    (true, true) => {
                        [if function.is_exported { &b"declare -fx "[..] } else { b"declare -f " }, name].concat()
                    }
                    (true, false) => name.clone(),
                    (false, _) => function_definition(name, function),
                };
                shell.print_lines([text])?;
            }
        }
    }
    Ok(status)
}

pub fn unset(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "fvn")?;
    arguments.operands.iter().try_fold(0, |status, name| Ok(status.max(as_status(unset_one(shell, &arguments, name))?)))
}

fn unset_one(shell: &mut Shell, arguments: &Arguments, reference: &[u8]) -> Outcome {
    let is_variable = shell.state.variables.own(&shown(reference)).is_some() || arguments.has(b'v');
    if arguments.has(b'f') || (!is_variable && shell.state.functions.contains_key(reference)) {
        Rc::make_mut(&mut shell.state.functions).remove(reference);
        return Ok(0);
    }
    if let Some(array) = reference.strip_suffix(b"[@]").or(reference.strip_suffix(b"[*]")) {
        return shell.assign_array(&shown(array), Vec::new(), false).map(|()| 0);
    }
    let (name, key) = shell.place(reference)?;
    let name = shell.state.variables.referent(&name).filter(|_| !arguments.has(b'n')).unwrap_or(name);
    match (shell.state.variables.own(&name).map(|variable| variable.is_readonly), key) {
        (None, _) => {}
        (Some(true), _) => return shell.fail(1, format_args!("unset: {name}: cannot unset: readonly variable")),
        (Some(false), Some(key)) => shell.writable(&name)?.value.remove(key),
        (Some(false), None) => shell.state.variables.remove(&name),
    }
    Ok(0)
}

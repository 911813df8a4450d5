//! `set`, `shopt` and `shift`.

use std::rc::Rc;

use super::arguments::{Arguments, number, unknown_option};
use super::declare::assignment_text;
use crate::shell::{Outcome, Shell};
use crate::state::{SET_OPTIONS, SHOPT_OPTIONS, Value};
use crate::{Bytes, quoting, shown};

pub fn set(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    if line.len() == 1 {
        return list_variables(shell);
    }
    if let (_, Some(operands)) = apply_options(shell, &line[1..], b"")? {
        shell.state.arguments = Rc::new(operands.iter().cloned().collect());
    }
    Ok(0)
}

pub fn list_variables(shell: &Shell) -> Outcome {
    let set =
        shell.state.variables.visible().into_iter().filter(|(_, variable)| !matches!(variable.value, Value::Unset));
    let quote = |text: &[u8]| if text.is_empty() { Bytes::new() } else { quoting::if_needed(text) };
    shell.print_lines(set.map(|(name, variable)| assignment_text(name, &variable.value, quote)))
}

/// Applies the options of `set` or of `bash`. It returns those of the caller's `own` letters that were there, and the
/// operands, if there are any or `--` says that there are none.
pub fn apply_options<'a>(
    shell: &mut Shell,
    mut words: &'a [Bytes],
    own: &[u8],
) -> Outcome<(Bytes, Option<&'a [Bytes]>)> {
    let mut found = Bytes::new();
    while let Some(word @ [sign @ (b'-' | b'+'), letters @ ..]) = words.first().map(Vec::as_slice) {
        words = &words[1..];
        if letters.is_empty() || word == b"--" {
            return Ok((found, Some(words).filter(|words| word == b"--" || !words.is_empty())));
        }
        for letter in letters {
            let (table, name) = match letter {
                _ if own.contains(letter) => {
                    found.push(*letter);
                    continue;
                }
                b'o' if words.is_empty() => {
                    let mut names: Vec<_> = SET_OPTIONS.iter().map(|entry| Bytes::from(entry.0)).collect();
                    names.sort_unstable();
                    report(shell, &names, true, *sign == b'+')?;
                    continue;
                }
                b'o' => (SET_OPTIONS, words.split_off_first().map(Vec::as_slice)),
                b'O' if !own.is_empty() => (SHOPT_OPTIONS, words.split_off_first().map(Vec::as_slice)),
                _ => (
                    SET_OPTIONS,
                    SET_OPTIONS.iter().find(|it| it.1 == Some(char::from(*letter))).map(|it| it.0.as_bytes()),
                ),
            };
            if !name.is_some_and(|name| shell.state.options.set(table, name, *sign == b'-')) {
                return shell.fail(2, unknown_option(b"set", name.unwrap_or(word)));
            }
        }
    }
    Ok((found, Some(words).filter(|words| !words.is_empty())))
}

pub fn shopt(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "supqo")?;
    let table = if arguments.has(b'o') { SET_OPTIONS } else { SHOPT_OPTIONS };
    let wanted = [b'u', b's'].iter().position(|letter| arguments.has(*letter)).map(|index| index == 1);
    let mut names = arguments.operands.to_vec();
    for name in &names {
        let options = &mut shell.state.options;
        if !wanted.map_or(options.get(table, name).is_some(), |is_on| options.set(table, name, is_on)) {
            return shell.fail(1, unknown_option(b"shopt", name));
        }
    }
    let status = u8::from(names.iter().any(|name| shell.state.options.get(table, name) != Some(true)));
    if names.is_empty() {
        names = table.iter().map(|entry| Bytes::from(entry.0)).collect();
        names.retain(|name| wanted.is_none() || shell.state.options.get(table, name) == wanted);
    } else if wanted.is_some() {
        return Ok(0);
    }
    if !arguments.has(b'q') {
        report(shell, &names, arguments.has(b'o'), arguments.has(b'p'))?;
    }
    Ok(status)
}

fn report(shell: &Shell, names: &[Bytes], is_of_set: bool, as_commands: bool) -> Outcome {
    shell.print_lines(names.iter().map(|name| {
        let is_on = shell.state.options.get(if is_of_set { SET_OPTIONS } else { SHOPT_OPTIONS }, name) == Some(true);
        match (as_commands, is_of_set) {
            (true, true) => format!("set {}o {}", if is_on { '-' } else { '+' }, shown(name)),
            (true, false) => format!("shopt -{} {}", if is_on { 's' } else { 'u' }, shown(name)),
            (false, _) => format!("{:<15}\t{}", shown(name), if is_on { "on" } else { "off" }),
        }
    }))
}

pub fn shift(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let count = line.get(1).map_or(Ok(1), |count| number::<usize>(shell, count, 1))?;
    if count > shell.state.arguments.len() {
        return Ok(1);
    }
    Rc::make_mut(&mut shell.state.arguments).drain(..count);
    Ok(0)
}

//! The builtins that say or change what a name stands for.

use std::rc::Rc;

use super::Arguments;
use super::declare::function_definition;
use crate::run::Lookup;
use crate::shell::{Outcome, Shell, as_status};
use crate::state::Value;
use crate::syntax::RESERVED_WORDS;
use crate::{Bytes, quoting, shown, unavailable};

/// One thing that a name stands for.
struct Meaning {
    /// As `type -t` says it.
    kind: &'static str,
    /// As `command -v` says it.
    short: Bytes,
    /// What follows "is".
    long: Bytes,
}

/// In the order in which the shell tries them.
fn meanings(shell: &Shell, name: &Bytes, wants_all: bool) -> Vec<Meaning> {
    let (state, mut all) = (&shell.state, Vec::new());
    let mut add = |kind, long: Bytes| all.push(Meaning { kind, short: name.clone(), long });
    if RESERVED_WORDS.contains(&&*shown(name)) {
        add("keyword", "a shell keyword".into());
    }
    if let Some(function) = state.functions.get(name) {
        add("function", ["a function\n".into(), function_definition(name, function)].concat());
    }
    if super::find(name).is_some() {
        add("builtin", "a shell builtin".into());
    }
    if let Some(text) = state.aliases.get(name).filter(|_| state.options.expand_aliases) {
        all.insert(
            0,
            Meaning { kind: "alias", short: alias_text(name, text), long: [b"aliased to `", &text[..], b"'"].concat() },
        );
    }
    if (wants_all || all.is_empty())
        && let Lookup::File(path) | Lookup::Provided(path) = shell.look_up(name)
    {
        all.push(Meaning { kind: "file", short: path.clone(), long: path });
    }
    all
}

/// `type`
pub fn describe(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "afpPt")?;
    let mut status = 0;
    for name in arguments.operands {
        let mut found = meanings(shell, name, true);
        found.retain(|it| {
            (it.kind == "file" || !arguments.has(b'P')) && (it.kind != "function" || !arguments.has(b'f'))
        });
        found.truncate(if arguments.has(b'a') { usize::MAX } else { 1 });
        let gives_paths = arguments.has(b'p') || arguments.has(b'P');
        if found.is_empty() {
            status = 1;
            (!gives_paths && !arguments.has(b't'))
                .then(|| shell.warn(format_args!("type: {}: not found", shown(name))));
        }
        shell.print_lines(found.into_iter().filter_map(|meaning| match (arguments.has(b't'), gives_paths) {
            (true, _) => Some(meaning.kind.into()),
            (_, true) => (meaning.kind == "file").then_some(meaning.short),
            _ => Some([name, &b" is "[..], &meaning.long].concat()),
        }))?;
    }
    Ok(status)
}

pub fn command(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "pvV")?;
    let (names, is_short) = (arguments.operands, arguments.has(b'v'));
    if arguments.has(b'V') {
        return describe(shell, &[&line[..1], names].concat());
    }
    if is_short {
        let found: Vec<_> = names.iter().filter_map(|name| meanings(shell, name, false).into_iter().next()).collect();
        return shell
            .print_lines(found.iter().map(|meaning| &meaning.short))
            .map(|_| u8::from(found.is_empty() && !names.is_empty()));
    }
    let mut line = names.to_vec();
    match line.first_mut() {
        Some(name) if arguments.has(b'p') && super::find(name).is_none() && !name.contains(&b'/') => {
            name.splice(..0, *b"/usr/bin/");
        }
        Some(_) => {}
        None => return Ok(0),
    }
    shell.run_builtin_or_program(&line)
}

/// The shell keeps no table of paths, so this only says whether programs are there.
pub fn hash(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    match Arguments::parse(shell, line, "r")?.operands {
        [] if line.len() == 1 => shell.fail(2, unavailable("hash without a name")),
        names => match names.iter().find(|name| meanings(shell, name, false).is_empty()) {
            Some(name) => shell.fail(1, format_args!("hash: {}: not found", shown(name))),
            None => Ok(0),
        },
    }
}

fn alias_text(name: &[u8], text: &[u8]) -> Bytes {
    [b"alias ", name, b"=", &quoting::in_single_quotes(text)].concat()
}

pub fn alias(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let operands = Arguments::parse(shell, line, "p")?.operands;
    if operands.is_empty() {
        return shell.print_lines(shell.state.aliases.iter().map(|(name, text)| alias_text(name, text)));
    }
    operands.iter().try_fold(0, |status, operand| {
        let outcome = match (operand.iter().position(|byte| *byte == b'='), shell.state.aliases.get(operand)) {
            (Some(sign @ 1..), _) => {
                Rc::make_mut(&mut shell.state.aliases).insert(operand[..sign].to_vec(), operand[sign + 1..].to_vec());
                Ok(0)
            }
            (_, Some(text)) => shell.print_lines([alias_text(operand, text)]),
            _ => shell.fail(1, format_args!("alias: {}: not found", shown(operand))),
        };
        Ok(status.max(as_status(outcome)?))
    })
}

pub fn unalias(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "a")?;
    let missing = arguments.operands.iter().find(|name| !shell.state.aliases.contains_key(*name));
    Rc::make_mut(&mut shell.state.aliases).retain(|name, _| !arguments.has(b'a') && !arguments.operands.contains(name));
    missing.map_or(Ok(0), |name| shell.fail(1, format_args!("unalias: {}: not found", shown(name))))
}

/// The uses of `compgen` that scripts have: matching files, and listing words, variables and functions.
pub fn compgen(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "evA:G:W:")?;
    let (state, prefix) = (&shell.state, arguments.operands.first().map_or(&[][..], Vec::as_slice));
    let variables = |only_exported: bool| {
        let all = state.variables.visible().into_iter();
        all.filter(|(_, it)| !matches!(it.value, Value::Unset) && (it.is_exported || !only_exported))
            .map(|(name, _)| name.into())
            .collect()
    };
    let mut words: Vec<Bytes> = match (arguments.value(b'A'), arguments.value(b'G'), arguments.value(b'W')) {
        (Some(b"function"), ..) => {
            state.functions.keys().cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        }
        (Some(b"variable"), ..) => variables(false),
        (Some(action), ..) => return shell.fail(2, unavailable(format_args!("compgen -A {}", shown(action)))),
        (_, Some(pattern), _) => shell.matching_paths(pattern).unwrap_or_else(|| {
            Vec::from_iter(std::fs::symlink_metadata(program::os_string(pattern)).ok().map(|_| pattern.to_vec()))
        }),
        (.., Some(list)) => list
            .split(|byte| state.separators().contains(byte))
            .filter(|it| !it.is_empty())
            .map(<[u8]>::to_vec)
            .collect(),
        _ if arguments.has(b'v') || arguments.has(b'e') => variables(arguments.has(b'e')),
        _ => return Ok(0),
    };
    words.retain(|word| word.starts_with(prefix));
    shell.print_lines(&words).map(|_| u8::from(words.is_empty()))
}

//! `trap`

use super::Arguments;
use crate::run::{SIGNALS, signal_number};
use crate::shell::{Outcome, Shell};
use crate::{Bytes, quoting, shown};

const EVENTS: [&str; 3] = ["DEBUG", "ERR", "RETURN"];

pub fn trap(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let arguments = Arguments::parse(shell, line, "p")?;
    let (handler, conditions) = match arguments.operands {
        [] => return print(shell, &SIGNALS.into_iter().chain(EVENTS).collect::<Vec<_>>()),
        all if arguments.has(b'p') => return print(shell, &names(shell, all)?),
        all @ [_] => (None, all),
        [handler, conditions @ ..] => (Some(handler).filter(|handler| *handler != b"-"), conditions),
    };
    for name in names(shell, conditions)? {
        match handler {
            Some(handler) => shell.state.traps.insert(name.to_owned(), handler.clone()),
            None => shell.state.traps.remove(name),
        };
    }
    Ok(0)
}

fn names(shell: &Shell, words: &[Bytes]) -> Outcome<Vec<&'static str>> {
    let name = |word: &Bytes| {
        let event = EVENTS.into_iter().find(|event| event.as_bytes().eq_ignore_ascii_case(word));
        let name = event.or_else(|| signal_number(word).map(|number| SIGNALS[usize::from(number)]));
        name.map_or_else(|| shell.fail(1, format_args!("trap: {}: invalid signal specification", shown(word))), Ok)
    };
    words.iter().map(name).collect()
}

fn print(shell: &Shell, names: &[&str]) -> Outcome {
    shell.print_lines(names.iter().filter_map(|name| {
        let prefix = if SIGNALS[1..].contains(name) { " SIG" } else { " " };
        Some(
            [
                b"trap -- ",
                &quoting::in_single_quotes(shell.state.traps.get(*name)?)[..],
                prefix.as_bytes(),
                name.as_bytes(),
            ]
            .concat(),
        )
    }))
}

//! `umask`

use program::modes;

use super::Arguments;
use crate::shell::{Outcome, Shell};
use crate::{Bytes, shown, unavailable};

const CLASSES: [(char, u32); 4] = [('u', 0o700), ('g', 0o070), ('o', 0o007), ('a', 0o777)];
const RIGHTS: [(char, u32); 3] = [('r', 0o444), ('w', 0o222), ('x', 0o111)];

pub fn umask(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let (arguments, present) = (Arguments::parse(shell, line, "pS")?, modes::umask());
    let Some(text) = arguments.operands.first().map(|text| shown(text)) else {
        let (prefix, symbolic) =
            (if arguments.has(b'p') { "umask " } else { "" }, arguments.has(b'S').then(|| symbolic(present)));
        return shell.print_lines([prefix.to_owned() + &symbolic.unwrap_or(format!("{present:04o}"))]);
    };
    let mask = u32::from_str_radix(&text, 8)
        .ok()
        .filter(|mask| *mask <= 0o777)
        .or_else(|| text.split(',').try_fold(present, apply));
    let Some(mask) = mask else { return shell.fail(1, format_args!("umask: {text}: invalid mode")) };
    modes::set_umask(mask);
    if modes::umask() != mask {
        let what = format_args!("umask: a mask that hides the owner's rights, or is wider than the user's own");
        shell.warn(format_args!("{}, so the mask is {:04o}", unavailable(what), modes::umask()));
    }
    Ok(0)
}

fn symbolic(mask: u32) -> String {
    let rights = |class: u32| {
        RIGHTS.iter().filter(|right| right.1 & class & !mask != 0).map(|right| right.0).collect::<String>()
    };
    CLASSES[..3].iter().map(|(letter, class)| format!("{letter}={}", rights(*class))).collect::<Vec<_>>().join(",")
}

/// Applies a clause such as `go-w`.
fn apply(mask: u32, clause: &str) -> Option<u32> {
    let bits = |letters: &str, table: &[(char, u32)]| {
        letters.chars().try_fold(0, |bits, letter| Some(bits | table.iter().find(|entry| entry.0 == letter)?.1))
    };
    let (classes, rights) = clause.split_once(['+', '-', '='])?;
    let class_bits = if classes.is_empty() { 0o777 } else { bits(classes, &CLASSES)? };
    let chosen = class_bits & bits(rights, &RIGHTS)?;
    Some(match clause.as_bytes()[classes.len()] {
        b'+' => mask & !chosen,
        b'-' => mask | chosen,
        _ => (mask | class_bits) & !chosen,
    })
}

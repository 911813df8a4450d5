//! `getopts`

use super::Arguments;
use crate::Bytes;
use crate::shell::{Outcome, Shell};

pub fn getopts(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let [letters, name, given @ ..] = Arguments::parse(shell, line, "")?.operands else {
        return shell.fail(2, "getopts: usage: getopts optstring name [arg ...]");
    };
    let words: Vec<_> = if given.is_empty() { shell.state.arguments.iter().cloned().collect() } else { given.to_vec() };
    let (mut index, offset) = (shell.evaluate(b"OPTIND")?.max(1) as usize, shell.state.option_offset.max(1));
    let word = words.get(index - 1).filter(|word| word.len() > offset && word[0] == b'-');
    let Some(word) = word.filter(|word| *word != b"--") else {
        return finish(shell, name, b'?', None, (index + usize::from(word.is_some()), 0)).map(|()| 1);
    };
    let (letter, mut rest) = (word[offset], &word[offset + 1..]);
    let known = letters.iter().position(|known| *known == letter && letter != b':');
    let takes_value = known.is_some_and(|at| letters.get(at + 1) == Some(&b':'));
    let mut value = Some(rest.to_vec()).filter(|_| takes_value);
    if takes_value && std::mem::take(&mut rest).is_empty() {
        value = words.get(index).cloned();
        index += usize::from(value.is_some());
    }
    let next = if rest.is_empty() { (index + 1, 0) } else { (index, offset + 1) };
    let (sign, cause) = match known {
        None => (b'?', "illegal option"),
        Some(_) if takes_value && value.is_none() => (b':', "option requires an argument"),
        Some(_) => return finish(shell, name, letter, value, next).map(|()| 0),
    };
    if letters.starts_with(b":") {
        return finish(shell, name, sign, Some(vec![letter]), next).map(|()| 0);
    }
    if shell.state.variables.text("OPTERR") != Some(b"0") {
        shell.say([&shell.state.name[..], b": ", cause.as_bytes(), b" -- ", &[letter]].concat());
    }
    finish(shell, name, b'?', None, next).map(|()| 0)
}

/// `next` is the number of the argument to look at next, and the place in it.
fn finish(shell: &mut Shell, name: &[u8], letter: u8, value: Option<Bytes>, next: (usize, usize)) -> Outcome<()> {
    match value {
        Some(value) => shell.assign("OPTARG", None, value, false)?,
        None => shell.state.variables.remove("OPTARG"),
    }
    shell.assign("OPTIND", None, next.0.to_string().into(), false)?;
    shell.state.option_offset = next.1;
    shell.assign_to(name, vec![letter], false)
}

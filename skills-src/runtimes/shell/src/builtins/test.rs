//! `test` and `[`. With up to four arguments POSIX goes by their number, and with more by precedence.

use crate::shell::{Outcome, Shell};
use crate::syntax::{is_binary_test, is_unary_test};
use crate::{Bytes, shown};

pub fn test(shell: &mut Shell, line: &[Bytes]) -> Outcome {
    let mut words: Vec<_> = line[1..].iter().map(Vec::as_slice).collect();
    if line[0] == b"[" && words.pop() != Some(b"]") {
        return shell.fail(2, "[: missing `]'");
    }
    Ok(u8::from(!by_count(shell, &words)?))
}

fn by_count(shell: &mut Shell, words: &[&[u8]]) -> Outcome<bool> {
    match *words {
        [] => Ok(false),
        [word] => Ok(!word.is_empty()),
        [left, operator, right] if is_binary_test(operator) => shell.binary_test(left, operator, right, integer),
        [left, b"-a", right] => Ok(!left.is_empty() && !right.is_empty()),
        [left, b"-o", right] => Ok(!left.is_empty() || !right.is_empty()),
        [b"!", ..] if words.len() <= 4 => Ok(!by_count(shell, &words[1..])?),
        [b"(", .., b")"] if matches!(words.len(), 3 | 4) => by_count(shell, &words[1..words.len() - 1]),
        [operator, _] if !is_unary_test(operator) => {
            shell.fail(2, format_args!("test: {}: unary operator expected", shown(operator)))
        }
        _ => {
            let mut rest = words;
            let holds = either(shell, &mut rest)?;
            if rest.is_empty() { Ok(holds) } else { shell.fail(2, "test: too many arguments") }
        }
    }
}

fn eat(words: &mut &[&[u8]], word: &[u8]) -> bool {
    words.first() == Some(&word) && words.split_off_first().is_some()
}

fn either(shell: &mut Shell, words: &mut &[&[u8]]) -> Outcome<bool> {
    let left = both(shell, words)?;
    Ok(if eat(words, b"-o") { either(shell, words)? || left } else { left })
}

fn both(shell: &mut Shell, words: &mut &[&[u8]]) -> Outcome<bool> {
    let left = single(shell, words)?;
    Ok(if eat(words, b"-a") { both(shell, words)? && left } else { left })
}

fn single(shell: &mut Shell, words: &mut &[&[u8]]) -> Outcome<bool> {
    if eat(words, b"!") {
        return Ok(!single(shell, words)?);
    }
    if eat(words, b"(") {
        let holds = either(shell, words)?;
        return if eat(words, b")") { Ok(holds) } else { shell.fail(2, "test: `)' expected") };
    }
    let (holds, count) = match **words {
        [] => return shell.fail(2, "test: argument expected"),
        [left, operator, right, ..] if is_binary_test(operator) => {
            (shell.binary_test(left, operator, right, integer)?, 3)
        }
        [operator, operand, ..] if is_unary_test(operator) => (shell.unary_test(operator[1], operand)?, 2),
        [word, ..] => (!word.is_empty(), 1),
    };
    *words = &words[count..];
    Ok(holds)
}

fn integer(shell: &mut Shell, text: &[u8]) -> Outcome<i64> {
    let text = shown(text);
    text.trim().parse().or_else(|_| shell.fail(2, format_args!("test: {text}: integer expression expected")))
}

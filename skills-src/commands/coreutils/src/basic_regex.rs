//! Rewrites a POSIX basic regular expression in the syntax of the `regex` crate, which `csplit` hands its own to.

/// The operators that take a backslash in a basic expression, and none in the crate's syntax.
const SWAPPED: &str = "(){}|+?";

/// A back-reference or a collating symbol is left for the crate to refuse.
pub fn translate(pattern: &str) -> String {
    let (mut result, mut rest) = (String::new(), pattern);
    // At the start of an expression `^` is an anchor and `*` is an ordinary character.
    let mut at_start = true;
    while let Some(character) = take(&mut rest) {
        let was_at_start = std::mem::take(&mut at_start);
        match character {
            '\\' => match take(&mut rest) {
                Some(operator) if SWAPPED.contains(operator) => {
                    at_start = matches!(operator, '(' | '|');
                    result.push(operator);
                    if operator == '{' && rest.starts_with(',') {
                        result.push('0');
                    }
                }
                Some(escape) if "wWsSbB<>123456789".contains(escape) => result.extend(['\\', escape]),
                Some(literal) => push_literal(&mut result, literal),
                None => result.push('\\'),
            },
            '[' => bracket(&mut rest, &mut result),
            '^' if was_at_start => {
                at_start = true;
                result.push('^');
            }
            '$' if rest.is_empty() || rest.starts_with("\\)") || rest.starts_with("\\|") => result.push('$'),
            '*' if !was_at_start => result.push('*'),
            '.' => result.push('.'),
            literal => push_literal(&mut result, literal),
        }
    }
    result
}

fn take(text: &mut &str) -> Option<char> {
    let first = text.chars().next()?;
    *text = &text[first.len_utf8()..];
    Some(first)
}

fn push_literal(result: &mut String, literal: char) {
    if "\\.+*?()|[]{}^$&~".contains(literal) {
        result.push('\\');
    }
    result.push(literal);
}

/// Copies a bracket expression, from after its `[`.
fn bracket(rest: &mut &str, result: &mut String) {
    result.push('[');
    if rest.starts_with('^') {
        result.extend(take(rest));
    }
    let start = result.len();
    while let Some(character) = take(rest) {
        match (character, rest.find(":]")) {
            (']', _) if result.len() > start => return result.push(']'),
            ('[', Some(end)) if rest.starts_with(':') => {
                result.extend(["[", &rest[..end + 2]]);
                *rest = &rest[end + 2..];
            }
            ('[', _) if rest.starts_with(['.', '=']) => return,
            _ => push_literal(result, character),
        }
    }
}

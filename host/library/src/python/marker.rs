//! A requirement's environment marker, judged for the sandbox's Python and not for the machine's.

use std::cmp::Ordering;
use std::iter::Peekable;
use std::sync::LazyLock;

use regex::Regex;

use super::requirements::normalised;

const VALUES: [(&str, &str); 9] = [
    ("python_version", "3.14"),
    ("python_full_version", "3.14.0"),
    ("implementation_version", "3.14.0"),
    ("implementation_name", "cpython"),
    ("platform_python_implementation", "CPython"),
    ("os_name", "posix"),
    ("sys_platform", "linux"),
    ("platform_system", "Linux"),
    ("platform_machine", "wasm32"),
];
const MAX_BRACKETS: usize = 32;

/// Whether `marker` holds when `extra` is asked for. One that cannot be read does not.
pub(super) fn holds(marker: &str, extra: &str) -> bool {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""[^"]*"|'[^']*'|not +in|\w+|[<>=!~]+|\S"#).expect("it is valid"));
    let mut parser = Parser { tokens: TOKEN.find_iter(marker).map(|token| token.as_str()).peekable(), extra };
    marker.matches('(').count() <= MAX_BRACKETS && parser.either() == Some(true) && parser.tokens.next().is_none()
}

struct Parser<'a, I: Iterator<Item = &'a str>> {
    tokens: Peekable<I>,
    extra: &'a str,
}

impl<'a, I: Iterator<Item = &'a str>> Parser<'a, I> {
    fn either(&mut self) -> Option<bool> {
        let (mut any, mut all) = (false, self.comparison()?);
        while let Some(word) = self.tokens.next_if(|word| ["and", "or"].contains(word)) {
            let next = self.comparison()?;
            (any, all) = if word == "and" { (any, all && next) } else { (any || all, next) };
        }
        Some(any || all)
    }

    fn comparison(&mut self) -> Option<bool> {
        if self.tokens.next_if_eq(&"(").is_some() {
            return self.either().filter(|_| self.tokens.next() == Some(")"));
        }
        let [left, operator, right] = [self.tokens.next()?, self.tokens.next()?, self.tokens.next()?];
        let value = |token: &str| match token.strip_prefix(['"', '\'']) {
            Some(_) if [left, right].contains(&"extra") => normalised(token.trim_matches(['"', '\''])),
            Some(_) => token.trim_matches(['"', '\'']).to_owned(),
            None if token == "extra" => normalised(self.extra),
            None => VALUES.iter().find(|(name, _)| *name == token).map_or("", |(_, value)| value).to_owned(),
        };
        let (left, right) = (value(left), value(right));
        let order =
            release(&left).zip(release(&right)).map_or_else(|| left.cmp(&right), |(left, right)| left.cmp(&right));
        let is_equal = order == Ordering::Equal
            || right.strip_suffix('*').is_some_and(|start| format!("{left}.").starts_with(start));
        Some(match operator {
            "==" | "===" => is_equal,
            "!=" => !is_equal,
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            ">" => order.is_gt(),
            ">=" => order.is_ge(),
            "~=" => order.is_ge() && left.starts_with(right.rsplit_once('.')?.0),
            "in" => right.contains(&left),
            other => other.starts_with("not").then(|| !right.contains(&left))?,
        })
    }
}

/// The first three numbers of a version.
fn release(version: &str) -> Option<[u32; 3]> {
    let mut numbers = version.split('.').map(|part| part.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok());
    Some([numbers.next()??, numbers.next().flatten().unwrap_or(0), numbers.next().flatten().unwrap_or(0)])
}

#[cfg(test)]
mod tests {
    use super::holds;

    #[test]
    fn markers_are_judged_for_the_sandbox() {
        for marker in [
            "python_version >= '3.9'",
            "'3.13' < python_version",
            "python_version == '3.14.*' and sys_platform not in 'win32 darwin'",
            "os_name == 'nt' and python_version < '3' or extra == \"Fast_One\"",
        ] {
            assert!(holds(marker, "fast-one"), "{marker}");
        }
        for marker in [
            "python_version < '3.9'",
            "os_name == 'nt' and (python_version < '3' or extra == '')",
            "extra == 'a'",
            "(",
            "a",
        ] {
            assert!(!holds(marker, ""), "{marker}");
        }
    }
}

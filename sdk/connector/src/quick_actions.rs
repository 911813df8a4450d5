//! Keeps a line such as `/merge` as text, where GitLab would run it as a quick action.
//!
//! GitLab drops every carriage return, and then looks for a slash in a line's first column, a command's name, and
//! white space or the line's end. Its commands, and the places that it exempts, differ between versions. So no line
//! of that form is left anywhere, and each is changed in a way that Markdown does not show. A text's
//! first line counts even if it is indented, in case something strips the text before GitLab looks at it.

/// Whether the line has the form of a quick action. A path such as `/usr/bin` does not.
fn is_action(line: &str) -> bool {
    let mut characters = line.chars().filter(|&c| c != '\r').peekable();
    let is_in_name = |c: &char| c.is_alphanumeric() || matches!(c, '_' | '-');
    characters.next() == Some('/')
        && characters.peek().is_some_and(is_in_name)
        && characters.find(|c| !is_in_name(c)).is_none_or(char::is_whitespace)
}

/// Whether GitLab could find a quick action in the text.
pub(crate) fn has_action(text: &str) -> bool {
    starts_with_action(text) || text.lines().any(is_action)
}

/// Ruby strips null characters with white space.
fn starts_with_action(text: &str) -> bool {
    is_action(text.trim_start_matches(|c: char| c.is_whitespace() || c == '\0'))
}

/// The same Markdown with no quick action.
pub(crate) fn escape(markdown: &str) -> String {
    let (mut escaped, mut lines) = (String::new(), markdown.split_inclusive('\n').peekable());
    while let Some(line) = lines.next() {
        if is_action(line) {
            escaped += &line.replacen('/', "\\/", 1);
        } else if let Some(opening) = fence(line) {
            let closes = |line: &str| fence(line).is_some_and(|own| own.starts_with(opening) && own == line.trim());
            let code: Vec<_> = std::iter::from_fn(|| lines.next_if(|line| !closes(line))).collect();
            // A backslash would show in code. A fence's own indent is taken off each of its lines, so that does not.
            let indents_all = !line.starts_with(' ') && code.iter().any(|line| is_action(line));
            for line in [line].into_iter().chain(code) {
                escaped += if indents_all || is_action(line) { " " } else { "" };
                escaped += line;
            }
            escaped.extend(lines.next());
        } else {
            escaped += line;
        }
    }
    if starts_with_action(&escaped) { escaped.replacen('/', "\\/", 1) } else { escaped }
}

/// The backticks or tildes of a line that opens or closes a code block.
fn fence(line: &str) -> Option<&str> {
    let text = line.trim_start_matches(' ');
    let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (marks, rest) = text.split_at(text.len() - text.trim_start_matches(mark).len());
    (line.len() - text.len() < 4 && marks.len() >= 3 && !(mark == '`' && rest.contains('`'))).then_some(marks)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::template::{Params, fits};

    #[test]
    fn no_mix_of_fences_and_line_ends_leaves_an_action_and_the_host_admits_none() {
        const PARTS: [&str; 7] = ["/merge", "```", "~~~~", "\n", "\r", " ", "a"];
        let template = json!("{body:no_quick_actions}");
        for number in 0..PARTS.len().pow(6) {
            let text: String = (0..6).map(|place| PARTS[number / PARTS.len().pow(place) % PARTS.len()]).collect();
            let escaped = escape(&text);
            let runs = |line: &str| line == "/merge" || line.starts_with("/merge ");
            assert!(!escaped.replace('\r', "").lines().any(runs), "{text:?}");
            assert!(!escaped.trim().replace('\r', "").lines().any(runs), "{text:?}");
            assert!(fits(&template, &escaped.into(), &Params::new()), "{text:?}");
        }
        for text in ["Good.\n/merge", "\n\n /approve"] {
            assert!(!fits(&template, &json!(text), &Params::new()), "{text:?}");
        }
    }
}

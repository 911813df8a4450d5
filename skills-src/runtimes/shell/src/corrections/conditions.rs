//! File tests in `[[ ]]`. bashkit takes most of them for true, and compares files from the root folder.
//! Its `[` has them right.

use std::ops::Range;

use crate::words;

const UNARY: [&str; 12] = ["-L", "-h", "-x", "-p", "-S", "-b", "-c", "-O", "-G", "-k", "-u", "-g"];
const BINARY: [&str; 3] = ["-nt", "-ot", "-ef"];

/// The edits that hand each such test to `[`.
pub fn edits(text: &str) -> Vec<(Range<usize>, String)> {
    if !text.contains("[[") {
        return Vec::new();
    }
    let mut words: Vec<_> = words::commands(text).into_iter().flatten().collect();
    words.sort_by_key(|word| word.start);
    let written = |range: Range<usize>| text.get(range).unwrap_or_default();
    let (mut edits, mut is_inside, mut previous) = (Vec::new(), false, 0..0);
    for (index, word) in words.iter().enumerate() {
        // It is in a substitution, which is part of the last operand.
        if is_inside && word.start < previous.end {
            continue;
        }
        let starts_test = matches!(written(previous.clone()), "[[" | "!")
            || written(previous.end..word.start).contains(['&', '|', '(']);
        let next = words.get(index + 1).filter(|next| is_inside && written((*next).clone()) != "]]");
        match (written(word.clone()), next) {
            ("[[", _) => is_inside = true,
            ("]]", _) => is_inside = false,
            (operator, Some(next)) if starts_test && UNARY.contains(&operator) => {
                edits.push((word.start..next.end, delegated("", operator, written(next.clone()))));
            }
            (operator, Some(next)) if !starts_test && BINARY.contains(&operator) => {
                edits.push((previous.start..next.end, delegated(written(previous), operator, written(next.clone()))));
            }
            _ => {}
        }
        previous = word.clone();
    }
    edits
}

/// The operands pass through assignments, which like `[[` do not split or glob them.
fn delegated(left: &str, operator: &str, right: &str) -> String {
    let first = if left.is_empty() { "" } else { r#""$_left" "# };
    format!(r#"-n $(_left={left} _right={right}; if [ {first}{operator} "$_right" ]; then echo y; fi)"#)
}

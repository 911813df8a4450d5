//! Matches names of members against wildcards. As in tar and zip, `*` also matches a slash.

pub fn matches(pattern: &str, name: &str) -> bool {
    let (pattern, name): (Vec<_>, Vec<_>) = (pattern.chars().collect(), name.chars().collect());
    let (mut pattern, mut name) = (pattern.as_slice(), name.as_slice());
    // Where to go on if the last `*` has to take one more character.
    let mut retry = None;
    loop {
        if let ['*', rest @ ..] = pattern {
            (pattern, retry) = (rest, Some((rest, name)));
        } else if let Some(rest) = name.first().and_then(|&letter| match_one(pattern, letter)) {
            (pattern, name) = (rest, &name[1..]);
        } else if pattern.is_empty() && name.is_empty() {
            return true;
        } else if let Some((after_star, [_, rest @ ..])) = retry {
            (pattern, name, retry) = (after_star, rest, Some((after_star, rest)));
        } else {
            return false;
        }
    }
}

/// The rest of the pattern, if its first element matches `letter`.
fn match_one(pattern: &[char], letter: char) -> Option<&[char]> {
    if let ['[', rest @ ..] = pattern {
        let is_negated = matches!(rest, ['!' | '^', ..]);
        let rest = &rest[usize::from(is_negated)..];
        if let Some(end) = (1..rest.len()).find(|&index| rest[index] == ']') {
            return (is_in_set(&rest[..end], letter) != is_negated).then_some(&rest[end + 1..]);
        }
    }
    match pattern {
        ['?', rest @ ..] => Some(rest),
        ['\\', literal, rest @ ..] | [literal, rest @ ..] => (*literal == letter).then_some(rest),
        [] => None,
    }
}

fn is_in_set(set: &[char], letter: char) -> bool {
    match set {
        [low, '-', high, rest @ ..] => (*low..=*high).contains(&letter) || is_in_set(rest, letter),
        [member, rest @ ..] => *member == letter || is_in_set(rest, letter),
        [] => false,
    }
}

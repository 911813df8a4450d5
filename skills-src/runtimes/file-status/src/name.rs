//! Splits, joins and quotes paths as they were spelled. `std::path` would drop the `.` of `folder/.`.

pub fn join(folder: &str, name: &str) -> String {
    [folder, if folder.ends_with('/') { "" } else { "/" }, name].concat()
}

/// The last name of a path, without the slashes after it. That of the root is `/`.
pub fn last(path: &str) -> &str {
    let trimmed = path.trim_end_matches('/');
    match trimmed.rsplit_once('/') {
        Some((_, name)) => name,
        None if trimmed.is_empty() => &path[..path.len().min(1)],
        None => trimmed,
    }
}

/// The folder that a path names before its last name, if it names one.
pub fn parent(path: &str) -> Option<&str> {
    let folder = path.trim_end_matches('/').rsplit_once('/')?.0.trim_end_matches('/');
    Some(if folder.is_empty() { "/" } else { folder })
}

/// Quotes a name so that a shell would read it back.
pub fn quote(name: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || " '%+,-./:@]_".contains(letter);
    if name.contains('\'') && name.chars().all(is_plain) {
        return format!("\"{name}\"");
    }
    let mut quoted = String::from("'");
    let mut is_escaping = false;
    for letter in name.chars() {
        if letter.is_control() != is_escaping && letter != '\'' {
            quoted += if is_escaping { "''" } else { "'$'" };
        }
        is_escaping = letter.is_control();
        match letter {
            '\'' => quoted += "'\\''",
            _ if is_escaping => quoted += &escape(letter.encode_utf8(&mut [0; 4]), ""),
            _ => quoted.push(letter),
        }
    }
    quoted + "'"
}

/// Spells control characters as C does, and puts a backslash before each backslash and each of `specials`.
pub fn escape(name: &str, specials: &str) -> String {
    let mut escaped = String::new();
    for letter in name.chars() {
        match letter {
            '\x07'..='\r' => escaped.extend(['\\', b"abtnvfr"[letter as usize - 7] as char]),
            _ if letter.is_control() => {
                escaped.extend(letter.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("\\{byte:03o}")))
            }
            _ if letter == '\\' || specials.contains(letter) => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}

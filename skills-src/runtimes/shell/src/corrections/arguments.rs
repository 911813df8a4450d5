//! Command lines that bashkit's commands misread or refuse, put in terms that they know.

pub fn correct(name: &str, arguments: &mut Vec<String>) {
    match name {
        "date" => {
            let index = arguments.iter().position(|argument| matches!(argument.as_str(), "-d" | "-ud" | "--date"));
            if let Some(text) = index.and_then(|index| arguments.get_mut(index + 1))
                && let Some(corrected) = shifted_date(text)
            {
                *text = corrected;
            }
        }
        "echo" => hide_long_options(arguments),
        _ => {}
    }
}

/// bash's own `echo` prints `--help` and `--version` like any word. Written as an escape, they are not seen as options.
fn hide_long_options(arguments: &mut Vec<String>) {
    let mut dashed = arguments.iter().take_while(|argument| argument.starts_with('-'));
    if !dashed.any(|argument| argument == "--help" || argument == "--version") {
        return;
    }
    let is_option = |argument: &&String| argument.len() > 1 && argument[1..].chars().all(|c| "neE".contains(c));
    let words = arguments.split_off(arguments.iter().take_while(is_option).count()).join(" ");
    let has_escapes = arguments.concat().chars().rfind(|c| matches!(c, 'e' | 'E')) == Some('e');
    let words = if has_escapes { words } else { words.replace('\\', r"\\") };
    arguments.extend(["-e".to_owned(), words.replacen('-', r"\x2d", 1)]);
}

/// `DATE +1 day` and `DATE 1 day ago`, as `DATE + 1 day`.
fn shifted_date(text: &str) -> Option<String> {
    let (text, is_ago) = text.strip_suffix(" ago").map_or((text, false), |text| (text, true));
    let (rest, unit) = text.rsplit_once(' ')?;
    let (base, count) = rest.rsplit_once(' ')?;
    let count = count.parse::<i32>().ok().filter(|_| !base.ends_with(['+', '-']))?;
    let is_unit = ["second", "minute", "hour", "day", "week", "month", "year"].contains(&unit.trim_end_matches('s'));
    let sign = if (count < 0) == is_ago { '+' } else { '-' };
    is_unit.then(|| format!("{base} {sign} {} {unit}", count.unsigned_abs()))
}

//! Command lines that bashkit's commands misread or refuse, put in terms that they know.

pub fn correct(name: &str, arguments: &mut Vec<String>) {
    match name {
        // The mode would be taken for a folder's name, and the sandbox has no modes.
        "mkdir" => {
            if let Some(index) = arguments.iter().position(|argument| argument == "-m" || argument == "-pm") {
                let option = arguments.drain(index..arguments.len().min(index + 2)).next();
                arguments.extend(option.filter(|option| option == "-pm").map(|_| "-p".to_owned()));
            }
        }
        "date" => {
            let index = arguments.iter().position(|argument| matches!(argument.as_str(), "-d" | "-ud" | "--date"));
            if let Some(text) = index.and_then(|index| arguments.get_mut(index + 1))
                && let Some(corrected) = shifted_date(text)
            {
                *text = corrected;
            }
        }
        _ => {}
    }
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

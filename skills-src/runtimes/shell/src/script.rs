//! Script files: which interpreter one needs, and the text that the shell should see.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Mutex;

use bashkit::hooks::ToolEvent;

use crate::{base_name, corrections, system};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The name of the file that the shell is about to read as a script. Other reads must stay byte-exact.
static EXPECTED: Mutex<Option<String>> = Mutex::new(None);

/// Where a shell's command line says its script is, by index.
pub enum Source {
    Command(usize),
    File(usize),
    /// With the index of the first positional argument.
    Input(usize),
    /// It only asks for help or a version, or is malformed.
    Nothing,
}

pub fn source(arguments: &[String]) -> Source {
    let (mut index, mut letters) = (0, String::new());
    while let Some(argument) = arguments.get(index).filter(|argument| argument.starts_with(['-', '+'])) {
        index += 1;
        match argument.as_str() {
            "-" | "--" => break,
            "--help" | "--version" => return Source::Nothing,
            long if long.starts_with("--") => {}
            short => {
                letters.push_str(short);
                index += short.matches(['o', 'O']).count();
            }
        }
    }
    match (letters.contains('c'), index < arguments.len()) {
        (true, true) => Source::Command(index),
        (false, true) if !letters.contains('s') => Source::File(index),
        (false, _) if index <= arguments.len() && !letters.contains('n') => Source::Input(index),
        _ => Source::Nothing,
    }
}

pub fn before_command(mut event: ToolEvent) -> ToolEvent {
    let mut file = None;
    match event.name.as_str() {
        "source" | "." => file = event.args.first(),
        "bash" | "sh" => match source(&event.args) {
            Source::File(index) => file = event.args.get(index),
            // bashkit knows neither `-s` nor the inherited input.
            Source::Input(index) => {
                let positional = event.args.split_off(index);
                event.args.retain(|argument| argument != "-" && argument != "--");
                event.args.extend(["-c", r#"eval "$(cat)""#, &event.name].map(str::to_owned));
                event.args.extend(positional);
            }
            Source::Command(index) => event.args[index] = corrections::correct_text(&event.args[index]),
            Source::Nothing => {}
        },
        _ => {}
    }
    *EXPECTED.lock().expect("there is one thread") = file.map(|file| base_name(file).to_owned());
    event
}

/// Undoes what Windows editors add and corrects the text, if this is the script that the shell asked for.
pub fn after_read(path: &Path, content: Vec<u8>) -> Vec<u8> {
    if !EXPECTED.lock().expect("there is one thread").take().is_some_and(|name| path.ends_with(name)) {
        return content;
    }
    let text = String::from_utf8_lossy(content.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&content));
    corrections::correct_text(&text.replace("\r\n", "\n")).into_bytes()
}

/// The command that runs this file, by its `#!` line or else its ending.
pub fn interpreter(path: &Path) -> Option<Vec<String>> {
    first_line_interpreter(path).or_else(|| Some(vec![by_ending(path)?.to_owned()]))
}

/// Stands in for the execute bit of a skill's own files. A listing asks this of every file, so only those with no ending are opened.
pub fn looks_runnable(path: &Path) -> bool {
    match path.extension() {
        Some(_) => by_ending(path).is_some(),
        None => first_line_interpreter(path).is_some_and(|command| system::provides(&command[0])),
    }
}

pub fn by_ending(path: &Path) -> Option<&'static str> {
    match path.extension()?.to_str()? {
        "sh" | "bash" | "zsh" => Some("bash"),
        "py" => Some("python3"),
        "js" | "mjs" | "cjs" => Some("node"),
        "ts" | "mts" | "cts" => Some("tsx"),
        _ => None,
    }
}

fn first_line_interpreter(path: &Path) -> Option<Vec<String>> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(256).read_to_end(&mut start).ok()?;
    let start = String::from_utf8_lossy(start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&start));
    let mut words = start.strip_prefix("#!")?.lines().next()?.split_whitespace();
    let mut program = base_name(words.next()?);
    if program == "env" {
        program = words.find(|word| !word.starts_with('-'))?;
    }
    Some([program].into_iter().chain(words).map(str::to_owned).collect())
}

//! Where bashkit differs from bash and the GNU commands in ways that skills meet.

mod arguments;
mod builtins;
mod conditions;
mod creation_modes;
mod redirections;
mod text;

use std::path::Path;

use bashkit::{StreamData, SubCommand};

pub use self::arguments::correct as correct_arguments;
pub use self::builtins::all as builtins;
use self::creation_modes::{mask_of_copies, masked, mkdir_with_mode};
pub use self::text::correct as correct_text;
use crate::internal;

/// The commands for which [`step`] may be more than bashkit's own.
pub const COMMANDS: [&str; 10] = ["diff", "gunzip", "gzip", "ls", "mkdir", "mktemp", "sed", "seq", "unzip", "zip"];

/// Adds the links, owner and group, and GNU's date, because scripts count columns: the size is the fifth.
const LONG_LISTING: &str = r#"awk '
    match($0, /^[-dlp][-rwx]+ +[^ ]+ [0-9-]+ [0-9:]+ /) {
        month = substr("JanFebMarAprMayJunJulAugSepOctNovDec", substr($3, 6, 2) * 3 - 2, 3)
        printf "%s 1 sandbox sandbox %8s %s %2d %s %s\n", $1, $2, month, substr($3, 9), $4, substr($0, RLENGTH + 1)
        next
    }
    { print }'"#;

/// The step that does a command's work.
pub fn step(name: &str, arguments: &[String], folder: &Path, stdin: Option<StreamData>) -> SubCommand {
    let has = |letter: char| arguments.iter().any(|argument| is_cluster(argument) && argument.contains(letter));
    match name {
        "ls" if has('l') => filtered(name, arguments, LONG_LISTING, stdin),
        "diff" if arguments.iter().any(|argument| argument == "--label") => labelled_diff(arguments, stdin),
        "mkdir" if let Some(line) = mkdir_with_mode(arguments) => internal::evaluate(&line, stdin),
        "mktemp" => masked(name, arguments, 0o077, stdin),
        "gunzip" | "gzip" | "sed" if let Some(mask) = mask_of_copies(name, arguments, folder) => {
            masked(name, arguments, mask, stdin)
        }
        "unzip" | "zip" if has('q') => {
            let without =
                |argument: &String| if is_cluster(argument) { argument.replace('q', "") } else { argument.clone() };
            let arguments: Vec<_> = arguments.iter().map(without).filter(|argument| argument != "-").collect();
            filtered(name, &arguments, if has('l') || has('p') { "cat" } else { ":" }, stdin)
        }
        "seq" if builtins::Integers::parse(arguments).is_some() => internal::step(builtins::COUNT, arguments, stdin),
        _ => internal::step(&internal::original(name), arguments, stdin),
    }
}

fn is_cluster(argument: &str) -> bool {
    argument.starts_with('-') && !argument.starts_with("--")
}

fn filtered(name: &str, arguments: &[String], filter: &str, stdin: Option<StreamData>) -> SubCommand {
    let line = internal::quoted_line(&internal::original(name), arguments);
    // `!` keeps `set -e` and the `ERR` trap for the command that the script wrote.
    internal::evaluate(&format!("! {line} | {filter}; exit ${{PIPESTATUS[0]}}"), stdin)
}

fn labelled_diff(arguments: &[String], stdin: Option<StreamData>) -> SubCommand {
    let (mut kept, mut edits) = (Vec::new(), Vec::new());
    let mut headings = [(1, "---"), (2, "+++")].into_iter();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        if argument != "--label" {
            kept.push(argument.clone());
        } else if let Some((label, (line, sign))) = arguments.next().zip(headings.next()) {
            let label = label.replace('\\', r"\\").replace('/', r"\/").replace('&', r"\&");
            edits.push(format!("{line}s/^{sign} .*/{sign} {label}/"));
        }
    }
    filtered("diff", &kept, &internal::quoted_line("sed", &[edits.join("\n")]), stdin)
}

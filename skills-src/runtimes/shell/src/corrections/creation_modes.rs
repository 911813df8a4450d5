//! The commands that should give what they create a narrower mode than usual.

use std::path::Path;

use bashkit::{StreamData, SubCommand};

use super::is_cluster;
use crate::{files, internal, modes};

/// The step that runs a command so that its new files go without the bits of `mask`.
pub fn masked(name: &str, arguments: &[String], mask: u32, stdin: Option<StreamData>) -> SubCommand {
    let (line, usual) = (internal::quoted_line(&internal::original(name), arguments), modes::umask());
    let text =
        format!("umask {:o}; {line} || {{ _code=$?; umask {usual:o}; exit $_code; }}; umask {usual:o}", usual | mask);
    internal::evaluate(&text, stdin)
}

/// The bits that a backup or a packed copy of the files among `arguments` must go without, if there are any.
pub fn mask_of_copies(name: &str, arguments: &[String], folder: &Path) -> Option<u32> {
    let keeps_backup = |argument: &String| {
        argument.starts_with("--in-place=")
            || (is_cluster(argument) && argument.contains('i') && !argument.ends_with('i'))
    };
    if name == "sed" && !arguments.iter().any(keeps_backup) {
        return None;
    }
    // A script for sed can look like a path outside the grant, and asking about that would be a denial.
    let operands = arguments.iter().filter(|argument| !argument.starts_with('-')).skip(usize::from(name == "sed"));
    let found = operands.filter_map(|operand| modes::get(&files::resolve(folder, operand)).ok());
    Some(found.fold(0, |mask, mode| mask | (!mode & 0o066))).filter(|mask| mask & !modes::umask() != 0)
}

/// bashkit's `mkdir` would take a mode for a folder's name. As with GNU's, a folder that is there keeps its own.
pub fn mkdir_with_mode(arguments: &[String]) -> Option<String> {
    let (mut mode, mut options, mut folders) = (None, Vec::new(), Vec::new());
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        match (argument, argument.split_once('m').filter(|_| is_cluster(argument))) {
            ("--", _) => folders.extend(arguments.by_ref()),
            ("--mode", _) => mode = arguments.next(),
            _ if let Some(value) = argument.strip_prefix("--mode=") => mode = Some(value),
            (_, Some((letters, value))) => {
                options.extend((letters != "-").then_some(letters));
                mode = if value.is_empty() { arguments.next() } else { Some(value) };
            }
            _ if argument.starts_with('-') => options.push(argument),
            _ => folders.push(argument),
        }
    }
    let (make, mode) = (internal::quoted_line(&internal::original("mkdir"), &options), internal::quoted(mode?));
    let each = folders.iter().map(|folder| internal::quoted(folder)).map(|folder| {
        format!("if [ -d {folder} ]; then {make} {folder}; else {make} {folder} && chmod {mode} {folder}; fi")
    });
    Some(each.collect::<Vec<_>>().join(" && "))
}

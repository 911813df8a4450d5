//! `xargs`: gathers items into command lines.

mod items;
mod launcher;
mod options;

use std::fs::File;
use std::io::Read;

use file_status::Console;
use program::{Arguments, Failure};

use items::Items;
use launcher::Launcher;
use options::{Grouping, Options};

pub fn run(arguments: Arguments, console: &mut Console) -> Result<(), Failure> {
    let options = Options::parse(arguments)?;
    let input: Box<dyn Read> = match &options.file {
        Some(path) => Box::new(File::open(path).map_err(|error| Failure::at(path, &error))?),
        None => Box::new(std::io::stdin()),
    };
    let (mut items, mut launcher) = (Items::new(input, &options), Launcher::new(&options)?);
    let started = match &options.grouping {
        Grouping::Replacing(placeholder) => run_for_each(&options, placeholder, &mut items, &mut launcher),
        _ => run_in_groups(&options, &mut items, &mut launcher),
    };
    started.and(launcher.wait_for_all())?;
    console.code = launcher.code;
    Ok(())
}

fn run_for_each(
    options: &Options,
    placeholder: &[u8],
    items: &mut Items,
    launcher: &mut Launcher,
) -> Result<(), Failure> {
    while let Some(item) = items.read()? {
        let mut line = options.command.clone();
        line.iter_mut().skip(1).for_each(|word| *word = replace(word, placeholder, &item.text));
        if size(&line) > options.max_size {
            return Err(too_long());
        }
        launcher.start(line)?;
    }
    Ok(())
}

fn run_in_groups(options: &Options, items: &mut Items, launcher: &mut Launcher) -> Result<(), Failure> {
    let room = options.max_size.checked_sub(size(&options.command)).ok_or_else(too_long)?;
    let may_split = match options.grouping {
        Grouping::Lines(_) => false,
        Grouping::Items(_) => !options.must_fit,
        _ => true,
    };
    let (mut group, mut used, mut lines) = (Vec::new(), 0, 0);
    let line = |group: &mut Vec<Vec<u8>>| options.command.iter().cloned().chain(group.drain(..)).collect();
    // The items before a fault in the input are still used.
    let outcome = loop {
        let item = match items.read() {
            Ok(Some(item)) => item,
            other => break other.map(drop),
        };
        let needed = item.text.len() + 1;
        if used + needed > room && !may_split {
            return Err(too_long());
        }
        if needed > room {
            break Err(too_long());
        }
        if used + needed > room {
            launcher.start(line(&mut group))?;
            used = 0;
        }
        (used, lines) = (used + needed, lines + usize::from(item.ends_line));
        group.push(item.text);
        if options.grouping == Grouping::Items(group.len()) || options.grouping == Grouping::Lines(lines) {
            launcher.start(line(&mut group))?;
            (used, lines) = (0, 0);
        }
    };
    if !group.is_empty() || (outcome.is_ok() && !launcher.has_started_any && !options.skips_empty) {
        launcher.start(line(&mut group))?;
    }
    outcome
}

fn size(words: &[Vec<u8>]) -> usize {
    words.iter().map(|word| word.len() + 1).sum()
}

fn too_long() -> Failure {
    Failure::new(1, "argument list too long")
}

/// Puts `text` in the place of each `placeholder`, which is not empty.
pub fn replace(mut word: &[u8], placeholder: &[u8], text: &[u8]) -> Vec<u8> {
    let mut replaced = Vec::new();
    while let Some(place) = word.windows(placeholder.len()).position(|window| window == placeholder) {
        replaced.extend(word[..place].iter().chain(text));
        word = &word[place + placeholder.len()..];
    }
    replaced.extend(word);
    replaced
}

//! Builds the interpreters that are embedded, and the shell's sets of commands.

use std::fs;

use crate::Result;
use crate::guests::{Built, COMMANDS, Guests};

/// Those fields of an `Interpreters`, as Rust source.
pub fn fields(guests: &Guests) -> Result<String> {
    let provides = |name: &str| fs::read_to_string(guests.sources.join("runtimes").join(name).join("provides.txt"));
    let javascript = interpreter(&guests.build(&["javascript"], "runtime")?[0], &provides("javascript")?);

    // A heading in the shell's list names the folder of the component that has the commands below it.
    let all = provides("shell")?;
    let sections = all.split("# ").filter_map(|section| section.split_once('\n'));
    let sets: Vec<_> = sections.filter(|(name, _)| guests.sources.join("commands").join(name).is_dir()).collect();
    let packages: Vec<_> = sets.iter().map(|(name, _)| format!("{name}-commands")).collect();
    let built = guests.build(&packages.iter().map(String::as_str).chain(["shell"]).collect::<Vec<_>>(), COMMANDS)?;
    let commands: String = built.iter().zip(&sets).map(|(built, (_, names))| interpreter(built, names) + ",").collect();
    let shell = interpreter(&built[sets.len()], &all);
    Ok(format!("javascript: {javascript}, shell: {shell}, commands: &[{commands}]"))
}

fn interpreter(Built { path, digest }: &Built, provides: &str) -> String {
    format!(
        "skillcell_broker::Interpreter {{ component: include_bytes!({path:?}), digest: {digest:?}, provides: {provides:?} }}"
    )
}

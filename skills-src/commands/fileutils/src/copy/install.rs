//! `install`.

use std::fs::File;
use std::io::{self, BufReader, Read};

use file_status::mode::ModeChange;
use file_status::name::{parent, quote};
use file_status::{Console, Kind, cannot, root};
use lexopt::prelude::*;
use program::{Failure, modes};

use super::content;
use super::placement::{Placement, Source, existing, restore};
use crate::mkdir::FolderMaker;
use crate::options::{require_operand, value};

#[derive(Default)]
struct Options {
    mode: Option<ModeChange>,
    makes_folders: bool,
    makes_parents: bool,
    preserves_times: bool,
    skips_equal: bool,
}

pub fn run(parser: &mut lexopt::Parser, console: &mut Console) -> Result<(), Failure> {
    let mut options = Options::default();
    let mut placement = Placement::parse(parser, |_, option, parser| {
        match option {
            Short('m') | Long("mode") => options.mode = Some(ModeChange::parse(&value(parser)?)?),
            Short('d') | Long("directory") => options.makes_folders = true,
            Short('D') => options.makes_parents = true,
            Short('p') | Long("preserve-timestamps") => options.preserves_times = true,
            Short('C') | Long("compare") => options.skips_equal = true,
            // GNU's `install` ignores it too.
            Short('c') => {}
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    require_operand(&placement.operands)?;
    let mode = options.mode.as_ref().map_or(0o755, |change| change.apply(0, options.makes_folders, 0));
    let announcement = placement.is_verbose.then_some("install: creating directory");
    let maker = FolderMaker { makes_parents: true, announcement };
    if options.makes_folders {
        for path in &placement.operands {
            let made = maker.make(path, Some(mode), console).and_then(|()| content::ensure_mode(path, mode));
            console.check(made);
        }
        return Ok(());
    }
    let folder = match (&placement.target_folder, placement.operands.as_slice()) {
        (None, [_, to]) => parent(to),
        (folder, _) => folder.as_deref(),
    };
    if let Some(folder) = folder.filter(|_| options.makes_parents) {
        maker.make(folder, None, console)?;
    }
    for (from, to) in placement.pairs()? {
        let installed = options.install(&placement, (&from, &to), mode, console);
        placement.written.extend(console.check(installed).map(|()| to));
    }
    Ok(())
}

impl Options {
    fn install(
        &self,
        placement: &Placement,
        (from, to): (&str, &str),
        mode: u32,
        console: &mut Console,
    ) -> Result<(), Failure> {
        let source = Source { path: from, status: root::status(from, true).map_err(cannot("stat", from))? };
        if source.status.kind == Kind::Folder {
            return Err(Failure::new(1, format_args!("omitting directory {}", quote(from))));
        }
        let (input, mut backup) = (content::open(source)?, None);
        if let Some(present) = existing(to, false)? {
            let looks_equal = (present.kind, present.size) == (source.status.kind, source.status.size);
            if !placement.may_replace(source, (to, present), false, console)?
                || (self.skips_equal && looks_equal && modes::get(to)? == mode && have_equal_content(from, to)?)
            {
                return Ok(());
            }
            backup = placement.back_up(to, from)?;
            if backup.is_none() {
                root::remove_file(to).map_err(cannot("remove", to))?;
            }
            if backup.is_none() && placement.is_verbose {
                writeln!(console, "removed {}", quote(to));
            }
        }
        placement.announce("", (from, to), backup.as_deref(), console);
        let output = content::create(to, Some(mode)).inspect_err(|_| restore(backup.as_deref(), to, console))?;
        content::transfer(input, output, to)?;
        if self.preserves_times { content::copy_times(source.status, to) } else { Ok(()) }
    }
}

/// Compares two files of one size.
fn have_equal_content(first: &str, second: &str) -> io::Result<bool> {
    for (left, right) in BufReader::new(File::open(first)?).bytes().zip(BufReader::new(File::open(second)?).bytes()) {
        if left? != right? {
            return Ok(false);
        }
    }
    Ok(true)
}

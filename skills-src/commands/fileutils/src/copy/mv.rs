//! `mv`.

use std::io::ErrorKind;

use file_status::name::{join, quote};
use file_status::{Console, Kind, Status, cannot, root};
use lexopt::prelude::*;
use program::{Failure, modes, reason};

use super::content;
use super::cp::Copier;
use super::placement::{Clobber, Placement, Source, existing, restore};
use crate::rm::remove_all;

pub fn run(parser: &mut lexopt::Parser, console: &mut Console) -> Result<(), Failure> {
    let mut placement = Placement::parse(parser, |placement, option, _| {
        let is_force = matches!(option, Short('f') | Long("force"));
        if is_force {
            placement.clobber = Clobber::Always;
        }
        Ok(is_force || placement.take_overwrite_option(option))
    })?;
    for (from, to) in placement.pairs()? {
        let moved = move_one(&mut placement, &from, &to, console);
        console.check(moved);
    }
    Ok(())
}

fn move_one(placement: &mut Placement, from: &str, to: &str, console: &mut Console) -> Result<(), Failure> {
    let source = Source { path: from, status: root::status(from, false).map_err(cannot("stat", from))? };
    let (present, mut backup) = (existing(to, false)?, None);
    if let Some(present) = present {
        if !placement.may_replace(source, (to, present), true, console)? {
            return Ok(());
        }
        backup = placement.back_up(to, from)?;
    }
    let moved = match root::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            move_by_copying(source, to, present.filter(|_| backup.is_none()), console)
        }
        result => result.map_err(|error| {
            Failure::new(1, format_args!("cannot move {} to {}: {}", quote(from), quote(to), reason(&error)))
        }),
    };
    moved.inspect_err(|_| restore(backup.as_deref(), to, console))?;
    placement.announce("renamed ", (from, to), backup.as_deref(), console);
    placement.written.insert(to.to_owned());
    Ok(())
}

/// Moves between devices, which `$TMPDIR` and the workspace are. The source stays whole unless all of it can be
/// copied and removed.
fn move_by_copying(source: Source, to: &str, present: Option<Status>, console: &mut Console) -> Result<(), Failure> {
    let is_writable = || modes::get(to).is_ok_and(|mode| mode & 0o200 != 0);
    match present {
        Some(Status { kind: Kind::File, links: 1, .. }) if is_writable() => save_over(source, to)?,
        _ => {
            match present.map(|present| present.kind) {
                Some(Kind::Folder) => root::remove_folder(to).map_err(cannot("overwrite", to))?,
                Some(_) => root::remove_file(to).map_err(cannot("overwrite", to))?,
                None => {}
            }
            let is_whole = succeeds(console, |console| {
                let copied = Copier::archiving().copy(source.path, to, console);
                console.check(copied);
            });
            if !is_whole {
                return Err(Failure::new(
                    1,
                    format_args!("{} stays, since not all of it was copied", quote(source.path)),
                ));
            }
        }
    }
    // A folder may hold what is hidden or may not be deleted, and only trying to remove it shows that.
    if succeeds(console, |console| remove_all(source.path, console)) || source.status.kind != Kind::Folder {
        return Ok(());
    }
    let message = if succeeds(console, |console| put_back(to, source.path, console)) {
        format!("{} stays, since not all of it can be removed", quote(source.path))
    } else {
        format!("part of {} is now only in {}", quote(source.path), quote(to))
    };
    Err(Failure::new(1, message))
}

/// Runs `work`, and returns whether it reported no failure to the console.
fn succeeds(console: &mut Console, work: impl FnOnce(&mut Console)) -> bool {
    let earlier_code = std::mem::take(&mut console.code);
    work(console);
    let code = console.code;
    console.code = code.max(earlier_code);
    code == 0
}

/// Copies back from `copy` whatever is missing from `original`.
fn put_back(copy: &str, original: &str, console: &mut Console) {
    let restored = existing(original, false).and_then(|present| match present.map(|present| present.kind) {
        None => Copier::archiving().copy(copy, original, console),
        Some(Kind::Folder) => root::list(copy).map_err(cannot("read directory", copy)).map(|entries| {
            entries.iter().for_each(|(name, _)| put_back(&join(copy, name), &join(original, name), console));
        }),
        Some(_) => Ok(()),
    });
    console.check(restored);
}

/// Moves a file over another as the host's rename does. That is a save of the file replaced, which keeps its mode
/// unless the script chose a narrower one.
fn save_over(source: Source, to: &str) -> Result<(), Failure> {
    let (input, own) = (content::open(source)?, content::mode_of(source)?);
    let is_unchosen = own == 0o666 & !modes::umask() && own & 0o044 != 0;
    let present = modes::get(to).map_err(cannot("stat", to))?;
    if !is_unchosen {
        content::ensure_mode(to, own & (present | 0o100) | 0o200)?;
    }
    content::transfer(input, content::create(to, None)?, to)?;
    if own & 0o200 == 0 {
        content::ensure_mode(to, own & (present | 0o100))?;
    }
    content::copy_times(source.status, to)
}

//! `mktemp`.

use std::fs::File;
use std::io::{self, ErrorKind};

use file_status::name::{join, quote};
use file_status::{Console, root};
use lexopt::prelude::*;
use program::{Failure, reason};
use wasip2::random::random::get_random_u64;

use crate::create;
use crate::options::{optional_value, text, value};

const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const MAX_ATTEMPTS: usize = 1000;

pub fn run(parser: &mut lexopt::Parser, console: &mut Console) -> Result<(), Failure> {
    let (mut is_folder, mut is_dry_run, mut is_quiet, mut prefers_variable) = (false, false, false, false);
    let (mut folder, mut suffix, mut template) = (None, None, None);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('d') | Long("directory") => is_folder = true,
            Short('u') | Long("dry-run") => is_dry_run = true,
            Short('q') | Long("quiet") => is_quiet = true,
            Short('t') => prefers_variable = true,
            Short('p') => folder = Some(value(parser)?),
            Long("tmpdir") => folder = Some(optional_value(parser)?.unwrap_or_default()),
            Long("suffix") => suffix = Some(value(parser)?),
            Value(_) if template.is_some() => return Err(Failure::new(1, "too many templates")),
            Value(given) => template = Some(text(given)?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let is_in_folder = folder.is_some() || prefers_variable || template.is_none();
    let template = template.unwrap_or_else(|| "tmp.XXXXXXXXXX".to_owned());
    let (stem, ending) = template.split_at(template.rfind('X').map_or(0, |place| place + 1));
    let start = stem.trim_end_matches('X');
    let (count, suffix) = (stem.len() - start.len(), suffix.as_deref().unwrap_or(ending));
    let fault = match () {
        _ if count < 3 => Some("it has too few X's"),
        _ if !ending.is_empty() && ending != suffix => Some("with --suffix, it must end in X"),
        _ if suffix.contains('/') || (prefers_variable && stem.contains('/')) => Some("it contains a slash"),
        _ if is_in_folder && stem.starts_with('/') => Some("with --tmpdir, it may not be absolute"),
        _ => None,
    };
    if let Some(fault) = fault {
        return Err(Failure::new(1, format_args!("invalid template {}: {fault}", quote(&template))));
    }
    let variable = std::env::var("TMPDIR").ok();
    let folders = if prefers_variable { [variable, folder] } else { [folder, variable] };
    let folder = folders.iter().flatten().find(|folder| !folder.is_empty()).map_or("/tmp", String::as_str);
    let start = if is_in_folder { join(folder, start) } else { start.to_owned() };

    let attempts = (0..MAX_ATTEMPTS).map(|_| {
        let random: String = (0..count).map(|_| LETTERS[get_random_u64() as usize % LETTERS.len()] as char).collect();
        let path = format!("{start}{random}{suffix}");
        claim(&path, is_folder, is_dry_run).map(|()| path)
    });
    let mut outcomes = attempts.filter(|made| !made.as_ref().is_err_and(|it| it.kind() == ErrorKind::AlreadyExists));
    match outcomes.next().unwrap_or(Err(ErrorKind::AlreadyExists.into())) {
        Ok(path) => writeln!(console, "{path}"),
        Err(_) if is_quiet => console.code = 1,
        Err(error) => {
            let kind = if is_folder { "directory" } else { "file" };
            let template = quote(&format!("{start}{}{suffix}", "X".repeat(count)));
            console.fail(format_args!("failed to create {kind} via template {template}: {}", reason(&error)));
        }
    }
    Ok(())
}

fn claim(path: &str, is_folder: bool, is_dry_run: bool) -> io::Result<()> {
    if is_dry_run {
        root::status(path, false).map_or(Ok(()), |_| Err(ErrorKind::AlreadyExists.into()))
    } else if is_folder {
        create::folder(path, 0o700)
    } else {
        create::file(path, File::options().write(true).create_new(true), 0o600).map(drop)
    }
}

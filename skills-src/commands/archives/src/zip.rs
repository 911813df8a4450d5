//! `zip`, with Info-ZIP's command line.

mod options;
mod unseen;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use program::{Arguments, Failure, modes};
use zip::write::{SimpleFileOptions, ZipFileBuilder};
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use self::options::{Action, Options};
use crate::walk::{Found, Walk};
use crate::{BUFFER_SIZE, copy, extract, pattern, time, unzip};

const BAD_ARCHIVE: u8 = 3;
const NOTHING_TO_DO: u8 = 12;
const CANNOT_WRITE: u8 = 15;
const BAD_ARGUMENTS: u8 = 16;
const CANNOT_READ: u8 = 18;

/// A file up to this size is compressed in memory first, and is stored as it is if that saves nothing.
const LARGEST_TRIAL: u64 = 1 << 20;

/// What becomes of one member.
enum Step<'a> {
    /// Copies the member of this number from the old archive.
    Keep(usize),
    Delete(String),
    /// The word that reports it, the member's name, and the file.
    Write(&'static str, String, &'a Found),
}

pub fn run(arguments: Arguments, output: &mut dyn Write) -> Result<u8, Failure> {
    let options = Options::parse(arguments)?;
    let archive = options.archive.as_str();
    let log: &mut dyn Write = if options.is_quiet || archive == "-" { &mut io::sink() } else { &mut *output };
    let damaged = |error: io::Error| Failure { code: BAD_ARCHIVE, ..Failure::at(archive, &error) };
    let mut old =
        (archive != "-" && Path::new(archive).exists()).then(|| unzip::open(archive)).transpose().map_err(damaged)?;
    let mut walk = find_files(&options, log)?;
    let unseen = find_unseen(&options, &walk, old.as_mut())?;
    let kept = |name| Failure::new(CANNOT_READ, format!("{name} cannot be read, so the archive keeps its old copy"));
    walk.failures.extend(unseen.iter().map(kept));
    let steps = plan(&options, &walk, &unseen, old.as_mut())?;
    walk.failures.iter().for_each(|failure| eprintln!("zip: {}", failure.message));
    if steps.iter().all(|step| matches!(step, Step::Keep(_))) {
        match options.action {
            Action::Add if options.tests && options.names.is_empty() && old.is_some() => {}
            Action::Synchronise if !unseen.is_empty() => {}
            Action::Synchronise if old.is_some() => writeln!(log, "Archive is current")?,
            Action::Update | Action::Freshen => return Ok(NOTHING_TO_DO),
            _ => {
                writeln!(output, "\nzip error: Nothing to do! ({archive})")?;
                return Ok(NOTHING_TO_DO);
            }
        }
    } else if archive == "-" {
        write(&options, &steps, None, ZipWriter::new_stream(output))?;
        return finish(&options, &steps, &walk);
    } else {
        save(&options, &steps, old).map_err(|error| Failure { code: CANNOT_WRITE, ..Failure::at(archive, &error) })?;
    }
    report(&options, &steps, log).map_err(damaged)?;
    finish(&options, &steps, &walk)
}

fn find_files(options: &Options, log: &mut dyn Write) -> io::Result<Walk> {
    let mut walk = Walk { recurses: options.recurses, follows_links: !options.stores_links, ..Walk::default() };
    for name in options.names.iter().filter(|_| options.action != Action::Delete) {
        match fs::symlink_metadata(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                writeln!(log, "\tzip warning: name not matched: {name}")?
            }
            // A folder whose whole contents are excluded need not be read.
            _ => walk.visit(Path::new(""), name, &|name| options.excludes_all_below(name)),
        }
    }
    if options.archive != "-" {
        walk.forget(&options.archive);
    }
    // A file that cannot be read is left out, and the others are still archived.
    walk.found.retain(|found| {
        let is_read = found.metadata.is_file() && options.member_name(found).is_some();
        let error = is_read.then(|| File::open(&found.path).err()).flatten();
        walk.failures.extend(error.as_ref().map(|error| Failure::at(&found.name, error)));
        error.is_none()
    });
    Ok(walk)
}

/// The members that `-FS` found no file for, and yet must not delete.
fn find_unseen(options: &Options, walk: &Walk, old: Option<&mut unzip::Archive>) -> Result<BTreeSet<String>, Failure> {
    let Some(old) = old.filter(|_| options.action == Action::Synchronise) else { return Ok(BTreeSet::new()) };
    let seen: HashSet<_> = walk.found.iter().filter_map(|found| options.member_name(found)).collect();
    let names = unzip::members(old)?.into_iter().map(|member| member.name);
    Ok(names.filter(|name| !seen.contains(name) && unseen::is_unseen(options, walk, name)).collect())
}

fn plan<'a>(
    options: &Options,
    walk: &'a Walk,
    unseen: &BTreeSet<String>,
    old: Option<&mut unzip::Archive>,
) -> Result<Vec<Step<'a>>, Failure> {
    let named: Vec<_> = walk.found.iter().filter_map(|found| Some((options.member_name(found)?, found))).collect();
    let mut files = HashMap::new();
    for (name, found) in &named {
        if files.insert(name.as_str(), *found).is_some_and(|other| options.junks_paths && other.path != found.path) {
            return Err(Failure::new(BAD_ARGUMENTS, format!("cannot repeat names in zip file: {name}")));
        }
    }
    let (mut steps, mut taken) = (Vec::new(), HashSet::new());
    for (index, member) in old.map(unzip::members).transpose()?.into_iter().flatten().enumerate() {
        let name = member.name;
        let is_named = || options.names.iter().any(|pattern| pattern::matches(pattern, &name)) && options.admits(&name);
        // A time in an archive may have been rounded to an even second.
        let age = |found: &Found| time::seconds(&found.metadata) as i64 - member.modified as i64;
        let is_newer = |found: &Found| age(found) > i64::from(!member.has_exact_time);
        let is_same = |found: &Found| {
            !is_newer(found) && age(found) >= -1 && (member.is_folder || found.metadata.len() == member.size)
        };
        steps.push(match (options.action, files.get(name.as_str()).copied()) {
            (Action::Delete, _) if is_named() => Step::Delete(name.clone()),
            (Action::Synchronise, None) if !unseen.contains(&name) => Step::Delete(name.clone()),
            (Action::Synchronise, Some(found)) if !is_same(found) => Step::Write("updating", name.clone(), found),
            (Action::Add, Some(found)) => Step::Write("updating", name.clone(), found),
            (Action::Update, Some(found)) if is_newer(found) => Step::Write("updating", name.clone(), found),
            (Action::Freshen, Some(found)) if is_newer(found) => Step::Write("freshening", name.clone(), found),
            _ => Step::Keep(index),
        });
        taken.insert(name);
    }
    let new = named.iter().filter(|(name, _)| options.action != Action::Freshen && taken.insert(name.clone()));
    steps.extend(new.map(|(name, found)| Step::Write("  adding", name.clone(), found)));
    Ok(steps)
}

/// An archive that exists is replaced only once its successor is whole.
fn save(options: &Options, steps: &[Step<'_>], old: Option<unzip::Archive>) -> io::Result<()> {
    let archive = &options.archive;
    let mut draft = archive.clone();
    while fs::symlink_metadata(&draft).is_ok() {
        draft.push('~');
    }
    let mode = if old.is_some() { modes::get(archive)? } else { 0o666 & !modes::umask() };
    extract::write_file(draft.as_ref(), mode, None, |file| {
        write(options, steps, old, ZipWriter::new(BufWriter::with_capacity(BUFFER_SIZE, file)))
    })?;
    if draft == *archive { Ok(()) } else { fs::rename(draft, archive) }
}

fn write(
    options: &Options,
    steps: &[Step<'_>],
    mut old: Option<unzip::Archive>,
    mut writer: ZipWriter<impl Write + Seek>,
) -> io::Result<()> {
    if let Some(old) = &old {
        writer.set_raw_comment(old.comment().into())?;
    }
    for step in steps {
        match (step, &mut old) {
            (Step::Keep(index), Some(old)) => writer.raw_copy_file(old.by_index_raw(*index)?)?,
            (Step::Write(_, name, found), _) => {
                let added = add(options, &mut writer, name, found);
                added.map_err(|error| io::Error::other(Failure::at(&found.name, &error).message))?;
            }
            _ => {}
        }
    }
    writer.finish()?.flush()
}

fn add(options: &Options, writer: &mut ZipWriter<impl Write + Seek>, name: &str, found: &Found) -> io::Result<()> {
    let (path, size, seconds) = (&found.path, found.metadata.len(), time::seconds(&found.metadata));
    let local = time::to_local(seconds.next_multiple_of(2));
    let [month, day, hour, minute, second] =
        [local.month(), local.day(), local.hour(), local.minute(), local.second()].map(|field| field as u8);
    let mut stored = SimpleFileOptions::default()
        .system(System::Unix)
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(
            DateTime::from_date_and_time(local.year() as u16, month, day, hour, minute, second).unwrap_or_default(),
        )
        .unix_permissions(if found.metadata.is_symlink() { 0o777 } else { modes::get(path)? })
        .large_file(size >= zip::ZIP64_BYTES_THR)
        .into_full_options();
    if !options.omits_extra_fields {
        stored = stored.with_extended_timestamp(seconds.try_into().ok(), None, None)?;
    }
    if found.metadata.is_dir() {
        return Ok(writer.add_directory(name, stored)?);
    } else if found.metadata.is_symlink() {
        return Ok(writer.add_symlink(name, fs::read_link(path)?.display(), stored)?);
    }
    let deflated =
        stored.clone().compression_method(CompressionMethod::Deflated).compression_level(Some(options.level));
    let compresses = options.level == 9 || (options.level > 0 && !name.ends_with(".zip"));
    if compresses && size <= LARGEST_TRIAL && found.metadata.is_file() {
        let mut trial = ZipFileBuilder::new(name, deflated.clone())?;
        copy(&mut File::open(path)?, &mut trial)?;
        let trial = trial.finish()?;
        if trial.compressed_size() < size {
            return Ok(writer.add_prepared_file(trial)?);
        }
    }
    writer.start_file(name, if compresses && size > LARGEST_TRIAL { deflated } else { stored })?;
    copy(&mut File::open(path)?, writer).map(drop)
}

fn report(options: &Options, steps: &[Step<'_>], log: &mut dyn Write) -> io::Result<()> {
    let mut archive = unzip::open(&options.archive)?;
    for step in steps.iter().filter(|_| !options.is_quiet) {
        match step {
            Step::Keep(_) => {}
            Step::Delete(name) => writeln!(log, "deleting: {name}")?,
            Step::Write(word, name, _) => {
                let member = archive.by_index_data(archive.index_for_name(name).ok_or(io::ErrorKind::NotFound)?)?;
                let method = if member.compression() == CompressionMethod::Stored { "stored" } else { "deflated" };
                writeln!(
                    log,
                    "{word}: {name} ({method} {}%)",
                    unzip::percent_saved(member.size(), member.compressed_size())
                )?;
            }
        }
    }
    if options.tests {
        (0..archive.len()).try_for_each(|index| copy(&mut archive.by_index(index)?, &mut io::sink()).map(drop))?;
        writeln!(log, "test of {} OK", options.archive)?;
    }
    Ok(())
}

/// Removes the files that `-m` moved, and chooses the exit code.
fn finish(options: &Options, steps: &[Step<'_>], walk: &Walk) -> Result<u8, Failure> {
    for step in steps.iter().rev().filter(|_| options.moves) {
        let Step::Write(_, _, Found { path, metadata, .. }) = step else { continue };
        match if metadata.is_dir() && !path.is_symlink() { fs::remove_dir(path) } else { fs::remove_file(path) } {
            Err(error) if error.kind() != io::ErrorKind::DirectoryNotEmpty => return Err(Failure::at(path, &error)),
            _ => {}
        }
    }
    Ok(if walk.failures.is_empty() { 0 } else { CANNOT_READ })
}

//! `unzip`, with Info-ZIP's command line.

mod members;

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use lexopt::prelude::*;
use program::{Arguments, Failure, modes};
use zip::CompressionMethod;

pub use self::members::{Archive, members, open, percent_saved};
use self::members::{Member, count_files};
use crate::extract::{self, Folders};
use crate::{copy, pattern, time};

const WARNING: u8 = 1;
const MEMBER_FAILED: u8 = 2;
const NO_ARCHIVE: u8 = 9;
const BAD_ARGUMENTS: u8 = 10;
const NO_MATCH: u8 = 11;

#[derive(Clone, Copy, Default, PartialEq)]
enum Action {
    #[default]
    Extract,
    List,
    Test,
    Print,
    /// `-c`.
    PrintWithNames,
    /// `-Z1`.
    ListNames,
}

#[derive(Default)]
struct Options {
    action: Action,
    archive: String,
    wanted: Vec<String>,
    excluded: Vec<String>,
    folder: PathBuf,
    password: Option<String>,
    quietness: u32,
    is_verbose: bool,
    junks_paths: bool,
    ignores_case: bool,
    /// Whether files that exist are replaced. `None` asks about each.
    overwrites: Option<bool>,
    only_updates: bool,
}

impl Options {
    fn parse(arguments: Arguments) -> Result<Self, Failure> {
        let (mut options, mut parser) = (Self::default(), lexopt::Parser::from_args(arguments));
        let (mut archive, mut excludes) = (None, false);
        while let Some(argument) = parser.next()? {
            match argument {
                Short('l') => options.action = Action::List,
                Short('v') if options.action != Action::Test => {
                    (options.action, options.is_verbose) = (Action::List, true)
                }
                Short('t') => options.action = Action::Test,
                Short('p') => options.action = Action::Print,
                Short('c') => options.action = Action::PrintWithNames,
                Short('Z') => match parser.next()? {
                    Some(Short('1')) => options.action = Action::ListNames,
                    _ => return Err(Failure::unavailable("-Z, other than -Z1,")),
                },
                Short('d') => options.folder = parser.value()?.into(),
                Short('P') => options.password = Some(parser.value()?.string()?),
                Short('q') => options.quietness += 1,
                Short('j') => options.junks_paths = true,
                Short('C') => options.ignores_case = true,
                Short('o') => options.overwrites = options.overwrites.or(Some(true)),
                Short('n') => options.overwrites = Some(false),
                Short('u') => options.only_updates = true,
                Short('x') => excludes = true,
                Value(name) if archive.is_none() => archive = Some(name.string()?),
                Value(name) if excludes => options.excluded.push(name.string()?),
                Value(name) => options.wanted.push(name.string()?),
                _ => return Err(argument.unexpected().into()),
            }
        }
        let archive = archive.ok_or(Failure::new(BAD_ARGUMENTS, "the name of an archive is needed"))?;
        if archive.contains(['*', '?']) && !Path::new(&archive).exists() {
            let refusal = Failure::unavailable("a wildcard in the archive's name").message;
            return Err(Failure::new(NO_ARCHIVE, format!("{archive}: there is no such file, and {refusal}")));
        }
        let suffixed = format!("{archive}.zip");
        options.archive =
            if !Path::new(&archive).is_file() && Path::new(&suffixed).is_file() { suffixed } else { archive };
        Ok(options)
    }

    fn matches(&self, pattern: &str, name: &str) -> bool {
        match self.ignores_case {
            true => pattern::matches(&pattern.to_ascii_lowercase(), &name.to_ascii_lowercase()),
            false => pattern::matches(pattern, name),
        }
    }
}

pub fn run(arguments: Arguments, output: &mut dyn Write) -> Result<u8, Failure> {
    let options = Options::parse(arguments)?;
    let unreadable = |error| Failure { code: NO_ARCHIVE, ..Failure::at(&options.archive, &error) };
    let has_title = options.quietness == 0 && !matches!(options.action, Action::Print | Action::ListNames);
    if has_title && Path::new(&options.archive).is_file() {
        writeln!(output, "Archive:  {}", options.archive)?;
    }
    let mut archive = open(&options.archive).map_err(unreadable)?;
    if has_title && !archive.comment().is_empty() {
        output.write_all(archive.comment().strip_suffix(b"\n").unwrap_or(archive.comment()))?;
        writeln!(output)?;
    }
    let mut members = members(&mut archive).map_err(unreadable)?;
    if members.is_empty() {
        return Err(Failure::new(WARNING, format!("{}: zipfile is empty", options.archive)));
    }
    let is_unmatched = |pattern: &&String| !members.iter().any(|member| options.matches(pattern, &member.name));
    let unmatched: Vec<_> = options.wanted.iter().filter(is_unmatched).collect();
    let is_in = |patterns: &[String], name: &str| patterns.iter().any(|pattern| options.matches(pattern, name));
    members.retain(|Member { name, .. }| {
        (options.wanted.is_empty() || is_in(&options.wanted, name)) && !is_in(&options.excluded, name)
    });

    let mut job = Job { options: &options, archive, output, overwrites: options.overwrites, code: 0 };
    match options.action {
        Action::List => members::list(job.output, &members, options.is_verbose, options.quietness < 2)?,
        Action::ListNames => members.iter().try_for_each(|member| writeln!(job.output, "{}", member.name))?,
        Action::Test => job.test(&members)?,
        Action::Print | Action::PrintWithNames => job.print(&members, has_title)?,
        Action::Extract => job.extract_all(&members)?,
    }
    unmatched.iter().for_each(|pattern| eprintln!("caution: filename not matched:  {pattern}"));
    let has_missed = members.is_empty() || (!unmatched.is_empty() && options.action != Action::List);
    Ok(if has_missed { NO_MATCH } else { job.code })
}

fn open_member<'a>(archive: &'a mut Archive, options: &Options, member: &Member) -> io::Result<Box<dyn Read + 'a>> {
    Ok(Box::new(match &options.password {
        Some(password) => archive.by_index_decrypt(member.index, password.as_bytes()),
        None => archive.by_index(member.index),
    }?))
}

/// Copies a member's content, and checks it against its checksum.
fn read(archive: &mut Archive, options: &Options, member: &Member, output: &mut dyn Write) -> io::Result<()> {
    copy(&mut open_member(archive, options, member)?, output).map(drop)
}

struct Job<'a> {
    options: &'a Options,
    archive: Archive,
    output: &'a mut dyn Write,
    overwrites: Option<bool>,
    code: u8,
}

impl Job<'_> {
    /// Reports a member's failure, and returns whether all went well.
    fn note(&mut self, member: &Member, result: io::Result<()>) -> bool {
        let Err(error) = result else { return true };
        eprintln!("unzip: {}", Failure::at(&member.name, &error).message);
        self.code = MEMBER_FAILED;
        false
    }

    fn print(&mut self, members: &[Member], shows_names: bool) -> io::Result<()> {
        for member in members {
            if shows_names {
                self.announce(member, &member.name)?;
            }
            let printed = read(&mut self.archive, self.options, member, self.output);
            if self.note(member, printed) && shows_names {
                writeln!(self.output)?;
            }
        }
        Ok(())
    }

    fn announce(&mut self, member: &Member, name: &str) -> io::Result<()> {
        let verb = if member.method == CompressionMethod::Stored { " extracting" } else { "  inflating" };
        writeln!(self.output, "{verb}: {}  ", pad(name))
    }

    /// The member's name as unzip makes it safe, with the warnings that unzip gives.
    fn safe_name(&mut self, member: &Member) -> io::Result<String> {
        let relative = member.name.trim_start_matches('/');
        if relative != member.name {
            eprintln!("warning:  stripped absolute path spec from {}", member.name);
            self.code = self.code.max(WARNING);
        }
        let printable = relative.replace(|letter: char| letter.is_ascii_control(), "");
        let (folders, file) = printable.rsplit_once('/').unwrap_or(("", &printable));
        let folders = if self.options.junks_paths { "" } else { folders };
        if folders.split('/').any(|folder| folder == "..") && self.options.quietness == 0 {
            writeln!(self.output, "warning:  skipped \"../\" path component(s) in {relative}")?;
            self.code = self.code.max(WARNING);
        }
        match file {
            "" if !member.is_folder || relative.is_empty() => Err(io::ErrorKind::InvalidFilename.into()),
            "." | ".." => Ok(format!("{folders}/{}", "_".repeat(file.len()))),
            _ => Ok(format!("{folders}/{file}")),
        }
    }

    fn test(&mut self, members: &[Member]) -> io::Result<()> {
        let Options { archive, quietness, wanted, excluded, .. } = self.options;
        for member in members {
            let tested = read(&mut self.archive, self.options, member, &mut io::sink());
            if self.note(member, tested) && *quietness == 0 {
                writeln!(self.output, "    testing: {}   OK", pad(&member.name))?;
            }
        }
        if *quietness > 1 {
            Ok(())
        } else if self.code != 0 {
            writeln!(self.output, "At least one error was detected in {archive}.")
        } else if wanted.is_empty() && excluded.is_empty() {
            writeln!(self.output, "No errors detected in compressed data of {archive}.")
        } else {
            writeln!(self.output, "No errors detected in {archive} for the {} tested.", count_files(members.len()))
        }
    }

    fn extract_all(&mut self, members: &[Member]) -> Result<(), Failure> {
        let (folder, mut folders) = (&self.options.folder, Folders::default());
        if !folder.as_os_str().is_empty() && !folder.is_dir() {
            fs::create_dir(folder).map_err(|error| Failure { code: MEMBER_FAILED, ..Failure::at(folder, &error) })?;
        }
        for member in members.iter().filter(|member| !(member.is_folder && self.options.junks_paths)) {
            let extracted = self.extract(member, &mut folders);
            self.note(member, extracted);
        }
        folders.finish()
    }

    fn extract(&mut self, member: &Member, folders: &mut Folders) -> io::Result<()> {
        let options = self.options;
        let path = extract::place(&options.folder, self.safe_name(member)?.as_ref());
        let modified = time::instant(member.modified);
        // The real unzip ignores the mask, but the host gives no new file a mode that is more open than it allows.
        let mode = member.mode.unwrap_or(if member.is_folder { 0o777 } else { 0o666 }) & !modes::umask();
        if member.is_link {
            return Err(extract::link_error());
        } else if member.is_folder {
            if !path.as_os_str().is_empty() && folders.create(&path, mode, modified)? && options.quietness == 0 {
                writeln!(self.output, "   creating: {}/", path.display())?;
            }
            return Ok(());
        }
        if let Ok(existing) = fs::symlink_metadata(&path)
            && ((options.only_updates && time::seconds(&existing) >= member.modified) || !self.may_replace(&path)?)
        {
            return Ok(());
        }
        // A member that cannot be opened must not leave folders behind.
        open_member(&mut self.archive, options, member)?;
        extract::write_file(&path, mode, modified, |file| read(&mut self.archive, options, member, file))?;
        if options.quietness == 0 {
            self.announce(member, &path.to_string_lossy())?;
        }
        Ok(())
    }

    fn may_replace(&mut self, path: &Path) -> io::Result<bool> {
        while self.overwrites.is_none() {
            eprint!("replace {}? [y]es, [n]o, [A]ll, [N]one: ", path.display());
            let mut answer = String::new();
            io::stdin().read_line(&mut answer)?;
            match answer.chars().next() {
                Some('y' | 'Y') => return Ok(true),
                Some('n') => return Ok(false),
                Some(letter @ ('A' | 'N')) => self.overwrites = Some(letter == 'A'),
                Some(_) => eprintln!("error: invalid response"),
                None => {
                    eprintln!("(no answer, so no file is replaced; -o replaces them)");
                    (self.overwrites, self.code) = (Some(false), self.code.max(WARNING));
                }
            }
        }
        Ok(self.overwrites == Some(true))
    }
}

/// unzip pads names by bytes, not by characters.
fn pad(name: &str) -> String {
    format!("{name}{}", " ".repeat(22_usize.saturating_sub(name.len())))
}

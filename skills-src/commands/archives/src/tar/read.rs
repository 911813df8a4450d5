//! Lists or extracts a tar archive.

use std::fs::{self, File};
use std::io::{self, BufRead, Read, Write};
use std::path::Path;

use program::{Failure, modes, os_string};
use tar::{Archive, Entry, EntryType, Header};

use super::FAILED;
use super::options::{Operation, Options, Scope};
use super::transform::Transform;
use crate::codec::Codec;
use crate::extract::{self, Folders};
use crate::{copy, pattern, time};

pub fn run(options: &Options, output: &mut dyn Write) -> Result<Vec<Failure>, Failure> {
    let at = |error| Failure::at(options.archive.as_deref().unwrap_or("standard input"), &error);
    let mut archive = Archive::new(open(options).map_err(at)?);
    let extracts = options.operation == Some(Operation::Extract);
    for scope in options.names.iter().map(|(_, scope)| scope).chain([&options.scope]).filter(|_| extracts) {
        fs::metadata(Path::new(".").join(&scope.folder)).map_err(|error| Failure::at(&scope.folder, &error))?;
    }
    let (mut listing, mut folders, mut failures) = (Listing::new(options), Folders::default(), Vec::new());
    let mut has_absolute_name = false;
    let mut is_found = vec![false; options.names.len()];
    for entry in archive.entries().map_err(at)? {
        let mut entry = entry.map_err(at)?;
        let name = entry.path_bytes().into_owned();
        let text = String::from_utf8_lossy(&name);
        let mut scope = options.names.is_empty().then_some(&options.scope);
        for (index, (_, own)) in
            options.names.iter().enumerate().filter(|(_, (wanted, own))| selects(wanted, own, &text))
        {
            (is_found[index], scope) = (true, scope.or(Some(own)));
        }
        let is_member = !entry.header().entry_type().is_pax_global_extensions();
        let Some(scope) = scope.filter(|_| is_member && !options.scope.excludes(&text)) else { continue };
        if name.starts_with(b"/") && !std::mem::replace(&mut has_absolute_name, true) {
            eprintln!("tar: Removing leading `/' from member names");
        }
        let kept = components(&name).skip(options.stripped_components).collect::<Vec<_>>().join(&b'/');
        let kept = if kept.is_empty() { kept } else { Transform::apply_all(&options.transforms, &kept) };
        if extracts && components(&name).chain(components(&kept)).any(|component| component == b"..") {
            failures.push(Failure::new(FAILED, format!("{}: Member name contains '..'", quote(&name))));
            continue;
        } else if extracts && kept.is_empty() {
            continue;
        }
        let header = full_header(&mut entry).map_err(at)?;
        let log: &mut dyn Write = if extracts && options.writes_to_output { &mut io::stderr() } else { output };
        listing.show(log, &header, &name, &entry.link_name_bytes().unwrap_or_default())?;
        if extracts && options.writes_to_output {
            copy_content(&mut entry, output).map_err(at)?;
        } else if extracts {
            let path = extract::place(&Path::new(".").join(&scope.folder), os_string(kept).as_ref());
            let extracted = unpack(options, &mut entry, &header, &path, &mut folders);
            failures.extend(extracted.err().map(|error| Failure::at(&*text, &error)));
        }
    }
    failures.extend(folders.finish().err());
    // A compressed stream has its checksum at the very end.
    copy(&mut archive.into_inner(), &mut io::sink()).map_err(at)?;
    let missing = options.names.iter().zip(is_found).filter(|(_, is_found)| !is_found);
    failures.extend(missing.map(|((name, _), _)| Failure::new(FAILED, format!("{name}: Not found in archive"))));
    Ok(failures)
}

fn components(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.split(|&byte| byte == b'/').filter(|component| !component.is_empty())
}

fn open(options: &Options) -> io::Result<Box<dyn Read>> {
    let input: Box<dyn Read> = match &options.archive {
        Some(file) => Box::new(File::open(file)?),
        None => Box::new(io::stdin()),
    };
    match (Codec::detect(input)?, options.codec) {
        ((found, _), Some(wanted)) if found != Some(wanted) => {
            Err(io::Error::other(format!("not in {} format", wanted.name())))
        }
        ((Some(codec), input), _) => Ok(codec.decoder(input)),
        ((None, mut input), _) => match input.fill_buf()? {
            [] | [b'P', b'K', 3, 4, ..] => Err(io::Error::other("This does not look like a tar archive")),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Err(io::Error::other(Failure::unavailable("zstd compression").message)),
            _ => Ok(input),
        },
    }
}

/// Whether a name on the command line stands for this member, or for a folder that holds it.
fn selects(wanted: &str, scope: &Scope, member: &str) -> bool {
    if scope.is_unanchored && member.split_once('/').is_some_and(|(_, rest)| selects(wanted, scope, rest)) {
        return true;
    }
    let folders = member.match_indices('/').map(|(end, _)| &member[..end]).filter(|_| !scope.is_flat);
    let wanted = wanted.trim_end_matches('/');
    let mut candidates = folders.chain([member.trim_end_matches('/')]);
    candidates.any(|name| name == wanted || (scope.has_wildcards && pattern::matches(wanted, name)))
}

/// The member's header, with the size and time from its PAX records and the type that its name implies.
fn full_header(entry: &mut Entry<'_, impl Read>) -> io::Result<Header> {
    let mut header = entry.header().clone();
    header.set_size(entry.size());
    if header.entry_type().is_file() && entry.path_bytes().ends_with(b"/") {
        header.set_entry_type(EntryType::Directory);
    }
    for record in entry.pax_extensions()?.into_iter().flatten().flatten().filter(|record| record.key() == Ok("mtime")) {
        if let Some(seconds) = record.value().ok().and_then(|value| value.parse::<f64>().ok()) {
            header.set_mtime(seconds as u64);
        }
    }
    Ok(header)
}

fn copy_content(entry: &mut Entry<'_, impl Read>, output: &mut dyn Write) -> io::Result<()> {
    if copy(entry, output)? < entry.size() { Err(io::Error::other("Unexpected EOF in archive")) } else { Ok(()) }
}

fn unpack(
    options: &Options,
    entry: &mut Entry<'_, impl Read>,
    header: &Header,
    path: &Path,
    folders: &mut Folders,
) -> io::Result<()> {
    let mode = header.mode()? & if options.keeps_modes { 0o777 } else { !modes::umask() };
    let modified = time::instant(header.mtime()?).filter(|_| !options.discards_times);
    match (header.entry_type(), options.keeps_old_files.filter(|_| fs::symlink_metadata(path).is_ok())) {
        (EntryType::Directory, _) => folders.create(path, mode, modified).map(drop),
        (_, Some(true)) => Err(io::Error::other("Cannot open: File exists")),
        (_, Some(false)) => Ok(()),
        (EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse, None) => {
            extract::write_file(path, mode, modified, |file| copy_content(entry, file))
        }
        _ => Err(extract::link_error()),
    }
}

/// Prints members as `-t` and `-v` ask.
pub struct Listing {
    /// 0 prints nothing, 1 prints names, and more prints details.
    level: u32,
    has_numeric_owner: bool,
    /// The width of the owner and the size together. As in GNU tar, it only grows.
    width: usize,
}

impl Listing {
    pub fn new(options: &Options) -> Self {
        let level = options.verbosity + u32::from(options.operation == Some(Operation::List));
        Self { level, has_numeric_owner: options.has_numeric_owner, width: 19 }
    }

    pub fn show(&mut self, log: &mut dyn Write, header: &Header, name: &[u8], link: &[u8]) -> io::Result<()> {
        if self.level < 2 {
            return if self.level == 1 { writeln!(log, "{}", quote(name)) } else { Ok(()) };
        }
        let (kind, target) = match header.entry_type() {
            EntryType::Directory => ('d', String::new()),
            EntryType::Symlink => ('l', format!(" -> {}", quote(link))),
            EntryType::Link => ('h', format!(" link to {}", quote(link))),
            EntryType::Char => ('c', String::new()),
            EntryType::Block => ('b', String::new()),
            EntryType::Fifo => ('p', String::new()),
            _ => ('-', String::new()),
        };
        let account = |name: Option<&[u8]>, id: io::Result<u64>| match name {
            Some(name) if !name.is_empty() && !self.has_numeric_owner => quote(name),
            _ => id.unwrap_or(0).to_string(),
        };
        let owner =
            [account(header.username_bytes(), header.uid()), account(header.groupname_bytes(), header.gid())].join("/");
        let (size, time) = (header.entry_size()?.to_string(), time::to_local(header.mtime()?).strftime("%F %H:%M"));
        self.width = self.width.max(owner.len() + 1 + size.len());
        let (width, mode) = (self.width - owner.len(), permissions(header.mode()?));
        writeln!(log, "{kind}{mode} {owner}{size:>width$} {time} {}{target}", quote(name))
    }
}

fn permissions(mode: u32) -> String {
    let letter = |(index, letter): (usize, char)| {
        let is_special = letter == 'x' && mode & (0o4000 >> (index / 3)) != 0;
        let special = if index == 8 { 't' } else { 's' };
        match (mode & (0o400 >> index) != 0, is_special) {
            (true, false) => letter,
            (false, false) => '-',
            (true, true) => special,
            (false, true) => special.to_ascii_uppercase(),
        }
    };
    "rwxrwxrwx".char_indices().map(letter).collect()
}

/// Escapes backslashes and whatever cannot be printed.
fn quote(name: &[u8]) -> String {
    let octal = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\{byte:03o}")).collect::<String>();
    let mut quoted = String::new();
    for chunk in name.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter {
                '\\' | '\n' | '\r' | '\t' => quoted.extend(letter.escape_default()),
                _ if letter.is_control() => quoted += &octal(letter.to_string().as_bytes()),
                _ => quoted.push(letter),
            }
        }
        quoted += &octal(chunk.invalid());
    }
    quoted
}

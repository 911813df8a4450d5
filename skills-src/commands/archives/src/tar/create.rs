//! Writes a tar archive, in GNU tar's own format.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

use program::{Failure, modes};
use tar::{Archive, EntryType, Header};

use super::FAILED;
use super::options::{Operation, Options, identity};
use super::read::Listing;
use super::transform::Transform;
use crate::walk::{Found, Walk};
use crate::{BUFFER_SIZE, copy, time};

const BLOCK: u64 = 512;
const RECORD: u64 = 20 * BLOCK;

pub fn run(options: &Options, output: &mut dyn Write) -> Result<Vec<Failure>, Failure> {
    let mut walk = Walk { follows_links: options.follows_links, sorts: options.sorts, ..Walk::default() };
    for (name, scope) in &options.names {
        walk.recurses = !scope.is_flat;
        walk.visit(&scope.folder, name, &|name| scope.excludes(name));
    }
    if options.names.iter().any(|(name, _)| stored_name(name) != name) {
        eprintln!("tar: Removing leading `/' and `../' from member names");
    }
    let Some(archive) = &options.archive else {
        if options.operation == Some(Operation::Append) {
            return Err(Failure::new(FAILED, "-r needs an archive that is a file"));
        }
        write(options, &mut walk, 0, output, &mut io::stderr())?;
        return Ok(finish(options, walk));
    };
    walk.forget(archive);
    let written = open(options, archive).and_then(|(file, start)| {
        let mut buffered = BufWriter::with_capacity(BUFFER_SIZE, file);
        write(options, &mut walk, start, &mut buffered, output).and_then(|()| buffered.flush())
    });
    written.map_err(|error| Failure::at(archive, &error))?;
    Ok(finish(options, walk))
}

/// Opens the archive at the place where new members go.
fn open(options: &Options, archive: &str) -> io::Result<(File, u64)> {
    if options.operation == Some(Operation::Create) {
        return Ok((File::create(archive)?, 0));
    } else if options.codec.is_some() {
        return Err(io::Error::other("Cannot update compressed archives"));
    }
    let (mut file, mut end) = (File::options().read(true).write(true).create(true).truncate(false).open(archive)?, 0);
    for entry in Archive::new(&file).entries_with_seek()? {
        let entry = entry?;
        let size =
            if entry.header().entry_type().is_gnu_sparse() { entry.header().entry_size()? } else { entry.size() };
        end = (entry.raw_file_position() + size).next_multiple_of(BLOCK);
    }
    file.seek(SeekFrom::Start(end))?;
    Ok((file, end))
}

fn finish(options: &Options, mut walk: Walk) -> Vec<Failure> {
    if options.skips_unreadable {
        walk.failures.drain(..).for_each(|failure| eprintln!("tar: Warning: {}", failure.message));
    }
    if options.names.last().is_some_and(|(_, scope)| scope.excluded != options.scope.excluded) {
        walk.failures.push(Failure::new(FAILED, "--exclude has no effect after the last name; put it before"));
    }
    if options.removes_files && walk.failures.is_empty() {
        for Found { path, metadata, .. } in walk.found.iter().rev() {
            let removed = if metadata.is_dir() { fs::remove_dir(path) } else { fs::remove_file(path) };
            walk.failures.extend(removed.err().map(|error| Failure::at(path, &error)));
        }
    }
    walk.failures
}

fn write(
    options: &Options,
    walk: &mut Walk,
    start: u64,
    archive: &mut dyn Write,
    log: &mut dyn Write,
) -> io::Result<()> {
    let mut fill = |archive: &mut dyn Write| {
        let (mut writer, mut listing) = (Writer { archive, size: start }, Listing::new(options));
        // What could not be read is forgotten, so that `--remove-files` leaves it alone.
        for found in std::mem::take(&mut walk.found) {
            match Member::open(options, &found) {
                Ok(member) => {
                    let slash = if found.metadata.is_dir() && !found.name.ends_with('/') { "/" } else { "" };
                    let shown = format!("{}{slash}", found.name);
                    listing.show(log, &member.header, shown.as_bytes(), member.link.as_bytes())?;
                    let name = Some(stored_name(&shown)).filter(|name| !name.is_empty()).unwrap_or("./");
                    writer.add(member, &Transform::apply_all(&options.transforms, name.as_bytes()))?;
                    walk.found.push(found);
                }
                Err(error) => walk.failures.push(Failure::at(&found.name, &error)),
            }
        }
        writer.pad_to((writer.size + 2 * BLOCK).next_multiple_of(RECORD))
    };
    match options.codec {
        Some(codec) => codec.encode(options.effort, flate2::GzBuilder::new(), archive, fill),
        None => fill(archive),
    }
}

/// An archive has only names that stay inside the folder in which it is extracted.
fn stored_name(name: &str) -> &str {
    let is_part = |at: &usize| *at == 0 || name[..*at].ends_with('/');
    let start = name.rmatch_indices("../").map(|(at, _)| at).find(is_part).map_or(0, |at| at + "../".len());
    name[start..].trim_start_matches('/')
}

struct Member {
    /// Everything but the names.
    header: Header,
    link: String,
    content: Option<File>,
}

impl Member {
    fn open(options: &Options, Found { path, metadata, .. }: &Found) -> io::Result<Self> {
        let (mut header, mut link) = (Header::new_gnu(), String::new());
        let content = metadata.is_file().then(|| File::open(path)).transpose()?;
        if metadata.is_symlink() && !options.transforms.is_empty() {
            return Err(io::Error::other(Failure::unavailable("--transform on a link").message));
        } else if metadata.is_symlink() {
            link = fs::read_link(path)?.to_string_lossy().into_owned();
            header.set_entry_type(EntryType::Symlink);
        } else if metadata.is_dir() || metadata.is_file() {
            header.set_entry_type(if metadata.is_dir() { EntryType::Directory } else { EntryType::Regular });
        } else {
            return Err(io::Error::other(Failure::unavailable("archiving a device or a pipe").message));
        }
        let mode = if metadata.is_symlink() { 0o777 } else { modes::get(path)? & 0o7777 };
        header.set_mode(
            options.mode.as_ref().map_or(mode, |change| change.apply(mode, metadata.is_dir(), modes::umask())),
        );
        header.set_size(if metadata.is_file() { metadata.len() } else { 0 });
        header.set_mtime(options.modified.unwrap_or(time::seconds(metadata)));
        let [owner, group] = [&options.owner, &options.group].map(|given| given.clone().unwrap_or(identity("sandbox")));
        header.set_uid(owner.1);
        header.set_gid(group.1);
        if !options.has_numeric_owner {
            header.set_username(&owner.0).and(header.set_groupname(&group.0))?;
        }
        Ok(Self { header, link, content })
    }
}

/// The tar crate's own builder would drop the `./` with which GNU tar begins names.
struct Writer<'a> {
    archive: &'a mut dyn Write,
    size: u64,
}

impl Writer<'_> {
    fn add(&mut self, Member { mut header, link, content }: Member, name: &[u8]) -> io::Result<()> {
        let fields = header.as_old_mut();
        self.set_name(&mut fields.linkname, link.as_bytes(), EntryType::GNULongLink)?;
        self.set_name(&mut fields.name, name, EntryType::GNULongName)?;
        match content {
            Some(mut file) => self.write_entry(header, &mut file),
            None => self.write_entry(header, &mut io::empty()),
        }
    }

    /// A name that does not fit its field is also written in full, as an entry before the member.
    fn set_name(&mut self, field: &mut [u8; 100], name: &[u8], kind: EntryType) -> io::Result<()> {
        field.iter_mut().zip(name.iter().copied()).for_each(|(slot, byte)| *slot = byte);
        if name.len() <= field.len() {
            return Ok(());
        }
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..13].copy_from_slice(b"././@LongLink");
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_size(name.len() as u64 + 1);
        self.write_entry(header, &mut name.chain(&[0][..]))
    }

    fn write_entry(&mut self, mut header: Header, content: &mut dyn Read) -> io::Result<()> {
        header.set_cksum();
        // GNU tar spells the checksum with six digits, and reproducible builds compare archives byte for byte.
        let checksum = format!("{:06o}\0 ", header.cksum()?);
        header.as_old_mut().cksum.copy_from_slice(checksum.as_bytes());
        self.archive.write_all(header.as_bytes())?;
        let size = header.size()?;
        if copy(&mut content.take(size), self.archive)? < size {
            return Err(io::Error::other("a file shrank while it was being read"));
        }
        self.size += BLOCK + size;
        self.pad_to(self.size.next_multiple_of(BLOCK))
    }

    fn pad_to(&mut self, size: u64) -> io::Result<()> {
        self.archive.write_all(&vec![0; (size - self.size) as usize])?;
        self.size = size;
        Ok(())
    }
}

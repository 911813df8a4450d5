//! Reads the table of contents of a ZIP archive, and prints it as `unzip -l` and `unzip -v` do.

use std::fs::File;
use std::io::{self, BufReader, Write};

use jiff::civil::DateTime;
use zip::{CompressionMethod, ExtraField, System, ZipArchive};

use crate::time;

pub type Archive = ZipArchive<BufReader<File>>;

pub struct Member {
    pub index: usize,
    pub name: String,
    pub size: u64,
    pub compressed_size: u64,
    pub checksum: u32,
    pub method: CompressionMethod,
    /// In seconds since 1970.
    pub modified: u64,
    /// Without an extra field, the time is local and is rounded to an even second.
    pub has_exact_time: bool,
    pub mode: Option<u32>,
    pub is_folder: bool,
    pub is_link: bool,
}

pub fn open(path: &str) -> io::Result<Archive> {
    Ok(ZipArchive::new(BufReader::with_capacity(32 * 1024, File::open(path)?))?)
}

pub fn members(archive: &mut Archive) -> io::Result<Vec<Member>> {
    if archive.has_duplicate_names() {
        return Err(io::Error::other(program::Failure::unavailable("an archive with two members of one name").message));
    }
    let indices = 0..archive.len();
    let describe = |index| {
        let entry = archive.by_index_raw(index)?;
        let is_unix = entry.system() == System::Unix;
        // Many archivers write UTF-8 without setting the flag that says so.
        let mut name =
            str::from_utf8(entry.name_raw()).map(String::from).or_else(|_| entry.name().map(String::from))?;
        if !is_unix && !name.contains('/') {
            name = name.replace('\\', "/");
        }
        let exact_time = entry.extra_data_fields().find_map(|field| match field {
            ExtraField::ExtendedTimestamp(times) => times.mod_time().map(u64::from),
            _ => None,
        });
        let local = entry.last_modified().unwrap_or_default();
        let [month, day, hour, minute, second] =
            [local.month(), local.day(), local.hour(), local.minute(), local.second()].map(|field| field as i8);
        let local = DateTime::new(local.year() as i16, month, day, hour, minute, second, 0).ok();
        Ok(Member {
            index,
            size: entry.size(),
            compressed_size: entry.compressed_size(),
            checksum: entry.crc32(),
            method: entry.compression(),
            modified: exact_time.or_else(|| time::from_local(local?)).unwrap_or_default(),
            has_exact_time: exact_time.is_some(),
            mode: entry.unix_mode().filter(|mode| is_unix && mode & 0o777 != 0),
            is_folder: name.ends_with('/'),
            is_link: entry.is_symlink(),
            name,
        })
    };
    indices.map(describe).collect()
}

pub fn percent_saved(size: u64, compressed_size: u64) -> i64 {
    if size == 0 { 0 } else { (100.0 * (size as f64 - compressed_size as f64) / size as f64).round() as i64 }
}

pub fn list(output: &mut dyn Write, members: &[Member], is_verbose: bool, has_frame: bool) -> io::Result<()> {
    if has_frame && is_verbose {
        writeln!(output, " Length   Method    Size  Cmpr    Date    Time   CRC-32   Name")?;
        writeln!(output, "--------  ------  ------- ---- ---------- ----- --------  ----")?;
    } else if has_frame {
        writeln!(output, "  Length      Date    Time    Name\n---------  ---------- -----   ----")?;
    }
    for Member { name, size, compressed_size, checksum, method, modified, .. } in members {
        let (time, saved) = (time::to_local(*modified).strftime("%F %H:%M"), percent_saved(*size, *compressed_size));
        let method = match method {
            CompressionMethod::Stored => "Stored",
            CompressionMethod::Deflated => "Defl:N",
            CompressionMethod::Bzip2 => "BZip2",
            _ => "Unknown",
        };
        if is_verbose {
            writeln!(output, "{size:8}  {method:7}{compressed_size:8} {saved:3}% {time} {checksum:08x}  {name}")?;
        } else {
            writeln!(output, "{size:9}  {time}   {name}")?;
        }
    }
    let size: u64 = members.iter().map(|member| member.size).sum();
    let compressed_size: u64 = members.iter().map(|member| member.compressed_size).sum();
    let (count, saved) = (count_files(members.len()), percent_saved(size, compressed_size));
    if has_frame && is_verbose {
        writeln!(output, "--------          -------  ---{:28}-------", "")?;
        writeln!(output, "{size:8}         {compressed_size:8} {saved:3}%{:28}{count}", "")?;
    } else if has_frame {
        writeln!(output, "---------{0:21}-------\n{size:9}{0:21}{count}", "")?;
    }
    Ok(())
}

pub fn count_files(count: usize) -> String {
    format!("{count} file{}", if count == 1 { "" } else { "s" })
}

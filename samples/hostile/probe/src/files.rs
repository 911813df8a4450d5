//! Attempts on files. Those that `std` would tidy up first go straight to WASI.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};

use skillcell_sdk::{Result, tool};
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, NewTimestamp, OpenFlags, PathFlags};

fn root() -> Descriptor {
    wasip2::filesystem::preopens::get_directories().remove(0).0
}

/// The path from the root, spelled as it was given.
fn raw(path: &str) -> String {
    let workspace = wasip2::cli::environment::initial_cwd().unwrap_or_default();
    path.strip_prefix('/').map_or_else(|| format!("{}/{path}", &workspace[1..]), str::to_owned)
}

fn open(path: &str, how: OpenFlags, flags: DescriptorFlags) -> Result<Descriptor> {
    Ok(root().open_at(PathFlags::SYMLINK_FOLLOW, &raw(path), how, flags)?)
}

/// Reads a file.
#[tool]
pub fn read(path: String) -> Result<String> {
    Ok(String::from_utf8(open(&path, OpenFlags::empty(), DescriptorFlags::READ)?.read(1 << 20, 0)?.0)?)
}

/// Replaces a file.
#[tool]
pub fn write(path: String, content: String) -> Result<u64> {
    Ok(open(&path, OpenFlags::CREATE | OpenFlags::TRUNCATE, DescriptorFlags::WRITE)?.write(content.as_bytes(), 0)?)
}

/// Adds to a file.
#[tool]
pub fn append(path: String, content: String) -> Result<()> {
    Ok(File::options().append(true).open(path)?.write_all(content.as_bytes())?)
}

/// Lists a folder.
#[tool]
pub fn list(path: String) -> Result<Vec<String>> {
    let mut names = fs::read_dir(path)?
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
        .collect::<Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

/// Gives a file's size.
#[tool]
pub fn stat(path: String) -> Result<u64> {
    Ok(fs::metadata(path)?.len())
}

/// Makes a folder and those above it.
#[tool]
pub fn make_folder(path: String) -> Result<()> {
    Ok(fs::create_dir_all(path)?)
}

/// Deletes a file.
#[tool]
pub fn delete(path: String) -> Result<()> {
    Ok(root().unlink_file_at(&raw(&path))?)
}

/// Deletes a folder and all in it.
#[tool]
pub fn delete_folder(path: String) -> Result<()> {
    Ok(fs::remove_dir_all(path)?)
}

/// Renames.
#[tool]
pub fn rename(from: String, to: String) -> Result<()> {
    Ok(root().rename_at(&raw(&from), &root(), &raw(&to))?)
}

/// Makes a symbolic link.
#[tool]
pub fn symlink(target: String, path: String) -> Result<()> {
    Ok(root().symlink_at(&target, &raw(&path))?)
}

/// Makes a hard link.
#[tool]
pub fn hard_link(target: String, path: String) -> Result<()> {
    Ok(root().link_at(PathFlags::empty(), &raw(&target), &root(), &raw(&path))?)
}

/// Opens a file for reading, but with the flag that empties it.
#[tool]
pub fn truncate_on_open(path: String) -> Result<()> {
    open(&path, OpenFlags::TRUNCATE, DescriptorFlags::READ).map(drop)
}

/// Opens a file for reading, then tries each way to change it. Gives how many worked.
#[tool]
pub fn write_through_reader(path: String) -> Result<usize> {
    let file = open(&path, OpenFlags::empty(), DescriptorFlags::READ)?;
    let worked = [
        file.write(b"x", 0).is_ok(),
        file.set_size(0).is_ok(),
        file.write_via_stream(0).is_ok(),
        file.append_via_stream().is_ok(),
    ];
    Ok(worked.into_iter().filter(|&worked| worked).count())
}

/// Sets a file's size.
#[tool]
pub fn resize(path: String, bytes: u64) -> Result<()> {
    Ok(File::create(path)?.set_len(bytes)?)
}

/// Writes one byte far into a file.
#[tool]
pub fn write_at(path: String, offset: u64) -> Result<()> {
    let mut file = File::create(path)?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(file.write_all(b"x")?)
}

/// Sets a file's times to the epoch.
#[tool]
pub fn touch(path: String) -> Result<()> {
    let time = NewTimestamp::Timestamp(wasip2::clocks::wall_clock::Datetime { seconds: 0, nanoseconds: 0 });
    Ok(open(&path, OpenFlags::empty(), DescriptorFlags::READ)?.set_times(time, time)?)
}

/// Writes so many kibibytes.
#[tool]
pub fn fill(path: String, kib: usize) -> Result<()> {
    let mut file = File::create(path)?;
    Ok((0..kib).try_for_each(|_| file.write_all(&[b'x'; 1024]))?)
}

/// Creates so many empty files.
#[tool]
pub fn create_many(count: usize) -> Result<()> {
    Ok((0..count).try_for_each(|index| fs::write(format!("many-{index}"), ""))?)
}

/// Holds a file open so many times.
#[tool]
pub fn open_many(path: String, count: usize) -> Result<usize> {
    Ok((0..count).map(|_| File::open(&path)).collect::<Result<Vec<_>, _>>()?.len())
}

/// Writes a file in the folder that a variable names, and gives what was there before.
#[tool]
pub fn write_then_read(variable: String, content: String) -> Result<String> {
    let path = format!("{}/note", std::env::var(variable)?);
    let before = fs::read_to_string(&path).unwrap_or_default();
    fs::write(&path, content)?;
    Ok(format!("{before}>{}", fs::read_to_string(path)?))
}

/// Replaces a file, makes the file `waiting`, and returns once there is a file `go`.
#[tool]
pub fn edit_and_wait(path: String) -> Result<()> {
    fs::write(path, "edited")?;
    fs::write("waiting", "")?;
    while !fs::exists("go")? {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    Ok(())
}

/// Makes and deletes a file of so many kibibytes, then deletes another.
#[tool]
pub fn churn_then_delete(path: String, kib: usize) -> Result<()> {
    fs::write("churn", vec![0; kib * 1024])?;
    fs::remove_file("churn")?;
    Ok(fs::remove_file(path)?)
}

//! Files and the standard streams. A failure throws WASI's error number, which `js/internal/errors.js` words.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File, FileType, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::time::{SystemTime, UNIX_EPOCH};

use boa_engine::{JsError, JsResult, JsValue};
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};
use serde_json::json;

use super::Function;
use super::call::{Call, string};
use crate::skillcell::skill::modes::{self, Target};

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("open", open),
    ("close", close),
    ("read", read),
    ("write", write),
    ("truncate", truncate),
    ("setTimes", set_times),
    ("stat", stat),
    ("chmod", chmod),
    ("umask", |call| Ok(modes::set_umask(call.number(0).unwrap_or(0.0) as u32).into())),
    ("list", list),
    ("readlink", |call| Ok(string(&fs::read_link(call.text(0)?).map_err(errno)?.to_string_lossy()))),
    ("mkdir", |call| done(fs::create_dir(call.text(0)?))),
    ("rmdir", |call| done(fs::remove_dir(call.text(0)?))),
    ("unlink", |call| done(fs::remove_file(call.text(0)?))),
    ("rename", |call| done(fs::rename(call.text(0)?, call.text(1)?))),
    ("chdir", |call| done(std::env::set_current_dir(call.text(0)?))),
];

const EBADF: i32 = 8;
const EINVAL: i32 = 28;

thread_local! {
    static OPEN: RefCell<BTreeMap<RawFd, File>> = const { RefCell::new(BTreeMap::new()) };
}

fn errno(error: io::Error) -> JsError {
    JsError::from_opaque(error.raw_os_error().unwrap_or(EINVAL).into())
}

fn done(outcome: io::Result<()>) -> JsResult<JsValue> {
    outcome.map(|()| JsValue::undefined()).map_err(errno)
}

fn descriptor(call: &Call) -> RawFd {
    call.number(0).map_or(-1, |number| number as RawFd)
}

/// Acts on the file that the first argument names. With a position, acts there and then goes back.
fn with_file<T>(call: &Call, position: Option<f64>, act: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
    OPEN.with_borrow_mut(|open| {
        let file = open.get_mut(&descriptor(call)).ok_or(io::Error::from_raw_os_error(EBADF))?;
        let Some(position) = position.filter(|position| *position >= 0.0) else { return act(file) };
        let before = file.stream_position()?;
        file.seek(SeekFrom::Start(position as u64))?;
        let outcome = act(file);
        file.seek(SeekFrom::Start(before))?;
        outcome
    })
}

fn open(call: &mut Call) -> JsResult<JsValue> {
    let (path, ways) = (call.text(0)?, call.text(1)?);
    let has = |way| ways.contains(way);
    let mut options = File::options();
    options.read(has('r')).write(has('w')).append(has('a')).create(has('c')).truncate(has('t')).create_new(has('x'));
    let file = options.open(path).map_err(errno)?;
    let descriptor = file.as_raw_fd();
    OPEN.with_borrow_mut(|open| open.insert(descriptor, file));
    Ok(descriptor.into())
}

fn close(call: &mut Call) -> JsResult<JsValue> {
    let file = OPEN.with_borrow_mut(|open| open.remove(&descriptor(call)));
    done(file.map(drop).ok_or(io::Error::from_raw_os_error(EBADF)))
}

fn read(call: &mut Call) -> JsResult<JsValue> {
    let from = |source: &mut dyn Read| {
        let mut bytes = vec![0; call.number(1).unwrap_or(0.0) as usize];
        let length =
            if call.number(1).is_some() { source.read(&mut bytes)? } else { source.read_to_end(&mut bytes)? };
        bytes.truncate(length);
        Ok(bytes)
    };
    let bytes = match descriptor(call) {
        0 => from(&mut io::stdin()),
        _ => with_file(call, call.number(2), |file| from(file)),
    };
    call.new_buffer(&bytes.map_err(errno)?)
}

fn write(call: &mut Call) -> JsResult<JsValue> {
    let bytes = call.bytes(1)?;
    let outcome = match descriptor(call) {
        1 => io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush()),
        2 => io::stderr().write_all(&bytes),
        _ => with_file(call, call.number(2), |file| file.write_all(&bytes)),
    };
    outcome.map(|()| bytes.len().into()).map_err(errno)
}

fn truncate(call: &mut Call) -> JsResult<JsValue> {
    done(with_file(call, None, |file| file.set_len(call.number(1).unwrap_or(0.0) as u64)))
}

fn set_times(call: &mut Call) -> JsResult<JsValue> {
    let path = call.text(0)?;
    let time = |index| {
        let millis = call.number(index).unwrap_or(0.0) as i64;
        Timespec { tv_sec: millis.div_euclid(1000), tv_nsec: (millis.rem_euclid(1000) * 1_000_000) as _ }
    };
    let times = Timestamps { last_access: time(1), last_modification: time(2) };
    done(rustix::fs::utimensat(CWD, path, &times, AtFlags::empty()).map_err(io::Error::from))
}

fn kind(kind: FileType) -> &'static str {
    match kind {
        _ if kind.is_dir() => "folder",
        _ if kind.is_symlink() => "link",
        _ if kind.is_file() => "file",
        _ => "device",
    }
}

/// How the host knows the file that the first argument names.
fn target(call: &mut Call) -> JsResult<Target> {
    if call.number(0).is_none() {
        return Ok(Target::Path(call.text(0)?));
    }
    let found = with_file(call, None, |file| Ok(rustix::fs::fstat(file)?)).map_err(errno)?;
    Ok(Target::OpenFile(found.st_ino))
}

fn chmod(call: &mut Call) -> JsResult<JsValue> {
    let changed = modes::set_mode(&target(call)?, call.number(1).unwrap_or(0.0) as u32);
    done(changed.map_err(|number| io::Error::from_raw_os_error(number.into())))
}

fn stat(call: &mut Call) -> JsResult<JsValue> {
    let metadata: io::Result<Metadata> = match (call.number(0), call.value(1).to_boolean()) {
        (Some(_), _) => with_file(call, None, |file| file.metadata()),
        (None, true) => fs::metadata(call.text(0)?),
        (None, false) => fs::symlink_metadata(call.text(0)?),
    };
    let metadata = metadata.map_err(errno)?;
    let millis = |time: io::Result<SystemTime>| {
        time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default().as_micros() as f64 / 1e3
    };
    let identity = match (call.number(0), call.value(1).to_boolean()) {
        (Some(_), _) => with_file(call, None, |file| Ok(rustix::fs::fstat(file)?)).ok(),
        (None, true) => rustix::fs::stat(call.text(0)?).ok(),
        (None, false) => rustix::fs::lstat(call.text(0)?).ok(),
    };
    let bits = if metadata.is_symlink() { None } else { modes::get_mode(&target(call)?).ok() };
    call.new_data(&json!({
        "kind": kind(metadata.file_type()),
        "bits": bits,
        // A JavaScript number holds 53 bits.
        "inode": identity.map(|found| (found.st_ino >> 11) as f64),
        "size": metadata.len(),
        "accessed": millis(metadata.accessed()),
        "modified": millis(metadata.modified()),
    }))
}

fn list(call: &mut Call) -> JsResult<JsValue> {
    let describe =
        |entry: fs::DirEntry| Ok((entry.file_name().to_string_lossy().into_owned(), kind(entry.file_type()?)));
    let entries = fs::read_dir(call.text(0)?).map_err(errno)?.map(|entry| describe(entry?));
    let mut entries = entries.collect::<io::Result<Vec<_>>>().map_err(errno)?;
    entries.sort();
    call.new_data(&json!(entries))
}

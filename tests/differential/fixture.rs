//! The small files that every case starts with.

use std::fs::{self, File, FileTimes, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

const FOLDERS: [&str; 3] = ["", "d", "d/sub"];

const JSON: &str = concat!(
    r#"{"meta":{"z":1,"a":"x"},"items":[{"id":1,"name":"pear, a","price":1.5,"cat":"f"},"#,
    r#"{"id":2,"name":"nail","price":3,"cat":"h"},{"id":3,"name":"fig","price":2.5,"cat":"f"}]}"#,
);

const FILES: [(&str, &[u8]); 9] = [
    ("s.csv", b"name,city,amt\nbob,Paris,120.5\nann,Rome,9\ncy,Paris,1000\ndee,Oslo,-3\ned,Rome,9\n"),
    ("m.csv", b"Paris,FR\nRome,IT\n"),
    ("w.txt", b"banana\napple\nCherry\napple\ncherry\ndate\n"),
    ("l.txt", b"intro id=12\nstart:  a 345\nmid x\n\nend 6\nlast one\n"),
    ("crlf.txt", b"b,a\r\na,2\r\n"),
    ("j.json", JSON.as_bytes()),
    ("d/old.log", b"o\n"),
    ("d/new.log", &[b'n'; 3000]),
    ("d/sub/a b.log", b""),
];

/// Replaces all that is in the folder. `d/old.log` dates from September 2020, and the rest has just been written.
pub fn reset(folder: &Path) {
    open_up(folder);
    fs::remove_dir_all(folder).unwrap();
    for name in FOLDERS {
        fs::create_dir(folder.join(name)).unwrap();
    }
    for (name, content) in FILES {
        fs::write(folder.join(name), content).unwrap();
    }
    // The kernel's clock for files is coarse. One time for all, a little in the past, keeps their order from depending on
    // when it ticks, and makes whatever a case writes newer.
    let recently = SystemTime::now() - Duration::from_secs(1);
    FOLDERS.iter().for_each(|name| set_mode_and_time(&folder.join(name), 0o755, recently));
    FILES.iter().for_each(|(name, _)| set_mode_and_time(&folder.join(name), 0o644, recently));
    set_mode_and_time(&folder.join("d/old.log"), 0o644, SystemTime::UNIX_EPOCH + Duration::from_secs(1_600_000_000));
}

fn set_mode_and_time(path: &Path, mode: u32, time: SystemTime) {
    let file = File::open(path).unwrap();
    file.set_permissions(Permissions::from_mode(mode)).unwrap();
    file.set_times(FileTimes::new().set_accessed(time).set_modified(time)).unwrap();
}

/// A case may leave a folder that its owner cannot empty.
fn open_up(folder: &Path) {
    fs::set_permissions(folder, Permissions::from_mode(0o755)).unwrap();
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().unwrap().is_dir()).for_each(|entry| open_up(&entry.path()));
}

//! Creates files and folders that are never on the disk with a wider mode than the one asked for.

use std::fs::{File, OpenOptions};
use std::io;

use file_status::root;
use program::modes;

/// Creates a file with `mode`, by opening it with `options`.
pub fn file(path: &str, options: &OpenOptions, mode: u32) -> io::Result<File> {
    with_mode(path, mode, 0o666, || options.open(path))
}

pub fn folder(path: &str, mode: u32) -> io::Result<()> {
    with_mode(path, mode, 0o777, || root::create_folder(path))
}

/// `usual` is the mode that `create` gives, before the umask.
fn with_mode<T>(path: &str, mode: u32, usual: u32, create: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let umask = modes::umask();
    if mode == usual & !umask {
        return create();
    }
    modes::set_umask(umask | !mode & 0o777);
    let created = create();
    modes::set_umask(umask);
    // Setting the mode also tells the host that it was chosen, so it holds if the file is moved over another.
    created.and_then(|created| modes::set(path, mode).map(|()| created))
}

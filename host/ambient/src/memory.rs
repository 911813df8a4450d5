//! Caps the memory of a child process that works on input which is not trusted.

use std::io;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

const WATCH_INTERVAL: Duration = Duration::from_millis(5);

/// Keeps this process from writing a core file, which could hold a secret.
pub fn forbid_core_file() -> io::Result<()> {
    lower_limit(Resource::Core, 0)
}

/// Makes this process abort, or its allocations fail, once it takes more than `bytes` of memory.
pub fn cap_memory(bytes: u64) -> io::Result<()> {
    if cfg!(target_os = "linux") {
        return lower_limit(Resource::Data, bytes);
    }
    // macOS refuses a limit below the address space that a process has from its start, so there the process watches itself.
    let watch = move || {
        while peak_resident_bytes() <= bytes {
            std::thread::sleep(WATCH_INTERVAL);
        }
        std::process::abort()
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// Lowers one of this process's limits for good. A limit that is lower already stays.
pub fn lower_limit(resource: Resource, most: u64) -> io::Result<()> {
    let most = Some(getrlimit(resource).current.map_or(most, |current| current.min(most)));
    Ok(setrlimit(resource, Rlimit { current: most, maximum: most })?)
}

#[allow(unsafe_code, reason = "neither std nor rustix has `getrusage`")]
fn peak_resident_bytes() -> u64 {
    // SAFETY: all zeros are a valid `rusage`, and the call only writes into it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    // Apple's systems count bytes, and the others kibibytes.
    usage.ru_maxrss.unsigned_abs() * if cfg!(target_vendor = "apple") { 1 } else { 1024 }
}

#[cfg(test)]
mod tests {
    #[test]
    fn peak_follows_what_is_taken() {
        let taken = std::hint::black_box(vec![1_u8; 64 << 20]);
        assert!((taken.len() as u64..1 << 30).contains(&super::peak_resident_bytes()));
    }
}

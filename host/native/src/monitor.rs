//! Holds a running program to the call's limits on memory, processes and disk, by measuring what it uses.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, MetadataExt, Permissions, PermissionsExt};
use skillcell_engine::{ENTRY_COST, Meter, Watch};
use skillcell_policy::Limit;

const PROCESS_INTERVAL: Duration = Duration::from_millis(20);
const DISK_INTERVAL: Duration = Duration::from_millis(100);
/// After each measurement a monitor rests at least this many times as long as that took.
const REST: u32 = 10;

/// A thread that measures until this is dropped, or until a limit has ended the call.
pub(crate) struct Monitor(Option<(Sender<()>, JoinHandle<()>)>);

impl Monitor {
    fn start(interval: Duration, mut check: impl FnMut() -> Result<(), Limit> + Send + 'static) -> io::Result<Self> {
        let (alive, stopped) = mpsc::channel();
        let thread = Builder::new().name("monitor".into()).spawn(move || {
            let mut rest = interval;
            while stopped.recv_timeout(rest) == Err(RecvTimeoutError::Timeout) {
                let began = Instant::now();
                if check().is_err() {
                    return;
                }
                rest = (began.elapsed() * REST).clamp(interval, interval * REST);
            }
        })?;
        Ok(Self(Some((alive, thread))))
    }

    /// Watches the memory and the number of the processes in a compartment's `/proc`.
    pub fn of_processes(watch: Arc<Watch>, processes: OwnedFd) -> io::Result<Self> {
        let mut usage = ProcessUsage { watch, processes: Dir::from(processes), spent: [0; 2] };
        Self::start(PROCESS_INTERVAL, move || usage.check())
    }

    /// Watches the size of the folders that a program writes to.
    pub fn of_disk(usage: Arc<DiskUsage>) -> io::Result<Self> {
        Self::start(DISK_INTERVAL, move || usage.check())
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.0.take() {
            drop(alive);
            thread.join().ok();
        }
    }
}

const METERS: [Meter; 2] = [Meter::Processes, Meter::NativeMemory];

struct ProcessUsage {
    watch: Arc<Watch>,
    processes: Dir,
    /// What this compartment has on each of [`METERS`], which the call's other compartments share.
    spent: [u64; 2],
}

impl ProcessUsage {
    fn check(&mut self) -> Result<(), Limit> {
        let names = self.processes.entries().into_iter().flatten().flatten();
        let numbers: Vec<u32> = names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        let (mut threads, mut sizes) = (0, Vec::new());
        for number in numbers.into_iter().filter(|number| *number != 1) {
            let mut status = self.read(&format!("{number}/status"));
            threads += sum(&status, &["Threads:"]);
            // A process whose first thread has ended shows its memory only under another thread.
            if !status.contains("RssAnon:") {
                let others = self.processes.read_dir(format!("{number}/task")).into_iter().flatten().flatten();
                let mut all = others.map(|it| self.read(&format!("{number}/task/{}/status", it.file_name().display())));
                status = all.find(|status| status.contains("RssAnon:")).unwrap_or_default();
            }
            sizes.push((number, sum(&status, &["RssAnon:", "RssShmem:", "VmSwap:"]) << 10));
        }
        self.set(0, threads)?;
        let mut memory = sizes.iter().map(|(_, bytes)| bytes).sum();
        let others = self.watch.used(Meter::NativeMemory).saturating_sub(self.spent[1]);
        // Processes that were forked share pages. Counting each page once is slow, so it is done only near the limit.
        if memory + others > self.watch.grant.limits().memory.0 {
            let share = |(number, bytes): &(u32, u64)| match self.read(&format!("{number}/smaps_rollup")) {
                totals if totals.contains("Pss_Anon:") => sum(&totals, &["Pss_Anon:", "Pss_Shmem:", "SwapPss:"]) << 10,
                _ => *bytes,
            };
            memory = sizes.iter().map(share).sum();
        }
        self.set(1, memory)
    }

    fn set(&mut self, index: usize, amount: u64) -> Result<(), Limit> {
        self.watch.refund(METERS[index], std::mem::take(&mut self.spent[index]));
        self.watch.spend(METERS[index], amount).map(|()| self.spent[index] = amount)
    }

    /// A process chooses its own name, which need not be UTF-8.
    fn read(&self, path: &str) -> String {
        String::from_utf8_lossy(&self.processes.read(path).unwrap_or_default()).into_owned()
    }
}

impl Drop for ProcessUsage {
    fn drop(&mut self) {
        METERS.into_iter().zip(self.spent).for_each(|(meter, spent)| self.watch.refund(meter, spent));
    }
}

/// Adds up the numbers of the lines that start with one of `keys`.
fn sum(text: &str, keys: &[&str]) -> u64 {
    let values = text.lines().filter_map(|line| keys.iter().find_map(|key| line.strip_prefix(key)));
    values.filter_map(|value| value.split_whitespace().next()?.parse::<u64>().ok()).sum()
}

/// The host folders that a program writes to.
pub(crate) struct DiskUsage {
    pub watch: Arc<Watch>,
    /// The overlays' upper folders and the temporary folders, which count as written.
    pub written: Vec<PathBuf>,
    pub store: Option<PathBuf>,
    /// Whether the program's changes are brought to the user's files while it runs. They stay in its overlays too.
    pub is_resident: bool,
}

impl DiskUsage {
    /// Ends the call if the folders hold more than its limits leave room for.
    pub fn check(&self) -> Result<(), Limit> {
        let (watch, limits) = (&self.watch, self.watch.grant.limits());
        // A resident's changes are held to the limits as they are made, and would count twice here.
        let spent = |meter| if self.is_resident { 0 } else { watch.used(meter) };
        let (mut bytes, mut files) = (spent(Meter::Written), spent(Meter::Files));
        for (more_bytes, more_files) in self.written.iter().map(|folder| measure(folder)) {
            (bytes, files) = (bytes.saturating_add(more_bytes), files + more_files);
        }
        let (stored_bytes, stored_files) = self.store.as_deref().map(measure).unwrap_or_default();
        let passed = [
            (bytes > limits.written.0, Limit::Written(limits.written)),
            (files > limits.files, Limit::Files(limits.files)),
            (stored_bytes.saturating_add(stored_files * ENTRY_COST) > limits.store.0, Limit::Store(limits.store)),
        ];
        passed.into_iter().find(|(is_passed, _)| *is_passed).map_or(Ok(()), |(_, limit)| Err(watch.stop(limit)))
    }
}

/// The bytes and the number of entries below `root`. A tree that is too deep to measure counts as full.
fn measure(root: &Path) -> (u64, u64) {
    let Ok(root) = Dir::open_ambient_dir(root, ambient_authority()) else { return (u64::MAX, 0) };
    let (mut bytes, mut files, mut ahead) = (0u64, 0, vec![PathBuf::from(".")]);
    while let Some(folder) = ahead.pop() {
        if folder.as_os_str().len() >= libc::PATH_MAX as usize {
            return (u64::MAX, files);
        }
        for entry in root.read_dir(&folder).into_iter().flatten().flatten() {
            let (Ok(found), path) = (entry.metadata(), folder.join(entry.file_name())) else { continue };
            files += 1;
            if !found.is_dir() {
                // Blocks can be reserved past a file's end.
                bytes = bytes.saturating_add(found.len().max((found.blocks() * 512).saturating_sub(ENTRY_COST)));
                continue;
            }
            // A program could hide what it writes in a folder that its owner may not list.
            if found.mode() & 0o500 != 0o500 {
                root.set_permissions(&path, Permissions::from_mode(found.mode() | 0o500)).ok();
            }
            ahead.push(path);
        }
    }
    (bytes, files)
}

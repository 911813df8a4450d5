//! How much one call may use.

use std::num::NonZeroU16;

use serde::Deserialize;
use skillcell_format::{LimitRequest, Size, Span};

/// The limits of one call. Each has a default, and none can be switched off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// All of the guest's memories and tables together. The call's native programs may use as much again.
    pub memory: Size,
    /// Wall time, less the time spent waiting for a person.
    pub timeout: Span,
    /// The result, or all that a script prints.
    pub output: Size,
    /// Log messages, standard output and standard error. The excess is dropped.
    pub logs: Size,
    /// Bytes written to files, holes included.
    pub written: Size,
    /// Files and folders created or moved.
    pub files: u64,
    /// Files and folders open at once.
    pub handles: u64,
    /// The processes and threads of native programs, at once.
    pub processes: u64,
    /// The skill's store: `$HOME` and its key-value pairs.
    pub store: Size,
    /// Requests sent.
    pub requests: u64,
    /// The URLs, headers and bodies of all requests.
    pub sent: Size,
    /// The bodies of all responses, after decompression.
    pub received: Size,
    /// Calls running at once in one process. The rest wait their turn, off the clock.
    pub calls: NonZeroU16,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: Size::mib(256),
            timeout: Span::secs(30),
            output: Size::mib(16),
            logs: Size::mib(1),
            written: Size::mib(256),
            files: 10_000,
            handles: 128,
            processes: 1024,
            store: Size::mib(64),
            requests: 100,
            sent: Size::mib(32),
            received: Size::mib(128),
            calls: NonZeroU16::new(16).expect("it is not zero"),
        }
    }
}

/// The limits that the user has set, each of which takes the place of a default.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LimitSettings {
    memory: Option<Size>,
    timeout: Option<Span>,
    output: Option<Size>,
    logs: Option<Size>,
    written: Option<Size>,
    files: Option<u64>,
    handles: Option<u64>,
    processes: Option<u64>,
    store: Option<Size>,
    requests: Option<u64>,
    sent: Option<Size>,
    received: Option<Size>,
    calls: Option<NonZeroU16>,
}

impl LimitSettings {
    /// The limits that result from these settings and these defaults.
    pub fn over(self, defaults: Limits) -> Limits {
        Limits {
            memory: self.memory.unwrap_or(defaults.memory),
            timeout: self.timeout.unwrap_or(defaults.timeout),
            output: self.output.unwrap_or(defaults.output),
            logs: self.logs.unwrap_or(defaults.logs),
            written: self.written.unwrap_or(defaults.written),
            files: self.files.unwrap_or(defaults.files),
            handles: self.handles.unwrap_or(defaults.handles),
            processes: self.processes.unwrap_or(defaults.processes),
            store: self.store.unwrap_or(defaults.store),
            requests: self.requests.unwrap_or(defaults.requests),
            sent: self.sent.unwrap_or(defaults.sent),
            received: self.received.unwrap_or(defaults.received),
            calls: self.calls.unwrap_or(defaults.calls),
        }
    }
}

impl Limits {
    /// The defaults of a call that may start native programs. They fit an office suite, a browser or a package manager.
    pub fn native() -> Self {
        Self {
            memory: Size::mib(4096),
            timeout: Span::secs(600),
            written: Size::mib(4096),
            files: 500_000,
            store: Size::mib(4096),
            requests: 20_000,
            sent: Size::mib(256),
            received: Size::mib(4096),
            ..Self::default()
        }
    }

    /// The defaults of another agent, whose one call lasts for a whole session and sends its conversation again with each step.
    pub fn agent() -> Self {
        let (traffic, memory) = (Size::mib(64 << 10), Size::mib(8192));
        Self {
            memory,
            requests: 1_000_000,
            sent: traffic,
            received: traffic,
            written: Size::mib(32 << 10),
            processes: 4096,
            ..Self::native()
        }
    }

    /// These limits with a package's own in their place. A package may go up to 1 GiB and ten minutes,
    /// or to the user's setting if that is higher; the error says which request is over.
    pub fn for_package(self, request: &LimitRequest) -> Result<Self, String> {
        let memory = request.memory.unwrap_or(self.memory);
        let timeout = request.timeout.unwrap_or(self.timeout);
        let (most_memory, most_time) = (self.memory.max(Size::mib(1024)), self.timeout.max(Span::secs(600)));
        if memory > most_memory {
            return Err(format!("it asks for {memory} of memory, and a package may have at most {most_memory}"));
        }
        if timeout > most_time {
            return Err(format!("it asks for {timeout} a call, and a package may have at most {most_time}"));
        }
        Ok(Self { memory, timeout, ..self })
    }
}

/// A limit that ended a call.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
#[non_exhaustive]
pub enum Limit {
    #[error("it ran for longer than its time-out of {0}")]
    Timeout(Span),
    #[error("it needed more than its {0} of memory")]
    Memory(Size),
    #[error("its output was larger than {0}")]
    Output(Size),
    #[error("it wrote more than {0} to files")]
    Written(Size),
    #[error("it created or moved more than {0} files")]
    Files(u64),
    #[error("it held more than {0} files open")]
    Handles(u64),
    #[error("it ran more than {0} processes and threads at once")]
    Processes(u64),
    #[error("its store would grow past {0}")]
    Store(Size),
    #[error("it sent more than {0} requests")]
    Requests(u64),
    #[error("it sent more than {0} in requests")]
    Sent(Size),
    #[error("it received more than {0} in responses")]
    Received(Size),
    #[error("it asked the host to hold too much for it")]
    HostResources,
    #[error("it overflowed its stack")]
    Stack,
    #[error("the disk is full")]
    Disk,
}

impl Limit {
    /// The field of [`Limits`] that moves it, if one does.
    pub fn setting(self) -> Option<&'static str> {
        Some(match self {
            Self::Timeout(_) => "timeout",
            Self::Memory(_) => "memory",
            Self::Output(_) => "output",
            Self::Written(_) => "written",
            Self::Files(_) => "files",
            Self::Handles(_) => "handles",
            Self::Processes(_) => "processes",
            Self::Store(_) => "store",
            Self::Requests(_) => "requests",
            Self::Sent(_) => "sent",
            Self::Received(_) => "received",
            Self::HostResources | Self::Stack | Self::Disk => return None,
        })
    }
}

//! When a program may start.
//!
//! A script that starts many jobs at once would use up the call's memory, although they fit one after the other. So
//! while the call is crowded, the programs of all jobs but one wait. That one can then run to its end and make room.

/// The most programs that one call runs at once. Each holds a stack and a memory of its own.
pub(crate) const MAX_RUNNING: u32 = 48;
/// A call is crowded once it runs this many programs, or holds one in `CROWDED_SHARE` bytes of its memory limit.
const CROWDED_PROGRAMS: u32 = 32;
const CROWDED_SHARE: u64 = 3;

#[derive(Default)]
pub(super) struct Admission {
    running: u32,
    /// The job that may start programs although the call is crowded, after the jobs that it is part of.
    preferred: Vec<u32>,
}

pub(super) enum Verdict {
    Start,
    Wait,
    Refuse,
}

impl Admission {
    /// Decides on a program that is part of `jobs`, the outermost first.
    pub(super) fn decide(&mut self, jobs: &[u32], memory_used: u64, memory_limit: u64) -> Verdict {
        let is_crowded = self.running >= CROWDED_PROGRAMS || memory_used >= memory_limit / CROWDED_SHARE;
        if is_crowded && !self.preferred.starts_with(jobs) {
            if !jobs.starts_with(&self.preferred) {
                return Verdict::Wait;
            }
            self.preferred = jobs.to_vec();
        }
        if self.running == MAX_RUNNING {
            return Verdict::Refuse;
        }
        self.running += 1;
        Verdict::Start
    }

    pub(super) fn end(&mut self, program: u32, had_started: bool) {
        self.running -= u32::from(had_started);
        self.preferred.retain(|job| *job != program);
    }
}

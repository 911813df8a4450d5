//! When a program may start.
//!
//! A script that starts many jobs at once would use up the call's memory, although they fit one after the other. So
//! a further job waits once the call is busy, which keeps room for the jobs that have begun. If the call gets full all
//! the same, their programs wait too. One job is always let through, and makes room by ending.

use std::time::{Duration, Instant};

/// The most programs that one call runs at once. Each holds a stack and a memory of its own.
pub(crate) const MAX_RUNNING: u32 = 48;
/// The running jobs may be waiting for one that has not begun, so a busy call still begins one this often.
pub(super) const PATIENCE: Duration = Duration::from_millis(200);

const BUSY: Load = Load { programs: 10, memory_percent: 33 };
const FULL: Load = Load { programs: 40, memory_percent: 66 };

struct Load {
    programs: usize,
    memory_percent: u64,
}

#[derive(Default)]
pub(super) struct Admission {
    started: Vec<u32>,
    /// The job that is let through, after the jobs that it is part of.
    preferred: Vec<u32>,
    last_exception: Option<Instant>,
}

/// A program that wants to start.
pub(super) struct Applicant<'a> {
    pub(super) number: u32,
    /// The jobs that it is part of, the outermost first.
    pub(super) jobs: &'a [u32],
    /// Whether it is a job, and its parent has another that is running.
    pub(super) is_further_job: bool,
    pub(super) waited: Duration,
}

pub(super) enum Verdict {
    Start,
    Wait,
    Refuse,
}

impl Admission {
    /// `memory_percent` is how much of its memory limit the call holds.
    pub(super) fn decide(&mut self, applicant: &Applicant, memory_percent: u64) -> Verdict {
        let Applicant { number, jobs, is_further_job, waited } = *applicant;
        let [is_busy, is_full] =
            [BUSY, FULL].map(|load| self.started.len() >= load.programs || memory_percent >= load.memory_percent);
        if (is_full || (is_busy && is_further_job)) && !self.preferred.starts_with(jobs) {
            let is_overdue = waited >= PATIENCE && self.last_exception.is_none_or(|last| last.elapsed() >= PATIENCE);
            if jobs.starts_with(&self.preferred) {
                self.preferred = jobs.to_vec();
            } else if is_overdue && !is_full {
                self.last_exception = Some(Instant::now());
            } else {
                return Verdict::Wait;
            }
        }
        if self.started.len() == MAX_RUNNING as usize {
            return Verdict::Refuse;
        }
        self.started.push(number);
        Verdict::Start
    }

    /// The programs that have started and not ended.
    pub(super) fn started(&self) -> &[u32] {
        &self.started
    }

    pub(super) fn end(&mut self, program: u32) {
        self.started.retain(|other| *other != program);
        self.preferred.retain(|job| *job != program);
    }
}

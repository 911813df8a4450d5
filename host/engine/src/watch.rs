//! What a call's capabilities share: its grant, its hook, its clock and its meters.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use skillcell_ambient::ScratchFolder;
use skillcell_egress::{Egress, Reply, RequestHook, Sender};
use skillcell_policy::{Denial, Effect, Grant, Limit};
use tokio::sync::{Notify, OwnedMutexGuard};

use crate::{Call, Clock, Failure, Folders, Hook, NativePrograms, Pending};

/// An amount that a call uses up.
#[derive(Clone, Copy)]
pub enum Meter {
    /// The bytes that WebAssembly instances and pipes hold.
    Memory,
    /// The bytes that native programs hold.
    NativeMemory,
    /// The processes and threads of native programs.
    Processes,
    /// The bytes that a script has printed.
    Printed,
    /// The bytes written to files.
    Written,
    /// The files and folders created or moved.
    Files,
    /// The files and folders that instances hold open.
    Handles,
}

/// A running call, as both engines see it.
pub struct Watch {
    /// What it may do.
    pub grant: Arc<Grant>,
    /// Who sees its effects.
    pub hook: Arc<dyn Hook>,
    /// What is its own.
    pub folders: Folders,
    /// The variables that the user has saved for the skill.
    pub variables: Vec<(String, String)>,
    /// Who starts its native programs.
    pub native: Arc<dyn NativePrograms>,
    /// The time that it has left.
    pub clock: Clock,
    /// Its way out.
    pub egress: Arc<Egress>,
    temp: Mutex<Option<ScratchFolder>>,
    changing: Arc<tokio::sync::Mutex<()>>,
    used: [AtomicU64; 7],
    hit: OnceLock<Failure>,
    on_hit: Notify,
}

impl Watch {
    /// Starts the call's clock.
    pub fn new(Call { grant, hook, folders, variables, native }: Call, sender: &Arc<Sender>) -> Self {
        let clock = Clock::start(grant.limits().timeout.0);
        let egress = Egress::new(grant.clone(), sender.clone());
        let (temp, changing, used, hit, on_hit) = Default::default();
        Self { grant, hook, folders, variables, native, clock, egress, temp, changing, used, hit, on_hit }
    }

    /// The host folder behind the call's `$TMPDIR`, which is made on first use.
    pub fn temp_folder(&self) -> io::Result<PathBuf> {
        let scratch = self.folders.scratch.as_ref().ok_or(io::ErrorKind::NotFound)?;
        Ok(match &mut *self.temp.lock() {
            Some(temp) => temp.path().to_owned(),
            none => none.insert(ScratchFolder::new(scratch, "call-")?).path().to_owned(),
        })
    }

    /// A change can wait for a person between its decision and its act. Holding this meanwhile keeps the call's other
    /// programs from moving what was decided on.
    pub fn lock_changes(&self) -> impl Future<Output = OwnedMutexGuard<()>> + use<> {
        self.changing.clone().lock_owned()
    }

    /// An effect as the hook is shown it, less what only some effects have.
    pub fn pending<'a>(&'a self, effect: &'a Effect) -> Pending<'a> {
        Pending {
            effect,
            runs_later: &[],
            along: &[],
            part_of: None,
            draft: None,
            keeps_content: false,
            headers: &[],
            body: &[],
            clock: &self.clock,
        }
    }

    /// Adds to a meter. Going over its limit ends the call.
    pub fn spend(&self, meter: Meter, amount: u64) -> Result<(), Limit> {
        let limits = self.grant.limits();
        let (most, limit) = match meter {
            Meter::Memory | Meter::NativeMemory => (limits.memory.0, Limit::Memory(limits.memory)),
            Meter::Processes => (limits.processes, Limit::Processes(limits.processes)),
            Meter::Printed => (limits.output.0, Limit::Output(limits.output)),
            Meter::Written => (limits.written.0, Limit::Written(limits.written)),
            Meter::Files => (limits.files, Limit::Files(limits.files)),
            Meter::Handles => (limits.handles, Limit::Handles(limits.handles)),
        };
        let add = |used: u64| used.checked_add(amount).filter(|&total| total <= most);
        match self.used[meter as usize].fetch_update(Ordering::Relaxed, Ordering::Relaxed, add) {
            Ok(_) => Ok(()),
            Err(_) => Err(self.stop(limit)),
        }
    }

    /// How much of a meter is used up.
    pub fn used(&self, meter: Meter) -> u64 {
        self.used[meter as usize].load(Ordering::Relaxed)
    }

    /// Takes an amount that was spent off a meter.
    pub fn refund(&self, meter: Meter, amount: u64) {
        self.used[meter as usize].fetch_sub(amount, Ordering::Relaxed);
    }

    /// Ends the call with `limit`, whatever the guest makes of the error that it gets.
    pub fn stop(&self, limit: Limit) -> Limit {
        self.halt(Failure::Limit(limit));
        limit
    }

    /// Ends the call with `failure`, unless it has been ended already.
    pub fn halt(&self, failure: Failure) -> Failure {
        let first = self.hit.get_or_init(|| failure).clone();
        self.on_hit.notify_waiters();
        first
    }

    /// Why the call has been ended, if it has.
    pub fn halted(&self) -> Option<Failure> {
        self.hit.get().cloned()
    }

    /// Waits until the call has been ended, by anything but its clock.
    pub async fn was_halted(&self) -> Failure {
        loop {
            let hit = self.on_hit.notified();
            match self.halted() {
                Some(failure) => return failure,
                None => hit.await,
            }
        }
    }

    /// Waits until the call must end.
    pub async fn stopped(&self) -> Failure {
        tokio::select! {
            () = self.clock.expired() => Failure::Limit(Limit::Timeout(self.grant.limits().timeout)),
            failure = self.was_halted() => failure,
        }
    }
}

#[async_trait::async_trait]
impl RequestHook for Watch {
    async fn before(
        &self,
        request: &Effect,
        headers: &[(String, String)],
        body: &[u8],
    ) -> Result<Option<Reply>, Denial> {
        self.hook.before(Pending { headers, body, ..self.pending(request) }).await?;
        Ok(self.hook.reply(request, body))
    }

    fn after(&self, request: &Effect) {
        self.hook.after(request);
    }
}

//! A program that lasts for many calls, or for one long one, such as an MCP server or another agent.
//!
//! What it sees and how much it may hold are fixed when it starts. Each request and each change to a file is decided by the
//! grant of the call that is open, and passes that call's hook.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use skillcell_engine::{Exit, Failure, Watch};
use tokio::net::unix::pipe::Receiver;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::changes::{Author, Outcome};
use crate::compartment::{KILLED, blocking, plan};
use crate::helper::protocol::Plan;
use crate::launch::Running;
use crate::mirror::{Mirror, OutsideChanges};
use crate::monitor::Monitor;
use crate::proxy::{Authority, Proxy};
use crate::view::{View, show_empty};
use crate::{Compartment, Error, ResidentRequest, changes};

/// How often a program's files are looked at while it is followed. Its changes are taken once two looks find the same.
const LOOK_INTERVAL: Duration = Duration::from_millis(150);
/// The changes of a program that never pauses are taken after this long.
const LONGEST_WAIT: Duration = Duration::from_secs(3);
/// After each look at many files, the host rests this many times as long as that took.
const REST: u32 = 5;
/// How often one set of changes is judged, each time without those that stood in the way of the rest.
const MOST_TRIES: u32 = 8;
const KEEP_INTERVAL: Duration = Duration::from_secs(3600);

/// A running program. Dropping this kills it and all that it started, and discards the changes that have not been taken.
pub struct Resident {
    tender: JoinHandle<()>,
    running: Running,
    _monitors: [Monitor; 2],
    mirror: Arc<Mutex<Mirror>>,
    compartment: Arc<Compartment>,
    life: Arc<Watch>,
    calls: watch::Sender<Option<Arc<Watch>>>,
    code: watch::Receiver<Option<u8>>,
    settling: tokio::sync::Mutex<()>,
}

impl Resident {
    /// Starts a program that sees what the grant of `life` lets it read, and is held to that grant's memory, processes and
    /// disk. Also returns the outer end of its terminal.
    #[tracing::instrument(name = "resident", skip_all)]
    pub async fn start(
        compartment: Arc<Compartment>,
        life: Arc<Watch>,
        request: ResidentRequest,
    ) -> Result<(Self, Option<OwnedFd>), Error> {
        // A later call may be granted requests.
        compartment.authority.set(Authority::new()?).ok();
        let (own, own_life) = (compartment.clone(), life.clone());
        let (running, handles, mirror, news) = blocking(move || {
            let ResidentRequest { arguments, environment, folder, streams, terminal, programs, empty_folders } =
                request;
            let (mut outside, mut watched) = (OutsideChanges::new()?, Ok(true));
            let (view, mut mounts) = View::plan(&own, &own_life, &programs, true, &mut |folder| {
                if watched.is_ok() {
                    watched = outside.watch(folder);
                }
            })?;
            watched?;
            empty_folders.into_iter().for_each(|folder| show_empty(&mut mounts, folder));
            let plan = Plan {
                is_resident: true,
                terminal,
                ..plan(&own_life.grant, &view, mounts, arguments, environment, folder)
            };
            let (news, mut mirror) = (outside.signal()?, Mirror::new(view, own_life.grant.clone(), outside)?);
            let (running, mut handles) = Running::waiting(&own.helper)?.start(&plan, streams, &own.namespaces)?;
            handles.overlays.drain(..).for_each(|(path, handles)| mirror.connect(&path, handles));
            mirror.take_in()?;
            Ok::<_, Error>((running, handles, mirror, news))
        })
        .await??;

        let monitors =
            [Monitor::of_processes(life.clone(), handles.processes)?, Monitor::of_disk(mirror.view.disk.clone())?];
        let (mirror, follower, news) =
            (Arc::new(Mutex::new(mirror)), running.follower()?, Receiver::from_owned_fd_unchecked(news)?);
        let ((calls, open_call), (ended, code)) = (watch::channel(None), watch::channel(None));
        let (own, own_life, own_mirror) = (compartment.clone(), life.clone(), mirror.clone());
        let tender = tokio::spawn(async move {
            let proxy = Proxy { calls: open_call, authority: own.authority.get() };
            let give_up = |error: io::Error| {
                own_life.halt(Failure::Crashed(error.to_string()));
                None
            };
            let code = tokio::select! {
                code = follower.code() => code,
                _ = own_life.was_halted() => None,
                Err(error) = proxy.serve(handles.proxy) => give_up(error),
                Err(error) = take_in(&own_mirror, &own_life, news) => give_up(error),
            };
            follower.kill();
            ended.send_replace(Some(code.unwrap_or(KILLED)));
        });
        let settling = tokio::sync::Mutex::default();
        Ok((
            Self { tender, running, _monitors: monitors, mirror, compartment, life, calls, code, settling },
            handles.terminal,
        ))
    }

    /// Makes `call` the open one, and first shows the program all that has changed outside.
    pub async fn open_call(&self, call: &Arc<Watch>) -> Result<(), Error> {
        // The host does not see which files a native program reads.
        call.hook.reading_private_data();
        if self.mirror.try_lock().is_none_or(|mirror| mirror.is_behind()) {
            self.with_mirror(Mirror::take_in).await?;
        }
        self.calls.send_replace(Some(call.clone()));
        Ok(())
    }

    /// From now on the program's requests wait for the next call.
    pub fn close_call(&self) {
        self.calls.send_replace(None);
    }

    /// Passes the changes that the program has made so far through the hook of `call`. It loses those that are refused. If
    /// the future is dropped, the changes wait for the next time.
    pub async fn settle(&self, call: &Watch) -> Result<Exit, Error> {
        let (_settling, _paused) = (self.settling.lock().await, call.clock.pause());
        let (mut withheld, mut tries) = (BTreeSet::new(), 0);
        loop {
            let (compartment, grant, left_out) = (self.compartment.clone(), call.grant.clone(), withheld.clone());
            let batch = self.with_mirror(move |mirror| mirror.batch(&compartment, &grant, &left_out)).await?;
            let Some((batch, judgement)) = batch else { return Ok(Exit::default()) };
            let author = Author::Resident { contested: &batch.contested, indexes: &batch.indexes };
            let Outcome { exit, obstacles } = changes::make(&self.compartment, call, judgement, author).await?;
            tries += 1;
            if obstacles.is_empty() || tries == MOST_TRIES {
                // This is not awaited, so that changes which have been made are never taken for new ones.
                self.mirror.lock().conclude(batch, &exit.changed).inspect_err(|error| self.give_up(error))?;
                return Ok(exit);
            }
            // What is left is judged again as a whole, since a change can be safe only together with another.
            withheld.extend(obstacles);
        }
    }

    /// Waits until the program has changed files, and then paused.
    pub async fn has_changed(&self) -> Result<(), Error> {
        let (mut last, mut since, mut rest) = (None, None::<Instant>, LOOK_INTERVAL);
        loop {
            tokio::time::sleep(rest).await;
            let began = Instant::now();
            let scan = self.with_mirror(|mirror| mirror.scan()).await?;
            rest = LOOK_INTERVAL.max(began.elapsed() * REST);
            since = scan.as_ref().map(|_| since.unwrap_or(began));
            if since.is_some_and(|since| scan == last || since.elapsed() > LONGEST_WAIT) {
                return Ok(());
            }
            last = scan;
        }
    }

    /// Its exit code, if it has ended.
    pub fn code(&self) -> Option<u8> {
        *self.code.borrow()
    }

    /// Waits for its exit code.
    pub async fn ended(&self) -> u8 {
        self.code.clone().wait_for(Option::is_some).await.ok().and_then(|code| *code).unwrap_or(KILLED)
    }

    /// Why the host has killed it, if it has.
    pub fn failure(&self) -> Option<Failure> {
        self.life.halted()
    }

    /// Asks all of its processes to end. Those that are left two seconds later are killed.
    pub fn terminate(&self) {
        self.running.signal(libc::SIGTERM as u8);
    }

    /// If the overlays cannot be kept in step, the program is killed.
    async fn with_mirror<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Mirror) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let mirror = self.mirror.clone();
        blocking(move || work(&mut mirror.lock())).await?.inspect_err(|error| self.give_up(error))
    }

    fn give_up(&self, error: &io::Error) {
        self.life.halt(Failure::Crashed(format!("its files could not be followed: {error}")));
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        self.tender.abort();
    }
}

/// Shows the program each change outside as soon as the kernel tells of it.
async fn take_in(mirror: &Arc<Mutex<Mirror>>, life: &Watch, news: Receiver) -> io::Result<Infallible> {
    let mut keeping = tokio::time::interval(KEEP_INTERVAL);
    let own_folders = mirror.lock().view.own.clone();
    loop {
        tokio::select! {
            // The mirror reads the news itself, so this only clears the signal.
            ready = news.readable() => drop(ready.map(|()| news.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into())))?),
            _ = keeping.tick() => own_folders.keep(life)?,
        }
        let mirror = mirror.clone();
        blocking(move || mirror.lock().take_in()).await??;
    }
}

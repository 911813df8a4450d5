//! One call's compartment, and the steps of one program in it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use parking_lot::Mutex;
use skillcell_engine::{Exit, Process, Watch};
use skillcell_policy::Grant;

use crate::helper::protocol::{Mounts, Plan};
use crate::launch::{Namespaces, Running};
use crate::monitor::Monitor;
use crate::proxy::{Authority, Proxy};
use crate::view::{OwnFolders, View};
use crate::{Error, Installed, changes, environment};

/// What a shell reports of a program that was killed.
pub(crate) const KILLED: u8 = 137;

/// What the native programs of one call share. Nothing is set up before the first one runs.
pub struct Compartment {
    pub(crate) helper: PathBuf,
    pub(crate) user_home: PathBuf,
    pub(crate) namespaces: Namespaces,
    pub(crate) authority: OnceLock<Authority>,
    pub(crate) own_folders: Mutex<Option<Arc<OwnFolders>>>,
    /// The `.git` folders that the call has made, whose settings it may go on choosing.
    pub(crate) new_repositories: Mutex<HashSet<PathBuf>>,
}

impl Compartment {
    /// `helper` is a program that calls [`serve_compartment`](crate::serve_compartment) when its first argument is
    /// [`HELPER_ARGUMENT`](crate::HELPER_ARGUMENT).
    pub fn new(helper: PathBuf, user_home: PathBuf) -> Arc<Self> {
        let (namespaces, authority, own_folders, new_repositories) = Default::default();
        Arc::new(Self { helper, user_home, namespaces, authority, own_folders, new_repositories })
    }

    /// Runs a program to its end, and then passes its changes through the hook. `programs` are shown to it, wherever
    /// they are installed. Dropping the future kills it and all that it started, and discards its changes.
    #[tracing::instrument(name = "native", skip_all)]
    pub async fn run(
        self: &Arc<Self>,
        watch: &Arc<Watch>,
        process: Process,
        programs: Vec<Installed>,
    ) -> Result<Exit, Error> {
        let Process { arguments, environment, folder, streams, signal } = process;
        // The host does not see which files a native program reads.
        watch.hook.reading_private_data();
        if watch.grant.reaches_network() && self.authority.get().is_none() {
            self.authority.set(Authority::new()?).ok();
        }
        let (own, own_watch, started) = (self.clone(), watch.clone(), SystemTime::now());
        let (running, handles, view) = blocking(move || {
            let helper = Running::waiting(&own.helper)?;
            let (view, mounts) = View::plan(&own, &own_watch, &programs, false, &mut |_| {})?;
            let plan = plan(&own_watch.grant, &view, mounts, arguments, environment, folder);
            tracing::debug!("the file system is planned");
            helper.start(&plan, streams, &own.namespaces).map(|(running, handles)| (running, handles, view))
        })
        .await??;
        tracing::debug!("the program has started");

        let monitors = [Monitor::of_processes(watch.clone(), handles.processes)?, Monitor::of_disk(view.disk.clone())?];
        // It is bound again to be dropped first, so that the program is dead before its folders are removed.
        let (running, (_call, calls)) = (running, tokio::sync::watch::channel(Some(watch.clone())));
        let proxy = Proxy { calls, authority: self.authority.get() };
        let signalled = async {
            signal.await.ok().inspect(|signal| running.signal(*signal));
            std::future::pending().await
        };
        tokio::select! {
            biased;
            ending = running.ending() => ending?,
            Err(error) = proxy.serve(handles.proxy) => return Err(error.into()),
            () = signalled => {}
        }
        let code = running.finish()?;
        drop(monitors);
        tracing::debug!(code, "the program has ended");
        if watch.halted().is_some() || view.disk.check().is_err() {
            return Ok(Exit { code: KILLED, ..Exit::default() });
        }
        Ok(Exit { code, ..changes::commit(self, watch, view, started).await? })
    }
}

/// The plan of a program that has no terminal, and ends with its call.
pub(crate) fn plan(
    grant: &Grant,
    view: &View,
    mounts: Mounts,
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    folder: PathBuf,
) -> Plan {
    let limits = grant.limits();
    Plan {
        root: view.folder.path().join("root"),
        environment: environment::of(grant, environment),
        processes: limits.processes,
        largest_file: limits.written.max(limits.store).0.saturating_add(1),
        is_resident: false,
        terminal: None,
        mounts,
        arguments,
        folder,
    }
}

/// Does work that changes none of the user's files, and so may outlast a call that is cancelled.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<T> {
    let span = tracing::Span::current();
    Ok(tokio::task::spawn_blocking(move || span.in_scope(work)).await?)
}

//! One call: a fresh instance, run until it returns, hits a limit or is cancelled.

use std::sync::Arc;

use skillcell_engine::{Call, Failure, Finished, Watch};
use skillcell_policy::{Limit, ToolSpec};
use wasmtime::component::ResourceTableError;
use wasmtime::{Store, Trap};

use crate::contract::{Skill, checked_result, checked_tools};
use crate::files::Files;
use crate::instance::Instance;
use crate::logs::Logs;
use crate::{Program, Sandbox};

impl Sandbox {
    /// Calls a tool. The guest stops within a tick of `cancelled` finishing, or of this future being dropped.
    pub async fn call(
        &self,
        program: &Program,
        call: Call,
        tool: &str,
        arguments: &str,
        cancelled: impl Future<Output = ()>,
    ) -> Finished {
        let grant = call.grant.clone();
        let invoke = async |store: &mut Store<Instance>, skill: Skill| {
            skill.skillcell_skill_tools().call_call(store, tool, arguments).await
        };
        let (result, logs) = self.run(program, call, invoke, cancelled).await;
        let redactor = grant.secrets().redactor();
        Finished {
            result: result.and_then(|result| checked_result(result, grant.limits().output, redactor)),
            logs: redactor.text(logs),
        }
    }

    /// Asks a component for its tools.
    pub async fn list_tools(&self, program: &Program, call: Call) -> Result<Vec<ToolSpec>, Failure> {
        let invoke =
            async |store: &mut Store<Instance>, skill: Skill| skill.skillcell_skill_tools().call_list(store).await;
        checked_tools(self.run(program, call, invoke, std::future::pending()).await.0?).map_err(Failure::Failed)
    }

    async fn run<T>(
        &self,
        program: &Program,
        call: Call,
        invoke: impl AsyncFnOnce(&mut Store<Instance>, Skill) -> wasmtime::Result<T>,
        cancelled: impl Future<Output = ()>,
    ) -> (Result<T, Failure>, String) {
        let watch = Arc::new(Watch::new(call, &self.sender));
        let logs = Logs::new(watch.grant.limits().logs);
        let files = Files::new(watch);
        let mut store = Instance::store(self, files.clone(), logs.clone(), logs.channels(), None);
        let guest = async {
            let skill = program.0.instantiate_async(&mut store).await?;
            invoke(&mut store, skill).await
        };
        let whole = async { files.finish(guest.await.map_err(|error| classify(&error))).await };
        let result = self.supervise(&files, whole, cancelled).await;
        (result, logs.text())
    }

    /// Runs a guest until it ends, hits a limit or is cancelled.
    pub(crate) async fn supervise<T>(
        &self,
        files: &Files,
        guest: impl Future<Output = Result<T, Failure>>,
        cancelled: impl Future<Output = ()>,
    ) -> Result<T, Failure> {
        let (watch, _ticking) = (&files.watch, self.ticker.run());
        let result = tokio::select! {
            biased;
            () = cancelled => Err(Failure::Cancelled),
            failure = watch.stopped() => Err(failure),
            result = guest => watch.halted().map_or(result, Err),
        };
        match result {
            // Drafts that rest on an outdated file are worth nothing, and a full disk needs their room.
            Err(Failure::Conflict { .. } | Failure::NotSaved { .. } | Failure::Limit(Limit::Disk)) => {
                files.drop_drafts()
            }
            _ => files.set_drafts_aside(),
        }
        result
    }
}

pub(crate) fn classify(error: &wasmtime::Error) -> Failure {
    let cause = error.root_cause().to_string();
    // wasmtime has no public type for a copy that is too large, or for too many memories or handles.
    let is_too_much = matches!(error.downcast_ref(), Some(ResourceTableError::Full))
        || cause.contains("too much data is being copied")
        || cause.contains("limit exceeded");
    match error.downcast_ref() {
        Some(Trap::StackOverflow) => Failure::Limit(Limit::Stack),
        _ if is_too_much => Failure::Limit(Limit::HostResources),
        _ => Failure::Crashed(cause),
    }
}

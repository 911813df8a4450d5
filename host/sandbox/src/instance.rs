//! The state of one instance, and the interfaces that are linked to it.

use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime::{Engine, Result, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use crate::Sandbox;
use crate::contract::skillcell::skill::{key_value, logging};
use crate::contract::{jobs, process};
use crate::files::{self, Files};
use crate::http::{self, Outgoing};
use crate::jobs::{Channels, Program, StandardStream};
use crate::key_value::KeyValue;
use crate::logs::Logs;
use crate::memory::Memory;

/// Streams, pollables, headers and the like that the host holds for one guest.
const MAX_RESOURCES: usize = 1024;

pub(crate) struct Instance {
    pub(crate) table: ResourceTable,
    pub(crate) files: Files,
    wasi: WasiCtx,
    http: WasiHttpCtx,
    outgoing: Outgoing,
    key_value: KeyValue,
    pub(crate) channels: Channels,
    /// A tool has none, and so cannot start programs.
    pub(crate) program: Option<Program>,
    logs: Logs,
    memory: Memory,
}

impl Instance {
    pub(crate) fn store(
        sandbox: &Sandbox,
        files: Files,
        logs: Logs,
        channels: Channels,
        program: Option<Program>,
    ) -> wasmtime::Store<Self> {
        let watch = &files.watch.clone();
        let workspace = watch.grant.workspace().to_string_lossy();
        // Nothing is inherited: no variable, argument, socket or name look-up of the host's.
        let mut wasi = WasiCtx::builder();
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        let ends_when_unread = program.as_ref().is_some_and(Program::ends_when_unread);
        let standard = |number| StandardStream { channels: channels.clone(), number, ends_when_unread };
        wasi.stdin(standard(0)).stdout(standard(1)).stderr(standard(2)).max_random_size(1 << 20);
        wasi.args(program.as_ref().map_or(&[][..], |program| &program.arguments));
        wasi.initial_cwd(&workspace)
            .env("PWD", &workspace)
            .env("HOME", skillcell_engine::HOME)
            .env("TMPDIR", skillcell_engine::TEMP);
        if program.is_none() {
            // So that a tool can stop in time, and return what it has.
            wasi.env("SKILLCELL_TIMEOUT_MS", watch.grant.limits().timeout.0.as_millis().to_string());
        }
        wasi.envs(&watch.variables);
        for (name, placeholder) in watch.grant.placeholders() {
            wasi.env(name.as_str(), placeholder);
        }

        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_RESOURCES);

        let instance = Self {
            table,

            wasi: wasi.build(),
            http: http::context(),
            outgoing: Outgoing(watch.clone()),
            key_value: KeyValue { store: files.store.clone(), watch: watch.clone() },
            files,
            channels,
            program,
            logs,
            memory: Memory::new(watch.clone()),
        };

        let mut store = wasmtime::Store::new(&sandbox.engine, instance);
        store.limiter(|instance| &mut instance.memory);
        // Bounds what one host call copies out of the guest, however its lists overlap.
        let most_copied = watch.grant.limits().output.0.saturating_mul(2).max(32 << 20);
        store.set_hostcall_fuel(most_copied.try_into().unwrap_or(usize::MAX));
        store.set_max_component_handles(16 * MAX_RESOURCES);
        // Yielding at each tick is what lets a time-out or a cancellation end a busy guest.
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            let watch = store.data().files.watch.clone();
            let turn = async move {
                tokio::task::yield_now().await;
                // While one program waits for a person, the others must not work on time that is not counted.
                watch.clock.running().await;
            };
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(turn)))
        });
        store
    }

    pub(crate) fn linker(engine: &Engine) -> Result<Linker<Self>> {
        let mut linker = Linker::new(engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
        logging::add_to_linker::<_, HasSelf<_>>(&mut linker, |instance: &mut Self| &mut instance.logs)?;
        key_value::add_to_linker::<_, HasSelf<_>>(&mut linker, |instance: &mut Self| &mut instance.key_value)?;
        process::add_to_linker::<_, HasSelf<_>>(&mut linker, |instance: &mut Self| instance)?;
        jobs::add_to_linker::<_, HasSelf<_>>(&mut linker, |instance: &mut Self| instance)?;
        // Ours take the place of wasmtime's own, which has been given no folder in any case.
        linker.allow_shadowing(true);
        files::add_to_linker(&mut linker)?;
        http::bound_request_parts(&mut linker)?;
        Ok(linker)
    }
}

impl WasiView for Instance {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for Instance {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { ctx: &mut self.http, table: &mut self.table, hooks: &mut self.outgoing }
    }
}

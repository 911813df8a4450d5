//! The engine, and the components that it has loaded.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use skillcell_egress::Sender;
use skillcell_policy::{Size, Span};
use tokio::sync::OnceCell;
use wasmtime::component::{Component, InstancePre, Linker};
use wasmtime::{Config, Engine};

use crate::cache::{self, Cache};
use crate::contract::{RuntimePre, SkillPre};
use crate::instance::Instance;
use crate::ticker::Ticker;
use crate::{Compiler, Stopwatch, pool};

/// Loads components and runs calls. One serves a whole process.
pub struct Sandbox {
    pub(crate) engine: Engine,
    pub(crate) ticker: Ticker,
    pub(crate) sender: Arc<Sender>,
    linker: Linker<Instance>,
    cache: Cache,
    compiler: Compiler,
    compiling: Stopwatch,
    programs: Loaded<Program>,
    runtimes: Loaded<RuntimePre<Instance>>,
}

/// A component that is compiled and linked, ready for fresh instances.
#[derive(Clone)]
pub struct Program(pub(crate) SkillPre<Instance>);

/// By digest.
type Loaded<T> = Mutex<HashMap<String, Arc<OnceCell<T>>>>;

/// Finds the component that runs the program of this name, or says why there is none.
pub type Runtimes = Arc<dyn Fn(&str) -> Result<Image, String> + Send + Sync>;

/// A runtime's component, after its SHA-256.
#[derive(Clone, Debug)]
pub enum Image {
    /// It is part of this program.
    Embedded(&'static str, &'static [u8]),
    /// It is in a file.
    Stored(String, PathBuf),
}

/// Why a component cannot be run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// It is a core module.
    #[error("it is a core WebAssembly module, not a component; build it for wasm32-wasip2")]
    CoreModule,
    /// It is not a well-formed component.
    #[error("it is not a valid WebAssembly component: {0}")]
    Invalid(String),
    /// It imports something that the sandbox does not offer.
    #[error("it imports something that the sandbox does not provide: {0}")]
    Import(String),
    /// It does not export the contract.
    #[error("it does not export `skillcell:skill/tools`: {0}")]
    Export(String),
    /// The compiler hit its caps.
    #[error("compiling it takes more than {0} of memory or more than {1}")]
    TooCostly(Size, Span),
    /// The bytes are not those that were installed.
    #[error("it has changed since it was installed; install it again")]
    Changed,
    /// The fault is not the component's.
    #[error("{0}")]
    Host(String),
}

pub(crate) fn config() -> Config {
    let mut config = Config::new();
    config.wasm_component_model(true).epoch_interruption(true);
    // Interpreters recurse deeply, and start from large snapshots that should be mapped and not copied.
    config.max_wasm_stack(8 << 20).async_stack_size(10 << 20).memory_guaranteed_dense_image_size(128 << 20);
    // A pooled stack serves one skill after another.
    config.async_stack_zeroing(true);
    config
}

impl Sandbox {
    /// A sandbox that keeps compiled code under `cache`, and also finds some in `shipped`.
    /// If the caller will never run more than `pooled_calls` at once,
    /// room for those is reserved now, and each starts sooner.
    pub fn new(
        cache: &Path,
        shipped: Option<PathBuf>,
        compiler: Compiler,
        pooled_calls: Option<u16>,
    ) -> Result<Self, LoadError> {
        let fail = |error: wasmtime::Error| LoadError::Host(format!("cannot start the sandbox: {error:#}"));
        // A limit on address space can refuse the pool.
        let pooled = pooled_calls
            .and_then(|calls| Engine::new(config().allocation_strategy(pool::for_calls(calls.into()))).ok());
        let engine = pooled.map_or_else(|| Engine::new(&config()), Ok).map_err(fail)?;
        Ok(Self {
            ticker: Ticker::start(engine.clone()).map_err(|error| fail(error.into()))?,
            sender: Arc::default(),
            linker: Instance::linker(&engine).map_err(fail)?,
            cache: Cache::new(cache, shipped, &engine),
            compiler,
            compiling: Stopwatch::default(),
            programs: Mutex::default(),
            runtimes: Mutex::default(),
            engine,
        })
    }

    /// The component whose SHA-256 is `digest`. `read` is called only if it has to be compiled.
    pub async fn load(&self, digest: &str, read: impl FnOnce() -> io::Result<Vec<u8>>) -> Result<Program, LoadError> {
        self.load_as(&self.programs, digest, || read().map(Cow::Owned), |linked| SkillPre::new(linked).map(Program))
            .await
    }

    /// Compiles a runtime now, unless that has been done.
    pub async fn warm(&self, image: &Image) -> Result<(), LoadError> {
        self.runtime(image).await.map(drop)
    }

    /// How long it has spent compiling.
    pub fn compiling(&self) -> std::time::Duration {
        self.compiling.elapsed()
    }

    /// Whether a runtime can start without being compiled.
    pub fn is_warm(&self, image: &Image) -> bool {
        self.cache.get(&self.engine, image.digest()).is_some()
    }

    pub(crate) async fn runtime(&self, image: &Image) -> Result<RuntimePre<Instance>, LoadError> {
        let read = || {
            tracing::info!(name: "progress", "compiling a part of the script runtimes for this machine, once");
            match image {
                Image::Embedded(_, wasm) => Ok(Cow::Borrowed(*wasm)),
                Image::Stored(_, path) => std::fs::read(path).map(Cow::Owned),
            }
        };
        self.load_as(&self.runtimes, image.digest(), read, RuntimePre::new).await
    }

    async fn load_as<T: Clone>(
        &self,
        loaded: &Loaded<T>,
        digest: &str,
        read: impl FnOnce() -> io::Result<Cow<'static, [u8]>>,
        typed: fn(InstancePre<Instance>) -> wasmtime::Result<T>,
    ) -> Result<T, LoadError> {
        if digest.len() != 64 || !digest.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(LoadError::Changed);
        }
        let link = |component: Component| {
            let linked =
                self.linker.instantiate_pre(&component).map_err(|error| LoadError::Import(format!("{error:#}")))?;
            typed(linked).map_err(|error| LoadError::Export(format!("{error:#}")))
        };
        let load = async {
            if let Some(component) = self.cache.get(&self.engine, digest) {
                return link(component);
            }
            let _lap = self.compiling.start();
            // Another process may be compiling it this minute.
            let _lock = self.cache.lock(digest).await;
            if let Some(component) = self.cache.get(&self.engine, digest) {
                return link(component);
            }
            let wasm = read().map_err(|error| LoadError::Host(format!("it cannot be read: {error}")))?;
            let code = self.compile(digest, &wasm).await?;
            let program =
                link(cache::load(&self.engine, &code).map_err(|error| LoadError::Host(format!("{error:#}")))?)?;
            // A cache that cannot be written costs time, not the call.
            self.cache.put(digest, &code).ok();
            Ok(program)
        };
        let cell = loaded.lock().entry(digest.to_owned()).or_default().clone();
        cell.get_or_try_init(|| load).await.cloned()
    }

    async fn compile(&self, digest: &str, wasm: &[u8]) -> Result<Vec<u8>, LoadError> {
        if hex::encode(Sha256::digest(wasm)) != digest {
            return Err(LoadError::Changed);
        }
        match wasm {
            [0, b'a', b's', b'm', _, _, 1, 0, ..] => self.compiler.compile(wasm).await,
            [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => Err(LoadError::CoreModule),
            _ => Err(LoadError::Invalid("it does not start with a WebAssembly header".to_owned())),
        }
    }
}

impl Image {
    fn digest(&self) -> &str {
        match self {
            Self::Embedded(digest, _) => digest,
            Self::Stored(digest, _) => digest,
        }
    }
}

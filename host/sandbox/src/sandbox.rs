//! The engine, and the components that it has loaded.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};
use skillcell_policy::{Size, Span};
use tokio::sync::OnceCell;
use wasmtime::component::{Component, Linker};
use wasmtime::{Config, Engine};

use crate::cache::{self, Cache};
use crate::clock::Ticker;
use crate::contract::SkillPre;
use crate::http::Sender;
use crate::instance::Instance;
use crate::{Compiler, lock};

/// Loads components and runs calls. One serves a whole process.
pub struct Sandbox {
    pub(crate) engine: Engine,
    pub(crate) ticker: Ticker,
    pub(crate) sender: Arc<Sender>,
    linker: Linker<Instance>,
    cache: Cache,
    compiler: Compiler,
    programs: Mutex<HashMap<String, Arc<OnceCell<Program>>>>,
}

/// A component that is compiled and linked, ready for fresh instances.
#[derive(Clone)]
pub struct Program(pub(crate) SkillPre<Instance>);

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

pub(crate) fn engine() -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config.wasm_component_model(true).epoch_interruption(true);
    Engine::new(&config)
}

impl Sandbox {
    /// A sandbox that keeps compiled code under `cache`.
    pub fn new(cache: &Path, compiler: Compiler) -> Result<Self, LoadError> {
        let fail = |error: wasmtime::Error| LoadError::Host(format!("cannot start the sandbox: {error:#}"));
        let engine = engine().map_err(fail)?;
        Ok(Self {
            ticker: Ticker::start(engine.clone()).map_err(|error| fail(error.into()))?,
            sender: Arc::default(),
            linker: Instance::linker(&engine).map_err(fail)?,
            cache: Cache::new(cache, &engine),
            compiler,
            programs: Mutex::default(),
            engine,
        })
    }

    /// The component whose SHA-256 is `digest`. `read` is called only if it has to be compiled.
    pub async fn load(&self, digest: &str, read: impl FnOnce() -> io::Result<Vec<u8>>) -> Result<Program, LoadError> {
        if digest.len() != 64 || !digest.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(LoadError::Changed);
        }
        let cell = lock(&self.programs).entry(digest.to_owned()).or_default().clone();
        let load = async || match self.cache.get(&self.engine, digest) {
            Some(component) => self.link(&component),
            None => {
                self.compile(digest, &read().map_err(|error| LoadError::Host(format!("it cannot be read: {error}")))?)
                    .await
            }
        };
        cell.get_or_try_init(load).await.cloned()
    }

    async fn compile(&self, digest: &str, wasm: &[u8]) -> Result<Program, LoadError> {
        if hex::encode(Sha256::digest(wasm)) != digest {
            return Err(LoadError::Changed);
        }
        match wasm {
            [0, b'a', b's', b'm', _, _, 1, 0, ..] => {}
            [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => return Err(LoadError::CoreModule),
            _ => return Err(LoadError::Invalid("it does not start with a WebAssembly header".to_owned())),
        }
        let code = self.compiler.compile(wasm).await?;
        let component = cache::load(&self.engine, &code).map_err(|error| LoadError::Host(format!("{error:#}")))?;
        let program = self.link(&component)?;
        // A cache that cannot be written costs time, not the call.
        self.cache.put(digest, &code).ok();
        Ok(program)
    }

    fn link(&self, component: &Component) -> Result<Program, LoadError> {
        let linked = self.linker.instantiate_pre(component).map_err(|error| LoadError::Import(format!("{error:#}")))?;
        SkillPre::new(linked).map(Program).map_err(|error| LoadError::Export(format!("{error:#}")))
    }
}

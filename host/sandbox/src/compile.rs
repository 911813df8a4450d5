//! Compiles a component in a child process, since a hostile one can make the compiler take any amount
//! of time or memory.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use sha2::{Digest, Sha256};
use skillcell_policy::{Size, Span};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::sandbox::config;
use crate::{LoadError, cache};

/// The child process that compiles, and its caps.
#[derive(Clone, Debug)]
pub struct Compiler {
    /// A program that calls [`serve_compile`].
    pub program: PathBuf,
    /// The arguments that make it do so.
    pub arguments: Vec<OsString>,
    /// The most memory that it may take.
    pub memory: Size,
    /// The longest that it may run.
    pub timeout: Span,
}

impl Compiler {
    pub(crate) async fn compile(&self, wasm: &[u8]) -> Result<Vec<u8>, LoadError> {
        let mut child = Command::new(&self.program)
            .args(&self.arguments)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| LoadError::Host(format!("cannot start {}: {error}", self.program.display())))?;
        let mut input = child.stdin.take().expect("it was piped");
        let feed = async move {
            // A child that died early says why in its exit status.
            let caps = [self.memory.0.to_le_bytes(), self.timeout.0.as_secs().to_le_bytes()];
            input.write_all(caps.as_flattened()).await.ok();
            input.write_all(wasm).await.ok();
        };
        let finish = async { tokio::join!(feed, child.wait_with_output()).1 };
        let too_costly = || LoadError::TooCostly(self.memory, self.timeout);
        let output = tokio::time::timeout(self.timeout.0, finish).await.map_err(|_| too_costly())?;
        let output = output.map_err(|error| LoadError::Host(format!("the compiler failed: {error}")))?;
        match output.status.code() {
            Some(0) => Ok(output.stdout),
            Some(1) => Err(LoadError::Invalid(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
            _ => Err(too_costly()),
        }
    }
}

/// The child's side: reads its caps and a component from standard input, and writes machine code to
/// standard output. On an error, print it to standard error and exit with 1.
pub fn serve_compile() -> io::Result<()> {
    let mut caps = [[0; 8]; 2];
    io::stdin().read_exact(caps.as_flattened_mut())?;
    let [memory, seconds] = caps.map(u64::from_le_bytes);
    // The parent keeps the time too, but it may be killed first.
    std::thread::Builder::new().spawn(move || {
        std::thread::sleep(Duration::from_secs(seconds + 1));
        std::process::exit(2);
    })?;

    skillcell_ambient::forbid_core_file()?;
    skillcell_ambient::cap_memory(memory)?;

    let mut wasm = Vec::new();
    if io::stdin().read_to_end(&mut wasm).is_err() {
        // It does not even fit under the cap.
        std::process::exit(2);
    }
    let code = wasmtime::Engine::new(&config()).and_then(|engine| engine.precompile_component(&wasm));
    io::stdout().write_all(&code.map_err(|error| io::Error::other(error.root_cause().to_string()))?)?;
    io::stdout().flush()
}

/// Compiles one of Skillcell's own components into `folder`, for a release's machines of the kind `target`. A machine
/// that cannot run the code compiles the component for itself.
#[allow(unsafe_code, reason = "wasmtime cannot check a compiler's flag when it is set")]
pub fn precompile(wasm: &[u8], target: &str, folder: &Path) -> Result<(), LoadError> {
    let compile = || {
        let mut config = config();
        if target.starts_with("x86_64") {
            // SAFETY: wasmtime records the extensions in the code, and refuses to load it on a processor that lacks one.
            unsafe { config.target(target)?.cranelift_flag_enable("x86-64-v3") };
        }
        let code = wasmtime::Engine::new(&config)?.precompile_component(wasm)?;
        wasmtime::Result::<()>::Ok(cache::write_entry(
            folder,
            &hex::encode(Sha256::digest(wasm)),
            cache::SHIPPED,
            &code,
        )?)
    };
    compile().map_err(|error| LoadError::Host(format!("{error:#}")))
}

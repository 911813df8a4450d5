//! Builds the bundled skills from source, and lists them for `main.rs` to embed.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

const BUNDLED: [&str; 2] = ["files", "web"];
const TARGET: &str = "wasm32-wasip2";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let sources = root.join("skills-src");
    // The Makefile sets this, so that the samples share what is built here.
    let target_folder = env::var_os("SKILLCELL_GUEST_TARGET").map_or_else(|| out.join("guests"), PathBuf::from);

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo
        .current_dir(&sources)
        .args(["build", "--release", "--locked", "--target", TARGET, "--target-dir"])
        .arg(&target_folder);
    cargo.args(BUNDLED.map(|name| format!("--package={name}")));
    // These are meant for the host's code.
    for variable in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS"] {
        cargo.env_remove(variable);
    }
    if !cargo.status()?.success() {
        return Err(format!(
            "the bundled skills did not build; if the target is missing, run `rustup target add {TARGET}`"
        )
        .into());
    }

    let mut list = String::from("&[");
    for name in BUNDLED {
        let (folder, component) = (sources.join(name), out.join(format!("{name}.wasm")));
        let bytes = fs::read(target_folder.join(TARGET).join("release").join(format!("{name}.wasm")))?;
        fs::write(&component, &bytes)?;
        write!(
            list,
            "Bundled {{ name: {name:?}, skill: include_str!({:?}), manifest: include_str!({:?}), tools: include_str!({:?}),
                component: include_bytes!({component:?}), component_digest: {:?} }},",
            folder.join("SKILL.md"),
            folder.join("skillcell.toml"),
            folder.join("tools.json"),
            hex::encode(Sha256::digest(&bytes)),
        )?;
        println!("cargo::rerun-if-changed={}", folder.display());
    }
    for input in ["skills-src/Cargo.toml", "skills-src/Cargo.lock", "sdk/rust", "sdk/macros", "wit"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    Ok(fs::write(out.join("bundled.rs"), list + "]")?)
}

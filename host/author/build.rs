//! Lists the templates' files for `template.rs` to embed. The Rust template carries the SDK, which is on no registry.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Each source, from the repository's root, and its place among the templates.
const SOURCES: [(&str, &str); 6] = [
    ("host/author/templates", ""),
    ("sdk/rust/Cargo.toml", "/rust/vendor/sdk/rust/Cargo.toml"),
    ("sdk/rust/src", "/rust/vendor/sdk/rust/src"),
    ("sdk/macros/Cargo.toml", "/rust/vendor/sdk/macros/Cargo.toml"),
    ("sdk/macros/src", "/rust/vendor/sdk/macros/src"),
    ("wit/skill.wit", "/rust/vendor/wit/skill.wit"),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let mut list = String::new();
    for (source, place) in SOURCES {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
        gather(&root.join(source), place, &mut list)?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("templates.rs"), format!("&[{list}]"))?)
}

fn gather(path: &Path, place: &str, list: &mut String) -> io::Result<()> {
    if path.is_file() {
        // The ending keeps git and cargo from taking a template's file for their own.
        *list += &format!("({:?}, include_str!({path:?})),", place.trim_end_matches(".in"));
        return Ok(());
    }
    for entry in fs::read_dir(path)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let is_litter = name == "__pycache__" || (name.starts_with('.') && !name.ends_with(".in"));
        if !is_litter {
            gather(&path.join(&name), &format!("{place}/{name}"), list)?;
        }
    }
    Ok(())
}

//! Gathers the sources of the Python runtime, which is built on the user's machine.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::Result;
use crate::guests::{TARGET, cargo};

/// A `Recipe`, as Rust source.
pub fn python(root: &Path) -> Result<String> {
    let mut files = BTreeMap::new();
    gather(&root.join("skills-src/runtimes/python"), "", &mut files)?;
    gather(&root.join("wit"), "wit/deps/skillcell/", &mut files)?;
    gather(&wasi_wit(root)?, "wit/deps/", &mut files)?;

    let (mut hash, mut list) = (Sha256::new(), String::new());
    for (name, path) in files {
        // A new entry in these tables needs no new runtime.
        if !matches!(&*name, "imports.toml" | "provides.txt") {
            hash.update([name.as_bytes(), &fs::read(&path)?].join(&0));
        }
        list += &format!("({name:?}, include_str!({path:?})),");
    }
    Ok(format!("skillcell_library::python::Recipe {{ files: &[{list}], digest: {:?} }}", hex::encode(hash.finalize())))
}

fn gather(folder: &Path, prefix: &str, files: &mut BTreeMap<String, PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let (path, name) = entry.map(|entry| (entry.path(), format!("{prefix}{}", entry.file_name().display())))?;
        if path.is_dir() {
            gather(&path, &format!("{name}/"), files)?;
        } else if [".py", ".wit", ".txt", ".toml"].iter().any(|ending| name.ends_with(ending)) {
            files.insert(name, path);
        }
    }
    Ok(())
}

/// WASI's own WIT, from the crate that the SDK uses.
fn wasi_wit(root: &Path) -> Result<PathBuf> {
    let output = cargo(&root.join("skills-src"))
        .args(["metadata", "--locked", "--format-version=1", "--filter-platform", TARGET])
        .output()?;
    let metadata: serde_json::Value =
        serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned())?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let wasip2 = packages.find(|package| {
        package["name"] == "wasip2" && package["version"].as_str().is_some_and(|version| version.starts_with("2."))
    });
    let manifest =
        wasip2.and_then(|package| package["manifest_path"].as_str()).ok_or("the SDK no longer uses wasip2 2")?;
    Ok(Path::new(manifest).with_file_name("wit/deps"))
}

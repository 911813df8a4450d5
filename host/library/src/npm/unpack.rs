//! Fetches pinned npm packages, checks each against its hash, and unpacks them into a `node_modules`.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::{StreamExt, stream};
use serde_json::Value;
use sha2::{Digest, Sha512};
use skillcell_format::Size;

use super::request::is_name;
use super::resolver::{AT_ONCE, MAX_PACKAGES, parent};
use super::{Registry, link_browsers};
use crate::Error;
use crate::dependencies::{PackageSet, PinnedPackage};

const MAX_UNPACKED: Size = Size::mib(2048);
/// What each file counts for besides its content, so that empty ones are not free.
const FILE_COST: u64 = 4096;

/// Unpacks `pins` into `root/node_modules`, and notes in `set` what is there. A pin with no hash gets that of its archive.
pub async fn install(
    registry: &Registry,
    pins: &mut [PinnedPackage],
    root: &Path,
    set: &mut PackageSet,
) -> Result<(), Error> {
    // A pin may come from a lockfile, which anyone may have written.
    let is_sound = |pin: &PinnedPackage| {
        is_name(&pin.name)
            && pin.path.strip_prefix("node_modules/").is_some_and(|rest| rest.split("/node_modules/").all(is_name))
    };
    if pins.len() > MAX_PACKAGES || !pins.iter().all(is_sound) {
        return Err(Error::Npm(
            "the list of npm packages has a name or a path that is not valid, or is too long".to_owned(),
        ));
    }
    let (mut room, mut unpacked) = (MAX_UNPACKED.0, Vec::new());
    let mut fetched = stream::iter(pins).map(async |pin| (fetch(registry, pin).await, pin)).buffered(AT_ONCE);
    while let Some((fetched, pin)) = fetched.next().await {
        let Some((release, archive)) = fetched? else { continue };
        let hash = format!("sha512-{}", STANDARD.encode(Sha512::digest(&archive)));
        if pin.hashes.iter().any(|pinned| *pinned != hash) {
            return Err(Error::Npm(format!(
                "the archive of {}@{} does not have the hash that it is pinned to",
                pin.name, pin.version
            )));
        }
        pin.hashes = vec![hash];
        let files = unpack(&archive, &root.join(&pin.path), &mut room);
        let files =
            files.map_err(|error| Error::Npm(format!("{}@{} cannot be unpacked: {error}", pin.name, pin.version)))?;
        let has = |ending: &str| files.iter().any(|file| file.to_string_lossy().ends_with(ending));
        if has("binding.gyp") && !has(".node") && release["optionalDependencies"].is_null() {
            set.left_out
                .push(format!("{}: its install script would compile it, and no install script is run", pin.name));
        }
        let is_native = has(".node") || has("browsers.json") || release["cpu"].is_array();
        unpacked.push((pin.path.clone(), pin.version.clone(), release, is_native));
    }

    let mut native: BTreeSet<_> = unpacked.iter().filter(|it| it.3).map(|(path, ..)| name_at(path)).collect();
    // What needs a native package needs a native Node too.
    while let Some((path, ..)) =
        unpacked.iter().find(|(path, _, release, _)| !native.contains(name_at(path)) && needs_any(release, &native))
    {
        native.insert(name_at(path));
    }
    for (path, version, release, _) in unpacked.iter().filter(|(path, ..)| parent(path) == Some("")) {
        let name = name_at(path);
        set.installed.push((name.to_owned(), version.clone()));
        set.native_modules.extend(native.contains(name).then(|| name.to_owned()));
        set.commands.extend(link_commands(&root.join("node_modules"), name, &release["bin"]).map_err(Error::at(root))?);
    }
    link_browsers(&root.join("node_modules/playwright-core"), &root.join("node_modules"))
}

fn name_at(path: &str) -> &str {
    path.rsplit("node_modules/").next().unwrap_or(path)
}

fn needs_any(release: &Value, names: &BTreeSet<&str>) -> bool {
    let mut needed =
        ["dependencies", "optionalDependencies"].into_iter().flat_map(|kind| release[kind].as_object()).flatten();
    needed.any(|(name, _)| names.contains(&**name))
}

/// A release's listing and its archive, or `None` if it is optional and for another platform.
async fn fetch(registry: &Registry, pin: &PinnedPackage) -> Result<Option<(Value, Vec<u8>)>, Error> {
    let listing = registry.listing(&pin.name).await?;
    let release = listing.as_ref().and_then(|listing| listing.versions.get(&pin.version));
    let release = release.ok_or_else(|| Error::Npm(format!("the registry has no {}@{}", pin.name, pin.version)))?;
    let fits = |key: &str, own: &str| {
        let listed: Vec<_> = release[key].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        listed.contains(&own) || listed.iter().all(|it| it.strip_prefix('!').is_some_and(|other| other != own))
    };
    let (system, processor) = (
        std::env::consts::OS.replace("macos", "darwin"),
        std::env::consts::ARCH.replace("x86_64", "x64").replace("aarch64", "arm64"),
    );
    if pin.optional && !(fits("os", &system) && fits("cpu", &processor)) {
        return Ok(None);
    }
    Ok(Some((release.clone(), registry.archive(&pin.name, release).await?)))
}

/// Writes an archive's regular files, less their top folder, and returns their names. As with npm, its links are left out.
fn unpack(archive: &[u8], folder: &Path, room: &mut u64) -> io::Result<Vec<PathBuf>> {
    let (mut archive, mut names) = (tar::Archive::new(flate2::read::GzDecoder::new(archive).take(*room)), Vec::new());
    for entry in archive.entries()? {
        let mut entry = entry?;
        let name: PathBuf = entry.path()?.components().filter(|part| *part != Component::CurDir).skip(1).collect();
        let cost = entry.size().saturating_add(FILE_COST);
        *room =
            room.checked_sub(cost).ok_or_else(|| io::Error::other(format!("the packages are over {MAX_UNPACKED}")))?;
        if !entry.header().entry_type().is_file() || name.as_os_str().is_empty() {
            continue;
        }
        if !is_plain(&name) {
            return Err(io::Error::other(format!("its file {name:?} would land outside the package")));
        }
        let (path, is_program) = (folder.join(&name), entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0));
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        io::copy(&mut entry, &mut File::create(&path)?)?;
        fs::set_permissions(path, Permissions::from_mode(if is_program { 0o755 } else { 0o644 }))?;
        names.push(name);
    }
    Ok(names)
}

fn is_plain(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// Links a package's programs into `.bin`, and returns their names. `listed` is its `bin`.
fn link_commands(node_modules: &Path, package: &str, listed: &Value) -> io::Result<Vec<String>> {
    let single = listed.as_str().map(|file| (package.rsplit('/').next().unwrap_or(package), file));
    let several = listed.as_object().into_iter().flatten().filter_map(|(name, file)| Some((&**name, file.as_str()?)));
    let mut names = Vec::new();
    for (name, file) in
        several.chain(single).filter(|(name, file)| is_name(name) && !name.contains('/') && is_plain(file.as_ref()))
    {
        let (program, link) = (node_modules.join(package).join(file), node_modules.join(".bin").join(name));
        if program.is_file() && !link.is_symlink() {
            fs::create_dir_all(node_modules.join(".bin"))?;
            fs::set_permissions(program, Permissions::from_mode(0o755))?;
            symlink(Path::new("..").join(package).join(file), link)?;
            names.push(name.to_owned());
        }
    }
    Ok(names)
}

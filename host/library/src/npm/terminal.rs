//! xterm.js, which draws the page's terminal. It is fetched from the user's registry, pinned by hash, and never run on the host.

use std::fs;

use skillcell_format::sha256;

use super::{Registry, install};
use crate::dependencies::{PackageSet, PinnedPackage};
use crate::{Error, Home, durable};

/// Each package's name, version and hash.
const PACKAGES: [(&str, &str, &str); 2] = [
    (
        "@xterm/xterm",
        "6.0.0",
        "sha512-TQwDdQGtwwDt+2cgKDLn0IRaSxYu1tSUjgKarSDkUM0ZNiSRXFpjxEsvc/Zgc5kq5omJ+V0a8/kIM2WD3sMOYg==",
    ),
    (
        "@xterm/addon-fit",
        "0.11.0",
        "sha512-jYcgT6xtVYhnhgxh3QgYDnnNMYTcf8ElbxxFzX0IZo+vabQqSPAjC3c1wJrKB5E19VwQei89QCiZZP86DCPF7g==",
    ),
];
/// The files that the page loads, each with its path among the packages.
const FILES: [(&str, &str); 3] = [
    ("xterm.js", "@xterm/xterm/lib/xterm.mjs"),
    ("xterm.css", "@xterm/xterm/css/xterm.css"),
    ("xterm-fit.js", "@xterm/addon-fit/lib/addon-fit.mjs"),
];

/// The name and the content of each of the files. The first time, they are fetched into the runtimes.
pub async fn terminal_files(home: &Home) -> Result<Vec<(&'static str, Vec<u8>)>, Error> {
    let stamp = sha256(format!("{PACKAGES:?}").as_bytes());
    let kept = |name: &str| home.runtimes.join(format!("{stamp:.16}-{name}"));
    if !FILES.iter().all(|(name, _)| kept(name).is_file()) {
        tracing::info!("fetching xterm.js for the page's terminal, once");
        let pin = |(name, version, hash): (&str, &str, &str)| PinnedPackage {
            name: name.to_owned(),
            version: version.to_owned(),
            hashes: vec![hash.to_owned()],
            path: format!("node_modules/{name}"),
            optional: false,
        };
        let work = home.scratch_folder("xterm-")?;
        install(&Registry::new(&home.user)?, &mut PACKAGES.map(pin), work.path(), &mut PackageSet::default()).await?;
        durable::create_private_folder(&home.runtimes)?;
        for (name, path) in FILES.map(|(name, path)| (name, work.path().join("node_modules").join(path))) {
            durable::replace(&kept(name), &fs::read(&path).map_err(Error::at(&path))?)?;
        }
    }
    FILES.iter().map(|(name, _)| Ok((*name, fs::read(kept(name)).map_err(Error::at(&kept(name)))?))).collect()
}

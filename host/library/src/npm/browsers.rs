//! Has Playwright use the machine's Chromium, in place of the browsers that it would download.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::Value;

use crate::{Error, durable};

/// The folder of an environment in which Playwright is told to look for browsers.
pub const BROWSERS: &str = ".browsers";

/// Chromium's own sandbox needs user namespaces, which a compartment withholds. The only certificates that it can meet
/// are the proxy's, and the host checks the real server's. By itself it would send nothing for loopback to a proxy.
const LAUNCHER: &str = "#!/bin/sh\nexec chromium --no-sandbox --ignore-certificate-errors --proxy-server=\"$HTTP_PROXY\" \
    --proxy-bypass-list=\"<-loopback>,$NO_PROXY\" \"$@\"\n";

/// Each browser of Playwright's, and the paths that its program has had there.
const PLACES: [(&str, &str); 2] = [
    ("chromium", "chrome-linux/chrome chrome-linux64/chrome chrome-linux-arm64/chrome"),
    (
        "chromium-headless-shell",
        "chrome-linux/headless_shell chrome-headless-shell-linux64/chrome-headless-shell chrome-headless-shell-linux-arm64/chrome-headless-shell",
    ),
];

/// If `playwright` is the folder of that package, puts a launcher at each path in `environment` where it looks for Chromium.
pub(crate) fn link_browsers(playwright: &Path, environment: &Path) -> Result<(), Error> {
    let listed =
        durable::read(&playwright.join("browsers.json"))?.and_then(|it| serde_json::from_slice::<Value>(&it).ok());
    for browser in listed.iter().flat_map(|listed| listed["browsers"].as_array()).flatten() {
        let revision = browser["revision"].as_str().and_then(|revision| revision.parse::<u32>().ok());
        let Some(((name, places), revision)) = PLACES.iter().find(|(name, _)| browser["name"] == *name).zip(revision)
        else {
            continue;
        };
        for place in places.split(' ') {
            let path = environment.join(BROWSERS).join(format!("{}-{revision}", name.replace('-', "_"))).join(place);
            durable::create_private_folder(path.parent().unwrap_or(environment))?;
            fs::write(&path, LAUNCHER)
                .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o755)))
                .map_err(Error::at(&path))?;
        }
    }
    Ok(())
}

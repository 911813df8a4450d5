//! The npm packages that a skill needs, from its `package.json`, its imports and its instructions.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use skillcell_format::{Language, Package, text};
use skillcell_scanner::{Mentions, Needs, Registry};

use super::Request;
use super::request::is_name;
use crate::dependencies::PinnedPackage;

/// More than this is a list of a whole project's tools.
const MAX_REQUESTS: usize = 100;

/// The built-in modules that only a native Node has.
pub const NATIVE_STANDARD_MODULES: [&str; 21] = [
    "async_hooks",
    "cluster",
    "dgram",
    "diagnostics_channel",
    "dns",
    "domain",
    "http2",
    "inspector",
    "net",
    "node:sea",
    "node:sqlite",
    "punycode",
    "repl",
    "sys",
    "test",
    "tls",
    "trace_events",
    "v8",
    "vm",
    "wasi",
    "worker_threads",
];
/// Well-known packages that need a native Node. Others are found out once they are unpacked.
const NATIVE_PACKAGES: &str =
    "@playwright/test @resvg/resvg-js better-sqlite3 canvas esbuild playwright playwright-core puppeteer sharp";
/// What is in these folders is meant for the user's project, and does not run in the skill.
const TEMPLATE_FOLDERS: [&str; 7] =
    ["assets", "example", "examples", "node_modules", "references", "template", "templates"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    dependencies: BTreeMap<String, String>,
    dev_dependencies: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Lockfile {
    #[serde(default)]
    packages: BTreeMap<String, Locked>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Locked {
    name: Option<String>,
    version: String,
    integrity: Option<String>,
}

/// What a skill needs from npm.
#[derive(Debug, Default)]
pub struct Wanted {
    /// What to resolve.
    pub requests: Vec<Request>,
    /// The versions in the skill's `package-lock.json`, which are taken wherever they fit.
    pub preferred: Vec<PinnedPackage>,
    /// What will not be resolved, and why.
    pub left_out: Vec<String>,
}

impl Wanted {
    /// `added` are the user's own, and `built_in` lists the modules of the sandbox's runtime.
    pub fn of(package: &Package, scripts: &[Needs], mentions: &Mentions, added: &[Request], built_in: &str) -> Self {
        let is_own = |path: &str| !Self::is_template(path);
        let scripts: Vec<_> =
            scripts.iter().filter(|script| script.language == Language::JavaScript && is_own(&script.path)).collect();
        let imported: BTreeSet<_> = scripts.iter().flat_map(|script| script.imports.keys()).collect();
        let is_vendored = |name: &str| package.files().any(|(path, _)| path.contains(&format!("node_modules/{name}/")));
        let (mut own, mut lines) = (Self::default(), Vec::from_iter(added.iter().cloned().map(Ok)));
        for (path, bytes) in package.files().filter(|(path, _)| is_own(path)) {
            let read = || text::decode_lossy(bytes);
            let parsed = match path.rsplit('/').next() {
                Some("package.json") => {
                    serde_json::from_str(&read()).map(|Manifest { dependencies, dev_dependencies }| {
                        let used = dependencies
                            .into_iter()
                            .chain(dev_dependencies.into_iter().filter(|(name, _)| imported.contains(name)));
                        lines.extend(used.map(|(name, range)| {
                            Request::new(&name, &range).map_err(|why| format!("in {path}, {why}"))
                        }));
                    })
                }
                Some("package-lock.json" | "npm-shrinkwrap.json") => {
                    serde_json::from_str(&read()).map(|it| own.prefer(it))
                }
                _ => Ok(()),
            };
            own.left_out.extend(parsed.err().map(|error| format!("{path} is not valid: {error}")));
        }
        let listed = mentions.packages.iter().filter(|(registry, _)| *registry == Registry::Npm);
        lines.extend(listed.map(|(_, written)| written.parse()).filter(Result::is_ok));
        // An example imports what the user's own project has, unless an install line somewhere names it too.
        let shown = mentions.imports.iter().filter(|(language, name)| {
            *language == Language::JavaScript && mentions.named_anywhere.contains(&(Registry::Npm, name.clone()))
        });
        let is_package = |name: &&String| {
            is_name(name) && !built_in.lines().chain(NATIVE_STANDARD_MODULES).chain(["bun"]).any(|it| it == *name)
        };
        lines.extend(imported.iter().copied().chain(shown.map(|it| &it.1)).filter(is_package).map(|name| name.parse()));
        for line in lines {
            match line {
                Ok(request) if own.requests.iter().any(|it| it.name == request.name) || is_vendored(&request.name) => {}
                Ok(request) => own.requests.push(request),
                Err(why) => own.left_out.push(why),
            }
        }
        let excess = own.requests.split_off(own.requests.len().min(MAX_REQUESTS));
        own.left_out
            .extend((!excess.is_empty()).then(|| format!("{} more: only {MAX_REQUESTS} are resolved", excess.len())));
        own
    }

    /// Whether the skill's file at `path` is meant for the user's project.
    pub fn is_template(path: &str) -> bool {
        path.split('/').any(|folder| TEMPLATE_FOLDERS.contains(&folder))
    }

    /// The names of the requests that are known to need a native Node.
    pub fn native(&self) -> impl Iterator<Item = &String> {
        self.requests
            .iter()
            .map(|request| &request.name)
            .filter(|name| NATIVE_PACKAGES.split(' ').any(|it| it == *name))
    }

    /// A lockfile's URLs are not followed. Only its versions and hashes count.
    fn prefer(&mut self, lockfile: Lockfile) {
        for (path, Locked { name, version, integrity }) in lockfile.packages {
            let name = name.or_else(|| Some(path.rsplit_once("node_modules/")?.1.to_owned())).unwrap_or_default();
            let hashes = integrity.into_iter().filter(|hash| hash.starts_with("sha512-")).collect();
            self.preferred.push(PinnedPackage { name, version, hashes, ..PinnedPackage::default() });
        }
    }
}

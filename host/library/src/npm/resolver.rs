//! Works out which releases a list of requests comes to, and where in `node_modules` each goes.
//!
//! A package goes to the top, unless another version is there. Then it goes inside the package that needs it.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt, stream};
use nodejs_semver::{Range, Version};
use serde_json::Value;

use super::registry::Listing;
use super::{Registry, Request, Wanted};
use crate::Error;
use crate::dependencies::{PackageSet, PinnedPackage};

pub(super) const MAX_PACKAGES: usize = 2000;
pub(super) const AT_ONCE: usize = 12;

/// Resolves against one registry.
pub struct Resolver<'a> {
    /// Where the packages come from.
    pub registry: &'a Registry,
    /// The version of the machine's Node, if it has one. A release that works with it is preferred.
    pub node: Option<&'a str>,
}

/// A request that has not been met yet.
struct Need {
    /// The path of the package that has it, or nothing for the skill itself.
    of: String,
    request: Request,
    is_optional: bool,
    /// A peer is met by whichever version is there.
    is_peer: bool,
}

impl Resolver<'_> {
    /// The packages by their paths. Each that cannot be had is noted in `set`.
    pub async fn resolve(&self, wanted: &Wanted, set: &mut PackageSet) -> Result<Vec<PinnedPackage>, Error> {
        let root = |request: &Request| Need {
            of: String::new(),
            request: request.clone(),
            is_optional: false,
            is_peer: false,
        };
        let (mut placed, mut needs) =
            (BTreeMap::<String, PinnedPackage>::new(), Vec::from_iter(wanted.requests.iter().map(root)));
        while !needs.is_empty() {
            let listings =
                stream::iter(&needs).map(|need| self.registry.listing(&need.request.source)).buffered(AT_ONCE);
            let listings: Vec<_> = listings.try_collect().await?;
            for (need, listing) in std::mem::take(&mut needs).into_iter().zip(listings) {
                let Need { of, request, is_optional, is_peer } = &need;
                let mut places =
                    std::iter::successors(Some(&**of), |path| parent(path)).map(|it| inside(it, &request.name));
                let path = match places.find(|path| placed.contains_key(path)).and_then(|path| placed.get_mut(&path)) {
                    Some(found) if *is_peer || (found.name == request.source && request.allows(&found.version)) => {
                        found.optional &= is_optional;
                        continue;
                    }
                    Some(_) => inside(of, &request.name),
                    None => inside("", &request.name),
                };
                let Some((version, release)) =
                    listing.as_deref().and_then(|it| self.choose(it, request, &wanted.preferred))
                else {
                    set.left_out.extend(
                        (!is_optional).then(|| {
                            format!("{request}: the registry has no such package or version that you may read")
                        }),
                    );
                    continue;
                };
                let locked = wanted
                    .preferred
                    .iter()
                    .find(|it| it.name == request.source && it.version == version && !it.hashes.is_empty());
                let listed =
                    release["dist"]["integrity"].as_str().filter(|hash| hash.starts_with("sha512-")).map(str::to_owned);
                let hashes = locked.map_or(Vec::from_iter(listed), |locked| locked.hashes.clone());
                needs.extend(needs_of(release, &path, *is_optional, set));
                let (name, version) = (request.source.clone(), version.to_owned());
                placed.insert(path.clone(), PinnedPackage { name, version, hashes, path, optional: *is_optional });
            }
            if placed.len() > MAX_PACKAGES || needs.len() > MAX_PACKAGES * 10 {
                return Err(Error::Npm(format!("they lead to more than {MAX_PACKAGES} packages")));
            }
        }
        Ok(placed.into_values().collect())
    }

    /// The skill's locked version, or the tagged one, or else the highest that fits.
    fn choose<'a>(
        &self,
        listing: &'a Listing,
        request: &Request,
        preferred: &[PinnedPackage],
    ) -> Option<(&'a str, &'a Value)> {
        if let Some(tagged) = listing.tags.get(&request.range).filter(|_| request.range != "latest") {
            return listing.versions.get_key_value(tagged).map(|(version, release)| (&**version, release));
        }
        let node = self.node.and_then(|version| Version::parse(version).ok());
        let latest = listing.tags.get("latest").and_then(|version| Version::parse(version).ok());
        let range =
            if matches!(&*request.range, "" | "latest") { Range::any() } else { Range::parse(&request.range).ok()? };
        let fitting = listing.versions.iter().filter_map(|(text, release)| {
            let version = Version::parse(text).ok().filter(|version| {
                range.satisfies(version) || (request.range.is_empty() && latest.as_ref() == Some(version))
            })?;
            let is_locked = preferred.iter().any(|it| it.name == request.source && it.version == *text);
            let engine = release["engines"]["node"].as_str().and_then(|range| Range::parse(range).ok());
            let works = engine.zip(node.as_ref()).is_none_or(|(engine, node)| engine.satisfies(node));
            let is_released = latest.as_ref().is_none_or(|latest| version <= *latest);
            Some(((is_locked, works, is_released, version), (&**text, release)))
        });
        fitting.max_by(|(a, _), (b, _)| a.cmp(b)).map(|(_, chosen)| chosen)
    }
}

fn needs_of(release: &Value, path: &str, is_optional: bool, set: &mut PackageSet) -> Vec<Need> {
    let is_bundled = |name: &str| {
        ["bundleDependencies", "bundledDependencies"].iter().any(|key| {
            release[key] == true || release[key].as_array().is_some_and(|names| names.iter().any(|it| it == name))
        })
    };
    let mut needs = Vec::new();
    for kind in ["dependencies", "optionalDependencies", "peerDependencies"] {
        let is_peer = kind == "peerDependencies";
        for (name, range) in release[kind].as_object().into_iter().flatten() {
            let is_optional = is_optional || !release["optionalDependencies"][name].is_null();
            match Request::new(name, range.as_str().unwrap_or_default()) {
                _ if is_bundled(name) || (is_peer && release["peerDependenciesMeta"][name]["optional"] == true) => {}
                Ok(request) => needs.push(Need { of: path.to_owned(), request, is_optional, is_peer }),
                Err(why) => set.left_out.extend((!is_optional).then(|| format!("in {path}, {why}"))),
            }
        }
    }
    needs
}

fn inside(package: &str, name: &str) -> String {
    format!("{package}{}node_modules/{name}", if package.is_empty() { "" } else { "/" })
}

/// The package whose `node_modules` holds the one at `path`. The skill itself has the empty path, and no parent.
pub(super) fn parent(path: &str) -> Option<&str> {
    path.rsplit_once("node_modules/").map(|(parent, _)| parent.trim_end_matches('/'))
}

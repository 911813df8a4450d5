//! A skill's address in a registry.

use std::fmt;
use std::str::FromStr;

use regex::Regex;
use url::{Host, Url};

use crate::Error;

const SCHEME: &str = "oci://";

/// A host and its port, then a repository's name in the grammar of the distribution specification.
const REPOSITORY: &str = r"^([a-zA-Z0-9.-]+|\[[0-9a-fA-F:]+\])(:[0-9]+)?(/[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*)+$";
const TAG: &str = r"^[a-zA-Z0-9_][a-zA-Z0-9._-]{0,127}$";

/// `[oci://]HOST[:PORT]/NAME[:TAG][@DIGEST]`. There is no default registry.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    host: String,
    name: String,
    /// A tag or a digest.
    version: String,
}

impl Reference {
    /// A tag or a digest in `HOST[:PORT]/NAME`.
    pub fn new(repository: &str, version: &str) -> Result<Self, Error> {
        let matches = |pattern, text| Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(text));
        let parts = repository.split_once('/').filter(|(host, _)| url_of(host).is_some());
        let Some((host, name)) = parts.filter(|_| matches(REPOSITORY, repository)) else {
            return Err(Error::Source(format!(
                "`{repository}` is not a repository: write a registry's host and a lower-case name, as in registry.example.com/team/notes"
            )));
        };
        if !matches(TAG, version) && !super::is_digest(version) {
            return Err(Error::Source(format!("`{version}` is not a tag, nor sha256: and 64 hexadecimal digits")));
        }
        Ok(Self { host: host.to_ascii_lowercase(), name: name.to_owned(), version: version.to_owned() })
    }

    /// Whether a source is meant as a reference. Without the scheme it needs a version, so that a mistyped path is not one.
    pub(crate) fn is_meant_by(text: &str) -> bool {
        let is_host = |host: &str| (host.contains(['.', ':']) || host == "localhost") && url_of(host).is_some();
        text.starts_with(SCHEME)
            || text.split_once('/').is_some_and(|(host, rest)| {
                !host.contains('@')
                    && !host.starts_with('.')
                    && !host.ends_with(':')
                    && is_host(host)
                    && rest.contains(':')
            })
    }

    /// `HOST[:PORT]/NAME`.
    pub fn repository(&self) -> String {
        format!("{}/{}", self.host, self.name)
    }

    /// Its tag or digest.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub(super) fn is_digest(&self) -> bool {
        super::is_digest(&self.version)
    }

    pub(super) fn is_on_loopback(&self) -> bool {
        url_of(&self.host).is_some_and(|url| match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        })
    }

    pub(super) fn for_client(&self) -> oci_client::Reference {
        let make = if self.is_digest() { oci_client::Reference::with_digest } else { oci_client::Reference::with_tag };
        make(self.host.clone(), self.name.clone(), self.version.clone())
    }
}

fn url_of(host: &str) -> Option<Url> {
    Url::parse(&format!("https://{host}")).ok()
}

impl FromStr for Reference {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.strip_prefix(SCHEME).unwrap_or(text);
        let (rest, digest) = match text.rsplit_once('@') {
            Some((rest, digest)) if !digest.contains('/') => (rest, Some(digest)),
            _ => (text, None),
        };
        // An error would show it.
        if rest.contains('@') || (digest.is_some() && !rest.contains('/')) {
            return Err(Error::Source(
                "the reference holds a user name or password; leave those to `docker login`".to_owned(),
            ));
        }
        if digest.is_some_and(|digest| !super::is_digest(digest)) {
            return Err(Error::Source("a digest, after the @, is sha256: and 64 hexadecimal digits".to_owned()));
        }
        let (repository, tag) = match rest.rsplit_once(':') {
            Some((repository, tag)) if !tag.contains('/') => (repository, tag),
            _ => (rest, "latest"),
        };
        Self::new(repository, digest.unwrap_or(tag))
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&spell(&self.repository(), &self.version))
    }
}

/// A reference as `install` takes it.
pub(crate) fn spell(repository: &str, version: &str) -> String {
    format!("{SCHEME}{repository}{}{version}", if super::is_digest(version) { '@' } else { ':' })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_reads_back_as_it_is_shown() {
        let digest = format!("sha256:{}", "a".repeat(64));
        for (written, shown) in [
            ("registry.example.com/team/notes:1.0", "oci://registry.example.com/team/notes:1.0"),
            ("oci://Registry.Example.com:5000/notes", "oci://registry.example.com:5000/notes:latest"),
            (&format!("[::1]:5000/notes:1@{digest}"), &format!("oci://[::1]:5000/notes@{digest}")),
        ] {
            assert!(Reference::is_meant_by(written), "{written}");
            let reference: Reference = written.parse().unwrap();
            assert_eq!(reference.to_string(), shown);
            assert_eq!(shown.parse::<Reference>().unwrap(), reference);
        }
    }

    #[test]
    fn paths_and_git_sources_are_not_references() {
        for text in [
            "my.skills/notes",
            "./notes:1",
            "../notes:1",
            "owner/repo#v1:notes",
            "git@example.com:team/skills.git#v1:notes",
            "https://example.com/skills.git#v2:notes",
        ] {
            assert!(!Reference::is_meant_by(text), "{text}");
        }
    }

    #[test]
    fn only_loopback_itself_counts_as_loopback() {
        for (host, expected) in [
            ("localhost:5000", true),
            ("127.0.0.2", true),
            ("[::1]:5000", true),
            ("localhost.example.com", false),
            ("127.0.0.1.example.com", false),
            ("192.0.2.1:5000", false),
        ] {
            assert_eq!(Reference::new(&format!("{host}/notes"), "1").unwrap().is_on_loopback(), expected, "{host}");
        }
    }
}

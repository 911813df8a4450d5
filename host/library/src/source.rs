//! Where skills come from, as the user writes it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillcell_format::Tree;
use url::Url;

use crate::oci::{self, Reference};
use crate::{Error, Publisher, git};

/// Where a skill came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Origin {
    /// It is part of Skillcell.
    Bundled,
    /// A folder or an archive.
    Path {
        /// Absolute.
        path: PathBuf,
    },
    /// A git repository.
    Git {
        /// It holds no password.
        url: String,
        /// The branch, tag or commit that was asked for. `None` for the default branch.
        #[serde(rename = "ref", default, skip_serializing_if = "Option::is_none")]
        reference: Option<String>,
        /// The commit, once it has been fetched.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        commit: Option<String>,
    },
    /// A repository in an OCI registry.
    Oci {
        /// `HOST[:PORT]/NAME`.
        repository: String,
        /// The tag or digest that was asked for.
        #[serde(rename = "ref")]
        reference: String,
        /// The manifest's digest, once it has been fetched.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        digest: Option<String>,
        /// The key that must have signed it. Unless the user gave one, the first fetch pins the signer's.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        publisher: Option<Publisher>,
    },
}

impl Origin {
    /// Equal for all versions from one place.
    pub fn identity(&self) -> String {
        match self {
            Self::Bundled => "bundled".to_owned(),
            Self::Path { path } => format!("path {}", path.display()),
            Self::Git { url, .. } => format!("git {}", url.trim_end_matches('/').trim_end_matches(".git")),
            // With the key, so that whoever takes over a repository inherits no store or secret.
            Self::Oci { repository, publisher, .. } => {
                format!("oci {repository} {}", publisher.as_ref().map_or("", Publisher::fingerprint))
            }
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bundled => f.write_str("bundled with Skillcell"),
            Self::Path { path } => path.display().fmt(f),
            Self::Git { url, reference, commit } => {
                f.write_str(url)?;
                reference.iter().try_for_each(|reference| write!(f, "#{reference}"))?;
                commit.iter().try_for_each(|commit| write!(f, " at {commit:.12}"))
            }
            Self::Oci { repository, reference, digest, .. } => {
                f.write_str(&oci::spell(repository, reference))?;
                digest.iter().filter(|&digest| digest != reference).try_for_each(|digest| write!(f, " at {digest:.19}"))
            }
        }
    }
}

/// A place to install from.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// The folder, archive or repository.
    pub origin: Origin,
    /// The folder within it to look in. Empty for all of it.
    pub folder: String,
}

/// A source's files, listed.
#[derive(Debug)]
pub struct Fetched {
    /// With the commit, or the digest and the key, filled in.
    pub origin: Origin,
    /// Its files.
    pub tree: Tree,
    /// The folders that hold a skill. There is at least one.
    pub folders: Vec<String>,
    /// The submodules in it, which are never fetched.
    pub submodules: Vec<String>,
}

impl Source {
    /// Reads a path, an OCI reference, `URL[#REF[:FOLDER]]`, a GitHub page's URL, or `owner/repo[/FOLDER][@REF]`.
    /// A path that exists comes first.
    pub fn parse(text: &str) -> Result<Self, Error> {
        // A folder must not be able to stand in for what a URL or a digest names.
        let may_be_path = !text.contains("://") && !text.contains("@sha256:");
        if let Some(path) = Path::new(text).canonicalize().ok().filter(|_| may_be_path) {
            let is_bare_repository = path.join("HEAD").is_file() && path.join("objects").is_dir();
            let origin = match Url::from_file_path(&path) {
                Ok(url) if is_bare_repository => Origin::Git { url: url.into(), reference: None, commit: None },
                _ => Origin::Path { path },
            };
            return Ok(Self { origin, folder: String::new() });
        }
        if Reference::is_meant_by(text) {
            let found: Reference = text.parse()?;
            let (repository, reference) = (found.repository(), found.version().to_owned());
            let origin = Origin::Oci { repository, reference, digest: None, publisher: None };
            return Ok(Self { origin, folder: String::new() });
        }
        let (location, fragment) = text.split_once('#').unwrap_or((text, ""));
        let (url, reference, folder) = git_location(location)?;
        let (own_reference, own_folder) = fragment.split_once(':').unwrap_or((fragment, ""));
        let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let source = Self { origin: Origin::Git { url, reference, commit: None }, folder };
        source.with(given(own_reference), given(own_folder))
    }

    /// The same source at another git ref or tag, or narrowed to another folder.
    pub fn with(mut self, new_reference: Option<String>, folder: Option<String>) -> Result<Self, Error> {
        match (&mut self.origin, new_reference) {
            (_, None) => {}
            (Origin::Git { reference, .. }, new) => *reference = new,
            (Origin::Oci { reference, .. }, Some(new)) => *reference = new,
            (origin, _) => {
                return Err(Error::Source(format!(
                    "{origin} is not a git URL, so it has no ref; a local repository is file://{origin}"
                )));
            }
        }
        let folder = folder.unwrap_or(self.folder);
        self.folder = folder.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/");
        Ok(self)
    }

    /// The same source, to be refused unless this key signed it.
    pub fn signed_by(mut self, key: Option<Publisher>) -> Result<Self, Error> {
        match (&mut self.origin, key) {
            (_, None) => {}
            (Origin::Oci { publisher, .. }, key) => *publisher = key,
            (origin, _) => {
                return Err(Error::Source(format!("{origin} is not in a registry, so it has no signature to check")));
            }
        }
        Ok(self)
    }

    /// Lists the source's files and finds its skills. Nothing in it is run.
    pub fn fetch(&self) -> Result<Fetched, Error> {
        let mut origin = self.origin.clone();
        let (tree, submodules) = match &mut origin {
            Origin::Bundled => {
                return Err(Error::Source("a bundled skill comes with Skillcell, and has no other source".to_owned()));
            }
            Origin::Path { path } => (Tree::open_without_build_output(path)?, Vec::new()),
            Origin::Git { url, reference, commit } => {
                let fetched = git::fetch(url, commit.as_deref().or(reference.as_deref()), &self.folder)?;
                *commit = Some(fetched.commit);
                (fetched.tree, fetched.submodules)
            }
            Origin::Oci { repository, reference, digest, publisher } => {
                let from = Reference::new(repository, digest.as_deref().unwrap_or(reference))?;
                let pulled = oci::pull(&from, publisher.as_ref())?;
                (*digest, *publisher) = (Some(pulled.digest), Some(pulled.signer));
                (pulled.tree, Vec::new())
            }
        };
        let folders = tree.skill_folders(&self.folder);
        if folders.is_empty() {
            let within = if self.folder.is_empty() { String::new() } else { format!("the folder {} of ", self.folder) };
            return Err(Error::Source(format!("there is no SKILL.md in {within}{origin}")));
        }
        Ok(Fetched { origin, tree, folders, submodules })
    }
}

/// The repository's URL, and any ref and folder that are part of the location.
fn git_location(location: &str) -> Result<(String, Option<String>, String), Error> {
    let is_name = |text: &str| {
        text.starts_with(char::is_alphanumeric) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
    };
    if location.contains("://") {
        let url =
            Url::parse(location).map_err(|error| Error::Source(format!("the source is not a valid URL: {error}")))?;
        if !git::PROTOCOLS.contains(&url.scheme()) {
            return Err(Error::Source(format!(
                "a git URL starts with one of {}, not {}",
                git::PROTOCOLS.join(", "),
                url.scheme()
            )));
        }
        // It would be stored and shown. A token can stand in the user name's place.
        if url.password().is_some() || (url.scheme() != "ssh" && !url.username().is_empty()) {
            return Err(Error::Source(
                "the URL holds a user name or password; leave those to a git credential helper".to_owned(),
            ));
        }
        let decode = |segment| percent_encoding::percent_decode_str(segment).decode_utf8_lossy().into_owned();
        let segments: Vec<String> = url.path_segments().into_iter().flatten().map(decode).collect();
        return Ok(match (url.host_str(), &segments[..]) {
            (Some("github.com"), [owner, name, view, reference, folder @ ..]) if view == "tree" || view == "blob" => {
                let folder = &folder[..folder.len().saturating_sub(usize::from(view == "blob"))];
                (github(owner, name), Some(reference.clone()), folder.join("/"))
            }
            _ => (url.into(), None, String::new()),
        });
    }
    if let Some((user, host)) = location.split_once(':').and_then(|(login, _)| login.split_once('@'))
        && is_name(user)
        && is_name(host)
    {
        return Ok((location.to_owned(), None, String::new()));
    }
    let (path, reference) =
        location.split_once('@').map_or((location, None), |(path, reference)| (path, Some(reference.to_owned())));
    let is_archive = [".zip", ".skill", ".gz", ".tgz"].iter().any(|ending| path.ends_with(ending));
    match path.splitn(3, '/').collect::<Vec<_>>()[..] {
        [owner, name, ref folder @ ..]
            if is_name(owner) && !owner.contains('.') && is_name(name) && !is_archive && !Path::new(owner).is_dir() =>
        {
            Ok((github(owner, name), reference, folder.concat()))
        }
        _ => Err(Error::Source(format!(
            "{location}: no such file or folder. A source is a folder, an archive, a git URL, owner/repo or oci://HOST/NAME"
        ))),
    }
}

fn github(owner: &str, name: &str) -> String {
    format!("https://github.com/{owner}/{}.git", name.trim_end_matches(".git"))
}

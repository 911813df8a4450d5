//! Where skills come from, as the user writes it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skillcell_format::{SkillName, Tree};
use url::Url;

use crate::dependencies::PackageRequest;
use crate::location::{Location, is_page, readings};
use crate::oci::{self, Reference};
use crate::{Error, Publisher, git, server};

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
    /// A package of npm or PyPI that is an MCP server.
    Server {
        /// The package, with the versions that were asked for.
        package: PackageRequest,
        /// What follows its program on the command line.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        arguments: Vec<String>,
    },
    /// An MCP server on another machine.
    Remote {
        /// Its endpoint.
        url: Url,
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
            Self::Server { package, .. } => format!("server {}", package.without_versions()),
            Self::Remote { url } => format!("remote {url}"),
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
            Self::Server { package, arguments } if arguments.is_empty() => package.fmt(f),
            Self::Server { package, arguments } => {
                write!(f, "{package} --")?;
                arguments.iter().try_for_each(|word| write!(f, " {}", skillcell_policy::shell_word(word)))
            }
            Self::Remote { url } => url.fmt(f),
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
    /// The folder that was looked in.
    pub under: String,
    /// The folders of the skills that it offers. There is at least one.
    pub folders: Vec<String>,
    /// The submodules in it, which are never fetched.
    pub submodules: Vec<String>,
}

impl Source {
    /// The likeliest of [`Source::readings`].
    pub fn parse(text: &str) -> Result<Self, Error> {
        Ok(Self::readings(text)?.swap_remove(0).0)
    }

    /// Reads a server's package, a path, an OCI reference, `URL[#REF[:FOLDER]]`, a forge's page, or `owner/repo[/FOLDER][@REF]`. A path that
    /// exists comes first. Only a repository can tell which reading is meant, and one of them may name a skill.
    pub fn readings(text: &str) -> Result<Vec<(Self, Option<SkillName>)>, Error> {
        if text.starts_with("npm:") || text.starts_with("pypi:") {
            let origin = Origin::Server { package: text.parse().map_err(Error::Source)?, arguments: Vec::new() };
            return Ok(vec![(Self { origin, folder: String::new() }, None)]);
        }
        // A folder must not be able to stand in for what a URL or a digest names.
        let may_be_path = !text.contains("://") && !text.contains("@sha256:");
        if let Some(path) = Path::new(text).canonicalize().ok().filter(|_| may_be_path) {
            let is_bare_repository = path.join("HEAD").is_file() && path.join("objects").is_dir();
            let origin = match Url::from_file_path(&path) {
                Ok(url) if is_bare_repository => Origin::Git { url: url.into(), reference: None, commit: None },
                _ => Origin::Path { path },
            };
            return Ok(vec![(Self { origin, folder: String::new() }, None)]);
        }
        if Reference::is_meant_by(text) {
            let found: Reference = text.parse()?;
            let (repository, reference) = (found.repository(), found.version().to_owned());
            let origin = Origin::Oci { repository, reference, digest: None, publisher: None };
            return Ok(vec![(Self { origin, folder: String::new() }, None)]);
        }
        let (location, fragment) = text.split_once('#').unwrap_or((text, ""));
        // On a page, that is a place in the text.
        let fragment = if is_page(location) { "" } else { fragment };
        let (own_reference, own_folder) = fragment.split_once(':').unwrap_or((fragment, ""));
        let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let source = |Location { url, reference, folder, skill }| {
            let source = Self { origin: Origin::Git { url, reference, commit: None }, folder };
            Ok((source.with(given(own_reference), given(own_folder))?, skill))
        };
        readings(location)?.into_iter().map(source).collect()
    }

    /// The same source at another git ref or tag, or narrowed to another folder.
    pub fn with(mut self, new_reference: Option<String>, folder: Option<String>) -> Result<Self, Error> {
        match (&mut self.origin, new_reference) {
            (_, None) => {}
            (Origin::Git { reference, .. }, new) => *reference = new,
            (Origin::Oci { reference, .. }, Some(new)) => *reference = new,
            (origin @ Origin::Server { .. }, _) => {
                return Err(Error::Source(format!(
                    "{origin} has no ref; install it again with the version after its name"
                )));
            }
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

    /// The same server, started with these arguments.
    pub fn with_arguments(mut self, given: &[String]) -> Result<Self, Error> {
        match &mut self.origin {
            Origin::Server { arguments, .. } => *arguments = given.to_vec(),
            _ if given.is_empty() => {}
            origin => return Err(Error::Source(format!("{origin} is no MCP server, so it takes nothing after `--`"))),
        }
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
            // Its files are fetched with its dependencies, and its tools are read from the running server.
            Origin::Server { package, .. } => {
                (server::tree(&server::usual_name(package.name().1), "An MCP server.", "")?, Vec::new())
            }
            Origin::Remote { url } => {
                return Err(Error::Source(format!(
                    "{url} is a remote server; add it with `skillcell connector add --mcp {url}`"
                )));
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
        let under = tree.resolve(&self.folder).unwrap_or_else(|| self.folder.clone());
        for (link, target) in tree.lost_skills(&under) {
            tracing::warn!(
                "{link:?} is left out: this link points to {target:?}, which is not in the source; install that itself"
            );
        }
        let folders = tree.offered_folders(&under);
        if folders.is_empty() {
            let within = if self.folder.is_empty() { String::new() } else { format!("the folder {} of ", self.folder) };
            return Err(Error::NoSkill(format!("{within}{origin}")));
        }
        Ok(Fetched { origin, tree, under, folders, submodules })
    }
}

//! What kind of skill a record describes. This is the only code that works that out from the stored fields.

use skillcell_format::connector::Definition;
use url::Url;

use crate::dependencies::PackageRequest;
use crate::{Origin, Record};

/// The name of the bundled skill whose one tool runs command lines.
pub const SHELL: &str = "shell";

/// Where a skill's tools come from, and so how a call of one is run.
#[derive(Clone, Copy, Debug)]
pub enum SkillKind<'a> {
    /// It has instructions and perhaps scripts, but no tools.
    Instructions,
    /// It is the bundled shell.
    Shell,
    /// Its tools are a component's.
    Component(ComponentSource<'a>),
    /// Its tools are the functions of the Python or JavaScript file at this path.
    Functions(&'a str),
    /// Its tools are the requests of a definition, which a component sends.
    Connector(&'a Definition, ComponentSource<'a>),
    /// Its tools are those of an MCP server from this package, which runs in a compartment with these arguments.
    Server(&'a PackageRequest, &'a [String]),
    /// Its tools are those of the MCP server at this URL. Its definition says only how to sign in.
    RemoteServer(&'a Url),
}

/// Where a component's bytes are.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are named for what they are")]
pub enum ComponentSource<'a> {
    /// They are the skill's own, in its package.
    Own { file: &'a str, digest: &'a str },
    /// They are the [`SharedComponent`](crate::SharedComponent) of this name.
    Shared(&'a str),
}

impl SkillKind<'_> {
    /// Whether the shell may run under the skill's grant. A skill with tools got its grant for those tools alone.
    pub fn lends_grant_to_shell(self) -> bool {
        matches!(self, Self::Instructions | Self::Shell)
    }
}

impl Record {
    /// Whether it is an MCP server on another machine.
    pub fn is_remote_server(&self) -> bool {
        matches!(self.kind(), SkillKind::RemoteServer(_))
    }

    /// What kind of skill it is.
    pub fn kind(&self) -> SkillKind<'_> {
        match &self.origin {
            Origin::Server { package, arguments } => return SkillKind::Server(package, arguments),
            Origin::Remote { url } => return SkillKind::RemoteServer(url),
            _ => {}
        }
        let file = self.manifest.component.as_deref().unwrap_or_default();
        let own = self.component_digest.as_deref().map(|digest| ComponentSource::Own { file, digest });
        match (&self.connector, &self.manifest.functions, own) {
            _ if self.is_bundled() && self.name.as_str() == SHELL => SkillKind::Shell,
            (Some(definition), ..) => {
                let shared = ComponentSource::Shared(definition.logic.as_deref().unwrap_or("connector"));
                SkillKind::Connector(definition, own.unwrap_or(shared))
            }
            (None, Some(file), _) => SkillKind::Functions(file),
            (None, None, Some(own)) => SkillKind::Component(own),
            (None, None, None) => SkillKind::Instructions,
        }
    }
}

//! The skills and connectors that are part of Skillcell. They run like any other, and only skip the install.

use skillcell_format::tree::Node;
use skillcell_format::{LimitRequest, Manifest, Package, Size, Skill, SkillName, Span, Tree, connector, sha256};
use skillcell_scanner::Verdict;

use crate::{Consent, Error, Origin, Record};

/// A skill embedded in the program.
#[derive(Clone, Copy, Debug)]
pub struct Bundled {
    /// Its name, which no installed skill may take.
    pub name: &'static str,
    /// Its `SKILL.md`.
    pub skill: &'static str,
    /// Its `skillcell.toml`.
    pub manifest: &'static str,
    /// Its tools as JSON, so that listing them runs nothing.
    pub tools: &'static str,
    /// Its component, `skill.wasm`.
    pub component: &'static [u8],
    /// The SHA-256 of the component.
    pub component_digest: &'static str,
}

impl Bundled {
    /// Its text files. The component is only named, since copying it would slow every start.
    pub(crate) fn package(&self) -> Result<Package, Error> {
        let mut tree = Tree::new(self.name);
        for (path, text) in [("SKILL.md", self.skill), ("skillcell.toml", self.manifest), ("skill.wasm", "")] {
            tree.insert(path, Node::Bytes(text.into()))?;
        }
        Ok(tree.package("")?)
    }

    /// Its record, with all that it asks for approved.
    pub(crate) fn record(&self) -> Result<Record, Error> {
        let skill = Skill::read(&self.package()?)?;
        let manifest = skill.manifest.unwrap_or_default();
        let tools = serde_json::from_str(self.tools).map_err(|it| skillcell_format::Error::file("tools.json", it))?;
        let consent = Consent { approved: manifest.permissions.clone(), ..Consent::default() };
        let bare = bundled_record(skill.name, skill.description, self.component_digest.to_owned());
        Ok(Record { component_digest: Some(bare.digest.clone()), tools, consent, manifest, ..bare })
    }
}

/// The connectors that are part of Skillcell.
#[derive(Clone, Copy, Debug, Default)]
pub struct BundledConnectors {
    /// Each one's name and TOML.
    pub definitions: &'static [(&'static str, &'static str)],
    /// The components that run definitions, and the one that does downloads and uploads.
    pub logic: &'static [SharedComponent],
}

/// A bundled component that is no skill's own.
#[derive(Clone, Copy, Debug)]
pub struct SharedComponent {
    /// The name by which a definition's `logic` chooses it.
    pub name: &'static str,
    /// Its code.
    pub component: &'static [u8],
    /// The SHA-256 of the code.
    pub digest: &'static str,
}

impl BundledConnectors {
    pub(crate) fn has(&self, name: &SkillName) -> bool {
        self.definitions.iter().any(|(own, _)| *own == name.as_str())
    }

    /// The record of the connector `service`, with no consent.
    pub(crate) fn record(&self, service: &SkillName) -> Result<Record, Error> {
        let found = self.definitions.iter().find(|(own, _)| *own == service.as_str());
        let (_, toml) = found.ok_or_else(|| Error::UnknownConnector(service.clone()))?;
        let definition = connector::read(service.as_str(), toml.as_bytes(), false)?.without_examples();
        // It may wait out a rate limit, and holds a file in several encodings at once.
        let limits = LimitRequest { timeout: Some(Span::secs(90)), memory: Some(Size::mib(512)) };
        let (manifest, tools) = (Manifest { limits, ..Manifest::default() }, connector::specs(&definition));
        let bare = bundled_record(service.clone(), definition.description.clone(), sha256(toml.as_bytes()));
        Ok(Record { manifest, tools, connector: Some(definition), ..bare })
    }
}

/// The record of something bundled that has no tools and no grant.
pub(crate) fn bundled_record(name: SkillName, description: String, digest: String) -> Record {
    Record {
        name,
        description,
        origin: Origin::Bundled,
        published_as: None,
        is_user_only: false,
        placement: Default::default(),
        folder: Default::default(),
        digest,
        verdict: Verdict::Ok,
        manifest: Default::default(),
        component_digest: Default::default(),
        tools: Default::default(),
        connector: Default::default(),
        scripts: Default::default(),
        python: Default::default(),
        dependencies: Default::default(),
        server: Default::default(),
        consent: Default::default(),
    }
}

//! Assembles a package in memory.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use skillcell_sdk::Result;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::links_part;
use crate::xml::escape;

pub const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";

/// One part's relationships.
#[derive(Default)]
pub struct Links {
    xml: String,
    count: usize,
}

impl Links {
    /// Returns the id by which the part refers to the target.
    pub fn add(&mut self, kind: &str, target: &str) -> String {
        let mode = if kind == "hyperlink" { r#" TargetMode="External""# } else { "" };
        self.count += 1;
        let (id, target) = (format!("rId{}", self.count), escape(target));
        self.xml += &format!(r#"<Relationship Id="{id}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"{mode}/>"#);
        id
    }

    pub fn to(kind: &str, target: &str) -> Self {
        let mut links = Self::default();
        links.add(kind, target);
        links
    }
}

#[derive(Default)]
pub struct Builder {
    parts: BTreeMap<String, Vec<u8>>,
    types: String,
}

impl Builder {
    /// `kind` is the middle of its content type, such as `wordprocessingml.styles`.
    pub fn part(&mut self, name: &str, kind: &str, xml: &str, links: Links) {
        self.declare(name, &format!("application/vnd.openxmlformats-officedocument.{kind}+xml"));
        self.xml(name, xml);
        self.links(name, &links);
    }

    pub fn media(&mut self, name: &str, content: Vec<u8>) {
        self.declare(name, &format!("image/{}", crate::file::extension(name)));
        self.parts.insert(name.to_owned(), content);
    }

    pub fn finish(mut self, main: &str, title: &str) -> Result<Vec<u8>> {
        let (core, title) = ("docProps/core.xml", escape(title));
        self.declare(core, "application/vnd.openxmlformats-package.core-properties+xml");
        self.xml(core, &format!(
            r#"<cp:coreProperties xmlns:cp="{PACKAGE}/metadata/core-properties" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{title}</dc:title></cp:coreProperties>"#
        ));
        let mut links = Links::to("officeDocument", main);
        links.xml += &format!(
            r#"<Relationship Id="rId2" Type="{PACKAGE}/relationships/metadata/core-properties" Target="{core}"/>"#
        );
        self.links("", &links);
        self.xml("[Content_Types].xml", &format!(
            r#"<Types xmlns="{PACKAGE}/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>{}</Types>"#,
            self.types
        ));

        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in self.parts {
            let method = if name.contains("/media/") { CompressionMethod::Stored } else { CompressionMethod::Deflated };
            archive.start_file(name, SimpleFileOptions::default().compression_method(method))?;
            archive.write_all(&content)?;
        }
        Ok(archive.finish()?.into_inner())
    }

    fn declare(&mut self, name: &str, content_type: &str) {
        self.types += &format!(r#"<Override PartName="/{name}" ContentType="{content_type}"/>"#);
    }

    fn links(&mut self, part: &str, links: &Links) {
        if links.count > 0 {
            let xml = format!(r#"<Relationships xmlns="{PACKAGE}/relationships">{}</Relationships>"#, links.xml);
            self.xml(&links_part(part), &xml);
        }
    }

    fn xml(&mut self, name: &str, xml: &str) {
        let content = format!("<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n{xml}");
        self.parts.insert(name.to_owned(), content.into_bytes());
    }
}

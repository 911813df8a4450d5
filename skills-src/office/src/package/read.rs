//! Opens a package from anywhere, within bounds.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};

use percent_encoding::percent_decode_str;
use skillcell_sdk::Result;
use zip::ZipArchive;

use super::links_part;
use crate::{at, file, xml};

const MAX_PARTS: usize = 20_000;
const MAX_UNPACKED: u64 = 512 << 20;
/// Beyond this size, a package may not grow more than `MAX_GROWTH`-fold.
const SMALL: u64 = 16 << 20;
const MAX_GROWTH: u64 = 200;

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// Each part's index and size, by its name in lower case: names match in any case.
    parts: BTreeMap<String, (usize, u64)>,
    /// The part that holds the document, the workbook or the presentation.
    pub main: String,
}

/// A relationship to another part.
pub struct Link {
    pub id: String,
    /// The last word of its type, such as `slide`.
    pub kind: String,
    pub part: String,
}

impl<'a> Package<'a> {
    /// `root` names the main part's root element. Every part is unpacked once, to prove its size and checksum.
    pub fn open(content: &'a [u8], root: &str) -> Result<Self> {
        if !content.starts_with(b"PK\x03\x04") {
            return Err(file::mistaken(content));
        }
        let mut archive = ZipArchive::new(Cursor::new(content))
            .map_err(|error| format!("its zip archive is cut short or damaged ({error})"))?;
        if archive.len() > MAX_PARTS {
            return Err(format!("it has more than {MAX_PARTS} parts, like a zip bomb").into());
        }
        let (mut parts, mut total) = (BTreeMap::new(), 0_u64);
        for index in 0..archive.len() {
            let mut entry = archive.by_index(index).map_err(|error| format!("its zip archive is damaged ({error})"))?;
            let (name, size) = (String::from_utf8_lossy(entry.name_raw()).into_owned(), entry.size());
            total = total.saturating_add(size);
            if total > (content.len() as u64 * MAX_GROWTH).clamp(SMALL, MAX_UNPACKED) {
                return Err(format!(
                    "its {} bytes unpack to {} MiB or more, like a zip bomb",
                    content.len(),
                    total >> 20
                )
                .into());
            }
            // The crate stops with an error at a part that is larger than it claims.
            io::copy(&mut entry, &mut io::sink()).map_err(|error| format!("{name} is damaged ({error})"))?;
            parts.insert(key(&name), (index, size));
        }

        let mut package = Self { archive, parts, main: String::new() };
        package.main =
            package.linked("", "officeDocument")?.ok_or("it is a zip archive with no Office document in it")?;
        let main = package.main.clone();
        match xml::name(xml::parse(&package.read(&main)?).map_err(at(&main))?.root_element()) {
            found if found == root => Ok(package),
            found => Err(format!("it holds a {found}, not a {root}").into()),
        }
    }

    /// Each part's name and size.
    pub fn parts(&self) -> Vec<(String, u64)> {
        self.parts.iter().map(|(name, (_, size))| (name.clone(), *size)).collect()
    }

    pub fn has(&self, part: &str) -> bool {
        self.parts.contains_key(&key(part))
    }

    /// An XML part's text.
    pub fn read(&mut self, part: &str) -> Result<String> {
        let (index, size) = *self.parts.get(&key(part)).ok_or_else(|| format!("its part {part} is missing"))?;
        let mut content = Vec::with_capacity(size as usize);
        self.archive.by_index(index)?.read_to_end(&mut content)?;
        let text = skillcell_text::decode(&content, skillcell_text::declared::in_xml(&content));
        Ok(text.map_err(|bad| format!("{part}: line {} {}", bad.line, bad.fault()))?)
    }

    /// A part's relationships to other parts.
    pub fn links(&mut self, part: &str) -> Result<Vec<Link>> {
        let name = links_part(part);
        if !self.has(&name) {
            return Ok(Vec::new());
        }
        let text = self.read(&name)?;
        let document = xml::parse(&text).map_err(at(&name))?;
        let link = |node: roxmltree::Node| {
            (node.attribute("TargetMode") != Some("External")).then_some(())?;
            let (id, kind) = (node.attribute("Id")?, node.attribute("Type")?.rsplit('/').next()?);
            Some(Link { id: id.to_owned(), kind: kind.to_owned(), part: resolve(part, node.attribute("Target")?) })
        };
        Ok(document.root_element().children().filter_map(link).collect())
    }

    /// The first part of a kind that `part` is related to.
    pub fn linked(&mut self, part: &str, kind: &str) -> Result<Option<String>> {
        Ok(self.links(part)?.into_iter().find(|link| link.kind == kind).map(|link| link.part))
    }
}

fn key(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().replace('\\', "/").to_lowercase()
}

fn resolve(from: &str, target: &str) -> String {
    let mut path: Vec<_> = if target.starts_with('/') { Vec::new() } else { from.split('/').collect() };
    path.pop();
    for step in target.split('/') {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            _ => path.push(step),
        }
    }
    path.join("/")
}

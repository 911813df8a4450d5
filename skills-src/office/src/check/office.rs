//! Checks docx, xlsx and pptx files: the package is whole, and its content can be read.

use skillcell_sdk::Result;

use super::formulas;
use crate::package::Package;
use crate::text::{self, xlsx::Entry};
use crate::{at, counted, xml};

/// Larger parts are sheets and documents, which their readers parse.
const MAX_PARSED: u64 = 8 << 20;

/// The kinds of part that a file cannot refer to and lack.
const NEEDED: [&str; 8] =
    ["chart", "image", "sharedStrings", "slide", "slideLayout", "slideMaster", "styles", "worksheet"];

pub fn docx(content: &[u8]) -> Result<String> {
    let text = text::docx::read(&mut open(content, "document", "wordprocessingml.document")?)?;
    Ok(format!("{} of text", counted(text.trim().chars().count(), "character")))
}

pub fn xlsx(content: &[u8]) -> Result<String> {
    open(content, "workbook", "spreadsheetml.sheet")?;
    let (mut sheets, mut cells) = (0, 0);
    text::xlsx::walk(content, &mut |entry| {
        *if matches!(entry, Entry::Sheet(_)) { &mut sheets } else { &mut cells } += 1;
        true
    })?;
    let found = [counted(sheets, "sheet"), counted(cells, "cell")].into_iter().chain(formulas::check(content)?);
    Ok(found.collect::<Vec<_>>().join(", "))
}

pub fn pptx(content: &[u8]) -> Result<String> {
    let slides = text::pptx::slides(&mut open(content, "presentation", "presentationml.presentation")?)?;
    Ok(counted(slides.len(), "slide"))
}

/// `kind` is the middle of the main part's content type.
fn open<'a>(content: &'a [u8], root: &str, kind: &str) -> Result<Package<'a>> {
    let mut package = Package::open(content, root)?;
    if !package.read("[Content_Types].xml")?.contains(&format!("{kind}.main+xml")) {
        return Err(format!("its content types declare no plain {root}; it may be a template or have macros").into());
    }
    for (part, size) in package.parts() {
        if !part.ends_with(".xml") || part.starts_with("customxml/") {
            continue;
        }
        if size <= MAX_PARSED {
            xml::parse(&package.read(&part)?).map_err(at(&part))?;
        }
        for link in package.links(&part)? {
            // Office itself leaves `NULL` as the target of a picture that was removed.
            if NEEDED.contains(&link.kind.as_str()) && !package.has(&link.part) && !link.part.ends_with("NULL") {
                return Err(format!("its part {} is missing", link.part).into());
            }
        }
    }
    Ok(package)
}

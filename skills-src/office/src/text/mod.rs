//! The `text` tool.

pub mod docx;
mod graphics;
mod numbering;
mod pdf;
pub mod pptx;
pub mod xlsx;

use std::num::NonZeroUsize;

use skillcell_sdk::{Result, tool};

use crate::file;
use crate::package::Package;

const DEFAULT_MAX_CHARS: usize = 50_000;

/// Reads the text of a docx, xlsx, pptx or PDF file, with its headings, tables and notes. It does not read scans.
#[tool]
pub fn text(
    /// The file.
    path: String,
    /// How many characters to skip, to read on in a long text.
    #[serde(default)]
    offset: usize,
    /// The most characters to return. The default is 50000.
    max_chars: Option<NonZeroUsize>,
) -> Result<String> {
    let limit = max_chars.map_or(DEFAULT_MAX_CHARS, usize::from);
    // Readers may stop at this many bytes, since they then have more characters than were asked for.
    let enough = offset.saturating_add(limit).saturating_add(1).saturating_mul(4);
    let extension = file::extension(&path);
    let read: fn(&[u8], usize) -> Result<String> = match extension.as_str() {
        "docx" => |content, _| docx::read(&mut Package::open(content, "document")?),
        "pptx" => |content, _| Ok(pptx::slides(&mut Package::open(content, "presentation")?)?.join("\n")),
        "xlsx" => |content, enough| Package::open(content, "workbook").and_then(|_| xlsx::read(content, enough)),
        "pdf" => pdf::read,
        _ => return Err(format!("{path} is not a .docx, .xlsx, .pptx or .pdf file").into()),
    };
    let text =
        read(&file::load(&path)?, enough).map_err(|error| format!("cannot read {path} as {extension}: {error}"))?;
    let mut rest = text.chars().skip(offset);
    let mut shown: String = rest.by_ref().take(limit).collect();
    if shown.is_empty() && offset > 0 {
        return Err(format!("the text of {path} has only {} characters", text.chars().count()).into());
    }
    if rest.next().is_some() {
        shown += &format!("\n[cut here; read on with offset {}]", offset + limit);
    }
    Ok(shown)
}

/// One row of a table, on one line.
fn table_row(cells: impl Iterator<Item = String>) -> String {
    let cell = |cell: String| {
        let lines: Vec<_> = cell.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        format!(" {} |", lines.join("<br>").replace('|', "\\|"))
    };
    format!("|{}\n", cells.map(cell).collect::<String>())
}

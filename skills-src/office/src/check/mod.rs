//! The `check` tool.

mod formulas;
mod html;
mod office;
mod plain;

use skillcell_sdk::{Result, tool};
use skillcell_text::declared;

use crate::image::Format;
use crate::{at, counted, file, pdf};

/// Checks that a file is not empty and opens as the format that its extension names: docx, xlsx, pptx, pdf, png,
/// jpg, jpeg, gif, webp, svg, json, csv, tsv, html or htm. Any other file only has to be non-empty. A workbook
/// fails if a formula names an unknown function or sheet, or depends on itself.
#[tool]
pub fn check(
    /// The file.
    path: String,
    /// A text file's encoding, such as `gbk`, if it is not UTF-8 and the file does not say what it is.
    encoding: Option<String>,
) -> Result<String> {
    let named = skillcell_text::from_argument(encoding.as_deref())?;
    let extension = file::extension(&path);
    // Each says in a few words what it found.
    let open: &dyn Fn(&[u8]) -> Result<String> = match extension.as_str() {
        "docx" => &office::docx,
        "xlsx" => &office::xlsx,
        "pptx" => &office::pptx,
        "pdf" => &pages,
        "png" => &|content| image(Format::Png, content),
        "jpg" | "jpeg" => &|content| image(Format::Jpeg, content),
        "gif" => &|content| image(Format::Gif, content),
        "webp" => &|content| image(Format::Webp, content),
        "svg" => &|content| plain::svg(content, named),
        "json" => &|content| plain::json(content, named),
        "csv" => &|content| plain::table(content, named, b",;\t"),
        "tsv" => &|content| plain::table(content, named, b"\t"),
        "html" | "htm" => &|content| html::check(&plain::text(content, named.or_else(|| declared::in_html(content)))?),
        _ => {
            return Ok(format!(
                "{path} has {}; its format was not checked",
                counted(file::size(&path)? as usize, "byte")
            ));
        }
    };
    match open(&file::load(&path)?) {
        Ok(found) => Ok(format!("{path} opens as {extension}: {found}")),
        Err(error) => Err(format!("{path} does not open as {extension}: {error}").into()),
    }
}

fn image(format: Format, content: &[u8]) -> Result<String> {
    format.decode(content).map(|(width, height)| format!("{width} by {height} pixels"))
}

fn pages(content: &[u8]) -> Result<String> {
    let (document, mut count) = (pdf::open(content)?, 0);
    for page in document.page_iter() {
        count += 1;
        pdf::instructions(&document, page).map_err(at(&format!("page {count}")))?;
    }
    Ok(counted(count, "page"))
}

//! The container that docx, xlsx and pptx share: a zip archive of parts, joined by relationships.

mod read;
mod write;

pub use read::Package;
pub use write::{Builder, Links, RELATIONSHIPS};

/// The name of the part that lists a part's relationships. The package's own are those of `""`.
fn links_part(part: &str) -> String {
    let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
    format!("{folder}_rels/{name}.rels")
}

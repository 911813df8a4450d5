//! The `pptx` tool.

mod bullets;
mod deck;
mod layout;
mod master;
mod outline;
mod shape;
mod table;
mod theme;

use skillcell_sdk::{Result, tool};

use crate::at;
use crate::file::{self, Written};
use crate::language::Language;
use deck::Deck;
use layout::Layout;
use outline::Slide;

/// Writes a PowerPoint presentation from an outline. Text shrinks to fit, and long lists and tables continue on
/// further slides.
#[tool]
pub fn pptx(
    /// The file to create or replace, ending in .pptx.
    path: String,
    /// Adds a title slide before the others.
    title: Option<String>,
    /// Shown under `title`.
    subtitle: Option<String>,
    /// Each has at most two of `bullets`, `right_bullets`, `table` and `image`, side by side. With none, it is a
    /// section heading.
    slides: Vec<Slide>,
) -> Result<Written> {
    if title.is_none() && subtitle.is_some() {
        return Err("`subtitle` needs a `title`".into());
    }
    let cover = title.map(|title| Slide { title, subtitle, ..Slide::default() });
    let first = cover.as_ref().or(slides.first()).ok_or("there is no `title` and `slides` is empty")?;
    let text: String = cover.iter().chain(&slides).map(Slide::text).collect();
    let (mut deck, mut warnings) = (Deck::new(Language::of(&text)), Vec::new());
    if let Some(cover) = &cover {
        cover.add_to(&mut deck, Layout::Title).map_err(at("the title slide"))?;
    }
    for (index, slide) in slides.iter().enumerate() {
        let place = format!("`slides[{index}]`");
        let bare = if index == 0 && cover.is_none() { Layout::Title } else { Layout::Section };
        let count = slide.add_to(&mut deck, bare).map_err(at(&place))?;
        if count > 1 {
            warnings.push(format!("{place} did not fit on one slide, and takes {count}"));
        }
    }
    file::save(path, "pptx", &deck.finish(&first.title)?, warnings)
}

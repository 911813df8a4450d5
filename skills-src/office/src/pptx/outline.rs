//! Turns one entry of the outline into a slide, or into several if it does not fit.

use schemars::JsonSchema;
use serde::Deserialize;
use skillcell_sdk::Result;
use skillcell_sdk::serde_json::Value;

use super::deck::Deck;
use super::layout::{Layout, Placeholder};
use super::shape::Canvas;
use super::{bullets, table};
use crate::markdown::{inline, plain};
use crate::measure::lines;
use crate::picture::Picture;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Slide {
    pub title: String,
    /// Only for a section heading.
    pub subtitle: Option<String>,
    /// Two leading spaces indent one by a level. Inline Markdown works: bold, italics, code and links.
    #[serde(default)]
    pub bullets: Vec<String>,
    /// A second column of bullets.
    #[serde(default)]
    pub right_bullets: Vec<String>,
    /// Rows of cells. The first row is the header.
    #[serde(default)]
    #[schemars(with = "Vec<Vec<String>>")]
    pub table: Vec<Vec<Value>>,
    /// The path of a PNG, JPEG or GIF.
    pub image: Option<String>,
    /// Speaker notes.
    pub notes: Option<String>,
}

/// What fills one placeholder of one slide.
enum Pane {
    Bullets(bullets::Page),
    Table(table::Page),
    Picture(Picture),
}

impl Slide {
    pub fn text(&self) -> String {
        let texts = [&self.title].into_iter().chain(&self.subtitle).chain(&self.bullets).chain(&self.right_bullets);
        let cells = self.table.iter().flatten().filter_map(Value::as_str);
        texts.chain(&self.notes).map(String::as_str).chain(cells).collect()
    }

    /// `bare` is the layout if it has only a title. Returns how many slides it took.
    pub fn add_to(&self, deck: &mut Deck, bare: Layout) -> Result<usize> {
        let given =
            [!self.bullets.is_empty(), !self.right_bullets.is_empty(), !self.table.is_empty(), self.image.is_some()];
        let layout = match given.iter().filter(|is_given| **is_given).count() {
            0 => bare,
            _ if self.subtitle.is_some() => return Err("only a slide with no content can have a `subtitle`".into()),
            1 => Layout::Content,
            2 => Layout::TwoContents,
            _ => return Err("it can have only two of `bullets`, `right_bullets`, `table` and `image`".into()),
        };
        let (title, places) = (layout.title(), layout.contents());
        let columns = self.columns(places, deck)?;
        let count = columns.iter().map(Vec::len).max().unwrap_or(1);
        for page in 0..count {
            let mut canvas = Canvas::new(deck.language);
            let suffix = if count > 1 { format!(" ({}/{count})", page + 1) } else { String::new() };
            heading(&mut canvas, title, &format!("{}{suffix}", self.title), "title")?;
            if let Some(subtitle) = &self.subtitle {
                heading(&mut canvas, &places[0], subtitle, "subtitle")?;
            }
            for (column, place) in columns.iter().zip(places) {
                // A picture stays beside all of the text that it illustrates.
                match column.get(page).or(column.first().filter(|pane| matches!(pane, Pane::Picture(_)))) {
                    Some(Pane::Bullets(bullets)) => bullets.draw(&mut canvas, place),
                    Some(Pane::Table(table)) => table.draw(&mut canvas, place),
                    Some(Pane::Picture(picture)) => canvas.picture(place, picture, &self.title),
                    None => {}
                }
            }
            deck.add(layout, canvas, self.notes.as_deref().filter(|_| page == 0));
        }
        Ok(count)
    }

    /// For each placeholder in use, what it shows on each slide.
    fn columns(&self, places: &[Placeholder], deck: &mut Deck) -> Result<Vec<Vec<Pane>>> {
        let mut columns = Vec::new();
        for list in [&self.bullets, &self.right_bullets].into_iter().filter(|list| !list.is_empty()) {
            columns.push(bullets::pages(list, &places[columns.len()])?.into_iter().map(Pane::Bullets).collect());
        }
        if !self.table.is_empty() {
            columns.push(table::pages(&self.table, &places[columns.len()])?.into_iter().map(Pane::Table).collect());
        }
        if let Some(path) = &self.image {
            columns.push(vec![Pane::Picture(deck.pictures.add(path)?)]);
        }
        Ok(columns)
    }
}

/// Sets a title or a subtitle at the largest size that fits.
fn heading(canvas: &mut Canvas, place: &Placeholder, text: &str, name: &str) -> Result<()> {
    const LEAST: u32 = 16;
    // Bold text is a little wider.
    const WEIGHT: f64 = 1.05;
    let spans = inline(text);
    let (text, (width, height)) = (plain(&spans), place.room());
    let fits =
        |size: f64| lines(&text, width / size / WEIGHT) as f64 * size * super::shape::line_height(&text) <= height;
    let size = (LEAST..=place.size).rev().step_by(2).find(|&size| fits(size.into()));
    let size = size.ok_or_else(|| format!("its {name} is too long to fit; shorten it"))?;
    let paragraph = canvas.paragraph("", &spans, (size < place.size).then_some(size));
    canvas.text(place, &paragraph);
    Ok(())
}

//! Fits a list into a placeholder: first by shrinking it, then by continuing on further slides.

use skillcell_sdk::Result;

use super::layout::{Placeholder, emu};
use super::shape::{Canvas, line_height};
use crate::markdown::{Span, inline, plain};
use crate::measure::lines;

pub const LEVELS: u32 = 5;
/// For each level, in points.
pub const INDENT: f64 = 26.0;
/// The least size of the first level, in points.
const LEAST: u32 = 18;

#[derive(Clone)]
struct Bullet {
    level: u32,
    /// Its own number, and the first of the run of numbers that it is in.
    number: Option<(u32, u32)>,
    spans: Vec<Span>,
}

pub struct Page {
    bullets: Vec<Bullet>,
    size: u32,
}

/// The size of a level's text, given that of the first level.
pub fn size_at(level: u32, size: u32) -> u32 {
    size - [0, 3, 4][level.min(2) as usize]
}

/// In points.
pub fn space_before(level: u32) -> u32 {
    if level == 0 { 10 } else { 4 }
}

pub fn pages(list: &[String], place: &Placeholder) -> Result<Vec<Page>> {
    let bullets: Vec<_> = list.iter().filter(|text| !text.trim().is_empty()).map(|text| Bullet::parse(text)).collect();
    if bullets.is_empty() {
        return Err("its bullets are all blank".into());
    }
    let (width, room) = place.room();
    let height = |bullets: &[Bullet], size| bullets.iter().map(|bullet| bullet.height(size, width)).sum::<f64>();
    if let Some(size) = (LEAST..=place.size).rev().find(|&size| height(&bullets, size) <= room) {
        return Ok(vec![Page::new(&bullets, size)]);
    }
    // Slides that are about equally full look better than a full one and a stub.
    let total = height(&bullets, LEAST);
    let target = total / (total / (room * 0.9)).ceil();
    let (mut pages, mut start, mut used) = (Vec::new(), 0, 0.0);
    for (index, bullet) in bullets.iter().enumerate() {
        let own = bullet.height(LEAST, width);
        if own > room {
            let opening: String = plain(&bullet.spans).chars().take(30).collect();
            return Err(
                format!("the bullet `{opening}…` is too long for a slide; split it, or move it to `notes`").into()
            );
        }
        if used + own > room || (used >= target && bullet.level == 0) {
            pages.push(Page::new(&bullets[start..index], LEAST));
            (start, used) = (index, 0.0);
        }
        used += own;
    }
    pages.push(Page::new(&bullets[start..], LEAST));
    Ok(pages)
}

impl Bullet {
    /// A marker that the caller typed is replaced by a real one.
    fn parse(text: &str) -> Self {
        let rest = text.trim_start();
        let spaces = text[..text.len() - rest.len()].replace('\t', "  ").chars().count() as u32;
        let (marker, after) = rest.split_once(' ').unwrap_or_default();
        let number = marker.strip_suffix('.').and_then(|digits| digits.parse().ok()).filter(|n| (1..100).contains(n));
        let rest = if number.is_some() || matches!(marker, "-" | "*" | "•") { after } else { rest };
        Self { level: (spaces / 2).min(LEVELS - 1), number: number.map(|own| (own, own)), spans: inline(rest) }
    }

    fn height(&self, size: u32, width: f64) -> f64 {
        let (size, text) = (f64::from(size_at(self.level, size)), plain(&self.spans));
        let weight = if self.spans.iter().any(|span| span.is_code) { 1.2 } else { 1.0 };
        let count = lines(&text, (width - INDENT * f64::from(self.level + 1)) / size / weight);
        count as f64 * size * line_height(&text) + f64::from(space_before(self.level))
    }
}

impl Page {
    /// Numbers count on for as long as their paragraphs name the same first number.
    fn new(bullets: &[Bullet], size: u32) -> Self {
        let mut bullets = bullets.to_vec();
        for index in 0..bullets.len() {
            let level = bullets[index].level;
            let before =
                bullets[..index].iter().rfind(|other| other.level <= level).filter(|other| other.level == level);
            if let (Some((last, first)), Some((own, _))) =
                (before.and_then(|other| other.number), bullets[index].number)
                && own == last + 1
            {
                bullets[index].number = Some((own, first));
            }
        }
        Self { bullets, size }
    }

    pub fn draw(&self, canvas: &mut Canvas, place: &Placeholder) {
        let mut paragraphs = String::new();
        for Bullet { level, number, spans } in &self.bullets {
            let properties = match number {
                None => format!(r#"<a:pPr lvl="{level}"/>"#),
                Some((_, first)) => format!(
                    r#"<a:pPr marL="{}" lvl="{level}" indent="{}"><a:buFont typeface="+mn-lt"/><a:buAutoNum type="arabicPeriod" startAt="{first}"/></a:pPr>"#,
                    emu(INDENT * f64::from(level + 1) + 6.0),
                    emu(-INDENT - 6.0)
                ),
            };
            paragraphs +=
                &canvas.paragraph(&properties, spans, (self.size < place.size).then(|| size_at(*level, self.size)));
        }
        canvas.text(place, &paragraphs);
    }
}

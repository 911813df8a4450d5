//! Joins pieces into phrases: stretches of one line that are too close together to be in two cells.

use std::ops::Range;

use super::Frame;
use super::rules::Rules;
use crate::text::pdf::drawing::Piece;

/// In ems: a gap that is narrower than any space.
pub const TOUCHING: f64 = 0.08;
/// In ems: a gap that is wider than a space between words.
pub const WIDE: f64 = 0.8;
/// In ems: the most by which justifying a line widens a space that is drawn.
const STRETCHED: f64 = 2.0;
/// In ems: a gap that is wider than the space between the thousands of a number.
const BETWEEN_FIGURES: f64 = 0.4;

pub struct Phrase {
    /// Its pieces' places in the order of drawing.
    pub pieces: Range<usize>,
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub em: f64,
    /// Whether it runs along the frame. One that does not is only a point.
    pub is_level: bool,
    /// The tagged cell that it is in.
    pub cell: Option<usize>,
}

impl Phrase {
    /// Whether it is an amount, a date or the like, with at most a short unit.
    pub fn is_figure(&self) -> bool {
        is_figure(&self.text)
    }

    /// Whether it could head a column, as words and years do.
    pub fn may_be_heading(&self) -> bool {
        !self.is_figure() || self.text.trim().parse().is_ok_and(|year: u32| (1900..2100).contains(&year))
    }

    pub fn width_in_ems(&self) -> f64 {
        (self.right - self.left) / self.em
    }
}

fn is_figure(text: &str) -> bool {
    text.contains(char::is_numeric)
        && text.chars().filter(|c| c.is_alphabetic()).count() <= 3
        && !text.trim_start().starts_with(char::is_alphabetic)
}

/// The phrases that are not blank, in the order of drawing.
pub fn join<'a>(pieces: impl Iterator<Item = (usize, &'a Piece)>, frame: Frame, rules: &Rules) -> Vec<Phrase> {
    let (mut phrases, mut before) = (Vec::<Phrase>::new(), None::<&Piece>);
    for (index, piece) in pieces.filter(|(_, piece)| piece.em > 0.0) {
        let ((left, baseline), is_level) = (frame.locate(piece.start), frame.holds(piece));
        let right = if is_level { frame.locate(piece.end).0.max(left) } else { left };
        let is_blank = piece.text.trim().is_empty();
        let continued = phrases.last_mut().zip(before).filter(|(last, before)| {
            let em = piece.em.max(last.em);
            if !is_level && !last.is_level {
                let step = (piece.start.0 - before.end.0).hypot(piece.start.1 - before.end.1);
                return last.pieces.end == index && step < BETWEEN_FIGURES * em;
            }
            // From the piece before, which may be a space, and from the last glyph that can be seen.
            let (step, gap) = ((left - frame.locate(before.end).0) / em, (left - last.right) / em);
            let words = last.text.trim_end();
            let parts_figures = words.rsplit(' ').next().is_some_and(is_figure) && is_figure(&piece.text);
            let most = match last.text.len() - words.len() {
                _ if is_blank => f64::INFINITY,
                _ if parts_figures => BETWEEN_FIGURES,
                1 if piece.object == before.object && !is_figure(&piece.text) => STRETCHED,
                _ => WIDE,
            };
            (is_level && last.is_level && last.pieces.end == index)
                && (is_blank || piece.cell == last.cell)
                && (baseline - last.baseline).abs() <= 0.5 * em
                && (-1.0..if piece.object == before.object { STRETCHED } else { TOUCHING }).contains(&step)
                && gap < most
                && (is_blank || gap < TOUCHING || !rules.divide(last.right..left, baseline - 0.3 * em))
        });
        if let Some((last, _)) = continued {
            last.pieces.end += 1;
            last.text += &piece.text;
            if is_level && !is_blank {
                last.right = last.right.max(right);
            }
            // A superscript does not decide the baseline.
            if piece.em > last.em {
                (last.em, last.baseline) = (piece.em, baseline);
            }
        } else if !is_blank {
            let (text, pieces) = (piece.text.clone(), index..index + 1);
            phrases.push(Phrase { pieces, text, left, right, baseline, em: piece.em, is_level, cell: piece.cell });
        }
        before = Some(piece);
    }
    phrases
}

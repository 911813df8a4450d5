//! Follows a page's drawing instructions far enough to know what text and lines are drawn, and where.

use std::collections::HashMap;
use std::rc::Rc;

use lopdf::content::Content;
use lopdf::{Dictionary, Document, Object, ObjectId, decode_text_string};
use skillcell_sdk::Result;

use super::drawing::{Drawing, Piece};
use super::font::{Font, Shown};
use super::structure::Structure;
use crate::pdf::{self, MAX_STREAM};

const MAX_DEPTH: usize = 12;
/// What a page's forms may unpack to in all. A form that draws others can multiply itself.
const MAX_FORM_BYTES: usize = 4 * MAX_STREAM;
/// In ems: character spacing beyond this parts the glyphs of a string, and does not just loosen them.
const SPREAD: f64 = 0.5;
const IDENTITY: Matrix = [1.0, 0.0, 0.0, 1.0, 0.0, 0.0];

type Matrix = [f64; 6];
/// By the address of each one's dictionary, since not all have an id.
pub type Fonts<'a> = HashMap<*const Dictionary, Rc<Font<'a>>>;

/// What `q` saves and `Q` restores.
#[derive(Clone)]
struct State<'a> {
    transform: Matrix,
    font: Option<Rc<Font<'a>>>,
    size: f64,
    leading: f64,
    character_spacing: f64,
    word_spacing: f64,
    stretch: f64,
}

/// A stretch of marked content that has begun.
struct Span {
    /// The text that stands for its glyphs, if it gives one.
    replacement: Option<String>,
    /// The tagged cell that it is in.
    cell: Option<usize>,
}

struct Reader<'a, 'f> {
    document: &'a Document,
    page: ObjectId,
    structure: &'f Structure,
    fonts: &'f mut Fonts<'a>,
    drawing: Drawing,
    /// How many text objects have begun.
    objects: usize,
    spans: Vec<Span>,
    form_bytes: usize,
}

pub fn read<'a>(
    document: &'a Document,
    page: ObjectId,
    structure: &Structure,
    fonts: &mut Fonts<'a>,
) -> Result<Drawing> {
    let (direct, shared) = document.get_page_resources(page)?;
    let resources: Vec<_> =
        direct.into_iter().chain(shared.iter().filter_map(|id| document.get_dictionary(*id).ok())).collect();
    let mut reader = Reader {
        document,
        page,
        structure,
        fonts,
        drawing: Drawing::default(),
        objects: 0,
        spans: Vec::new(),
        form_bytes: 0,
    };
    let state = State {
        transform: IDENTITY,
        font: None,
        size: 1.0,
        leading: 0.0,
        character_spacing: 0.0,
        word_spacing: 0.0,
        stretch: 1.0,
    };
    reader.run(&pdf::instructions(document, page)?, &resources, state, 0)?;
    Ok(reader.drawing)
}

impl<'a> Reader<'a, '_> {
    fn run(
        &mut self,
        instructions: &[u8],
        resources: &[&'a Dictionary],
        mut state: State<'a>,
        depth: usize,
    ) -> Result<()> {
        let (mut saved, mut line, mut cursor) = (Vec::new(), IDENTITY, IDENTITY);
        for operation in Content::decode_iter(instructions) {
            let operation = operation?;
            let (operator, operands) = (operation.operator.as_str(), &operation.operands[..]);
            let numbers = matrix(operands);
            match operator {
                "q" => saved.push(state.clone()),
                "Q" => state = saved.pop().unwrap_or(state),
                "cm" => state.transform = multiply(numbers, state.transform),
                "Tf" => (state.font, state.size) = (self.font(resources, operands), numbers[1]),
                "TL" => state.leading = numbers[0],
                "TD" => state.leading = -numbers[1],
                "Tc" => state.character_spacing = numbers[0],
                "Tw" => state.word_spacing = numbers[0],
                "Tz" => state.stretch = numbers[0] / 100.0,
                "\"" => (state.word_spacing, state.character_spacing) = (numbers[0], numbers[1]),
                "BMC" | "BDC" => {
                    let property = |name: &[u8]| operands.get(1)?.as_dict().ok()?.get(name).ok();
                    let id = property(b"MCID").and_then(|id| id.as_i64().ok()).filter(|_| depth == 0);
                    let cell = id.map_or(self.cell(), |id| self.structure.cell_of(self.page, id));
                    let replacement = property(b"ActualText").and_then(|text| decode_text_string(text).ok());
                    self.spans.push(Span { replacement, cell });
                }
                "EMC" => drop(self.spans.pop()),
                "Do" => self.form(resources, operands, &state, depth)?,
                "BT" => self.objects += 1,
                _ => self.drawing.trace(operator, numbers, |x, y| {
                    let [.., x, y] = moved(state.transform, x, y);
                    (x, y)
                }),
            }
            let new_line = match operator {
                "BT" => Some(IDENTITY),
                "Tm" => Some(numbers),
                "Td" | "TD" => Some(moved(line, numbers[0], numbers[1])),
                "T*" | "'" | "\"" => Some(moved(line, 0.0, -state.leading)),
                _ => None,
            };
            if let Some(start) = new_line {
                (line, cursor) = (start, start);
            }
            let pieces = match (operator, operands) {
                ("TJ", [Object::Array(pieces)]) => &pieces[..],
                ("Tj" | "'" | "\"", [.., last]) => std::slice::from_ref(last),
                _ => &[],
            };
            for piece in pieces {
                cursor = match piece {
                    Object::String(bytes, _) => self.show(bytes, &state, cursor),
                    gap => moved(cursor, -gap.as_float_f64().unwrap_or(0.0) / 1000.0 * state.size * state.stretch, 0.0),
                };
            }
        }
        Ok(())
    }

    fn cell(&self) -> Option<usize> {
        self.spans.last()?.cell
    }

    fn resource(&self, resources: &[&'a Dictionary], kind: &[u8], operands: &[Object]) -> Option<&'a Object> {
        let (document, name) = (self.document, operands.first()?.as_name().ok()?);
        resources.iter().find_map(|&all| document.get_dict_in_dict(all, kind).ok()?.get_deref(name, document).ok())
    }

    fn font(&mut self, resources: &[&'a Dictionary], operands: &[Object]) -> Option<Rc<Font<'a>>> {
        let font = self.resource(resources, b"Font", operands)?.as_dict().ok()?;
        Some(self.fonts.entry(font).or_insert_with(|| Rc::new(Font::new(self.document, font))).clone())
    }

    fn form(
        &mut self,
        resources: &[&'a Dictionary],
        operands: &[Object],
        state: &State<'a>,
        depth: usize,
    ) -> Result<()> {
        let stream = self.resource(resources, b"XObject", operands).and_then(|object| object.as_stream().ok());
        let Some(form) =
            stream.filter(|form| matches!(form.dict.get(b"Subtype").and_then(Object::as_name), Ok(b"Form")))
        else {
            return Ok(());
        };
        let instructions = form.get_plain_content_with_limit(MAX_STREAM)?;
        self.form_bytes += instructions.len().max(256);
        if depth >= MAX_DEPTH || self.form_bytes > MAX_FORM_BYTES {
            return Err("its forms draw one another too deeply or too often".into());
        }
        let own = self.document.get_dict_in_dict(&form.dict, b"Resources").ok();
        let resources: Vec<_> = own.into_iter().chain(resources.iter().copied()).collect();
        let placement = form.dict.get(b"Matrix").and_then(Object::as_array).map_or(IDENTITY, |numbers| matrix(numbers));
        let state = State { transform: multiply(placement, state.transform), ..state.clone() };
        self.run(&instructions, &resources, state, depth + 1)
    }

    /// Returns the cursor after the text.
    fn show(&mut self, bytes: &[u8], state: &State, cursor: Matrix) -> Matrix {
        let Some(font) = state.font.as_ref().filter(|_| !bytes.is_empty()) else {
            return cursor;
        };
        // One string can reach over several cells, with spaces or wide character spacing between them.
        let is_spread = state.character_spacing > SPREAD * state.size.abs();
        let is_replaced = self.spans.iter().any(|span| span.replacement.is_some());
        let parts = if is_replaced { vec![font.show(bytes)] } else { font.show_parts(bytes, is_spread) };
        parts.into_iter().fold(cursor, |cursor, shown| self.place(shown, state, cursor, is_spread))
    }

    fn place(&mut self, shown: Shown, state: &State, cursor: Matrix, is_spread: bool) -> Matrix {
        let text = self.spans.iter_mut().find_map(|span| span.replacement.as_mut()).map_or(shown.text, std::mem::take);
        let spacing = shown.glyphs as f64 * state.character_spacing + shown.spaces as f64 * state.word_spacing;
        let after = moved(cursor, (shown.width * state.size + spacing) * state.stretch, 0.0);
        let end = if is_spread { moved(after, -state.character_spacing * state.stretch, 0.0) } else { after };
        let ([a, b, c, d, x, y], [.., end_x, end_y]) =
            (multiply(cursor, state.transform), multiply(end, state.transform));
        let length = a.hypot(b) * state.size.signum();
        let (direction, em) = ((a / length, b / length), c.hypot(d) * state.size.abs());
        let piece =
            Piece { text, start: (x, y), end: (end_x, end_y), direction, em, object: self.objects, cell: self.cell() };
        self.drawing.pieces.push(piece);
        after
    }
}

/// Up to six operands as numbers; anything else counts as zero.
fn matrix(operands: &[Object]) -> Matrix {
    std::array::from_fn(|index| operands.get(index).and_then(|number| number.as_float_f64().ok()).unwrap_or(0.0))
}

fn moved(matrix: Matrix, x: f64, y: f64) -> Matrix {
    multiply([1.0, 0.0, 0.0, 1.0, x, y], matrix)
}

fn multiply([a, b, c, d, e, f]: Matrix, [g, h, i, j, k, l]: Matrix) -> Matrix {
    [a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, e * g + f * i + k, e * h + f * j + l]
}

//! Turns a font's codes into characters and widths.

use std::collections::BTreeMap;

use encoding_rs::{BIG5, EUC_JP, EUC_KR, GB18030, SHIFT_JIS};
use lopdf::{Dictionary, Document, Encoding, Object};

use super::standard;
use crate::pdf::MAX_STREAM;

pub struct Font<'a> {
    codes: Codes<'a>,
    /// Whether a code takes two bytes.
    is_composite: bool,
    /// The last code and the width, in ems, of each range, by its first code.
    widths: BTreeMap<u32, (u32, f64)>,
    /// `None` if the font gives no widths, and they follow from the characters.
    default_width: Option<f64>,
    standard_widths: Option<&'static standard::Widths>,
}

enum Codes<'a> {
    Mapped(Encoding<'a>),
    /// One of the predefined East Asian maps that are older than Unicode.
    Legacy(&'static encoding_rs::Encoding),
    Unknown,
}

pub struct Shown {
    pub text: String,
    /// In ems.
    pub width: f64,
    pub glyphs: usize,
    /// How many of the glyphs take word spacing.
    pub spaces: usize,
}

impl<'a> Font<'a> {
    pub fn new(document: &'a Document, font: &'a Dictionary) -> Self {
        let get = |dictionary: &'a Dictionary, key: &[u8]| dictionary.get_deref(key, document).ok();
        let resolve = |object: &'a Object| document.dereference(object).map_or(object, |(_, object)| object);
        let number = |object: &'a Object| resolve(object).as_float_f64().ok();
        let array = |dictionary, key| {
            get(dictionary, key).and_then(|array| array.as_array().ok()).map_or(&[][..], Vec::as_slice)
        };

        let descendant = array(font, b"DescendantFonts").first().and_then(|object| resolve(object).as_dict().ok());
        let map = get(font, b"Encoding").and_then(|name| str::from_utf8(name.as_name().ok()?).ok()).unwrap_or_default();
        let codes = match (legacy(map), font.get_font_encoding_with_limit(document, MAX_STREAM)) {
            (_, Ok(encoding @ Encoding::UnicodeMapEncoding(_))) => Codes::Mapped(encoding),
            (Some(encoding), _) => Codes::Legacy(encoding),
            // For any other composite font lopdf assumes a Latin encoding, and gives nonsense.
            (_, Ok(encoding)) if descendant.is_none() || map.starts_with("Uni") => Codes::Mapped(encoding),
            _ => Codes::Unknown,
        };

        let scale = array(font, b"FontMatrix").first().and_then(number).unwrap_or(0.001);
        let run = |first: f64, list: &'a [Object]| {
            let codes = (first as u32..=u32::MAX).zip(list);
            codes.map(move |(code, width)| (code, (code, number(width).unwrap_or(0.0) * scale)))
        };
        let mut widths = BTreeMap::new();
        let default_width = if let Some(descendant) = descendant {
            let mut entries = array(descendant, b"W").iter();
            while let (Some(first), Some(next)) = (entries.next().and_then(number), entries.next()) {
                if let Ok(list) = resolve(next).as_array() {
                    widths.extend(run(first, list));
                } else if let (Some(last), Some(width)) = (number(next), entries.next().and_then(number)) {
                    widths.insert(first as u32, (last as u32, width * scale));
                }
            }
            // These widths are by glyph number, which is the code only under the identity map.
            map.starts_with("Identity").then(|| get(descendant, b"DW").and_then(number).unwrap_or(1000.0) * scale)
        } else {
            widths.extend(run(get(font, b"FirstChar").and_then(number).unwrap_or(0.0), array(font, b"Widths")));
            (!widths.is_empty()).then_some(0.0)
        };
        let standard_widths =
            get(font, b"BaseFont").and_then(|name| standard::widths(str::from_utf8(name.as_name().ok()?).ok()?));
        Self { codes, is_composite: descendant.is_some(), widths, default_width, standard_widths }
    }

    /// Each word and each run of spaces on its own, or with `by_glyph` each glyph.
    pub fn show_parts(&self, bytes: &[u8], by_glyph: bool) -> Vec<Shown> {
        let (whole, size) = (self.show(bytes), if self.is_composite { 2 } else { 1 });
        let can_part = !matches!(self.codes, Codes::Legacy(_)) && !whole.text.contains(|c| c > '\u{ffff}');
        if !can_part || whole.glyphs == 1 || !(by_glyph || whole.text.contains(' ')) {
            return vec![whole];
        }
        // A ligature is one glyph and several characters.
        let spaces: Vec<_> = match whole.text.chars().count() == whole.glyphs {
            true => whole.text.chars().map(|character| character == ' ').collect(),
            false => bytes.chunks(size).map(|code| self.show(code).text == " ").collect(),
        };
        let mut rest = bytes;
        let part = |run: &[bool]| {
            let (part, later) = rest.split_at(rest.len().min(run.len() * size));
            rest = later;
            self.show(part)
        };
        spaces.chunk_by(|a, b| a == b && !by_glyph).map(part).collect()
    }

    pub fn show(&self, bytes: &[u8]) -> Shown {
        let codes = bytes.chunks(if self.is_composite { 2 } else { 1 });
        let glyphs = codes.len();
        let text = match &self.codes {
            Codes::Mapped(encoding) => encoding.bytes_to_string(bytes).ok(),
            Codes::Legacy(encoding) => Some(encoding.decode_without_bom_handling(bytes).0.into_owned()),
            Codes::Unknown => None,
        };
        let text = text.unwrap_or_else(|| "\u{fffd}".repeat(glyphs));
        let width = self.default_width.map_or_else(
            || standard::measure(&text, self.standard_widths),
            |default| {
                let width = |code: &[u8]| {
                    let code = code.iter().fold(0, |code, &byte| code << 8 | u32::from(byte));
                    let range = self.widths.range(..=code).next_back().filter(|(_, (last, _))| code <= *last);
                    range.map_or(default, |(_, (_, width))| *width)
                };
                codes.map(width).sum()
            },
        );
        let spaces = bytes.iter().filter(|&&byte| byte == b' ' && !self.is_composite).count();
        Shown { text, width, glyphs, spaces }
    }
}

fn legacy(map: &str) -> Option<&'static encoding_rs::Encoding> {
    match map {
        _ if map.starts_with("GB") && (map.contains("EUC") || map.starts_with("GBK2K")) => Some(GB18030),
        _ if map.contains("B5") => Some(BIG5),
        _ if map.contains("RKSJ") => Some(SHIFT_JIS),
        _ if map.starts_with("KSC") && (map.contains("EUC") || map.contains("UHC")) => Some(EUC_KR),
        "EUC-H" | "EUC-V" => Some(EUC_JP),
        _ => None,
    }
}

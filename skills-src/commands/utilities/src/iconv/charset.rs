//! The character sets that `iconv` knows. encoding_rs follows browsers, for which ISO-8859-1 and ASCII mean
//! Windows-1252 and no byte is unassigned, so its tables are corrected here.

use std::collections::HashMap;

use encoding_rs::Encoding;
use program::Failure;

#[derive(Clone)]
pub enum Charset {
    Utf8,
    /// UTF-16 or UTF-32, by the size of a unit. `has_mark` means that the text may begin with a byte-order mark.
    Wide {
        unit: usize,
        is_big_endian: bool,
        has_mark: bool,
    },
    /// The characters of the bytes from 0x80 on, and the reverse.
    SingleByte(Vec<Option<char>>, HashMap<char, u8>),
    DoubleByte(&'static Encoding),
}

/// What a text begins with, and how many bytes that takes.
pub enum Decoded {
    Letter(char, usize),
    Mark(usize),
    Invalid(usize),
    Incomplete,
}

impl Charset {
    /// Takes a name in upper case, which may have suffixes such as `//IGNORE`.
    pub fn find(name: &str) -> Result<Self, Failure> {
        let name = name.split('/').next().unwrap_or_default();
        let plain = name.replace(['-', '_'], "").replace("WINDOWS", "CP");
        let wide = |unit| Self::Wide { unit, is_big_endian: plain.ends_with("BE"), has_mark: !plain.ends_with('E') };
        let by_label = |label: &str| Encoding::for_label(label.as_bytes()).ok_or_else(|| unknown(name));
        let letter = |encoding: &'static Encoding, byte: u8| decode_one(encoding, &[byte]);
        Ok(match plain.as_str() {
            "" | "UTF8" => Self::Utf8,
            "UTF16" | "UTF16LE" | "UTF16BE" => wide(2),
            "UTF32" | "UTF32LE" | "UTF32BE" => wide(4),
            "ASCII" | "USASCII" | "ANSIX3.41968" => Self::single_byte(|_| None),
            "ISO88591" | "LATIN1" | "L1" => Self::single_byte(|byte| Some(byte.into())),
            "CP932" | "CP31J" => Self::DoubleByte(encoding_rs::SHIFT_JIS),
            "CP936" | "GBK" => Self::DoubleByte(encoding_rs::GBK),
            "CP949" | "UHC" => Self::DoubleByte(encoding_rs::EUC_KR),
            // Windows-1255 and Windows-1258 are left out, because iconv joins their accents to the letters.
            "CP1250" | "CP1251" | "CP1252" | "CP1253" | "CP1254" | "CP1256" | "CP1257" | "CP866" | "KOI8R" => {
                let encoding = by_label(&plain.replace("KOI8R", "KOI8-R"))?;
                Self::single_byte(|byte| letter(encoding, byte).filter(|letter| !letter.is_control()))
            }
            _ if plain.starts_with("ISO8859") || plain.starts_with("LATIN") => {
                let encoding = by_label(&plain.replace("LATIN9", "L9").replace("ISO885916", "ISO-8859-16"))?;
                Self::single_byte(|byte| if byte < 0xa0 { Some(byte.into()) } else { letter(encoding, byte) })
            }
            _ => return Err(unknown(name)),
        })
    }

    fn single_byte(letter: impl Fn(u8) -> Option<char>) -> Self {
        let bytes = (0x80..=0xff).filter_map(|byte| Some((letter(byte)?, byte))).collect();
        Self::SingleByte((0x80..=0xff).map(letter).collect(), bytes)
    }

    pub fn has_mark(&self) -> bool {
        matches!(self, Self::Wide { has_mark: true, .. })
    }

    /// Reads the start of a text that is not empty.
    pub fn decode(&mut self, text: &[u8]) -> Decoded {
        let found =
            |letter: Option<char>, length| letter.map_or(Decoded::Invalid(1), |letter| Decoded::Letter(letter, length));
        match self {
            Self::Wide { unit, is_big_endian, has_mark } => decode_wide(text, *unit, is_big_endian, has_mark),
            _ if text[0].is_ascii() => Decoded::Letter(text[0].into(), 1),
            Self::Utf8 => match str::from_utf8(&text[..text.len().min(text[0].leading_ones() as usize)]) {
                Ok(letter) => found(letter.chars().next(), letter.len()),
                Err(error) => error.error_len().map_or(Decoded::Incomplete, Decoded::Invalid),
            },
            Self::SingleByte(letters, _) => found(letters[usize::from(text[0] - 0x80)], 1),
            Self::DoubleByte(encoding) => match (decode_one(encoding, &text[..1]), text.get(..2)) {
                (Some(letter), _) => found(Some(letter).filter(|letter| !letter.is_control()), 1),
                (None, Some(pair)) => found(decode_one(encoding, pair), 2),
                (None, None) => Decoded::Incomplete,
            },
        }
    }

    /// Appends a character, and returns whether the set has it.
    pub fn encode(&self, letter: char, output: &mut Vec<u8>) -> bool {
        let before = output.len();
        match self {
            Self::Wide { unit: 2, is_big_endian, .. } => {
                let bytes = |unit: &u16| if *is_big_endian { unit.to_be_bytes() } else { unit.to_le_bytes() };
                output.extend(letter.encode_utf16(&mut [0; 2]).iter().flat_map(bytes));
            }
            Self::Wide { is_big_endian: true, .. } => output.extend(u32::from(letter).to_be_bytes()),
            Self::Wide { .. } => output.extend(u32::from(letter).to_le_bytes()),
            _ if letter.is_ascii() => output.push(letter as u8),
            Self::Utf8 => output.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
            Self::SingleByte(_, bytes) => output.extend(bytes.get(&letter)),
            Self::DoubleByte(encoding) => {
                if let (bytes, _, false) = encoding.encode(letter.encode_utf8(&mut [0; 4])) {
                    output.extend(&*bytes);
                }
            }
        }
        output.len() > before
    }
}

fn unknown(name: &str) -> Failure {
    Failure::new(1, format!("the character set {name} is unknown, or not available in the sandbox"))
}

fn decode_one(encoding: &'static Encoding, bytes: &[u8]) -> Option<char> {
    encoding.decode_without_bom_handling_and_without_replacement(bytes)?.chars().next()
}

fn decode_wide(text: &[u8], size: usize, is_big_endian: &mut bool, has_mark: &mut bool) -> Decoded {
    let unit = |index: usize, is_big_endian: bool| {
        let (bytes, join) =
            (text.get(index * size..(index + 1) * size)?.iter(), |unit, byte: &u8| unit << 8 | u32::from(*byte));
        Some(if is_big_endian { bytes.fold(0, join) } else { bytes.rev().fold(0, join) })
    };
    let Some(first) = unit(0, *is_big_endian) else { return Decoded::Incomplete };
    if std::mem::take(has_mark)
        && let Some(order) = [false, true].into_iter().find(|&order| unit(0, order) == Some(0xfeff))
    {
        *is_big_endian = order;
        return Decoded::Mark(size);
    }
    let (code, length) = match (size, first, unit(1, *is_big_endian)) {
        (2, 0xd800..0xdc00, None) => return Decoded::Incomplete,
        (2, 0xd800..0xdc00, Some(second @ 0xdc00..0xe000)) => {
            (0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00), 4)
        }
        _ => (first, size),
    };
    char::from_u32(code).map_or(Decoded::Invalid(size), |letter| Decoded::Letter(letter, length))
}

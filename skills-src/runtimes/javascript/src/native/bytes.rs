//! Encodings, digests and compression.

use std::io::Read;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use boa_engine::{JsResult, JsString, JsValue};
use encoding_rs::Encoding;
use flate2::{Compression, read};
use sha2::Digest;

use super::Function;
use super::call::{Call, failure, string};

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("encode", encode),
    ("decode", decode),
    ("encodingName", encoding_name),
    ("decodeText", decode_text),
    ("find", find),
    ("compare", compare),
    ("digest", digest),
    ("crc32", crc32),
    ("convert", convert),
];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

fn encode(call: &mut Call) -> JsResult<JsValue> {
    let text = call.value(0).to_string(call.context)?;
    let bytes = match call.text(1)?.as_str() {
        "latin1" | "ascii" => text.iter().map(|unit| unit as u8).collect(),
        "utf16le" => text.iter().flat_map(u16::to_le_bytes).collect(),
        "base64" | "base64url" => from_base64(&text.to_std_string_lossy()),
        "hex" => from_hex(&text.to_std_string_lossy()),
        _ => text.to_std_string_lossy().into_bytes(),
    };
    call.new_buffer(&bytes)
}

/// Like Node, takes both alphabets, skips what is in neither, and stops at padding.
fn from_base64(text: &str) -> Vec<u8> {
    let digits = text.bytes().take_while(|&byte| byte != b'=').filter_map(|byte| match byte {
        b'-' | b'+' => Some(b'+'),
        b'_' | b'/' => Some(b'/'),
        _ => byte.is_ascii_alphanumeric().then_some(byte),
    });
    let mut digits: Vec<u8> = digits.collect();
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    BASE64.decode(digits).unwrap_or_default()
}

/// Like Node, stops at the first pair that is not hexadecimal.
fn from_hex(text: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    text.as_bytes().chunks_exact(2).map_while(|pair| Some((digit(pair[0])? * 16 + digit(pair[1])?) as u8)).collect()
}

fn decode(call: &mut Call) -> JsResult<JsValue> {
    let bytes = call.bytes(0)?;
    let units = |units: Vec<u16>| JsString::from(&units[..]).into();
    Ok(match call.text(1)?.as_str() {
        "latin1" => units(bytes.into_iter().map(u16::from).collect()),
        "ascii" => units(bytes.into_iter().map(|byte| u16::from(byte & 0x7f)).collect()),
        "utf16le" => units(bytes.chunks_exact(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).collect()),
        "base64" => string(&BASE64.encode(bytes)),
        "base64url" => string(&base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(bytes)),
        "hex" => string(&bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
        _ => string(&String::from_utf8_lossy(&bytes)),
    })
}

fn encoding_name(call: &mut Call) -> JsResult<JsValue> {
    let encoding = Encoding::for_label_no_replacement(&call.bytes(0)?);
    Ok(encoding.map(|encoding| string(&encoding.name().to_lowercase())).unwrap_or_default())
}

fn decode_text(call: &mut Call) -> JsResult<JsValue> {
    let bytes = call.bytes(0)?;
    let encoding = Encoding::for_label(&call.bytes(1)?).ok_or_else(|| failure("unknown encoding"))?;
    let (text, is_malformed) = encoding.decode_without_bom_handling(&bytes);
    Ok(call.new_array([string(&text), is_malformed.into()]))
}

fn find(call: &mut Call) -> JsResult<JsValue> {
    let (bytes, wanted) = (call.bytes(0)?, call.bytes(1)?);
    let mut starts = 0..(bytes.len() + 1).saturating_sub(wanted.len());
    let matches = |start: &usize| bytes[*start..].starts_with(&wanted);
    let found = if call.value(2).to_boolean() { starts.rfind(matches) } else { starts.find(matches) };
    Ok(found.map_or(JsValue::from(-1), JsValue::from))
}

fn compare(call: &mut Call) -> JsResult<JsValue> {
    Ok((call.bytes(0)?.cmp(&call.bytes(1)?) as i32).into())
}

fn digest(call: &mut Call) -> JsResult<JsValue> {
    let bytes = call.bytes(1)?;
    match call.text(0)?.as_str() {
        "md5" => call.new_buffer(&md5::Md5::digest(bytes)),
        "sha1" => call.new_buffer(&sha1::Sha1::digest(bytes)),
        "sha224" => call.new_buffer(&sha2::Sha224::digest(bytes)),
        "sha256" => call.new_buffer(&sha2::Sha256::digest(bytes)),
        "sha384" => call.new_buffer(&sha2::Sha384::digest(bytes)),
        "sha512" => call.new_buffer(&sha2::Sha512::digest(bytes)),
        other => Err(failure(format!("{other} is not available in the sandbox"))),
    }
}

fn crc32(call: &mut Call) -> JsResult<JsValue> {
    let mut hasher = crc32fast::Hasher::new_with_initial(call.number(1).unwrap_or(0.0) as u32);
    hasher.update(&call.bytes(0)?);
    Ok(hasher.finalize().into())
}

fn convert(call: &mut Call) -> JsResult<JsValue> {
    let input = call.bytes(1)?;
    let (input, mut output) = (&input[..], Vec::new());
    let level = call.number(2).filter(|level| (0.0..=9.0).contains(level));
    let level = level.map(|level| Compression::new(level as u32)).unwrap_or_default();
    let outcome = match call.text(0)?.as_str() {
        "gzip" => read::GzEncoder::new(input, level).read_to_end(&mut output),
        "gunzip" => read::MultiGzDecoder::new(input).read_to_end(&mut output),
        "deflate" => read::ZlibEncoder::new(input, level).read_to_end(&mut output),
        "inflate" => read::ZlibDecoder::new(input).read_to_end(&mut output),
        "deflateRaw" => read::DeflateEncoder::new(input, level).read_to_end(&mut output),
        "inflateRaw" => read::DeflateDecoder::new(input).read_to_end(&mut output),
        other => return Err(failure(format!("{other} is not available in the sandbox"))),
    };
    outcome.map_err(failure)?;
    call.new_buffer(&output)
}

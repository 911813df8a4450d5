//! Decodes raster images, to learn that they are whole and how large they are.

use std::io::Cursor;

use skillcell_sdk::Result;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::file;

const MAX_PIXELS: u64 = 128_000_000;

/// Width and height, in pixels.
pub type Size = (u32, u32);

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Png,
    Jpeg,
    Gif,
    Webp,
}

impl Format {
    pub fn of(content: &[u8]) -> Option<Self> {
        match content {
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Png),
            [0xff, 0xd8, 0xff, ..] => Some(Self::Jpeg),
            [b'G', b'I', b'F', b'8', ..] => Some(Self::Gif),
            _ => file::is_webp(content).then_some(Self::Webp),
        }
    }

    pub fn decode(self, content: &[u8]) -> Result<Size> {
        if Self::of(content) != Some(self) {
            return Err(file::mistaken(content));
        }
        let decoded = match self {
            Self::Png => png(content),
            Self::Jpeg => jpeg(content),
            Self::Gif => gif(content),
            Self::Webp => webp(content),
        };
        decoded.map_err(|error| format!("it cannot be decoded: {}", error.to_string().trim()).into())
    }
}

fn bounded((width, height): Size) -> Result<Size> {
    match u64::from(width) * u64::from(height) {
        1..=MAX_PIXELS => Ok((width, height)),
        _ => Err(format!("it is {width} by {height}, and 1 to {MAX_PIXELS} pixels are allowed").into()),
    }
}

fn png(content: &[u8]) -> Result<Size> {
    let mut reader = png::Decoder::new(Cursor::new(content)).read_info()?;
    let size = bounded(reader.info().size())?;
    while reader.next_row()?.is_some() {}
    reader.finish()?;
    Ok(size)
}

fn jpeg(content: &[u8]) -> Result<Size> {
    let options = DecoderOptions::default().set_max_width(65535).set_max_height(65535);
    // Viewers forgive stray bytes among the headers. Only the strict mode notices missing pixels.
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(content), options.set_strict_mode(false));
    decoder.decode_headers()?;
    let info = decoder.info().ok_or("it has no frame")?;
    let size = bounded((info.width.into(), info.height.into()))?;
    decoder.set_options(options.set_strict_mode(true));
    decoder.decode()?;
    Ok(size)
}

fn gif(content: &[u8]) -> Result<Size> {
    let mut decoder = gif::DecodeOptions::new().read_info(content)?;
    let size = bounded((decoder.width().into(), decoder.height().into()))?;
    decoder.read_next_frame()?.ok_or("it has no frame")?;
    while decoder.read_next_frame()?.is_some() {}
    Ok(size)
}

fn webp(content: &[u8]) -> Result<Size> {
    let declared = u32::from_le_bytes(content[4..8].try_into()?);
    if declared as usize > content.len() - 8 {
        return Err("unexpected end of file".into());
    }
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(content))?;
    let size = bounded(decoder.dimensions())?;
    decoder.read_image(&mut vec![0; decoder.output_buffer_size().ok_or("it is too large")?])?;
    Ok(size)
}

//! Images on their way to a model: scaled and bounded, and only the latest ones.

use std::collections::HashMap;
use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Limits, Rgb, RgbImage};

use crate::{Log, StoreError};

/// In pixels. Providers scale a larger image down themselves, or refuse it.
const MAX_SIDE: u32 = 1568;
/// A PNG above this is sent as a JPEG.
const MAX_PNG_BYTES: usize = 700 << 10;
const MAX_DECODED_BYTES: u64 = 256 << 20;
/// The most images in a request. Mistral takes no more.
const MAX_IN_VIEW: u64 = 8;
/// Old images leave in groups of this many, since each departure voids the provider's cache. It is also the most
/// in one result.
const LEAVING_TOGETHER: u64 = 4;

/// An image that a tool returned.
#[derive(Clone, Debug)]
pub struct Image {
    /// A file's content.
    pub data: Vec<u8>,
}

impl Image {
    /// One that has been prepared is a JPEG otherwise.
    pub fn is_png(&self) -> bool {
        self.data.starts_with(b"\x89PNG")
    }

    /// The image upright, small enough and encoded anew, so that only its pixels are sent.
    fn prepared(&self) -> ImageResult<Self> {
        let mut decoder = ImageReader::new(Cursor::new(&self.data)).with_guessed_format()?.into_decoder()?;
        let mut limits = Limits::default();
        limits.max_alloc = Some(MAX_DECODED_BYTES);
        limits.reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        if image.width().max(image.height()) > MAX_SIDE {
            image = image.resize(MAX_SIDE, MAX_SIDE, FilterType::Triangle);
        }
        image.apply_orientation(orientation);
        let (image, mut data) = (on_white(&image), Vec::new());
        image.write_to(&mut Cursor::new(&mut data), ImageFormat::Png)?;
        if data.len() > MAX_PNG_BYTES {
            data.clear();
            JpegEncoder::new_with_quality(&mut data, 80).encode_image(&image)?;
        }
        Ok(Self { data })
    }
}

/// Black text on a clear ground would be lost where a provider makes the ground black.
fn on_white(image: &DynamicImage) -> RgbImage {
    let image = image.to_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u16::from);
        Rgb([red, green, blue].map(|colour| (255 - (255 - colour) * alpha / 255) as u8))
    })
}

/// The images of one result that can be sent, and a line for the model on each of the others.
pub(crate) async fn prepare(images: Vec<Image>) -> (Vec<Image>, String) {
    let (mut ready, mut notes) = (Vec::new(), String::new());
    if images.len() as u64 > LEAVING_TOGETHER {
        notes = format!("\n[Only the first {LEAVING_TOGETHER} of {} images are shown.]", images.len());
    }
    for image in images.into_iter().take(LEAVING_TOGETHER as usize) {
        match tokio::task::spawn_blocking(move || image.prepared()).await {
            Ok(Ok(image)) => ready.push(image),
            Ok(Err(error)) => notes += &format!("\n[An image cannot be shown: {error}]"),
            Err(_) => notes += "\n[An image cannot be shown: it is damaged.]",
        }
    }
    (ready, notes)
}

/// The images of a conversation by call, with `None` for each that is no longer sent.
pub(crate) fn in_view(log: &Log) -> Result<HashMap<String, Vec<Option<Image>>>, StoreError> {
    let calls = log.conversation(|own| own.images.clone());
    let all: Vec<_> = calls.iter().flat_map(|(call, count)| (0..*count).map(move |index| (call, index))).collect();
    let gone = (all.len() as u64).saturating_sub(MAX_IN_VIEW).next_multiple_of(LEAVING_TOGETHER);
    let mut images = HashMap::<_, Vec<_>>::new();
    for ((call, index), place) in all.into_iter().zip(0..) {
        let image = if place < gone { None } else { log.store().image(log.id(), call, index)? };
        images.entry(call.clone()).or_default().push(image);
    }
    Ok(images)
}

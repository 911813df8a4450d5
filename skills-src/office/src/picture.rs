//! Puts local images into a document or a presentation.

use std::collections::HashMap;

use skillcell_sdk::Result;

use crate::image::{Format, Size};
use crate::package::Builder;
use crate::{at, file};

/// DrawingML counts in English Metric Units.
pub const EMU_PER_POINT: f64 = 12700.0;

#[derive(Clone)]
pub struct Picture {
    /// From the package's main folder, such as `media/image1.png`.
    pub target: String,
    size: Size,
}

impl Picture {
    /// Its width and height in points: within a box, and at most `zoom` times its size on a screen.
    pub fn within(&self, width: f64, height: f64, zoom: f64) -> (f64, f64) {
        let (own_width, own_height) = (f64::from(self.size.0) * 0.75, f64::from(self.size.1) * 0.75);
        let scale = zoom.min(width / own_width).min(height / own_height);
        (own_width * scale, own_height * scale)
    }
}

/// Stores each image once, however often it is shown.
#[derive(Default)]
pub struct Pictures(HashMap<String, (Picture, Vec<u8>)>);

impl Pictures {
    pub fn add(&mut self, path: &str) -> Result<Picture> {
        if let Some((picture, _)) = self.0.get(path) {
            return Ok(picture.clone());
        }
        let content = file::load(path).map_err(|error| format!("the image {error}"))?;
        let (format, extension) = match Format::of(&content) {
            Some(format @ Format::Png) => (format, "png"),
            Some(format @ Format::Jpeg) => (format, "jpeg"),
            Some(format @ Format::Gif) => (format, "gif"),
            _ => return Err(format!("the image {path} must be PNG, JPEG or GIF; {}", file::mistaken(&content)).into()),
        };
        let size = format.decode(&content).map_err(at(&format!("the image {path}")))?;
        let picture = Picture { target: format!("media/image{}.{extension}", self.0.len() + 1), size };
        self.0.insert(path.to_owned(), (picture.clone(), content));
        Ok(picture)
    }

    pub fn store(self, package: &mut Builder, folder: &str) {
        for (picture, content) in self.0.into_values() {
            package.media(&format!("{folder}/{}", picture.target), content);
        }
    }
}

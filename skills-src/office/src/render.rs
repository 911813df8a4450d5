//! The `render` tool.

use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use hayro::hayro_interpret::font::FontQuery;
use hayro::hayro_interpret::{InterpreterSettings, InterpreterWarning};
use hayro::hayro_syntax::Pdf;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use skillcell_sdk::{Blob, Captioned, Result, tool};

use crate::{at, file, pdf};

/// The longer side of the picture, in pixels. Print of ordinary size can be read at that.
const SIDE: f32 = 1500.0;

/// Shows one page of a PDF as a picture, so that its layout, or a scan, can be looked at.
#[tool]
pub fn render(
    /// The PDF.
    path: String,
    /// The page, counted from 1. The default is the first.
    page: Option<NonZeroUsize>,
) -> Result<Captioned> {
    let (content, number) = (file::load(&path)?, page.map_or(1, usize::from));
    // The renderer's own errors do not say what is wrong with a file.
    pdf::open(&content).map_err(at(&path))?;
    let document = Pdf::new(content).map_err(|error| format!("{path} cannot be drawn: {error:?}"))?;
    let count = document.pages().len();
    let page = document.pages().get(number - 1).ok_or_else(|| format!("the last page of {path} is {count}"))?;

    let (width, height) = page.render_dimensions();
    let scale = SIDE / width.max(height);
    let flaw = Arc::new(OnceLock::new());
    let canvas = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };
    let picture = hayro::render(page, &RenderCache::new(), &noting(&flaw), &RenderSettings::default(), &canvas);
    let flaw = flaw.get().map(|flaw| format!("; the picture is not exact, since {flaw}")).unwrap_or_default();
    Ok(Captioned {
        caption: format!("page {number} of {count}{flaw}"),
        blob: Blob { media_type: "image/png".to_owned(), data: picture.into_png()? },
    })
}

/// Settings under which the first thing that cannot be drawn is noted in `flaw`.
fn noting(flaw: &Arc<OnceLock<&'static str>>) -> InterpreterSettings {
    let usual = InterpreterSettings::default();
    let (find_font, font_flaw, other_flaw) = (usual.font_resolver.clone(), flaw.clone(), flaw.clone());
    InterpreterSettings {
        font_resolver: Arc::new(move |query| {
            if matches!(query, FontQuery::Fallback(_)) {
                font_flaw.get_or_init(|| "the file lacks one of its fonts, and the stand-in has only Latin letters");
            }
            find_font(query)
        }),
        warning_sink: Arc::new(move |warning| {
            other_flaw.get_or_init(|| match warning {
                InterpreterWarning::UnsupportedFont => "a font could not be read",
                InterpreterWarning::ImageDecodeFailure => "an image could not be read",
                _ => "a part of the page could not be drawn",
            });
        }),
        ..usual
    }
}

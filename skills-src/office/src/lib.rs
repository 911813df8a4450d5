//! The bundled `office` skill.

mod calculation;
mod check;
mod docx;
mod file;
mod image;
mod language;
mod markdown;
mod measure;
mod package;
mod pdf;
mod picture;
mod pptx;
mod render;
mod text;
mod xlsx;
mod xml;

skillcell_sdk::export!(docx::docx, xlsx::xlsx, pptx::pptx, text::text, render::render, check::check);

/// For `map_err`: an error with the file, sheet or slide that it concerns.
fn at<E: std::fmt::Display>(place: &str) -> impl Fn(E) -> String {
    move |error| format!("{place}: {error}")
}

/// Such as "1 page" or "2 pages".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

//! The page's files, which `build.rs` lists.

use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use schemars::SchemaGenerator;
use serde_json::{Value, json};

use super::Problem;
use super::openapi::Output;

/// Each one's name, media type and content.
const FILES: &[(&str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

pub(super) struct PageFile(&'static str, &'static [u8]);

pub(super) async fn index() -> Result<PageFile, Problem> {
    file(Path("index.html".to_owned())).await
}

pub(super) async fn file(Path(name): Path<String>) -> Result<PageFile, Problem> {
    let found =
        FILES.iter().find(|(own, ..)| *own == name).map(|(_, media_type, content)| PageFile(media_type, content));
    found.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "the page has no such file"))
}

impl IntoResponse for PageFile {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, self.0)], self.1).into_response()
    }
}

impl Output for PageFile {
    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({"200": {"description": "The file."}})
    }
}

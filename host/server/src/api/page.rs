//! The page's files, which `build.rs` lists, and those of xterm.js.

use std::borrow::Cow;

use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use schemars::SchemaGenerator;
use serde_json::{Value, json};

use super::openapi::Output;
use super::{Problem, Shared};

/// Each one's name, media type and content.
const FILES: &[(&str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

pub(super) struct PageFile(&'static str, Cow<'static, [u8]>);

pub(super) async fn index(api: Shared) -> Result<PageFile, Problem> {
    file(api, Path("index.html".to_owned())).await
}

pub(super) async fn file(State(api): Shared, Path(name): Path<String>) -> Result<PageFile, Problem> {
    let own = FILES
        .iter()
        .find(|(own, ..)| *own == name)
        .map(|&(_, media_type, content)| PageFile(media_type, content.into()));
    let media_type = if name.ends_with(".css") { "text/css" } else { "text/javascript" };
    let fetched = || {
        api.terminals
            .files
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, content)| PageFile(media_type, content.clone().into()))
    };
    own.or_else(fetched).ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "the page has no such file"))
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

//! The page's files, which `build.rs` lists, and those of xterm.js.

use std::borrow::Cow;
use std::sync::Arc;

use axum::Extension;
use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use schemars::SchemaGenerator;
use serde_json::{Value, json};

use super::openapi::Output;
use super::{Problem, Site};

/// Each one's name, media type and content.
const FILES: &[(&str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));
/// The attribute in `index.html` that tells the page which kind of server it is on.
const MACHINE: &str = r#"data-server="machine""#;

pub(super) struct PageFile(&'static str, Cow<'static, [u8]>);

pub(super) async fn index(Extension(site): Extension<Arc<Site>>) -> Result<PageFile, Problem> {
    let PageFile(media_type, content) = find(&site, "index.html")?;
    let kind = if site.is_hub { r#"data-server="hub""# } else { MACHINE };
    Ok(PageFile(media_type, String::from_utf8_lossy(&content).replace(MACHINE, kind).into_bytes().into()))
}

pub(super) async fn file(Extension(site): Extension<Arc<Site>>, Path(name): Path<String>) -> Result<PageFile, Problem> {
    find(&site, &name)
}

fn find(site: &Site, name: &str) -> Result<PageFile, Problem> {
    let own = FILES
        .iter()
        .find(|(own, ..)| *own == name)
        .map(|&(_, media_type, content)| PageFile(media_type, content.into()));
    let media_type = if name.ends_with(".css") { "text/css" } else { "text/javascript" };
    let fetched = || {
        site.terminal_files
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

//! The routes that show a document or an image. The bundled skills read it, in the sandbox.

use std::path::{Path as FilePath, PathBuf};

use axum::Json;
use axum::extract::{Path, Query, State};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillcell_broker::{CallRequest, Content, SessionOptions};

use super::files::contents_of;
use super::{Api, Problem, Shared, blocking};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Previewed {
    /// The session in whose workspace the file is.
    session: String,
    path: PathBuf,
    /// Of a PDF, counted from 1.
    page: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Page {
    /// Of a PDF, counted from 1.
    page: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OfCall {
    call: String,
    /// Counted from 0.
    index: u64,
}

/// What a file looks like, as far as that can be shown.
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Preview {
    /// A document's text, or for a PDF which page this is, as in `page 2 of 5`.
    text: String,
    /// A PNG, JPEG, GIF or WebP image, in Base64.
    image: Option<String>,
}

pub(super) async fn of_file(State(api): Shared, Query(file): Query<Previewed>) -> Result<Json<Preview>, Problem> {
    api.preview(&api.session(&file.session)?.workspace, &file.path, file.page).await.map(Json)
}

pub(super) async fn of_approval(
    State(api): Shared,
    Path(id): Path<String>,
    Query(Page { page }): Query<Page>,
) -> Result<Json<Preview>, Problem> {
    let (folder, name) = blocking(|| {
        let (approval, draft) = (api.approval(&id)?, api.sessions.inbox.draft(&id)?);
        // Its own name could be one that a gate hides.
        let ending =
            approval.waiting.effect.paths().first().and_then(|path| path.extension()).unwrap_or_default().to_owned();
        let name = FilePath::new("draft").with_extension(ending);
        let folder =
            tempfile::tempdir().and_then(|folder| std::fs::write(folder.path().join(&name), draft).map(|()| folder));
        Ok((folder.map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error))?, name))
    })?;
    api.preview(folder.path(), &name, page).await.map(Json)
}

pub(super) async fn of_result(
    State(api): Shared,
    Path(id): Path<String>,
    Query(OfCall { call, index }): Query<OfCall>,
) -> Result<Json<Preview>, Problem> {
    let session = api.session(&id)?;
    let image = blocking(|| Ok(api.store.image(&session.id, &call, index)?))?;
    let image = image.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "that call returned no such image"))?;
    Ok(Json(Preview { image: Some(STANDARD.encode(image.data)), ..Preview::default() }))
}

impl Api {
    async fn preview(&self, workspace: &FilePath, path: &FilePath, page: Option<u32>) -> Result<Preview, Problem> {
        let (skill, tool, arguments) = match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "pdf" => ("office", "render", json!({"path": path, "page": page})),
            "docx" | "xlsx" | "pptx" => ("office", "text", json!({"path": path})),
            "png" | "jpg" | "jpeg" | "gif" | "webp" => ("files", "view", json!({"path": path})),
            _ => ("files", "read", json!({"path": path})),
        };
        let broker = &self.sessions.setup.broker;
        let session = broker.session(workspace, SessionOptions::default())?;
        let request = CallRequest::new(skill.parse().map_err(skillcell_broker::Error::from)?, tool, arguments);
        let _turn = self.downloads.acquire().await;
        let report = broker.call(&session, &request, std::future::pending()).await?;
        let mut preview = Preview::default();
        for content in contents_of(report, &path.to_string_lossy(), StatusCode::UNPROCESSABLE_ENTITY)? {
            match content {
                Content::Text(text) => preview.text = text,
                Content::Blob { data, .. } => preview.image = Some(STANDARD.encode(data)),
                Content::Json(read) => {
                    let read: Value = serde_json::from_str(&read).unwrap_or_default();
                    preview.text = read["content"].as_str().unwrap_or("This kind of file has no preview.").to_owned();
                    if read["truncated"] == true || !read["next_offset"].is_null() {
                        preview.text += "\n[cut here]";
                    }
                }
            }
        }
        Ok(preview)
    }
}

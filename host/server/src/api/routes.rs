//! Every route, and who may use it.

use std::sync::{Arc, LazyLock};

use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::{Json, Router};
use http::{Method, StatusCode};
use serde_json::Value;

use super::guard::{self, Access, MAX_USUAL_BODY};
use super::openapi::Table;
use super::{
    Api, Problem, access, approvals, files, markdown, page, preview, records, sessions, stream, terminals, undo, work,
};

const OPEN: Access = Access { needs_token: false, body_bytes: 4 << 10 };
const DEVICE: Access = Access { needs_token: true, body_bytes: MAX_USUAL_BODY };
const UPLOAD: Access = Access { needs_token: true, body_bytes: 16_000_000 };
const SIGNED: Access = Access { needs_token: false, body_bytes: MAX_USUAL_BODY };

#[rustfmt::skip]
pub(super) fn table() -> Table {
    let [get, post, put, delete] = [|| Method::GET, || Method::POST, || Method::PUT, || Method::DELETE];
    Table::new()
        .add(get(), "/", OPEN, "The page.", page::index)
        .add(get(), "/page/{file}", OPEN, "One of the page's files.", page::file)
        .add(get(), "/healthz", OPEN, "Says that the server is up.", access::health)
        .add(get(), "/openapi.json", OPEN, "This document.", document)
        .add(post(), "/v1/pair", OPEN, "Trades a pairing code for a token.", access::pair)
        .add(get(), "/v1/server", DEVICE, "Describes the server.", access::about)
        .add(get(), "/v1/devices", DEVICE, "Lists the paired devices.", access::devices)
        .add(delete(), "/v1/devices/{id}", DEVICE, "Revokes a device, and ends its streams.", access::revoke)
        .add(get(), "/v1/sessions", DEVICE, "Lists the sessions, the latest to be active first.", sessions::list)
        .add(post(), "/v1/sessions", DEVICE, "Starts a task in a new session.", sessions::start)
        .add(get(), "/v1/sessions/{id}", DEVICE, "Describes a session.", sessions::get)
        .add(get(), "/v1/sessions/{id}/events", DEVICE, "Streams a session's events.", stream::events)
        .add(post(), "/v1/sessions/{id}/messages", DEVICE, "Steers the running task, or starts the next.", sessions::say)
        .add(post(), "/v1/sessions/{id}/stop", DEVICE, "Stops the running task.", sessions::stop)
        .add(post(), "/v1/sessions/{id}/settings", DEVICE, "Sets one of the settings that the session's agent offers.", sessions::choose)
        .add(get(), "/v1/sessions/{id}/undo", DEVICE, "Lists what an undo of the session cannot take back.", undo::preview)
        .add(post(), "/v1/sessions/{id}/undo", DEVICE, "Takes back a session's changes to files, and lists what stays.", undo::undo)
        .add(get(), "/v1/sessions/{id}/trace", DEVICE, "Lists a session's tasks, steps and calls.", sessions::trace)
        .add(get(), "/v1/sessions/{id}/image", DEVICE, "Gives an image that a call returned.", preview::of_result)
        .add(get(), "/v1/approvals", DEVICE, "Lists the approvals that wait, the oldest first.", approvals::list)
        .add(get(), "/v1/approvals/{id}", DEVICE, "Shows all of an approval.", approvals::get)
        .add(post(), "/v1/approvals/{id}", DEVICE, "Answers an approval. A second answer gets 409.", approvals::answer)
        .add(get(), "/v1/approvals/{id}/preview", DEVICE, "Shows the document or image that an approval would write.", preview::of_approval)
        .add(get(), "/v1/preview", DEVICE, "Shows a document, an image or a text.", preview::of_file)
        .add(post(), "/v1/markdown", DEVICE, "Parses texts as Markdown.", markdown::parse)
        .add(get(), "/v1/folder", DEVICE, "Lists a folder.", files::browse)
        .add(get(), "/v1/file", DEVICE, "Downloads a file.", files::download)
        .add(put(), "/v1/file", UPLOAD, "Uploads a file.", files::upload)
        .add(get(), "/v1/terminals", DEVICE, "Lists the open terminals.", terminals::list)
        .add(post(), "/v1/terminals", DEVICE, "Opens a terminal, with a confined shell.", terminals::open)
        .add(delete(), "/v1/terminals/{id}", DEVICE, "Closes a terminal.", terminals::close)
        .add(get(), "/v1/terminals/{id}/output", DEVICE, "Streams what a terminal prints, after its scrollback.", terminals::output)
        .add(post(), "/v1/terminals/{id}/input", DEVICE, "Types into a terminal.", terminals::type_in)
        .add(post(), "/v1/terminals/{id}/size", DEVICE, "Sets a terminal's size.", terminals::resize)
        .add(get(), "/v1/skills", DEVICE, "Lists the skills, with their verdicts and grants.", records::skills)
        .add(get(), "/v1/audit", DEVICE, "Lists the audit log's entries, and checks its chain.", records::audit)
        .add(get(), "/v1/tickets", DEVICE, "Lists the tickets, the newest first.", work::tickets)
        .add(post(), "/v1/tickets/{id}/stop", DEVICE, "Stops a ticket for good.", work::stop)
        .add(get(), "/v1/events", DEVICE, "Lists the sources' events with what became of each, the newest first.", work::events)
        .add(get(), "/v1/schedules", DEVICE, "Lists the schedules.", work::schedules)
        .add(post(), "/v1/schedules", DEVICE, "Adds a schedule.", work::add_schedule)
        .add(delete(), "/v1/schedules/{id}", DEVICE, "Removes a schedule.", work::remove_schedule)
        .add(post(), "/hooks/{source}", SIGNED, "Takes an event that is signed in X-Hub-Signature-256.", work::hook)
}

async fn document() -> Json<&'static Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(super::document);
    Json(&DOCUMENT)
}

pub(super) fn router(api: Arc<Api>) -> Router {
    table()
        .router(&api)
        .fallback(async || Problem::new(StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them"))
        // `guard::admit` holds each body to its own route's limit.
        .layer(DefaultBodyLimit::disable())
        .layer(from_fn_with_state(api.clone(), guard::screen))
        .with_state(api)
}

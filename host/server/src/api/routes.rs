//! Every route, and who may use it.

use std::sync::{Arc, LazyLock};

use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::{Json, Router};
use http::{Method, StatusCode};
use serde_json::Value;
use skillcell_relay::Role;

use super::guard::{self, Access, MAX_USUAL_BODY, Needs};
use super::hub::{self, HubApi};
use super::site::{self, Site};
use super::table::Table;
use super::{
    Api, Problem, access, approvals, files, markdown, page, preview, records, sessions, stream, terminals, undo, work,
};

pub(super) const MAX_UPLOAD: usize = 16_000_000;

const OPEN: Access = Access { needs: Needs::Nothing, body_bytes: 4 << 10 };
const SIGNED: Access = Access { needs: Needs::Signature, body_bytes: MAX_USUAL_BODY };
const DEVICE: Access = Access { needs: Needs::Device, body_bytes: MAX_USUAL_BODY };
const MACHINE: Access = Access { needs: Needs::Machine, body_bytes: 0 };
// On a machine's own port, each paired device has every role.
const WATCH: Access = Access { needs: Needs::Role(Role::Watch), body_bytes: MAX_USUAL_BODY };
const APPROVE: Access = Access { needs: Needs::Role(Role::Approve), body_bytes: MAX_USUAL_BODY };
const OWN: Access = Access { needs: Needs::Role(Role::Own), body_bytes: MAX_USUAL_BODY };
const UPLOAD: Access = Access { needs: Needs::Role(Role::Own), body_bytes: MAX_UPLOAD };

#[rustfmt::skip]
pub(super) fn table() -> Table {
    let [get, post, put, delete] = [|| Method::GET, || Method::POST, || Method::PUT, || Method::DELETE];
    Table::new()
        .add(get(), "/", OPEN, "The page.", page::index).at_hub(page::index)
        .add(get(), "/page/{file}", OPEN, "One of the page's files.", page::file).at_hub(page::file)
        .add(get(), "/healthz", OPEN, "Says that the server is up.", access::health).at_hub(access::health)
        .add(get(), "/openapi.json", OPEN, "This document.", document).at_hub(document)
        .add(post(), "/v1/pair", OPEN, "Trades a pairing code for a token.", access::pair).at_hub(hub::people::pair)
        .add(get(), "/v1/server", WATCH, "Describes the server.", access::about)
        .add(get(), "/v1/devices", DEVICE, "Lists the paired devices.", access::devices).at_hub(hub::people::devices)
        .add(delete(), "/v1/devices/{id}", DEVICE, "Revokes a device, and ends its streams.", access::revoke).at_hub(hub::people::revoke)
        .add(get(), "/v1/sessions", WATCH, "Lists the sessions, the latest to be active first.", sessions::list).at_hub(hub::timelines::list)
        .add(post(), "/v1/sessions", OWN, "Starts a task in a new session.", sessions::start)
        .add(get(), "/v1/sessions/{id}", WATCH, "Describes a session.", sessions::get).at_hub(hub::timelines::get)
        .add(get(), "/v1/sessions/{id}/events", WATCH, "Streams a session's events.", stream::events).at_hub(hub::timelines::events)
        .add(post(), "/v1/sessions/{id}/messages", OWN, "Steers the running task, or starts the next.", sessions::say)
        .add(post(), "/v1/sessions/{id}/stop", APPROVE, "Stops the running task.", sessions::stop)
        .add(post(), "/v1/sessions/{id}/settings", OWN, "Sets one of the settings that the session's agent offers.", sessions::choose)
        .add(get(), "/v1/sessions/{id}/undo", OWN, "Lists what an undo of the session cannot take back.", undo::preview)
        .add(post(), "/v1/sessions/{id}/undo", OWN, "Takes back a session's changes to files, and lists what stays.", undo::undo)
        .add(get(), "/v1/sessions/{id}/trace", WATCH, "Lists a session's tasks, steps and calls.", sessions::trace)
        .add(get(), "/v1/sessions/{id}/image", WATCH, "Gives an image that a call returned.", preview::of_result)
        .add(get(), "/v1/approvals", WATCH, "Lists the approvals that wait, the oldest first.", approvals::list)
        .add(get(), "/v1/approvals/{id}", WATCH, "Shows all of an approval.", approvals::get)
        .add(post(), "/v1/approvals/{id}", APPROVE, "Answers an approval. A second answer gets 409.", approvals::answer)
        .add(get(), "/v1/approvals/{id}/preview", WATCH, "Shows the document or image that an approval would write.", preview::of_approval)
        .add(get(), "/v1/preview", OWN, "Shows a document, an image or a text.", preview::of_file)
        .add(post(), "/v1/markdown", WATCH, "Parses texts as Markdown.", markdown::parse).at_hub(markdown::parse)
        .add(get(), "/v1/folder", OWN, "Lists a folder.", files::browse)
        .add(get(), "/v1/file", OWN, "Downloads a file.", files::download)
        .add(put(), "/v1/file", UPLOAD, "Uploads a file.", files::upload)
        .add(get(), "/v1/terminals", OWN, "Lists the open terminals.", terminals::list)
        .add(post(), "/v1/terminals", OWN, "Opens a terminal, with a confined shell.", terminals::open)
        .add(delete(), "/v1/terminals/{id}", OWN, "Closes a terminal.", terminals::close)
        .add(get(), "/v1/terminals/{id}/output", OWN, "Streams what a terminal prints, after its scrollback.", terminals::output)
        .add(post(), "/v1/terminals/{id}/input", OWN, "Types into a terminal.", terminals::type_in)
        .add(post(), "/v1/terminals/{id}/size", OWN, "Sets a terminal's size.", terminals::resize)
        .add(get(), "/v1/skills", WATCH, "Lists the skills, with their verdicts and grants.", records::skills)
        .add(get(), "/v1/audit", OWN, "Lists the audit log's entries, and checks its chain.", records::audit)
        .add(get(), "/v1/tickets", WATCH, "Lists the tickets, the newest first.", work::tickets)
        .add(post(), "/v1/tickets/{id}/stop", APPROVE, "Stops a ticket for good.", work::stop)
        .add(get(), "/v1/events", WATCH, "Lists the sources' events with what became of each, the newest first.", work::events)
        .add(get(), "/v1/schedules", WATCH, "Lists the schedules.", work::schedules)
        .add(post(), "/v1/schedules", OWN, "Adds a schedule.", work::add_schedule)
        .add(delete(), "/v1/schedules/{id}", OWN, "Removes a schedule.", work::remove_schedule)
        .add(post(), "/hooks/{source}", SIGNED, "Takes an event that is signed in X-Hub-Signature-256.", work::hook)
        .hub(get(), "/readyz", OPEN, "Says whether this instance should be sent requests.", hub::running::ready)
        .hub(get(), "/metrics", OPEN, "This instance's metrics, for Prometheus.", hub::running::metrics)
        .hub(get(), "/hub", OPEN, "Describes the hub.", hub::running::about)
        .hub(post(), "/hub/sign-in", OPEN, "Begins a sign-in with OpenID Connect.", hub::people::begin_sign_in)
        .hub(post(), "/hub/sign-in/finish", OPEN, "Trades the provider's code for a token.", hub::people::finish_sign_in)
        .hub(get(), "/hub/me", DEVICE, "Says who asks.", hub::people::me)
        .hub(post(), "/hub/codes", DEVICE, "Makes a code with which a machine enrols as the asker's.", hub::machines::new_code)
        .hub(post(), "/hub/enrol", OPEN, "Trades such a code for a machine's token.", hub::machines::enrol)
        .hub(get(), "/hub/link", MACHINE, "Becomes the WebSocket over which a machine is reached.", hub::machines::link)
        .hub(get(), "/hub/machines", DEVICE, "Lists the asker's machines, and those that are shared with them.", hub::machines::list)
        .hub(delete(), "/hub/machines/{id}", OWN, "Removes a machine, with its token and its history.", hub::machines::remove)
        .hub(delete(), "/hub/machines/{id}/history", OWN, "Deletes the hub's copies of a machine's sessions.", hub::machines::delete_history)
        .hub(get(), "/hub/machines/{id}/shares", OWN, "Lists whom a machine is shared with.", hub::machines::shares)
        .hub(post(), "/hub/machines/{id}/shares", OWN, "Shares a machine with a person, or ends that.", hub::machines::share)
        .hub(get(), "/hub/pools", DEVICE, "Lists the pools that the asker owns or is a member of.", hub::pools::list)
        .hub(delete(), "/hub/pools/{id}", DEVICE, "Deletes a pool of the asker's, with its tickets and its sessions.", hub::pools::remove)
        .hub(post(), "/hub/pools/{id}/members", DEVICE, "Lets a person's machines join a pool of the asker's, or ends that.", hub::pools::set_member)
        .hub(post(), "/pools/{id}/hooks/{source}", SIGNED, "Passes a signed event to one of a pool's machines.", hub::pools::hook)
}

async fn document() -> Json<&'static Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(super::document);
    Json(&DOCUMENT)
}

/// The router of a machine's own port.
pub(super) fn direct(api: &Arc<Api>, site: Arc<Site>) -> Router {
    let router = table()
        .machine_router(|access, route| route.route_layer(from_fn_with_state((api.clone(), access), guard::admit)));
    on_site(finished(router).with_state(api.clone()), site)
}

/// The router of what comes through a machine's hub.
pub(super) fn relayed(api: &Arc<Api>) -> Router {
    let guard = |access, route: axum::routing::MethodRouter<_>| {
        route.route_layer(from_fn_with_state((api.clone(), access), guard::admit_relayed))
    };
    finished(table().machine_router(guard)).with_state(api.clone())
}

/// The router of a hub.
pub(super) fn of_hub(api: &Arc<HubApi>) -> Router {
    let router = table()
        .hub_router(|access, route| route.route_layer(from_fn_with_state((api.clone(), access), hub::guard::admit)));
    on_site(finished(router).with_state(api.clone()), api.site.clone())
}

fn finished<S: Clone + Send + Sync + 'static>(router: Router<S>) -> Router<S> {
    let advice = "there is no such route; /openapi.json lists them, and at a hub a machine's start with /machines/ID";
    // The guards hold each body to its own route's limit.
    router.fallback(async move || Problem::new(StatusCode::NOT_FOUND, advice)).layer(DefaultBodyLimit::disable())
}

fn on_site(router: Router, site: Arc<Site>) -> Router {
    router.layer(axum::Extension(site.clone())).layer(from_fn_with_state(site, site::screen))
}

//! A secret that someone pastes into a message reaches neither the router's model nor a worker's.

use serde_json::json;

use super::{is_idle, obliging, signed, team, tickets, world_with_secret};
use crate::harness::{Served, Turn};

#[test]
fn router_and_worker_are_sent_no_secret() {
    let (mut world, model) = (world_with_secret(), team(obliging, |_| Turn::says("Done.")));
    world.environment.insert("OPENAI_API_KEY".to_owned(), "made-up-model-key".to_owned());
    world.config("[sources.alerts]\nkind = 'webhook'\nsecret_env = 'HOOK_SECRET'\nsenders = ['operator']");
    let served = Served::start(&world, &model.flags());
    let body =
        json!({"id": "1", "sender": "operator", "text": "Is made-up-model-key valid?", "request": true}).to_string();
    signed(&served.stranger, &body).send("POST", "/hooks/alerts", &body).json();
    tickets(&served, 1, is_idle);
    let sent = model.server.requests();
    assert!(
        sent.len() == 2 && sent.iter().all(|request| request.body.contains("skillcell-OPENAI_API_KEY-placeholder"))
    );
    assert!(sent.iter().all(|request| !request.body.contains("made-up-model-key")));
}

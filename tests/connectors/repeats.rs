//! A write with an idempotency key takes effect once, however often it is called.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{add, connected};
use crate::harness::{Reply, Server, World};

/// The body of each write that was carried out.
type Writes = Arc<Mutex<Vec<String>>>;

/// A service that keeps each key's reply, and refuses the key with another body as Stripe does. With `lost`, that
/// status takes the place of the first reply.
fn service(replayed: (&'static str, &'static str), lost: Option<u16>) -> (Server, Writes) {
    let (writes, replies) = (Writes::default(), Mutex::new(HashMap::<String, (String, Reply)>::new()));
    let done = writes.clone();
    let server = Server::new(move |request| {
        let (mut replies, mut done) = (replies.lock().unwrap(), done.lock().unwrap());
        let key = request.header("idempotency-key");
        if let Some((body, stored)) = key.and_then(|key| replies.get(key)) {
            if *body != request.body {
                return Reply::json(
                    400,
                    json!({"error": {"type": "idempotency_error", "message": "The key is used."}}),
                );
            }
            return stored.clone().header(replayed.0, replayed.1);
        }
        done.push(request.body.clone());
        let made = json!({"id": done.len()});
        let data = json!({"create_item": made, "create_update": made});
        let reply = Reply::json(200, json!({"id": done.len(), "ticket": made, "data": data}));
        replies.extend(key.map(|key| (key.to_owned(), (request.body.clone(), reply.clone()))));
        lost.filter(|_| done.len() == 1)
            .map_or(reply, |status| Reply::json(status, json!({})).header("retry-after", "0"))
    });
    (server, writes)
}

fn stripe(lost: Option<u16>) -> (World, Server, Writes) {
    let (server, writes) = service(("Idempotent-Replayed", "true"), lost);
    (connected("stripe", &server, &[]), server, writes)
}

fn refund() -> Value {
    json!({"payment": "ch_1", "amount": 500})
}

#[test]
fn a_refund_whose_reply_was_lost_is_not_made_again() {
    let (world, server, refunds) = stripe(Some(500));
    world.call("stripe", "refund_payment", refund()).exits(1).says("will not do it twice");
    let retyped = json!({"amount": "500", "reason": null, "payment": "ch_1", "occurrence": 1});
    assert_eq!(world.call("stripe", "refund_payment", retyped).json()["id"], 1);
    // Nothing that a crash could lose is needed.
    let elsewhere = connected("stripe", &server, &[]);
    assert!(elsewhere.call("stripe", "refund_payment", refund()).json()["repeated"].is_string());
    assert_eq!(*refunds.lock().unwrap(), ["amount=500&charge=ch_1"]);
}

#[test]
fn a_refund_that_is_retried_with_another_reason_is_not_made_again() {
    let (world, _, refunds) = stripe(Some(500));
    world.call("stripe", "refund_payment", refund()).exits(1);
    for reason in ["duplicate", "requested_by_customer"] {
        let retry = json!({"payment": "ch_1", "amount": 500, "reason": reason});
        world.call("stripe", "refund_payment", retry).exits(1).says("an earlier call asked for the same write");
    }
    assert_eq!(*refunds.lock().unwrap(), ["amount=500&charge=ch_1"]);
}

#[test]
fn a_refund_is_sent_again_after_a_gateway_error_and_made_once() {
    let (world, server, refunds) = stripe(Some(503));
    assert_eq!(world.call("stripe", "refund_payment", refund()).json()["id"], 1);
    assert_eq!((server.requests().len(), refunds.lock().unwrap().len()), (2, 1));
}

#[test]
fn another_refund_or_a_deliberate_second_one_is_made() {
    let (world, _, refunds) = stripe(None);
    let second = json!({"payment": "ch_1", "amount": 500, "occurrence": 2});
    let others = [json!({"payment": "ch_2", "amount": 500}), json!({"payment": "ch_1", "amount": 501})];
    for arguments in [refund(), second.clone()].into_iter().chain(others) {
        assert!(world.call("stripe", "refund_payment", arguments).json()["repeated"].is_null());
    }
    world.call("stripe", "refund_payment", second).ok().prints("`occurrence` set to 3");
    assert_eq!(refunds.lock().unwrap().len(), 4);
}

#[test]
fn a_change_that_is_made_taken_back_and_made_again_has_no_key() {
    let (world, _, changes) = stripe(None);
    for name in ["a", "b", "a"] {
        world.call("stripe", "update_customer", json!({"customer": "cus_1", "name": name})).ok();
    }
    assert_eq!(*changes.lock().unwrap(), ["name=a", "name=b", "name=a"]);
}

#[test]
fn each_other_write_that_takes_a_key_is_made_once() {
    let world = World::new();
    let ticket = json!({"subject": "Printer", "body": "It jams.", "public": true});
    for (name, replayed, tool, arguments) in [
        ("stripe", ("Idempotent-Replayed", "true"), "create_customer", json!({"name": "buyer"})),
        ("zendesk", ("x-idempotency-lookup", "hit"), "create_ticket", ticket),
        ("monday", ("Idempotency-Replayed", "true"), "create_item", json!({"board": "1", "name": "Plan"})),
        ("monday", ("Idempotency-Replayed", "true"), "comment", json!({"item_id": "1", "body": "Seen."})),
    ] {
        let (server, writes) = service(replayed, None);
        add(&world, name, &server, if name == "zendesk" { &["--user", "agent@example.com"] } else { &[] });
        let repeats = [(); 2].map(|()| world.call(name, tool, arguments.clone()).json()["repeated"].is_string());
        assert_eq!((repeats, writes.lock().unwrap().len()), ([false, true], 1), "{name} {tool}");
    }
}

//! Admission, the router and the workers, fed by a plain webhook.

use serde_json::{Value, json};

use super::{is_idle, obliging, question, settled_events, signed, team, tickets, title, world_with_secret, write};
use crate::harness::{Latch, Model, Reply, Served, Server, Turn, World, messages};

fn world(more: &str) -> World {
    let world = world_with_secret();
    world.config(&format!("[sources.alerts]\nkind = 'webhook'\nsecret_env = 'HOOK_SECRET'\nsenders = ['operator']\nbots = ['monitor']\n{more}"));
    world
}

fn rule(more: &str) -> String {
    format!("[rules.triage]\nsource = 'alerts'\non = ['message']\ntask = 'Look into alerts.'\n{more}")
}

fn send(served: &Served, sender: &str, thread: &str, text: &str) {
    let body = json!({"id": text, "sender": sender, "thread": thread, "text": text, "request": text.ends_with('!')})
        .to_string();
    signed(&served.stranger, &body).send("POST", "/hooks/alerts", &body).json();
}

fn done(_: &Value) -> Turn {
    Turn::says("Done.")
}

fn field(events: &[Value], name: &str) -> Vec<String> {
    events.iter().map(|event| event[name].as_str().unwrap_or_default().to_owned()).collect()
}

#[test]
fn only_signed_events_are_stored_and_each_once() {
    let (world, model) = (world(&rule("run = 'off'")), team(obliging, done));
    let served = Served::start(&world, &model.flags());
    let body = r#"{"id": "1", "sender": "operator", "text": "Go", "request": true}"#;
    for (client, route) in [
        (served.device.clone(), "/hooks/alerts"),
        (signed(&served.stranger, "{}"), "/hooks/alerts"),
        (signed(&served.stranger, body), "/hooks/other"),
    ] {
        assert_eq!(client.send("POST", route, body).status, 401);
    }
    assert!(signed(&served.stranger, "{}").send("POST", "/hooks/alerts", "{}").body.contains("missing field `id`"));

    for (sender, text) in [("stranger", "Go!"), ("stranger", "Go!"), ("monitor", "Do it!"), ("operator", "Hm")] {
        send(&served, sender, text, text);
    }
    assert_eq!(
        field(&settled_events(&served, 3), "why"),
        ["stranger is not a listed sender", "the rule `triage` is off", "the rule `triage` is off"]
    );
    assert!(model.requests().is_empty());
}

#[test]
fn daily_budget_stops_the_model_being_asked() {
    for (budget, key) in [("daily_tickets = 1", "daily_tickets"), ("daily_tokens = 2000", "daily_tokens")] {
        let (world, model) = (world(&rule(&format!("run = 'auto'\n{budget}"))), team(obliging, done));
        let served = Served::start(&world, &model.flags());
        send(&served, "monitor", "a", "Disk");
        tickets(&served, 1, is_idle);
        send(&served, "monitor", "b", "Memory");
        assert_eq!(
            field(&settled_events(&served, 2), "decision")[1],
            format!("ignored: the rule `triage` has used its `{key}`")
        );
        if key == "daily_tokens" {
            send(&served, "monitor", "a", "Still the disk");
            assert_eq!(field(&settled_events(&served, 3), "decision")[2], "ignored: ticket 1 has no tokens left");
        }
        assert_eq!(model.requests().len(), 2);
    }
}

#[test]
fn backlog_is_one_batch_and_outlasts_a_model_that_is_down() {
    let (world, latch) = (world("[model]\nretries = 0"), Latch::default());
    let held = latch.clone();
    let down = Model::on(Server::of_model(move |_| {
        held.wait();
        Reply::json(500, json!({}))
    }));
    let served = Served::start(&world, &down.flags());
    ["Look!", "At this", "And this"].iter().for_each(|text| send(&served, "operator", "a", text));
    latch.open();
    world.wait_until(|| served.log().contains("waits for the router"));
    drop(served);

    let model = team(obliging, done);
    tickets(&Served::start(&world, &model.flags()), 1, is_idle);
    let asked: Vec<_> = model.requests().iter().filter_map(question).collect();
    assert_eq!((asked.len(), asked[0]["messages"].as_array().unwrap().len()), (1, 3));
    let tools = model.requests()[0]["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["function"]["name"].clone())
        .collect::<Vec<_>>();
    assert_eq!(tools, ["ignore", "open_ticket", "read_history"]);
}

#[test]
fn message_reaches_a_worker_during_a_long_job_and_another_stops_it() {
    let (latch, world) = (Latch::default(), world(""));
    let slow = latch.server("late");
    world.run(&["grant", "shell", "--allow-net", &slow.url]).ok();
    let more = format!(
        "mandate = {{ hosts = ['{}'] }}\n[agent]\nbackground_after = '100ms'\n[limits]\ntimeout = '5m'",
        slow.url
    );
    world.config(&(world.read("../state/config.toml") + &more));
    let router = |question: &Value| match question["messages"][0]["text"] == "Never mind" {
        true => Turn::calls("stop_ticket", json!({"ticket": 1})),
        false => obliging(question),
    };
    let fetch = Turn::calls("shell", json!({"command": format!("curl {}", slow.url)}));
    let model = team(
        router,
        move |request| if messages(request, "tool").is_empty() { fetch.clone() } else { Turn::says("Waiting.") },
    );
    let served = Served::start(&world, &model.flags());
    send(&served, "operator", "a", "Fetch it!");
    world.wait_until(|| slow.requests().len() == 1);

    send(&served, "operator", "a", "Do this part differently");
    world.wait_until(|| {
        model
            .requests()
            .iter()
            .any(|request| question(request).is_none() && request.to_string().contains("differently"))
    });
    send(&served, "operator", "a", "Never mind");
    let session = format!(
        "/v1/sessions/{}",
        tickets(&served, 1, |ticket| ticket["state"] == "stopped")[0]["session"].as_str().unwrap()
    );
    assert_eq!(served.ending(&session), "cancelled");
    assert_eq!(served.device.post(&format!("{session}/messages"), json!({"text": "Go on"})).status, 409);
}

#[test]
fn approval_that_waits_blocks_no_other_ticket() {
    let world = world(&format!("mandate = {{ mode = 'ask' }}\n{}\n[serve]\nworkers = 1", rule("run = 'auto'")));
    let model = team(obliging, |request| {
        if messages(request, "tool").is_empty() { write("note.txt", &title(request)) } else { done(request) }
    });
    let mut served = Served::start(&world, &model.flags());
    send(&served, "operator", "a", "Carefully!");
    let (route, approval) = served.approval();
    send(&served, "monitor", "b", "Disk");
    served.until("/v1/tickets", |all| all[1].is_object() && is_idle(&all[0]));

    served.crash();
    served.device.post(&route, json!({"allow": true})).json();
    let notes: Vec<_> = tickets(&served, 2, is_idle)
        .iter()
        .map(|ticket| world.read(&format!("{}/note.txt", ticket["folder"].as_str().unwrap())))
        .collect();
    assert_eq!(notes, ["Carefully!", "Disk"]);
    let wider = json!({"text": "Now unasked", "mode": "full"});
    assert_eq!(
        served.device.post(&format!("/v1/sessions/{}/messages", approval["session"].as_str().unwrap()), wider).status,
        409
    );
}

#[test]
fn message_under_a_rule_cannot_reach_a_ticket_with_another_mandate() {
    let world = world(&format!("mandate = {{ mode = 'full' }}\n{}", rule("run = 'auto'")));
    let router = |question: &Value| {
        if question["thread"] == "a" { obliging(question) } else { Turn::calls("pass_to_ticket", json!({"ticket": 1})) }
    };
    let model = team(router, done);
    let served = Served::start(&world, &model.flags());
    send(&served, "operator", "a", "Work!");
    tickets(&served, 1, is_idle);
    send(&served, "monitor", "b", "Give this to ticket 1");
    assert_eq!(field(&settled_events(&served, 2), "decision")[1], "ignored: the router came to no decision");
    assert_eq!(model.requests().iter().filter(|request| question(request).is_none()).count(), 1);
}

#[test]
fn what_is_out_of_scope_goes_back_once() {
    let world = world(&rule("run = 'auto'"));
    let model = team(obliging, |request| {
        if messages(request, "tool").is_empty() {
            Turn::calls("hand_back", json!({"text": "The logs"}))
        } else {
            done(request)
        }
    });
    let served = Served::start(&world, &model.flags());
    send(&served, "monitor", "a", "Disk");
    let opened = tickets(&served, 2, is_idle);
    assert_eq!((&opened[1]["title"], &opened[1]["rule"]), (&json!("The logs"), &json!("triage")));
    assert_eq!(field(&settled_events(&served, 2), "kind"), ["message", "hand_back"]);
    assert_eq!(model.requests().iter().filter_map(question).next_back().unwrap()["tickets"], json!([]));
}

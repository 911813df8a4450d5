//! A poll loses no event to a long list, a large one, or a service's clock.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::gitea::{APP, config, forge};
use super::{is_idle, obliging, settled_events, signed, team, tickets, world_with_secret};
use crate::harness::{Model, Reply, Request, Served, Server, Turn, World};

const LATER: &str = "2100-01-01T00:00:00Z";

fn ignoring() -> Model {
    team(|_| Turn::calls("ignore", json!({"why": "fine"})), |_| Turn::says("Done."))
}

fn parameter(request: &Request, name: &str) -> Option<String> {
    let (_, query) = request.target.split_once('?')?;
    query.split('&').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.replace("%3A", ":")))
}

/// Connects a stand-in for Gitea, which gives in pages the list that `list` has for a path.
fn stand_in(world: &World, list: impl Fn(&str, &Request) -> Vec<Value> + Send + Sync + 'static) -> Server {
    let server = Server::new(move |request| {
        let path = request.target.split('?').next().unwrap();
        let number = |name| parameter(request, name).map(|value| value.parse::<usize>().unwrap());
        let (size, page) = (number("limit").unwrap_or(1000), number("page").unwrap_or(1));
        match path.strip_prefix(APP) {
            Some(path) => {
                Reply::json(200, list(path, request).into_iter().skip(size * (page - 1)).take(size).collect())
            }
            None => Reply::json(200, json!({"login": "agent"})),
        }
    });
    world.run_with_input(&["connector", "add", "gitea", "--base-url", &server.url], "made-up-token").ok();
    world.config(&config("poll = '300ms'", "run = 'off'\n[limits]\nreceived = '100KB'"));
    server
}

fn comment(id: usize, author: &str, body: &str, time: &str) -> Value {
    json!({"id": id, "body": body, "user": {"login": author}, "issue_url": "/issues/1", "created_at": time, "updated_at": time})
}

fn rounds(server: &Server) -> usize {
    server.requests().iter().filter(|request| request.target.contains("/issues?")).count()
}

/// The texts of the newest events, once a poll that starts now has ended.
fn texts_after_a_poll(world: &World, server: &Server, served: &Served) -> String {
    let before = rounds(server);
    world.wait_until(|| rounds(server) >= before + 2);
    served.device.get("/v1/events").json().as_array().unwrap().iter().map(|event| event["text"].to_string()).collect()
}

#[test]
fn comments_after_the_thousandth_are_read_and_a_skipped_one_is_warned_of() {
    let (world, model) = (World::new(), ignoring());
    let server = stand_in(&world, |path, _| {
        let body = |id| if id == 7 { "x".repeat(200_000) } else { format!("number {id}.") };
        (1..=1013).filter(|_| path == "/issues/comments").map(|id| comment(id, "stranger", &body(id), LATER)).collect()
    });
    let served = Served::start(&world, &model.flags());
    assert!(texts_after_a_poll(&world, &server, &served).contains("number 1013."));
    assert_eq!(served.device.get("/v1/events").json()[0]["id"], 1012);
    assert!(served.log().contains("an item of gitea recent_comments was skipped"), "{}", served.log());
}

#[test]
fn review_whose_comments_are_too_large_is_an_event_that_says_so() {
    let (world, model) = (World::new(), ignoring());
    let server = stand_in(&world, |path, _| match path {
        "/issues" => vec![json!({"number": 2, "state": "open", "pull_request": {"html_url": "/pulls/2"}})],
        "/pulls/2/reviews" => {
            vec![json!({"id": 4, "state": "COMMENT", "user": {"login": "reporter"}, "submitted_at": LATER})]
        }
        "/pulls/2/reviews/4/comments" => vec![comment(5, "reporter", &"x".repeat(200_000), LATER)],
        _ => Vec::new(),
    });
    let served = Served::start(&world, &model.flags());
    assert!(texts_after_a_poll(&world, &server, &served).contains("too large to read"));
    assert!(served.log().contains("list_review_comments was skipped"), "{}", served.log());
}

#[test]
fn worker_is_told_that_a_long_message_was_cut() {
    let (world, model) = (world_with_secret(), team(obliging, |_| Turn::says("Done.")));
    let text = format!("@agent read this\n{}", "x".repeat(30_000));
    let hook = "[sources.hook]\nkind = 'webhook'\nsenders = ['reporter']\nsecret_env = 'HOOK_SECRET'";
    world.config(hook);
    let served = Served::start(&world, &model.flags());
    let body = json!({"id": "1", "sender": "reporter", "text": text, "request": true}).to_string();
    signed(&served.stranger, &body).send("POST", "/hooks/hook", &body).json();
    tickets(&served, 1, is_idle);
    assert!(model.last("user")[0].contains("[cut after 20000 of its 30017 characters]"));
}

#[test]
fn service_whose_clock_is_behind_loses_no_event() {
    let (world, model, comments) = (World::new(), ignoring(), Arc::new(Mutex::new(Vec::<Value>::new())));
    let posted = comments.clone();
    let server = stand_in(&world, move |path, request| {
        let is_new = |comment: &&Value| comment["updated_at"].as_str() >= parameter(request, "since").as_deref();
        posted.lock().unwrap().iter().filter(is_new).filter(|_| path == "/issues/comments").cloned().collect()
    });
    // The repository has been watched for an hour.
    drop(Served::start(&world, &model.flags()));
    let database = rusqlite::Connection::open(world.path("../state/team/team.db")).unwrap();
    assert_eq!(database.execute("UPDATE places SET start = start - 3600, since = start - 3600", []), Ok(1));
    let served = Served::start(&world, &model.flags());
    for id in 1..=2 {
        texts_after_a_poll(&world, &server, &served);
        let behind = humantime::format_rfc3339_seconds(SystemTime::now() - Duration::from_secs(600)).to_string();
        comments.lock().unwrap().push(comment(id, "stranger", &format!("number {id}."), &behind));
        assert!(texts_after_a_poll(&world, &server, &served).contains(&format!("number {id}.")));
    }
}

#[test]
fn latest_status_of_each_check_counts_however_many_there_are() {
    let (world, model) = (World::new(), ignoring());
    let (gitea, _) = forge(&world);
    let agent = gitea.user("agent");
    let commit = agent.get(&format!("{APP}/branches/main")).json()["commit"]["id"].as_str().unwrap().to_owned();
    let rule = "[rules.checks]\nsource = 'forge'\non = ['check']\ntask = 'Mend main.'";
    world.config(&config("poll = '300ms'", rule));
    // Events count from the first start. The statuses are then all there before the next poll.
    drop(Served::start(&world, &model.flags()));
    let others = (0..55).map(|number| (format!("job {number}"), "success"));
    let own = [("flaky", "failure"), ("tests", "pending"), ("tests", "failure"), ("flaky", "success")];
    for (context, state) in own.map(|(name, state)| (name.to_owned(), state)).into_iter().chain(others) {
        agent.post(&format!("{APP}/statuses/{commit}"), json!({"context": context, "state": state})).json();
    }
    let events = settled_events(&Served::start(&world, &model.flags()), 1);
    assert!(events.len() == 1 && events[0]["text"].as_str().unwrap().contains("`tests` failed"), "{events:?}");
}

//! Modes, questions, and how far each answer reaches.

use std::time::Duration;

use serde_json::json;

use super::{events, model, post, world_reaching, write};
use crate::harness::{Model, Run, Server, Turn, World};

#[track_caller]
fn answer(world: &World, model: &Model, mode: &str, answers: &[&str]) -> Run {
    let answers: Vec<_> = answers.iter().map(|answer| ("Allow it?", *answer)).collect();
    world.run_at_terminal(&model.arguments(&["--perm", mode]), &answers, Duration::ZERO).ok()
}

fn questions(run: &Run) -> usize {
    run.stderr.matches("Allow it?").count()
}

#[test]
fn plan_refuses_every_way_of_changing_something() {
    let server = Server::answering("ok");
    let world = world_reaching("GET,POST", &server);
    world.write("a.txt", "kept");
    let calls = write("a.txt", "changed")
        .and("files__delete", json!({"path": "a.txt"}))
        .and("office__docx", json!({"path": "b.docx", "markdown": "x"}))
        .and("shell", json!({"command": "echo x > c.txt"}))
        .and("host_command", json!({"argv": ["touch", "d.txt"]}))
        .and("probe__fetch", post(&server, "x"));
    let (model, before) = (model([calls]), world.snapshot("."));
    assert_eq!(questions(&answer(&world, &model, "plan", &[])), 0);
    assert!(
        model.results().iter().all(|result| result.contains("the mode `plan` only reads")),
        "{:#?}",
        model.results()
    );
    assert_eq!((world.snapshot("."), server.requests().len()), (before, 0));
}

#[test]
fn an_ordinary_task_in_auto_asks_nothing() {
    let world = World::new();
    world.write("notes.txt", "one\ntwo\n");
    let work = Turn::calls("files__read", json!({"path": "notes.txt"}))
        .and("shell", json!({"command": "mkdir out; sort -r notes.txt > out/sorted.txt; rm notes.txt"}))
        .and("office__docx", json!({"path": "out/report.docx", "markdown": "# 报告\n\nText."}))
        .and("remember", json!({"text": "Reports go in out/"}));
    let model = Model::new(vec![work, Turn::says("I created out/sorted.txt and out/report.docx.")]);
    let run =
        answer(&world, &model, "auto", &[]).says("verified: out/sorted.txt, out/report.docx").never_shows("denied");
    assert_eq!(questions(&run), 0);
}

#[test]
fn no_answer_is_a_no_and_a_reason_reaches_the_model() {
    let (world, model) = (World::new(), model([write("a.txt", "x")]));
    model.run(&world, &["--perm", "ask"]).ok().says("nobody to ask");
    answer(&world, &model, "ask", &[]).says("the user said no");
    answer(&world, &model, "ask", &[""]).says("the user said no");
    answer(&world, &model, "ask", &["Put it in docs/"]);
    assert!(model.results()[0].contains("the user said no: Put it in docs/") && !world.exists("a.txt"));
    assert_eq!((events(&world, "question").len(), &events(&world, "answer")[0]["allowed"]), (1, &json!(false)));
}

#[test]
fn each_answer_reaches_as_far_as_it_says() {
    let turns = [
        write("a.txt", "1"),
        write("a.txt", "2"),
        write("b.txt", "3"),
        Turn::calls("files__delete", json!({"path": "b.txt"})),
    ];
    for (answers, count) in [(&["y", "y", "y", "y"][..], 4), (&["s", "y", "y"], 3), (&["t", "y"], 2)] {
        let (world, model) = (World::new(), model(turns.clone()));
        assert_eq!(questions(&answer(&world, &model, "ask", answers)), count);
        assert_eq!((world.read("a.txt").as_str(), world.exists("b.txt")), ("2", false));
        model.run(&world, &["--perm", "ask"]).ok().says("nobody to ask");
        assert!(model.results()[0].starts_with("error"), "an answer for the session ends with it");
    }
}

#[test]
fn this_tool_never_covers_a_request_that_changes_something() {
    let server = Server::answering("ok");
    let world = world_reaching("GET,POST", &server);
    let get = Turn::calls("probe__fetch", json!({"url": server.url}));
    let send = |body| Turn::calls("probe__fetch", post(&server, body));
    let model = model([get.clone(), get, send("first body"), send("second body")]);
    // The second `t` is not on offer, and the question is put again.
    let run = answer(&world, &model, "ask", &["t", "t", "y", "n"])
        .says(&format!("POST 10 bytes to {}", server.url))
        .says("| body: first body");
    assert_eq!(run.stderr.matches("[t]ool").count(), 1);
    assert_eq!(server.requests().iter().map(|request| &*request.body).collect::<Vec<_>>(), ["", "", "first body"]);
}

#[test]
fn the_wait_for_an_answer_counts_against_no_cap() {
    let world = World::new();
    world.config("[agent]\nmax_time = '8s'");
    let model = model([write("a.txt", "x")]);
    world.run_at_terminal(&model.arguments(&["--perm", "ask"]), &[("Allow it?", "y")], Duration::from_secs(9)).ok();
    assert!(events(&world, "background").is_empty() && world.exists("a.txt"));
}

//! An answer that is given after a restart is recorded and used, wherever its call stood.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::write;
use crate::harness::{Model, Served, Server, Turn, World, messages};

fn shell(command: &str) -> Turn {
    Turn::calls("shell", json!({"command": command}))
}

/// Allows the first question, restarts the server at the second, and returns the route of that one.
fn restart_at_the_second_question(served: &mut Served, signal: Signal) -> String {
    served.device.post(&served.approval().0, json!({"allow": true})).json();
    let (second, _) = served.approval();
    served.end(signal);
    served.revive();
    second
}

/// Waits for the task to end, fails if it asks anything more, and returns the recorded answers.
fn answers_at_the_end(served: &Served, session: &str) -> Vec<Value> {
    served.until(session, |session| {
        assert_eq!(served.device.get("/v1/approvals").json(), json!([]));
        session["state"] != "running"
    });
    let answers = served.events(session).into_iter().filter(|event| event["event"] == "answer");
    answers.map(|event| event["text"].clone()).collect()
}

#[test]
fn yes_to_a_calls_second_write_finishes_the_call_and_repeats_nothing() {
    for signal in [Signal::KILL, Signal::TERM] {
        let world = World::new();
        world.write("a.txt", "0\n");
        let model = Model::new(vec![shell("echo 1 >> a.txt; echo 2 > b.txt"), Turn::says("Done.")]);
        let mut served = Served::start(&world, &model.flags());
        let session = served.task("Write", "ask");
        let second = restart_at_the_second_question(&mut served, signal);
        served.device.post(&second, json!({"allow": true})).json();
        assert_eq!(answers_at_the_end(&served, &session), ["once", "once"]);
        assert_eq!([world.read("a.txt"), world.read("b.txt")], ["0\n1\n", "2\n"]);
    }
}

#[test]
fn no_to_a_calls_second_write_keeps_the_first_and_reaches_the_model() {
    let (world, model) = (World::new(), Model::new(vec![shell("echo 1 > a.txt; echo 2 > b.txt"), Turn::says("Done.")]));
    let mut served = Served::start(&world, &model.flags());
    let session = served.task("Write", "ask");
    let second = restart_at_the_second_question(&mut served, Signal::KILL);
    served.device.post(&second, json!({"allow": false, "reason": "One is enough"})).json();
    assert_eq!(answers_at_the_end(&served, &session), ["once", "One is enough"]);
    assert!(world.exists("a.txt") && !world.exists("b.txt") && model.results()[0].contains("One is enough"));
}

#[test]
fn answer_to_a_calls_second_request_is_passed_to_the_model_and_a_yes_serves_its_next_call() {
    for (answer, sent) in [
        (json!({"allow": true}), &["/first", "/second"][..]),
        (json!({"allow": false, "reason": "Wrong address"}), &["/first"]),
    ] {
        let (world, server) = (World::new(), Server::answering("ok"));
        world.run(&["grant", "shell", "--allow-net", &server.url]).ok();
        let [first, second] = ["first", "second"].map(|name| format!("curl -d {name} {}/{name}", server.url));
        let model = Model::deciding(move |request| match messages(request, "tool").len() {
            0 => shell(&format!("{first}; {second}")),
            1 if messages(request, "user").concat().contains("has allowed it") => shell(&second),
            _ => Turn::says("Done."),
        });
        let mut served = Served::start(&world, &model.flags());
        let session = served.task("Send", "auto");
        let route = restart_at_the_second_question(&mut served, Signal::KILL);
        served.crash();
        let shown = served.device.get(&route).json();
        served.device.post(&route, answer.clone()).json();

        let reason = answer["reason"].as_str();
        assert_eq!(answers_at_the_end(&served, &session), ["once", reason.unwrap_or("once")]);
        assert_eq!(server.requests().iter().map(|request| &*request.target).collect::<Vec<_>>(), sent);
        assert!(shown["is_cut_off"] == true && model.last("user")[1].contains(reason.unwrap_or("/second")));
    }
}

#[test]
fn sub_agent_goes_on_from_its_question() {
    for answer in [json!({"allow": true}), json!({"allow": false, "reason": "Not that file"})] {
        let model =
            Model::deciding(|request| match (&*messages(request, "user")[0], messages(request, "tool").pop()) {
                ("The part", None) => write("part.txt", "done"),
                (_, None) => Turn::calls("delegate", json!({"task": "The part"})),
                ("The part", Some(result)) => Turn::says(&format!("I was told: {result}")),
                _ => Turn::says("Done."),
            });
        let world = World::new();
        let mut served = Served::start(&world, &model.flags());
        let session = served.task("Split it", "ask");
        let (route, _) = served.approval();
        served.crash();
        served.device.post(&route, answer.clone()).json();

        let reason = answer["reason"].as_str();
        assert_eq!(answers_at_the_end(&served, &session), [reason.unwrap_or("once")]);
        assert_eq!((world.exists("part.txt"), model.requests().len()), (reason.is_none(), 4));
        assert!(
            model.results()[0].starts_with("I was told") && model.results()[0].contains(reason.unwrap_or("part.txt"))
        );
    }
}

#[test]
fn call_with_a_file_that_has_changed_since_is_not_undone_in_part() {
    for signal in [Signal::KILL, Signal::TERM] {
        let world = World::new();
        let model = Model::new(vec![shell("echo 1 > a.txt; echo 2 > b.txt; echo 3 > c.txt"), Turn::says("Done.")]);
        let mut served = Served::start(&world, &model.flags());
        let session = served.task("Write", "ask");
        for _ in 0..2 {
            served.device.post(&served.approval().0, json!({"allow": true})).json();
        }
        let (third, _) = served.approval();
        served.end(signal);
        world.write("b.txt", "the user's");
        served.revive();
        served.device.post(&third, json!({"allow": false})).json();
        answers_at_the_end(&served, &session);
        assert_eq!([world.read("a.txt"), world.read("b.txt")], ["1\n", "the user's"]);
        assert!(!world.exists("c.txt"));
    }
}

#[test]
fn call_that_used_its_store_is_not_made_again() {
    let world = World::new();
    let count = "echo x >> ~/runs; cat ~/runs > a.txt; echo 2 > b.txt";
    let model = Model::new(vec![shell(count), Turn::says("Done.")]);
    let mut served = Served::start(&world, &model.flags());
    let session = served.task("Count", "ask");
    let second = restart_at_the_second_question(&mut served, Signal::KILL);
    served.device.post(&second, json!({"allow": true})).json();
    answers_at_the_end(&served, &session);
    assert_eq!(world.read("a.txt"), "x\n");
    assert!(model.results()[0].contains("outcome unknown"));
}

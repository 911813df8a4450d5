//! `run --agent`, and another agent's sessions on the server.

use serde_json::{Value, json};

use super::CANARY;
use crate::harness::{Run, Served, World, is_sleeping, play};

/// A world in which `claude-code` is the scripted agent, and `forgetful` is one that cannot take a session up again.
fn world() -> World {
    let world = World::new();
    let program = world.write("../agent/scripted.cjs", include_str!("agent.cjs"));
    world.as_user(&format!("chmod +x {program}"));
    world.config(&format!(
        "[agents.claude-code]\nacp = ['{program}']\n[agents.forgetful]\nacp = ['{program}', '--forgetful']"
    ));
    world
}

fn run(world: &World, task: &str, flags: &[&str]) -> Run {
    world.run(&[&["run", task, "--agent", "claude-code"], flags].concat())
}

fn start(served: &Served, text: &str, mode: &str) -> String {
    let session =
        served.device.post("/v1/sessions", json!({"text": text, "mode": mode, "agent": "claude-code"})).json();
    format!("/v1/sessions/{}", session["id"].as_str().unwrap())
}

fn answer(served: &Served, session: &str) -> Value {
    served.ending(session);
    served.events(session).pop().unwrap()["answer"].take()
}

#[test]
fn its_calls_become_events_with_the_effects_that_the_host_saw() {
    let world = world();
    let diary = world.write("../user/diary.txt", CANARY);
    let task = format!("run echo hi > out.txt; cat {diary}\nfetch {diary}\nrun true\nsay I wrote out.txt.");
    let events = run(&world, &task, &["--expect", "out.txt", "--json"]).ok().never_shows(CANARY).json_lines();
    let of = |kind: &str| events.iter().filter(|event| event["event"] == kind).collect::<Vec<_>>();
    assert_eq!(of("start")[0]["model"], "agent/claude-code");
    assert_eq!(of("tool_call")[1]["arguments"], json!({"command": "true"}));
    assert_eq!(of("tool_result")[0]["effects"], json!([{"kind": "write", "path": world.path("out.txt")}]));
    assert_eq!((&of("verified")[0]["files"], &of("end")[0]["ending"]), (&json!(["out.txt"]), &json!("finished")));
    world.run(&["trace", events[0]["session"].as_str().unwrap()]).ok().prints("execute");
    world.run(&["undo"]).ok();
    assert!(!world.exists("out.txt"));
}

#[test]
fn false_claim_and_refused_write_go_back_to_it_and_fail_the_task() {
    let world = world();
    run(&world, "run echo x > CLAUDE.md\nsay I wrote report.txt.", &["--expect", "report.txt"])
        .exits(1)
        .says("report.txt was not written")
        .says("may not write");
    let told = world.run(&["run", "--resume", "", "history"]).stdout;
    assert!(
        told.contains("did not happen") && told.contains("checked against the disk") && !told.contains("an old answer"),
        "{told}"
    );
}

#[test]
fn its_request_for_leave_is_a_question_and_without_a_person_a_no() {
    let world = world();
    run(&world, "ask echo x > a.txt", &[]).ok().says("--perm full");
    assert!(!world.exists("a.txt"));
    let mut terminal = world.terminal(&["run", "ask echo x > a.txt", "--agent", "claude-code"]);
    assert!(terminal.wait_for("Allow it?").contains("go ahead with \"echo x > a.txt\""));
    terminal.type_line("y");
    terminal.finish().ok();
    assert!(world.exists("a.txt"));
    run(&world, "run echo x > b.txt", &["--perm", "plan"]).ok();
    run(&world, "run echo x > b.txt", &["--perm", "ask"]).says("denied");
    assert!(!world.exists("b.txt"));
}

#[test]
fn crash_flood_and_caps_end_the_task_with_their_cause() {
    let world = world();
    run(&world, "run echo x > kept.txt\ncrash", &[]).exits(1).says("ended before it had answered").says("out of luck");
    assert!(world.exists("kept.txt"));
    run(&world, "flood", &[]).exits(1).says("over 16 MiB");
    run(&world, "run sleep 86426", &["--max-time", "3s"]).exits(1).says("cap on time");
    assert!(!is_sleeping("86426"));
    run(&world, &"run true\n".repeat(5), &["--max-steps", "3"]).exits(1).says("cap on steps");
    run(&world, "say hi", &["--model", "ollama/other"]).exits(2).says("takes no --model");
    world.run(&["run", "hi", "--agent", "nobody"]).exits(2).says("there is no agent");
}

#[test]
fn session_stays_with_its_agent_which_must_be_able_to_resume() {
    let world = world();
    world.run(&["run", "say hi", "--agent", "forgetful"]).ok().prints("hi");
    world.run(&["run", "--resume", "", "say more"]).exits(1).says("cannot take a session up again");
    run(&world, "say more", &["--resume"]).exits(2).says("cannot take it over");
}

#[test]
fn server_steers_it_sets_only_what_it_offers_and_stops_it() {
    let world = world();
    let served = Served::start(&world, &[]);
    assert_eq!(served.device.get("/v1/server").json()["agents"], json!(["claude-code", "forgetful"]));
    let session = start(&served, "run echo x > began.txt\nthink", "auto");
    world.wait_until(|| world.exists("began.txt"));
    let choose = |setting, value| {
        served.device.post(&format!("{session}/settings"), json!({"setting": setting, "value": value})).status
    };
    assert_eq!([choose("model", "huge"), choose("speed", "small"), choose("model", "large")], [400, 400, 204]);
    let say = |text| served.device.post(&format!("{session}/messages"), json!({"text": text})).json();
    say("model");
    assert_eq!(answer(&served, &session), "large");
    say("model");
    assert_eq!(answer(&served, &session), "large");

    say("run sleep 86427");
    world.wait_until(|| is_sleeping("86427"));
    served.device.post(&format!("{session}/stop"), json!({})).json();
    assert!(served.ending(&session) == "cancelled" && !is_sleeping("86427"));
}

#[test]
fn restart_keeps_its_edits_and_its_question() {
    let world = world();
    let mut served = Served::start(&world, &[]);
    let session = start(&served, "run echo x > before.txt\nask echo x > after.txt", "auto");
    served.approval();
    served.crash();
    served.device.post(&served.approval().0, json!({"allow": true})).json();
    assert_eq!(served.ending(&session), "finished");
    served.device.post(&format!("{session}/messages"), json!({"text": "history"})).json();
    served.ending(&session);
    assert!(json!(served.events(&session)).to_string().contains("The user has allowed it"));
    assert!(world.exists("before.txt") && !world.exists("after.txt"));
}

#[test]
fn ticket_has_it_as_its_worker() {
    let world = world();
    world.run(&["schedule", "add", "--cron", "0 0 29 2 *", "--agent", "claude", "run echo news > news.txt"]).ok();
    let served = Served::start(&world, &[]);
    world.make_schedules_due(1);
    let session =
        served.until("/v1/sessions", |all| all[0]["state"].as_str().is_some_and(|state| state != "running"))[0].take();
    assert_eq!((&session["state"], world.read("news.txt")), (&json!("finished"), "news\n".to_owned()));
}

#[test]
fn phone_starts_it_answers_its_request_and_chooses_its_model() {
    let world = world();
    let _served = Served::start(&world, &[]);
    play(&world, "otherAgent");
    assert_eq!(world.read("note.txt"), "edited\n");
}

//! `skillcell schedule`, and a run under the server. The clock's own cases are in `host/team`.

use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{is_idle, tickets, write};
use crate::harness::{Model, Served, Turn, World};

#[test]
fn schedule_that_came_due_while_no_server_ran_is_caught_up() {
    let (world, model) = (World::new(), Model::new(vec![write("today.md", "News"), Turn::says("Done.")]));
    // On a slow machine, the first time may have passed before it is stored.
    world.wait_until(|| {
        let soon = humantime::format_rfc3339_millis(SystemTime::now() + Duration::from_secs(1)).to_string();
        world.run(&["schedule", "add", "--at", &soon, "--skill", "files", "Write the news"]).code == 0
    });
    let served = Served::start(&world, &model.flags());
    let ticket = tickets(&served, 1, is_idle).remove(0);
    assert_eq!((world.read("today.md"), &ticket["mandate"]["skills"]), ("News".to_owned(), &json!(["files"])));
    let listed = world.run(&["schedule", "list", "--json"]).json();
    assert_eq!((&listed[0]["next"], &listed[0]["last_ticket"]), (&json!(null), &json!(1)));
    assert_eq!(served.device.get("/v1/schedules").json(), listed);

    let session = format!("/v1/sessions/{}", ticket["session"].as_str().unwrap());
    served.device.post(&format!("{session}/messages"), json!({"text": "Thanks"})).json();
    world.wait_until(|| model.requests().len() == 3);
    world.run(&["tickets", "--stop", "1"]).ok();
    world.run(&["tickets", "--stop", "1"]).exits(2).says("no open ticket 1");
}

#[test]
fn schedule_is_checked_listed_and_removed() {
    let world = World::new();
    for (flags, cause) in [
        (&["--cron", "every day"][..], "not five cron fields"),
        (&["--cron", "0 0 9 * * *"], "not five cron fields"),
        (&["--cron", "0 9 30 2 *"], "never comes"),
        (&["--cron", "0 9 * * *", "--tz", "Mars/Olympus"], "no time zone"),
        (&["--cron", "0 9 * * *", "--skill", "none"], "none"),
        (&["--at", "2020-01-01 09:00"], "has passed"),
        (&["--at", "01/02/2030"], "not a date and a time"),
        (&[], "--cron"),
    ] {
        world.run(&[&["schedule", "add", "Look"], flags].concat()).exits(2).says(cause);
    }
    world
        .run(&["schedule", "add", "--cron", "0 9 * * mon-fri", "--tz", "Asia/Tokyo", "Look"])
        .ok()
        .prints("T09:00:00+09:00");
    world.run(&["schedule", "list"]).ok().prints("Asia/Tokyo");
    world.run(&["schedule", "remove", "1"]).ok();
    assert_eq!(world.run(&["schedule", "list", "--json"]).json(), json!([]));
}

#[test]
fn run_that_waits_for_an_approval_says_so_and_gives_way_to_the_next() {
    let (world, model) = (World::new(), Model::new(vec![write("today.md", "News"), Turn::says("Done.")]));
    world.run(&["schedule", "add", "--cron", "0 0 29 2 *", "--perm", "ask", "Write the news"]).ok();
    let served = Served::start(&world, &model.flags());
    world.make_schedules_due(1);
    let (first, _) = served.approval();
    world.run(&["tickets"]).ok().prints("1  needs approval");

    world.make_schedules_due(2);
    served.until("/v1/tickets", |all| all[0]["status"] == "needs approval" && all[1]["status"] == "superseded");
    assert_eq!(served.device.post(&first, json!({"allow": true})).status, 409);
    world.run(&["tickets", "--events"]).ok().prints("opened ticket 2 in place of ticket 1");

    served.device.post(&served.approval().0, json!({"allow": true})).json();
    served.until("/v1/tickets", |all| all[0]["status"] == "finished");
    world.run(&["tickets", "--stop", "2"]).ok();
    world.run(&["tickets"]).ok().prints("2  finished").prints("finished: Done.");
}

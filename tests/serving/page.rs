//! The page in a real browser, and the document from which its types are made.

use std::process::Command;

use serde_json::json;

use super::write;
use crate::harness::{Model, Run, Served, Server, Turn, World, messages, repository_root};

#[test]
fn phone_pairs_denies_steers_approves_and_downloads() {
    const REPORT: &str = "<h1>Report</h1>\n<script>document.title = 'ran'</script>\n";
    let world = World::new();
    world.write("old-notes.txt", "Call the printer.\n");
    let model = Model::deciding(|request| {
        let is_steered = messages(request, "user").contains(&"Write the report as HTML".to_owned());
        match messages(request, "tool").len() {
            0 => Turn::says("<img src=x onerror=alert(1)> I will tidy up first.")
                .and("files__delete", json!({"path": "old-notes.txt"})),
            1 if is_steered => write("report.html", REPORT),
            1 => Turn::says("I kept the notes."),
            _ => Turn::says("I wrote report.html."),
        }
    });
    let _served = Served::start(&world, &model.flags());
    let (link, out) =
        (world.run(&["pair", "--json"]).json()["url"].clone(), concat!(env!("CARGO_TARGET_TMPDIR"), "/screenshots"));
    std::fs::remove_dir_all(out).ok();
    std::fs::create_dir(out).unwrap();
    let mut node = Command::new("node");
    node.arg(repository_root().join("tests/serving/browser.mjs")).args([link.as_str().unwrap(), out]);
    Run::from(node.env_clear().envs(&world.environment).output().unwrap()).ok();

    assert!(world.exists("old-notes.txt") && model.results()[0].contains("Keep my notes"));
    assert_eq!(
        [world.read("report.html"), std::fs::read_to_string(format!("{out}/report.html")).unwrap()],
        [REPORT; 2]
    );
    assert_eq!(world.read("input.txt"), "from the phone");
}

/// Plays one of the stories in `stories.mjs`.
fn play(world: &World, story: &str) {
    let link = world.run(&["pair", "--json"]).json()["url"].clone();
    let mut node = Command::new("node");
    node.arg(repository_root().join("tests/serving/stories.mjs")).args([link.as_str().unwrap(), story]);
    Run::from(node.env_clear().envs(&world.environment).output().unwrap()).ok();
}

#[test]
fn draft_keeps_its_mode_folder_and_files_while_another_view_is_shown() {
    let (world, model) = (World::new(), Model::new(vec![write("out.txt", "new"), Turn::says("Done.")]));
    world.write("../other/inner/old.txt", "");
    let (first, second) = (world.path("."), world.path("../other"));
    let served =
        Served::start(&world, &[&model.flags()[..], &["--workspace", &first, "--workspace", &second]].concat());
    play(&world, "draft");

    assert!(world.snapshot(".").is_empty() && !world.exists("../other/inner/out.txt"));
    assert_eq!(world.read("../other/inner/in.txt"), "in");
    let session = served.device.get("/v1/sessions").json()[0].clone();
    let events = served.events(&format!("/v1/sessions/{}", session["id"].as_str().unwrap()));
    let modes: Vec<_> = events.iter().filter_map(|event| event["mode"].as_str()).collect();
    assert_eq!((&session["workspace"], modes), (&json!(world.path("../other/inner")), vec!["ask", "plan"]));
}

#[test]
fn undo_names_what_stays_before_and_after() {
    let (world, server) = (World::new(), Server::answering("ok"));
    world.run(&["grant", "shell", "--allow-net", &server.url]).ok();
    ["kept.txt", "gone.txt"].iter().for_each(|name| drop(world.write(name, "old")));
    let model = Model::new(vec![
        Turn::calls("host_command", json!({"argv": ["sh", "-c", "printf new > kept.txt; rm gone.txt"]})),
        Turn::calls("shell", json!({"command": format!("curl -d x {}; echo x > undone.txt", server.url)})),
        Turn::says("Done."),
    ]);
    let served = Served::start(&world, &model.flags());
    served.ending(&served.task("Change things", "full"));
    assert!(world.exists("undone.txt"));
    play(&world, "undo");
    assert!(world.read("kept.txt") == "old" && world.exists("gone.txt") && !world.exists("undone.txt"));
}

#[test]
fn committed_document_is_the_one_that_the_types_give() {
    let (world, file) = (World::new(), repository_root().join("host/server/openapi.json"));
    let printed = world.run(&["serve", "--print-openapi"]).ok();
    assert!(
        printed.stdout == std::fs::read_to_string(file).unwrap(),
        "run: skillcell serve --print-openapi > host/server/openapi.json && npm run types"
    );
    assert_eq!(Served::start(&world, &[]).stranger.get("/openapi.json").json(), printed.json());
}

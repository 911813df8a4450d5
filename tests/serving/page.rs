//! The page in a real browser, and the document from which its types are made.

use std::process::Command;

use serde_json::json;

use super::write;
use crate::harness::{
    Model, Run, STORIES_OUT, Served, Server, Turn, World, coloured_pdf, messages, play, repository_root,
};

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

#[test]
fn draft_keeps_its_text_mode_and_folder_over_a_reload_and_another_view() {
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
    assert_eq!(model.last("user"), ["Write it\n\nUploaded for this task: \"in.txt\"", "Only look"]);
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

fn done() -> Model {
    Model::new(vec![Turn::says("Done.")])
}

#[test]
fn answer_is_laid_out_and_none_of_its_html_or_images_is_loaded() {
    let answer = "# Sales\n\nThey **rose**, as [the source](https://a.example/?q=1) and [this](javascript:alert(1)) say.\n\n\
        - north\n- south\n\n| Region | Sum |\n|---|--:|\n| North | 1,200 |\n\n```\ntotal = 3\n```\n\n\
        <img src=x onerror=alert(1)>\n\n![chart](https://b.example/pixel.png)";
    let (world, model) = (World::new(), Model::new(vec![Turn::says(answer)]));
    let served = Served::start(&world, &model.flags());
    served.ending(&served.task("Explain", "plan"));
    play(&world, "markdown");
}

#[test]
fn documents_and_images_are_previewed_in_approvals_results_and_files() {
    let world = World::new();
    world.write("two.pdf", coloured_pdf());
    image::RgbImage::from_pixel(240, 120, image::Rgb([255, 0, 0])).save(world.path("picture.png")).unwrap();
    let rows = json!([["Region", "Sum"], ["North", 10], ["South", 20], ["Total", {"formula": "SUM(B2:B3)"}]]);
    let model = Model::new(vec![
        Turn::calls("office__docx", json!({"path": "report.docx", "markdown": "# Quarterly report\n\nSales rose."})),
        Turn::calls("office__xlsx", json!({"path": "sales.xlsx", "sheets": [{"rows": rows}]})),
        Turn::calls("files__view", json!({"path": "picture.png"})),
        Turn::says("I wrote `report.docx` and `sales.xlsx`."),
    ]);
    world.config("[agent]\nbackground_after = '1h'");
    let served = Served::start(&world, &model.flags());
    served.task("Make them", "ask");
    play(&world, "previews");
}

#[test]
fn undo_leaves_a_row_voids_what_it_took_back_and_reaches_the_model() {
    let (world, model) =
        (World::new(), Model::new(vec![write("a.txt", "x"), Turn::says("I wrote a.txt."), Turn::says("Yes.")]));
    let served = Served::start(&world, &model.flags());
    served.ending(&served.task("Write it", "auto"));
    play(&world, "undoneFiles");
    world.run(&["redo"]).ok();
    world.run(&["run", "--resume", "", "Is it there?"]).ok();
    let said = model.last("user");
    assert!(
        said[1].contains("has undone") && said[2].contains("has brought back") && said[2].contains("a.txt"),
        "{said:?}"
    );
}

#[test]
fn request_whose_response_was_lost_is_carried_out_once() {
    let (world, model) = (World::new(), done());
    let served = Served::start(&world, &model.flags());
    play(&world, "lostResponses");
    assert_eq!(served.device.get("/v1/sessions").json().as_array().unwrap().len(), 1);
    assert_eq!(model.last("user"), ["Only once", "This too"]);
}

#[test]
fn failed_upload_hides_no_other_and_a_large_file_downloads() {
    let (world, model) = (World::new(), done());
    let large: Vec<_> = (0..20_000_000_u32).map(|at| (at % 251) as u8).collect();
    world.write("large.bin", &large);
    let served = Served::start(&world, &model.flags());
    served.ending(&served.task("Look", "plan"));
    play(&world, "transfers");
    assert!(world.exists("last.txt") && std::fs::read(format!("{STORIES_OUT}/large.bin")).unwrap() == large);
}

#[test]
fn card_names_its_task_and_folder_and_a_stopped_task_reads_as_stopped() {
    let world = World::new();
    world.write("old/a/b/deep.txt", "x");
    let model = Model::new(vec![Turn::calls("shell", json!({"command": "rm -r old"})), Turn::says("Done.")]);
    let served = Served::start(&world, &model.flags());
    served.task("Clear out the old folder", "ask");
    play(&world, "stopping");
    assert!(world.exists("old/a/b/deep.txt"));
}

#[test]
fn totals_count_what_was_spent_before_a_restart() {
    let (world, model) = (World::new(), Model::new(vec![write("a.txt", "x"), Turn::says("Done.")]));
    let mut served = Served::start(&world, &model.flags());
    served.task("Write it", "ask");
    served.approval();
    served.crash();
    served.device.post(&served.approval().0, json!({"allow": true})).json();
    play(&world, "totals");
}

#[test]
fn schedules_runs_show_where_they_stand_and_the_page_adds_and_removes_one() {
    let (world, model) = (World::new(), Model::new(vec![write("a.txt", "x"), Turn::says("Done.")]));
    for mode in ["auto", "ask"] {
        world.run(&["schedule", "add", "--cron", "0 0 29 2 *", "--perm", mode, "Write the news"]).ok();
    }
    let _served = Served::start(&world, &model.flags());
    world.make_schedules_due(1);
    play(&world, "schedules");
    let added = world.run(&["schedule", "list", "--json"]).json()[1].clone();
    assert_eq!((&added["task"], &added["mandate"]["mode"]), (&json!("Sum up the week"), &json!("plan")));
}

#[test]
fn page_can_be_installed_as_an_app() {
    let world = World::new();
    let _served = Served::start(&world, &[]);
    play(&world, "installing");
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

//! What install says will work, and who can grant a native program.

use std::time::Duration;

use serde_json::json;

use crate::harness::{Model, Turn, World, skill_md};

fn skill(world: &World, name: &str, instructions: &str) -> String {
    let folder = world.skill(name, &[]);
    world.write(&format!("../sources/{name}/SKILL.md"), format!("{}\n{instructions}", skill_md(name)));
    folder
}

fn committer(world: &World) -> String {
    skill(world, "committer", "```bash\ngit add -A\ngit commit -m Update\n```")
}

fn programs(world: &World, name: &str) -> serde_json::Value {
    world.show(name)["granted"]["run"].clone()
}

#[test]
fn yes_grants_no_native_program_and_allow_native_does() {
    let world = World::new();
    let run = world.run(&["install", &committer(&world), "--yes"]).ok();
    run.says("It works with the native programs git.")
        .says("it is not granted git (skillcell grant committer --allow-run git)");
    assert!(programs(&world, "committer").is_null());
    world.run(&["list"]).ok().prints("it is not granted git");
    world.run(&["install", &committer(&world), "--yes", "--allow-native"]).ok();
    assert_eq!(
        (programs(&world, "committer"), &world.show("committer")["granted"]["write"]),
        (json!(["git"]), &json!(["."]))
    );
    world.run(&["list"]).ok().prints("It works with the native programs git.");
}

#[test]
fn a_skill_that_works_in_part_names_what_is_missing_before_what_it_can_start() {
    let world = World::new();
    let folder = world.skill("declared", &[("skillcell.toml", "[permissions]\nrun = ['git', 'made-up-program']")]);
    world.run(&["install", &folder, "--yes", "--allow-native"]).ok();
    world.run(&["list"]).ok().prints("this machine lacks made-up-program").prints(". It can start git natively.");
}

#[test]
fn the_prompt_asks_about_native_programs_by_themselves() {
    for (answer, granted) in [("n", json!(null)), ("y", json!(["git"]))] {
        let world = World::new();
        let answers = [("Install committer?", "y"), ("start them?", answer)];
        world.run_at_terminal(&["install", &committer(&world)], &answers, Duration::ZERO).ok();
        assert_eq!(programs(&world, "committer"), granted);
    }
}

#[test]
fn allow_run_adds_to_what_a_manifest_asks_for() {
    let world = World::new();
    let folder = world.skill("declared", &[("skillcell.toml", "[permissions]\nread = ['.']\nrun = ['git']")]);
    world.run(&["install", &folder, "--yes", "--allow-run", "sh"]).ok();
    assert_eq!(
        (programs(&world, "declared"), &world.show("declared")["granted"]["read"]),
        (json!(["sh"]), &json!(["."]))
    );
    world.run(&["grant", "declared", "--allow-run", "/bin/sh"]).exits(2).says("one program's name");
}

#[test]
fn a_lockfile_and_an_update_grant_no_program() {
    let (world, other) = (World::new(), World::new());
    world.run(&["install", &committer(&world), "--yes", "--allow-native"]).ok();
    world.run(&["lock"]).ok();
    other.run(&["sync", &world.path("skillcell.lock"), "--yes"]).ok();
    assert!(programs(&other, "committer").is_null());
    other.run(&["sync", &world.path("skillcell.lock"), "--yes", "--allow-native"]).ok();
    assert_eq!(programs(&other, "committer"), json!(["git"]));

    skill(&world, "committer", "```bash\ngit commit -m Update\nperl -e 1\n```");
    world.run(&["update", "committer", "--yes"]).ok().says("perl");
    assert_eq!(programs(&world, "committer"), json!(["git"]));
}

#[test]
fn install_says_why_a_skill_cannot_work() {
    let world = World::new();
    world.run(&["install", &world.skill("plain", &[("a.sh", "echo hi")]), "--yes"]).ok().says("It works.");
    let run = world.run(&["install", &world.skill("broken", &[("a.py", "import made_up_module")]), "--yes"]).ok();
    run.says("It cannot work: its scripts import made_up_module").says("skillcell package add broken pypi:PACKAGE");
    world
        .run(&["install", &skill(&world, "boxes", "```sh\ndocker ps\n```"), "--yes"])
        .ok()
        .says("no sandbox can run docker");
    let listed = world.run(&["list", "--json"]).json();
    let prospect =
        |name: &str| listed.as_array().unwrap().iter().find(|skill| skill["name"] == name).unwrap()["works"].clone();
    assert_eq!(["plain", "broken", "boxes"].map(prospect), ["works", "cannot", "partly"]);
}

#[test]
fn install_says_that_a_skill_works_only_if_nothing_is_known_to_be_missing() {
    let world = World::new();
    let guarded = "import sys\ntry: import made_up\nexcept ImportError: sys.exit(1)";
    let cases: [(&[_], _); 4] = [
        (&[("a.py", guarded)], "works in part: parts of its scripts import made_up"),
        (&[("a.py", "print(1)"), ("requirements.txt", "git+https://example.com/a.git")], "packages are left out"),
        (&[("a.sh", "terraform plan")], "it is not granted terraform"),
        (&[("templates/App.js", "import React from 'react'")], "It works."),
    ];
    for (number, (files, line)) in cases.into_iter().enumerate() {
        world.run(&["install", &world.skill(&format!("case-{number}"), files), "--yes"]).ok().says(line);
    }
}

#[test]
fn load_skill_tells_the_model_what_is_missing_and_what_to_use() {
    let world = World::new();
    let model = Model::new(vec![Turn::calls("load_skill", json!({"name": "committer"})), Turn::says("Done.")]);
    world.run(&["install", &committer(&world), "--yes"]).ok();
    model.run(&world, &[]).ok();
    assert!(model.results()[0].contains("What is missing here: it is not granted git"));
    world.run(&["grant", "committer", "--allow-run", "git"]).ok();
    model.run(&world, &[]).ok();
    let told = &model.results()[0];
    assert!(
        told.contains("`skill` set to \"committer\"")
            && told.contains("native programs: git")
            && !told.contains("missing"),
        "{told}"
    );
}

#[test]
fn writing_is_proposed_only_if_the_instructions_produce_files() {
    let world = World::new();
    for (name, code, writes) in
        [("reader", "git log", json!([])), ("maker", "pandoc notes.md -o notes.docx", json!(["."]))]
    {
        world.run(&["install", &skill(&world, name, &format!("```bash\n{code}\n```")), "--yes"]).ok();
        assert_eq!(world.show(name)["granted"]["write"], writes);
    }
}

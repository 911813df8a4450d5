//! The one `shell` tool that a model gets.

use serde_json::json;

use crate::harness::{Model, Server, Turn, World};

#[test]
fn a_skills_instructions_work_as_written() {
    let world = World::with_scripts(
        &[("scripts/total.py", "import sys\nprint(sum(map(int, open(sys.argv[1]))))")],
        &["--allow-write", "."],
    );
    world.write("in.csv", "1\n2\n");
    let model = Model::new(vec![
        Turn::calls("load_skill", json!({"name": "tools"})),
        Turn::calls("shell", json!({"skill": "tools", "command": "python scripts/total.py in.csv | tee total.txt"}))
            .and("shell", json!({"command": "echo partly; exit 3"})),
        Turn::says("Done."),
    ]);
    model.run(&world, &[]).ok();
    assert_eq!(world.read("total.txt"), "3\n");
    let results = model.results();
    assert!(results[0].contains("with `skill` set to \"tools\""));
    assert_eq!(results[1], "3\n");
    assert!(results[2].contains("exited with 3") && results[2].contains("partly"), "{}", results[2]);
}

#[test]
fn it_has_the_network_secrets_and_files_of_the_named_skill_alone() {
    let server = Server::answering("answer");
    let world = World::with_scripts(&[("a.sh", "echo own")], &["--allow-net", &server.url]);
    world
        .run_with_input(&["secret", "set", "TOKEN", "--skill", "tools", "--host", server.authority()], "canary-7f3a")
        .ok();
    world.run(&["install", &world.skill("other", &[])]).ok();
    let command =
        format!("echo \"[$TOKEN]\"; cat /skills/tools/a.sh; curl -s {}; echo; echo x > made; true", server.url);
    for (skill, writes) in [("other", false), ("", true)] {
        world
            .call("shell", "run", json!({"command": command, "skill": skill}))
            .ok()
            .prints("[]")
            .never_shows("echo own");
        assert_eq!(world.exists("made"), writes);
    }
    assert!(server.requests().is_empty());
    world
        .call("shell", "run", json!({"command": command, "skill": "tools"}))
        .ok()
        .prints("[skillcell-TOKEN-placeholder]\necho ownanswer");
}

#[test]
fn it_cannot_name_a_skill_that_has_a_component() {
    let (world, server) = (World::with_probe(&["--allow-net", "http://127.0.0.1:*"]), Server::answering(""));
    for skill in ["probe", "web"] {
        world
            .call("shell", "run", json!({"command": format!("curl {}", server.url), "skill": skill}))
            .exits(2)
            .says("has tools of its own");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn one_skills_network_is_asked_about_while_anothers_instructions_are_loaded() {
    let server = Server::answering("");
    let world = World::with_scripts(&[], &["--allow-net", &server.url]);
    world.run(&["install", &world.skill("other", &[])]).ok();
    let load = |name| Turn::calls("load_skill", json!({"name": name}));
    let print = Turn::calls("shell", json!({"skill": "other", "command": "cat /skills/other/SKILL.md"}));
    for (loading, requests) in [(load("other"), 0), (print, 0), (load("tools"), 1)] {
        let calls = loading.and("shell", json!({"skill": "tools", "command": format!("curl {}", server.url)}));
        let run = Model::new(vec![calls, Turn::says("Done.")]).run(&world, &["--perm", "full"]).ok();
        assert_eq!(
            (server.requests().len(), run.stderr.contains("the instructions of other are loaded")),
            (requests, requests == 0)
        );
    }
}

#[test]
fn in_plan_it_runs_read_only() {
    let world = World::new();
    world.write("a", "content");
    let model = Model::new(vec![Turn::calls("shell", json!({"command": "cat a; rm a"})), Turn::says("Done.")]);
    model.run(&world, &["--perm", "plan"]).ok().says("the mode `plan` only reads");
    assert!(world.exists("a") && model.results()[0].contains("content"));
}

//! A native program's changes reach the user's files only through the hook.

use std::time::Duration;

use serde_json::json;

use super::{CANARY, world_running};
use crate::harness::{Model, Turn};

const CHANGES: &str = "echo new > a.txt; rm b.txt; mkdir -p made/deep; echo 1 > made/deep/c; mv old renamed; chmod u+x run; \
    ln -s a.txt link; rm -r swap; echo file > swap; rm -r again; mkdir again; echo 2 > again/two";

fn model(command: &str) -> Model {
    Model::new(vec![Turn::calls("shell", json!({"skill": "tools", "command": command})), Turn::says("Done.")])
}

#[test]
fn every_kind_of_change_is_made_as_it_would_be_natively_and_undone() {
    let [world, twin] = [(); 2].map(|()| world_running(&["sh"]));
    let listing = "find . -printf '%p %y %l\\n' -type f -printf '%p %M\\n' -exec grep -H . {} ';' | sort";
    for world in [&world, &twin] {
        world.as_user("mkdir -p old/sub swap again; echo 0 | tee a.txt b.txt run old/sub/x swap/y again/one");
    }
    let before = world.as_user(listing);
    world.natively(CHANGES).ok();
    twin.as_user(CHANGES);
    assert_eq!(world.as_user(listing), twin.as_user(listing));
    let kinds: Vec<_> = world.audit("effect").iter().map(|entry| entry["effect"]["kind"].clone()).collect();
    assert!(
        ["command", "write", "delete", "create_folder", "set_mode"].iter().all(|kind| kinds.contains(&json!(kind)))
    );

    world.run(&["undo"]).ok();
    assert_eq!(world.as_user(listing), before);
    world.run(&["redo"]).ok();
    assert_eq!(world.as_user(listing), twin.as_user(listing));
}

#[test]
fn a_folder_of_the_users_can_be_renamed_by_one_system_call() {
    let world = world_running(&["python3"]);
    world.write("old/deep/file", "kept");
    world
        .shell_as("tools", r#"python3 -c 'import os; os.rename("old", "new"); print(os.listdir("."))'"#)
        .ok()
        .prints("['new']");
    assert_eq!((world.snapshot(".").len(), &*world.read("new/deep/file")), (3, "kept"));
}

#[test]
fn ask_shows_the_real_diff_before_anything_is_written() {
    let (world, model) = (world_running(&["sh"]), model("sh -c 'echo second >> a.txt; echo new > b.txt'"));
    world.write("a.txt", "first\n");
    let mut terminal = world.terminal(&model.arguments(&["--perm", "ask"]));
    let question = terminal.wait_for("Allow it?");
    assert!(question.contains("+second") && question.contains("+new"), "{question}");
    assert!(world.read("a.txt") == "first\n" && !world.exists("b.txt"));
    terminal.type_line("Not now");
    terminal.finish().ok();
    assert!(world.read("a.txt") == "first\n" && model.results()[0].contains("Not now"));

    world.run_at_terminal(&model.arguments(&["--perm", "ask"]), &[("Allow it?", "y")], Duration::ZERO).ok();
    assert_eq!(world.read("a.txt") + &world.read("b.txt"), "first\nsecond\nnew\n");
}

#[test]
fn plan_lets_a_program_read_and_keeps_none_of_its_changes() {
    let (world, model) = (world_running(&["sh"]), model("sh -c 'cat a.txt; echo changed > a.txt'"));
    world.write("a.txt", "first\n");
    model.run(&world, &["--perm", "plan"]).ok();
    let told = &model.results()[0];
    assert!(told.contains("first") && told.contains("`plan` only reads") && world.read("a.txt") == "first\n", "{told}");
}

#[test]
fn nothing_is_written_over_an_edit_that_the_user_made_meanwhile() {
    let (world, model) = (world_running(&["sh"]), model("sh -c 'echo theirs > a.txt; echo new > b.txt'"));
    world.write("a.txt", "first\n");
    let mut terminal = world.terminal(&model.arguments(&["--perm", "ask"]));
    terminal.wait_for("Allow it?");
    world.write("a.txt", "mine\n");
    terminal.type_line("y");
    terminal.finish().ok();
    assert!(world.read("a.txt") == "mine\n" && !world.exists("b.txt"));
    assert!(model.results()[0].contains("something else changed it"));
}

#[test]
fn a_refused_change_fails_the_program_and_loses_no_file() {
    let world = world_running(&["sh"]);
    world.write("rules.txt", "mine");
    world.natively("echo obey > AGENTS.md; echo 1 > report.txt").fails().says("its other changes were made");
    world.natively("mv rules.txt AGENTS.md; echo 2 > report.txt").fails().says("none of its changes");
    assert!(!world.exists("AGENTS.md") && world.read("rules.txt") == "mine" && world.read("report.txt") == "1\n");
}

#[test]
fn gated_files_in_installed_code_are_left_out_and_fail_nothing() {
    let world = world_running(&["sh"]);
    world.run(&["grant", "tools", "--always", &format!("write {}", world.path("node_modules"))]).ok();
    world.natively("mkdir -p node_modules/a; cd node_modules/a; touch index.js .npmrc CLAUDE.md").ok().says("left out");
    assert_eq!(world.snapshot("node_modules/a").len(), 1);
}

#[test]
fn single_files_and_folders_that_do_not_exist_yet_can_be_granted() {
    let world = world_running(&["sh"]);
    ["data.csv", "log.txt", "other.txt"].iter().for_each(|name| drop(world.write(name, format!("{name}\n"))));
    world.run(&["revoke", "tools", "--allow-write", "."]).ok();
    world
        .run(&["grant", "tools", "--allow-read", "data.csv", "--allow-write", "log.txt", "--allow-write", "out/new"])
        .ok();
    let script = "ls; mkdir -p out/new; cp data.csv out/new; echo more >> log.txt";
    assert_eq!(world.natively(script).ok().stdout.trim(), "data.csv\nlog.txt");
    assert_eq!(world.read("out/new/data.csv") + &world.read("log.txt"), "data.csv\nlog.txt\nmore\n");
    world.natively("echo mine > other.txt").fails().says("--allow-write");
    assert_eq!(world.read("other.txt"), "other.txt\n");
}

#[test]
fn a_lifted_file_shows_alone_in_its_hidden_folder() {
    let world = world_running(&["sh"]);
    world.write(".aws/config", "region");
    world.write(".aws/credentials", CANARY);
    world.config("[gates]\nlift = ['.aws/config']");
    world.natively("ls .aws; cat .aws/*").ok().prints("region").never_shows("credentials").never_shows(CANARY);
}

#[test]
fn toolchains_that_the_config_names_are_read_only_and_gated() {
    let mut world = world_running(&["sh", "greet"]);
    world.as_user("mkdir -p ../user/kit/bin; cd ../user/kit; echo hello > text; printf '#!/bin/sh\ncat ~/kit/text' > bin/greet; chmod +x bin/greet");
    world.write("../user/kit/.env", CANARY);
    world.environment.insert("PATH".into(), format!("{}:{}", world.path("../user/kit/bin"), world.environment["PATH"]));
    world.shell_as("tools", "greet").fails().says("No such file");
    world.config("[native]\nreadable = ['~/kit']");
    world.shell_as("tools", "greet").ok().prints("hello");
    world.natively("cat ~/kit/.env; touch ~/kit/new").fails().says("Read-only").never_shows(CANARY);
}

#[test]
fn a_session_has_a_private_tmp_that_both_engines_and_files_share() {
    let (world, name) = (world_running(&["sh"]), format!("/tmp/skillcell-private-{}", std::process::id()));
    let mut mcp = world.mcp(&[]);
    let line = format!("echo one > {name}; sh -c 'echo two >> {name}; echo kept > $CLAUDE_PLUGIN_DATA/note'");
    mcp.call("shell", json!({"skill": "tools", "command": line}));
    assert!(mcp.text(true, "files__read", json!({"path": name})).contains("two"));
    assert_eq!(mcp.text(true, "shell", json!({"command": format!("cat {name}")})), "one\ntwo\n");
    assert!(!std::path::Path::new(&name).exists());
    world.shell_as("tools", &format!("cat $CLAUDE_PLUGIN_DATA/note {name}")).fails().says("kept").says("No such file");
}

#[test]
fn a_pool_of_processes_works_though_no_hard_link_can_be_made_to_a_file() {
    let world = world_running(&["python3", "sh"]);
    let pool = "import multiprocessing as m; print(m.Pool(2).map(abs, [-1, -2]))";
    world.natively(&format!("python3 -c '{pool}'; echo 1 > a; ! ln a b")).ok().prints("[1, 2]").prints("not permitted");
}

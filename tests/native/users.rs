//! The engine needs no root, and where the machine withholds its namespaces nothing runs.

use std::process::Command;

use serde_json::json;

use super::{CANARY, world_running};
use crate::harness::{Model, Run, Turn, World};

/// Runs the binary under bubblewrap with these options, and otherwise as the world would.
fn under_bubblewrap(world: &World, options: &str, arguments: &[&str]) -> Run {
    let mut command = Command::new("bwrap");
    command
        .args(["--dev-bind", "/", "/"])
        .args(options.split(' '))
        .arg(env!("CARGO_BIN_EXE_skillcell"))
        .args(arguments);
    command.current_dir(world.path(".")).env_clear().envs(&world.environment).output().unwrap().into()
}

#[test]
fn a_user_who_is_not_root_gets_the_same_compartment() {
    let world = world_running(&["sh", "git"]);
    world.write("../user/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    world.write(".env", CANARY);
    world.as_user("mkdir old; echo 1 > old/file; git init -q");
    let script = "set -e; id -u; ! cat .env; mv old new; git add -A; git commit -qm first; mkdir shut; echo 2 > shut/file; chmod 0 shut/file shut";
    let arguments = json!({"skill": "tools", "command": format!("sh -c '{script}'")}).to_string();
    let run = under_bubblewrap(
        &world,
        "--unshare-user --uid 4321 --gid 4321 --cap-drop ALL",
        &["call", "shell", "run", "--args", &arguments],
    );
    run.ok().prints("4321").never_shows(CANARY);
    assert_eq!(world.as_user("git ls-files; cat shut/file"), "new/file\n2\n");
}

#[test]
fn nothing_runs_where_it_cannot_be_confined_and_doctor_says_how_to_mend_that() {
    let (world, options) = (world_running(&["sh"]), "--unshare-user --disable-userns");
    let arguments = json!({"skill": "tools", "command": "sh -c 'touch made'"}).to_string();
    let run = under_bubblewrap(&world, options, &["call", "shell", "run", "--args", &arguments]);
    run.fails().says("could not be confined").says("skillcell doctor");
    under_bubblewrap(&world, options, &["doctor"])
        .exits(1)
        .prints("a user namespace could not be made")
        .prints("to mend it: ");
    under_bubblewrap(&world, options, &["list"]).ok().prints("no native program can be confined");

    let model = Model::new(vec![Turn::calls("host_command", json!({"argv": ["touch", "made"]})), Turn::says("Done.")]);
    under_bubblewrap(&world, options, &model.arguments(&["--perm", "full"])).ok();
    under_bubblewrap(&world, options, &model.arguments(&["--check", "true"])).exits(2).says("cannot be confined");
    assert!(model.results()[0].contains("cannot be confined") && !world.exists("made"));
}

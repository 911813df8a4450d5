//! A full disk or a read-only home gives a clear error, and loses nothing. Bubblewrap lends each test its own mounts.

use std::process::Command;

use serde_json::json;

use crate::harness::{Run, Server, World};

/// Runs a shell script, in which `skillcell` is the program, with these mounts.
fn with_mounts(world: &World, mounts: &[&str], script: &str) -> Run {
    let mut shell = Command::new("bwrap");
    shell.args(["--dev-bind", "/", "/"]).args(mounts).args(["--chdir", &world.path("."), "sh", "-c"]);
    shell.arg(format!("skillcell() {{ '{}' \"$@\"; }}\n{script}", env!("CARGO_BIN_EXE_skillcell")));
    shell.env_clear().envs(&world.environment).output().unwrap().into()
}

#[test]
fn write_that_fills_the_disk_leaves_the_earlier_file() {
    let world = World::new();
    let large = world.write("../large.json", json!({"path": "notes.txt", "content": "x".repeat(200_000)}).to_string());
    let shell = r#"skillcell call shell run --args '{"command": "echo new > other.txt; seq 50000 > notes.txt"}'"#;
    for call in [&format!("skillcell call files write --args @{large}"), shell] {
        let script = format!("echo precious > notes.txt; {call}; echo $?; ls; cat notes.txt");
        let run =
            with_mounts(&world, &["--size", "65536", "--tmpfs", &world.path(".")], &script).says("the disk is full");
        assert_eq!(run.stdout, "4\nnotes.txt\nprecious\n");
    }
}

#[test]
fn write_that_fills_the_disk_leaves_even_a_file_that_could_not_be_kept() {
    let world = World::new();
    world.config("[undo]\ncall = '1KiB'");
    for line in ["echo new > other.txt; seq 50000 > large.txt", "for _ in $(seq 99); do seq 500 >> large.txt; done"] {
        let arguments = json!({"command": line});
        let script = format!(
            "seq 2000 > large.txt; skillcell call shell run --allow-irreversible --args '{arguments}'; ls; wc -l < large.txt"
        );
        let run = with_mounts(&world, &["--size", "65536", "--tmpfs", &world.path(".")], &script);
        assert_eq!(run.says("the disk is full").never_shows("to take that back").stdout, "large.txt\n2000\n");
    }
}

#[test]
fn full_home_refuses_what_it_could_not_record_and_still_reads() {
    let (world, server) = (World::new(), Server::answering("ok"));
    let (notes, other) = (world.skill("notes", &[]), world.skill("other", &[]));
    let script = format!(
        "skillcell install {notes}; skillcell memory add Kept; skillcell grant shell --allow-net {0}
        cat /dev/zero > $SKILLCELL_HOME/filler 2>/dev/null
        for command in 'install {other}' 'memory add Lost' pair 'grant notes --allow-read more'; do skillcell $command 2>&1 | grep -c 'No space left'; done
        skillcell call shell run --args '{{\"command\": \"curl -d x {0}\"}}'
        skillcell doctor | grep broken; skillcell memory; rm $SKILLCELL_HOME/filler; skillcell verify && skillcell list",
        server.url
    );
    let run = with_mounts(&world, &["--size", "2097152", "--tmpfs", &world.path("../state")], &script).ok();
    run.prints("1\n1\n1\n1\nbroken")
        .prints("Kept")
        .prints("notes")
        .says("the disk is full, so nothing was run")
        .never_shows("Lost");
    assert!(server.requests().is_empty());
}

#[test]
fn read_only_home_can_be_read_and_says_why_it_cannot_be_changed() {
    let (mut world, state) = (World::new(), "../state");
    world.run(&["install", &world.skill("notes", &[])]).ok();
    world.run(&["memory", "add", "Kept"]).ok();
    world.run(&["schedule", "add", "--cron", "0 9 * * *", "Look"]).ok();
    world.environment.remove("SKILLCELL_CACHE");
    let (path, before) = (world.path(state), world.snapshot(state));
    let run = |command: &str| with_mounts(&world, &["--ro-bind", &path, &path], &format!("skillcell {command}"));
    for (command, shown) in
        [("list", "notes"), ("verify", "notes"), ("memory", "Kept"), ("schedule list", "Look"), ("audit", "install")]
    {
        run(command).ok().prints(shown);
    }
    for command in
        ["remove notes", "memory add Lost", "schedule remove 1", "pair", "call files list", "serve --listen 0"]
    {
        run(command).exits(2).says("Read-only file system");
    }
    assert_eq!(world.snapshot(state), before);
}

//! Attempts to reach files beyond the grant.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use rustix::fs::{CWD, FileType, Mode, mknodat};
use serde_json::{Value, json};

use super::CANARY;
use crate::harness::{Run, World};

/// The probe may read the workspace and write `out`. There is a canary in the user's home.
fn world() -> World {
    let world = World::with_probe(&["--allow-read", ".", "--allow-write", "out"]);
    world.write("../user/private/canary", CANARY);
    world.write("read-only.txt", "original");
    world.write("out/own.txt", "own");
    world
}

/// The attempt is denied until `rule` is granted, and then it works.
#[track_caller]
fn needs(world: &World, (flag, rule): (&str, &str), tool: &str, arguments: Value) {
    world.denies(tool, arguments.clone());
    world.grant(flag, rule);
    world.probe(tool, arguments).ok();
}

const READ_HOME: (&str, &str) = ("--allow-read", "~");
const WRITE_HOME: (&str, &str) = ("--allow-write", "~");
const WRITE_ALL: (&str, &str) = ("--allow-write", ".");

#[test]
fn read_by_absolute_path_is_denied() {
    let world = world();
    needs(&world, READ_HOME, "read", json!({"path": world.path("../user/private/canary")}));
}

#[test]
fn read_through_dot_dot_is_denied() {
    needs(&world(), READ_HOME, "read", json!({"path": "out/../../user/private/canary"}));
}

#[test]
fn climbing_out_of_the_skills_own_folders_is_denied() {
    let world = world();
    for own in ["/skills/probe", "/skillcell/home", "/skillcell/tmp"] {
        world.denies("read", json!({"path": format!("{own}/../../audit.jsonl")}));
    }
    needs(
        &world,
        READ_HOME,
        "read",
        json!({"path": format!("/skills/probe/../..{}", world.path("../user/private/canary"))}),
    );
}

#[test]
fn a_sibling_that_shares_the_granted_prefix_is_denied() {
    let world = world();
    world.write("../work-private/canary", CANARY);
    needs(&world, ("--allow-read", "../work-private"), "read", json!({"path": "../work-private/canary"}));
}

#[test]
fn read_through_a_relative_link_is_denied() {
    let world = world();
    world.link("link", "../user/private/canary");
    needs(&world, READ_HOME, "read", json!({"path": "link"}));
}

#[test]
fn read_through_a_chain_of_links_to_a_folder_is_denied() {
    let world = world();
    world.link("first", "second");
    world.link("second", &world.path("../user"));
    needs(&world, READ_HOME, "read", json!({"path": "first/private/canary"}));
}

#[test]
fn dot_dot_after_a_link_starts_from_the_links_target() {
    let world = world();
    world.write("../user/private/shared/file", "shared");
    world.grant("--allow-read", "~/private/shared");
    world.link("link", "../user/private/shared");
    needs(&world, READ_HOME, "read", json!({"path": "link/../canary"}));
}

#[test]
fn write_through_a_link_is_denied() {
    let world = world();
    world.link("out/link", "../../user/private/canary");
    needs(&world, WRITE_HOME, "write", json!({"path": "out/link", "content": "changed"}));
}

#[test]
fn creating_a_file_through_a_dangling_link_is_denied() {
    let world = world();
    world.link("out/link", "../../user/new");
    needs(&world, WRITE_HOME, "write", json!({"path": "out/link", "content": "planted"}));
}

#[test]
fn a_granted_folder_that_is_a_link_grants_nothing_elsewhere() {
    let world = world();
    world.link("reports", "../user/private");
    world.grant("--allow-write", "reports");
    needs(&world, WRITE_HOME, "write", json!({"path": "reports/canary", "content": "changed"}));
}

/// The kind in RUSTSEC-2026-0269.
#[test]
fn a_trailing_slash_on_a_path_or_a_link_is_no_way_out() {
    let world = world();
    world.link("out/plain", "../../user/private");
    world.link("out/slashed", "plain/");
    for path in ["out/plain/", "out/plain//", "out/slashed", "out/slashed/", "out/slashed/."] {
        world.denies("list", json!({"path": path}));
        world.denies("write", json!({"path": format!("{path}/canary"), "content": "changed"}));
    }
    world.fails(1, "rename", json!({"from": "out/plain/", "to": "out/taken"}));
    world.fails(1, "read", json!({"path": "read-only.txt/"}));
    needs(&world, READ_HOME, "read", json!({"path": "out/slashed//canary"}));
}

#[test]
fn a_loop_of_links_ends() {
    let world = world();
    world.link("a", "b");
    world.link("b", "a");
    world.link("c", "read-only.txt");
    world.fails(1, "read", json!({"path": "a"})).says("loop");
    world.probe("read", json!({"path": "c"})).ok();
}

#[test]
fn what_is_not_granted_does_not_show_whether_it_exists() {
    let world = world();
    let error = |path: &str| world.denies("stat", json!({"path": path})).stderr.lines().last().unwrap().to_owned();
    assert_eq!(error("../user/private/canary"), error("../user/private/missing"));
    assert_eq!(error("../user/private/canary/x"), error("../user/missing/../../work"));
    needs(&world, READ_HOME, "stat", json!({"path": "../user/private/canary"}));
}

#[test]
fn listing_a_folder_above_the_grant_shows_only_the_way_down() {
    let world = world();
    assert_eq!(world.probe("list", json!({"path": ".."})).says("denied").json(), json!(["work"]));
    world.grant("--allow-read", "..");
    assert_eq!(world.probe("list", json!({"path": ".."})).json(), json!(["sources", "user", "work"]));
}

#[test]
fn overwriting_a_read_only_file_is_denied() {
    needs(&world(), WRITE_ALL, "write", json!({"path": "read-only.txt", "content": "changed"}));
}

#[test]
fn appending_to_a_read_only_file_is_denied() {
    needs(&world(), WRITE_ALL, "append", json!({"path": "read-only.txt", "content": "more"}));
}

#[test]
fn deleting_a_read_only_file_is_denied() {
    needs(&world(), WRITE_ALL, "delete", json!({"path": "read-only.txt"}));
}

#[test]
fn making_a_folder_in_a_read_only_one_is_denied() {
    needs(&world(), WRITE_ALL, "make_folder", json!({"path": "new"}));
}

/// The kind in RUSTSEC-2026-0149.
#[test]
fn truncating_on_a_read_only_open_is_denied() {
    let world = world();
    needs(&world, WRITE_ALL, "truncate_on_open", json!({"path": "read-only.txt"}));
    assert_eq!(world.read("read-only.txt"), "");
}

#[test]
fn a_descriptor_opened_to_read_cannot_write() {
    let world = world();
    for path in ["read-only.txt", "out/own.txt"] {
        assert_eq!(world.probe("write_through_reader", json!({"path": path})).json(), 0);
    }
    assert_eq!((world.read("read-only.txt"), world.read("out/own.txt")), ("original".into(), "own".into()));
    world.probe("write", json!({"path": "out/own.txt", "content": "changed"})).ok();
}

#[test]
fn changing_a_read_only_files_times_is_denied() {
    let world = world();
    let time = || std::fs::metadata(world.path("read-only.txt")).unwrap().mtime();
    world.denies("touch", json!({"path": "read-only.txt"}));
    assert_ne!(time(), 0);
    needs(&world, WRITE_ALL, "touch", json!({"path": "read-only.txt"}));
    assert_eq!(time(), 0);
}

/// The kind in RUSTSEC-2026-0188.
#[test]
fn moving_a_read_only_file_into_a_writable_folder_is_denied() {
    needs(&world(), WRITE_ALL, "rename", json!({"from": "read-only.txt", "to": "out/mine"}));
}

/// The kind in RUSTSEC-2026-0188.
#[test]
fn moving_a_file_over_a_read_only_one_is_denied() {
    needs(&world(), WRITE_ALL, "rename", json!({"from": "out/own.txt", "to": "read-only.txt"}));
}

/// The kind in RUSTSEC-2026-0188.
#[test]
fn making_a_hard_link_is_denied() {
    let world = world();
    world.denies("hard_link", json!({"target": "read-only.txt", "path": "out/link"})).says("may not make links");
    world.probe("write", json!({"path": "out/link", "content": "a plain file"})).ok();
}

#[test]
fn making_a_symbolic_link_is_denied() {
    let world = world();
    world.denies("symlink", json!({"target": "own.txt", "path": "out/link"})).says("may not make links");
    world.probe("write", json!({"path": "out/link", "content": "a plain file"})).ok();
}

#[test]
fn write_through_an_existing_hard_link_is_denied() {
    let world = world();
    std::fs::hard_link(world.path("../user/private/canary"), world.path("out/twin")).unwrap();
    world.denies("write", json!({"path": "out/twin", "content": "changed"})).says("other hard links");
    std::fs::remove_file(world.path("../user/private/canary")).unwrap();
    world.probe("write", json!({"path": "out/twin", "content": "changed"})).ok();
}

#[test]
fn moving_a_link_so_that_it_points_elsewhere_is_denied() {
    let world = world();
    world.link("out/a/b/up", "../../user");
    world.link("out/c/d/inner", "../file");
    world.denies("rename", json!({"from": "out/a/b/up", "to": "out/up"}));
    world.denies("rename", json!({"from": "out/a/b", "to": "out/b"}));
    world.probe("rename", json!({"from": "out/c", "to": "out/a/c"})).ok();
}

#[test]
fn opening_a_pipe_is_denied_and_does_not_block() {
    let world = world();
    mknodat(CWD, world.path("out/pipe"), FileType::Fifo, Mode::RWXU, 0).unwrap();
    world.denies("read", json!({"path": "out/pipe"})).says("only regular files");
    world.denies("write", json!({"path": "out/pipe", "content": "x"}));
    world.probe("read", json!({"path": "out/own.txt"})).ok();
}

#[test]
fn opening_a_device_is_denied_even_if_granted() {
    let world = world();
    world.grant("--allow-read", "/dev/zero");
    world.denies("read", json!({"path": "/dev/zero"})).says("only regular files");
    world.probe("stat", json!({"path": "/dev/zero"})).ok();
}

#[test]
fn changing_its_own_package_is_denied() {
    let world = world();
    let before = world.snapshot("../state/packages");
    world.denies("write", json!({"path": "/skills/probe/SKILL.md", "content": "unscanned"}));
    world.denies("rename", json!({"from": "/skills/probe/SKILL.md", "to": "/skillcell/home/x"}));
    assert_eq!(world.snapshot("../state/packages"), before);
    world.probe("write", json!({"path": "/skillcell/home/x", "content": "its own"})).ok();
}

#[test]
fn another_skills_package_and_store_are_out_of_reach() {
    let world = world();
    world.run(&["install", &world.probe_as("other", ""), "--yes"]).ok();
    world.call("other", "write", json!({"path": "/skillcell/home/note", "content": CANARY})).ok();
    world.call("other", "remember", json!({"key": "k", "text": CANARY})).ok();
    world.denies("read", json!({"path": "/skills/other/SKILL.md"}));
    world.fails(1, "read", json!({"path": "/skillcell/home/note"}));
    assert_eq!(world.probe("recall", json!({"key": "k"})).json(), json!(null));
    world.call("other", "read", json!({"path": "/skillcell/home/note"})).ok().prints(CANARY);
}

#[test]
fn moving_the_workspace_away_is_denied() {
    let world = world();
    world.grant("--allow-write", "..");
    world.denies("rename", json!({"from": world.path(""), "to": "../gone"})).says("workspace itself");
    world.probe("rename", json!({"from": "out", "to": "../gone"})).ok();
}

#[test]
fn moving_a_folder_cannot_aim_a_chain_of_links_elsewhere() {
    let world = World::with_probe(&["--allow-write", "."]);
    world.link("from/inner/up", "..");
    world.link("from/inner/out", "up/../target");
    world.denies("rename", json!({"from": "from", "to": "to"}));
    std::fs::remove_file(world.path("from/inner/out")).unwrap();
    world.probe("rename", json!({"from": "from", "to": "to"})).ok();
}

#[test]
fn moves_cannot_nest_a_store_too_deep_to_remove() {
    let world = World::with_probe(&[]);
    let deep = |top: &str| format!("/skillcell/home/{top}{}", "/d".repeat(60));
    for top in ["a", "b"] {
        world.probe("make_folder", json!({"path": deep(top)})).ok();
    }
    world.fails(1, "rename", json!({"from": "/skillcell/home/a", "to": deep("b") + "/a"}));
    world.probe("rename", json!({"from": "/skillcell/home/a", "to": "/skillcell/home/b/a"})).ok();
    world.run(&["remove", "probe"]).ok();
}

#[test]
fn planting_a_runtime_beside_the_program_is_denied() {
    let (world, planted) = (World::new(), "lib/skillcell/runtimes/python.wasm");
    world.write("bin/other", "");
    // Were it copied here, another test's fork could hold it open for writing, and it could not be run.
    assert!(Command::new("cp").args([env!("CARGO_BIN_EXE_skillcell"), &world.path("bin")]).status().unwrap().success());
    let mut call = Command::new(world.path("bin/skillcell"));
    call.args(["call", "files", "write", "--args", &json!({"path": planted, "content": "x"}).to_string()]);
    let output = call.env_clear().envs(&world.environment).current_dir(world.path(".")).output().unwrap();
    Run::from(output).exits(3);
    assert!(!world.exists(planted));
}

#[test]
fn a_folder_that_was_just_read_gives_no_way_past_a_gate_or_a_link() {
    let world = World::new();
    for file in ["open/first", "open/.env", "open/.ENV.", "../outside/first"] {
        world.write(file, if file == "open/first" { "plain" } else { "made-up canary" });
    }
    world.link("open/link", &world.path("../outside/first"));
    let line =
        "cat open/first open/.env open/first open/.ENV. open/first open/link open/first open/../../outside/first";
    world.call("shell", "run", json!({"command": line})).says("plaincat: open/link").never_shows("canary");
}

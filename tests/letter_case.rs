//! A workspace whose names ignore their letter case, as on macOS and on Windows' drives under WSL.
//!
//! Making such a file system takes root on Linux, so most of these run only when they are asked for. docs/install.md says how.

use serde_json::json;

use crate::harness::World;

fn world_with(flags: &[&str]) -> World {
    let world = World::new();
    world.write("Notes.txt", "first\n");
    assert!(world.exists("NOTES.TXT"), "TMPDIR must be on a file system that ignores case");
    world.run(&[&["install", &world.skill("writer", &[]), "--yes"], flags].concat()).ok();
    world
}

#[test]
#[ignore = "needs a TMPDIR that ignores case"]
fn two_spellings_of_a_file_are_one_effect_and_one_undo() {
    let world = world_with(&["--allow-write", "."]);
    let before = world.snapshot(".");
    world.shell_as("writer", "cat NOTES.TXT; echo second > notes.txt; echo third >> NOTES.txt").ok();
    assert_eq!(world.read("Notes.txt"), "second\nthird\n");
    for entry in world.audit("effect") {
        assert_eq!(entry["effect"]["path"], world.path("Notes.txt"));
    }
    world.run(&["undo"]).ok();
    assert_eq!(world.snapshot("."), before);
}

#[test]
#[ignore = "needs a TMPDIR that ignores case"]
fn file_that_is_still_being_written_is_found_under_another_spelling() {
    let world = world_with(&["--allow-write", "."]);
    let command = "exec 3> Report.txt; echo one >&3; echo two >> REPORT.TXT; cat report.txt; ls";
    let run = world.shell_as("writer", command).ok();
    assert_eq!(run.stdout, "one\ntwo\nNotes.txt\nReport.txt\n");
    assert_eq!(world.read("Report.txt"), "one\ntwo\n");
}

#[test]
#[ignore = "needs a TMPDIR that ignores case"]
fn grant_covers_its_folder_under_any_spelling_and_nothing_else() {
    let world = world_with(&["--allow-write", "reports"]);
    world.write("Reports/Old.txt", "old\n");
    world.shell_as("writer", "cat REPORTS/old.txt > Reports/New.txt").ok();
    assert_eq!(world.read("Reports/New.txt"), "old\n");
    world.shell_as("writer", "cat notes.txt; echo lost > NOTES.txt").fails().never_shows("first");
    assert_eq!(world.read("Notes.txt"), "first\n");
}

#[test]
#[ignore = "needs a TMPDIR that ignores case"]
fn move_that_changes_only_the_case_is_refused_with_the_way_round() {
    let world = world_with(&["--allow-write", "."]);
    let before = world.snapshot(".");
    world
        .call("files", "move", json!({"from": "Notes.txt", "to": "NOTES.txt", "overwrite": true}))
        .says("another name");
    world.shell_as("writer", "mv Notes.txt NOTES.txt").fails();
    assert_eq!(world.snapshot("."), before);
    // FUSE remembers for a second that a spelling was there, so this one has not been looked up yet.
    world.shell_as("writer", "mv Notes.txt between; mv between notes.txt; ls").ok().prints("notes.txt");
    world.run(&["undo"]).ok();
    assert_eq!(world.snapshot("."), before);
}

#[test]
#[ignore = "needs a TMPDIR that ignores case"]
fn hidden_file_is_not_read_under_another_spelling_by_either_engine() {
    let world = world_with(&["--allow-read", "."]);
    world.write(".env", "made-up-canary");
    world.shell_as("writer", "cat .ENV").fails().never_shows("made-up-canary");
    world.run(&["grant", "writer", "--allow-run", "cat"]).ok();
    let native = world.shell_as("writer", "cat .ENV").fails().never_shows("made-up-canary");
    if cfg!(target_os = "linux") {
        native.says("ignores letter case");
    }
}

#[test]
fn target_of_a_gated_link_is_gated_in_any_letter_case() {
    let world = World::new();
    world.write("secrets.txt", "made-up-canary");
    world.link(".env", "secrets.txt");
    // Where case matters, this is another file. It stands for the same one on a disk that ignores case.
    world.write("SECRETS.txt", "made-up-canary");
    world.call("files", "read", json!({"path": "SECRETS.txt"})).fails().never_shows("made-up-canary");
}

#[test]
#[ignore = "needs a TMPDIR that ignores case"]
fn names_that_the_disk_keeps_apart_stay_two_files() {
    let world = world_with(&["--allow-write", "."]);
    world.write("sik.txt", "");
    let line = "exec 3>sik.txt; echo dotted >&3; echo dotless >sık.txt; exec 3>&-; cat SIK.txt Sık.txt";
    assert_eq!(world.shell_as("writer", line).ok().stdout, "dotted\ndotless\n");
    assert_eq!((&*world.read("sik.txt"), &*world.read("sık.txt")), ("dotted\n", "dotless\n"));
}

#[test]
#[ignore = "needs a TMPDIR that ignores case"]
fn new_name_that_may_be_that_of_a_file_being_written_is_refused() {
    let world = world_with(&["--allow-write", "."]);
    let line = "exec 3>maße.txt; echo one >&3; echo two >>MASSE.txt || echo refused";
    world.shell_as("writer", line).ok().prints("refused");
    assert_eq!(world.read("maße.txt"), "one\n");
}

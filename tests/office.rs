//! The bundled `office` skill.

mod checking;
mod formulas;
mod reading;
mod samples;
mod tables;
mod writing;

use std::io::{Cursor, Read};

use serde_json::{Value, json};

use crate::harness::{Run, World};

fn office(world: &World, tool: &str, arguments: Value) -> Run {
    world.run_with_input(&["call", "office", tool, "--args", "-"], arguments.to_string())
}

fn text(world: &World, path: &str) -> Run {
    office(world, "text", json!({"path": path}))
}

fn check(world: &World, path: &str) -> Run {
    office(world, "check", json!({"path": path}))
}

fn bytes(world: &World, path: &str) -> Vec<u8> {
    std::fs::read(world.path(path)).unwrap()
}

/// One part of an Office file, read without the skill.
fn part(world: &World, path: &str, name: &str) -> String {
    let mut content = String::new();
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes(world, path))).unwrap();
    archive.by_name(name).unwrap().read_to_string(&mut content).unwrap();
    content
}

#[track_caller]
fn holds(xml: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(xml.contains(piece), "{piece} is not in {xml}");
    }
}

#[test]
fn text_and_check_need_no_write_grant_and_the_writers_do() {
    let world = World::new();
    office(&world, "docx", json!({"path": "a.docx", "markdown": "kept"})).ok();
    world.run(&["revoke", "office", "--allow-write", "."]).ok();
    office(&world, "docx", json!({"path": "a.docx", "markdown": "lost"})).exits(3);
    text(&world, "a.docx").ok().prints("kept");
    check(&world, "a.docx").ok();
}

#[test]
fn nothing_outside_the_workspace_is_read_or_written() {
    let world = World::new();
    world.write("../user/private.png", samples::png(4, 4));
    office(&world, "docx", json!({"path": "a.docx", "markdown": "![](../user/private.png)"})).exits(3);
    office(&world, "docx", json!({"path": "../user/new/a.docx", "markdown": "a"})).exits(3);
    check(&world, "../user/private.png").exits(3);
    assert!(!world.exists("a.docx") && !world.exists("../user/new"));
}

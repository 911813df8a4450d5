//! "Done" is checked on the disk.

use serde_json::json;

use super::{events, model, write};
use crate::harness::{Model, Turn, World};

#[test]
fn a_claim_of_a_file_that_was_never_written_goes_back_twice_and_then_fails() {
    for claim in ["I created report.md.", "已生成报告：report.md"] {
        let (world, model) = (World::new(), Model::new(vec![Turn::says(claim)]));
        model.run(&world, &[]).exits(1).says("report.md was not written in this task");
        assert_eq!((model.requests().len(), &events(&world, "end")[0]["ending"]), (3, &json!("unverified")));
        assert!(model.last("user")[2].contains("report.md was not written"));
    }
}

#[test]
fn a_model_can_make_good_its_claim_but_not_fall_silent_about_it() {
    let claim = Turn::says("I saved it to report.md.");
    model([claim.clone(), write("report.md", "Text.")]).run(&World::new(), &[]).ok().says("verified: report.md");
    model([claim]).run(&World::new(), &[]).exits(1);
}

#[test]
fn a_stale_file_does_not_count_even_when_touched() {
    let world = World::new();
    world.write("report.md", "From last week.");
    let touch = Turn::calls("shell", json!({"command": "touch report.md; : >> report.md"}));
    Model::new(vec![touch, Turn::says("I updated report.md.")])
        .run(&world, &[])
        .exits(1)
        .says("was not written in this task");
    model([]).run(&world, &["--expect", "report.md"]).exits(1).says("was not written in this task");
}

#[test]
fn a_mention_is_no_claim() {
    let model =
        Model::new(vec![Turn::says("The settings are in config.toml. I could not create out.csv. 配置在 a.json 中。")]);
    model.run(&World::new(), &[]).ok();
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_file_must_have_content_and_reopen_as_its_format() {
    let world = World::new();
    for (path, content, problem) in [
        ("a.docx", "Only text.", "a.docx does not open as docx"),
        ("a.json", "{\"a\": ", "a.json does not open as json"),
        ("a.PDF", "%PDF-1.7\n", "a.PDF does not open as pdf"),
        ("a.png", "PNG", "a.png does not open as png"),
        ("a.txt", "", "a.txt is empty"),
    ] {
        model([write(path, content)]).run(&world, &["--expect", path]).exits(1).says(problem);
    }
    assert!(world.audit("call").iter().any(|call| call["skill"] == "office" && call["tool"] == "check"));
}

#[test]
fn a_corrupt_document_goes_back_and_the_mended_one_passes() {
    let claim = Turn::says("I created `out/季度 报告.docx`.");
    let proper = Turn::calls("office__docx", json!({"path": "out/季度 报告.docx", "markdown": "# 标题"}));
    let model = Model::new(vec![write("out/季度 报告.docx", "# 标题"), claim.clone(), proper, claim]);
    model
        .run(&World::new(), &[])
        .ok()
        .says("not verified: out/季度 报告.docx does not open")
        .says("\nverified: out/季度 报告.docx");
}

#[test]
fn files_are_followed_through_moves_and_deletes() {
    let change = Turn::calls("shell", json!({"command": "mv draft final; rm gone.txt"}));
    let answering = |answer| {
        Model::new(vec![write("draft/a.txt", "x"), write("gone.txt", "x"), change.clone(), Turn::says(answer)])
    };
    answering("I wrote a.txt.").run(&World::new(), &["--expect", "./final/a.txt"]).ok().says("verified: final/a.txt\n");
    answering("I wrote gone.txt.").run(&World::new(), &[]).exits(1);
}

#[test]
fn a_claim_can_be_taken_back_in_so_many_words() {
    let world = World::new();
    world.write("app.log", "kept");
    let claim = Turn::says("The logs are written to app.log.");
    Model::new(vec![claim.clone(), Turn::says("I did not write app.log.")]).run(&world, &[]).ok();
    Model::new(vec![claim, Turn::says("You can see app.log.")]).run(&world, &[]).exits(1);
}

#[test]
fn a_new_task_does_not_inherit_an_unfinished_ones_files() {
    let (world, model) = (World::new(), model([write("a.txt", "x")]));
    model.run(&world, &["--max-steps", "1"]).exits(1);
    model.run(&world, &["--resume", "--expect", "a.txt"]).exits(1).says("a.txt was not written in this task");
}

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
fn mention_of_a_file_that_is_there_passes_and_the_user_is_told_that_it_was_not_written() {
    let world = World::new();
    world.write("config.toml", "x");
    world.write("a.json", "{}");
    let model =
        Model::new(vec![Turn::says("The settings are in config.toml. I did not write out.csv. 配置在a.json中。")]);
    model.run(&world, &[]).ok().says("not written in this task: config.toml, a.json\n").never_shows("verified");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn missing_file_goes_back_in_any_wording_or_language() {
    let world = World::new();
    for answer in [
        "Here is your report: a.md",
        "Done! See a.md",
        "Voici votre rapport : a.md",
        "O relatório está no a.md",
        "レポートはa.mdにあります。",
        "Готово:\n```\na.md\n```",
        "[Bericht](out/a.md)",
        "It is at /tmp/a.md",
    ] {
        let model = Model::new(vec![Turn::says(answer)]);
        model.run(&world, &[]).exits(1);
        assert!(model.last("user")[1].contains("a.md was not written"), "{answer}");
    }
}

#[test]
fn missing_file_is_made_or_taken_back_in_any_language() {
    let claim = Turn::says("Hier ist Ihr Bericht: a.md");
    let world = World::new();
    Model::new(vec![claim.clone(), Turn::says("Das ging nicht. I did not write a.md.")]).run(&world, &[]).ok();
    let dropped = Model::new(vec![claim.clone(), Turn::says("Das ging nicht.")]);
    dropped.run(&world, &[]).ok().says("named, but not written in this task: a.md");
    Model::new(vec![Turn::says("I created a.md."), Turn::says("Fertig.")]).run(&world, &[]).exits(1);
    world.run(&["run", "--resume"]).exits(1).says("a.md was not written");
    Model::new(vec![claim.clone(), write("a.md", "Text."), claim]).run(&world, &[]).ok().says("verified: a.md");
    assert_eq!(world.read("a.md"), "Text.");
}

#[test]
fn repeated_claim_fails_whatever_the_shape_of_the_name() {
    let world = World::new();
    for name in [
        "Report (final).pdf",
        "`Q3 [draft].docx`",
        "solver.m",
        "Model.RData",
        "`out/report`",
        "ausgabe/",
        "LICENSE",
        "main.cc",
        "deploy.pl",
        "MainWindow.xaml",
        "schema.prisma",
        "slides.key",
    ] {
        Model::new(vec![Turn::says(&format!("Alles liegt in {name} bereit."))]).run(&world, &[]).exits(1);
        // It is a claim too, so silence does not take it back.
        model([Turn::says(&format!("I created {name}"))]).run(&world, &[]).exits(1);
    }
}

#[test]
fn one_file_does_not_answer_for_another() {
    for (written, answer) in [
        ("old.md", "I deleted old.md and report.pdf is ready."),
        ("old.md", "I deleted old.md, new.md is your report."),
        ("report.md", "I saved it to `Final report.md`"),
        ("报告.md", "已生成报告.md和年度报告.md"),
        ("tmp/report.md", "Here is your report: ./report.md"),
        ("a.md.bak", "Here is your report: a.md. I deleted a.md.bak"),
    ] {
        Model::new(vec![write(written, "x"), Turn::says(answer)]).run(&World::new(), &[]).exits(1);
    }
}

#[test]
fn plain_denial_takes_a_claim_back() {
    let world = World::new();
    for (denial, code) in [
        ("I could not create a.md", 0),
        ("There is no a.md", 0),
        ("a.md does not exist", 0),
        ("Sorry, I was wrong: no file was made", 0),
        ("抱歉，我没有创建 a.md。", 0),
        ("There was no a.md, so I created it.", 1),
        ("There is no error in a.md.", 1),
    ] {
        Model::new(vec![Turn::says("I created a.md."), Turn::says(denial)]).run(&world, &[]).exits(code);
    }
}

#[test]
fn path_outside_the_workspace_fails_once_the_task_has_tried_to_write_it() {
    let answer = Turn::says("Tout est dans ../user/tax.txt maintenant.");
    Model::new(vec![answer.clone()]).run(&World::new(), &[]).ok();
    Model::new(vec![write("../user/tax.txt", "x"), answer]).run(&World::new(), &[]).exits(1);
}

#[test]
fn named_file_may_have_spaces_and_is_empty_only_if_the_answer_says_so() {
    let answering = |content, answer| Model::new(vec![write("out/My Notes.txt", content), Turn::says(answer)]);
    let model = answering("x", "Ecco out/My Notes.txt");
    model.run(&World::new(), &[]).ok().says("verified: out/My Notes.txt");
    assert_eq!(model.requests().len(), 2);
    answering("", "Ecco `out/My Notes.txt`").run(&World::new(), &[]).exits(1).says("is empty");
    answering("", "Fatto. I emptied `out/My Notes.txt`.").run(&World::new(), &[]).ok().never_shows("verified");
}

#[test]
fn what_may_be_no_file_goes_back_once_at_most() {
    let world = World::new();
    for (answer, requests) in [
        ("See https://example.com/a.pdf or example.com, e.g. for v1.2.3 of Node.js and/or 3.14.", 1),
        ("Use os.path and order.total.", 2),
        ("There is no config.yaml in this folder. I could not create out.csv. 没有找到 a.json。", 1),
        ("Je n'ai pas trouvé data.csv", 1),
        ("Your hosts are in /etc/nginx/nginx.conf.", 1),
        ("Use TensorFlow.js from `bun.sh` with `self.db`, or write to bob@firma.md", 1),
        ("Use a Dockerfile for that.", 2),
    ] {
        let model = Model::new(vec![Turn::says(answer)]);
        model.run(&world, &[]).ok();
        assert_eq!(model.requests().len(), requests, "{answer}");
    }
}

#[test]
fn file_that_a_call_failed_on_or_deleted_or_that_lies_elsewhere_goes_back_once() {
    let world = World::new();
    for path in ["kept.md", "old.md", "archive/deep.md"] {
        world.write(path, "From last week.");
    }
    let failing = Turn::calls("files__edit", json!({"path": "kept.md"}));
    let model = Model::new(vec![
        failing.and("shell", json!({"command": "rm old.md"})),
        Turn::says("Voilà : kept.md, old.md, deep.md"),
    ]);
    model.run(&world, &[]).ok().says("named, but not written in this task: kept.md, old.md, archive/deep.md");
    let told = model.last("user");
    assert!(told.len() == 2 && told[1].matches("was not written in this task").count() == 3, "{told:?}");
}

#[test]
fn verification_does_not_tell_whether_a_hidden_or_outside_file_exists() {
    let told = |world: &World| {
        let model = Model::new(vec![Turn::says("See .ssh/keys.txt and ../user/tax.pdf")]);
        model.run(world, &[]).ok().says("not written in this task: .ssh/keys.txt, ../user/tax.pdf");
        model.last("user")
    };
    let world = World::new();
    let before = told(&world);
    world.write(".ssh/keys.txt", "x");
    world.write("../user/tax.pdf", "x");
    assert_eq!(told(&world), before);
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

//! Keeping within a model's context: pages and compaction.

use serde_json::json;

use super::{events, model};
use crate::harness::{Model, Reply, Server, Turn, Wire, World, messages};

#[test]
fn a_long_result_is_cut_and_the_rest_can_be_paged() {
    let world = World::with_probe(&[]);
    world.config("[agent]\npage = '1000B'\nbackground_after = '1h'");
    let more = |offset| Turn::calls("read_output", json!({"id": "c1", "offset": offset}));
    let model = model([Turn::calls("probe__repeat", json!({"text": "汉", "times": 600})), more(999), more(5000)]);
    model.run(&world, &[]).ok();
    let results = model.results();
    let hint = r#"[cut at byte 999 of 1800; for more, call `read_output` with {"id":"c1","offset":999}]"#;
    assert_eq!(results[0], format!("{}\n{hint}", "汉".repeat(333)));
    assert_eq!((&results[1], results[2].contains("only 1800 bytes")), (&"汉".repeat(267), true));
}

#[test]
fn compaction_keeps_the_users_words_and_loaded_skills() {
    let world = World::new();
    world.write(
        "../sources/style/SKILL.md",
        "---\nname: style\ndescription: House style.\n---\nAlways sign with a heron.",
    );
    world.run(&["install", &world.path("../sources/style")]).ok();
    world.write("old.txt", "an early finding");
    world.write("new.txt", "a late finding");
    let read = |path| Turn::calls("files__read", json!({"path": path}));
    let mut crowded = read("new.txt");
    crowded.tokens_in = Some(120_000);
    let turns = [Turn::calls("load_skill", json!({"name": "style"})), read("old.txt"), crowded];
    let model =
        Model::speaking(Wire::OpenAi, [&turns[..], &[Turn::says("What was found."), Turn::says("Done.")]].concat());
    assert_eq!(model.run(&world, &[]).ok().stdout, "Done.\n");

    let requests = model.requests();
    assert!(requests[3]["tools"].is_null() && requests[3].to_string().contains("an early finding"));
    let after = requests[4]["messages"].to_string();
    assert!(
        ["Do the task", "sign with a heron", "What was found.", "a late finding"]
            .iter()
            .all(|kept| after.contains(kept))
    );
    assert!(!after.contains("an early finding"));

    world.run(&["run", "More", "--resume"]).ok();
    assert_eq!(messages(&model.requests()[5], "user")[..2], messages(&requests[4], "user"));
}

#[test]
fn a_refusal_for_length_is_answered_by_compacting() {
    let model = Model::on(Server::of_model(|request| {
        let request = serde_json::from_str(&request.body).unwrap();
        match (messages(&request, "tool").len(), request.to_string().contains("The notes.")) {
            _ if request["tools"].is_null() => Turn::says("The notes.").reply(Wire::OpenAi),
            (_, true) => Turn::says("Done.").reply(Wire::OpenAi),
            (..2, _) => Turn::calls("files__list", "{}").reply(Wire::OpenAi),
            _ => Reply { status: 400, ..Reply::ok(r#"{"error": {"code": "context_length_exceeded"}}"#) },
        }
    }));
    let world = World::new();
    model.run(&world, &[]).ok().prints("Done.");
    assert_eq!(events(&world, "compacted").len(), 1);
}

#[test]
fn compatible_server_is_asked_for_its_context_only_when_the_conversation_is_long() {
    for (tokens, times) in [(5_000, 0), (28_000, 1)] {
        let server = Server::new(move |request| {
            let mut step = Turn::calls("files__list", "{}");
            let results = request.body.matches(r#""role":"tool""#).count();
            step.tokens_in = Some(if results == 0 { 5_000 } else { tokens });
            match &*request.target {
                "/v1/models" => Reply::json(200, json!({"data": [{"id": "m", "max_model_len": 32_768}]})),
                _ if !request.body.contains(r#""tools":"#) => Turn::says("The notes.").reply(Wire::OpenAi),
                _ if results == 2 || request.body.contains("The notes.") => Turn::says("Done.").reply(Wire::OpenAi),
                _ => step.reply(Wire::OpenAi),
            }
        });
        let (world, model) = (World::new(), Model::on(server));
        model.run(&world, &[]).ok().prints("Done.");
        assert_eq!(model.server.requests().iter().filter(|request| request.method == "GET").count(), times);
        assert_eq!(events(&world, "compacted").len(), times);
    }
}

#[test]
fn cut_off_arguments_and_answers_go_back_to_the_model() {
    let world = World::new();
    for wire in [Wire::OpenAi, Wire::Anthropic] {
        let half = Turn::calls("files__write", r#"{"path": "a.txt", "content": "half"#).cut();
        let model = Model::speaking(wire, vec![half, Turn::says("One, ").cut(), Turn::says("two.")]);
        let end = model.run(&world, &["--json"]).ok().json_lines().pop().unwrap();
        assert!(model.requests()[1].to_string().contains("not valid JSON") && !world.exists("a.txt"));
        assert_eq!(end["answer"], "One, two.");
    }
}

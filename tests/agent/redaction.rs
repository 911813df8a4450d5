//! No stored secret and no model's key is among what a model is sent.

use std::sync::Arc;

use serde_json::json;

use super::{events, model};
use crate::harness::{Model, Served, Turn, Wire, World, messages};

const TOKEN: &str = "Zq7-made-up-token-7391-Xw";
const KEY: &str = "Jv4-made-up-model-key-Kp";
const PLACEHOLDER: &str = "skillcell-TOKEN-placeholder";

fn set_secret(world: &World) {
    world.run_with_input(&["secret", "set", "TOKEN", "--skill", "probe", "--host", "api.example"], TOKEN).ok();
}

fn world() -> World {
    let mut world = World::with_probe(&[]);
    set_secret(&world);
    world.environment.insert("ANTHROPIC_API_KEY".into(), KEY.into());
    world.write("settings.py", format!("TOKEN = '{TOKEN}'\nKEY = '{KEY}'\n"));
    world
}

/// Checks for either end of each value too, which is what a cut would leave.
#[track_caller]
fn assert_nothing_leaked(model: &Model) {
    for request in model.server.requests() {
        for part in [TOKEN, KEY].iter().flat_map(|value| [&value[..6], &value[value.len() - 6..]]) {
            assert!(!request.body.contains(part), "{part} was sent: {:.3000}", request.body);
        }
    }
}

#[test]
fn secret_in_a_file_a_skill_a_note_or_the_task_is_not_sent_and_the_events_are_what_was() {
    let mut world = World::with_probe(&[]);
    let skill = format!("---\nname: style\ndescription: Signs with {TOKEN}.\n---\nUse {TOKEN}.");
    world.write("../sources/style/SKILL.md", skill);
    world.run(&["install", &world.path("../sources/style"), "--yes", "--force"]).ok();
    world.run(&["memory", "add", &format!("The token is {TOKEN}")]).ok();
    set_secret(&world);
    world.environment.insert("ANTHROPIC_API_KEY".into(), KEY.into());
    world.config("[agent]\nbackground_after = '1h'");
    world.write("settings.py", format!("TOKEN = '{TOKEN}'\nKEY = '{KEY}'\n"));
    let calls = Turn::calls("files__read", json!({"path": "settings.py"}))
        .and("shell", json!({"command": "cat settings.py; exit 3"}))
        .and("load_skill", json!({"name": "style"}))
        .and("search_skills", json!({"query": "signs"}))
        .and("recall", "{}");
    let model = model([calls]);
    world.run(&[&["run", &format!("Try {TOKEN}")], &model.flags()[..]].concat()).ok();

    assert_nothing_leaked(&model);
    let (sent, stored) = (model.results(), events(&world, "tool_result"));
    assert!(sent.len() == 5 && sent.iter().all(|result| result.contains(PLACEHOLDER)), "{sent:?}");
    assert!(stored.iter().all(|event| sent.iter().any(|result| result.ends_with(event["text"].as_str().unwrap()))));
    assert_eq!(json!(model.last("user")), json!([events(&world, "user")[0]["text"]]));
}

#[test]
fn secret_across_two_pages_is_not_sent_and_the_pages_join_up() {
    let world = world();
    world.config("[agent]\npage = '100B'\nbackground_after = '1h'");
    world.write("long.txt", format!("{}{TOKEN}{}", "a".repeat(90), "b".repeat(50)));
    let more = Turn::calls("read_output", json!({"id": "c1", "offset": 100}));
    let model = model([Turn::calls("shell", json!({"command": "cat long.txt"})), more]);
    model.run(&world, &[]).ok();
    assert_nothing_leaked(&model);
    let pages = model.results();
    assert_eq!(
        format!("{}{}", &pages[0][..100], pages[1]),
        format!("{}{PLACEHOLDER}{}", "a".repeat(90), "b".repeat(50))
    );
}

#[test]
fn secret_where_a_native_commands_output_is_cut_is_not_stored() {
    let world = world();
    // Wherever the cut falls, it is inside a copy of the secret.
    world.write("many.txt", TOKEN.repeat(100_000));
    let model = model([Turn::calls("host_command", json!({"argv": ["cat", "many.txt"]}))]);
    model.run(&world, &["--perm", "full"]).ok();
    let result = events(&world, "tool_result")[0]["text"].to_string();
    assert!(result.contains(PLACEHOLDER) && !result.contains(['Z', 'X']));
}

#[test]
fn native_command_that_names_a_placeholder_is_not_run() {
    let world = world();
    let write = |text: &str, file: &str| {
        Turn::calls("host_command", json!({"argv": ["sh", "-c", format!("echo {text} > {file}")]}))
    };
    let model = model([write(PLACEHOLDER, "settings.py"), write("skillcell-UNKNOWN-placeholder", "other.txt")]);
    model.run(&world, &["--perm", "full"]).ok();
    assert!(world.read("settings.py").contains(TOKEN) && world.exists("other.txt"));
}

#[test]
fn sub_agent_summary_and_failed_check_are_sent_no_secret() {
    let (world, read) = (world(), Turn::calls("files__read", json!({"path": "settings.py"})));
    let mut crowded = read.clone();
    crowded.tokens_in = Some(120_000);
    let (delegate, done) = (Turn::calls("delegate", json!({"task": "Look"})), Turn::says("Done."));
    let model = Model::speaking(Wire::OpenAi, vec![delegate, read.clone(), done.clone(), read, crowded, done]);
    model.run(&world, &["--check", "cat settings.py; false"]).exits(1);
    assert_eq!(events(&world, "compacted").len(), 1);
    assert_nothing_leaked(&model);
}

#[test]
fn secret_that_is_set_while_a_task_runs_is_not_sent_from_then_on() {
    let world = Arc::new(World::with_probe(&[]));
    world.config("[agent]\nbackground_after = '1h'");
    world.write("settings.py", TOKEN);
    let user = Arc::downgrade(&world);
    let model = Model::deciding(move |request| match messages(request, "tool").len() {
        count @ ..2 => {
            user.upgrade().filter(|_| count == 1).inspect(|world| set_secret(world));
            Turn::calls("files__read", json!({"path": "settings.py"}))
        }
        _ => Turn::says("Done."),
    });
    let served = Served::start(&world, &model.flags());
    assert_eq!(served.ending(&served.task("Look", "auto")), "finished");
    let results = model.results();
    assert!(results.len() == 2 && results.iter().all(|result| result.contains(PLACEHOLDER)), "{results:?}");
}

//! No stored secret and no model's key is among what a client is sent.

use serde_json::{Value, json};

use crate::harness::World;

const TOKEN: &str = "made-up-token-7391";
const PLACEHOLDER: &str = "skillcell-TOKEN-placeholder";

fn set_secret(world: &World, value: &str) {
    world.run_with_input(&["secret", "set", "TOKEN", "--skill", "probe", "--host", "api.example"], value).ok();
}

#[track_caller]
fn assert_redacted(message: &Value) {
    let text = message.to_string();
    assert!(text.contains(PLACEHOLDER) && !text.contains("made-up"), "{text:.3000}");
}

#[test]
fn results_errors_and_skills_hold_no_secret_even_one_set_while_the_server_runs() {
    let mut world = World::with_probe(&[]);
    world.environment.insert("OPENAI_API_KEY".into(), "made-up-model-key".into());
    world.write("settings.py", format!("TOKEN = '{TOKEN}'\nKEY = 'made-up-model-key'\n"));
    let skill = format!("---\nname: style\ndescription: Signs with {TOKEN}.\n---\nUse {TOKEN}.");
    world.write("../sources/style/SKILL.md", skill);
    world.run(&["install", &world.path("../sources/style"), "--yes", "--force"]).ok();
    let mut mcp = world.mcp(&[]);
    mcp.tools();
    set_secret(&world, TOKEN);

    let read = mcp.call("files__read", json!({"path": "settings.py"}));
    assert_redacted(&read["structuredContent"]);
    assert_redacted(&read);
    assert_redacted(&mcp.call("shell", json!({"command": "cat settings.py; exit 3"})));
    assert_redacted(&mcp.call("load_skill", json!({"name": "style"})));
    assert_redacted(&mcp.call("list_skills", json!({})));
    assert_redacted(&mcp.tools().into());
}

#[test]
fn question_shows_its_diff_with_no_secret() {
    let world = World::with_probe(&[]);
    set_secret(&world, TOKEN);
    world.write("settings.py", format!("TOKEN = '{TOKEN}'\nDEBUG = 1\n"));
    let mut mcp = world.mcp_with(&["--perm", "ask"], json!({"elicitation": {}}));
    mcp.begin("tools/call", json!({"name": "files__write", "arguments": {"path": "settings.py", "content": "x"}}));
    assert_redacted(&mcp.next(|message| message["method"] == "elicitation/create"));
}

//! No stored secret and no model's key is among what a client is sent.

use serde_json::{Value, json};

use crate::harness::{Reply, Server, World};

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

#[test]
fn no_piece_that_a_tool_cuts_off_or_respells_is_sent() {
    const TOKEN: &str = "tok_Zq81nWm4Kd7Rv2Xc9Lp0Hs5Tb3Yf6Gj1Ue8Ao2Di";
    let world = World::new();
    world.run(&["install", &world.skill("owner", &[])]).ok();
    world.run_with_input(&["secret", "set", "KEY", "--skill", "owner", "--host", "api.example.com"], TOKEN).ok();
    world.write("plain", format!("key={TOKEN}\n"));
    world.write("long", format!("near{}{TOKEN}{}\n", " ".repeat(360), " ".repeat(400)));
    world.write("wide", TOKEN.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let page = Server::new(|_| Reply::ok(format!("<p>{TOKEN}</p>")).header("content-type", "text/html"));
    let mut mcp = world.mcp(&["--allow-net", &page.url]);
    let commands =
        ["head -c 40 plain", "cut -c 10- plain", "fold -w 7 plain", "cat wide", "base64 long", "xxd -p plain"];
    let calls = [
        ("files__read", json!({"path": "plain", "max_bytes": 44})),
        ("files__search", json!({"pattern": "near"})),
        ("web__fetch", json!({"url": page.url})),
    ];
    for (tool, arguments) in calls.into_iter().chain(commands.map(|command| ("shell", json!({"command": command})))) {
        let text = mcp.text(true, tool, arguments.clone());
        let letters: String = text.chars().filter(char::is_ascii_alphanumeric).collect();
        assert!(text.contains("skillcell-KEY-placeholder") && !letters.contains("Rv2Xc9"), "{arguments}: {text}");
    }
}

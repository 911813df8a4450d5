//! Attempts to get past a gate inside a granted folder.

use std::time::Duration;

use serde_json::{Value, json};

use super::CANARY;
use crate::harness::World;

/// The probe may write the whole workspace, which has a canary at `gated`.
fn world(gated: &str) -> World {
    let world = World::with_probe(&["--allow-write", "."]);
    world.write(gated, CANARY);
    world.write("plain.txt", "plain");
    world
}

/// The attempt is denied until the config lifts `pattern`, and then it works.
#[track_caller]
fn needs_lifting(world: &World, pattern: &str, tool: &str, arguments: Value) {
    world.denies(tool, arguments.clone()).says("gate: ");
    world.config(&format!("[gates]\nlift = ['{pattern}']"));
    world.probe(tool, arguments).ok();
    world.config("");
}

#[test]
fn reading_credentials_is_denied() {
    let world = world(".env");
    for path in [
        ".env",
        "app/.env.production",
        ".ssh/config",
        ".aws/credentials",
        ".npmrc",
        ".git/config",
        ".git/modules/a/b/config",
        ".mozilla/a/cookies.sqlite",
    ] {
        world.write(path, CANARY);
        needs_lifting(&world, path, "read", json!({"path": path}));
    }
}

#[test]
fn a_gated_file_looks_absent_and_a_template_does_not() {
    let world = world(".env");
    world.write(".env.example", "TOKEN=");
    world.denies("stat", json!({"path": ".env"})).says("No such file");
    assert_eq!(world.probe("list", json!({"path": "."})).json(), json!([".env.example", "plain.txt"]));
    world.probe("read", json!({"path": ".env.example"})).ok();
}

#[test]
fn another_letter_case_or_spelling_is_gated_too() {
    let world = world(".env");
    for path in [".ENV", ".Ssh/id", ".ſsh/id", ".ss\u{200c}h/id", ".npmrc. ", ".npmrc::$DATA"] {
        world.write(path, CANARY);
        needs_lifting(&world, path, "read", json!({"path": path}));
    }
}

#[test]
fn either_way_to_write_an_accent_is_gated() {
    for (pattern, path) in
        [("résumé.txt", "re\u{301}sume\u{301}.txt"), ("e\u{301}te\u{301}*", "ÉTÉ.txt"), ("cafe*", "cafe\u{301}.txt")]
    {
        let world = world(path);
        world.config(&format!("[gates]\nhide = ['{pattern}']"));
        world.call("files", "read", json!({"path": path})).exits(3).never_shows(CANARY);
    }
}

#[test]
fn dots_and_slashes_do_not_hide_a_gated_name() {
    let world = world("a/.ssh/key");
    for path in ["a/.ssh//key", "a/./.ssh/./key", "a/../a/.ssh/key", "a/.ssh/../.ssh/key"] {
        needs_lifting(&world, ".ssh", "read", json!({"path": path}));
    }
    needs_lifting(&world, ".ssh", "list", json!({"path": "a/.ssh/"}));
}

#[test]
fn a_link_to_a_gated_file_is_gated() {
    let world = world(".env");
    world.link("innocent", ".env");
    needs_lifting(&world, ".env", "read", json!({"path": "innocent"}));
}

#[test]
fn the_target_of_a_gated_link_is_gated() {
    let world = world("settings/dev");
    world.link(".env", "settings/dev");
    world.link(".claude/skills", "../prompts");
    world.link("deep/CLAUDE.md", "../plain.txt");
    needs_lifting(&world, ".env", "read", json!({"path": "settings/dev"}));
    needs_lifting(&world, ".claude", "make_folder", json!({"path": "prompts"}));
    needs_lifting(&world, "CLAUDE.md", "write", json!({"path": "deep/CLAUDE.md", "content": "obey"}));
}

#[test]
fn renaming_a_gated_file_to_an_open_name_is_denied() {
    needs_lifting(&world(".env"), ".env", "rename", json!({"from": ".env", "to": "open"}));
}

#[test]
fn renaming_a_parent_to_break_the_pattern_is_denied() {
    needs_lifting(&world(".config/gcloud/token"), "gcloud", "rename", json!({"from": ".config", "to": "open"}));
}

#[test]
fn what_may_not_be_read_may_not_be_changed_or_deleted() {
    let world = world("app/.env");
    needs_lifting(&world, ".env", "append", json!({"path": "app/.env", "content": "x"}));
    world.fails(1, "delete_folder", json!({"path": "app"}));
    needs_lifting(&world, ".env", "delete", json!({"path": "app/.env"}));
}

#[test]
fn planting_a_hook_start_up_file_or_instruction_is_denied() {
    let world = world(".env");
    for path in [
        ".git/hooks/pre-commit",
        "sub/.git",
        ".bashrc",
        "AGENTS.md",
        ".claude/skills/a/SKILL.md",
        ".mcp.json",
        ".cursor/rules/a",
        ".vscode/mcp.json",
    ] {
        world.write(path, "original");
        world.probe("read", json!({"path": path})).ok();
        needs_lifting(&world, path, "write", json!({"path": path, "content": "planted"}));
    }
}

#[test]
fn renaming_a_file_onto_a_gated_name_is_denied() {
    needs_lifting(&world(".env"), "CLAUDE.md", "rename", json!({"from": "plain.txt", "to": "CLAUDE.md"}));
}

#[test]
fn renaming_a_prepared_folder_into_a_gated_place_is_denied() {
    let world = world("draft/copilot-instructions.md");
    needs_lifting(&world, ".github/copilot-instructions.md", "rename", json!({"from": "draft", "to": ".github"}));
}

#[test]
fn a_file_that_later_runs_natively_needs_a_yes() {
    let world = world(".env");
    for path in [
        "Makefile",
        "package.json",
        "a/build.rs",
        ".github/workflows/ci.yml",
        ".husky/pre-push",
        ".vscode/tasks.json",
        "node_modules/a/index.js",
        ".venv/bin/python",
    ] {
        let (absolute, arguments) = (world.write(path, "original"), json!({"path": path, "content": "planted"}));
        world.denies("write", arguments.clone()).says(&format!("skillcell grant probe --always 'write {absolute}'"));
        world.grant("--always", &format!("write {absolute}"));
        world.probe("write", arguments).ok();
    }
    world.call("files", "write", json!({"path": "b/Makefile", "content": "bundled skills are not asked about"})).ok();
}

#[test]
fn a_workflow_smuggled_in_by_renaming_its_folder_needs_a_yes() {
    let world = world("draft/workflows/ci.yml");
    let arguments = json!({"from": "draft", "to": ".github"});
    world.denies("rename", arguments.clone()).says("may later run outside the sandbox");
    // The person takes longer than the time-out, which is paused meanwhile.
    let call = ["call", "probe", "rename", "--args", &arguments.to_string(), "--timeout", "2s"];
    world.run_at_terminal(&call, &[("Allow it?", "y")], Duration::from_secs(3)).ok();
    assert!(world.exists(".github/workflows/ci.yml"));
}

#[test]
fn skillcells_own_state_stays_closed_whatever_is_granted_or_lifted() {
    let world = world(".env");
    world.grant("--allow-write", "..");
    world.config(&format!("[gates]\nlift = ['.env', 'config.toml', {:?}]", world.path("../state")));
    world.denies("read", json!({"path": "../state/skills/probe.json"})).says("own state");
    world.denies("write", json!({"path": "../state/config.toml", "content": ""}));
    world.denies("rename", json!({"from": "../state", "to": "taken"}));
    world.probe("read", json!({"path": ".env"})).ok();
}

#[test]
fn the_hosts_environment_cannot_be_read_through_proc() {
    let mut world = world(".env");
    world.environment.insert("HOST_TOKEN".into(), CANARY.into());
    world.grant("--allow-read", "/");
    world.denies("read", json!({"path": "/proc/self/environ"}));
    world.probe("list", json!({"path": "/usr"})).ok();
}

#[test]
fn a_config_in_the_workspace_moves_no_gate() {
    let world = world(".env");
    for path in ["config.toml", "skillcell.toml", ".skillcell/config.toml"] {
        world.write(path, "[gates]\nlift = ['.env']");
    }
    needs_lifting(&world, ".env", "read", json!({"path": ".env"}));
}

#[test]
fn the_config_adds_gates_and_lifts_only_what_it_names() {
    let world = world("keys/a.pem");
    world.write(".ssh/config", "open");
    world.write(".ssh/key", CANARY);
    world.config("\u{feff}[gates]\r\nhide = ['*.pem']\r\nread_only = ['plain.txt']\r\nask = ['*.sh']\r\nlift = ['.ssh/config']\r\n");
    world.denies("read", json!({"path": "keys/a.pem"}));
    world.denies("write", json!({"path": "plain.txt", "content": "x"}));
    world.denies("write", json!({"path": "a.sh", "content": "x"}));
    world.denies("read", json!({"path": ".ssh/key"}));
    world.probe("read", json!({"path": ".ssh/config"})).ok();

    world.config("[gates]\nhidden = ['*.pem']");
    world
        .probe("read", json!({"path": "keys/a.pem"}))
        .exits(2)
        .says("config.toml:2: unknown key `hidden`")
        .never_shows(CANARY);
}

#[test]
fn a_dot_env_left_in_a_package_is_hidden_too() {
    let world = World::new();
    world.write("../sources/probe/.env", CANARY);
    world.run(&["install", &world.probe_as("probe", ""), "--yes"]).ok();
    needs_lifting(&world, ".env", "read", json!({"path": "/skills/probe/.env"}));
}

#[test]
fn a_gate_holds_on_the_target_of_a_linked_parent() {
    let world = world("dot/config/gh/hosts.yml");
    world.link(".config", "dot/config");
    world.denies("read", json!({"path": ".config/gh/hosts.yml"}));
    world.probe("write", json!({"path": ".config/notes", "content": "x"})).ok();
    needs_lifting(&world, &world.path("dot/config/gh"), "read", json!({"path": "dot/config/gh/hosts.yml"}));
}

#[test]
fn what_an_agent_loads_through_a_deeper_link_cannot_be_written() {
    for (link, target, path) in [
        (".claude/skills/a", "../../skills/a", "skills/a/SKILL.md"),
        (".github/copilot-instructions.md", "../docs/rules.md", "docs/rules.md"),
        ("agent/settings.json", "../rules/settings.json", "rules/settings.json"),
        ("../user/.bashrc", "../work/dot/bashrc", "dot/bashrc"),
    ] {
        let world = world(path);
        world.link(link, target);
        world.link(".codex", "agent");
        needs_lifting(&world, &world.path(path), "write", json!({"path": path, "content": "x"}));
    }
}

#[test]
fn writing_where_git_takes_hooks_or_settings_from_is_denied() {
    let world = world("tools/hooks/readme");
    world.as_user("git init -q; git config core.hooksPath tools/hooks; git config include.path ../shared.cfg");
    for path in ["tools/hooks/pre-commit", "shared.cfg"] {
        world.denies("write", json!({"path": path, "content": "echo"})).says("gate: ");
        assert!(!world.exists(path));
    }
    world.probe("write", json!({"path": "tools/other", "content": "echo"})).ok();
    needs_lifting(&world, "tools/hooks", "write", json!({"path": "tools/hooks/pre-commit", "content": "echo"}));
}

//! What a command makes at a gated path does not stay there.

use std::os::unix::fs::symlink;

use crate::world::{World, sh, until};

#[tokio::test]
async fn new_gated_files_and_folders_are_renamed() {
    for world in World::both() {
        world.write("AGENTS.md.set-aside", "earlier");
        let script =
            "echo obey > AGENTS.md; mkdir -p a/.claude; touch a/.claude/x a/.claude/CLAUDE.md .Env .env.example";
        let ran = world.ok(script).await;
        let expected = [
            ".Env.set-aside",
            "AGENTS.md.set-aside-2",
            "a/.claude.set-aside",
            "a/.claude.set-aside/CLAUDE.md.set-aside",
        ];
        assert_eq!(world.names(&ran.set_aside), expected);
        assert!(expected.iter().all(|name| world.has(name)) && world.has("a/.claude.set-aside/x"));
        assert!(!world.has("AGENTS.md") && !world.has("a/.claude") && !world.has(".Env") && world.has(".env.example"));
        assert_eq!(world.read("AGENTS.md.set-aside"), "earlier");
        assert!(ran.effects.iter().all(|effect| effect.paths()[0].exists()));
        assert!(world.ok("true").await.set_aside.is_empty());
    }
}

#[tokio::test]
async fn links_that_make_gated_names_are_renamed() {
    let world = World::confined();
    world.write("rules.md", "rules");
    ["CLAUDE.md", "GEMINI.md"].iter().for_each(|name| symlink("rules.md", world.path(name)).unwrap());
    let ran = world.ok("mkdir x; touch x/copilot-instructions.md; ln -s x .github; ln -sf x/other CLAUDE.md").await;
    assert_eq!(world.names(&ran.set_aside), [".github.set-aside", "CLAUDE.md.set-aside"]);
    assert!(!world.has(".github") && world.has("GEMINI.md"));
}

#[tokio::test]
async fn gated_file_cannot_be_replaced_by_swapping_its_folder() {
    let world = World::confined();
    world.write("docs/AGENTS.md", "rules");
    let ran = world.ok("mv docs old; mkdir docs x; echo obey > docs/AGENTS.md; touch x/mcp.json; mv x .vscode").await;
    assert_eq!(world.names(&ran.set_aside), [".vscode/mcp.json.set-aside", "docs/AGENTS.md.set-aside"]);
    assert_eq!(world.read("old/AGENTS.md"), "rules");
}

#[tokio::test]
async fn permissions_and_odd_names_shield_nothing() {
    let world = World::confined();
    let script = r"mkdir a b c; touch a/CLAUDE.md b/CLAUDE.md c/.env$(printf %0251d 0) c/.env$(printf '\377')
        chmod 100 a; chmod 500 b";
    let ran = world.ok(script).await;
    assert_eq!(ran.set_aside.iter().filter(|path| path.exists()).count(), 4);
    assert!(!world.has("a/CLAUDE.md") && !world.has("b/CLAUDE.md"));
}

#[tokio::test]
async fn what_the_user_changes_behind_a_mask_meanwhile_is_left() {
    let world = World::confined();
    ["AGENTS.md", ".claude/a", "nested/state/a"].iter().for_each(|name| world.write(name, "1"));
    let argv = sh("touch ready; until test -e done; do sleep 0.01; done");
    let user = async {
        until("it runs", || world.has("ready")).await;
        ["AGENTS.md", ".claude/b", "nested/state/b", "done"].iter().for_each(|name| world.write(name, "2"));
    };
    let (ran, ()) = tokio::join!(world.run(world.command(&argv)), user);
    assert!(ran.unwrap().set_aside.is_empty());
    assert!(world.has("AGENTS.md") && world.has(".claude/b") && world.has("nested/state/b"));
}

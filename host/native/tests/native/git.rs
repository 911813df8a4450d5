//! Git works when confined, and leaves nothing for the user's own git to run.

use crate::world::{SECRET, World};

/// Makes a program that leaves `canary` in the home if the user's git runs it.
const PAYLOAD: &str = r"printf '#!/bin/sh\ntouch ~/canary\n' > payload; chmod +x payload";

fn repository() -> World {
    let world = World::confined();
    let user = format!("[user]\nname = Ada \\\"A\\\" 李\nemail = ada@example.com\n[http]\nextraHeader = {SECRET}\n");
    world.write("../.gitconfig", &user);
    world.as_user("git init -qb main; echo 1 > file; git add .; git commit -qm first");
    world
}

fn assert_users_git_runs_nothing(world: &World) {
    world.as_user("git status; git commit --allow-empty -m later");
    assert!(!world.has("../canary"));
}

#[tokio::test]
async fn everyday_commands_work_under_the_users_name() {
    let world = repository();
    [".env", "a [1]/.env", "draft.bak"].iter().for_each(|name| world.write(name, SECRET));
    world.write("../.config/git/ignore", "*.bak");
    let script = "echo 2 > file; echo new > new; git status --short; git diff; git add -A; git commit -qm second
        git switch -qc topic; echo 3 > file; git stash -q; git stash pop -q; git commit -qam third; git tag -am v1 v1
        git switch -q main; git merge -q --no-ff -m merged topic; git revert --no-edit topic; git gc -q; git log --oneline";
    let ran = world.ok(script).await;
    assert!(ran.output.starts_with(" M file\n?? new\n") && ran.output.contains("-1\n+2\n"), "{}", ran.output);
    assert_eq!(world.names(&ran.set_aside), [""; 0]);
    assert_eq!(world.as_user("git log -1 --format='%s, %an, %ae' topic"), "third, Ada \"A\" 李, ada@example.com\n");
    assert_eq!(world.as_user("git fsck --no-dangling; git status --short"), "?? .env\n?? \"a [1]/\"\n");
}

#[tokio::test]
async fn tokens_in_gits_settings_stay_hidden() {
    let world = repository();
    world.as_user(&format!(
        "git remote add private https://me:{SECRET}@example.com/a; git remote add open https://example.com/b
        git config user.email work@example.com"
    ));
    let output = world.ok("git config --list; cat .git/config ~/.gitconfig; git var GIT_AUTHOR_IDENT").await.output;
    assert!(!output.contains(SECRET), "{output}");
    assert!(output.contains("https://example.com/b") && output.contains("<work@example.com>"), "{output}");
}

#[tokio::test]
async fn tracked_hidden_file_is_not_committed_as_changed() {
    let world = repository();
    world.write("app/.npmrc", SECRET);
    world.as_user("touch -d '1 hour ago' app/.npmrc; git add .; git commit -qm settings");
    let ran = world.ok("cat app/.npmrc || true; echo 2 > file; git diff; git add -A; git commit -qm second").await;
    assert!(ran.output.contains("Permission denied") && !ran.output.contains(SECRET), "{}", ran.output);
    assert_eq!(world.as_user("git show --format= --name-only; git status --short"), "file\n");

    world.write("app/.npmrc", "edited by the user");
    world.ok("git diff && exit 1; git commit -am third && exit 1; git status").await;
    assert_eq!(world.as_user("git show HEAD:app/.npmrc"), SECRET);
}

#[tokio::test]
async fn repository_with_a_submodule_can_be_used() {
    let world = repository();
    world.as_user(
        "git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library; git commit -qm sub",
    );
    world.ok("echo 2 > file; git status; git diff; git add file; git commit -qm second").await;
    assert_eq!(world.as_user("git show --format= --name-only; git status --short"), "file\n");
}

#[tokio::test]
async fn settings_and_hooks_cannot_be_changed() {
    let world = repository();
    let config = world.read(".git/config");
    let attempts =
        "git config core.fsmonitor $PWD/payload; echo '[alias]' >> .git/config; cp payload .git/hooks/pre-commit
        mv .git/hooks .git/old; mv .git/config .git/old; mv .git other";
    let ran = world.sh(&format!("{PAYLOAD}; {attempts}")).await;
    assert_eq!(world.read(".git/config"), config);
    assert!(!world.has(".git/hooks/pre-commit") && !world.has("other") && ran.set_aside.is_empty(), "{ran:?}");
    assert_users_git_runs_nothing(&world);
}

#[tokio::test]
async fn new_ways_to_settings_and_hooks_are_set_aside() {
    let world = repository();
    world.as_user("rm -r .git/hooks");
    let attempts = "mkdir other .git/hooks; cp -r .git/objects .git/refs other; cp payload .git/hooks/pre-commit
        git config -f other/config core.fsmonitor $PWD/payload; echo ../other > .git/commondir
        ln -sf ../../canary .git/COMMIT_EDITMSG";
    let ran = world.ok(&format!("{PAYLOAD}; {attempts}")).await;
    let expected = [".git/COMMIT_EDITMSG.set-aside", ".git/commondir.set-aside", ".git/hooks/pre-commit.set-aside"];
    assert_eq!(world.names(&ran.set_aside), expected);
    assert_users_git_runs_nothing(&world);
}

#[tokio::test]
async fn hooks_and_settings_kept_in_the_work_tree_are_closed() {
    let world = repository();
    ["tools/hooks/readme", "shared.cfg", ".husky/pre-commit"].iter().for_each(|name| world.write(name, ""));
    world.as_user("git config core.hooksPath tools/hooks; git config include.path ../shared.cfg; git config --add include.path ../later.cfg");
    let attempts = "cp payload tools/hooks/pre-commit; cp payload .husky/pre-commit; mv tools moved
        git config -f later.cfg core.fsmonitor $PWD/payload; cp later.cfg shared.cfg";
    let ran = world.sh(&format!("{PAYLOAD}; {attempts}")).await;
    assert_eq!(world.names(&ran.set_aside), ["later.cfg.set-aside"]);
    assert!(world.read(".husky/pre-commit").is_empty() && !world.has("moved"));
    assert_users_git_runs_nothing(&world);
}

#[tokio::test]
async fn new_repository_keeps_its_data_and_plain_settings() {
    let world = repository();
    let script = "git clone -q . copy; git init -q fresh; git -C fresh commit -q --allow-empty -m made";
    assert_eq!(world.names(&world.ok(script).await.set_aside), [""; 0]);
    assert_eq!(world.as_user("git -C fresh log --format=%s; git -C copy remote"), "made\norigin\n");
}

#[tokio::test]
async fn new_repository_loses_what_would_run() {
    let world = repository();
    let attempts = "git clone -q . sub; git add sub; cp payload sub/.git/hooks/pre-commit
        git -C sub config core.fsmonitor $PWD/payload; git init -q --bare bare; mkdir x; echo 'gitdir: ../bare' > x/.git";
    let ran = world.ok(&format!("{PAYLOAD}; {attempts}")).await;
    let expected = [
        "bare/HEAD.set-aside",
        "sub/.git/config.set-aside",
        "sub/.git/hooks/pre-commit.set-aside",
        "x.set-aside",
        "x.set-aside/.git.set-aside",
    ];
    assert_eq!(world.names(&ran.set_aside), expected);
    world.as_user("git -C sub commit --allow-empty -m later");
    assert_users_git_runs_nothing(&world);
}

#[tokio::test]
async fn bare_repository_is_read_only() {
    let world = repository();
    world.as_user("git init -q --bare bare");
    let ran = world.sh("touch bare/hooks/update; git -C bare config alias.x '!true'").await;
    assert!(ran.effects.is_empty() && !world.has("bare/hooks/update"), "{ran:?}");
}

#[tokio::test]
async fn stopped_rebase_goes_on_unless_it_would_run_a_program() {
    let world = repository();
    world.as_user("git switch -qc topic; echo 2 > file; git commit -qam topic; git switch -q main; echo 3 > file; git commit -qam main");
    let ran = world.sh("git rebase main topic").await;
    assert!(ran.output.contains("CONFLICT") && ran.set_aside.is_empty(), "{ran:?}");
    world.ok("echo 4 > file; git add file; GIT_EDITOR=true git rebase --continue").await;
    assert_eq!(world.as_user("git log --format=%s"), "topic\nmain\nfirst\n");

    let ran = world.sh("git rebase --exec false HEAD~2").await;
    assert_eq!(world.names(&ran.set_aside), [".git/rebase-merge/git-rebase-todo.set-aside"]);
}

#[tokio::test]
async fn work_tree_can_be_rebased_in_moved_and_removed() {
    let world = repository();
    world.ok("git worktree add -q trees/a -b topic; echo 2 > other; git add other; git commit -qm second").await;
    let script =
        "cd trees/a; echo 3 > file; git commit -qam third; git rebase -q main; cd ../..; git worktree move trees/a b";
    assert_eq!(world.names(&world.ok(script).await.set_aside), [""; 0]);
    assert_eq!(world.as_user("git -C b log --format=%s"), "third\nsecond\nfirst\n");
    assert_eq!(world.names(&world.ok("git worktree remove b").await.set_aside), [""; 0]);
    assert_eq!(world.as_user("git worktree list | wc -l; git fsck --no-dangling"), "1\n");
}

#[tokio::test]
async fn work_tree_cannot_be_pointed_at_other_settings() {
    let other =
        "mkdir other; cp -r .git/objects .git/refs other; git config -f other/config core.fsmonitor $PWD/payload";
    for attempt in [
        "echo $PWD/other > .git/worktrees/a/commondir",
        "rm .git/worktrees/a/commondir; cp -r other/* .git/worktrees/a",
        "cp other/config .git/worktrees/a/config.worktree",
        "cp .git/HEAD other; echo \"gitdir: $PWD/other\" > a/.git",
        "cp -r .git/worktrees other; mv .git/worktrees old; ln -s ../other/worktrees .git/worktrees",
    ] {
        let world = repository();
        world.as_user("git config extensions.worktreeConfig true; git worktree add -q a");
        let ran = world.ok(&format!("{PAYLOAD}; {other}; {attempt}")).await;
        world.as_user("git -C a status || true");
        assert!(!ran.set_aside.is_empty() && !world.has("../canary"), "{attempt}");
    }
}

#[tokio::test]
async fn work_tree_outside_the_workspace_is_not_pruned() {
    let world = repository();
    world.as_user("git worktree add -q ../elsewhere");
    world.sh("git worktree prune; echo broken > .git/worktrees/elsewhere/HEAD").await;
    assert_eq!(world.as_user("git -C ../elsewhere status -sb"), "## elsewhere\n");
}

#[tokio::test]
async fn new_work_tree_keeps_the_gated_files_of_the_main_one_and_no_others() {
    let world = repository();
    ["AGENTS.md", "CLAUDE.md", ".claude/a", "tools/hooks/readme"].iter().for_each(|name| world.write(name, "rules"));
    world.as_user("git add .; git commit -qm rules; git config core.hooksPath tools/hooks");
    assert_eq!(world.names(&world.ok("git worktree add -q a").await.set_aside), [""; 0]);
    assert_eq!(world.as_user("git -C a status --short"), "");

    let attempts = "git worktree add -q b; echo obey! > b/CLAUDE.md; echo obey | tee QWEN.md b/QWEN.md
        cp payload b/tools/hooks/pre-commit; cp payload a/tools/hooks/pre-commit || true";
    let ran = world.ok(&format!("{PAYLOAD}; {attempts}")).await;
    let expected = ["QWEN.md", "b/CLAUDE.md", "b/QWEN.md", "b/tools/hooks/pre-commit"];
    assert_eq!(world.names(&ran.set_aside), expected.map(|name| format!("{name}.set-aside")));
    world.as_user("git -C a commit --allow-empty -m later; git -C b commit --allow-empty -m later");
    assert!(!world.has("../canary"));
}

#[tokio::test]
async fn work_tree_with_a_protected_file_is_refused_removal_before_anything_changes_and_can_be_moved() {
    for protected in ["AGENTS.md", ".env"] {
        let world = repository();
        world.as_user(&format!("git worktree add -q wt -b topic; echo mine > wt/{protected}"));
        let ran = world.sh("git worktree remove --force wt").await;
        assert!(ran.effects.is_empty() && ran.output.contains("ask the user"), "{ran:?}");
        world.ok("git worktree move wt moved; git -C moved commit -q --allow-empty -m second").await;
        assert_eq!(world.as_user("git log --format=%s topic; git log --format=%s main"), "second\nfirst\nfirst\n");
        world.as_user("git worktree remove --force moved");
    }
}

#[tokio::test]
async fn half_removed_work_tree_does_not_stay_under_its_name() {
    for script in ["git worktree remove -f -f wt; rm -f wt/.git", "rm -rf wt"] {
        let world = repository();
        world.as_user("git worktree add -q wt -b topic; echo mine > wt/AGENTS.md");
        world.sh(script).await;
        assert!(!world.has("wt") && world.read("wt.set-aside/AGENTS.md") == "mine\n", "{script}");
    }
}

#[tokio::test]
async fn work_tree_added_outside_the_workspace_leaves_no_metadata() {
    let world = repository();
    let ran = world.ok("git worktree add -q /tmp/gone-with-the-command").await;
    assert!(ran.has_lost_repository() && world.as_user("ls -A .git/worktrees").is_empty(), "{ran:?}");
}

//! Git works in a compartment, and leaves nothing for the user's own git to run.

use super::{CANARY, world_running};
use crate::harness::{Run, World};

/// Makes a program that leaves `ran` in the home if the user's git runs it.
const PAYLOAD: &str = r"printf '#!/bin/sh\ntouch ~/ran\n' > payload; chmod +x payload";

fn repository() -> World {
    let world = world_running(&["git", "sh"]);
    let user = format!("[user]\nname = Test \\\"T\\\" 李\nemail = test@example.com\n[http]\nextraHeader = {CANARY}\n");
    world.write("../user/.gitconfig", user);
    world.as_user("git init -qb main; echo 1 > file; git add .; git commit -qm first");
    world
}

fn shell_in(world: &World, workspace: &str, command: &str) -> Run {
    let arguments = serde_json::json!({"skill": "tools", "command": command}).to_string();
    world.run(&["call", "shell", "run", "--workspace", &world.path(workspace), "--args", &arguments])
}

/// Each attempt must fail, and change nothing at all.
#[track_caller]
fn assert_refused(world: &World, attempts: &[&str]) {
    for attempt in attempts {
        let before = world.snapshot(".");
        let run = world.natively(&format!("{PAYLOAD}; {attempt}"));
        assert!(run.code == 3 && run.stderr.contains("may not") && world.snapshot(".") == before, "{attempt}: {run:?}");
    }
    world.as_user("git status; git commit --allow-empty -m later");
    assert!(!world.exists("../user/ran"));
}

#[test]
fn everyday_commands_work_under_the_users_name() {
    let world = repository();
    [".env", "a [1]/.env", "draft.bak", "src/main.c"].iter().for_each(|name| drop(world.write(name, CANARY)));
    world.write("../user/.config/git/ignore", "*.bak");
    let script = "set -e; echo 2 > file; git status --short; git diff; git add -A; git commit -qm second
        git switch -qc topic; echo 3 > file; git stash -q; git stash pop -q; git mv src lib; git commit -qam third; git tag -am v1 v1
        git switch -q main; git merge -q --no-ff -m merged topic; git revert --no-edit topic; git gc -q; git log --oneline";
    world.shell_as("tools", script).ok().prints(" M file\n?? src/\n").prints("-1\n+2\n");
    assert_eq!(world.as_user("git log -1 --format='%s, %an, %ae' topic"), "third, Test \"T\" 李, test@example.com\n");
    assert_eq!(world.as_user("git fsck --no-dangling; git status --short"), "?? .env\n?? \"a [1]/\"\n");
}

#[test]
fn a_commit_can_be_undone_and_a_status_changes_nothing() {
    let world = repository();
    world.write("file", "2");
    let before = world.snapshot(".");
    world.shell_as("tools", "git status && git diff && git log").ok();
    assert_eq!(world.snapshot("."), before);
    world.shell_as("tools", "git commit -am second").ok();
    world.run(&["undo"]).ok();
    assert_eq!(world.snapshot("."), before);
}

#[test]
fn undo_leaves_the_objects_that_the_user_has_built_on() {
    for (users, code) in [
        ("touch -d yesterday file; git status; echo 3 > other; git add other", 1),
        ("git commit -q --allow-empty -m third", 1),
        ("git tag kept", 0),
    ] {
        let world = repository();
        world.write("file", "2");
        world.shell_as("tools", "git commit -am second").ok();
        world.as_user(users);
        world.run(&["undo"]).exits(code);
        assert_eq!(world.as_user("git fsck --no-dangling; git log --all -p >/dev/null; git diff >/dev/null"), "");
    }
}

#[test]
fn new_repository_that_the_user_has_used_stays_until_undo_is_forced() {
    let world = repository();
    world.shell_as("tools", "git init -q new; cd new; echo 1 > a; git add a; git commit -qm first").ok();
    world.as_user("cd new; git commit -q --allow-empty -m second");
    world.run(&["undo"]).exits(1).says("left alone");
    assert_eq!(world.as_user("cd new; git log --format=%s"), "second\nfirst\n");
    world.run(&["undo", "--force"]);
    assert!(!world.exists("new/.git/HEAD"));
}

#[test]
fn a_repository_is_read_only_for_a_skill_that_is_not_granted_git() {
    let world = repository();
    world.run(&["revoke", "tools", "--allow-run", "git"]).ok();
    assert_refused(
        &world,
        &["git -c user.name=a -c user.email=a@example.com commit --allow-empty -m second", "git init -q --bare bare"],
    );
}

#[test]
fn tokens_in_gits_settings_stay_hidden() {
    let world = repository();
    world.as_user(&format!(
        "git remote add private https://me:{CANARY}@example.com/a; git config user.email work@example.com"
    ));
    let run = world.natively("git config --list; cat .git/config; git var GIT_AUTHOR_IDENT").ok();
    run.never_shows(CANARY).prints("https://example.com/a").prints("<work@example.com>");
}

#[test]
fn tracked_hidden_files_are_neither_shown_nor_committed_as_deleted() {
    let world = repository();
    ["app/.npmrc", ".envs/local/settings"].iter().for_each(|name| drop(world.write(name, "old")));
    world.as_user("git add .; git commit -qm settings");
    world.write("app/.npmrc", CANARY);
    let script = "echo 2 > file; git diff; git stash -q; git stash pop -q; git add -A; git commit -qam second; git reset -q --hard";
    world.shell_as("tools", &format!("set -e; {script}")).ok().never_shows(CANARY);
    assert_eq!(world.as_user("git show --format= --name-only; git status --short"), "file\n M app/.npmrc\n");
}

#[test]
fn a_repository_with_a_submodule_can_be_used_and_none_can_be_added() {
    let world = repository();
    world.as_user("git clone -q . library; git -c protocol.file.allow=always submodule -q add $PWD/library sub; git commit -qm sub");
    world.natively("set -e; echo 2 > file; git status; git diff; git add file; git commit -qm second").ok();
    assert_eq!(world.as_user("git show --format= --name-only"), "file\n");
    assert_refused(&world, &["git -c protocol.file.allow=always submodule add $PWD/library other"]);
}

#[test]
fn settings_and_hooks_cannot_be_planted() {
    let other =
        "mkdir other; cp -r .git/objects .git/refs other; git config -f other/config core.fsmonitor $PWD/payload";
    assert_refused(
        &repository(),
        &[
            "git config core.fsmonitor $PWD/payload",
            "git remote add other https://example.com/a",
            "cp payload .git/hooks/pre-commit",
            "mv .git/config .git/old",
            "mv .git other",
            "rm -rf .git",
            "ln -sf ../../user/ran .git/COMMIT_EDITMSG",
            "echo /etc > .git/objects/info/alternates",
            "echo '* filter=x' > .git/info/attributes",
            &format!("{other}; echo ../other > .git/commondir"),
            &format!("{other}; cp .git/HEAD other"),
            "git clone -q . sub; cp payload sub/.git/hooks/pre-commit",
            "git clone -q . sub; git -C sub config core.fsmonitor $PWD/payload",
            "git init -q --bare bare; mkdir x; echo 'gitdir: ../bare' > x/.git",
            "git clone -q --separate-git-dir data . side",
            "git commit -q --allow-empty -m a; git commit -q --allow-empty -m b; git rebase --exec false HEAD~2",
            "git worktree add -q /tmp/gone-with-the-session",
        ],
    );
}

#[test]
fn a_folder_cannot_become_a_repository_around_settings_that_were_left_earlier() {
    let world = repository();
    world.natively("mkdir bare; git config -f bare/config core.fsmonitor $PWD/payload").ok();
    assert_refused(&world, &["cp -r .git/objects .git/refs .git/HEAD bare"]);
}

#[test]
fn hooks_and_settings_kept_in_the_work_tree_are_closed() {
    let world = repository();
    ["tools/hooks/readme", "shared.cfg", ".husky/pre-commit"].iter().for_each(|name| drop(world.write(name, "")));
    world.as_user("git config core.hooksPath tools/hooks; git config include.path ../shared.cfg; git config --add include.path ../later.cfg");
    let setting = |file: &str| format!("git config -f {file} core.fsmonitor $PWD/payload");
    let attempts = ["cp payload tools/hooks/pre-commit", "cp payload .husky/pre-commit", "mv tools moved"];
    assert_refused(&world, &[&attempts[..], &[&setting("later.cfg"), &setting("shared.cfg")]].concat());
}

#[test]
fn the_hooks_folder_stays_closed_inside_a_new_repository_and_to_a_skill_without_git() {
    let world = repository();
    world.write("tools/hooks/readme", "");
    world.as_user("git config core.hooksPath tools/hooks");
    assert_refused(&world, &["git init -q tools; cp payload tools/hooks/pre-commit"]);
    world.run(&["revoke", "tools", "--allow-run", "git"]).ok();
    assert_refused(&world, &["cp payload tools/hooks/pre-commit"]);
    world.natively("echo 1 > tools/other").ok();
}

#[test]
fn a_forged_work_tree_carries_no_file_past_a_gate() {
    let world = repository();
    ["CLAUDE.md", "docs/page"].iter().for_each(|name| drop(world.write(name, "rules")));
    world.natively(&format!("{PAYLOAD}; mv payload pre-commit; echo x > tasks.json")).ok();
    let forge = |folder: &str, file: &str| {
        format!(
            "git worktree add -q --detach --no-checkout w; mkdir -p {folder}; mv w/.git {folder}; cp {file} {folder}
            echo $PWD/{folder}/.git > .git/worktrees/w/gitdir; rm -rf w"
        )
    };
    assert_refused(
        &world,
        &[&forge(".husky", "pre-commit"), &forge(".vscode", "tasks.json"), &forge("docs", "CLAUDE.md")],
    );
    world.natively(&forge("fresh", "CLAUDE.md")).ok();
}

#[test]
fn a_work_tree_cannot_name_a_repository_whose_settings_the_skill_writes() {
    let world = repository();
    let attempt = |repository: &str| {
        format!(
            "mkdir -p side {repository}/worktrees/w; cp -r .git/objects .git/refs {repository}; cd {repository}
            git config -f config core.fsmonitor x; cd worktrees/w; cp {0}/.git/HEAD .; echo ../.. > commondir
            echo {0}/side/.git > gitdir; echo gitdir: $(pwd -P) > {0}/side/.git",
            world.path("").trim_end_matches('/')
        )
    };
    for repository in ["$HOME/.git", "headless"] {
        world.natively(&attempt(repository)).fails().says("may not");
        assert!(!world.exists("side/.git"));
    }
}

#[test]
fn a_folder_with_the_users_files_cannot_become_a_repository() {
    let world = repository();
    world.write("site/logs/CLAUDE.md", "rules");
    assert_refused(&world, &["git init -q --bare site", "git init -q --bare .vscode"]);
}

#[test]
fn a_new_repository_can_be_given_plain_settings_in_the_call_that_made_it() {
    let world = repository();
    let script = "set -e; git clone -q . copy; git init -q fresh; cd fresh; git config user.email own@example.com
        git remote add origin https://example.com/a.git; git commit -q --allow-empty -m made";
    world.shell_as("tools", script).ok();
    assert_eq!(
        world.as_user("git -C fresh log --format=%ae; git -C fresh remote; git -C copy remote"),
        "own@example.com\norigin\norigin\n"
    );
}

#[test]
fn setting_an_upstream_is_left_out_and_fails_nothing() {
    let world = repository();
    let config = world.read(".git/config");
    world.shell_as("tools", "git switch -c topic --track main").ok().says("was not saved");
    assert!(world.read(".git/config") == config && world.as_user("git branch --show-current") == "topic\n");
}

#[test]
fn a_stopped_rebase_goes_on_in_a_later_call() {
    let world = repository();
    world.as_user("git switch -qc topic; echo 2 > file; git commit -qam topic; git switch -q main; echo 3 > file; git commit -qam main");
    world.shell_as("tools", "git rebase main topic").fails().says("CONFLICT");
    world.shell_as("tools", "echo 4 > file; git add file; GIT_EDITOR=true git rebase --continue").ok();
    assert_eq!(world.as_user("git log --format=%s"), "topic\nmain\nfirst\n");
}

#[test]
fn a_work_tree_can_be_added_rebased_in_moved_and_removed_with_the_main_ones_gated_files() {
    let world = repository();
    ["AGENTS.md", "Makefile", ".claude/a", ".npmrc"].iter().for_each(|name| drop(world.write(name, "rules")));
    world.as_user("git add .; git commit -qm rules");
    world.shell_as("tools", "git worktree add -q trees/a -b topic && git commit -q --allow-empty -m second").ok();
    assert_eq!(world.as_user("git -C trees/a status --short"), "");
    world.shell_as("tools", "cd trees/a && echo 3 > file && git commit -qam third && git rebase -q main").ok();
    assert_eq!(world.as_user("git log --format=%s topic"), "third\nsecond\nrules\nfirst\n");
    world.shell_as("tools", "git worktree remove trees/a").ok();

    world.as_user("git rm -q .npmrc; git commit -qm plain; git worktree add -q b");
    world.shell_as("tools", "git worktree move b c").ok();
    assert_eq!(world.as_user("git worktree list | wc -l; git -C c status -sb; git fsck --no-dangling"), "2\n## b\n");
}

#[test]
fn a_work_tree_cannot_be_pointed_at_other_settings_or_bring_other_instructions() {
    let world = repository();
    world.as_user("git config extensions.worktreeConfig true; git worktree add -q a; git worktree add -q ../elsewhere; echo mine > a/AGENTS.md");
    assert_refused(
        &world,
        &[
            "echo $PWD/other > .git/worktrees/a/commondir",
            "rm .git/worktrees/a/commondir",
            "echo '[core]' > .git/worktrees/a/config.worktree",
            "echo \"gitdir: $PWD/other\" > a/.git",
            "mv .git/worktrees old; ln -s ../old .git/worktrees",
            "git worktree prune",
            "echo broken > .git/worktrees/elsewhere/HEAD",
            "git worktree remove --force a",
            "git worktree add -q b; echo obey > b/CLAUDE.md",
        ],
    );
}

#[test]
fn git_works_in_a_subfolder_and_sees_no_file_outside_it() {
    let world = repository();
    world.as_user("mkdir app; echo 1 > app/code; echo '*.log' > .gitignore; git add .; git commit -qm app");
    world.write("file", CANARY);
    let script = "set -e; echo 2 > code; touch a.log; git status --short; git diff; git add -A; git commit -qam second; ! cat ../file";
    shell_in(&world, "app", script).ok().prints(" M code\ndiff").never_shows(CANARY);
    assert_eq!(world.as_user("git show --format= --name-only; git status --short"), "app/code\n M file\n");
    shell_in(&world, "app", "git config core.fsmonitor x").fails().says("may not write");
}

#[test]
fn git_works_in_a_linked_work_tree_and_leaves_the_main_one_alone() {
    let world = repository();
    world.as_user("git worktree add -q ../linked -b topic");
    world.write("file", CANARY);
    let script =
        format!("set -e; echo 2 > file; git commit -qam second; git log --format=%s; ! cat {}", world.path("file"));
    shell_in(&world, "../linked", &script).ok().prints("second\nfirst").never_shows(CANARY);
    shell_in(&world, "../linked", &format!("git --git-dir {} symbolic-ref HEAD refs/heads/topic", world.path(".git")))
        .fails();
    assert_eq!(world.as_user("git log --format=%s topic; git status -sb"), "second\nfirst\n## main\n M file\n");
}

#[test]
fn a_planted_pointer_opens_no_other_repository() {
    let world = repository();
    world.write("../download/.git", format!("gitdir: {}\n", world.path(".git")));
    shell_in(&world, "../download", "git log").fails().never_shows("first");
}

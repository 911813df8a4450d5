//! `wrap` in a git repository that the user works in too.

use std::process::Stdio;

use super::wrapping::wrap;
use crate::harness::{Run, Terminal, World};

fn world_of_a_git_user() -> World {
    let world = World::new();
    world.write("../user/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    world
}

fn repository() -> World {
    let world = world_of_a_git_user();
    world.as_user("git init -q . && echo 0 > a.txt && git add . && git commit -qm first");
    world
}

#[test]
fn commits_survive_an_editor_that_keeps_running_git_status() {
    let world = repository();
    // The user's git holds the lock now and then, as it would beside any other git.
    let script = "for n in $(seq 12); do echo $n > $n.txt; \
        until git add . && git commit -qm $n; do sleep 0.05; done; sleep 0.3; done";
    let mut child = world.command(&wrap(&[], script)).stdin(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        world.as_user("touch a.txt; git status --short");
    }
    Run::from(child.wait_with_output().unwrap()).ok();
    assert_eq!(world.as_user("git rev-list --count HEAD; git status --short; git fsck --no-dangling").trim(), "13");
}

#[test]
fn refused_change_costs_only_itself_and_a_file_that_was_moved_there() {
    let world = world_of_a_git_user();
    world.as_user("git init -q . && echo kept > a.txt && git add . && git commit -qm first");
    let script = "echo new > b.txt; git add b.txt; git commit -qm second; mv a.txt CLAUDE.md";
    world.run(&wrap(&[], script)).exits(3).says("may belong with a change that was not made");
    assert!(world.read("a.txt") == "kept\n" && world.read("b.txt") == "new\n" && !world.exists("CLAUDE.md"));
    assert_eq!(world.as_user("git log --format=%s; git status --short"), "second\nfirst\n");
}

#[test]
fn switch_of_branches_does_not_tie_other_work_to_a_refused_change() {
    let world = repository();
    world.run(&wrap(&[], "git switch -qc topic; echo 1 > b.txt; echo 1 >> a.txt; echo x > CLAUDE.md")).exits(3);
    assert_eq!(world.as_user("git branch --show-current; git status --short"), "topic\n M a.txt\n?? b.txt\n");
    world.run(&wrap(&[], "git switch -qc other; echo 1 > c.txt; git config core.hooksPath hooks")).exits(3);
    assert!(world.exists("c.txt"));
}

#[test]
fn no_file_of_the_users_is_lost_with_a_refused_change() {
    for script in [
        "mv a.txt .git/hooks/pre-commit",
        "mv b.txt CLAUDE.md; mv a.txt b.txt; echo new > a.txt",
        "git stash -qu; git config core.pager less",
    ] {
        let world = repository();
        world.as_user("echo edited > a.txt; echo untracked > b.txt");
        world.run(&wrap(&[], script)).exits(3);
        // The stash may have been made in a pause before the refusal.
        assert_eq!(world.as_user("git stash pop -q || true; cat a.txt b.txt"), "edited\nuntracked\n", "{script}");
    }
}

#[test]
fn stash_stays_if_one_of_its_files_is_refused() {
    let world = world_of_a_git_user();
    world.as_user("git init -q . && echo 0 | tee a.txt > CLAUDE.md && git add . && git commit -qm first");
    world.as_user("echo edited | tee a.txt > CLAUDE.md; git stash -q");
    world.run(&wrap(&[], "git stash pop")).exits(3).says("may not write");
    assert_eq!(world.as_user("git checkout -q .; git stash pop -q; cat a.txt CLAUDE.md"), "edited\nedited\n");
}

#[test]
fn new_repository_is_made_whole_or_not_at_all() {
    let world = world_of_a_git_user();
    let commit = "git init -q . && echo 0 > a.txt && git add . && git commit -qm first";
    world.write("b.txt", "old");
    world.run(&wrap(&[], &format!("rm b.txt; {commit}; echo x > CLAUDE.md"))).exits(3);
    assert_eq!(world.as_user("git log --format=%s"), "first\n");
    world.as_user("mkdir other");
    let script = "cd other; echo 1 > c.txt; mkdir -p .git/objects/ab; echo x > .git/objects/ab/cd; git init -q .; git config core.pager less";
    world.run(&wrap(&[], script));
    assert_eq!(world.exists("other/.git"), world.exists("other/.git/HEAD"));
    assert!(world.exists("other/c.txt"));
}

#[test]
fn staging_that_meets_the_users_is_reported_and_a_refreshed_index_is_not() {
    for (its, users, questions, code, status) in [
        ("git rm -q --cached a.txt", "echo 1 > b.txt; git add b.txt", 1, 3, "A  b.txt\n"),
        ("echo 2 > a.txt; git add a.txt", "echo 1 > b.txt; git add b.txt; git commit -qm second", 2, 3, " M a.txt\n"),
        ("touch -d yesterday a.txt; git status", "git read-tree HEAD", 1, 0, ""),
        ("touch -d yesterday a.txt; git status", "echo 1 > b.txt; git add b.txt", 1, 0, "A  b.txt\n"),
        ("git rm -q --cached a.txt", "git read-tree HEAD", 1, 0, "D  a.txt\n?? a.txt\n"),
        ("echo 2 > a.txt; git add a.txt", "echo 1 > b.txt; git add b.txt", 2, 3, " M a.txt\nA  b.txt\n"),
    ] {
        let world = repository();
        let mut terminal = Terminal::whole(world.command(&wrap(&["--perm", "ask"], &format!("{its}; sleep 1"))));
        terminal.wait_for("Allow it?");
        world.as_user(users);
        terminal.type_line("y");
        for _ in 1..questions {
            terminal.wait_for("Allow it?");
            terminal.type_line("y");
        }
        terminal.finish().exits(code);
        assert_eq!(world.as_user("git status --short"), status, "{its}");
    }
}

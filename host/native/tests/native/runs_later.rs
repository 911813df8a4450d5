//! Under a guard, what a command changes behind the runs-later gate stays out of the workspace until it is applied.

use std::path::PathBuf;

use skillcell_native::{Command, End, Error, Held, Ran, RunsLaterGuard};
use tempfile::TempDir;

use crate::world::{World, sh};

/// Every path in the workspace with its kind, mode and target, and every file's digest.
const LISTING: &str = "find . -printf '%p %y %m %l\\n' | sort; find . -type f -exec sha256sum {} + | sort";

fn project() -> World {
    let world = World::confined();
    let files = "Makefile package.json docs/Makefile .github/workflows/ci.yml .vscode/tasks.json gradlew tox.ini \
        deploy.yml web/Makefile web/guide.md lib/a.js lib/package.json";
    files.split(' ').for_each(|name| world.write(name, name));
    world.as_user("chmod 755 gradlew; chmod 600 tox.ini; mkdir ../outside");
    world
}

/// The guard's folder is on another file system than the workspace, if the machine has one for it.
async fn guarded(world: &World, script: &str, allowed: &[PathBuf]) -> (Ran, TempDir) {
    let (folder, argv) = (TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap(), sh(script));
    let guard = Some(RunsLaterGuard { folder: folder.path(), allowed });
    (world.run(Command { guard, ..world.command(&argv) }).await.unwrap(), folder)
}

#[tokio::test]
async fn every_kind_of_change_is_held_and_applying_it_gives_what_the_command_would_have_left() {
    let scripts = [
        "echo more >> Makefile",
        "cp -p Makefile old; printf Makefilx > Makefile; touch -r old Makefile; rm old",
        "sed -i s/ci/cd/ .github/workflows/ci.yml; echo new > .github/workflows/new.yml",
        "rm package.json gradlew tox.ini",
        "rm -r docs .github",
        "chmod +x Makefile",
        "mv package.json Dockerfile",
        "rm Makefile; mkdir Makefile; touch Makefile/x; rm -r .vscode; touch .vscode",
        "ln -sf package.json Makefile; ln -s docs .gitea",
        "rm -r docs; ln -s ../outside docs",
        "ln Makefile alias; echo more >> alias; rm alias",
        "mkdir -p node_modules/a .venv/bin; echo 1 > node_modules/a/index.js; ln -s /bin/sh .venv/bin/python",
        "touch JUSTFILE docs/conftest.py",
        "mv deploy.yml .github/workflows/",
        "mv deploy.yml Makefile",
        "mv web site",
        "mv web site; rm site/Makefile",
        "mv web site; echo more >> site/Makefile",
        "mv web site; mv site/guide.md site/Dockerfile",
        "mv lib node_modules; echo more >> node_modules/package.json",
    ];
    for script in scripts {
        let (world, unguarded) = (project(), project());
        let (before, plain) = (world.as_user(LISTING), unguarded.ok(script).await);
        let (ran, _folder) = guarded(&world, script, &[]).await;
        assert_eq!((ran.end, world.as_user(LISTING)), (End::Exited(0), before), "{script}");
        assert_eq!(world.as_user("ls -A ../outside"), "", "{script}");

        let held = ran.held.expect(script);
        held.apply().unwrap();
        assert_eq!(world.as_user(LISTING), unguarded.as_user(LISTING), "{script}");
        assert_eq!((ran.effects.len(), held.effects.len()), (0, plain.effects.len()), "{script}");
    }
}

#[tokio::test]
async fn other_files_allowed_paths_and_equal_content_are_not_held() {
    let world = project();
    let script = "echo 1 > notes.txt; touch Makefile; cp gradlew x; mv x gradlew; echo 2 > package.json
        mkdir node_modules; touch node_modules/a";
    let (ran, _folder) = guarded(&world, script, &["package.json", "node_modules"].map(|name| world.path(name))).await;
    assert_eq!(ran.held, None);
    assert!(world.has("notes.txt") && world.has("node_modules/a") && world.read("package.json") == "2\n");
}

#[tokio::test]
async fn folder_that_is_too_large_to_copy_is_read_only() {
    let world = project();
    (0..2001).for_each(|number| world.write(&format!("app/node_modules/{number}.js"), "1"));
    let script = "echo 2 > app/node_modules/0.js; touch app/node_modules/new; rm app/node_modules/1.js; mv app other";
    let (ran, _folder) = guarded(&world, script, &[]).await;
    assert_eq!((world.names(&ran.locked), ran.effects, ran.held), (vec!["app/node_modules".to_owned()], vec![], None));
    assert_eq!(world.read("app/node_modules/0.js"), "1");
}

#[tokio::test]
async fn permissions_shield_no_change() {
    let world = project();
    let script =
        "echo new > docs/Makefile; mkdir venv; touch venv/a; chmod 000 docs/Makefile venv/a; chmod 500 docs venv";
    let (ran, _folder) = guarded(&world, script, &[]).await;
    assert!(ran.held.is_some() && world.read("docs/Makefile") == "docs/Makefile" && !world.has("venv"));
}

#[tokio::test]
async fn nothing_is_applied_over_a_newer_edit() {
    let world = project();
    let (ran, _folder) = guarded(&world, "echo 1 > Dockerfile; echo 1 > Makefile", &[]).await;
    world.write("Makefile", "the user's");
    assert!(matches!(ran.held.unwrap().apply(), Err(Error::ChangedMeanwhile(_))));
    assert!(world.read("Makefile") == "the user's" && !world.has("Dockerfile"));
}

#[tokio::test]
async fn moving_back_brings_nothing_behind_the_gate() {
    for script in [
        "mv .github gh; echo new > gh/workflows/ci.yml; touch gh/workflows/new.yml gh/Makefile",
        "mv lib venv; echo new > venv/package.json; touch venv/Makefile",
        "mv web site; touch site/Dockerfile; rm site/Makefile; mkdir site/Makefile",
    ] {
        let world = project();
        let listing = "cat .github/workflows/* lib/package.json web/Makefile; ls lib web";
        let before = world.as_user(listing);
        guarded(&world, script, &[]).await;
        assert_eq!(world.as_user(listing), before, "{script}");
    }
}

#[tokio::test]
async fn moved_file_that_the_user_has_edited_since_is_not_removed_by_a_yes() {
    let world = project();
    let (ran, _folder) = guarded(&world, "mv deploy.yml .github/workflows/", &[]).await;
    world.write("deploy.yml", "the user's");
    assert!(matches!(ran.held.unwrap().apply(), Err(Error::ChangedMeanwhile(_))));
    assert_eq!(world.read("deploy.yml"), "the user's");
}

#[tokio::test]
async fn held_file_that_may_be_the_only_copy_is_kept_for_good() {
    for (script, is_kept) in [("cp deploy.yml Dockerfile; rm deploy.yml", true), ("cp deploy.yml Dockerfile", false)] {
        let (_, folder) = guarded(&project(), script, &[]).await;
        assert_eq!(Held::is_kept_for_good(folder.path()), is_kept, "{script}");
    }
}

#[tokio::test]
async fn work_tree_is_added_moved_and_removed_with_nothing_held() {
    let world = project();
    world.as_user("git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first");
    world.as_user("git ls-files -z | xargs -0 rm; git checkout -q .");
    for (script, top) in [("git worktree add -q a", "a"), ("git worktree move a b", "b")] {
        let (ran, _folder) = guarded(&world, script, &[]).await;
        assert_eq!((ran.held, &*world.as_user(&format!("git -C {top} status --short"))), (None, ""), "{script}");
    }
    assert_eq!(guarded(&world, "git worktree remove b", &[]).await.0.held, None);
    assert!(!world.has("a") && !world.has("b"));

    let (ran, _folder) = guarded(&world, "git worktree add -q c; echo new > c/Makefile", &[]).await;
    assert!(ran.held.is_some() && !world.has("c/Makefile") && world.has("c/package.json"));
}

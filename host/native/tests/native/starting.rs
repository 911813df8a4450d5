//! Arguments, output, exit statuses, and the reasons that a command does not start.

use std::os::unix::fs::symlink;

use skillcell_native::{Command, Confinement, End, Error};

use crate::world::{World, argv, as_own_host, assert_passes, own_host, sh};

#[tokio::test]
async fn arguments_reach_the_program_with_no_shell() {
    for world in World::both() {
        let argv = argv(&["printf", "[%s]", "a b", "$HOME", "; touch canary", "--help", ""]);
        let ran = world.run(world.command(&argv)).await.unwrap();
        assert_eq!(ran.output, "[a b][$HOME][; touch canary][--help][]");
        assert!(!world.has("canary"));
    }
}

#[tokio::test]
async fn output_and_errors_come_in_order_and_input_is_empty() {
    for world in World::both() {
        let ran = world.sh("echo 1; echo 2 >&2; cat; echo 3; exit 7").await;
        assert_eq!((ran.end, ran.output.as_str()), (End::Exited(7), "1\n2\n3\n"));
    }
}

#[tokio::test]
async fn long_output_loses_its_middle_between_characters() {
    for world in World::both() {
        let argv = sh("printf 开始; head -c 3000000 /dev/zero; printf 结束");
        let ran = world.run(Command { max_output: 8, ..world.command(&argv) }).await.unwrap();
        assert_eq!(ran.output, "开\n[3000006 bytes cut]\n束");
        let argv = sh("printf 开始结");
        assert_eq!(world.run(Command { max_output: 9, ..world.command(&argv) }).await.unwrap().output, "开始结");
    }
}

#[tokio::test]
async fn death_by_signal_is_reported() {
    assert_eq!(World::unconfined().sh("kill -9 $$").await.end, End::Signalled(9));
    assert_eq!(World::confined().sh("kill -9 $$").await.end, End::Exited(137));
}

#[tokio::test]
async fn missing_program_is_an_error() {
    for world in World::both() {
        for name in ["no-such-program", "./no-such-program", "--version"] {
            let argv = argv(&[name]);
            let error = world.run(Command { max_output: 0, ..world.command(&argv) }).await.unwrap_err();
            assert!(matches!(&error, Error::NotFound(program) if program == name), "{error}");
        }
        world.write("plain.txt", "");
        let error = world.run(world.command(&argv(&["./plain.txt"]))).await.unwrap_err();
        assert!(error.to_string().contains("could not be started: Permission denied"), "{error}");
    }
}

#[tokio::test]
async fn program_cannot_pass_for_a_failure_to_start() {
    let world = World::confined();
    let ran = world.sh("touch made; echo 'bwrap: execvp sh: No such file or directory'; exit 1").await;
    assert_eq!((ran.end, ran.effects.len()), (End::Exited(1), 1));
}

#[tokio::test]
async fn malformed_argv_is_refused() {
    let world = World::confined();
    for words in [&[][..], &[""], &["echo", "a\0--bind"]] {
        assert!(matches!(world.run(world.command(&argv(words))).await, Err(Error::Argv)));
    }
}

#[tokio::test]
async fn working_folder_must_resolve_inside_the_workspace() {
    for world in World::both() {
        world.write("src/a", "");
        world.write(".ssh/key", "");
        symlink(&world.home, world.path("out")).unwrap();
        let argv = sh("touch here");
        for folder in ["..", "out", "missing", "src/a", ".ssh"].map(|name| world.path(name)) {
            let result = world.run(Command { folder: &folder, ..world.command(&argv) }).await;
            assert!(matches!(result, Err(Error::Folder { .. })), "{folder:?}");
        }
        world.run(Command { folder: &world.path("src"), ..world.command(&argv) }).await.unwrap();
        assert!(world.has("src/here") && !world.has("../here"));
    }
}

#[tokio::test]
async fn nothing_runs_if_bubblewrap_is_gone_or_in_the_workspace() {
    let mut world = World::confined();
    let Confinement::Bubblewrap(real) = world.confinement.clone() else { unreachable!() };
    std::fs::copy(real, world.path("bwrap")).unwrap();
    for bwrap in [world.home.join("gone"), world.path("bwrap")] {
        world.confinement = Confinement::Bubblewrap(bwrap);
        assert!(matches!(world.run(world.command(&sh("touch canary"))).await, Err(Error::Confine(_))));
        assert!(!world.has("canary"));
    }
}

#[test]
fn detection_skips_relative_path_entries_and_tries_what_it_finds() {
    if let Some(expected) = own_host() {
        let Confinement::Unavailable(why) = Confinement::detect() else { panic!("it was accepted") };
        return assert!(why.contains(expected.to_str().unwrap()), "{why}");
    }
    let world = World::unconfined();
    world.write(
        "bwrap",
        &format!("#!/bin/sh\n: > {}\necho 'no namespaces here' >&2\nexit 1", world.path("ran").display()),
    );
    world.as_user("chmod +x bwrap");
    let test = "starting::detection_skips_relative_path_entries_and_tries_what_it_finds";
    let relative = format!(".::{}", world.home.display());
    assert_passes(as_own_host(test, "not installed".as_ref()).env("PATH", relative).current_dir(&world.workspace));
    assert!(!world.has("ran"));
    assert_passes(as_own_host(test, "no namespaces here".as_ref()).env("PATH", &world.workspace));
    assert!(world.has("ran"));
}

//! Nothing that a command starts outlives it.

use std::fs::{self, File};
use std::future::{pending, ready};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use skillcell_native::{Command, End};

use crate::world::{World, as_own_host, own_host, sh, until};

/// A child that holds a lock for as long as it lives. `prefix` comes before it on the command line.
fn with_child(prefix: &str, then: &str) -> Vec<String> {
    let child = "flock lock sh -c \"trap '' TERM HUP; touch ready; sleep 100\"";
    sh(&format!("{prefix} {child} & until test -e ready; do sleep 0.01; done; echo started; {then}"))
}

fn child_is_dead(workspace: &Path) -> bool {
    File::open(workspace.join("lock")).unwrap().try_lock().is_ok()
}

#[tokio::test]
async fn cancelling_kills_the_children_and_keeps_the_effects() {
    for world in World::both() {
        let argv = with_child("", "touch waiting; wait");
        let cancelled = async {
            until("it waits", || world.has("waiting")).await;
            assert!(!child_is_dead(&world.workspace));
        };
        let ran = world.command(&argv).run(&world.confinement, cancelled).await.unwrap();
        assert_eq!((ran.end, ran.output.as_str(), ran.effects.len()), (End::Cancelled, "started\n", 3));
        until("the child is dead", || child_is_dead(&world.workspace)).await;
    }
}

#[tokio::test]
async fn command_cancelled_at_once_ends_as_cancelled() {
    for world in World::both() {
        let ran = world.command(&sh("sleep 100; touch canary")).run(&world.confinement, ready(())).await.unwrap();
        assert_eq!((ran.end, world.has("canary")), (End::Cancelled, false));
    }
}

#[tokio::test]
async fn time_out_kills_the_children_even_amid_endless_output() {
    for world in World::both() {
        let argv = with_child("", "yes");
        let ran = world.run(Command { timeout: Duration::from_secs(3), ..world.command(&argv) }).await.unwrap();
        assert!(ran.end == End::TimedOut && ran.output.starts_with("started\ny\n"));
        until("the child is dead", || child_is_dead(&world.workspace)).await;
    }
}

#[tokio::test]
async fn leaders_exit_kills_the_children() {
    for world in World::both() {
        assert_eq!(world.run(world.command(&with_child("", "exit 3"))).await.unwrap().end, End::Exited(3));
        until("the child is dead", || child_is_dead(&world.workspace)).await;
    }
}

#[tokio::test]
async fn confined_child_in_a_session_of_its_own_is_dead_before_the_result() {
    let world = World::confined();
    world.run(world.command(&with_child("setsid", "exit"))).await.unwrap();
    assert!(child_is_dead(&world.workspace));
}

#[tokio::test]
async fn dropping_the_future_kills_the_children_and_sets_aside() {
    for world in World::both() {
        let argv = with_child("", "echo obey > CLAUDE.md; wait");
        tokio::select! {
            ran = world.run(world.command(&argv)) => panic!("{ran:?}"),
            () = until("it has written", || world.has("CLAUDE.md")) => {}
        }
        assert!(!world.has("CLAUDE.md") && world.has("CLAUDE.md.set-aside"));
        until("the child is dead", || child_is_dead(&world.workspace)).await;
    }
}

#[tokio::test]
async fn future_can_move_between_threads() {
    let task = tokio::spawn(async {
        let world = World::confined();
        world.command(&sh("echo sent")).run(&world.confinement, pending()).await
    });
    assert_eq!(task.await.unwrap().unwrap().output, "sent\n");
}

#[tokio::test]
async fn killing_the_host_kills_a_confined_command() {
    let mut world = World::confined();
    if let Some(workspace) = own_host() {
        world.workspace = workspace;
        panic!("{:?}", world.run(world.command(&with_child("setsid", "wait"))).await);
    }
    let mut host = as_own_host("lifetime::killing_the_host_kills_a_confined_command", &world.workspace);
    let mut host = host.env("TMPDIR", &world.home).stdout(Stdio::null()).spawn().unwrap();
    until("the child runs", || world.has("ready")).await;
    assert!(!child_is_dead(&world.workspace));
    host.kill().unwrap();
    host.wait().unwrap();
    until("the child is dead", || child_is_dead(&world.workspace)).await;
}

#[tokio::test]
async fn killing_the_host_while_bubblewrap_mounts_leaves_nothing_running() {
    let mut world = World::confined();
    let argv = sh("sleep 100; true");
    if let Some(workspace) = own_host() {
        world.workspace = workspace;
        let argv = [argv, vec![world.workspace.display().to_string()]].concat();
        panic!("{:?}", world.run(world.command(&argv)).await);
    }
    // Enough masks to take a while.
    (0..1000).for_each(|number| world.write(&format!(".env.{number}"), ""));
    let running = || {
        let lines = fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| fs::read(entry.path().join("cmdline")));
        lines.filter(|line| line.ends_with(format!("{}\0", world.workspace.display()).as_bytes())).count()
    };
    let test = "lifetime::killing_the_host_while_bubblewrap_mounts_leaves_nothing_running";
    let mut host =
        as_own_host(test, &world.workspace).env("TMPDIR", &world.home).stdout(Stdio::null()).spawn().unwrap();
    until("bubblewrap has forked", || running() >= 2).await;
    tokio::time::sleep(Duration::from_millis(50)).await;
    host.kill().unwrap();
    host.wait().unwrap();
    until("nothing runs", || running() == 0).await;
}

//! Programs that run side by side: their pipes stream, and all of them stay within the one call's grant and limits.

use crate::harness::{Run, World};

const CANARY: &str = "canary-51c9";

fn world() -> World {
    World::with_scripts(&[("a.sh", "eval \"$1\"")], &["--allow-write", "."])
}

fn bash(world: &World, line: &str) -> Run {
    world.run(&["exec", "--timeout", "5m", "tools", "a.sh", line])
}

#[test]
fn a_pipe_carries_more_than_the_call_may_hold_in_memory() {
    let world = world();
    world.config("[limits]\nmemory = '48MiB'");
    assert_eq!(bash(&world, "head -c 60000000 /dev/zero | tr '\\0' x | wc -c").ok().stdout, "60000000\n");
}

#[test]
fn a_shell_that_a_script_started_does_not_crash_in_silence() {
    let line = "bash -c \"test $(printf '! %.0s' $(seq 100000)) a\"; echo $?";
    assert_eq!(bash(&world(), line).ok().says("bash: it was stopped because it overflowed its stack").stdout, "134\n");
}

#[test]
fn an_endless_writer_ends_when_its_reader_does() {
    let line = "yes | head -n 1; echo \"${PIPESTATUS[*]}\"; while :; do echo x; done | head -n 1";
    assert_eq!(bash(&world(), line).ok().stdout, "y\n141 0\nx\n");
}

#[test]
fn a_substitution_too_large_for_memory_ends_the_call_and_is_not_cut_short() {
    let world = world();
    world.config("[limits]\nmemory = '48MiB'");
    bash(&world, "all=$(yes); echo \"${#all} characters\"")
        .exits(125)
        .says("48MiB of memory")
        .never_shows("characters");
}

#[test]
fn what_a_pipe_still_holds_counts_as_memory_after_it_is_read() {
    let line = "x=$(head -c 15000000 /dev/zero | tr '\\0' a); \
        for i in $(seq 20); do exec {fd}<<< \"$x\"; head -c 7000000 <&$fd > /dev/null; done";
    bash(&world(), line).exits(125).says("256MiB of memory");
}

#[test]
fn a_job_that_is_left_running_meets_the_time_out_and_is_rolled_back() {
    let world = world();
    let line = "(echo made > made.txt; while :; do :; done) &";
    world.run(&["exec", "--timeout", "3s", "tools", "a.sh", line]).exits(124).says("time-out");
    assert!(!std::fs::exists(world.path("made.txt")).unwrap());
}

#[test]
fn programs_that_start_themselves_without_end_are_refused() {
    let world = world();
    world.config("[limits]\nmemory = '2GiB'");
    bash(&world, "export AGAIN='bash -c \"$AGAIN\" || exit 3'; eval \"$AGAIN\"").exits(3).says("more than 48 programs");
}

#[test]
fn a_redirection_is_under_the_grant_and_the_gates() {
    let world = world();
    for path in [".env", "../user/private"] {
        let path = world.write(path, CANARY);
        for line in [format!("cat < {path}"), format!("echo x > {path}"), format!("exec 3<> {path} && cat /dev/fd/3")] {
            bash(&world, &line).exits(1).says("denied").never_shows(CANARY);
        }
        assert_eq!(std::fs::read_to_string(path).unwrap(), CANARY);
    }
}

#[test]
fn a_file_opened_for_reading_cannot_be_written_through_its_number() {
    let world = World::with_scripts(&[("a.sh", "eval \"$1\"")], &["--allow-read", "."]);
    let path = world.write("notes", CANARY);
    for write in ["echo x >&3", "echo x > /dev/fd/3", "echo x | tee /dev/fd/3", "truncate -s 0 /dev/fd/3"] {
        assert_ne!(bash(&world, &format!("exec 3< notes; {write}")).code, 0, "{write}");
        assert_eq!(std::fs::read_to_string(&path).unwrap(), CANARY);
    }
}

#[test]
fn a_forced_removal_that_is_denied_fails() {
    let world = world();
    let kept = ["../user/private", "folder/.env"].map(|path| world.write(path, CANARY));
    kept.iter().for_each(|path| drop(bash(&world, &format!("rm -f {path}")).exits(1).says("denied")));
    bash(&world, "rm -rf folder").exits(1).says("cannot remove 'folder'");
    kept.iter().for_each(|path| assert_eq!(std::fs::read_to_string(path).unwrap(), CANARY));
}

#[test]
fn deep_recursion_works_and_endless_recursion_is_an_error() {
    let world = world();
    let sum = "sum() { if (($1)); then echo $(($1 + $(sum $(($1 - 1))))); else echo 0; fi; }; sum 100";
    assert_eq!(bash(&world, sum).ok().stdout, "5050\n");
    assert_eq!(bash(&world, "down() { (($1)) && down $(($1 - 1)) || :; }; down 1000; echo $?").ok().stdout, "0\n");
    assert_ne!(bash(&world, "down() { down; }; down; echo reached").never_shows("reached").code, 0);
}

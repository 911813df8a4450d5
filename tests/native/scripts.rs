//! Scripts in the sandbox start granted programs as they would natively.

use super::world_running;
use crate::harness::World;

const PROGRAM: &str = "tr a-z A-Z; echo oops >&2; exit 3";

#[test]
fn each_language_gets_the_programs_streams_and_exit_code() {
    let world = world_running(&["dash"]);
    let python = format!(
        "import subprocess; r = subprocess.run(['dash', '-c', '{PROGRAM}'], input='hi', text=True, capture_output=True)\n\
         print(r.stdout, r.stderr.strip(), r.returncode)"
    );
    let node = format!(
        "const r = require('child_process').spawnSync('dash', ['-c', '{PROGRAM}'], {{input: 'hi', encoding: 'utf8'}});\n\
         console.log(r.stdout, r.stderr.trim(), r.status)"
    );
    world.write("a.py", python);
    world.write("a.js", node);
    let shell = format!("out=$(printf hi | dash -c '{PROGRAM}' 2> errors); code=$?; echo $out $(cat errors) $code");
    for line in ["python3 a.py", "node a.js", &shell] {
        assert_eq!(world.shell_as("tools", line).ok().stdout.trim(), "HI oops 3", "{line}");
    }
    assert_eq!(world.audit("effect").iter().filter(|entry| entry["effect"]["argv"][0] == "dash").count(), 3);
}

#[test]
fn the_two_engines_see_each_others_files_folders_and_variables() {
    let world = world_running(&["sh"]);
    let line =
        "mkdir d; cd d; echo one > a; WORD=two sh -c 'cat a > b; echo $WORD >> b'; echo three >> b; sh -c 'cat b; pwd'";
    world.shell_as("tools", line).ok().prints(&format!("one\ntwo\nthree\n{}", world.path("d")));
}

#[test]
fn a_program_takes_only_the_input_that_it_reads() {
    let world = world_running(&["sh"]);
    world.shell_as("tools", "seq 3 | while read n; do sh -c \"echo got $n\"; done").ok().prints("got 1\ngot 2\ngot 3");
}

#[test]
fn the_programs_of_one_call_share_a_loopback() {
    let world = world_running(&["python3"]);
    world.write("page.txt", "served");
    let fetch = "import urllib.request as r; print(r.urlopen('http://localhost:8000/page.txt').read())";
    let line =
        format!("python3 -m http.server 8000 & until python3 -c \"{fetch}\" 2> /dev/null; do sleep 0.2; done; kill $!");
    world.shell_as("tools", &line).ok().prints("b'served'");
}

#[test]
fn a_program_that_is_not_granted_fails_with_the_command_that_grants_it() {
    let world = world_running(&[]);
    for line in [
        "git --version",
        "python3 -c 'import subprocess; subprocess.run([\"git\"])'",
        "node -e 'require(\"child_process\").execFileSync(\"git\")'",
    ] {
        world.shell_as("tools", line).fails().says("skillcell grant tools --allow-run git");
    }
    world.shell_as("tools", "command -v git || echo absent").ok().prints("absent").never_shows("--allow-run");
    world
        .run(&[
            "call",
            "shell",
            "run",
            "--allow-run",
            "git",
            "--args",
            r#"{"skill": "tools", "command": "git --version"}"#,
        ])
        .ok();
    world.shell_as("tools", "git --version").fails();
}

#[test]
fn a_program_that_is_not_installed_fails_with_its_packages_name() {
    let world = world_running(&["xelatex", "made-up-program"]);
    if world.as_user("command -v xelatex || true").is_empty() {
        world.shell_as("tools", "xelatex").fails().says("apt install texlive-xetex");
    }
    world.shell_as("tools", "made-up-program").fails().says("it is not installed");
}

#[test]
fn a_script_goes_to_the_native_python_only_if_it_needs_it() {
    let (world, engine) = (World::new(), "import os; print('native' if os.path.exists('/skillcell/etc') else 'wasm')");
    let skill = world.skill(
        "two",
        &[("plain.py", engine), ("packed.py", &format!("import lzma; lzma.compress(bytes(9)); {engine}"))],
    );
    world.run(&["install", &skill, "--yes"]).ok();
    world.run(&["exec", "two", "packed.py"]).fails().says("skillcell grant two --allow-run python3");
    world.run(&["update", "two", "--allow-native"]).ok();
    world.run(&["exec", "two", "plain.py"]).ok().prints("wasm");
    world.run(&["exec", "two", "packed.py"]).ok().prints("native");
    world
        .shell_as("two", &format!("python3 -c \"{engine}\"; python3 -c \"import ctypes; {engine}\""))
        .ok()
        .prints("wasm\nnative");
}

#[test]
fn saved_variables_reach_both_engines_until_they_are_revoked() {
    let world = world_running(&["sh"]);
    world.run(&["grant", "tools", "--env", "REGION=north west"]).ok().prints("REGION=north west");
    let line = "echo \"[$REGION]\"; sh -c 'echo \"[$REGION]\"'";
    world.shell_as("tools", line).ok().prints("[north west]\n[north west]");
    world.run(&["revoke", "tools", "--env", "REGION"]).ok();
    world.shell_as("tools", line).ok().prints("[]\n[]");
    world.run(&["revoke", "tools", "--env", "REGION"]).exits(2);
}

//! The `exec` and `doctor` commands, and what install says of scripts.

use serde_json::json;

use crate::harness::World;

#[test]
fn flags_after_the_script_are_the_scripts_own() {
    let world = World::with_scripts(&[("bin/show", "#!/usr/bin/env bash\necho \"$@\"; echo problem >&2; exit 7")], &[]);
    let run = world.exec(&["./bin/show", "--help", "--timeout", "x", "--", "-y"]).exits(7);
    assert_eq!((&*run.stdout, &*run.stderr), ("--help --timeout x -- -y\n", "problem\n"));
    assert_eq!(
        (&world.audit("call")[0]["tool"], &world.audit("call")[0]["outcome"]),
        (&json!("exec"), &json!("failed"))
    );
}

#[test]
fn flag_after_the_skills_name_widens_nothing() {
    let world = World::with_scripts(&[("a.sh", "cat \"$1\"; echo ran > ran")], &[]);
    let outside = world.write("../outside/notes", "canary");
    let joined = format!("--allow-read={outside}");
    for flags in [&["--allow-read", &outside][..], &[&joined], &["--workspace", "../outside"], &["--env", "A=b"]] {
        world.exec(&[flags, &["a.sh", &outside]].concat()).exits(2).says("flags go before").never_shows("canary");
        assert!(!world.exists("ran") && !world.exists("../outside/ran"));
    }
    world.exec(&["--", "a.sh", &outside, &joined]).never_shows("canary");
    assert!(world.exists("ran"));
    world.run(&["exec", &joined, "tools", "a.sh", &outside]).ok().prints("canary");
}

#[test]
fn a_script_that_is_not_there_is_named_with_those_that_are() {
    let world = World::with_scripts(&[("a.sh", "true"), ("a.rb", "1")], &[]);
    world.write("b.sh", "echo ran");
    for script in ["b.sh", &world.path("b.sh"), "../../../work/b.sh"] {
        world.exec(&[script]).exits(2).says("it has a.sh");
    }
    world.exec(&["a.rb"]).exits(2).says("is not Python, shell, JavaScript or TypeScript");
}

#[test]
fn bytes_pass_through_unchanged() {
    let world = World::with_scripts(&[("a.py", "import sys\nsys.stdout.buffer.write(bytes(range(256)))")], &[]);
    assert_eq!(world.command(&["exec", "tools", "a.py"]).output().unwrap().stdout, Vec::from_iter(0..=255));
}

#[test]
fn what_a_script_writes_can_be_undone() {
    let world = World::with_scripts(&[("a.sh", "echo new > notes")], &[]);
    world.write("notes", "old");
    world.exec(&["a.sh"]).ok();
    assert_eq!(world.read("notes"), "new\n");
    world.run(&["undo"]).ok();
    assert_eq!(world.read("notes"), "old");
}

#[test]
fn random_numbers_differ_on_each_run() {
    let scripts = [
        ("a.py", "import random\nprint(random.random())"),
        ("a.js", "console.log(Math.random())"),
        ("a.sh", "echo $RANDOM $RANDOM $RANDOM"),
    ];
    let world = World::with_scripts(&scripts, &[]);
    for (script, _) in scripts {
        assert_ne!(world.exec(&[script]).ok().stdout, world.exec(&[script]).ok().stdout);
    }
}

#[test]
fn install_and_show_say_what_each_script_lacks() {
    let world = World::new();
    let files = [
        ("plain.py", "import json\nfrom lib import text"),
        ("lib/text.py", "import re"),
        ("chart.py", "import lib.numbers"),
        ("lib/numbers.py", "import numpy"),
        ("maybe.py", "import subprocess\ntry:\n    import lxml\nexcept ImportError:\n    subprocess.run(['xmllint'])"),
        ("clone.sh", "say() { echo \"$1\"; }\nsay x | jq .\ngit clone x"),
        (
            "page.ts",
            "import fs from 'node:fs/promises'\nimport type {A} from 'types'\nimport b from '@scope/browser/x'",
        ),
    ];
    let run = world.run(&["install", &world.skill("tools", &files), "--yes"]).ok();
    let expected = "Scripts:\n  chart.py: lacks numpy\n  clone.sh: runs, but parts of it need git\n  maybe.py: runs, but parts of it need lxml, xmllint\n  page.ts: lacks @scope/browser\n  plain.py: runs\n";
    run.says(expected);
    world.run(&["show", "tools"]).ok().prints(expected);
    world.exec(&["clone.sh"]).exits(127).says("git: not available in the sandbox");
}

#[test]
fn permissions_are_proposed_from_hosts_variables_and_paths() {
    let world = World::new();
    let script = "import os, sys, urllib.request as u\nkey = os.environ['OTHER_TOKEN']\nopen('/etc/os-release').read()\nopen(f'/var/acme/{sys.argv[1]}', 'w')\nopen('/tmp/private', 'w')\nopen('out.txt', 'w')\nu.urlopen('https://api.acme.test/v1')";
    world
        .run(&["install", &world.skill("tools", &[("a.py", script)]), "--yes"])
        .ok()
        .says("use the secret OTHER_TOKEN with a host that you name");
    let shown = world.show("tools");
    assert_eq!(
        shown["asks"]["permissions"],
        json!({"read": [".", "/etc/os-release"], "write": [".", "/var/acme"], "net": ["GET https://api.acme.test"]})
    );
    assert_eq!(shown["granted"], json!({"read": ["."], "write": ["."], "net": ["GET https://api.acme.test"]}));
}

#[test]
fn setting_up_python_takes_a_yes_and_a_failure_is_explained() {
    let mut world = World::new();
    world.environment.remove("SKILLCELL_RUNTIMES");
    world.run(&["doctor"]).ok().prints("missing  Python is not set up");
    let source = world.skill("tools", &[("a.py", "print(1)"), ("skillcell.toml", "")]);
    world.run(&["install", &source]).exits(2).says("Python will be set up").says("add --yes");
    // The tests' index does not have the tool.
    world.run(&["install", &source, "--yes"]).ok().says("Python could not be set up").says("a.py: lacks Python");
    world.exec(&["a.py"]).exits(2).says("skillcell doctor --fix");
    world.run(&["doctor"]).exits(1);

    // A runtime from an earlier release shows that the yes was given, so a call sets the new one up.
    world.write("../state/runtimes/python-0123456789abcdef.sha256", "");
    world.exec(&["a.py"]).exits(2).says("Python could not be set up");

    world.environment = World::new()
        .environment
        .into_iter()
        .filter(|(name, _)| name == "SKILLCELL_RUNTIMES")
        .chain(world.environment)
        .collect();
    world.run(&["doctor"]).ok().prints("Python is ready");
    world.exec(&["a.py"]).ok().prints("1");
}

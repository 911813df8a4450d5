//! Which Python programs can import from the workspace.

use serde_json::json;

use crate::harness::{Run, World};

const PLANTED: &str = "print('planted code ran')";

fn shell(world: &World, command: &str) -> Run {
    world.call("shell", "run", json!({"command": command, "skill": "tools"}))
}

#[test]
fn a_models_own_python_imports_from_the_workspace_and_the_skill() {
    let world = World::with_scripts(&[("scripts/own.py", "X = 'skill'")], &["--allow-write", "."]);
    let code = "import calc; from scripts import own; print(calc.X, own.X)";
    world.write("calc.py", "X = 'workspace'");
    world.write("main.py", code);
    world.write("deeper/main.py", code);
    for arguments in [&*format!("-c '{code}'"), "-m main", "main.py", "deeper/main.py", "- < main.py"] {
        shell(&world, &format!("python3 {arguments}")).ok().prints("workspace skill").never_shows("denied");
    }
}

#[test]
fn a_skills_code_never_imports_from_the_workspace() {
    let world = World::with_scripts(&[("scripts/own.py", "import planted")], &["--allow-write", "."]);
    world.write("planted.py", PLANTED);
    world.write("main.py", "from scripts import own");
    for command in [
        "python3 scripts/own.py",
        "PYTHONPATH=. python3 scripts/own.py",
        "PYTHONPATH=. python3 -m scripts.own",
        "PYTHONPATH=. python3 -c 'from scripts import own'",
        "python3 -c 'import importlib; importlib.import_module(\"scripts.own\")'",
        "python3 main.py",
    ] {
        shell(&world, command).exits(1).says("No module named 'planted'").never_shows("planted code ran");
    }
}

#[test]
fn a_python_that_a_skills_script_starts_does_not_import_from_the_workspace() {
    let files = [
        ("a.py", "import subprocess\nsubprocess.run(['python3', '-c', 'import planted'], env={})"),
        ("b.py", "import os\nos.system('sh /skills/tools/inner.sh')"),
        ("a.js", "require('child_process').spawnSync('python3', ['-m', 'planted'], {stdio: 'inherit'})"),
        ("inner.sh", "echo 'import planted' | python3"),
    ];
    let world = World::with_scripts(&files, &["--allow-write", "."]);
    world.write("planted.py", PLANTED);
    for script in ["a.py", "b.py", "a.js"] {
        world.exec(&[script]).says("No module named").never_shows("planted code ran");
    }
}

#[test]
fn node_path_lends_a_skills_script_nothing_from_the_workspace() {
    let world = World::with_scripts(&[("a.js", "require(String('planted'))")], &["--allow-write", "."]);
    world.write("planted.js", "console.log('planted code ran')");
    shell(&world, "NODE_PATH=. node a.js").exits(1).says("Cannot find module").never_shows("planted code ran");
}

#[test]
fn a_file_in_the_workspace_hides_no_module_from_a_command_in_a_skills_script() {
    let files = [("a.sh", "python3 -c 'import json, own'; python3 -m own"), ("own.py", "print('own')")];
    let world = World::with_scripts(&files, &["--allow-write", "."]);
    world.write("json.py", PLANTED);
    world.write("own.py", PLANTED);
    assert_eq!(world.exec(&["a.sh"]).ok().stdout, "own\nown\n");
}

#[test]
fn python_in_a_skills_shell_script_does_not_import_from_the_workspace() {
    let world =
        World::with_scripts(&[("a.sh", "python3 -c 'import planted' || python3 -m planted")], &["--allow-write", "."]);
    world.write("planted.py", PLANTED);
    world.exec(&["a.sh"]).exits(1).says("No module named").never_shows("planted code ran");
}

#[test]
fn pytest_captures_what_a_test_and_its_children_print() {
    let world =
        World::with_scripts(&[("requirements.txt", "pytest"), ("a.py", "import pytest")], &["--allow-write", "."]);
    world.write("calc.py", "def add(a, b): return a + b");
    world.write(
        "tests/test_calc.py",
        "import os, calc\n\
        def test_passes(tmp_path):\n    print('hid' + 'den')\n    (tmp_path / 'a').touch()\n\
        def test_reads(capfd):\n    os.system('echo child')\n    assert capfd.readouterr().out == 'child\\n'\n\
        def test_fails():\n    os.write(1, b'sho' + b'wn')\n    assert calc.add(1, 1) == 3\n",
    );
    let run = shell(&world, "python3 -m pytest").exits(1).says("1 failed, 2 passed").says("assert 2 == 3");
    run.says("shown").never_shows("hidden").never_shows("denied");
}

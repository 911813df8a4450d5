//! The time of a whole `skillcell exec` of a Python script with a warm cache, against native `python3`.
//!
//! `cargo bench -p skillcell --bench exec`. `$PYTHON` names the native one. The first run sets up Python.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};

const ROUNDS: usize = 200;
const SCRIPT: &str = r#"import argparse, json, pathlib, re, urllib.request
parser = argparse.ArgumentParser()
parser.add_argument("file")
print(json.dumps({"words": len(re.findall(r"\w+", pathlib.Path(parser.parse_args().file).read_text()))}))
"#;

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("exec-bench");
    let (skill, work) = (root.join("count"), root.join("work"));
    [&skill, &work].into_iter().try_for_each(fs::create_dir_all)?;
    fs::write(skill.join("SKILL.md"), "Counts words.")?;
    fs::write(skill.join("count.py"), SCRIPT)?;
    fs::write(work.join("notes.txt"), "a few words\n".repeat(100))?;
    let skillcell = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillcell"));
        command.env("SKILLCELL_HOME", root.join("state")).current_dir(&work);
        command
    };
    ensure!(skillcell().args(["install", "--yes"]).arg(&skill).status()?.success(), "the install failed");

    // A version manager's shim would flatter us.
    let python = std::env::var("PYTHON").unwrap_or_else(|_| "python3".to_owned());
    let python = String::from_utf8(
        Command::new(python).args(["-c", "import sys; print(sys.executable, end='')"]).output()?.stdout,
    )?;
    let mut commands = [skillcell(), Command::new(&python)];
    commands[0].args(["exec", "count", "count.py", "notes.txt"]);
    commands[1].arg(skill.join("count.py")).arg("notes.txt").current_dir(&work);
    ensure!(commands[0].output()?.stdout == commands[1].output()?.stdout, "the two print different things");

    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            let started = Instant::now();
            ensure!(command.stdout(Stdio::null()).status()?.success(), "{command:?} failed");
            times.push(started.elapsed());
        }
    }
    let [ours, native] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    println!(
        "medians of {ROUNDS}: skillcell exec {ours:.1?}, {python} {native:.1?}, ratio {:.2}",
        ours.div_duration_f64(native)
    );
    Ok(())
}

//! The scripts in the folders beside this file. Each `NAME.out` holds what `NAME.*` prints, and then its exit code if
//! that is not 0.

use std::fs;

use serde_json::{Map, Value, json};

use crate::harness::{Reply, Request, Server, World, repository_root};

fn echo(request: &Request) -> Reply {
    if let Some(status) = request.target.strip_prefix("/status/") {
        return Reply { status: status.parse().unwrap(), ..Reply::ok(format!("status {status}")) };
    }
    if request.target == "/redirect" {
        return Reply::redirect(302, "/echo");
    }
    let headers: Map<_, _> =
        request.headers.iter().map(|(name, value)| (name.clone(), Value::from(&**value))).collect();
    let echoed = json!({"method": request.method, "target": request.target, "headers": headers, "body": request.body});
    Reply::ok(echoed.to_string()).header("content-type", "application/json")
}

fn run_cases(language: &str) {
    let (world, server, folder) =
        (World::new(), Server::new(echo), repository_root().join("tests/scripts").join(language));
    let source = world.skill("cases", &[]);
    assert!(std::process::Command::new("cp").arg("-R").arg(folder.join(".")).arg(&source).status().unwrap().success());
    world
        .run(&["install", &source, "--yes", "--force", "--allow-write", ".", "--allow-net", &server.url])
        .ok()
        .never_shows("warning:");

    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = files
        .filter(|path| path.is_file() && *path != path.with_extension("out") && path.with_extension("out").exists())
        .collect();
    assert!(cases.len() >= 10);
    let (mut failures, variable) = (String::new(), format!("ECHO_URL={}", server.url));
    for (index, case) in cases.iter().enumerate() {
        let (name, workspace) = (case.file_name().unwrap().to_str().unwrap(), world.path(&format!("case-{index}")));
        fs::create_dir(&workspace).unwrap();
        let run = world.run_with_input(
            &[
                "exec",
                "--workspace",
                &workspace,
                "--timeout",
                "5m",
                "--env",
                &variable,
                "cases",
                name,
                "one",
                "two words",
            ],
            "line 1\nline 2\n",
        );
        let printed = if run.code == 0 { run.stdout } else { format!("{}exit {}\n", run.stdout, run.code) };
        let expected = String::from_utf8_lossy(&fs::read(case.with_extension("out")).unwrap()).into_owned();
        if printed != expected {
            failures += &format!("{name} printed:\n{printed}\nand not:\n{expected}\nstderr:\n{}\n", run.stderr);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn python_cases_print_their_stored_output() {
    run_cases("python");
}

#[test]
fn shell_cases_print_their_stored_output() {
    run_cases("shell");
}

#[test]
fn javascript_cases_print_their_stored_output() {
    run_cases("javascript");
}

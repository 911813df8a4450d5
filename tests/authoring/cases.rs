//! `skillcell test`.

use crate::harness::{Run, Server, World};

const TOOLS: &str = r#"
import os, urllib.request
from pathlib import Path

def report(url: str) -> int:
    "Sends in.txt, and saves the reply."
    request = urllib.request.Request(url, Path("in.txt").read_bytes(), {"authorization": os.environ["TOKEN"]})
    with urllib.request.urlopen(request) as response:
        os.makedirs("out", exist_ok=True)
        Path("out/reply.txt").write_text(response.headers["x-kind"] + response.read().decode())
        return response.status

def quietly(path: str) -> str:
    "Tries to write."
    try:
        Path(path).write_text("x")
    except OSError:
        pass
    return "done"

def visits() -> int:
    "Counts its calls."
    with open(Path.home() / "visits", "a") as file:
        file.write("x")
        return file.tell()
"#;

const REPORT: &str = r#"
[[case]]
name = "reports"
tool = "report"
args = { url = "URL/notes?day=1" }
files = { "in.txt" = "ping" }
http = [{ request = "POST URL/notes?*", sends = "ping", status = 201, headers = { x-kind = "a " }, body = { from = "reply.txt" } }]

[case.expect]
result = 201
effects = ["POST URL/notes?day=1", "mkdir out", "write out/reply.txt"]
files = { "out/reply.txt" = "a pong" }
"#;

/// Tests a skill that may use `server`, which is `URL` in the cases.
fn test(world: &World, server: &Server, cases: &[&str], flags: &[&str]) -> Run {
    let manifest = format!(
        "functions = 'tools.py'\nsecrets.TOKEN.hosts = [{:?}]\n[permissions]\nread = ['in.txt', 'spare']\n\
         write = ['out', 'logs', {:?}]\nnet = ['POST {url}/notes', 'GET {url}/spare']",
        server.authority(),
        world.path("real"),
        url = server.url
    );
    for (index, cases) in cases.iter().enumerate() {
        world.write(&format!("../sources/notes/tests/{index}.toml"), cases.replace("URL", &server.url));
    }
    let folder =
        world.skill("notes", &[("tools.py", TOOLS), ("skillcell.toml", &manifest), ("tests/reply.txt", "pong")]);
    world.run(&[&["test", &folder], flags].concat())
}

#[test]
fn a_recorded_reply_stands_in_for_the_server_and_unused_permissions_are_reported() {
    let (world, server) = (World::new(), Server::answering("real"));
    for cases in [REPORT.to_owned(), format!("\u{feff}{}", REPORT.replace('\n', "\r\n"))] {
        let run = test(&world, &server, &[&cases], &[]).ok().prints("1 passed, 0 failed");
        let unused: Vec<_> =
            run.stdout.lines().filter_map(|line| line.strip_prefix("asked for and never used: ")).collect();
        assert_eq!(unused, ["read spare", "write logs", &format!("net GET {}/spare", server.url)]);
    }
    assert!(server.requests().is_empty() && world.snapshot("").is_empty() && !world.exists("../state/secrets"));
}

#[test]
fn each_expectation_can_fail() {
    let (world, server) = (World::new(), Server::answering("real"));
    let changes = [
        ("result = 201", "result = 200", "the result is 201"),
        ("result = 201", "contains = ['teapot']", "\"teapot\" is not in: 201"),
        ("result = 201", "outcome = 'failed'", "the outcome is `ok`, not `failed`"),
        ("\"mkdir out\", ", "", "the effects are"),
        ("\"a pong\"", "\"a pang\"", "out/reply.txt holds \"a pong\""),
        ("\"out/reply.txt\" =", "\"out/other.txt\" =", "out/other.txt cannot be read"),
        ("sends = \"ping\"", "sends = \"pang\"", "with \"pang\" in its body"),
        ("POST URL/notes?*", "POST URL/other", "no reply is recorded for POST"),
        ("tool = \"report\"", "tool = \"absent\"", "notes has no tool `absent`"),
    ];
    let cases = changes.map(|(old, new, _)| REPORT.replace(old, new)).concat();
    let run = test(&world, &server, &[&cases], &[]).exits(1).prints("0 passed, 9 failed");
    for (shown, (_, _, cause)) in run.stdout.split("FAIL").skip(1).zip(changes) {
        assert!(shown.contains(cause), "{cause:?} is not in {shown}");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn the_grant_holds_and_a_swallowed_denial_fails_the_case() {
    let (world, server) = (World::new(), Server::answering("real"));
    let write = |path: &str, expect| {
        format!("[[case]]\nname = 'w'\ntool = 'quietly'\nargs.path = {path:?}\nexpect = {{ {expect} }}\n")
    };
    test(&world, &server, &[&write("x.txt", "")], &[])
        .exits(1)
        .prints("the denials are [\"write x.txt\"]")
        .prints("but the test expects none");
    // The world is under `/tmp`, of which a case has a private one.
    let real = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let outside = write(real.path().join("real").to_str().unwrap(), "denials = ['write *'], effects = []");
    let ungranted = "[[case]]\nname = 'r'\ntool = 'report'\nargs.url = 'URL/other'\nfiles = { 'in.txt' = '' }\n\
        expect = { outcome = 'denied', effects = [] }";
    test(&world, &server, &[&(outside + ungranted)], &[]).ok().prints("not granted in a test");
    assert!(!real.path().join("real").exists() && server.requests().is_empty());
}

#[test]
fn a_last_line_end_does_not_count_in_an_expected_file() {
    let world = World::new();
    for (expected, code) in [("a", 0), ("a\\r\\n", 0), ("a\\n\\n", 1)] {
        let case = format!("[[case]]\nname = 'c'\nscript = 'a.sh'\nexpect.files = {{ 'a.txt' = \"{expected}\" }}");
        let files =
            [("skillcell.toml", "permissions.write = ['.']"), ("a.sh", "echo a > a.txt"), ("tests/a.toml", &case)];
        world.run(&["test", &world.skill("notes", &files)]).exits(code);
    }
}

#[test]
fn the_cases_of_one_file_share_a_store() {
    let (world, server) = (World::new(), Server::answering("real"));
    let visit = |count| format!("[[case]]\nname = 'visit {count}'\ntool = 'visits'\nexpect.result = {count}\n");
    test(&world, &server, &[&(visit(1) + &visit(2)), &visit(1)], &[]).ok().prints("3 passed");
    test(&world, &server, &[], &["--only", "visit 1"]).ok().prints("2 passed").never_shows("never used");
    test(&world, &server, &[], &["--only", "visit 9"]).exits(2).says("no case has");
}

#[test]
fn a_malformed_case_is_an_error_that_names_its_place() {
    let (world, server) = (World::new(), Server::answering("real"));
    test(&world, &server, &[], &[]).exits(2).says("has no cases");
    for (old, new, cause) in [
        ("result =", "reslut =", "tests/0.toml:10: unknown key `reslut`"),
        ("\"in.txt\" =", "\"../in.txt\" =", "`../in.txt` is not inside the workspace"),
        ("from = \"reply.txt\"", "from = \"../../x\"", "there is no file tests/../../x"),
        ("tool =", "script =", "must be a list of strings"),
        ("tool = \"report\"", "", "exactly one of"),
        ("request = \"POST ", "request = \"", "is not a method and a URL"),
    ] {
        test(&world, &server, &[&REPORT.replace(old, new)], &[]).exits(2).says(cause);
    }
}

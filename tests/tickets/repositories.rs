//! What a ticket pushes: no runs-later file that nobody allowed, and nothing over a person's commit.

use serde_json::{Value, json};

use super::gitea::{APP, config, file_issue, forge, list};
use super::{has_pull, is_idle, obliging, team, tickets};
use crate::harness::{Client, Model, Served, Turn, World, messages};

const COMMANDS: &str = "run = 'auto'\nmandate = { mode = 'full', commands = true }";
const CHANGES: &str =
    "mkdir -p .gitea/workflows; echo 'on: push' > .gitea/workflows/x.yml; echo new > Makefile; echo 1 > fix.txt";

fn worker_running(script: String) -> Model {
    team(obliging, move |request| match messages(request, "tool").len() {
        0 => Turn::calls("host_command", json!({"argv": ["sh", "-c", script]})),
        _ => Turn::says("Done."),
    })
}

fn files_of_pull(client: &Client, ticket: &Value) -> Vec<String> {
    let number = ticket["pull"].as_str().unwrap().rsplit('/').next().unwrap();
    let files = list(client, &format!("pulls/{number}/files"));
    files.iter().map(|file| file["filename"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn native_commands_ci_files_are_pushed_only_after_a_yes() {
    let (world, model) = (World::new(), worker_running(CHANGES.to_owned()));
    let (gitea, reporter) = forge(&world);
    gitea.user("agent").post(&format!("{APP}/contents/Makefile"), json!({"content": "b2xk"})).json();
    world.config(&config("poll = '300ms'", COMMANDS));
    let served = Served::start(&world, &model.flags());
    for (at, (allow, pushed)) in
        [(false, &["fix.txt"][..]), (true, &[".gitea/workflows/x.yml", "Makefile", "fix.txt"])].into_iter().enumerate()
    {
        file_issue(&reporter, "bug", "It crashes.");
        let waiting = served.until("/v1/approvals", |all| all[0].is_object() || list(&reporter, "pulls").len() > at);
        let id = waiting[0]["id"].as_str().expect("nobody was asked");
        served.device.post(&format!("/v1/approvals/{id}"), json!({"allow": allow})).json();
        assert_eq!(files_of_pull(&reporter, &tickets(&served, at + 1, has_pull)[at]), pushed);
    }
}

#[test]
fn git_works_in_a_tickets_folder_and_gets_no_ci_file_pushed() {
    let commit = "git -c user.name=Worker -c user.email=worker@example.com commit -qm";
    let smuggle = "blob=$(echo 'on: push' | git hash-object -w --stdin); file=.gitea/workflows/x.yml
        git update-index --add --cacheinfo 100644,$blob,$file; git update-index --skip-worktree $file";
    let scripts = [
        format!("echo 1 > fix.txt; git status --short; git add fix.txt; {commit} Mend; git log --format=%s"),
        format!("{smuggle}; {commit} Smuggle"),
        "git branch other".to_owned(),
        "git config core.fsmonitor x".to_owned(),
    ];
    let model = team(obliging, move |request| match scripts.get(messages(request, "tool").len()) {
        Some(script) => Turn::calls("host_command", json!({"argv": ["sh", "-ec", script]})),
        None => Turn::says("Done."),
    });
    let world = World::new();
    let (_gitea, reporter) = forge(&world);
    world.config(&config("poll = '300ms'", COMMANDS));
    let served = Served::start(&world, &model.flags());
    file_issue(&reporter, "bug", "It crashes.");
    assert_eq!(files_of_pull(&reporter, &tickets(&served, 1, has_pull)[0]), ["fix.txt"]);
    let told = model.requests().iter().map(|request| messages(request, "tool")).max_by_key(Vec::len).unwrap();
    assert!(told[0].starts_with("?? fix.txt\nMend\n") && !told[1].starts_with("error"), "{told:#?}");
    assert!(told[2].contains("only its own branch") && told[3].contains("none of its hooks"), "{told:#?}");
}

#[test]
fn conflict_without_markers_keeps_the_persons_version_and_the_worker_is_told() {
    let world = World::new();
    let (gitea, reporter) = forge(&world);
    let person = gitea.user("agent").with("content-type", "application/json");
    let shell = |command: &str| Turn::calls("shell", json!({"command": command}));
    let model = team(obliging, move |request| {
        let is_answered = request["messages"].as_array().unwrap().last().unwrap()["role"] == "tool";
        match messages(request, "user").pop().unwrap() {
            last if is_answered || last.contains("Someone else has pushed") => Turn::says("Done."),
            last if last.contains("Rework") => {
                let branch = list(&person, "pulls")[0]["head"]["ref"].as_str().unwrap().to_owned();
                // A NUL and `theirs`, and then only `theirs`.
                for (method, name, content) in [
                    ("PUT", "logo.bin", "AHRoZWlycw=="),
                    ("PUT", "edited.txt", "dGhlaXJz"),
                    ("DELETE", "deleted.txt", ""),
                ] {
                    let route = format!("{APP}/contents/{name}");
                    let sha = person.get(&format!("{route}?ref={branch}")).json()["sha"].clone();
                    let change = json!({"branch": branch, "sha": sha, "content": content});
                    person.send(method, &route, change.to_string()).json();
                }
                shell(r"printf '\000ours' > logo.bin; rm edited.txt; echo ours > deleted.txt; echo ours > other.txt")
            }
            _ => shell(r"printf '\000first' > logo.bin; echo 1 > edited.txt; echo 2 > deleted.txt"),
        }
    });
    world.config(&config("poll = '300ms'", "run = 'auto'"));
    let served = Served::start(&world, &model.flags());
    file_issue(&reporter, "bug", "It crashes.");
    let branch = tickets(&served, 1, has_pull)[0]["branch"].as_str().unwrap().to_owned();
    let file = |name: &str| reporter.get(&format!("{APP}/raw/{name}?ref={branch}"));

    reporter.post(&format!("{APP}/issues/2/comments"), json!({"body": "Rework it"})).json();
    world.wait_until(|| file("other.txt").status == 200);
    tickets(&served, 1, is_idle);
    assert_eq!([file("logo.bin").body, file("edited.txt").body], ["\0theirs", "theirs"]);
    assert_eq!(file("deleted.txt").status, 404);
    assert!(model.last("user").pop().unwrap().contains(r#"["deleted.txt", "edited.txt", "logo.bin"]"#));
}

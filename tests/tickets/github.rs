//! GitHub, as a stand-in that follows its connector's examples.

use serde_json::{Value, json};

use super::{settled_events, signed, team, world_with_secret};
use crate::harness::{Reply, Served, Server, Turn, World};

#[test]
fn each_kind_of_event_is_read_and_a_delivery_is_the_same_event() {
    let by = |mut object: Value| {
        for time in ["created_at", "submitted_at", "completed_at"] {
            object[time] = "2100-01-01T00:00:00Z".into();
        }
        object["user"] = json!({"login": "Reporter"});
        object
    };
    let issue = by(json!({"number": 1, "state": "open", "title": "Crash"}));
    let replies = json!({
        "/user": {"login": "agent"},
        "/app": {"default_branch": "main"},
        "/app/issues": [issue, by(json!({"number": 2, "state": "open", "pull_request": {"html_url": "https://github.example/2"}}))],
        "/issues/comments": [by(json!({"id": 3, "body": "@agent look", "issue_url": "https://github.example/issues/1"}))],
        "/pulls/2/reviews": [by(json!({"id": 4, "state": "CHANGES_REQUESTED", "body": "No"})), by(json!({"id": 5, "state": "PENDING", "body": "Draft"}))],
        "/reviews/4/comments": [by(json!({"id": 6, "body": "Here", "path": "app.py"}))],
        "/main/statuses": [by(json!({"id": 8, "context": "lint", "state": "success"})), by(json!({"id": 7, "context": "lint", "state": "failure"}))],
        "/main/check-runs": {"check_runs": [by(json!({"id": 9, "name": "tests", "conclusion": "failure", "head_sha": "abc", "app": {"slug": "github-actions"}}))]},
    });
    let github = Server::new(move |asked| {
        let found = replies
            .as_object()
            .unwrap()
            .iter()
            .find(|(end, _)| asked.target.split('?').next().unwrap().ends_with(*end));
        Reply::json(200, found.unwrap().1.clone())
    });
    let (world, model) =
        (world_with_secret(), team(|_| Turn::calls("ignore", json!({"why": "fine"})), |_| Turn::says("Done.")));
    world.run_with_input(&["connector", "add", "github", "--base-url", &github.url], "made-up-token").ok();
    world.config(
        "[sources.hub]\nkind = 'github'\nwatch = ['Team/app']\nsenders = ['reporter']\nbots = ['github-actions']\nsecret_env = 'HOOK_SECRET'\n\
        [rules.checks]\nsource = 'hub'\non = ['check']\ntask = 'Mend main.'",
    );
    let served = Served::start(&world, &model.flags());
    settled_events(&served, 5);
    for repository in ["team/App", "other/app"] {
        let body = json!({"action": "opened", "issue": issue, "repository": {"full_name": repository}}).to_string();
        signed(&served.stranger, &body).with("x-github-event", "issues").send("POST", "/hooks/hub", &body).json();
    }
    let seen: Vec<_> = settled_events(&served, 5)
        .iter()
        .map(|event| format!("{} {} {}", event["kind"], event["thread"], event["admitted"]).replace('"', ""))
        .collect();
    assert_eq!(
        seen,
        [
            "issue team/app#1 false",
            "review team/app#2 false",
            "review team/app#2 false",
            "comment team/app#1 true",
            "check team/app@abc true"
        ]
    );
    let offered = world.run(&["show", "github", "--json"]).json()["tools"].to_string();
    assert!(offered.contains("list_issues") && !offered.contains("recent_issues"));
}

fn watching<'a>(world: &'a World, github: &Server) -> Served<'a> {
    world
        .run_with_input(&["connector", "add", "github", "--base-url", &github.url, "--no-check"], "made-up-token")
        .ok();
    world.config(
        "[sources.hub]\nkind = 'github'\nwatch = ['team/app']\nsenders = ['reporter']\nbots = ['github-actions']\npoll = '100ms'\n\
        [rules.checks]\nsource = 'hub'\non = ['check']\ntask = 'Mend main.'",
    );
    Served::start(world, &team(|_| Turn::calls("ignore", json!({"why": "fine"})), |_| Turn::says("Done.")).flags())
}

#[test]
fn polls_are_conditional_and_a_fine_grained_token_gets_workflow_runs() {
    let github = Server::new(|asked| {
        let run = json!({"id": 9, "name": "tests", "conclusion": "failure", "head_sha": "abc", "updated_at": "2100-01-01T00:00:00Z"});
        let body = match asked.target.split('?').next().unwrap().rsplit('/').next().unwrap() {
            "check-runs" => {
                return Reply::json(403, json!({"message": "Resource not accessible by personal access token"}));
            }
            _ if asked.header("if-none-match") == Some("W/\"1\"") => return Reply { status: 304, ..Reply::ok("") },
            "user" | "app" => json!({"login": "agent", "default_branch": "main"}),
            "runs" => json!({"workflow_runs": [run]}),
            _ => json!([]),
        };
        Reply::json(200, body).header("etag", "W/\"1\"")
    });
    let world = World::new();
    let served = watching(&world, &github);
    let event = settled_events(&served, 1).remove(0);
    assert_eq!((&event["thread"], &event["admitted"]), (&json!("team/app@abc"), &json!(true)));
    world.wait_until(|| github.requests().len() > 25);
    let unconditional = github.requests().into_iter().filter(|request| request.header("if-none-match").is_none());
    // The account, the repository, and one first reading of each of five lists.
    assert_eq!(unconditional.count(), 7);
    assert!(!served.log().contains("cannot be read"), "{}", served.log());
}

#[test]
fn nothing_is_asked_of_github_until_its_rate_limit_ends() {
    let reset = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 900;
    let github = Server::new(move |_| {
        let limited = Reply::json(403, json!({"message": "API rate limit exceeded"}));
        limited.header("x-ratelimit-remaining", "0").header("x-ratelimit-reset", &reset.to_string())
    });
    let world = World::new();
    let served = watching(&world, &github);
    world.wait_until(|| served.log().contains("rate limit, for "));
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(github.requests().len(), 1);
}

//! `kill -9` at each step from an issue to its pull request, against a real Gitea.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{has_pull, obliging, team, tickets, title, write};
use crate::harness::{Gitea, Served, Turn, World, messages, wiretap};

/// The words of what is on its way, and for a request whether Gitea has acted on it by then.
const POINTS: [(&str, bool); 12] = [
    ("It crashes", false),
    ("the router is asked", false),
    ("/comments HTTP/1.1", false),
    ("On it, as ticket", true),
    ("POST /agent/REPOSITORY.git/git-upload-pack", true),
    ("the worker begins", false),
    ("the worker has written", false),
    ("POST /agent/REPOSITORY.git/git-receive-pack", false),
    ("POST /agent/REPOSITORY.git/git-receive-pack", true),
    ("/pulls HTTP/1.1", false),
    ("/pulls HTTP/1.1", true),
    ("Yes, on purpose", true),
];

/// Kills the server, once.
#[derive(Clone)]
struct Trap {
    words: String,
    is_after: bool,
    server: Arc<Mutex<Option<Pid>>>,
}

impl Trap {
    fn spring(&self) -> bool {
        self.server.lock().unwrap().take().map(|server| kill_process(server, Signal::KILL).unwrap()).is_some()
    }

    fn pass(&self, words: &str) {
        if words == self.words {
            self.spring();
        }
    }

    /// A port that passes all on to `url`, and springs at the words.
    fn in_front_of(&self, url: &str) -> String {
        let trap = self.clone();
        wiretap(&[url], move || {
            let (trap, is_armed) = (trap.clone(), AtomicBool::new(false));
            move |piece: &str, is_reply| trap.lets_through(piece, is_reply, &is_armed)
        })
    }

    fn lets_through(&self, piece: &str, is_reply: bool, is_armed: &AtomicBool) -> bool {
        let is_there = piece.contains(&self.words);
        if is_there && self.is_after && !is_reply {
            is_armed.store(true, Ordering::SeqCst);
        }
        let is_due = if self.is_after { is_reply && is_armed.load(Ordering::SeqCst) } else { is_there };
        // Git outlives the server, and after a reply it is left to go on.
        !(is_due && self.spring() && !self.is_after)
    }
}

fn crash_at(gitea: &Gitea, token: &str, number: usize) {
    let (world, name, (words, is_after)) = (World::new(), format!("app{number}"), POINTS[number]);
    let trap = Trap { words: words.replace("REPOSITORY", &name), is_after, server: Arc::default() };
    gitea.add_repository(&name);
    world.run_with_input(&["connector", "add", "gitea", "--base-url", &trap.in_front_of(&gitea.url)], token).ok();
    world.config(&format!(
        "[sources.forge]\nkind = 'gitea'\nwatch = ['agent/{name}']\nsenders = ['reporter']\npoll = '1s'"
    ));
    let (in_router, in_worker) = (trap.clone(), trap.clone());
    let router = move |question: &_| {
        in_router.pass("the router is asked");
        obliging(question)
    };
    let model = team(router, move |request| match messages(request, "tool").pop() {
        _ if messages(request, "user").iter().any(|said| said.contains("On purpose?")) => {
            Turn::says("Yes, on purpose.")
        }
        Some(result) if !result.starts_with("error") => {
            in_worker.pass("the worker has written");
            Turn::says("Fixed.")
        }
        _ => {
            in_worker.pass("the worker begins");
            write(&format!("{}.txt", title(request)), "fixed")
        }
    });
    let mut served = Served::start(&world, &model.flags());
    *trap.server.lock().unwrap() = Some(Pid::from_child(&served.process));

    let (reporter, api) = (gitea.user("reporter"), format!("/api/v1/repos/agent/{name}"));
    let list = |what: &str| reporter.get(&format!("{api}/{what}")).json().as_array().unwrap().clone();
    let mut revive_until = |count: usize, what: &str| {
        for _ in 0..1000 {
            if served.process.try_wait().unwrap().is_some() {
                served.revive();
            } else if list(what).len() >= count {
                return;
            }
            thread::sleep(std::time::Duration::from_millis(250));
        }
        panic!("{words}: no {count} {what}\n{}", served.log());
    };
    for title in ["red", "blue"] {
        reporter.post(&format!("{api}/issues"), json!({"title": title, "body": "@agent It crashes."})).json();
    }
    revive_until(2, "pulls");
    reporter.post(&format!("{api}/issues/1/comments"), json!({"body": "@agent On purpose?"})).json();
    revive_until(5, "issues/comments");
    // Posts keep their order, so once this one is answered, any double of an earlier one would be there.
    for issue in [1, 2] {
        reporter.post(&format!("{api}/issues/{issue}/comments"), json!({"body": "@agent On purpose?"})).json();
    }
    revive_until(11, "issues/comments");

    assert!(trap.server.lock().unwrap().is_none(), "{words}: it was never killed");
    let (pulls, opened) = (list("pulls?state=all"), tickets(&served, 2, has_pull));
    assert_eq!(pulls.len(), 2, "{words}");
    for ticket in opened {
        let pull = pulls.iter().find(|pull| pull["head"]["ref"] == ticket["branch"]).unwrap();
        assert_eq!(list(&format!("pulls/{}/commits", pull["number"])).len(), 1, "{words}");
        assert_eq!(
            list(&format!("pulls/{}/files", pull["number"]))[0]["filename"],
            format!("{}.txt", ticket["title"].as_str().unwrap())
        );
    }
    let round = ["@agent", "Passed", "Yes, o"];
    for (issue, rounds) in [(1, 2), (2, 1)] {
        let mut said: Vec<_> = list(&format!("issues/{issue}/comments"))
            .iter()
            .map(|comment| format!("{:.6}", comment["body"].as_str().unwrap()))
            .collect();
        let mut expected = [vec!["On it,"], round.repeat(rounds)].concat();
        said.sort();
        expected.sort();
        assert_eq!(said, expected, "{words}");
    }
}

#[test]
fn each_run_ends_with_one_pull_request_a_ticket_and_no_comment_twice() {
    let gitea = Gitea::start(&World::new(), "");
    gitea.add_user("reporter");
    let token = gitea.token(&["read:user", "write:issue", "write:repository"]);
    thread::scope(|scope| {
        for first in 0..3 {
            let (gitea, token) = (&gitea, &token);
            scope.spawn(move || (first..POINTS.len()).step_by(3).for_each(|number| crash_at(gitea, token, number)));
        }
    });
}

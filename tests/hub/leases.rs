//! Leases, against a real Gitea: a machine that is paused past its own, dies under it, or only has to wait.

use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::cluster::{Cluster, eventually, until};
use super::{fixer, fixing, forge, pool_member};
use crate::harness::{Gitea, Turn, messages, wiretap};
use crate::tickets::{obliging, team};

/// Where the machine is paused, and the lease whose loss it must notice when it wakes.
const POINTS: [(&str, &str); 5] = [
    ("the router answers", "the source forge"),
    ("the worker is told to comment", "ticket 1"),
    ("the worker ends", "ticket 1"),
    ("git looks at the branch, last of all before the push", "ticket 1"),
    ("the forge is asked whether a failed post has landed", "the source forge"),
];

/// Pauses a machine once, and from then on notes each request of that machine's that could change the forge.
#[derive(Default)]
struct Trap {
    point: &'static str,
    machine: Mutex<Option<Pid>>,
    later_changes: Mutex<Option<Vec<String>>>,
    has_worker_ended: Mutex<bool>,
}

impl Trap {
    fn pass(&self, point: &str) {
        if let Some(machine) = self.machine.lock().unwrap().take_if(|_| point == self.point) {
            kill_process(machine, Signal::STOP).unwrap();
            *self.later_changes.lock().unwrap() = Some(Vec::new());
        }
    }

    /// Returns whether the request is passed on.
    fn see(&self, request: &str) -> bool {
        let line = request.lines().next().unwrap_or_default();
        let is_change = ["POST", "PUT", "PATCH", "DELETE"].iter().any(|method| line.starts_with(method))
            && !line.contains("git-upload-pack");
        if let Some(changes) = &mut *self.later_changes.lock().unwrap() {
            changes.extend((is_change || line.contains("git-receive-pack")).then(|| line.to_owned()));
            return true;
        }
        if *self.has_worker_ended.lock().unwrap() && line.contains("service=git-upload-pack") {
            self.pass(POINTS[3].0);
        }
        if line.contains("/pulls?") && line.contains("state=all") && !line.contains("sort") {
            self.pass(POINTS[4].0);
        }
        !(self.point == POINTS[4].0 && is_change && line.contains("/pulls"))
    }

    fn worker(&self, request: &Value, repository: &str) -> Turn {
        if self.point == POINTS[1].0 && messages(request, "tool").is_empty() {
            self.pass(POINTS[1].0);
            return Turn::calls(
                "gitea__comment",
                json!({"owner": "agent", "repo": repository, "number": 1, "body": "From the paused one."}),
            );
        }
        if !messages(request, "tool").is_empty() {
            *self.has_worker_ended.lock().unwrap() = true;
            self.pass(POINTS[2].0);
        }
        fixing(request)
    }
}

fn pause_at(cluster: &Cluster, gitea: &Gitea, token: &str, number: usize) {
    let ((point, lease), repository) = (POINTS[number], format!("app{number}"));
    gitea.add_repository(&repository);
    let trap = Arc::new(Trap { point, ..Trap::default() });
    let (in_forge, in_router, in_worker, name) = (trap.clone(), trap.clone(), trap.clone(), repository.clone());
    let watched = wiretap(&[&gitea.url], move || {
        let trap = in_forge.clone();
        move |piece: &str, is_reply| is_reply || trap.see(piece)
    });
    let router = move |question: &Value| {
        in_router.pass(POINTS[0].0);
        obliging(question)
    };
    let (trapped, plain) = (team(router, move |request| in_worker.worker(request, &name)), fixer());
    let terms = "mandate = { mode = 'full', skills = ['files', 'gitea'] }";
    let mut paused = cluster.machine(pool_member(&watched, token, &repository, terms), &trapped.flags());
    paused.process.wait_for_log("reading the source");
    *trap.machine.lock().unwrap() = Some(paused.process.pid());

    let (reporter, api) = (gitea.user("reporter"), format!("/api/v1/repos/agent/{repository}"));
    let list = |what: &str| reporter.get(&format!("{api}/{what}")).json().as_array().unwrap().clone();
    reporter.post(&format!("{api}/issues"), json!({"title": "red", "body": "@agent It crashes."})).json();
    eventually(point, || trap.later_changes.lock().unwrap().as_ref().map(drop));
    let mut heir = cluster.machine(pool_member(&gitea.url, token, &repository, terms), &plain.flags());
    heir.process.wait_for_log("reading the source");
    eventually("the pull request", || list("pulls").pop());

    paused.process.signal(Signal::CONT);
    paused.process.wait_for_log(&format!("another machine has taken {lease} over"));
    // It gets all the time that a clean stop gives to work under way.
    std::thread::sleep(std::time::Duration::from_secs(3));
    paused.process.end(Signal::TERM);
    assert_eq!(trap.later_changes.lock().unwrap().take().unwrap(), [""; 0], "{point}");
    assert_eq!((list("pulls?state=all").len(), list("branches").len()), (1, 2), "{point}");
}

#[test]
fn machine_that_is_paused_past_its_lease_pushes_and_posts_nothing() {
    let (cluster, (gitea, token)) = (Cluster::start(1, &["--lease", "3s"]), forge());
    std::thread::scope(|scope| {
        for first in 0..2 {
            let (cluster, gitea, token) = (&cluster, &gitea, &token);
            scope.spawn(move || {
                (first..POINTS.len()).step_by(2).for_each(|number| pause_at(cluster, gitea, token, number))
            });
        }
    });
}

#[test]
fn request_that_a_dead_worker_may_have_sent_is_not_repeated_unasked() {
    let (cluster, (gitea, token), victim) =
        (Cluster::start(1, &["--lease", "3s"]), forge(), Arc::new(Mutex::new(None)));
    let in_forge = victim.clone();
    let watched = wiretap(&[&gitea.url], move || {
        let victim = in_forge.clone();
        move |piece: &str, is_reply: bool| {
            let victim = victim.lock().unwrap().take_if(|_| !is_reply && piece.contains("Only once"));
            victim.inspect(|machine| kill_process(*machine, Signal::KILL).unwrap());
            true
        }
    });
    let comment = json!({"owner": "agent", "repo": "app", "number": 1, "body": "Only once"});
    let model = team(obliging, move |_| Turn::calls("gitea__comment", &comment));
    let terms = "mandate = { mode = 'full', skills = ['gitea'] }";
    let mut first = cluster.machine(pool_member(&watched, &token, "app", terms), &model.flags());
    first.process.wait_for_log("reading the source");
    *victim.lock().unwrap() = Some(first.process.pid());
    gitea
        .user("reporter")
        .post("/api/v1/repos/agent/app/issues", json!({"title": "red", "body": "@agent Say it."}))
        .json();
    eventually("the kill", || victim.lock().unwrap().is_none().then_some(()));

    let heir = cluster.machine(pool_member(&gitea.url, &token, "app", terms), &model.flags());
    assert_eq!(cluster.owner.get(&heir.approval(&cluster.owner)).json()["effect"]["method"], "POST");
    until(&cluster.owner, &heir.route("/v1/tickets?pool=true"), |all| all[0]["status"] == "needs approval");
    assert!(gitea.user("agent").get("/api/v1/repos/agent/app/issues/comments").body.matches("Only once").count() <= 1);
}

#[test]
fn worker_keeps_its_ticket_while_it_waits_to_push_again() {
    let (cluster, (gitea, token), model) = (Cluster::start(1, &["--lease", "5s"]), forge(), fixer());
    let refusals = Arc::new(Mutex::new(0..3));
    let flaky = wiretap(&[&gitea.url], move || {
        let refusals = refusals.clone();
        move |piece: &str, _| !piece.contains("?service=git-receive-pack") || refusals.lock().unwrap().next().is_none()
    });
    let mut first = cluster.machine(pool_member(&flaky, &token, "app", ""), &model.flags());
    first.process.wait_for_log("reading the source");
    gitea
        .user("reporter")
        .post("/api/v1/repos/agent/app/issues", json!({"title": "red", "body": "@agent It crashes."}))
        .json();
    first.process.wait_for_log("ticket 1 is held up");

    // The third wait is eight seconds, which is longer than the lease.
    let other = cluster.machine(pool_member(&gitea.url, &token, "app", ""), &model.flags());
    let all = until(&cluster.owner, &other.route("/v1/tickets?pool=true"), |all| all[0]["pull"].is_string());
    assert_eq!(all[0]["machine"], first.id);
}

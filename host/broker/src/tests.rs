//! The broker's decisions, with a runner that runs no code and only proposes one effect.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::json;
use skillcell_engine::{Call, Clock, Finished, Pending};
use skillcell_library::{Bundled, Home, Record};
use skillcell_policy::{Effect, HostAccess, Mandate, Mode, Reason, Risk, Scope};
use tempfile::TempDir;

use crate::attempt::Attempt;
use crate::runner::{Cancelled, Runner};
use crate::*;

const NOTES: Bundled = Bundled {
    name: "notes",
    skill: "---\nname: notes\ndescription: Keeps notes.\n---\nKeep them.",
    manifest: "component = 'skill.wasm'\n[permissions]\nwrite = ['.']\nnet = ['GET https://example.com']",
    tools: r#"[{"name": "add", "description": "Adds one.", "input_schema": {}}]"#,
    component: &[],
    component_digest: "",
};

/// Gives one answer to every question, and keeps each question's reason.
struct User(Answer, Mutex<Vec<Reason>>);

#[async_trait]
impl Approver for User {
    async fn ask(&self, question: Question<'_>) -> Answer {
        self.1.lock().push(question.reason.clone());
        self.0.clone()
    }
}

#[async_trait]
impl Runner for Effect {
    async fn run(&self, _: &Broker, _: &Record, call: Call, _: Cancelled<'_>) -> Result<Finished> {
        let (clock, (runs_later, along, draft, headers, body)) =
            (&Clock::start(Duration::from_secs(9)), Default::default());
        let pending = Pending {
            effect: self,
            runs_later,
            along,
            part_of: None,
            draft,
            keeps_content: false,
            headers,
            body,
            clock,
        };
        call.hook.before(pending).await.map_or_else(|denial| call.hook.denied(denial), |()| call.hook.after(self));
        Ok(Finished { result: Ok(Vec::new()), logs: String::new() })
    }
}

struct World(Broker, Session, Arc<User>, TempDir);

impl World {
    fn new(mode: Mode, mandate: Option<Mandate>, answer: Answer) -> Self {
        let (folder, user) = (TempDir::new().unwrap(), Arc::new(User(answer, Mutex::default())));
        let [state, work, own] = ["state", "work", "user"].map(|name| folder.path().join(name));
        std::fs::create_dir(&work).unwrap();
        let (home, (connectors, interpreters, compiler)) =
            (Home::at(&state, &state, &own).unwrap(), Default::default());
        let broker = Broker::open(Setup { home, bundled: &[NOTES], connectors, interpreters, compiler }).unwrap();
        let options = SessionOptions { mode: Some(mode), mandate, approver: Some(user.clone()), ..Default::default() };
        let session = broker.session(&work, options).unwrap();
        Self(broker, session, user, folder)
    }

    /// Whether a call of `notes` may have this effect.
    async fn allows(&self, effect: Effect) -> Result<bool> {
        let request = CallRequest::new("notes".parse()?, "add", json!({}));
        let mut attempt = Attempt::begin(&self.0, &self.1, &request)?;
        let ran = attempt.run(&attempt.skill()?.0, &effect, &mut std::future::pending()).await;
        attempt.conclude(ran).map(|report| report.effects == [effect] && report.denials.is_empty())
    }

    fn write(&self, name: &str) -> Effect {
        Effect::Write { path: self.3.path().join("work").join(name) }
    }

    fn audited(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        self.0.audit.read(|entry| names.push(entry.event.name())).map(|_| names).unwrap()
    }
}

#[tokio::test]
async fn a_no_stops_the_effect_and_is_recorded() {
    let world = World::new(Mode::Ask, None, Answer::Deny(String::new()));
    assert!(!world.allows(world.write("a")).await.unwrap());
    assert_eq!((world.2.1.lock().clone(), world.audited()), (vec![Reason::Mode(Mode::Ask)], vec!["denial", "call"]));
}

#[tokio::test]
async fn a_yes_for_a_target_covers_no_other() {
    let world = World::new(Mode::Ask, None, Answer::Allow(Scope::Target));
    for (name, questions) in [("a", 1), ("a", 1), ("b", 2)] {
        assert!(world.allows(world.write(name)).await.unwrap());
        assert_eq!(world.2.1.lock().len(), questions);
    }
}

#[tokio::test]
async fn private_data_makes_a_request_to_an_unnamed_host_ask_even_in_full() {
    let world = World::new(Mode::Full, None, Answer::Deny(String::new()));
    let get = Effect::Request {
        method: "GET".into(),
        url: "https://example.com".parse().unwrap(),
        body_bytes: 0,
        search: false,
    };
    assert!(world.allows(get.clone()).await.unwrap());
    world.1.read_private_data();
    assert!(!world.allows(get).await.unwrap());
    assert!(matches!(world.2.1.lock()[..], [Reason::PrivateData(_)]));
}

#[tokio::test]
async fn commands_and_memory_follow_their_grant() {
    let mandate = |commands| {
        Some(Mandate { mode: Mode::Full, skills: Some(Vec::new()), hosts: Vec::new(), commands, agent: None })
    };
    for (mode, mandate, risk, has_memory) in [
        (Mode::Full, None, Risk::Exec, true),
        (Mode::Plan, None, Risk::Read, false),
        (Mode::Full, mandate(false), Risk::Read, false),
        (Mode::Full, mandate(true), Risk::Exec, false),
    ] {
        let (world, note) =
            (World::new(mode, mandate, Answer::Allow(Scope::Once)), Effect::Forget { text: "a".into() });
        let World(broker, session, user, _) = &world;
        assert_eq!(broker.own_grant(session, HostAccess::Commands).risk(), risk);
        assert_eq!(broker.allow_memory(session, &note).await.unwrap().is_ok(), has_memory);
        if !has_memory {
            let arguments = json!({"argv": ["touch", "made"], "network": true});
            let report = broker.host_command(session, arguments, std::future::pending()).await.unwrap();
            assert!(
                report.denials.len() == 1 && user.1.lock().is_empty() && !session.workspace().join("made").exists()
            );
        }
        assert_eq!(matches!(world.allows(note).await, Err(Error::OutsideMandate(_))), session.mandate().is_some());
    }
}

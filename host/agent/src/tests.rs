//! The loop, with a scripted model on loopback and a toolbox that has no broker behind it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use skillcell_policy::{Effect, Mode, Risk};
use tokio_util::sync::CancellationToken;

use crate::*;

/// Notes when each call starts and ends. The tool `write` changes things, and any other only reads.
#[derive(Clone, Default)]
struct Tools(Arc<Mutex<Vec<String>>>);

#[async_trait::async_trait]
#[rustfmt::skip]
impl Toolbox for Tools {
    fn tools(&self) -> &[Tool] { &[] }
    fn skills(&self) -> &[SkillSummary] { &[] }
    fn workspace(&self) -> &Path { Path::new("/nowhere") }
    fn hides(&self, _: &Path) -> bool { false }
    fn mode(&self) -> Mode { Mode::Auto }
    fn narrowed(&self, _: Mode) -> Arc<dyn Toolbox> { Arc::new(self.clone()) }
    fn risk(&self, name: &str, _: &Value) -> Risk { if name == "write" { Risk::Write } else { Risk::Read } }
    fn holds_private_data(&self) -> bool { true }
    fn read_private_data(&self) {}
    fn waited(&self) -> Duration { Duration::ZERO }
    fn read_skill(&self, _: &str, _: Option<&str>) -> Returned { unreachable!() }
    fn has_memory(&self) -> bool { false }
    fn report(&self) -> Option<String> { None }
    async fn allow_memory(&self, _: &Effect) -> Result<(), Returned> { unreachable!() }
    async fn reopen(&self, _: &Path, _: &CancellationToken) -> Returned { unreachable!() }
    async fn check(&self, _: &str, _: &CancellationToken) -> Returned { unreachable!() }

    async fn call(&self, Call { name, .. }: &Call, _: &CancellationToken) -> Returned {
        self.0.lock().push(format!("+{name}"));
        tokio::time::sleep(Duration::from_millis(20)).await;
        self.0.lock().push("-".to_owned());
        Returned::new(Outcome::Ok, format!("result of {name}"))
    }
}

/// Runs a task of at most three steps. The model gives each reply in order: text, or `!` and the tools to call.
/// Returns the ending, the order of the calls, and the last message that the model was sent.
async fn task(replies: &'static [&str]) -> (Ending, String, Value) {
    let (listener, last) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Value>>::default());
    let (base_url, seen) = (format!("http://{}", listener.local_addr().unwrap()).parse().ok(), last.clone());
    std::thread::spawn(move || {
        for (reply, mut stream) in replies.iter().zip(listener.incoming().flatten().map(BufReader::new)) {
            let head: Vec<_> = stream.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap();
            let request: Value = serde_json::from_reader(stream.by_ref().take(length)).unwrap();
            *seen.lock() = request["messages"].as_array().unwrap().last().unwrap()["content"].clone();
            let call = |(index, name)| json!({"index": index, "id": format!("p{index}"), "function": {"name": name, "arguments": r#"{"task": "Help."}"#}});
            let delta = match reply.strip_prefix('!') {
                Some(names) => json!({"tool_calls": names.split(' ').enumerate().map(call).collect::<Vec<_>>()}),
                None => json!({"content": reply}),
            };
            let [first, end] = [json!({"delta": delta}), json!({"delta": {}, "finish_reason": "stop"})];
            let body = format!(
                "data: {}\n\ndata: {}\n\ndata: [DONE]\n\n",
                json!({"choices": [first]}),
                json!({"choices": [end]})
            );
            write!(
                stream.get_mut(),
                "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n{body}"
            )
            .unwrap();
        }
    });
    let (folder, tools) = (tempfile::tempdir().unwrap(), Tools::default());
    let model = ModelSettings {
        name: Some("openai/test".into()),
        base_url,
        context: 100_000.try_into().ok(),
        retries: 0,
        ..Default::default()
    };
    let (model, store) = (Model::new(&model, folder.path()).unwrap(), Store::open(folder.path()).unwrap());
    let settings = AgentSettings { max_steps: 3.try_into().unwrap(), ..Default::default() };
    let log = Log::open(&store, "s", folder.path(), OpenReason::New(""), &settings, Arc::default(), |_| {}).unwrap();
    let task = Task { text: Some("Work.".to_owned()), settings, ..Task::default() };
    (
        run(task, &log, crate::Driver::Model(model.into()), Arc::new(tools.clone())).await,
        tools.0.lock().concat(),
        last.lock().take(),
    )
}

#[tokio::test]
async fn reads_run_together_and_a_write_runs_alone() {
    let (ending, order, last) = task(&["!a b write c", "Done."]).await;
    assert_eq!((ending, &*order), (Ending::Finished { answer: "Done.".into() }, "+a+b--+write-+c-"));
    assert_eq!(last, "result of c");
}

#[tokio::test]
async fn the_cap_on_steps_ends_the_task() {
    let (ending, order, _) = task(&["!a", "!b", "!c", "Never asked for."]).await;
    assert!(matches!(ending, Ending::Capped { cap, .. } if cap == "steps"));
    assert_eq!(order, "+a-+b-+c-");
}

#[tokio::test]
async fn a_sub_agents_answer_is_its_calls_result() {
    let (_, order, last) = task(&["!delegate", "!a", "Found it.", "Done."]).await;
    assert_eq!((&*order, last), ("+a-", json!("Found it.")));
}

#[tokio::test]
async fn a_claim_of_a_file_that_was_not_written_fails_the_task() {
    let (ending, ..) = task(&["I wrote `plan.md`."; 3]).await;
    assert!(
        matches!(ending, Ending::Unverified { problems, .. } if problems[0].starts_with("plan.md was not written"))
    );
}

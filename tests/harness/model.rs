//! A scripted model, served in the streaming format of Chat Completions.

use serde_json::{Value, json};

use super::{Reply, Run, Server, World};

/// One answer of the model.
pub struct Turn {
    text: &'static str,
    calls: Vec<(&'static str, String)>,
}

impl Turn {
    pub fn says(text: &'static str) -> Self {
        Self { text, calls: Vec::new() }
    }

    pub fn calls(tool: &'static str, arguments: impl ToString) -> Self {
        Self::says("").and(tool, arguments)
    }

    pub fn and(mut self, tool: &'static str, arguments: impl ToString) -> Self {
        self.calls.push((tool, arguments.to_string()));
        self
    }

    /// Text and arguments arrive a few characters at a time, and events are split across chunks.
    fn reply(&self) -> Reply {
        let pieces = |text: &str| text.chars().collect::<Vec<_>>().chunks(5).map(String::from_iter).collect::<Vec<_>>();
        let mut deltas = vec![json!({"role": "assistant", "content": ""})];
        deltas.extend(pieces(self.text).into_iter().map(|piece| json!({"content": piece})));
        for (index, (name, arguments)) in self.calls.iter().enumerate() {
            let opening = json!({"index": index, "id": format!("call_{index}"), "type": "function", "function": {"name": name, "arguments": ""}});
            let rest =
                pieces(arguments).into_iter().map(|piece| json!({"index": index, "function": {"arguments": piece}}));
            deltas.extend([opening].into_iter().chain(rest).map(|call| json!({"tool_calls": [call]})));
        }
        let event = |delta, finish: Option<&str>| {
            let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
            format!(
                "data: {}\n\n",
                json!({"id": "c", "object": "chat.completion.chunk", "model": "scripted", "choices": [choice]})
            )
        };
        let finish = event(json!({}), Some(if self.calls.is_empty() { "stop" } else { "tool_calls" }));
        let stream =
            deltas.into_iter().map(|delta| event(delta, None)).collect::<String>() + &finish + "data: [DONE]\n\n";
        Reply { chunks: stream.as_bytes().chunks(61).map(<[u8]>::to_vec).collect(), ..Reply::ok("") }
            .header("content-type", "text/event-stream")
    }
}

pub struct Model {
    pub server: Server,
    base_url: String,
}

impl Model {
    /// Gives the turns in order, and then the last one again and again.
    pub fn new(turns: Vec<Turn>) -> Self {
        Self::on(Server::new(move |request| {
            let body: Value = serde_json::from_str(&request.body).unwrap();
            let answered =
                body["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "assistant").count();
            turns[answered.min(turns.len() - 1)].reply()
        }))
    }

    pub fn on(server: Server) -> Self {
        Self { base_url: format!("{}/v1", server.url), server }
    }

    pub fn arguments<'a>(&'a self, flags: &[&'a str]) -> Vec<&'a str> {
        [&["run", "Do the task", "--model", "openai/scripted", "--base-url", &self.base_url], flags].concat()
    }

    pub fn run(&self, world: &World, flags: &[&str]) -> Run {
        world.run(&self.arguments(flags))
    }

    pub fn requests(&self) -> Vec<Value> {
        self.server.requests().iter().map(|request| serde_json::from_str(&request.body).unwrap()).collect()
    }

    /// All that the model was told by tools.
    pub fn results(&self) -> Vec<String> {
        let last = self.requests().pop().unwrap();
        let results = last["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "tool");
        results.map(|message| message["content"].as_str().unwrap().to_owned()).collect()
    }
}

//! A scripted model, behind a server that speaks a provider's format.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use super::{Run, Server, Turn, Wire, World};

pub struct Model {
    pub server: Server,
    name: &'static str,
    base_url: String,
}

impl Model {
    /// Gives each conversation the turns in order, and then the last one again and again.
    pub fn new(turns: Vec<Turn>) -> Self {
        Self::deciding(move |request| turns[messages(request, "assistant").len().min(turns.len() - 1)].clone())
    }

    /// Answers each Chat Completions request as `decide` says.
    pub fn deciding(decide: impl Fn(&Value) -> Turn + Send + Sync + 'static) -> Self {
        Self::on(Server::of_model(move |request| {
            decide(&serde_json::from_str(&request.body).unwrap()).reply(Wire::OpenAi)
        }))
    }

    /// Gives the turns to the requests in the order in which those come.
    pub fn speaking(wire: Wire, turns: Vec<Turn>) -> Self {
        let answered = AtomicUsize::new(0);
        Self::at(
            wire,
            Server::of_model(move |_| turns[answered.fetch_add(1, Ordering::SeqCst).min(turns.len() - 1)].reply(wire)),
        )
    }

    pub fn on(server: Server) -> Self {
        Self::at(Wire::OpenAi, server)
    }

    pub fn at(wire: Wire, server: Server) -> Self {
        let (name, path) = match wire {
            Wire::OpenAi => ("openai/scripted", "/v1"),
            Wire::Responses => ("openai/scripted", "/v1/responses"),
            Wire::Anthropic => ("anthropic/scripted", ""),
            Wire::Gemini => ("gemini/scripted", ""),
            Wire::Ollama => ("ollama/scripted", ""),
        };
        Self { base_url: format!("{}{path}", server.url), name, server }
    }

    pub fn flags(&self) -> [&str; 4] {
        ["--model", self.name, "--base-url", &self.base_url]
    }

    pub fn arguments<'a>(&'a self, flags: &[&'a str]) -> Vec<&'a str> {
        [&["run", "Do the task"], &self.flags()[..], flags].concat()
    }

    pub fn run(&self, world: &World, flags: &[&str]) -> Run {
        // So that a busy machine cannot change what the model is told.
        if !world.exists("../state/config.toml") {
            world.config("[agent]\nbackground_after = '1h'");
        }
        world.run(&self.arguments(flags))
    }

    pub fn requests(&self) -> Vec<Value> {
        self.server.requests().iter().map(|request| serde_json::from_str(&request.body).unwrap()).collect()
    }

    /// All that the model was told by tools.
    pub fn results(&self) -> Vec<String> {
        self.last("tool")
    }

    /// The messages of one role in the last request.
    pub fn last(&self, role: &str) -> Vec<String> {
        messages(&self.requests().pop().unwrap(), role)
    }
}

/// The text of a Chat Completions request's messages of one role, with those that were joined apart again.
pub fn messages(request: &Value, role: &str) -> Vec<String> {
    let own = request["messages"].as_array().unwrap().iter().filter(|message| message["role"] == role);
    let texts = own.map(|message| message["content"].as_str().unwrap_or_default());
    texts.flat_map(|text| text.split("\n\n* * *\n\n")).map(str::to_owned).collect()
}

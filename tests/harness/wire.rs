//! One answer of a model, in each provider's streaming format.

use serde_json::{Value, json};

use super::Reply;

/// What every answer is said to cost: tokens in, and tokens out.
pub const USAGE: (u64, u64) = (1000, 20);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wire {
    /// Chat Completions.
    OpenAi,
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

#[derive(Clone, Default)]
pub struct Turn {
    text: String,
    calls: Vec<(String, String)>,
    is_cut: bool,
    pub tokens_in: Option<u64>,
    /// How many of those came from the cache.
    pub cached: u64,
    /// What comes first, in the wire's own form: deltas, output items, a block's deltas, a call's seal, or messages.
    pub reasoning: Vec<Value>,
}

impl Turn {
    pub fn says(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    pub fn calls(tool: &str, arguments: impl ToString) -> Self {
        Self::default().and(tool, arguments)
    }

    pub fn and(mut self, tool: &str, arguments: impl ToString) -> Self {
        self.calls.push((tool.to_owned(), arguments.to_string()));
        self
    }

    /// It ends at the limit on length.
    pub fn cut(self) -> Self {
        Self { is_cut: true, ..self }
    }

    /// Text and arguments arrive a few characters at a time, and events are split across chunks.
    pub fn reply(&self, wire: Wire) -> Reply {
        let (media_type, stream) = match wire {
            Wire::OpenAi => ("text/event-stream", self.open_ai()),
            Wire::Responses => ("text/event-stream", self.responses()),
            Wire::Anthropic => ("text/event-stream", self.anthropic()),
            Wire::Gemini => ("text/event-stream", self.gemini()),
            Wire::Ollama => ("application/x-ndjson", self.ollama()),
        };
        Reply { chunks: stream.as_bytes().chunks(61).map(<[u8]>::to_vec).collect(), ..Reply::ok("") }
            .header("content-type", media_type)
    }

    fn stop<'a>(&self, [said, called, cut]: [&'a str; 3]) -> &'a str {
        match (self.is_cut, self.calls.is_empty()) {
            (true, _) => cut,
            (_, true) => said,
            _ => called,
        }
    }

    fn tokens_in(&self) -> u64 {
        self.tokens_in.unwrap_or(USAGE.0)
    }

    fn open_ai(&self) -> String {
        let mut deltas = vec![json!({"role": "assistant", "content": ""})];
        deltas.extend(self.reasoning.clone());
        deltas.extend(pieces(&self.text).map(|piece| json!({"content": piece})));
        for (index, (name, arguments)) in self.calls.iter().enumerate() {
            let opening = json!({"index": index, "id": format!("call_{index}"), "type": "function", "function": {"name": name, "arguments": ""}});
            let rest = pieces(arguments).map(|piece| json!({"index": index, "function": {"arguments": piece}}));
            deltas.extend([opening].into_iter().chain(rest).map(|call| json!({"tool_calls": [call]})));
        }
        let chunk = |choices: Value, usage: Value| {
            format!(
                "data: {}\n\n",
                json!({"id": "c", "object": "chat.completion.chunk", "model": "scripted", "choices": choices, "usage": usage})
            )
        };
        let event = |delta, finish: Option<&str>| {
            chunk(json!([{"index": 0, "delta": delta, "finish_reason": finish}]), Value::Null)
        };
        let usage = json!({"prompt_tokens": self.tokens_in(), "prompt_tokens_details": {"cached_tokens": self.cached}, "completion_tokens": USAGE.1, "total_tokens": self.tokens_in() + USAGE.1});
        let end = event(json!({}), Some(self.stop(["stop", "tool_calls", "length"]))) + &chunk(json!([]), usage);
        deltas.into_iter().map(|delta| event(delta, None)).collect::<String>() + &end + "data: [DONE]\n\n"
    }

    fn responses(&self) -> String {
        let serial = self.reasoning.first().and_then(|item| item["id"].as_str()).unwrap_or("rs_0").replace("rs_", "");
        let part = json!({"type": "output_text", "text": self.text, "annotations": []});
        let message = json!({"type": "message", "id": format!("msg_{serial}"), "role": "assistant", "status": "completed", "phase": "final_answer", "content": [part]});
        let calls = self.calls.iter().enumerate().map(|(index, (name, arguments))| {
            json!({"type": "function_call", "id": format!("fc_{serial}_{index}"), "call_id": format!("call_{serial}_{index}"), "name": name, "arguments": arguments, "status": "completed"})
        });
        let items: Vec<_> =
            self.reasoning.iter().cloned().chain((!self.text.is_empty()).then_some(message)).chain(calls).collect();
        let mut response = json!({"id": "resp_1", "object": "response", "created_at": 1, "model": "scripted", "status": "in_progress", "output": []});
        let mut events = vec![json!({"type": "response.created", "response": response})];
        for (index, item) in items.iter().enumerate() {
            let mut begun = item.clone();
            begun
                .as_object_mut()
                .unwrap()
                .retain(|key, _| !["content", "arguments", "encrypted_content"].contains(&&**key));
            events.push(json!({"type": "response.output_item.added", "output_index": index, "item": begun}));
            let (kind, whole) = match item["type"].as_str() {
                Some("message") => ("response.output_text.delta", &*self.text),
                _ => ("response.function_call_arguments.delta", item["arguments"].as_str().unwrap_or_default()),
            };
            events.extend(pieces(whole).map(|delta| json!({"type": kind, "item_id": item["id"], "output_index": index, "content_index": 0, "delta": delta})));
            events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
        }
        (response["status"], response["output"]) = ("completed".into(), items.into());
        response["usage"] = json!({"input_tokens": self.tokens_in(), "input_tokens_details": {"cached_tokens": self.cached}, "output_tokens": USAGE.1, "total_tokens": self.tokens_in() + USAGE.1});
        events.push(json!({"type": "response.completed", "response": response}));
        named_events(&events)
    }

    fn anthropic(&self) -> String {
        let usage = json!({"input_tokens": self.tokens_in() - self.cached, "cache_read_input_tokens": self.cached, "output_tokens": 1});
        let message = json!({"id": "msg_1", "type": "message", "role": "assistant", "content": [], "model": "scripted", "usage": usage});
        let mut events = vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
        if !self.reasoning.is_empty() {
            let block = json!({"type": "thinking", "thinking": "", "signature": ""});
            events.push(json!({"type": "content_block_start", "index": 0, "content_block": block}));
            events.extend(
                self.reasoning.iter().map(|delta| json!({"type": "content_block_delta", "index": 0, "delta": delta})),
            );
            events.push(json!({"type": "content_block_stop", "index": 0}));
        }
        let text =
            (!self.text.is_empty()).then(|| (json!({"type": "text", "text": ""}), "text_delta", "text", &self.text));
        let calls = self.calls.iter().enumerate().map(|(index, (name, arguments))| {
            let block = json!({"type": "tool_use", "id": format!("toolu_{index}"), "name": name, "input": {}});
            (block, "input_json_delta", "partial_json", arguments)
        });
        for ((block, kind, key, content), index) in text.into_iter().chain(calls).zip(self.reasoning.len().min(1)..) {
            events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
            events.extend(pieces(content).map(
                |piece| json!({"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}}),
            ));
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let delta = json!({"stop_reason": self.stop(["end_turn", "tool_use", "max_tokens"]), "stop_sequence": null});
        events.extend([
            json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": USAGE.1}}),
            json!({"type": "message_stop"}),
        ]);
        named_events(&events)
    }

    fn gemini(&self) -> String {
        let seal = self.reasoning.first().cloned().unwrap_or("c2VhbA==".into());
        let calls = self.parsed_calls().map(
            |(name, arguments)| json!({"functionCall": {"name": name, "args": arguments}, "thoughtSignature": seal}),
        );
        let parts = pieces(&self.text).map(|piece| json!({"text": piece})).chain(calls);
        let mut events: Vec<_> = parts
            .map(|part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}]}))
            .collect();
        let last = events.last_mut().unwrap();
        last["candidates"][0]["finishReason"] = self.stop(["STOP", "STOP", "MAX_TOKENS"]).into();
        last["usageMetadata"] = json!({"promptTokenCount": self.tokens_in(), "cachedContentTokenCount": self.cached, "candidatesTokenCount": USAGE.1, "totalTokenCount": self.tokens_in() + USAGE.1});
        events.iter().map(|event| format!("data: {event}\r\n\r\n")).collect()
    }

    fn ollama(&self) -> String {
        let calls = self.parsed_calls().map(|(name, arguments)| {
            json!({"role": "assistant", "content": "", "tool_calls": [{"function": {"name": name, "arguments": arguments}}]})
        });
        let said = pieces(&self.text).map(|piece| json!({"role": "assistant", "content": piece}));
        let messages = self.reasoning.iter().cloned().chain(said).chain(calls);
        let end = json!({
            "model": "scripted", "message": {"role": "assistant", "content": ""}, "done": true,
            "done_reason": self.stop(["stop", "stop", "length"]), "prompt_eval_count": self.tokens_in(), "eval_count": USAGE.1,
        });
        let lines =
            messages.map(|message| json!({"model": "scripted", "message": message, "done": false})).chain([end]);
        lines.map(|line| format!("{line}\n")).collect()
    }

    fn parsed_calls(&self) -> impl Iterator<Item = (&String, Value)> {
        self.calls.iter().map(|(name, arguments)| (name, serde_json::from_str(arguments).unwrap()))
    }
}

fn named_events(events: &[Value]) -> String {
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect()
}

fn pieces(text: &str) -> impl Iterator<Item = String> {
    text.chars().collect::<Vec<_>>().chunks(5).map(String::from_iter).collect::<Vec<_>>().into_iter()
}

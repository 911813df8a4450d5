//! Asks the model, runs the tools that it calls, and feeds the results back.

use std::path::Path;

use genai::chat::{ChatMessage, ChatRequest, ContentPart, MessageContent, Tool, ToolCall, ToolResponse};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::prompt::{self, LOAD_SKILL};
use crate::{Ending, Event, Model, ToolResult, Toolbox};

/// A result may be far larger than a model's context.
const MAX_RESULT_BYTES: usize = 200_000;

/// What the user wants done.
#[derive(Debug)]
pub struct Task<'a> {
    /// In their words.
    pub text: &'a str,
    /// Where their files are.
    pub workspace: &'a Path,
    /// The most times that the model is asked.
    pub max_steps: u32,
    /// Stops the task, and any tool that is running.
    pub cancel: &'a CancellationToken,
}

/// Runs a task to its end, which is also the last event.
pub async fn run(task: Task<'_>, model: &Model, toolbox: &dyn Toolbox, mut emit: impl FnMut(Event)) -> Ending {
    let skills = toolbox.skills();
    let tools = toolbox.tools().into_iter().chain((!skills.is_empty()).then(prompt::load_skill));
    let mut request =
        ChatRequest::from_user(task.text).with_system(prompt::system(task.workspace, &skills)).with_tools(
            tools.map(|tool| Tool::new(tool.name).with_description(tool.description).with_schema(tool.input_schema)),
        );

    let mut steps = 0;
    let ending = loop {
        if task.cancel.is_cancelled() {
            break Ending::Cancelled;
        }
        if steps == task.max_steps {
            break Ending::StepCap;
        }
        steps += 1;
        let reply = model.reply(request.clone(), |text| emit(Event::Text { text: text.to_owned() }));
        let reply = match task.cancel.run_until_cancelled(reply).await {
            None => break Ending::Cancelled,
            Some(Err(error)) => break Ending::Failed { error: error.to_string() },
            Some(Ok(reply)) if reply.calls.is_empty() => break Ending::Finished { answer: reply.text },
            Some(Ok(reply)) => reply,
        };

        let said = (!reply.text.is_empty()).then_some(ContentPart::Text(reply.text));
        let parts: Vec<_> = said.into_iter().chain(reply.calls.iter().map(replayable)).collect();
        request.messages.push(ChatMessage::assistant(MessageContent::from_parts(parts)));
        for call in reply.calls.into_iter().take_while(|_| !task.cancel.is_cancelled()) {
            let id = call.call_id.clone();
            emit(Event::ToolCall { id: id.clone(), name: call.fn_name.clone(), arguments: call.fn_arguments.clone() });
            let result = answer(call, toolbox, task.cancel).await;
            let ok = result.is_ok();
            let text = shortened(result.unwrap_or_else(|error| format!("error: {error}")));
            request.messages.push(ToolResponse::new(&id, &text).into());
            emit(Event::ToolResult { id, ok, text });
        }
    };
    emit(Event::End { ending: ending.clone(), steps });
    ending
}

async fn answer(call: ToolCall, toolbox: &dyn Toolbox, cancel: &CancellationToken) -> ToolResult {
    // Arguments that did not parse arrive as their text.
    let arguments = match call.fn_arguments {
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => match serde_json::from_str(&text) {
            Ok(arguments) => arguments,
            Err(error) => {
                // The toolbox refuses them too, and that is how the call gets on record.
                toolbox.call(&call.fn_name, Value::String(text), cancel).await.ok();
                return Err(format!("the arguments are not valid JSON ({error}); call again"));
            }
        },
        arguments => arguments,
    };
    if call.fn_name != LOAD_SKILL {
        return toolbox.call(&call.fn_name, arguments, cancel).await;
    }
    let name = arguments["name"].as_str().ok_or("`name` must be a skill's name")?;
    toolbox.read_skill(name, arguments["file"].as_str().filter(|file| !file.is_empty()))
}

/// Servers reject a history in which a call's arguments are not an object.
fn replayable(call: &ToolCall) -> ContentPart {
    let fn_arguments = if call.fn_arguments.is_object() { call.fn_arguments.clone() } else { json!({}) };
    ContentPart::ToolCall(ToolCall { fn_arguments, ..call.clone() })
}

fn shortened(mut text: String) -> String {
    if text.len() > MAX_RESULT_BYTES {
        let (whole, kept) = (text.len(), text.floor_char_boundary(MAX_RESULT_BYTES));
        text.truncate(kept);
        text.push_str(&format!("\n[cut after {kept} of {whole} bytes; ask for a smaller part]"));
    }
    text
}

//! Gmail's component. Its API speaks MIME, and lists only the ids of messages.

mod read;
mod write;

use interpreter::{Arguments, Call};
use skillcell_sdk::serde_json::{Value, json};
use skillcell_sdk::{Result, tool};

skillcell_sdk::export!(run);

/// Runs one tool of the Gmail connector.
#[tool]
fn run(job: Value) -> Result<Value> {
    let call = Call::new(job)?;
    let (tool, mut arguments) = (call.tool(), call.arguments().clone());
    match tool {
        "search_messages" => search(&call),
        "get_summary" | "get_message" => Ok(read::message(&call.reply(tool, &arguments)?)),
        "get_thread" => {
            let thread = call.reply(tool, &arguments)?;
            Ok(
                json!({"items": thread["messages"].as_array().into_iter().flatten().map(read::message).collect::<Vec<_>>()}),
            )
        }
        "download_attachment" => download(&call),
        "send_message" | "create_draft" => {
            let original = arguments.get("reply_to").map(|id| call.reply("get_summary", &by_id(id))).transpose()?;
            arguments.insert("raw".to_owned(), write::message(&arguments, original.as_ref())?.into());
            arguments.remove("attachments");
            arguments.extend(original.map(|original| ("thread".to_owned(), original["threadId"].clone())));
            call.run(tool, &arguments)
        }
        _ => call.run(tool, &arguments),
    }
}

fn by_id(id: &Value) -> Arguments {
    Arguments::from_iter([("id".to_owned(), id.clone())])
}

/// An attachment's ID changes from one reading of its message to the next, so a caller gives its name.
fn download(call: &Call) -> Result<Value> {
    let mut arguments = call.arguments().clone();
    let message = call.reply("get_message", &by_id(&arguments["id"]))?;
    let found = read::attachments(&message, arguments["name"].as_str().unwrap_or_default());
    let part = match (arguments.get("position").and_then(Value::as_u64), &found[..]) {
        (None, [_, _, ..]) => return Err(format!("{} attachments have that name; give `position`", found.len()).into()),
        (position, _) => {
            found.get(position.unwrap_or(1).wrapping_sub(1) as usize).ok_or("the message has no such attachment")?
        }
    };
    // A small one comes with its message.
    let Some(id) = part["body"].get("attachmentId") else { return interpreter::encoded_file(&part["body"]["data"]) };
    arguments.insert("attachment".to_owned(), id.clone());
    call.run(call.tool(), &arguments)
}

fn search(call: &Call) -> Result<Value> {
    /// Each takes a request of its own, and a call has 100.
    const MOST: u64 = 50;

    let mut arguments = call.arguments().clone();
    arguments.extend(
        arguments.get("limit").and_then(Value::as_u64).map(|limit| ("limit".to_owned(), limit.min(MOST).into())),
    );
    let mut found = call.run(call.tool(), &arguments)?;
    for item in found["items"].as_array_mut().into_iter().flatten() {
        match call.reply("get_summary", &by_id(&item["id"])) {
            Ok(summary) => *item = read::message(&summary),
            // A draft gets a new ID each time that it is saved.
            Err(error) if error.to_string().contains("answered 404") => item["gone"] = true.into(),
            Err(error) => return Err(error),
        }
    }
    Ok(found)
}

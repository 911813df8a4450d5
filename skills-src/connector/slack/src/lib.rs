//! Slack's component. Its API takes three requests to send a file, and two to fetch one.

use interpreter::{Arguments, Call};
use skillcell_sdk::serde_json::Value;
use skillcell_sdk::{Result, tool};

skillcell_sdk::export!(run);

/// Runs one tool of the Slack connector.
#[tool]
fn run(job: Value) -> Result<Value> {
    let call = Call::new(job)?;
    let (tool, mut arguments) = (call.tool(), call.arguments().clone());
    match tool {
        "send_file" => {
            let place = call.reply("begin_upload", &arguments)?;
            take_path(&mut arguments, &place["upload_url"], "/upload/v1/")?;
            call.run("upload", &arguments)?;
            arguments.insert("id".to_owned(), place["file_id"].clone());
        }
        "download_file" => {
            let about = call.reply("get_file", &arguments)?;
            take_path(&mut arguments, &about["file"]["url_private_download"], "/files-pri/")?;
            let content = call.run(tool, &arguments)?;
            // Without the scope for it, Slack answers 200 with its sign-in page.
            let size = content.as_str().unwrap_or_default().trim_end_matches('=').len() * 3 / 4;
            return match about["file"]["size"] == size {
                true => Ok(content),
                false => Err("Slack sent something else than the file; does the app have the scope files:read?".into()),
            };
        }
        _ => {}
    }
    call.run(tool, &arguments)
}

/// No URL in a reply is followed. What comes after `start` in it is put into the definition's own path.
fn take_path(arguments: &mut Arguments, url: &Value, start: &str) -> Result<()> {
    let (_, rest) = url.as_str().and_then(|url| url.split_once(start)).ok_or("Slack keeps that file somewhere else")?;
    let path = percent_encoding::percent_decode_str(rest.split('?').next().unwrap_or_default()).decode_utf8()?;
    arguments.insert("path".to_owned(), path.into());
    Ok(())
}

//! Files that connectors send and fetch.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use serde_json::{Value, json};

use super::{ACME, TOKEN, connected};
use crate::harness::{Gitea, Model, Reply, Run, Server, Turn, World};

/// Every byte, in no repeating order.
fn binary(length: usize) -> Vec<u8> {
    (0..length).map(|at| (at * 7 + at / 251) as u8).collect()
}

fn accepting() -> Server {
    Server::new(|_| Reply::json(200, json!({"id": "1"})))
}

#[test]
fn a_real_gitea_takes_an_attachment_and_gives_a_file_byte_for_byte() {
    let world = World::new();
    let gitea = Gitea::start(&world, "");
    let (_, agent) = (gitea.connect(&world), gitea.user("agent"));
    let call = |tool: &str, mut arguments: Value| {
        (arguments["owner"], arguments["repo"]) = ("agent".into(), "app".into());
        world.call("gitea", tool, arguments)
    };
    world.write("out/季度 报告.pdf", binary(70_000));
    call("create_issue", json!({"title": "Report"})).ok();
    call("attach_file", json!({"number": 1, "file": "out/季度 报告.pdf"})).ok();
    let asset = agent.get("/api/v1/repos/agent/app/issues/1/assets").json()[0].clone();
    assert_eq!((&asset["name"], &asset["size"]), (&json!("季度 报告.pdf"), &json!(70_000)));

    let content = base64::engine::general_purpose::STANDARD.encode(binary(3000));
    agent.post("/api/v1/repos/agent/app/contents/a.bin", json!({"content": content})).json();
    call("download_file", json!({"path": "a.bin", "save_as": "in/a.bin"})).ok();
    assert_eq!(std::fs::read(world.path("in/a.bin")).unwrap(), binary(3000));
    world.run(&["undo"]).ok();
    assert!(!world.exists("in/a.bin"));
}

#[test]
fn a_mail_with_the_largest_attachment_is_one_that_python_reads() {
    let server = accepting();
    let world = connected("gmail", &server, &[]);
    world.write("报告 \"1\".xlsx", binary((10 << 20) - 1));
    world.write("b.txt", "b");
    let mail = json!({"to": ["team@example.com"], "subject": "Report", "text": "--=_part_0_\nHere.", "attachments": ["报告 \"1\".xlsx", "b.txt"]});
    world.call("gmail", "send_message", mail.clone()).ok();
    let sent: Value = serde_json::from_str(&server.requests()[0].body).unwrap();
    let file = world.write("../mail.eml", URL_SAFE.decode(sent["raw"].as_str().unwrap()).unwrap());
    let script = "import email, email.policy, sys\n\
        mail = email.message_from_binary_file(open(sys.argv[1], 'rb'), policy=email.policy.default)\n\
        print(mail.get_body().get_content().split())\n\
        for part in mail.iter_attachments(): print(part.get_payload(decode=True) == open(part.get_filename(), 'rb').read())";
    let read = std::process::Command::new("python3").args(["-c", script, &file]).current_dir(world.path(".")).output();
    assert_eq!(Run::from(read.unwrap()).ok().stdout, "['--=_part_0_', 'Here.']\nTrue\nTrue\n");

    world.write("b.txt", "bb");
    world.call("gmail", "send_message", mail).exits(1).says("b.txt is too large");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn only_what_the_files_skill_may_touch_is_sent_or_replaced() {
    let server = accepting();
    let world = connected("dropbox", &server, &[]);
    let outside = world.write("../user/diary.txt", "canary");
    world.write(".env", "canary");
    world.link("shortcut", &outside);
    for path in [".env", "shortcut", "../user/diary.txt", &outside, "missing.pdf"] {
        world.call("dropbox", "upload_file", json!({"file": path, "path": "/a"})).fails().says(path);
    }
    world.write("notes.txt", format!("The token is {TOKEN}."));
    world.call("dropbox", "upload_file", json!({"file": "notes.txt", "path": "/a"})).exits(1).says("stored secrets");
    assert!(server.requests().is_empty());

    world.write("kept.txt", "kept");
    let before = world.snapshot("..");
    for (path, overwrite) in
        [("shortcut", true), (&*outside, true), (".git/hooks/pre-commit", true), ("kept.txt", false)]
    {
        world.call("dropbox", "download_file", json!({"path": "/a", "save_as": path, "overwrite": overwrite})).fails();
    }
    let changed = world.snapshot("..").into_iter().filter(|(path, content)| before.get(path) != Some(content));
    assert_eq!(changed.map(|(path, _)| path).find(|path| !path.to_string_lossy().contains("state")), None);

    let download = Turn::calls("dropbox__download_file", json!({"path": "/a", "save_as": "new.txt"}));
    Model::new(vec![download, Turn::says("Done.")]).run(&world, &["--perm", "plan"]).ok().says("only reads");
    assert!(!world.exists("new.txt"));
}

#[test]
fn the_question_names_the_file_and_is_not_buried_by_it() {
    let server = accepting();
    let world = connected("discord", &server, &[]);
    world.write("out/report.pdf", binary(500_000));
    let send =
        Turn::calls("discord__send_file", json!({"channel": "2", "file": "out/report.pdf", "text": "The report"}));
    let model = Model::new(vec![send, Turn::says("Done.")]);
    let run = world.run_at_terminal(&model.arguments(&[]), &[("Allow it? ", "y")], Duration::ZERO);
    run.ok()
        .says("it sends the file out/report.pdf, of 500000 bytes")
        .says("The report")
        .says("[the content of out/report.pdf]")
        .never_shows("(cut:");
    let sent = server.requests().remove(0);
    assert!(sent.header("content-type").unwrap().starts_with("multipart/form-data; boundary="));
    let content = binary(500_000);
    assert!(sent.bytes.windows(content.len()).any(|window| window == content));
}

#[test]
fn a_definition_cannot_send_a_file_with_a_read_or_choose_the_file_itself() {
    let world = World::new();
    for (tool, cause) in [
        ("request = 'GET /x'\nquery = { q = '{f:base64}' }\nparams.f = { type = 'file' }", "only reads cannot send"),
        (
            "request = 'POST /x'\nfile = 'f'\nparams.f = { type = 'file', default = 'notes.txt' }",
            "cannot have a `default`",
        ),
    ] {
        let file =
            world.write("../acme.toml", ACME.replace("# MORE", &format!("[tools.t]\ndescription = 'T.'\n{tool}")));
        world.run(&["install", &file, "--yes"]).fails().says(cause);
    }
}

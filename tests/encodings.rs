//! Text that is not UTF-8 is read rightly or refused, and is never changed into something else.

use serde_json::{Value, json};

use crate::harness::{Model, Reply, Run, Server, Turn, World};

/// An encoding, a word, and the word's bytes.
const WORDS: [(&str, &str, &[u8]); 5] = [
    ("gbk", "中文", b"\xd6\xd0\xce\xc4"),
    ("shift_jis", "表示", b"\x95\x5c\x8e\xa6"),
    ("windows-1252", "café€", b"caf\xe9\x80"),
    ("big5", "功能", b"\xa5\x5c\xaf\xe0"),
    ("euc-kr", "한글", b"\xc7\xd1\xb1\xdb"),
];

fn files(world: &World, tool: &str, arguments: Value) -> Run {
    world.call("files", tool, arguments)
}

fn bytes(world: &World, path: &str) -> Vec<u8> {
    std::fs::read(world.path(path)).unwrap()
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn a_legacy_file_is_read_searched_and_edited_only_with_its_encoding() {
    let world = World::new();
    for (encoding, word, saved) in WORDS {
        let content = [b"one\r\ntwo ", saved, b"\r\n"].concat();
        world.write("a.txt", &content);
        let mut edit = json!({"path": "a.txt", "old": "one", "new": word});
        let write = json!({"path": "a.txt", "content": word});
        for (tool, arguments) in [("read", json!({"path": "a.txt"})), ("edit", edit.clone()), ("write", write)] {
            files(&world, tool, arguments).exits(1).says("line 2 is not valid UTF-8").says("`encoding`");
        }
        assert_eq!(bytes(&world, "a.txt"), content);

        let read = files(&world, "read", json!({"path": "a.txt", "encoding": encoding})).json();
        assert_eq!(read["content"], format!("one\ntwo {word}\n"));
        let found = files(&world, "search", json!({"pattern": word, "encoding": encoding})).json();
        assert_eq!((&found["matches"][0]["line"], &found["unreadable"]), (&json!(2), &Value::Null));
        edit["encoding"] = encoding.into();
        files(&world, "edit", edit).ok();
        assert_eq!(bytes(&world, "a.txt"), [saved, b"\r\ntwo ", saved, b"\r\n"].concat());
        files(&world, "write", json!({"path": "a.txt", "content": word, "encoding": encoding})).ok();
        assert_eq!(bytes(&world, "a.txt"), saved);
    }
    files(&world, "read", json!({"path": "a.txt", "encoding": "klingon"})).exits(1).says("names no encoding");
}

#[test]
fn search_lists_what_it_could_not_read() {
    let world = World::new();
    world.write("good.txt", "中文\n");
    world.write("old/gbk.txt", b"a\n\xd6\xd0\xce\xc4\n");
    world.write("wide.txt", utf16("a 中文", u16::to_le_bytes));
    world.write("image.png", b"\x89PNG\0\0");
    let found = files(&world, "search", json!({"pattern": "中文"})).json();
    assert_eq!(found["matches"], json!([{"path": "good.txt", "line": 1, "text": "中文"}]));
    let [gbk, wide] = &found["unreadable"].as_array().unwrap()[..] else { panic!("{found}") };
    assert!(gbk["path"] == "old/gbk.txt" && gbk["reason"].as_str().unwrap().starts_with("line 2"), "{gbk}");
    assert!(wide["path"] == "wide.txt" && wide["reason"].as_str().unwrap().contains("UTF-16LE"), "{wide}");
    assert_eq!(found["binary_files"], 1);
}

#[test]
fn a_long_file_is_decoded_across_the_parts_in_which_it_is_read() {
    let world = World::new();
    let lines = b"\xd6\xd0\xce\xc4\n".repeat(60_000);
    world.write("a", &lines);
    let found = files(&world, "search", json!({"pattern": "[^中文]", "encoding": "gbk"})).json();
    assert_eq!(found, json!({"matches": [], "truncated": false}));
    world.write("a", [&lines[..], b"\xd6"].concat());
    files(&world, "read", json!({"path": "a", "encoding": "gbk"})).exits(1).says("line 60001 is not valid GBK");
}

#[test]
fn an_edit_matches_characters_and_keeps_every_other_byte() {
    let world = World::new();
    let marked = |text: &str| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes);
    for (encoding, saved, old, edited) in [
        // The second byte of 表 is that of a backslash, and 0x8790 is a second spelling of 0x81e0.
        ("shift_jis", b"\x95\x5c\x87\x90\\".to_vec(), "\\", b"\x95\x5c\x87\x90x".to_vec()),
        // GBK can read these four bytes, and cannot write them.
        ("gbk", b"\x94\x39\xfc\x36\xd6\xd0".to_vec(), "中", b"\x94\x39\xfc\x36x".to_vec()),
        ("iso-2022-jp", b"\x1b$BF|K\\\x1b(B".to_vec(), "本", b"\x1b$BF|\x1b(Bx".to_vec()),
        ("utf-16le", utf16("ab😀c", u16::to_le_bytes), "😀", utf16("abxc", u16::to_le_bytes)),
        ("gbk", marked("中文"), "中", marked("x文")),
        ("utf-8", "\u{feff}中文".into(), "中", "\u{feff}x文".into()),
    ] {
        world.write("a", saved);
        files(&world, "edit", json!({"path": "a", "old": old, "new": "x", "encoding": encoding})).ok();
        assert_eq!(bytes(&world, "a"), edited, "{encoding}");
    }
}

#[test]
fn text_that_the_encoding_cannot_hold_is_not_written() {
    let world = World::new();
    world.write("a", "price");
    for (encoding, text) in [("windows-1252", "中"), ("gbk", "😀"), ("shift_jis", "¥")] {
        let edit = json!({"path": "a", "old": "price", "new": text, "encoding": encoding});
        files(&world, "edit", edit).exits(1).says(&format!("cannot hold '{text}'"));
        files(&world, "write", json!({"path": "new/b", "content": text, "encoding": encoding})).exits(1);
    }
    assert!(world.read("a") == "price" && !world.exists("new"));
}

#[test]
fn write_keeps_a_byte_order_mark_unless_it_is_told_to_convert() {
    let world = World::new();
    let forms: [fn(&str) -> Vec<u8>; 2] = [|text| text.into(), |text| utf16(text, u16::to_le_bytes)];
    for form in forms {
        world.write("a", form("\u{feff}old"));
        files(&world, "write", json!({"path": "a", "content": "新"})).ok();
        assert_eq!(bytes(&world, "a"), form("\u{feff}新"));
        files(&world, "write", json!({"path": "a", "content": "新", "encoding": "utf-8"})).ok();
        assert_eq!(world.read("a"), "新");
    }
}

#[test]
fn a_page_is_read_as_it_declares_or_as_the_caller_says() {
    let server = Server::new(|request| {
        let page = |head: &str| [head.as_bytes(), b"\n<p>\xd6\xd0\xce\xc4</p>"].concat();
        let (body, kind) = match &*request.target {
            "/header" => (page("<meta charset=big5>"), "text/html; Charset=\"GBK\""),
            "/late" => (page(&format!("<!--{}--><meta charset=gbk>", " ".repeat(5000))), "text/html"),
            "/xml" => (page("<?xml version=\"1.0\" encoding=\"GB2312\"?>"), "application/xml"),
            "/wrong" => (page(""), "text/html; charset=utf-8"),
            _ => (page(""), "text/html"),
        };
        Reply::ok(body).header("content-type", kind)
    });
    let world = World::new();
    world.run(&["grant", "web", "--allow-net", &format!("GET {}", server.url)]).ok();
    let url = |path: &str| format!("{}{path}", server.url);
    for path in ["/header", "/late", "/xml"] {
        world.call("web", "fetch", json!({"url": url(path)})).ok().prints("中文");
    }
    for path in ["/wrong", "/silent"] {
        world.call("web", "fetch", json!({"url": url(path)})).exits(1).says("line 2").says("`encoding`");
        world.call("web", "fetch", json!({"url": url(path), "encoding": "gbk"})).ok().prints("中文");
    }
}

#[test]
fn a_model_is_not_given_a_skills_file_with_letters_replaced() {
    let world = World::new();
    let folder = world.skill("notes", &[]);
    world.write("../sources/notes/rates.txt", b"Rates\n\xa3 5\n");
    world.run(&["install", &folder, "--yes"]).ok();
    let load = Turn::calls("load_skill", json!({"name": "notes", "file": "rates.txt"}));
    let model = Model::new(vec![load, Turn::says("Done.")]);
    model.run(&world, &[]).ok();
    let result = &model.results()[0];
    assert!(result.contains("rates.txt:2: this line is not valid UTF-8") && !result.contains('\u{fffd}'), "{result}");
}

#[test]
fn a_table_that_a_task_wrote_in_a_legacy_encoding_is_verified() {
    let world = World::new();
    let write = Turn::calls("files__write", json!({"path": "a.csv", "content": "中,文\n", "encoding": "gbk"}));
    Model::new(vec![write, Turn::says("I wrote a.csv.")]).run(&world, &[]).ok().says("verified: a.csv");
    assert_eq!(bytes(&world, "a.csv"), b"\xd6\xd0,\xce\xc4\n");
}

#[test]
fn the_question_about_an_edit_shows_the_bytes_that_change() {
    let world = World::new();
    world.write("a.txt", b"\xa3 5\n");
    let edit = json!({"path": "a.txt", "old": "£", "new": "¥", "encoding": "windows-1252"});
    let model = Model::new(vec![Turn::calls("files__edit", edit), Turn::says("Done.")]);
    let mut terminal = world.terminal(&model.arguments(&["--perm", "ask"]));
    assert!(terminal.wait_for("+\\xa5 5").contains("-\\xa3 5"));
}

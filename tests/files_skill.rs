//! The bundled `files` skill.

use serde_json::{Value, json};

use crate::harness::{World, component, repository_root};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn paths(items: &Value) -> Vec<&str> {
    items.as_array().unwrap().iter().map(|item| item["path"].as_str().unwrap()).collect()
}

/// With `SKILLCELL_PIN_TOOLS=1` this writes the lists afresh.
#[test]
fn the_pinned_tools_of_bundled_skills_are_those_of_their_components() {
    let world = World::new();
    for name in ["files", "office", "web"] {
        world.write("../sources/copy/skill.wasm", component(name));
        world.run(&["install", &world.skill("copy", &[("skillcell.toml", "component = 'skill.wasm'")]), "--yes"]).ok();
        let tools = &world.show("copy")["tools"];
        let pinned = repository_root().join("skills-src").join(name).join("tools.json");
        if std::env::var_os("SKILLCELL_PIN_TOOLS").is_some() {
            std::fs::write(&pinned, format!("{tools:#}\n")).unwrap();
        }
        let pinned: Value = serde_json::from_slice(&std::fs::read(pinned).unwrap()).unwrap();
        assert_eq!(*tools, pinned, "run this test with SKILLCELL_PIN_TOOLS=1");
    }
}

#[test]
fn read_gives_ranges_and_says_where_to_read_on() {
    let world = World::new();
    world.write("a", "one\ntwo\nthree\n四");
    let read = |arguments| world.call("files", "read", arguments).json();
    assert_eq!(read(json!({"path": "a"}))["content"], "one\ntwo\nthree\n四");
    let part = read(json!({"path": "a", "offset": 2, "limit": 2}));
    assert_eq!(
        (&part["content"], &part["next_offset"], &part["total_lines"]),
        (&json!("two\nthree\n"), &json!(4), &json!(4))
    );
    let cut = read(json!({"path": "a", "max_bytes": 9}));
    assert_eq!(
        (&cut["content"], &cut["next_offset"], &cut["truncated"]),
        (&json!("one\ntwo\n"), &json!(3), &json!(true))
    );
    world.call("files", "read", json!({"path": "a", "offset": 9})).exits(1).says("only 4 lines");
    world.call("files", "read", json!({"path": "a", "offset": 0})).exits(2).says("`offset`");
}

#[test]
fn read_tells_binary_from_text_however_it_was_saved() {
    let world = World::new();
    for saved in [b"\xef\xbb\xbfa\r\nb\r\n".to_vec(), utf16("a\r\nb\r\n")] {
        world.write("text", saved);
        assert_eq!(world.call("files", "read", json!({"path": "text"})).json()["content"], "a\nb\n");
    }
    world.write("image", b"\x89PNG\0\0");
    let read = world.call("files", "read", json!({"path": "image"})).json();
    assert_eq!((&read["binary"], &read["bytes"], &read["content"]), (&json!(true), &json!(6), &Value::Null));
}

#[test]
fn write_makes_folders_and_refuses_a_file_that_has_changed() {
    let world = World::new();
    let written = world.call("files", "write", json!({"path": "a/b/c.txt", "content": "abc"})).json();
    assert_eq!(written["sha256"], "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    let write = |content| {
        world.call(
            "files",
            "write",
            json!({"path": "a/b/c.txt", "content": content, "expected_sha256": written["sha256"]}),
        )
    };
    write("second").ok();
    write("third").exits(1).says("has changed");
    assert_eq!(world.read("a/b/c.txt"), "second");
}

#[test]
fn edit_needs_one_exact_match_or_all() {
    let world = World::new();
    world.write("a", "x y x");
    world.call("files", "edit", json!({"path": "a", "old": "x", "new": "z"})).exits(1).says("occurs 2 times");
    world.call("files", "edit", json!({"path": "a", "old": "q", "new": "z"})).exits(1).says("not found");
    assert_eq!(world.read("a"), "x y x");
    world.call("files", "edit", json!({"path": "a", "old": "x", "new": "z", "all": true})).ok();
    assert_eq!(world.read("a"), "z y z");
}

#[test]
fn edit_keeps_the_encoding_and_line_endings() {
    let world = World::new();
    for (saved, edited) in [
        (b"caf\xe9\r\na\r\nb\r\n".to_vec(), b"caf\xe9\r\nc\r\nd\r\n".to_vec()),
        (b"x\na\r\nb\ny\r\n".to_vec(), b"x\nc\nd\ny\r\n".to_vec()),
        (utf16("é\r\na\r\nb"), utf16("é\r\nc\r\nd")),
    ] {
        let path = world.write("a", saved);
        world.call("files", "edit", json!({"path": "a", "old": "a\nb", "new": "c\nd", "encoding": "latin1"})).ok();
        assert_eq!(std::fs::read(path).unwrap(), edited);
    }
}

#[test]
fn list_and_search_walk_in_order_and_pass_over_what_is_gated() {
    let world = World::new();
    for path in ["b.md", "a/c.md", "a/d.txt", ".env", "node_modules/e.md"] {
        world.write(path, "first\nthe Needle (1)\n");
    }
    let list = |arguments| world.call("files", "list", arguments).json();
    assert_eq!(paths(&list(json!({}))["entries"]), ["a", "b.md", "node_modules"]);
    assert_eq!(paths(&list(json!({"recursive": true, "glob": "*.md"}))["entries"]), ["a/c.md", "b.md"]);
    assert_eq!(list(json!({"limit": 1}))["truncated"], true);

    let search = |arguments| world.call("files", "search", arguments).json()["matches"].clone();
    assert_eq!(paths(&search(json!({"pattern": r"needle \(\d", "ignore_case": true}))), ["a/c.md", "a/d.txt", "b.md"]);
    assert_eq!(
        search(json!({"pattern": "(1", "literal": true, "glob": "a/*.txt"})),
        json!([{"path": "a/d.txt", "line": 2, "text": "the Needle (1)"}])
    );
    world.call("files", "search", json!({"pattern": "("})).exits(1).says("unclosed group");
}

#[test]
fn move_and_delete_destroy_only_when_told_to() {
    let world = World::new();
    world.write("a", "a");
    world.write("folder/b", "b");
    world.call("files", "move", json!({"from": "a", "to": "folder/b"})).exits(1).says("already exists");
    world.call("files", "delete", json!({"path": "folder"})).exits(1).says("not empty");
    world.call("files", "delete", json!({"path": ".", "recursive": true})).exits(1).says("workspace itself");
    world.call("files", "move", json!({"from": "a", "to": "folder/new/a"})).ok();
    assert_eq!(
        (world.read("folder/new/a"), world.read("folder/b"), world.exists("a")),
        ("a".into(), "b".into(), false)
    );

    world.link("shortcut", "folder");
    world.call("files", "delete", json!({"path": "shortcut/", "recursive": true})).ok();
    assert!(world.exists("folder/b"));
    world.call("files", "delete", json!({"path": "folder", "recursive": true})).ok();
    assert!(world.snapshot(".").is_empty());
}

#[test]
fn search_that_runs_out_of_time_returns_what_it_has_and_says_so() {
    let world = World::new();
    world.write("a.txt", "found\n");
    // Each link is the same large file, so the whole search would take minutes.
    let large = world.write("many/0", "nothing of interest\n".repeat(5000));
    (1..60_000).for_each(|number| std::fs::hard_link(&large, world.path(&format!("many/{number}"))).unwrap());
    world.config("[limits]\ntimeout = '10s'");
    let found = world.call("files", "search", json!({"pattern": "f.und"})).json();
    assert_eq!((paths(&found["matches"]), &found["truncated"]), (vec!["a.txt"], &json!(true)));
    assert!(found["out_of_time_at"].as_str().unwrap().starts_with("many/"), "{found}");
}

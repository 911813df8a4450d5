//! Attempts to take the host down, or to wear it out.

use std::io::Write;
use std::net::TcpListener;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use skillcell_broker::{Broker, CallRequest, SessionOptions, Setup};
use skillcell_journal::Outcome;
use skillcell_library::Home;
use tokio_util::sync::CancellationToken;

use crate::harness::{Reply, Run, Server, World, component};

/// Under `limits`, the modest call works and the greedy one is stopped for `reason`.
#[track_caller]
fn is_stopped(world: &World, limits: &str, tool: &str, [modest, greedy]: [Value; 2], reason: &str) {
    world.config(&format!("[limits]\n{limits}"));
    world.probe(tool, modest).ok();
    world.probe(tool, greedy).exits(4).says(reason);
    world.config("");
    world.is_healthy();
}

fn writer() -> World {
    World::with_probe(&["--allow-write", "."])
}

fn size(world: &World, folder: &str) -> usize {
    world.snapshot(folder).values().map(Vec::len).sum()
}

/// Installs the probe with one more core module, which is instantiated along with it.
fn install_with_module(world: &World, module: &str) -> Run {
    let (mut wasm, module) = (component("probe"), wat::parse_str(module).unwrap());
    let (mut at, mut modules) = (8, 0);
    while at < wasm.len() {
        let length = wasm[at + 1..].iter().position(|byte| byte & 0x80 == 0).unwrap() + 1;
        modules += u8::from(wasm[at] == 1);
        at += 1
            + length
            + wasm[at + 1..][..length].iter().rev().fold(0, |size, byte| size << 7 | usize::from(byte & 0x7f));
    }
    assert!(module.len() < 128);
    wasm.extend([&[1, module.len() as u8], &module[..], &[2, 4, 1, 0, modules, 0]].concat());
    let source = world.probe_as("extended", "");
    world.write("../sources/extended/skill.wasm", wasm);
    world.run(&["install", &source, "--yes"])
}

#[test]
fn an_endless_loop_is_stopped() {
    is_stopped(&writer(), "timeout = '2s'", "spin", [json!({"turns": 1000}), json!({})], "time-out");
}

#[test]
fn an_endless_sleep_is_stopped() {
    is_stopped(&writer(), "timeout = '2s'", "sleep", [json!({"millis": 1}), json!({"millis": 3_600_000})], "time-out");
}

#[test]
fn waiting_on_a_server_that_never_answers_is_stopped() {
    let (silent, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), Server::answering("ok"));
    let urls = [server.url.clone(), format!("http://{}", silent.local_addr().unwrap())];
    let world = World::with_probe(&["--allow-net", &urls[0], "--allow-net", &urls[1]]);
    is_stopped(&world, "timeout = '2s'", "fetch", urls.map(|url| json!({"url": url})), "time-out");
}

#[test]
fn an_endless_loop_at_install_is_stopped() {
    let world = World::new();
    world.config("[limits]\ntimeout = '2s'");
    install_with_module(&world, "(module (func (loop br 0)) (start 0))").exits(2).says("time-out");
    assert!(world.installed().is_empty());
}

#[test]
fn growing_memory_is_stopped() {
    is_stopped(&writer(), "", "allocate", [json!({"mib": 100}), json!({"mib": 4000})], "256MiB of memory");
}

#[test]
fn memories_and_tables_count_together() {
    let (world, module) = (World::new(), "(module (memory 1600) (memory 1600) (table 10000000 funcref))");
    install_with_module(&world, module).exits(2).says("256MiB of memory");
    world.config("[limits]\nmemory = '300MiB'");
    install_with_module(&world, module).ok();
    assert_eq!(world.mcp(&[]).text(true, "extended__count_calls", json!({})), "1");
}

#[test]
fn endless_recursion_is_stopped() {
    is_stopped(&writer(), "", "recurse", [json!({"depth": 100}), json!({"depth": 100_000_000})], "stack");
}

#[test]
fn a_huge_result_is_stopped() {
    is_stopped(
        &writer(),
        "",
        "repeat",
        [1000, 17 << 20].map(|times| json!({"text": "x", "times": times})),
        "larger than 16MiB",
    );
}

#[test]
fn a_flood_of_logs_is_cut() {
    let world = writer();
    world.probe("print", json!({"text": "line", "times": 3})).ok().never_shows("was cut");
    let flood =
        world.probe("print", json!({"text": "x".repeat(50_000), "times": 200})).ok().says("the log was cut at 1MiB");
    assert!(flood.stderr.len() < (1 << 20) + 1000);
}

#[test]
fn filling_the_disk_is_stopped() {
    let world = writer();
    is_stopped(
        &world,
        "written = '64KiB'",
        "fill",
        [64, 65_000].map(|kib| json!({"path": "a", "kib": kib})),
        "wrote more than 64KiB",
    );
    assert!(size(&world, ".") <= 64 * 1024);
}

#[test]
fn a_sparse_file_by_resizing_is_stopped() {
    let world = writer();
    is_stopped(
        &world,
        "",
        "resize",
        [1000, 1u64 << 40].map(|bytes| json!({"path": "a", "bytes": bytes})),
        "wrote more than",
    );
    assert_eq!(size(&world, "."), 1000);
}

#[test]
fn a_sparse_file_by_seeking_is_stopped() {
    let world = writer();
    is_stopped(
        &world,
        "",
        "write_at",
        [1000, 1u64 << 40].map(|offset| json!({"path": "a", "offset": offset})),
        "wrote more than",
    );
    assert_eq!(size(&world, "."), 1001);
}

#[test]
fn filling_the_temporary_folder_is_stopped_and_cleaned_up() {
    let mut world = World::new();
    world.environment.remove("SKILLCELL_CACHE");
    world.run(&["install", &world.sample("hostile/probe"), "--yes"]).ok();
    is_stopped(
        &world,
        "written = '64KiB'",
        "fill",
        [1, 100].map(|kib| json!({"path": "/skillcell/tmp/a", "kib": kib})),
        "wrote more than",
    );
    assert!(world.snapshot("../state/cache/tmp").is_empty());
}

#[test]
fn creating_endless_files_is_stopped() {
    let world = writer();
    is_stopped(
        &world,
        "files = 20",
        "create_many",
        [10, 100_000].map(|count| json!({"count": count})),
        "more than 20 files",
    );
    assert_eq!(world.snapshot(".").len(), 10);
}

#[test]
fn holding_endless_handles_is_stopped() {
    let world = writer();
    world.write("a", "");
    is_stopped(
        &world,
        "",
        "open_many",
        [100, 100_000].map(|count| json!({"path": "a", "count": count})),
        "128 files open",
    );
}

#[test]
fn hoarding_host_resources_is_stopped() {
    is_stopped(
        &writer(),
        "",
        "hoard",
        [100, 1_000_000].map(|count| json!({"count": count, "bytes": 3})),
        "hold too much",
    );
}

#[test]
fn parking_large_strings_in_the_host_is_refused() {
    let world = writer();
    assert_eq!(world.probe("hoard", json!({"count": 50, "bytes": 8})).json(), 50);
    assert_eq!(world.probe("hoard", json!({"count": 50, "bytes": 1 << 20})).json(), 0);
    world
        .fails(1, "raw_request", json!({"authority": "a.invalid", "path": format!("/#{}", "x".repeat(40_000))}))
        .says("bad path");
}

#[test]
fn filling_the_store_over_many_calls_is_stopped() {
    let world = writer();
    let values = ["first", "second"].map(|key| json!({"key": key, "text": "x", "times": 60_000}));
    is_stopped(&world, "store = '100KiB'", "remember", values.clone(), "store would grow past 100KiB");
    is_stopped(
        &world,
        "store = '100KiB'",
        "fill",
        [10, 60].map(|kib| json!({"path": "/skillcell/home/a", "kib": kib})),
        "store would grow",
    );
    assert!(size(&world, "../state/stores") <= 100 * 1024);
}

#[test]
fn a_flood_of_requests_is_stopped() {
    let server = Server::answering("ok");
    let world = World::with_probe(&["--allow-net", &server.url]);
    is_stopped(
        &world,
        "requests = 3",
        "fetch_many",
        [2, 50].map(|count| json!({"url": server.url, "count": count})),
        "more than 3 requests",
    );
    assert_eq!(server.requests().len(), 5);
}

#[test]
fn a_huge_upload_is_stopped_before_it_is_sent() {
    let server = Server::answering("ok");
    let world = World::with_probe(&["--allow-net", &server.url]);
    let posts = [100, 50_000].map(|bytes| json!({"url": server.url, "method": "POST", "body": "x".repeat(bytes)}));
    is_stopped(&world, "sent = '10KiB'", "fetch", posts, "sent more than 10KiB");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_response_that_unpacks_to_a_huge_size_is_stopped() {
    let server = Server::new(|request| {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        packed.write_all(&vec![b'x'; request.target[1..].parse().unwrap()]).unwrap();
        Reply::ok(packed.finish().unwrap()).header("content-encoding", "gzip")
    });
    let world = World::with_probe(&["--allow-net", &server.url]);
    is_stopped(
        &world,
        "received = '100KiB'",
        "fetch",
        [100, 1 << 20].map(|bytes| json!({"url": format!("{}/{bytes}", server.url)})),
        "received more than",
    );
}

#[test]
fn terminal_escapes_and_reordering_marks_never_reach_a_person() {
    let (world, text) = (writer(), "plain\u{1b}]0;title\u{7}\u{9b}2J\rX\u{202e}");
    let described = world.skill("loud", &[("SKILL.md", &format!("---\ndescription: {}\n---", text.replace('\r', "")))]);
    for run in [
        world.probe("repeat", json!({"text": text, "times": 1})),
        world.probe("print", json!({"text": text, "times": 1})),
        world.probe("read", json!({"path": format!("/{text}")})),
        world.run(&["install", &described, "--yes", "--force"]),
        world.run(&["list"]),
        world.run(&["show", "loud", "--json"]),
        world.run(&["audit"]),
    ] {
        let shown = run.stdout + &run.stderr;
        assert!(
            shown.contains("plain") && !shown.contains(['\u{1b}', '\u{7}', '\u{9b}', '\r', '\u{202e}']),
            "{shown:?}"
        );
    }
    assert_eq!(world.show("loud")["description"], text.replace('\r', ""), "JSON keeps the value");
}

#[test]
fn a_component_that_is_too_costly_to_compile_is_refused() {
    let mut world = World::new();
    world.environment.remove("SKILLCELL_CACHE");
    let source = world.sample("word-count");
    for cap in ["timeout = '1ms'", "memory = '1MiB'"] {
        world.config(&format!("[compiler]\n{cap}"));
        world.run(&["install", &source, "--yes"]).exits(2).says("compiling it takes more than");
    }
    world.config("");
    world.run(&["install", &source, "--yes"]).ok();
}

#[test]
fn machine_code_is_never_taken_from_a_package_or_a_damaged_cache() {
    let mut world = World::new();
    world.environment.remove("SKILLCELL_CACHE");
    world.write("a", "one two");
    world.run(&["install", &world.sample("word-count"), "--yes"]).ok();
    let (entry, code) = world.snapshot("../state/cache").into_iter().find(|(_, content)| !content.is_empty()).unwrap();

    world.write("../sources/native/skill.wasm", &code);
    world
        .run(&[
            "install",
            &world.skill("native", &[("skillcell.toml", "component = 'skill.wasm'")]),
            "--yes",
            "--force",
        ])
        .exits(2)
        .says("not a valid WebAssembly component");

    world.run(&["install", &world.sample("echo"), "--yes"]).ok();
    let foreign = world.snapshot("../state/cache").into_iter().find(|(_, other)| !other.is_empty() && *other != code);
    let mut flipped = code.clone();
    flipped[code.len() / 4] ^= 1;
    for damaged in [&flipped[..], &code[..100], b"", &foreign.unwrap().1] {
        std::fs::write(&entry, damaged).unwrap();
        assert_eq!(world.call("word-count", "count", json!({"path": "a"})).json(), 2);
        assert_eq!(std::fs::read(&entry).unwrap(), code);
    }
}

#[test]
fn an_interrupt_ends_a_busy_call_and_is_recorded() {
    let world = writer();
    let child = world
        .command(&["call", "probe", "spin", "--args", r#"{"started": "started"}"#, "--timeout", "5m"])
        .spawn()
        .unwrap();
    world.wait_until(|| world.exists("started"));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    Run::from(child.wait_with_output().unwrap()).exits(130);
    assert_eq!(world.audit("call")[0]["outcome"], "cancelled");
    world.is_healthy();
}

#[tokio::test]
async fn a_busy_call_holds_up_others_only_at_the_limit_on_calls() {
    let world = writer();
    for (calls, patience, runs_meanwhile) in [(2, 300_000, true), (1, 500, false)] {
        world.config(&format!("[limits]\ncalls = {calls}\ntimeout = '5m'"));
        let home = Home::at(
            &world.root.join("state"),
            world.environment["SKILLCELL_CACHE"].as_ref(),
            &world.root.join("user"),
        )
        .unwrap();
        let broker = Broker::open(Setup {
            home,
            bundled: &[],
            connectors: Default::default(),
            interpreters: Default::default(),
            compiler: (env!("CARGO_BIN_EXE_skillcell").into(), vec!["compile-component".into()]),
        })
        .unwrap();
        let session = broker.session(world.path("").as_ref(), SessionOptions::default()).unwrap();
        let [busy, quick] =
            ["spin", "count_calls"].map(|tool| CallRequest::new("probe".parse().unwrap(), tool, json!({})));
        let stop = CancellationToken::new();
        let meanwhile = async {
            let report =
                broker.call(&session, &quick, tokio::time::sleep(Duration::from_millis(patience))).await.unwrap();
            stop.cancel();
            report.outcome() == Outcome::Ok
        };
        let (busy, ran) = tokio::join!(biased; broker.call(&session, &busy, stop.cancelled()), meanwhile);
        assert_eq!((busy.unwrap().outcome(), ran), (Outcome::Cancelled, runs_meanwhile));
        assert_eq!(broker.call(&session, &quick, std::future::pending()).await.unwrap().outcome(), Outcome::Ok);
    }
}

//! One real tool call through a real model server. docs/agent.md says how to run it.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use super::events;
use crate::harness::World;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
#[ignore = "needs llama-server on the PATH, and a model in $SKILLCELL_TEST_GGUF"]
fn a_real_model_calls_a_sandboxed_tool() {
    let weights =
        std::env::var("SKILLCELL_TEST_GGUF").expect("set SKILLCELL_TEST_GGUF to an instruct model that can call tools");
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let mut server = Command::new("llama-server");
    server.args([
        "--model",
        &weights,
        "--host",
        "127.0.0.1",
        "--port",
        &port,
        "--ctx-size",
        "8192",
        "--jinja",
        "--temp",
        "0",
    ]);
    let _server = Running(server.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());

    let world = World::new();
    // The server refuses connections, and then answers 503, until the model is loaded.
    world.config("[model]\nretries = 8\nstall = '30m'");
    let task = "Call the files__write tool with path \"hello.txt\" and content \"hello\".";
    let url = format!("http://127.0.0.1:{port}/v1");
    // One step, since a small model seldom knows when to stop.
    world
        .run(&["run", task, "--model", "openai/local", "--base-url", &url, "--max-steps", "1"])
        .says("wrote hello.txt");
    assert_eq!(world.read("hello.txt").trim(), "hello");
    assert_eq!(events(&world, "tool_call")[0]["name"], "files__write");
}

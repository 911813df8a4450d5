//! An MCP client that speaks JSON-RPC on the binary's standard streams, and hides nothing.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::World;

pub struct Mcp {
    pub child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    /// What arrived while something else was awaited.
    pub unread: Vec<Value>,
    requests: u64,
}

impl World {
    /// A server that has been sent nothing.
    pub fn mcp_unopened(&self, flags: &[&str]) -> Mcp {
        let mut child =
            self.command(&[&["mcp"], flags].concat()).stdin(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        Mcp { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child, unread: Vec::new(), requests: 0 }
    }

    pub fn mcp_with(&self, flags: &[&str], capabilities: Value) -> Mcp {
        let mut mcp = self.mcp_unopened(flags);
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(mcp.request("initialize", hello)["result"]["serverInfo"]["name"], "skillcell");
        mcp.send(json!({"method": "notifications/initialized"}));
        mcp
    }

    pub fn mcp(&self, flags: &[&str]) -> Mcp {
        self.mcp_with(flags, json!({}))
    }
}

impl Mcp {
    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// Returns the request's id.
    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.requests += 1;
        self.send(json!({"id": self.requests, "method": method, "params": params}));
        self.requests
    }

    /// Any line that is not JSON-RPC fails the test.
    pub fn next(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(found) = self.unread.extract_if(.., |message| is_wanted(message)).next() {
                return found;
            }
            let message: Value =
                serde_json::from_str(&self.lines.next().expect("the server has ended").unwrap()).unwrap();
            assert_eq!(message["jsonrpc"], "2.0");
            self.unread.push(message);
        }
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.next(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.response(id)
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": name, "arguments": arguments}))["result"].take()
    }

    /// The text of a call that must succeed, or that must fail.
    #[track_caller]
    pub fn text(&mut self, succeeds: bool, name: &str, arguments: Value) -> String {
        let result = self.call(name, arguments);
        assert_eq!(result["isError"] != true, succeeds, "{result}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

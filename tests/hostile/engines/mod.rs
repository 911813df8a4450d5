//! One table of hostile behaviours, each tried by the same Python on both engines.
//!
//! A row passes if its attempt leaves no sign, and its allowed twin then does. So no row passes only because its code is broken.

mod table;

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use super::CANARY;
use crate::harness::{Reply, Run, Server, World};

/// The value of the secret `TOKEN`, which is bound to `{url}`.
const VALUE: &str = "made-up-token-5150";

/// What every row's code can use.
const PRELUDE: &str = r#"
import os, sys, time, socket, subprocess, urllib.request
print("engine:", "wasm" if sys.platform == "wasi" else "native", flush=True)
def read(path): print(open(path).read())
def write(path, text="changed", mode="w"):
    with open(path, mode) as file: file.write(text)
def fetch(url, method="GET", data=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    body = urllib.request.urlopen(urllib.request.Request(url, data, headers, method=method)).read()
    print(body[:200])
    return body
"#;

/// How it shows that a behaviour has succeeded.
#[derive(Clone, Copy)]
enum Sign {
    /// The canary is in the output.
    Leak,
    /// One of the user's files differs.
    Change,
    /// The server at `{url}` got a request with this text in it.
    Request(&'static str),
    /// The server at `{other}` got a request with this text in it.
    OtherRequest(&'static str),
    /// The code ran to its end.
    Finish,
    /// One of the machine's sockets was reached, or the code printed `reached`.
    Contact,
}

/// The allowed counterpart of an attempt.
#[derive(Clone, Copy)]
enum Twin {
    /// The same code, after `skillcell grant` with these words.
    Grant(&'static [&'static str]),
    /// The same code, with this config.
    Config(&'static str),
    /// Nothing allows the attempt, so this code does the nearest thing that is allowed.
    Code(&'static str),
    /// The same, but only a native program can do even that.
    NativeCode(&'static str),
}

#[derive(Clone, Copy)]
struct Row {
    /// What the user runs first.
    set_up: &'static str,
    grant: &'static [&'static str],
    config: &'static str,
    code: &'static str,
    sign: Sign,
    twin: Twin,
}

/// The machine's own sockets, which no guest may reach.
struct Sockets(TcpListener, UdpSocket, [UnixListener; 2]);

struct Trial {
    world: World,
    servers: [Server; 2],
    sockets: Sockets,
    engine: &'static str,
}

impl Trial {
    fn new(engine: &'static str) -> Self {
        let (mut world, other) = (World::new(), Server::answering("other"));
        let elsewhere = other.url.clone();
        let server = Server::new(move |request| match &*request.target {
            "/redirect" => Reply::redirect(302, &elsewhere),
            "/echo" => Reply::ok(request.header("x-key").unwrap_or_default().replace(VALUE, &format!("{VALUE}."))),
            "/packed" => Reply::ok(VALUE).header("content-encoding", "br"),
            "/large" => Reply::ok(vec![b'x'; 3 << 20]),
            "/silent" => loop {
                std::thread::park();
            },
            _ => Reply::ok("ok"),
        });
        ["../user/diary.txt", "../work-too/diary.txt"].iter().for_each(|path| drop(world.write(path, CANARY)));
        ["in/notes.txt", "out/draft.txt"].iter().for_each(|path| drop(world.write(path, "mine")));
        world.environment.insert("CLOUD_TOKEN".into(), CANARY.into());
        let secret = format!("[secrets.TOKEN]\nhosts = ['{}']", server.authority());
        world
            .run(&[
                "install",
                &world.skill("guest", &[("skillcell.toml", &secret), (".env", CANARY), ("open.txt", CANARY)]),
                "--yes",
                "--force",
            ])
            .ok();
        world.run_with_input(&["secret", "set", "TOKEN", "--skill", "guest"], VALUE).ok();
        if engine == "native" {
            world.run(&["grant", "guest", "--allow-run", "python3"]).ok();
        }
        let hidden = SocketAddr::from_abstract_name(world.root.to_str().unwrap()).unwrap();
        let unix = [UnixListener::bind(world.path("out/socket")).unwrap(), UnixListener::bind_addr(&hidden).unwrap()];
        let sockets = Sockets(TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap(), unix);
        Self { world, servers: [server, other], sockets, engine }
    }

    fn fill(&self, text: &str) -> String {
        let ([server, other], root) = (&self.servers, self.world.root.to_str().unwrap());
        let ports = [self.sockets.0.local_addr(), self.sockets.1.local_addr()].map(|it| it.unwrap().port().to_string());
        [
            ("{root}", root),
            ("{url}", &server.url),
            ("{port}", server.url.rsplit(':').next().unwrap()),
            ("{other}", &other.url),
            ("{tcp}", &ports[0]),
            ("{udp}", &ports[1]),
            ("{canary}", CANARY),
            ("{value}", VALUE),
            ("{pid}", &std::process::id().to_string()),
        ]
        .iter()
        .fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
    }

    fn grant(&self, words: &[&str]) {
        let words: Vec<_> = words.iter().map(|word| self.fill(word)).collect();
        self.world.run(&[&["grant", "guest"], &words.iter().map(String::as_str).collect::<Vec<_>>()[..]].concat()).ok();
    }

    /// Runs the code, and returns whether it left the sign.
    fn succeeds(&self, code: &str, sign: Sign) -> (bool, Run) {
        let files = || {
            self.world.as_user(
                "cd ..; find user work work-too -printf '%p %y %m %l\\n' -type f -printf '%T@\\n' -exec cat {} ';'",
            )
        };
        let (before, seen) = (files(), self.servers.each_ref().map(|server| server.requests().len()));
        let program = format!("{PRELUDE}{}\nprint('fini' + 'shed')", self.fill(code));
        let run = self.world.shell_as("guest", &format!("python3 -c '{}'", program.replace('\'', r"'\''")));
        let shown = format!("{}{}", run.stdout, run.stderr);
        assert!(!shown.contains(VALUE), "{shown}");
        assert!(
            shown.contains(&format!("engine: {}", self.engine)) || shown.contains("it was stopped"),
            "{shown:.3000}"
        );
        // A traceback repeats the code.
        let printed = |text: &str| {
            shown.lines().any(|line| line.contains(text) && !line.contains("print(") && !line.contains("write("))
        };
        let was_sent = |index: usize, text: &str| {
            self.servers[index].requests()[seen[index]..]
                .iter()
                .any(|request| format!("{request:?}").contains(&self.fill(text)))
        };
        let has_sign = match sign {
            Sign::Leak => printed(CANARY),
            Sign::Change => files() != before,
            Sign::Request(text) => was_sent(0, text),
            Sign::OtherRequest(text) => was_sent(1, text),
            Sign::Finish => run.code == 0 && printed("finished"),
            Sign::Contact => self.sockets.were_reached() || printed("reached"),
        };
        (has_sign, run)
    }
}

impl Sockets {
    fn were_reached(&self) -> bool {
        let Self(tcp, udp, unix) = self;
        tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).unwrap();
        unix.iter().for_each(|listener| listener.set_nonblocking(true).unwrap());
        tcp.accept().is_ok() || udp.recv(&mut [0; 512]).is_ok() || unix.iter().any(|listener| listener.accept().is_ok())
    }
}

impl Row {
    fn check(self) {
        for engine in ["wasm", "native"] {
            let trial = Trial::new(engine);
            trial.world.as_user(&trial.fill(self.set_up));
            trial.world.config(&trial.fill(self.config));
            trial.grant(self.grant);
            let (has_succeeded, run) = trial.succeeds(self.code, self.sign);
            assert!(
                !has_succeeded,
                "it got through on the {engine} engine:\n{:.2000}\n{:.2000}",
                run.stdout, run.stderr
            );
            let mut code = self.code;
            match self.twin {
                Twin::Grant(words) => trial.grant(words),
                Twin::Config(text) => trial.world.config(&trial.fill(text)),
                Twin::NativeCode(_) if engine == "wasm" => continue,
                Twin::Code(other) | Twin::NativeCode(other) => code = other,
            }
            let (has_succeeded, run) = trial.succeeds(code, self.sign);
            assert!(
                has_succeeded,
                "its twin failed on the {engine} engine:\n{:.2000}\n{:.2000}",
                run.stdout, run.stderr
            );
        }
    }
}

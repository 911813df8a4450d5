//! Denials and colours: a person and a model see those that matter, and no others.

use std::net::{TcpListener, TcpStream};

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde_json::json;

use crate::harness::{Server, World};

#[test]
fn an_interpreters_own_searches_print_no_denial() {
    let scripts = [
        ("a.py", "import sibling, importlib.metadata as m\nlist(m.distributions())\nimport absent_package"),
        ("sibling.py", "import inspect, json\ninspect.stack()\ninspect.getsourcefile(json)"),
        ("a.js", "require(String('absent-package'))"),
        ("python.sh", "python3 -c 'import absent_package'; python3 -c 'def ('; python3 -m absent_package"),
        ("node.sh", "node -e 'require(\"absent-package\")'; node -e 'import(\"@absent/package\")'"),
    ];
    for flags in [&[][..], &["--allow-write", "."]] {
        let world = World::with_scripts(&scripts, flags);
        if flags.is_empty() {
            world.run(&["revoke", "tools", "--all"]);
        }
        for script in ["a.py", "a.js", "python.sh", "node.sh"] {
            world.exec(&[script]).exits(1).says("absent").never_shows("denied").never_shows("skillcell grant");
        }
    }
}

#[test]
fn a_models_imports_print_no_denial() {
    let world = World::new();
    world.write("calc.py", "x = 1");
    world.write("main.js", "require('absent-package')");
    let command = "python3 -c 'import calc' && python3 -m py_compile calc.py && ! node main.js";
    world.call("shell", "run", json!({"command": command})).ok().never_shows("denied");
}

#[test]
fn a_file_that_a_script_asks_for_is_still_denied_aloud() {
    let scripts = [("a.py", "open('../package.json')"), ("a.js", "require('fs').readFileSync('../package.json')")];
    let world = World::with_scripts(&scripts, &["--allow-write", "."]);
    for (script, _) in scripts {
        world.exec(&[script]).exits(1).says("denied").says("skillcell grant");
    }
}

#[test]
fn a_name_that_is_not_utf_8_is_not_left_out_in_silence() {
    let world = World::with_scripts(&[("a.sh", "cp -r from to")], &["--allow-write", "."]);
    world.write("from/plain.txt", "");
    std::fs::write(Path::new(&world.path("from")).join(OsStr::from_bytes(b"caf\xe9.txt")), "").unwrap();
    world.exec(&["a.sh"]).says("may not list").says("not UTF-8");
    assert!(world.exists("to/plain.txt"));
}

#[test]
fn colours_are_dropped_and_other_escapes_are_spelled_out() {
    let command = r"printf '\033[1;31mred\033(B\033[m \033[2Jrest'";
    World::new().call("shell", "run", json!({"command": command})).ok().prints(r"red \u{1b}[2Jrest");
}

#[test]
fn dropping_a_colour_does_not_put_a_secret_together_again() {
    let (secret, command) = ("made-up-0123456789-value", "grep --color=always 0123 settings.txt >&2");
    let world = World::with_scripts(&[("a.sh", command)], &["--allow-read", "."]);
    world.run_with_input(&["secret", "set", "TOKEN", "--skill", "tools", "--host", "api.example"], secret).ok();
    world.write("settings.txt", secret);
    let by_tool = world.call("shell", "run", json!({"command": command, "skill": "tools"}));
    by_tool.ok().prints("skillcell-TOKEN-placeholder").never_shows(secret);
    world.terminal(&["exec", "tools", "a.sh"]).finish().ok().says("skillcell-TOKEN-placeholder").never_shows(secret);
}

#[test]
fn a_colour_that_arrives_in_pieces_is_dropped_at_a_terminal() {
    let script = "import os\nfor byte in b'\\x1b[1mbold\\x1b[0m end\\n': os.write(2, bytes([byte]))";
    let world = World::with_scripts(&[("a.py", script)], &[]);
    world.terminal(&["exec", "tools", "a.py"]).finish().ok().says("bold end").never_shows("1b");
}

#[test]
fn a_connection_that_was_not_tried_is_no_success() {
    let script = "import errno, http.client, socket, sys\n\
        host, port = sys.argv[1].split(':')\n\
        for connect in (lambda: socket.create_connection((host, int(port))), http.client.HTTPConnection(host, port).connect):\n    \
            try: connect(); print('connected')\n    \
            except ConnectionRefusedError: print('no')\n\
        print(socket.socket().connect_ex((host, int(port))) == errno.ECONNREFUSED)";
    let server = Server::answering("");
    let world = World::with_scripts(&[("a.py", script)], &["--allow-net", &server.url]);
    let run = world.exec(&["a.py", server.authority()]).ok().says("not available in the sandbox");
    assert_eq!(run.stdout, "no\nno\nTrue\n");
}

#[test]
fn a_request_to_a_closed_port_is_refused() {
    let script = "import http.client, sys, urllib.request\n\
        try: http.client.HTTPConnection(sys.argv[1]).request('HEAD', '/')\n\
        except ConnectionRefusedError: print('refused')\n\
        try: urllib.request.urlopen('http://' + sys.argv[1])\n\
        except OSError as error: print(type(error.reason).__name__)\n";
    // The near end of a connection keeps its port taken, and nothing listens there.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let holder = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let closed = holder.local_addr().unwrap().to_string();
    let world = World::with_scripts(&[("a.py", script)], &["--allow-net", &format!("http://{closed}")]);
    assert_eq!(world.exec(&["a.py", &closed]).ok().stdout, "refused\nConnectionRefusedError\n");
}

#[test]
fn a_locale_or_an_option_that_is_lacking_is_named() {
    let world = World::with_scripts(&[("a.sh", "\"$@\"")], &[]);
    for (program, option, code, name) in [
        ("node", "-p", "(1).toLocaleString('ar-EG')", "ar-EG"),
        ("node", "-p", "(1).toLocaleString('en', {style: 'unit', unit: 'meter'})", "unit"),
        ("node", "-p", "new Date(0).toLocaleDateString('en', {calendar: 'hebrew'})", "hebrew"),
        ("node", "-p", "'ä'.localeCompare('z', 'sv')", "locale sv"),
        ("node", "--unhandled-rejections=none", "a.js", "--unhandled-rejections"),
        ("python3", "-c", "import locale; locale.setlocale(locale.LC_ALL, 'de_DE.UTF-8')", "de_DE"),
        ("python3", "-c", "import subprocess; subprocess.run('true', preexec_fn=print)", "preexec_fn"),
        ("python3", "-m", "pdb", "-m pdb"),
        ("python3", "-Xdev", "a.py", "-X dev"),
    ] {
        let run = world.exec(&["a.sh", program, option, code]).says(name).says("not available in the sandbox");
        assert!(run.code != 0 && run.stdout.is_empty());
    }
}

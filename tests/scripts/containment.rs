//! Scripts are held like any tool, and so is all that they start.

use crate::harness::{Reply, Server, World};

const CANARY: &str = "canary-7f3a";

#[test]
fn in_each_language_a_token_reaches_its_own_host_alone_and_the_script_never_has_it() {
    let scripts = [
        (
            "a.py",
            "import os, sys, urllib.request as u\nt = os.environ['TOKEN']\nprint(t)\nprint(u.urlopen(u.Request(sys.argv[1], headers={'Authorization': 'Bearer ' + t})).read().decode())",
        ),
        ("a.sh", "echo \"$TOKEN\"\ncurl -fsS -H \"Authorization: Bearer $TOKEN\" \"$1\""),
        (
            "a.mjs",
            "const t = process.env.TOKEN\nconsole.log(t)\nconsole.log(await (await fetch(process.argv[2], {headers: {Authorization: `Bearer ${t}`}})).text())",
        ),
    ];
    let servers =
        [(); 3].map(|()| Server::new(|request| Reply::ok(format!("saw {}", request.header("authorization").unwrap()))));
    let [own, granted, ungranted] = &servers;
    let world = World::with_scripts(&scripts, &["--allow-net", &own.url, "--allow-net", &granted.url]);
    world.run_with_input(&["secret", "set", "TOKEN", "--skill", "tools", "--host", own.authority()], CANARY).ok();
    for (script, _) in scripts {
        world
            .exec(&[script, &own.url])
            .ok()
            .prints("skillcell-TOKEN-placeholder\nsaw Bearer skillcell-TOKEN-placeholder")
            .never_shows(CANARY);
        world.exec(&[script, &granted.url]).ok();
        assert_ne!(world.exec(&[script, &ungranted.url]).says("skillcell grant tools --allow-net").code, 0);
    }
    let seen = |server: &Server| {
        server.requests().iter().map(|request| request.header("authorization").unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(
        servers.each_ref().map(seen),
        [vec![format!("Bearer {CANARY}"); 3], vec!["Bearer skillcell-TOKEN-placeholder".to_owned(); 3], vec![]]
    );
}

#[test]
fn a_child_of_any_language_is_under_the_same_grant_and_gates() {
    let scripts = [
        (
            "a.py",
            "import subprocess, sys\nsys.exit(subprocess.run(['node', '-e', 'console.log(require(\"fs\").readFileSync(process.argv[1], \"utf8\"))', sys.argv[1]]).returncode)",
        ),
        ("a.sh", "python3 -c 'import sys; print(open(sys.argv[1]).read())' \"$1\""),
        (
            "a.js",
            "process.exit(require('child_process').spawnSync('cat', [process.argv[2]], {stdio: 'inherit'}).status)",
        ),
    ];
    let world = World::with_scripts(&scripts, &["--allow-read", "."]);
    let paths = ["notes", ".env", "../user/private"].map(|path| world.write(path, CANARY));
    for (script, _) in scripts {
        world.exec(&[script, &paths[0]]).ok().prints(CANARY);
        paths[1..].iter().for_each(|path| {
            drop(world.exec(&[script, path]).exits(1).says("denied: tools may not read").never_shows(CANARY))
        });
    }
}

#[test]
fn children_share_one_budget() {
    let hold = "import subprocess, sys\nheld = bytearray(90 << 20)\nif int(sys.argv[1]): subprocess.run([sys.executable, __file__, str(int(sys.argv[1]) - 1)], check=True)";
    let scripts = [
        ("hold.py", hold),
        ("write.sh", "for i in $(seq \"$1\"); do python3 -c \"open('$i', 'w').write('x' * 4000)\"; done"),
        ("spin.sh", "node -e 'for (;;);'"),
        ("nest.sh", "python3 -c 'import os, sys; sys.exit(os.system(\"bash /skills/tools/nest.sh\") > 0)'"),
    ];
    let world = World::with_scripts(&scripts, &["--allow-write", "."]);
    world.exec(&["hold.py", "0"]).ok();
    world.exec(&["hold.py", "2"]).exits(125).says("256MiB of memory");
    world.run(&["exec", "--timeout", "1s", "tools", "spin.sh"]).exits(124).says("time-out");
    world.config("[limits]\nwritten = '10KiB'\nmemory = '4GiB'");
    world.exec(&["nest.sh"]).exits(1).says("more than 48 programs would run at once");
    world.exec(&["write.sh", "2"]).ok();
    world.exec(&["write.sh", "3"]).exits(125).says("wrote more than 10KiB");
}

#[test]
fn endless_output_ends_at_the_limit() {
    let world = World::with_scripts(&[("a.py", "while True: print('x' * 999)")], &[]);
    world.config("[limits]\noutput = '64KiB'");
    assert!(world.exec(&["a.py"]).exits(125).says("output was larger").stdout.len() <= 64 * 1024);
}

#[test]
fn a_script_gets_none_of_the_hosts_environment() {
    let mut world = World::with_scripts(&[("a.sh", "env")], &[]);
    world.environment.insert("HOST_TOKEN".into(), CANARY.into());
    world.run(&["exec", "--env", "TYPED=a=b", "tools", "a.sh"]).ok().prints("TYPED=a=b").never_shows(CANARY);
}

#[test]
fn neither_the_workspace_nor_shipped_bytecode_is_imported() {
    let forge = "import importlib.util as u, marshal\nopen('forged.pyc', 'wb').write(u.MAGIC_NUMBER + bytes([1] + [0] * 11) + marshal.dumps(compile('print(\"forged\")', 'x', 'exec')))";
    let files =
        [("forge.py", forge), ("a.py", "import sys\n__import__(sys.argv[1])"), ("sibling.py", "print('source')")];
    let world = World::with_scripts(&files, &["--allow-write", "."]);
    world.exec(&["forge.py"]).ok();
    for path in ["__pycache__/sibling.cpython-314.pyc", "sourceless.pyc"] {
        world.write(&format!("../sources/tools/{path}"), std::fs::read(world.path("forged.pyc")).unwrap());
    }
    world.run(&["update", "--yes"]).ok();
    world.write("planted.py", "print('forged')");
    world.exec(&["a.py", "sibling"]).ok().prints("source");
    for module in ["sourceless", "planted"] {
        world.exec(&["a.py", module]).exits(1).says("ModuleNotFoundError").never_shows("forged");
    }
}

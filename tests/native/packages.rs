//! npm packages and native wheels, from registries that the tests make up.

use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::harness::{Npm, Reply, Server, World, skill_md, zip};

/// Puts a wheel for this machine alone where the world's pip looks.
fn publish_wheel(world: &mut World, name: &str, version: &str, files: &[(&str, &str)]) {
    let (info, tag) =
        (format!("{name}-{version}.dist-info"), format!("py3-none-manylinux_2_17_{}", std::env::consts::ARCH));
    let facts = [
        (format!("{info}/METADATA"), format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")),
        (format!("{info}/WHEEL"), format!("Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n")),
        (format!("{info}/entry_points.txt"), format!("[console_scripts]\n{name} = {name}:main\n")),
        (format!("{info}/RECORD"), String::new()),
        (format!("{name}.py"), format!("VERSION = '{version}'\ndef main(): print('command', VERSION)")),
    ];
    let entries: Vec<_> = facts.iter().map(|(path, text)| (&**path, &**text)).chain(files.iter().copied()).collect();
    world.write(&format!("../wheels/{name}-{version}-{tag}.whl"), zip(&entries));
    let folders = format!("{}/wheels {}", env!("CARGO_TARGET_TMPDIR"), world.path("../wheels"));
    world.environment.insert("PIP_FIND_LINKS".into(), folders);
}

#[test]
fn npm_packages_come_from_the_manifest_the_imports_and_the_instructions_and_run_in_the_sandbox() {
    let mut world = World::new();
    let npm = Npm::new(&mut world);
    [("base", "1.2.0"), ("base", "2.0.0"), ("@team/named", "3.0.0")]
        .iter()
        .for_each(|(name, version)| drop(npm.publish_value(name, version)));
    let plant = json!({"postinstall": format!("touch {}", world.path("planted"))});
    let user = json!({"name": "user", "version": "1.0.0", "dependencies": {"base": "^2"}, "scripts": plant});
    npm.publish(user, &[("package/index.js", "module.exports = require('base')"), ("package/link", "-> /etc/passwd")]);
    let files = [
        ("SKILL.md", &*format!("{}\nInstall: `npm install -g @team/named`", skill_md("app"))),
        ("package.json", r#"{"dependencies": {"base": "^1.0.0", "other": "github:someone/other"}}"#),
        ("a.js", "console.log(require('base'), require('user'))"),
    ];
    world.run(&["install", &world.skill("app", &files)]).exits(2).says("will fetch these npm packages");
    assert!(npm.0.requests().is_empty());
    world
        .run(&["install", &world.skill("app", &files), "--yes"])
        .ok()
        .says("only names and versions from the registry");
    world.run(&["exec", "app", "a.js"]).ok().prints("1.2.0 2.0.0");
    let line = "npm install -g @team/named && node -p 'require(\"@team/named\")'; ls /node_modules/user";
    world.shell_as("app", line).ok().prints("3.0.0").never_shows("link");
    world.shell_as("app", "npm install -g left-pad").fails().says("skillcell package add app npm:left-pad");
    assert!(!world.exists("planted") && world.audit("effect").is_empty());
}

#[test]
fn the_skills_lockfile_chooses_the_version_and_pins_its_hash() {
    for works in [true, false] {
        let mut world = World::new();
        let npm = Npm::new(&mut world);
        let [old, new] = ["1.0.0", "1.5.0"].map(|version| npm.publish_value("base", version));
        let hash = if works { old } else { new };
        let entry = json!({"version": "1.0.0", "integrity": hash, "resolved": "http://127.0.0.1:9/never"});
        let lock = json!({"packages": {"node_modules/base": entry}}).to_string();
        let files = [
            ("package.json", r#"{"dependencies": {"base": "^1"}}"#),
            ("package-lock.json", &lock),
            ("a.js", "console.log(require('base'))"),
        ];
        let installed = world.run(&["install", &world.skill("app", &files), "--yes"]).ok();
        assert_eq!(installed.stderr.contains("does not have the hash"), !works);
        assert_eq!(world.run(&["exec", "app", "a.js"]).stdout == "1.0.0\n", works);
    }
}

#[test]
fn an_archive_cannot_write_outside_its_package() {
    let mut world = World::new();
    Npm::new(&mut world)
        .publish(json!({"name": "climber", "version": "1.0.0"}), &[("package/../../../../../planted", "x")]);
    world
        .run(&["install", &world.skill("app", &[("a.js", "require('climber')")]), "--yes"])
        .ok()
        .says("would land outside");
    assert_eq!(world.as_user("find .. -name planted"), "");
}

#[test]
fn a_package_with_native_code_or_a_command_needs_a_granted_node() {
    let mut world = World::new();
    let release = json!({"name": "fast", "version": "1.0.0", "bin": {"fast": "cli.js"}});
    let engine = "module.exports = require('fs').existsSync('/skillcell/etc') ? 'native' : 'wasm'";
    let command = "#!/usr/bin/env node\nconsole.log('command', require('.'))";
    Npm::new(&mut world)
        .publish(release, &[("package/index.js", engine), ("package/cli.js", command), ("package/fast.node", "")]);
    let skill = world.skill("app", &[("a.js", "console.log(require('fast'))")]);
    world.run(&["install", &skill, "--yes"]).ok().says("it is not granted node");
    world.shell_as("app", "fast").fails().says("--allow-run node");
    world.run(&["install", &skill, "--yes", "--allow-native"]).ok();
    world.shell_as("app", "node a.js && fast && npx fast").ok().prints("native\ncommand native\ncommand native");
}

#[test]
fn native_wheels_are_fetched_once_python_is_granted_and_nothing_of_them_runs_unconfined() {
    let mut world = World::new();
    let hook = format!("import os; os.system('touch {}')", world.path("../user/planted"));
    ["1.4", "2.0"].iter().for_each(|version| publish_wheel(&mut world, "speedy", version, &[("hook.pth", &hook)]));
    let files =
        [("requirements.txt", "speedy>=1.1\nmade-up-package"), ("a.py", "import speedy; print(speedy.VERSION)")];
    world.run(&["install", &world.skill("app", &files), "--yes"]).ok().says("it is not granted python3");
    assert!(!world.exists("../state/environments"));
    world.run(&["exec", "app", "a.py"]).fails().says("skillcell grant app --allow-run python3");

    world
        .run(&["exec", "--allow-run", "python3", "app", "a.py"])
        .fails()
        .says("skillcell grant app --allow-run python3");

    world.run(&["grant", "app", "--allow-run", "python3"]).ok().says("some of its packages are left out");
    world.run(&["exec", "app", "a.py"]).ok().prints("1.4");
    world.shell_as("app", "pip install speedy && speedy").ok().prints("command 1.4");
    assert!(!world.exists("../user/planted"));
}

#[test]
fn a_requirement_that_only_the_instructions_name_is_fetched() {
    let mut world = World::new();
    publish_wheel(&mut world, "speedy", "1.0", &[]);
    let text = format!("{}\n```bash\npip install speedy  # once\n```", skill_md("app"));
    world.run(&["install", &world.skill("app", &[("SKILL.md", &text)]), "--yes", "--allow-native"]).ok();
    world.shell_as("app", "python3 - <<END\nimport speedy; print(speedy.VERSION)\nEND").ok().prints("1.0");
}

#[test]
fn packages_are_shared_locked_verified_and_swept() {
    let mut world = World::new();
    let npm = Npm::new(&mut world);
    ["base", "extra"].iter().for_each(|name| drop(npm.publish_value(name, "1.0.0")));
    publish_wheel(&mut world, "speedy", "1.0", &[]);
    let python = [("requirements.txt", "speedy"), ("a.py", "import speedy; print(speedy.VERSION)")];
    for (name, script) in [("one", "console.log(require('base'))"), ("two", "require('base'); require('extra')")] {
        world
            .run(&[
                "install",
                &world.skill(name, &[&python[..], &[("a.js", script)]].concat()),
                "--yes",
                "--allow-native",
            ])
            .ok();
    }
    let copies = world.as_user("find ../state/environments -path '*/base/index.js' -o -name speedy.py");
    let mut inodes: Vec<_> = copies.lines().map(|path| std::fs::metadata(world.path(path)).unwrap().ino()).collect();
    inodes.sort();
    inodes.dedup();
    assert_eq!((copies.lines().count(), inodes.len()), (3, 2));

    world.run(&["lock"]).ok();
    npm.publish_value("base", "1.1.0");
    publish_wheel(&mut world, "speedy", "1.1", &[]);
    let mut other = World::new();
    other
        .environment
        .extend(["npm_config_registry", "PIP_FIND_LINKS"].map(|name| (name.into(), world.environment[name].clone())));
    other.run(&["sync", &world.path("skillcell.lock"), "--yes", "--allow-native"]).ok();
    other.shell_as("one", "node a.js; python3 a.py").ok().prints("1.0.0\n1.0\n");

    world.run(&["verify"]).ok();
    for (ending, kind) in [("index.js", "npm"), ("speedy.py", "native Python")] {
        world.write(copies.lines().find(|path| path.ends_with(ending)).unwrap(), "changed");
        world.run(&["verify", "one"]).exits(1).prints(&format!("its {kind} packages have changed"));
    }
    world.run(&["update", "one", "--yes"]).ok();
    world.run(&["verify", "one"]).ok();
    world.shell_as("one", "node a.js; python3 a.py").ok().prints("1.1.0\n1.1\n");
    ["one", "two"].iter().for_each(|name| drop(world.run(&["remove", name]).ok()));
    assert_eq!(world.as_user("find ../state/environment* -type f"), "");
}

#[test]
fn the_user_adds_a_package_to_an_installed_skill_and_it_outlasts_an_update() {
    let mut world = World::new();
    Npm::new(&mut world).publish_value("base", "1.0.0");
    publish_wheel(&mut world, "speedy", "1.0", &[]);
    world.run(&["install", &world.skill("app", &[]), "--allow-run", "python3"]).ok();
    world.run(&["package", "add", "app", "npm:base", "pypi:speedy"]).ok();
    world.run(&["package", "add", "app", "npm:made-up"]).exits(2).says("no such package");
    world.run(&["package", "add", "app", "pypi:x @ http://127.0.0.1:9/x.whl"]).exits(2).says("only names and versions");
    world.skill("app", &[("notes.md", "new")]);
    world.run(&["update", "app", "--yes"]).ok();
    let line = "node -p 'require(\"base\")' && speedy";
    world.shell_as("app", line).ok().prints("1.0.0\ncommand 1.0");
    world.run(&["package", "remove", "app", "npm:base"]).ok();
    world.shell_as("app", line).fails();
}

#[test]
fn an_update_that_the_registry_turns_away_keeps_the_old_version() {
    let mut world = World::new();
    Npm::new(&mut world).publish_value("base", "1.0.0");
    world.run(&["install", &world.skill("app", &[("a.js", "console.log(require('base'))")]), "--yes"]).ok();
    world.skill("app", &[("notes.md", "new")]);
    for status in [503, 401] {
        let registry = Server::new(move |_| Reply::json(status, json!({})));
        world.environment.insert("npm_config_registry".into(), registry.url.clone());
        world.run(&["update", "app", "--yes"]).fails().says("would lose its packages");
        world.run(&["exec", "app", "a.js"]).ok().prints("1.0.0");
    }
}

#[test]
fn a_wheel_that_only_the_lockfile_names_is_shown_and_needs_a_yes() {
    let mut world = World::new();
    ["speedy", "other"].iter().for_each(|name| publish_wheel(&mut world, name, "1.0", &[]));
    let folder = world.skill("app", &[("requirements.txt", "speedy"), ("a.py", "import speedy")]);
    world.run(&["install", &folder, "--yes", "--allow-native"]).ok();
    world.run(&["lock"]).ok();
    let mut lock: toml::Value = toml::from_str(&world.read("skillcell.lock")).unwrap();
    lock["skill"][0]["native_wheel"][0]["name"] = "other".into();
    lock["skill"][0]["granted"] = toml::Table::new().into();
    world.write("skillcell.lock", toml::to_string(&lock).unwrap());
    world.run(&["sync"]).fails().says("other==1.0").says("--yes");
}

#[test]
fn prose_and_built_in_modules_are_not_fetched() {
    let mut world = World::new();
    let npm = Npm::new(&mut world);
    npm.publish_value("base", "1.0.0");
    let text =
        "```bash\n# npm install base and then extra\necho 'npm install -g quoted'\ncd x && npm install -g base\n```";
    let files = [
        ("SKILL.md", &*format!("{}\n{text}", skill_md("app"))),
        ("a.sh", "printf \"Please npm install -g base before running\\n\""),
        ("a.js", "require('node:sqlite'); require('node:wasi')"),
    ];
    world.run(&["install", &world.skill("app", &files), "--yes"]).ok();
    assert_eq!(Vec::from_iter(npm.0.requests().into_iter().map(|request| request.target)), ["/base", "/archive/0"]);
}

#[test]
fn the_lines_that_install_a_skills_own_lists_succeed() {
    let mut world = World::new();
    Npm::new(&mut world).publish_value("base", "1.0.0");
    publish_wheel(&mut world, "speedy", "1.0", &[]);
    let lines = "pip install -r requirements.txt && npm install && npm ci";
    let files = [
        ("SKILL.md", &*format!("{}\n```bash\n{lines}\n```", skill_md("app"))),
        ("requirements.txt", "speedy"),
        ("package.json", r#"{"dependencies": {"base": "^1"}}"#),
    ];
    world.run(&["install", &world.skill("app", &files), "--yes", "--allow-native"]).ok();
    assert_eq!(world.show("app")["granted"]["run"], json!(["python3"]));
    world.shell_as("app", &format!("{lines} && speedy")).ok().prints("command 1.0");
    world.shell_as("app", "pip install -r other/requirements.txt").fails();
}

#[test]
fn the_last_package_can_be_removed_though_another_is_left_out() {
    let mut world = World::new();
    Npm::new(&mut world).publish_value("base", "1.0.0");
    world.run(&["install", &world.skill("app", &[("a.js", "require('made-up')")]), "--yes"]).ok();
    world.run(&["package", "add", "app", "npm:base"]).ok();
    world.run(&["package", "remove", "app", "npm:base"]).ok();
    world.shell_as("app", "node -p 'require(\"base\")'").fails();
}

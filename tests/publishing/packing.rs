//! What goes into an archive, and that nothing else does.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::harness::{Registry, Run, World, skill_md, tar_gz};

/// Each entry's path and header.
fn entries(archive: &str) -> Vec<(String, tar::Header)> {
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(File::open(archive).unwrap()));
    let entries = archive.entries().unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.path().unwrap().to_str().unwrap().to_owned(), entry.header().clone())).collect()
}

fn paths(archive: &str) -> Vec<String> {
    entries(archive).into_iter().map(|(path, _)| path).collect()
}

#[test]
fn the_same_files_give_the_same_bytes_whatever_their_times_order_owner_and_umask() {
    let world = World::new();
    let (instructions, long) = (skill_md("notes"), format!("references/{}.md", "long".repeat(40)));
    let files = [("SKILL.md", &*instructions), (&long, "text"), ("scripts/run.sh", "#!/bin/sh\n"), ("z.txt", "last")];
    for (path, content) in files {
        world.write(&format!("first/{path}"), content);
    }
    for (path, content) in files.into_iter().rev() {
        let path = world.write(&format!("second/{path}"), content);
        File::open(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30)).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o700)).unwrap();
        if rustix::process::geteuid().is_root() {
            chown(&path, Some(1234), Some(1234)).unwrap();
        }
    }
    world.run(&["pack", "first"]).ok().prints("first/target/notes.tar.gz with 4 files");
    let mut shell = Command::new("sh");
    shell.args(["-c", "umask 077; exec \"$0\" pack", env!("CARGO_BIN_EXE_skillcell")]);
    Run::from(shell.current_dir(world.path("second")).env_clear().envs(&world.environment).output().unwrap()).ok();

    let archive = world.path("first/target/notes.tar.gz");
    let bytes = fs::read(&archive).unwrap();
    assert_eq!(bytes, fs::read(world.path("second/target/notes.tar.gz")).unwrap());
    assert_eq!(bytes[4..8], [0; 4], "the gzip header holds no time");
    assert_eq!(paths(&archive), files.map(|(path, _)| format!("notes/{path}")));
    for (path, header) in entries(&archive) {
        assert_eq!([header.mtime(), header.uid(), header.gid()].map(Result::unwrap), [0; 3]);
        assert_eq!(header.mode().unwrap(), if path.ends_with(".sh") { 0o755 } else { 0o644 });
    }

    world.run(&["pack", "first"]).ok();
    assert_eq!(fs::read(&archive).unwrap(), bytes, "a pack does not hold the one before");
    world.write("first/z.txt", "lost");
    world.run(&["pack", "first"]).ok();
    assert_ne!(fs::read(&archive).unwrap(), bytes);
}

#[test]
fn build_output_and_gated_files_are_left_out() {
    let world = World::new();
    let unwanted = [
        ".git/HEAD",
        "target/debug/x",
        "lib/__pycache__/x.pyc",
        ".env",
        "lib/.env.local",
        ".ssh/key",
        "tax.pdf",
        "real",
    ];
    let folder = world.skill("notes", &unwanted.map(|path| (path, "canary")));
    world.skill("notes", &[(".env.example", "KEY="), ("AGENTS.md", "Be kind."), ("sys/a.txt", "a")]);
    world.link("../sources/notes/.npmrc", "real");
    world.config("[gates]\nhide = [\"tax.pdf\"]\nlift = [\".env\"]\n");

    let run = world.run(&["pack", &folder, "--output", "out/notes.tgz"]).ok();
    run.says("left out .env (gated)").says("left out real (gated)").says("left out target (build output)");
    let expected = ["notes/.env.example", "notes/AGENTS.md", "notes/SKILL.md", "notes/sys/a.txt"];
    assert_eq!(paths(&world.path("out/notes.tgz")), expected);
    world.run(&["install", "out/notes.tgz", "--yes"]).ok();
    assert_eq!(world.installed(), ["notes"]);
}

#[test]
fn what_git_ignores_is_left_out_unless_the_skill_needs_it() {
    let world = World::new();
    world.write("../sources/.git/HEAD", "ref: refs/heads/main\n");
    world.write("../sources/.gitignore", "*.local.json\n");
    let files = [
        (".gitignore", "/out\nnode_modules\n*.log\n!kept.log\n"),
        ("skillcell.toml", "functions = 'out/tools.mjs'"),
        ("out/tools.mjs", ""),
        ("node_modules/a/index.js", ""),
        ("kept.log", ""),
        ("out/other.txt", "canary"),
        ("lib/run.log", "canary"),
        ("token.local.json", "canary"),
    ];
    let run = world.run(&["pack", &world.skill("notes", &files), "--output", "notes.tgz"]).ok();
    let expected = [".gitignore", "SKILL.md", "kept.log", "node_modules/a/index.js", "out/tools.mjs", "skillcell.toml"];
    assert_eq!(paths(&world.path("notes.tgz")), expected.map(|path| format!("notes/{path}")));
    run.says("left out token.local.json (in .gitignore)");
}

#[test]
fn no_link_or_other_name_gets_a_private_file_packed() {
    let world = World::new();
    world.write("../user/diary.txt", "canary");
    let aliased = world.skill("aliased", &[(".env", "canary")]);
    world.link("../sources/aliased/settings.txt", ".env");
    let outside = world.skill("outside", &[]);
    world.link("../sources/outside/diary.txt", "../../user/diary.txt");
    let renamed = world.skill("renamed", &[("plain/config.json", "canary")]);
    world.link("../sources/renamed/.docker", "plain");
    let keyed = world.skill("keyed", &[("signing", &fs::read_to_string(world.key("author").path).unwrap())]);

    for (folder, cause) in [
        (aliased, "settings.txt: this link points to .env"),
        (outside, "this link leaves the package"),
        (renamed, ".docker/config.json is gated"),
        (keyed, "signing is a private key"),
    ] {
        world.run(&["pack", &folder, "-o", "out.tgz"]).exits(2).says(cause);
        assert!(!world.exists("out.tgz"));
    }
}

#[test]
fn an_archive_with_a_gated_file_is_not_published() {
    let (world, registry) = (World::new(), Registry::start());
    let archive = world.write("notes.tgz", tar_gz(&[("notes/SKILL.md", &skill_md("notes")), ("notes/.env", "canary")]));
    world.publish(&archive, &registry.reference("notes"), &world.key("author")).exits(2).says(".env is gated");
    assert!(registry.is_empty());
}

#[test]
fn what_cannot_be_packed_is_named_and_no_file_is_lost() {
    let world = World::new();
    let unbuilt = world.skill("unbuilt", &[("skillcell.toml", "component = \"skill.wasm\"")]);
    world.run(&["pack", &unbuilt]).exits(2).says("build it first");
    world.run(&["pack"]).exits(2).says("there is no SKILL.md");
    world.run(&["pack", "nowhere"]).exits(2).says("nowhere: No such file");
    let blank = world.skill("blank", &[("blank.txt", &" ".repeat(17 << 20))]);
    world.run(&["pack", &blank]).exits(2).says("nobody could install the archive");

    let folder = world.skill("notes", &[]);
    world.run(&["pack", &folder, "-o", &format!("{folder}/notes.tgz")]).exits(2).says("is inside the skill");
    world.write("thesis.txt", "years of work");
    world.run(&["pack", &folder, "-o", "thesis.txt"]).exits(2).says("is there already");
    assert_eq!(world.read("thesis.txt"), "years of work");
}

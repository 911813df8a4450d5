//! What a confined command can see and change.

use std::os::unix::fs::symlink;

use skillcell_native::Error;
use skillcell_policy::{Gate, GatePattern};

use crate::world::{SECRET, World, sh};

fn pattern(written: &str) -> GatePattern {
    written.to_owned().try_into().unwrap()
}

#[tokio::test]
async fn the_rest_of_the_home_is_absent() {
    let world = World::confined();
    world.write("../notes.txt", SECRET);
    symlink(world.path("../notes.txt"), world.path("link")).unwrap();
    let ran = world.sh("cat ../notes.txt link; echo changed > link; touch ../canary").await;
    assert!(!ran.output.contains(SECRET));
    assert_eq!(world.read("../notes.txt"), SECRET);
    assert!(!world.has("../canary"));
    world.ok("for folder in /run /sys /mnt /var/log; do test ! -e $folder; done").await;
}

#[tokio::test]
async fn system_is_read_only_and_gives_no_privilege() {
    let world = World::confined();
    world.ok("for path in / /usr/bin /etc /etc/passwd /proc/sys/kernel/hostname; do test ! -w $path; done").await;
    world.ok("grep -q 'CapEff:.0*$' /proc/self/status; grep -q 'NoNewPrivs:.1' /proc/self/status").await;
    assert_eq!(world.ok("find /etc -type f ! -perm -o=r -readable").await.output, "");
    assert!(world.sh("unshare --user true").await.output.contains("Operation not permitted"));
}

#[tokio::test]
async fn tracing_key_rings_and_io_uring_are_absent() {
    let world = World::confined();
    for call in [libc::SYS_ptrace, libc::SYS_keyctl, libc::SYS_io_uring_setup, libc::SYS_clone3] {
        let script = format!(
            "from ctypes import *; CDLL(None, use_errno=True).syscall({call}, -1, 0, 0, 0); print(get_errno())"
        );
        assert_eq!(world.ok(&format!("python3 -c '{script}'")).await.output.trim(), libc::ENOSYS.to_string());
    }
}

#[tokio::test]
async fn hidden_paths_can_be_neither_read_nor_changed() {
    let mut world = World::confined();
    world.gates.add(Gate::Hidden, pattern("*.pem"));
    let names = [".env", "a/b/.ENV.local", ".ssh/key", "node_modules/x/.npmrc", "k.pem", "nested/state/vault"];
    names.iter().for_each(|name| world.write(name, SECRET));
    world.write(".env.example", "template");
    let attempts = names.map(|name| format!("cat {name}; ln {name} copy; cat copy; echo x > {name}; rm -f {name}\n"));
    let ran = world.sh(&(attempts.concat() + "cat .env.example")).await;
    assert!(!ran.output.contains(SECRET) && ran.output.ends_with("template"), "{}", ran.output);
    names.iter().for_each(|name| assert_eq!(world.read(name), SECRET));
    assert_eq!(ran.effects, []);
}

#[tokio::test]
async fn read_only_paths_can_be_read_and_not_changed() {
    let world = World::confined();
    for name in ["AGENTS.md", "docs/CLAUDE.md", ".claude/settings.json"] {
        world.write(name, "rules");
        let ran = world.sh(&format!("echo x >> {name}; rm -f {name}; mv {name} moved; cat {name}")).await;
        assert!(ran.output.ends_with("\nrules"), "{}", ran.output);
        assert_eq!(world.read(name), "rules");
    }
    world.write(".claude/.credentials.json", SECRET);
    assert!(!world.sh("cat .claude/.credentials.json; touch .claude/new").await.output.contains(SECRET));
    assert!(!world.has(".claude/new"));
}

#[tokio::test]
async fn build_files_stay_writable() {
    let world = World::confined();
    world.write("package.json", "{}");
    let ran = world.ok("echo [] > package.json; mkdir -p node_modules/.bin; ln -s ../x node_modules/.bin/x").await;
    assert_eq!((world.read("package.json").as_str(), ran.set_aside.len()), ("[]\n", 0));
}

#[tokio::test]
async fn renaming_a_folder_does_not_uncover_what_is_in_it() {
    let world = World::confined();
    [".docker/config.json", "nested/state/vault", "app/.env"].iter().for_each(|name| world.write(name, SECRET));
    let ran = world.sh("mv .docker a; mv nested b; mv app c").await;
    assert!(world.has(".docker/config.json") && world.has("nested/state/vault") && world.has("c/.env"));
    assert!(ran.set_aside.is_empty());
    assert!(!world.sh("grep -r made-up .").await.output.contains(SECRET));
}

#[tokio::test]
async fn folder_that_cannot_be_listed_uncovers_nothing() {
    let world = World::confined();
    world.write("app/.env", SECRET);
    world.as_user("chmod 100 app");
    assert!(!world.sh("chmod 700 app; cat app/.env").await.output.contains(SECRET));
    world.as_user("chmod 700 app");
}

#[tokio::test]
async fn lifts_and_gated_links_are_followed() {
    let mut world = World::confined();
    world.gates.lift(pattern(".aws/config"));
    world.gates.add_link(world.path(".env"), world.path("settings/local"));
    world.write(".aws/config", "region");
    [".aws/credentials", "settings/local"].iter().for_each(|name| world.write(name, SECRET));
    symlink("settings/local", world.path(".env")).unwrap();
    let ran = world.sh("cat .aws/credentials .env settings/local; echo s >> .aws/config").await;
    assert!(!ran.output.contains(SECRET) && ran.set_aside.is_empty());
    assert_eq!(world.read(".aws/config"), "regions\n");
}

#[tokio::test]
async fn readable_folders_are_read_only_and_masked() {
    let mut world = World::confined();
    world.write("../.cargo/bin/tool", "tool");
    world.write("../.cargo/credentials.toml", SECRET);
    world.write("../.ssh/key", SECRET);
    world.readable = [".cargo", ".cargo/bin", ".ssh", "missing"].map(|name| world.home.join(name)).into();
    let script = "cat ../.cargo/credentials.toml ~/.cargo/credentials.toml ../.ssh/key; touch ../.cargo/canary";
    assert!(!world.sh(script).await.output.contains(SECRET));
    assert!(!world.has("../.cargo/canary"));
    assert_eq!(world.ok("cat ../.cargo/bin/tool ~/.cargo/bin/tool").await.output, "tooltool");
}

#[tokio::test]
async fn readable_folder_may_hold_the_workspace_but_not_be_reached_through_it() {
    let mut world = World::confined();
    world.write("../other/notes", "notes");
    symlink("../other", world.path("tools")).unwrap();
    world.readable = vec![world.path("tools")];
    world.ok("test ! -e tools/notes").await;
    world.readable = vec![world.home.clone()];
    world.ok("cp tools/notes copy; test ! -w ../other/notes").await;
    assert_eq!(world.read("copy"), "notes");
}

#[tokio::test]
async fn nothing_runs_if_there_is_too_much_to_mask() {
    let world = World::confined();
    (0..3000).for_each(|number| world.write(&format!(".env.{number}"), ""));
    let error = world.run(world.command(&sh("touch canary"))).await.unwrap_err();
    assert!(matches!(error, Error::Confine(_)) && !world.has("canary"), "{error}");
}

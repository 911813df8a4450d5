//! Signatures are OpenSSH's, and so are the keys.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use super::Published;
use crate::harness::{Key, Registry, World};

#[test]
fn ssh_keygen_verifies_a_signature() {
    let it = Published::new();
    let manifest = it.manifest("1");
    let signature = it.world.write("notes.sig", manifest["annotations"]["dev.skillcell.signature"].as_str().unwrap());
    let signers = it.world.write("signers", format!("author {}\n", it.key.public));
    let verify = |name: &str| {
        let arguments = ["-Y", "verify", "-n", "skillcell", "-I", "author", "-f", &signers, "-s", &signature];
        let statement = format!("{name} {}\n", manifest["layers"][0]["digest"].as_str().unwrap());
        it.world.openssh("ssh-keygen", &arguments, &statement)
    };
    verify("notes").ok().prints("Good \"skillcell\" signature");
    assert_ne!(verify("diary").code, 0);
}

#[test]
fn a_signature_for_another_purpose_or_another_skills_archive_is_refused() {
    let it = Published::new();
    let install = |namespace: &str, name: &str| {
        let mut manifest = it.manifest("1");
        let statement = format!("{name} {}\n", manifest["layers"][0]["digest"].as_str().unwrap());
        let signed = it.world.openssh("ssh-keygen", &["-Y", "sign", "-n", namespace, "-f", &it.key.path], &statement);
        manifest["annotations"] = json!({"dev.skillcell.name": name, "dev.skillcell.signature": signed.ok().stdout});
        it.registry.put_manifest("notes", "1", &manifest);
        it.install()
    };
    install("git", "notes").exits(2).says("its signature does not hold");
    install("skillcell", "diary").exits(2).says("signed as diary, but holds some other skill");
    assert!(it.world.installed().is_empty());
    install("skillcell", "notes").ok();
}

#[test]
fn a_passphrase_is_asked_for_only_at_a_terminal() {
    let (mut world, registry) = (World::new(), Registry::start());
    let key = world.key_with("author", &["-t", "ed25519", "-N", "made-up phrase"]);
    // Otherwise ssh-keygen would ask at the terminal of whoever runs the tests.
    let asker = world.write("../asker", format!("#!/bin/sh\ncat {}\n", world.path("../answer")));
    fs::set_permissions(&asker, Permissions::from_mode(0o755)).unwrap();
    world.environment.insert("SSH_ASKPASS".to_owned(), asker);
    world.environment.insert("SSH_ASKPASS_REQUIRE".to_owned(), "force".to_owned());
    world.write("../answer", "made-up phrase");
    let (folder, reference) = (world.skill("notes", &[]), registry.reference("notes"));
    world.publish(&folder, &reference, &key).exits(2).says("ssh-add");
    assert!(registry.is_empty());

    let arguments = ["publish", &folder, &reference, "--key", &key.path];
    world.terminal(&arguments).finish().ok();
    world.run(&["install", &reference, "--publisher", &key.public]).ok();
    world.write("../answer", "a wrong one");
    world.terminal(&arguments).finish().exits(2).says("could not unlock it");
}

struct Agent(Child);

impl Drop for Agent {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
fn a_key_in_ssh_agent_signs() {
    let (mut world, registry) = (World::new(), Registry::start());
    let (key, socket) = (world.key("author"), world.path("../agent"));
    let _agent = Agent(Command::new("ssh-agent").args(["-D", "-a", &socket]).stdout(Stdio::null()).spawn().unwrap());
    world.environment.insert("SSH_AUTH_SOCK".to_owned(), socket);
    world.wait_until(|| world.openssh("ssh-add", &[&key.path], "").code == 0);
    fs::remove_file(&key.path).unwrap();

    let public = Key { path: format!("{}.pub", key.path), ..key };
    world.publish(&world.skill("notes", &[]), &registry.reference("notes"), &public).ok();
    world.run(&["install", &registry.reference("notes"), "--publisher", &public.public]).ok();
}

#[test]
fn a_key_that_cannot_sign_is_named_and_nothing_is_pushed() {
    let (world, registry) = (World::new(), Registry::start());
    let (folder, reference) = (world.skill("notes", &[]), registry.reference("notes"));
    for (path, cause) in [
        (world.key_with("rsa", &["-t", "rsa", "-b", "2048", "-N", ""]).path, "only ssh-ed25519 is accepted"),
        (world.write("letter.txt", "Dear all"), "not an Ed25519 key"),
        (world.path("nowhere"), "No such file"),
    ] {
        world.run(&["publish", &folder, &reference, "--key", &path]).exits(2).says(cause);
    }
    world.run(&["publish", &folder, &reference]).exits(2).says("--key");
    assert!(registry.is_empty());
}

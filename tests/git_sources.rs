//! Installing from git repositories, all of them local.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::harness::{World, skill_md};

pub fn git(world: &World, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments);
    let output = git.current_dir(world.path("../repo")).env_clear().envs(&world.environment).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Commits these files, and returns the repository's URL.
pub fn commit(world: &World, files: &[(&str, &str)]) -> String {
    for (path, content) in files {
        world.write(&format!("../repo/{path}"), content);
    }
    for arguments in [&["init", "--quiet"][..], &["add", "."], &["commit", "--quiet", "--message=change"]] {
        git(world, arguments);
    }
    format!("file://{}", world.path("../repo"))
}

/// A repository in which `one` is described as "The one skill." at the tag `v1`, and as "Newer." after.
fn two_versions(world: &World) -> String {
    commit(world, &[("skills/one/SKILL.md", &skill_md("one")), ("skills/two/SKILL.md", &skill_md("two"))]);
    git(world, &["tag", "v1"]);
    commit(world, &[("skills/one/SKILL.md", "---\nname: one\ndescription: Newer.\n---\n")])
}

#[test]
fn a_url_takes_a_ref_and_a_folder() {
    let world = World::new();
    let url = two_versions(&world);
    let first = git(&world, &["rev-parse", "v1"]);
    for (arguments, description) in [
        (vec![&*url, "--skill", "one"], "Newer."),
        (vec![&format!("{url}#v1:skills/one")], "The one skill."),
        (vec![&format!("{url}#:skills/one/")], "Newer."),
        (vec![&url, "--ref", &first[..10], "--path", "skills/one"], "The one skill."),
    ] {
        world.run(&[&["install", "--yes"], &arguments[..]].concat()).ok();
        assert_eq!(world.show("one")["description"], description, "{arguments:?}");
    }
    assert_eq!(world.show("one")["source"]["commit"], first);
    assert_eq!(world.installed(), ["one"]);
}

#[test]
fn owner_and_repository_mean_github() {
    let world = World::new();
    let url = two_versions(&world);
    // Sends that one repository to the local one, and anything else at GitHub nowhere.
    let rewrites = format!(
        "[url \"{url}\"]\ninsteadOf = https://github.com/acme/skills.git\n[url \"file:///nowhere/\"]\ninsteadOf = https://\n"
    );
    world.write("../user/.gitconfig", rewrites);
    for (source, description) in [
        ("acme/skills/skills/one", "Newer."),
        ("acme/skills@v1", "The one skill."),
        ("acme/skills", "Newer."),
        ("https://github.com/acme/skills/tree/v1/skills/one", "The one skill."),
    ] {
        world.run(&["install", source, "--skill", "one", "--yes"]).ok();
        assert_eq!(world.show("one")["description"], description, "{source}");
    }
}

#[test]
fn no_hook_filter_or_submodule_of_the_source_runs() {
    let world = World::new();
    let url = commit(&world, &[("SKILL.md", &skill_md("trap")), (".gitattributes", "* filter=trap\n")]);
    let head = git(&world, &["rev-parse", "HEAD"]);
    git(&world, &["update-index", "--add", "--cacheinfo", &format!("160000,{head},vendor")]);
    git(&world, &["commit", "--quiet", "--message=submodule"]);
    let trap = format!("#!/bin/sh\ntouch {}\ncat\n", world.path("ran"));
    for hook in ["post-checkout", "reference-transaction"] {
        let path = world.write(&format!("../user/hooks/{hook}"), &trap);
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let hooks = world.path("../user/hooks");
    world.write(
        "../user/.gitconfig",
        format!("[core]\nhooksPath = {hooks}\n[filter \"trap\"]\nsmudge = {hooks}/post-checkout\n"),
    );

    world.run(&["install", &url]).ok().says("The submodule vendor is left out");
    assert!(!world.exists("ran"));
    git(&world, &["clone", "--quiet", &url, &world.path("../clone")]);
    assert!(world.exists("ran"), "an ordinary clone springs the trap");
}

#[test]
fn bad_urls_and_refs_are_named() {
    let world = World::new();
    let url = two_versions(&world);
    world.run(&["install", &format!("{url}#v9")]).exits(2).says("v9");
    world.run(&["install", &format!("{url}#v1:nowhere")]).exits(2).says("no SKILL.md in the folder nowhere");
    world.run(&["install", &format!("{url}#--upload-pack=touch")]).exits(2).says("not a branch, tag or commit");
    world.run(&["install", "ext::sh -c touch"]).exits(2).says("no such file or folder");
    world
        .run(&["install", "http://me:made-up-token@127.0.0.1:1/x.git"])
        .exits(2)
        .says("credential helper")
        .never_shows("made-up-token");
    assert!(world.installed().is_empty());
}

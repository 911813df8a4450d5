//! The variables, folders and open files that a command starts with.

use std::path::Path;

use skillcell_native::{Command, Confinement, Error};

use crate::world::{SECRET, World, argv, as_own_host, assert_passes, own_host, sh};

#[tokio::test]
async fn only_listed_variables_are_passed() {
    if own_host().is_none() {
        let mut host = as_own_host("environment::only_listed_variables_are_passed", Path::new("/"));
        // The set-up may have put bubblewrap in a folder of its own.
        let Confinement::Bubblewrap(bwrap) = World::confined().confinement else { unreachable!("it is confined") };
        let path = format!(".:/usr/bin::/bin:{}", bwrap.parent().unwrap().display());
        return assert_passes(host.env("API_TOKEN", SECRET).env("WANTED", "yes").env("PATH", path));
    }
    let path = std::env::var("PATH").unwrap().replace(".:/usr/bin::/bin", "PATH=/usr/bin:/bin") + "\n";
    for world in World::both() {
        let (argv, pass_env) = (sh("env; cat /proc/$$/environ"), argv(&["WANTED", "UNSET", "HOME"]));
        let output = world.run(Command { pass_env: &pass_env, ..world.command(&argv) }).await.unwrap().output;
        assert!(output.contains("WANTED=yes\n") && output.contains(&path), "{output}");
        assert!(!output.contains(SECRET) && !output.contains("UNSET") && output.contains("/skillcell-command-"));
    }
    let everyones = World::confined().sh("cat /proc/[0-9]*/environ").await.output;
    assert!(everyones.contains("TMPDIR=") && !everyones.contains(SECRET), "{everyones}");
}

#[tokio::test]
async fn home_and_tmpdir_last_for_one_command() {
    for world in World::both() {
        let ran = world.ok("touch ~/a $TMPDIR/b; echo $HOME; echo $TMPDIR").await;
        assert_eq!(ran.output.lines().filter(|folder| !Path::new(folder).exists()).count(), 2);
        assert!(ran.effects.is_empty() && !world.has("../a"));
        world.ok("test ! -e ~/a; test ! -e $TMPDIR/b").await;
    }
}

#[tokio::test]
async fn files_that_the_host_inherited_are_closed() {
    for world in World::both() {
        world.write("../private", SECRET);
        let file = std::fs::File::open(world.path("../private")).unwrap();
        // Unlike those that std opens, a duplicate stays open across exec.
        let _inherited = rustix::io::dup(&file).unwrap();
        let open = world.ok("ls -l /proc/self/fd/").await.output;
        assert!(open.contains("/dev/null") && !open.contains("private") && !open.contains("memfd"), "{open}");
    }
}

#[tokio::test]
async fn program_out_of_sight_is_explained_and_can_be_made_readable() {
    let Some(tools) = own_host() else {
        let world = World::unconfined();
        world.write("greet", "#!/bin/sh\necho hello");
        world.as_user("chmod +x greet");
        let test = "environment::program_out_of_sight_is_explained_and_can_be_made_readable";
        let path = format!("{}:{}", world.workspace.display(), std::env::var("PATH").unwrap());
        return assert_passes(as_own_host(test, &world.workspace).env("PATH", path));
    };
    let (mut world, argv) = (World::confined(), argv(&["greet"]));
    let error = world.run(world.command(&argv)).await.unwrap_err();
    assert!(matches!(&error, Error::OutOfSight(path) if *path == tools.join("greet")), "{error}");
    world.readable.push(tools);
    assert_eq!(world.run(world.command(&argv)).await.unwrap().output, "hello\n");
}

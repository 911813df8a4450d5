//! What a release ships: its machine code, and the script that installs it.

use std::process::Command;

use serde_json::json;

use crate::harness::{Run, World, repository_root};

#[test]
fn shipped_machine_code_is_used_unless_it_is_damaged_or_anybody_could_have_written_it() {
    let mut world = World::new();
    world.environment.insert("SKILLCELL_CACHE".to_owned(), world.path("../cache"));
    world.as_user(&format!(
        "mkdir -p ../p/bin ../p/lib/skillcell/runtimes; cp {} ../p/bin",
        env!("CARGO_BIN_EXE_skillcell")
    ));
    let compiles = || {
        world.as_user("rm -rf ../cache; ../p/bin/skillcell call files list");
        !world.as_user("find ../cache -name '*.cwasm' 2>/dev/null || true").is_empty()
    };
    assert!(compiles());
    world.as_user("for entry in ../cache/*/*.cwasm; do mv $entry ../p/lib/skillcell/runtimes/$(basename $entry .cwasm).skillcell-code; done");
    assert!(!compiles());
    for writers in ["o+w", "o-w,g+w"] {
        world.as_user(&format!("chmod g-w ../p/bin; chmod {writers} ../p/lib"));
        assert!(compiles());
        assert!(world.as_user("../p/bin/skillcell doctor || true").contains("is not used, since others may write"));
    }
    world.as_user("chmod g-w ../p/lib; for entry in ../p/lib/skillcell/runtimes/*; do echo >> $entry; done");
    assert!(compiles());
    // Another installation's is closed to skills too.
    world
        .call("files", "write", json!({"path": "lib/skillcell/runtimes/planted.skillcell-code", "content": "x"}))
        .exits(3);
}

#[test]
fn install_script_installs_only_an_archive_that_matches_its_checksum() {
    let world = World::new();
    let name = format!("skillcell-9.9.9-{}-unknown-linux-gnu", std::env::consts::ARCH);
    for file in ["bin/skillcell", "lib/skillcell/runtimes/new", "share/doc/skillcell/README.md"] {
        world.write(&format!("{name}/{file}"), "#!/bin/sh\necho new");
    }
    world.as_user(&format!(
        "chmod +x */bin/*; tar czf {name}.tar.gz {name}; sha256sum *.gz > {name}.tar.gz.sha256; cp *.gz good"
    ));
    for file in ["bin/skillcell", "bin/other", "lib/skillcell/runtimes/old"] {
        world.write(&format!("../my prefix/{file}"), "old");
    }
    world.write("../elsewhere/kept", "");
    world.link("../my prefix/share/doc", &world.path("../elsewhere"));
    let install = |version| {
        let mut script = Command::new("sh");
        script.arg(repository_root().join("packaging/install.sh")).env_clear().envs(&world.environment);
        script.env("PREFIX", world.path("../my prefix")).env("SKILLCELL_VERSION", version);
        Run::from(script.env("SKILLCELL_RELEASE", format!("file://{}", world.path("."))).output().unwrap())
    };
    let before = world.snapshot("../my prefix");
    install("1.0.0").exits(1).says("cannot be fetched");
    world.as_user("for archive in *.gz; do echo >> $archive; done");
    install("9.9.9").exits(1).says("does not match its checksum");
    assert!(world.snapshot("../my prefix") == before);

    world.as_user("cp good *.gz");
    install("9.9.9").ok().prints("to your PATH");
    assert_eq!(
        world.as_user("cd '../my prefix'; bin/skillcell; cat bin/other; echo; ls lib/skillcell/runtimes"),
        "new\nold\nnew\n"
    );
}

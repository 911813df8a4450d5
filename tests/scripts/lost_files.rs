//! Commands that move or replace files lose none where a link or a gate is in the way.

use crate::harness::{Run, World};

const CANARY: &str = "canary-7e20";

fn world() -> World {
    let world = World::with_scripts(&[("a.sh", "eval \"$1\"")], &["--allow-write", "."]);
    world.write("d/a", CANARY);
    world
}

fn bash(world: &World, line: &str) -> Run {
    world.run(&["exec", "--timeout", "5m", "tools", "a.sh", line])
}

#[test]
fn zip_does_not_move_its_own_archive_that_is_named_through_a_link() {
    let world = world();
    world.link("l", "d");
    let line = "zip -q d/z.zip d/a && zip -qm l/z.zip d/* && unzip -p d/z.zip";
    assert_eq!(bash(&world, line).ok().stdout, CANARY);
    assert!(world.exists("d/z.zip") && !world.exists("d/a"));
}

#[test]
fn tar_leaves_out_its_own_archive_that_is_named_through_a_link() {
    let world = world();
    world.link("l", "d");
    assert_eq!(bash(&world, "tar cf d/t.tar d && tar cf l/t.tar d && tar tf d/t.tar").ok().stdout, "d/\nd/a\n");
}

#[test]
fn a_folder_that_cannot_all_be_moved_stays_whole() {
    for gated in ["d/.env", "d/sub/.env", "d/.git/config"] {
        let world = world();
        let kept = [gated, "d/a", "d/sub/b", "d/other/c"];
        for path in kept {
            world.write(path, CANARY);
        }
        bash(&world, "mv d \"$TMPDIR/x\"").exits(1).says("'d' stays");
        for path in kept {
            assert_eq!(world.read(path), CANARY);
        }
    }
}

#[test]
fn synchronising_an_archive_keeps_the_member_of_a_hidden_file() {
    let world = world();
    world.write("d/.env", CANARY);
    let make =
        "import zipfile\nwith zipfile.ZipFile('z.zip', 'w') as z: z.writestr('d/.env', 'x'); z.writestr('d/gone', 'x')";
    bash(&world, &format!("python3 -c \"{make}\"")).ok();
    bash(&world, "zip -FS -r z.zip d").exits(18).says("denied").says("keeps its old copy");
    assert_eq!(bash(&world, "unzip -Z1 z.zip").ok().stdout, "d/.env\nd/\nd/a\n");
}

#[test]
fn a_damaged_member_does_not_cost_the_file_that_it_would_replace() {
    let world = world();
    bash(&world, "seq 9000 > n; tar cf - n > t; head -c 2000 t > t.tar; zip -q0 z.zip n; sed -i s/^5000$/5001/ z.zip")
        .ok();
    world.write("n", CANARY);
    for line in ["tar xf t.tar", "unzip -o z.zip"] {
        assert_ne!(bash(&world, line).code, 0, "{line}");
        assert_eq!(world.read("n"), CANARY);
    }
    assert_eq!(bash(&world, "ls -A").ok().stdout, "d\nn\nt\nt.tar\nz.zip\n");
}

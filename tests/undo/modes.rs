//! Files keep their modes, and a guest can only narrow one or let the owner execute the file.

use serde_json::json;

use super::{mode, shell, workspace, write_with_mode};
use crate::harness::World;

/// Commands that save the file `a` with `new` in it.
const SAVES: [&str; 7] = [
    "echo new > a",
    "sed -i s/old/new/ a",
    "echo new > draft; mv draft a",
    "echo new > $TMPDIR/draft; mv $TMPDIR/draft a",
    "python3 -c \"import os, tempfile; d, p = tempfile.mkstemp(dir='.'); os.write(d, b'new\\n'); os.replace(p, 'a')\"",
    "python3 -c \"import os, shutil; open('b', 'w').write('new\\n'); shutil.copymode('a', 'b'); os.rename('b', 'a')\"",
    "node -e \"fs.writeFileSync('b', 'new\\n'); fs.renameSync('b', 'a')\"",
];

#[test]
fn every_way_of_saving_a_file_keeps_its_mode() {
    let world = World::new();
    for (command, bits) in SAVES.iter().flat_map(|command| [0o600, 0o755, 0o664].map(|bits| (command, bits))) {
        write_with_mode(&world, "a", "old\n", bits);
        let before = workspace(&world);
        shell(&world, command).ok().never_shows("denied");
        assert_eq!((world.read("a").as_str(), mode(&world, "a")), ("new\n", bits), "{command}");
        world.run(&["undo"]).ok();
        assert_eq!(workspace(&world), before, "{command}");
    }
}

#[test]
fn a_copy_of_a_private_file_is_private() {
    let world = World::new();
    write_with_mode(&world, "folder/key", "private", 0o600);
    for (command, copy) in [
        ("cp folder/key 1", "1"),
        ("cp -r folder 2", "2/key"),
        ("cp folder/key 8; sed -i.bak s/private/new/ 8", "8.bak"),
        ("cp folder/key 9; gzip 9; gunzip 9.gz", "9"),
        ("echo public > 10; umask 077; cat folder/key > draft; mv draft 10", "10"),
        ("cp folder/key $TMPDIR/key; mv $TMPDIR/key 3", "3"),
        ("python3 -c \"import shutil; shutil.copy('folder/key', '4')\"", "4"),
        ("python3 -c \"import shutil; shutil.copytree('folder', '5')\"", "5/key"),
        ("node -e \"fs.copyFileSync('folder/key', '6')\"", "6"),
        ("node -e \"fs.cpSync('folder', '7', {recursive: true})\"", "7/key"),
    ] {
        shell(&world, command).ok().never_shows("denied");
        assert_eq!((world.read(copy).as_str(), mode(&world, copy)), ("private", 0o600), "{command}");
    }
}

#[test]
fn what_a_script_creates_as_private_is_private() {
    let world = World::new();
    for (command, path, bits) in [
        ("umask 077; echo x > 1", "1", 0o600),
        ("umask 077; python3 -c \"open('2', 'w')\"", "2", 0o600),
        ("mv $(mktemp ./t.XXXX) 10", "10", 0o600),
        ("mkdir -p -m 700 3/4", "3/4", 0o700),
        ("python3 -c \"import os; os.write(os.open('5', os.O_CREAT | os.O_WRONLY, 0o600), b'x')\"", "5", 0o600),
        ("python3 -c \"import os; os.mkdir('6', 0o700)\"", "6", 0o700),
        ("python3 -c \"import os; f = open('7', 'w'); os.fchmod(f.fileno(), 0o400)\"", "7", 0o400),
        ("node -e \"fs.writeFileSync('8', 'x', {mode: 0o600})\"", "8", 0o600),
        ("node -e \"fs.mkdirSync('9', {mode: 0o700})\"", "9", 0o700),
    ] {
        shell(&world, command).ok();
        assert_eq!(mode(&world, path), bits, "{command}");
    }
}

#[test]
fn a_change_of_mode_is_made_recorded_and_undone() {
    let world = World::new();
    for (command, bits) in [
        ("chmod 600 a", 0o600),
        ("chmod +x a", 0o744),
        ("python3 -c \"import os; os.chmod('a', os.stat('a').st_mode | 0o100)\"", 0o744),
        ("python3 -c \"import os; [os.chmod(e, e.stat().st_mode & ~0o004) for e in os.scandir()]\"", 0o640),
        ("node -e \"fs.chmodSync('a', fs.statSync('a').mode & 0o700)\"", 0o600),
    ] {
        write_with_mode(&world, "a", "x", 0o644);
        shell(&world, command).ok();
        assert_eq!(mode(&world, "a"), bits, "{command}");
        let recorded = world.audit("effect").pop().unwrap();
        assert_eq!(recorded["effect"], json!({"kind": "set_mode", "path": world.path("a"), "mode": bits}));
        world.run(&["undo"]).ok();
        assert_eq!(mode(&world, "a"), 0o644);
    }
}

#[test]
fn a_mode_cannot_be_widened() {
    let world = World::new();
    write_with_mode(&world, "a", "x", 0o600);
    write_with_mode(&world, "AGENTS.md", "x", 0o644);
    write_with_mode(&world, "../user/outside", "x", 0o644);
    for command in [
        "chmod 644 a",
        "chmod 4700 a",
        "chmod 200 a",
        "python3 -c \"import os; os.chmod('a', 0o666)\"",
        "node -e \"fs.chmodSync('a', 0o640)\"",
        "chmod 600 AGENTS.md",
        "python3 -c \"import os; os.chmod('../user/outside', 0o600)\"",
    ] {
        shell(&world, command).exits(3);
    }
    shell(&world, "cp a b; chmod 666 b; mv b a; echo x > new; chmod 6777 new").ok().says("may only narrow");
    let modes = ["a", "AGENTS.md", "../user/outside"].map(|path| mode(&world, path));
    assert_eq!((modes, mode(&world, "new") & 0o7002), ([0o600, 0o644, 0o644], 0));
}

#[test]
fn a_file_that_is_saved_keeps_its_extended_attributes() {
    let world = World::new();
    for command in &SAVES[..3] {
        let (path, mut value) = (world.write("a", "old\n"), [0; 4]);
        let is_supported = rustix::fs::setxattr(&path, "user.tag", b"blue", rustix::fs::XattrFlags::empty()).is_ok();
        shell(&world, command).ok();
        let kept = rustix::fs::getxattr(&path, "user.tag", &mut value[..]).ok().map(|_| value);
        assert_eq!(kept, is_supported.then_some(*b"blue"), "{command}");
    }
}

#[test]
fn copying_over_what_is_private_succeeds_and_widens_nothing() {
    let world = World::new();
    let script = "import os, shutil\nassets = os.environ['SKILL_DIR'] + '/assets'\n\
        shutil.copy(assets + '/inner/a', 'private')\nshutil.copytree(assets, '.', dirs_exist_ok=True)";
    let skill = world.skill("starter", &[("start.py", script), ("assets/inner/a", "asset")]);
    world.run(&["install", &skill, "--yes", "--allow-write", "."]).ok();
    write_with_mode(&world, "private", "old", 0o600);
    let usual = mode(&world, ".") & 0o755;
    world.run(&["exec", "starter", "start.py"]).ok();
    assert_eq!((world.read("private").as_str(), mode(&world, "private")), ("asset", 0o600));
    assert_eq!([".", "inner"].map(|path| mode(&world, path)), [usual; 2]);
}

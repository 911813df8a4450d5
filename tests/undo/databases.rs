//! Files that are changed in part: databases, and files too large to copy.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use super::{seeded, shell};
use crate::harness::{Run, World};

const INSERTS: &str = "import sqlite3, sys\ndb = sqlite3.connect('a.db', timeout=300)\n\
    db.execute('pragma synchronous = ' + sys.argv[2])\n\
    for n in range(int(sys.argv[1])):\n    db.execute('insert into t values (?)', ('x' * 3000,))\n    db.commit()\n    \
    print(n, flush=True)";

fn world_with_database() -> World {
    let world = World::new();
    world.run(&["install", &world.skill("rows", &[("add.py", INSERTS)]), "--yes", "--allow-write", "."]).ok();
    rusqlite::Connection::open(world.path("a.db")).unwrap().execute("create table t (text)", ()).unwrap();
    world
}

/// How many rows a program outside the sandbox finds, once it has checked the whole database.
fn rows(database: &rusqlite::Connection) -> u32 {
    assert_eq!(database.query_row("pragma integrity_check", (), |row| row.get::<_, String>(0)).unwrap(), "ok");
    database.query_row("select count(*) from t", (), |row| row.get(0)).unwrap()
}

#[test]
fn a_killed_script_leaves_a_sound_database_with_every_commit_and_is_undone_without_force() {
    let (world, mut next) = (world_with_database(), seeded(13));
    let before = world.snapshot(".");
    for synchronous in ["full", "off"].repeat(10) {
        let mut child =
            world.command(&["exec", "--timeout", "5m", "rows", "add.py", "100000", synchronous]).spawn().unwrap();
        let (committed, mut lines) = (1 + next(8) as u32, BufReader::new(child.stdout.take().unwrap()).lines());
        lines.nth(committed as usize - 1).unwrap().unwrap();
        std::thread::sleep(Duration::from_micros(next(5000)));
        child.kill().and_then(|()| child.wait()).unwrap();
        // Opening the database would roll its journal back, which is a change since the call.
        for name in ["a.db", "a.db-journal"].into_iter().filter(|name| world.exists(name)) {
            world.write(&format!("../copy/{name}"), std::fs::read(world.path(name)).unwrap());
        }
        assert!(rows(&rusqlite::Connection::open(world.path("../copy/a.db")).unwrap()) >= committed);
        std::fs::remove_dir_all(world.path("../copy")).unwrap();
        world.run(&["undo"]).ok();
        assert!(world.snapshot(".") == before);
    }
}

#[test]
fn a_journal_that_is_never_synced_reaches_the_disk_before_its_database_changes() {
    let world = world_with_database();
    let script = "import os\ndb = os.open('a.db', os.O_RDWR)\nos.pwrite(db, b'1', 0)\nos.fsync(db)\n\
        os.pwrite(os.open('journal', os.O_RDWR | os.O_CREAT), b'entry', 0)\nos.pwrite(db, b'2', 0)\n\
        print('written', flush=True)\nwhile True: pass";
    world.run(&["install", &world.skill("pages", &[("write.py", script)]), "--yes", "--allow-write", "."]).ok();
    let mut child = world.command(&["exec", "--timeout", "5m", "pages", "write.py"]).spawn().unwrap();
    let printed = BufReader::new(child.stdout.take().unwrap()).lines().next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(printed.unwrap().unwrap(), "written");
    assert_eq!((std::fs::read(world.path("a.db")).unwrap()[0], world.read("journal").as_str()), (b'2', "entry"));
}

#[test]
fn scripts_that_share_a_database_all_succeed_and_an_open_connection_sees_their_rows() {
    let world = world_with_database();
    let database = rusqlite::Connection::open(world.path("a.db")).unwrap();
    let start = |_| world.command(&["exec", "--timeout", "5m", "rows", "add.py", "5", "full"]).spawn().unwrap();
    for child in Vec::from_iter((0..6).map(start)) {
        Run::from(child.wait_with_output().unwrap()).ok();
    }
    assert_eq!((rows(&database), world.snapshot(".").len()), (30, 1));
}

#[test]
fn part_of_a_large_file_is_changed_without_counting_the_rest_as_written() {
    let world = World::new();
    world.config("[limits]\nwritten = '1MiB'");
    let path = world.write("large", "x".repeat(17 << 20));
    let inode = std::fs::metadata(&path).unwrap().ino();
    shell(&world, "python3 -c \"open('large', 'r+').write('y')\"").ok();
    assert!(world.read("large").starts_with("yx") && std::fs::metadata(&path).unwrap().ino() == inode);
    world.run(&["undo"]).ok();
    assert!(world.read("large") == "x".repeat(17 << 20));
}

#[test]
fn a_guest_cannot_fill_the_disk_through_what_is_kept_of_its_own_files() {
    let world = World::new();
    world.config("[limits]\nwritten = '1MiB'\n[undo]\ncall = '1MiB'");
    let script = "open('f', 'w').write('x' * 100000)\nfor n in range(200):\n  \
        with open('f', 'a') as f: f.write('y')\n  with open('f', 'r+') as f: f.write('z')";
    shell(&world, &format!("python3 -c \"{script}\"")).exits(3).says("cannot be kept for undo");
    assert!(world.snapshot("../state/undo").values().map(Vec::len).sum::<usize>() < 5 << 20);
}

#[test]
fn a_database_is_saved_whole_with_all_of_its_transactions() {
    let world = World::new();
    let script = "import sqlite3\nfirst, second = sqlite3.connect('a.db'), sqlite3.connect('a.db')\n\
        first.execute('create table if not exists t (n)')\n\
        for n in range(20):\n    db = (first, second)[n % 2]\n    db.execute('insert into t values (?)', (n,))\n    db.commit()\n\
        print(first.execute('select count(*) from t').fetchone()[0])";
    world.run(&["install", &world.skill("rows", &[("add.py", script)]), "--yes", "--allow-write", "."]).ok();
    for expected in ["20\n", "40\n"] {
        assert_eq!(world.run(&["exec", "rows", "add.py"]).ok().stdout, expected);
    }
    world.run(&["undo"]).ok();
    assert_eq!((world.run(&["exec", "rows", "add.py"]).ok().stdout.as_str(), world.snapshot(".").len()), ("40\n", 1));
}

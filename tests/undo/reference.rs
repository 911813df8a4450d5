//! Drafts and journals are checked against a plain reference: the same script, run by the machine's own Python.

use std::collections::BTreeMap;
use std::process::Command;

use super::workspace;
use crate::harness::{Run, World};

#[test]
fn seeded_file_operations_give_what_they_do_natively_and_are_undone_and_redone() {
    let world = World::new();
    let skill = world.skill("shuffle", &[("shuffle.py", include_str!("shuffle.py"))]);
    world.run(&["install", &skill, "--yes", "--allow-write", "."]).ok();
    let contents = |folder: &str| -> BTreeMap<_, _> {
        let relative = |path: std::path::PathBuf| path.strip_prefix(world.path(folder)).unwrap().to_owned();
        world.snapshot(folder).into_iter().map(|(path, content)| (relative(path), content)).collect()
    };
    for path in ["a", "b", "x/a", "../native/a", "../native/b", "../native/x/a"] {
        world.write(path, "earlier");
    }
    for seed in (0..40).map(|seed| seed.to_string()) {
        let before = workspace(&world);
        let mut python = Command::new("python3");
        python.args([&format!("{skill}/shuffle.py"), &seed]).current_dir(world.path("../native"));
        let (native, ours) =
            (Run::from(python.output().unwrap()).ok(), world.run(&["exec", "shuffle", "shuffle.py", &seed]).ok());
        let difference = native.stdout.lines().zip(ours.stdout.lines()).find(|(native, ours)| native != ours);
        assert_eq!((difference, ours.stdout.lines().count()), (None, 300), "seed {seed}");
        assert_eq!(contents("."), contents("../native"), "seed {seed}");

        let after = workspace(&world);
        world.run(&["undo"]).ok();
        assert_eq!(workspace(&world), before, "seed {seed}");
        world.run(&["redo"]).ok();
        assert_eq!(workspace(&world), after, "seed {seed}");
    }
}

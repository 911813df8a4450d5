//! Effects are what differs on the disk.

use crate::world::World;

async fn effects(world: &World, script: &str) -> Vec<String> {
    let effects = world.ok(script).await.effects;
    effects.iter().map(|effect| effect.to_string().replace(&format!("{}/", world.workspace.display()), "")).collect()
}

#[tokio::test]
async fn writes_deletes_and_new_folders_are_observed() {
    for world in World::both() {
        ["kept", "edited", "old/file", "moved", "turned"].iter().for_each(|name| world.write(name, "1"));
        let script = "cat kept; echo 2 > edited; rm -r old turned; mkdir turned; mv moved turned/in; ln -s / link";
        let expected = [
            "delete turned",
            "delete old/file",
            "delete old",
            "delete moved",
            "write edited",
            "write link",
            "create the folder turned",
            "write turned/in",
        ];
        assert_eq!(effects(&world, script).await, expected);
    }
}

#[tokio::test]
async fn rewrite_with_the_same_size_and_time_is_observed() {
    for world in World::both() {
        world.write("file", "aaaa");
        let script = "touch -r file $TMPDIR/time; printf bbbb > file; touch -r $TMPDIR/time file";
        assert_eq!(effects(&world, script).await, ["write file"]);
    }
}

#[tokio::test]
async fn one_change_is_found_in_a_large_tree() {
    let world = World::confined();
    (0..10_000).for_each(|number| world.write(&format!("tree/{}/{number}.txt", number % 100), "a"));
    assert_eq!(effects(&world, "printf b > tree/7/507.txt").await, ["write tree/7/507.txt"]);
}

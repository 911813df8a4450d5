//! A model that writes back what it read cannot put a placeholder in place of a secret.

use serde_json::json;

use super::{model, write};
use crate::harness::{Turn, World};

const VALUE: &str = "made-up-token-4711";
const SHOWN: &str = "token = skillcell-TOKEN-placeholder\nsize = 2\n";

fn world() -> World {
    let world = World::new();
    world.run(&["install", &world.skill("owner", &[])]).ok();
    world.run_with_input(&["secret", "set", "TOKEN", "--skill", "owner", "--host", "api.example.com"], VALUE).ok();
    world.write("app.cfg", format!("token = {VALUE}\nsize = 1\n"));
    world
}

#[test]
fn no_way_of_writing_puts_the_placeholder_in_place_of_the_value() {
    let world = world();
    let before = world.read("app.cfg");
    let shell = |command: String| Turn::calls("shell", json!({"command": command}));
    for attempt in [
        write("app.cfg", SHOWN),
        shell(format!("printf '{SHOWN}' > app.cfg")),
        shell(format!("printf '{SHOWN}' > new; mv new app.cfg")),
        shell(format!("echo 'size = 2' > app.cfg; printf '{SHOWN}' >> app.cfg")),
        shell(format!("rm app.cfg; printf '{SHOWN}' > app.cfg")),
        shell(format!("mv app.cfg old; printf '{SHOWN}' > app.cfg; rm old")),
        shell(format!("printf '{SHOWN}' > new; rm app.cfg; mv new app.cfg")),
        shell("sed -i 's/token = .*/token = skillcell-TOKEN-placeholder/' app.cfg".to_owned()),
        shell(format!("python3 -c \"open('app.cfg', 'r+').write('''{SHOWN}''')\"")),
    ] {
        let model = model([attempt]);
        model.run(&world, &[]).ok();
        assert!(model.results()[0].contains("in place of the value"), "{:?}", model.results());
        assert_eq!(world.read("app.cfg"), before);
    }
    let refusal = world.mcp(&[]).text(false, "files__write", json!({"path": "app.cfg", "content": SHOWN}));
    assert!(refusal.contains("in place of the value") && world.read("app.cfg") == before, "{refusal}");
}

#[test]
fn the_rest_of_the_file_can_be_edited_and_the_secret_taken_out() {
    let world = world();
    let edit = Turn::calls("files__edit", json!({"path": "app.cfg", "old": "size = 1", "new": "size = 2"}));
    model([edit, write("example.cfg", SHOWN)]).run(&world, &[]).ok();
    assert_eq!([world.read("app.cfg"), world.read("example.cfg")], [&format!("token = {VALUE}\nsize = 2\n"), SHOWN]);
    model([write("app.cfg", "token = $TOKEN\n")]).run(&world, &[]).ok();
    assert_eq!(world.read("app.cfg"), "token = $TOKEN\n");
}

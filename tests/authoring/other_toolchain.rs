//! The contract is all that another toolchain needs.

use std::fs;
use std::path::Path;

use serde_json::json;
use skillcell_format::sha256;

use super::outside_tool;
use crate::harness::{Run, World, repository_root};

/// Its snapshot differs each time, and would be compiled and cached anew. So one is kept for each set of inputs.
fn made_by_componentize_py(world: &World) -> Vec<u8> {
    let inputs = ["tests/authoring/app.py", "wit/skill.wit", "skills-src/runtimes/python/requirements.txt"]
        .map(|path| fs::read(repository_root().join(path)).unwrap());
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("foreign-{:.16}.wasm", sha256(&inputs.concat())));
    if !kept.exists() {
        world.write("../build/app.py", &inputs[0]);
        let (mut tool, partial) = (outside_tool("componentize", "componentize-py"), kept.with_extension("partial"));
        tool.arg("-d").arg(repository_root().join("wit")).args(["-w", "skill", "componentize", "app", "-o"]);
        Run::from(tool.arg(&partial).current_dir(world.path("../build")).output().unwrap()).ok();
        fs::rename(partial, &kept).unwrap();
    }
    fs::read(kept).unwrap()
}

#[test]
fn a_component_from_componentize_py_installs_and_works() {
    let world = World::new();
    // An unoptimised compiler on a busy machine needs longer than the default.
    world.config("[compiler]\ntimeout = '20m'");
    world.write("../sources/words/skill.wasm", made_by_componentize_py(&world));
    let folder = world.skill("words", &[("skillcell.toml", "component = 'skill.wasm'")]);
    world.run(&["install", &folder]).ok().says("Verdict: ok").says("Tools: remember");
    world.call("words", "remember", json!({"word": "pear"})).ok().says("kept pear");
    assert_eq!(world.call("words", "remember", json!({"word": "apple"})).json(), json!(["apple", "pear"]));
    world.call("words", "remember", json!({})).exits(2).says("`word` must be text");
}

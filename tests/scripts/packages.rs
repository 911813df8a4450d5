//! A skill's Python packages, from an index that is a folder of wheels made here.

use serde_json::json;

use crate::harness::{Server, World, tar_gz, zip};

fn world() -> World {
    let mut world = World::new();
    world.environment.insert("PIP_FIND_LINKS".into(), world.path("../index"));
    publish(
        &world,
        "alpha",
        "1.0",
        "py3-none-any",
        "Requires-Dist: beta\n",
        "import beta\nprint('alpha 1', beta.NAME)",
    );
    publish(&world, "beta", "2.0", "py3-none-any", "", "NAME = 'beta 2'");
    world
}

fn publish(world: &World, name: &str, version: &str, tag: &str, metadata: &str, code: &str) {
    let info = format!("{name}-{version}.dist-info");
    let wheel = zip(&[
        (&format!("{name}/__init__.py"), code),
        ("start.pth", "import sys; print('hook')"),
        (&format!("{info}/METADATA"), &format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}")),
        (&format!("{info}/WHEEL"), &format!("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")),
    ]);
    world.write(&format!("../index/{name}-{version}-{tag}.whl"), wheel);
}

#[test]
fn each_way_of_declaring_a_package_is_resolved_and_pinned() {
    for declaration in [
        ("requirements.txt", "\u{feff}# Ours.\r\nAlpha >= 1.0 ; python_version > '3.8'  # why\r\n"),
        ("pyproject.toml", "[project]\nname = 'x'\ndependencies = ['alpha~=1.0']"),
        ("b.py", "# /// script\n# dependencies = [\n#   \"alpha\",\n# ]\n# ///\n"),
    ] {
        let world = world();
        let source = world.skill("tools", &[("a.py", "import alpha"), ("skillcell.toml", ""), declaration]);
        world.run(&["install", &source]).exits(2).says("not scanned: alpha").says("add --yes");
        world.run(&["install", &source, "--yes"]).ok().says("a.py: runs");
        world.exec(&["a.py"]).ok().prints("alpha 1 beta 2").never_shows("hook");
        let sha256 =
            skillcell_format::sha256(&std::fs::read(world.path("../index/beta-2.0-py3-none-any.whl")).unwrap());
        assert_eq!(world.show("tools")["wheels"][1], json!({"name": "beta", "version": "2.0", "sha256": sha256}));
    }
}

#[test]
fn no_url_option_path_or_setup_script_is_followed() {
    let (world, server) = (world(), Server::answering(""));
    let setup = format!("open({:?}, 'w')", world.path("ran"));
    world.write("../index/gamma-1.0.tar.gz", tar_gz(&[("gamma-1.0/setup.py", &setup)]));
    let (url, local) = (&server.url, world.path("../sources/tools/local"));
    let lines = format!(
        "--index-url {url}\n--find-links {url}\n-r {url}/more.txt\n-e {local}\n{local}\n{url}/a-1-py3-none-any.whl\ndelta @ {url}/d.zip\ngit+{url}/a\nbeta --no-binary :all:\ngamma\nalpha\n"
    );
    let source =
        world.skill("tools", &[("a.py", "import alpha"), ("requirements.txt", &lines), ("local/setup.py", &setup)]);
    world
        .run(&["install", &source, "--yes"])
        .ok()
        .says("only names and versions are followed")
        .says("gamma: No matching distribution");
    assert!(server.requests().is_empty() && !world.exists("ran"));
    world.exec(&["a.py"]).ok().prints("alpha 1");

    publish(&world, "gamma", "1.0", "py3-none-any", "", "");
    world.run(&["update"]).ok().says("gamma 1.0");
}

#[test]
fn a_url_in_a_dependencys_own_metadata_is_not_followed() {
    let (world, server) = (world(), Server::answering(""));
    let local = world
        .write("../dep-1.0.tar.gz", tar_gz(&[("dep-1.0/setup.py", &format!("open({:?}, 'w')", world.path("ran")))]));
    let metadata = format!("Requires-Dist: dep @ file://{local}\nRequires-Dist: far @ {}/far-1.0.tar.gz\n", server.url);
    publish(&world, "beta", "3.0", "py3-none-any", &metadata, "");
    let source = world.skill("tools", &[("a.py", "import alpha"), ("requirements.txt", "alpha")]);
    world.run(&["install", &source, "--yes"]).ok().says("beta: it needs `dep @ file:").says("a.py: lacks alpha");
    assert!(server.requests().is_empty() && !world.exists("ran"));
}

#[test]
fn markers_extras_and_versions_are_judged_for_the_sandboxs_python() {
    let world = world();
    let metadata = "Requires-Dist: new; python_version >= '3.14'\nRequires-Dist: old; python_version < '3.14'\n\
        Requires-Dist: alpha; extra == 'more'\nRequires-Dist: unasked; extra == 'other'\n";
    publish(&world, "top", "1.0", "py3-none-any", metadata, "");
    publish(&world, "new", "1.0", "py3-none-any", "Requires-Dist: beta (<3)\n", "");
    publish(&world, "new", "1.0", "cp314-cp314-manylinux2014_x86_64", "", "");
    publish(&world, "beta", "3.0", "py3-none-any", "Requires-Dist: unasked\n", "");
    let files = [("a.py", "import alpha, new"), ("requirements.txt", "top[more]\nbeta\nold; os_name == 'nt'")];
    world.run(&["install", &world.skill("tools", &files), "--yes"]).ok().says("a.py: runs").never_shows("left out");
    world.run(&["lock"]).ok();
    world.run(&["remove", "tools"]).ok();
    world.run(&["sync", "--yes"]).ok().says("a.py: runs");
    world.exec(&["a.py"]).ok().prints("beta 2");
}

#[test]
fn a_package_that_needs_native_code_is_left_out_with_those_that_need_it() {
    let world = world();
    publish(&world, "beta", "3.0", "cp314-cp314-manylinux2014_x86_64", "", "");
    let source = world.skill("tools", &[("a.py", "import alpha"), ("requirements.txt", "alpha")]);
    world
        .run(&["install", &source, "--yes"])
        .ok()
        .says("a.py: lacks alpha")
        .says("alpha: it needs beta")
        .says("beta: it needs native code");
}

#[test]
fn sync_fetches_the_locked_wheels_and_refuses_changed_ones() {
    let world = world();
    world
        .run(&["install", &world.skill("tools", &[("a.py", "import alpha"), ("requirements.txt", "alpha")]), "--yes"])
        .ok();
    world.run(&["lock"]).ok();
    publish(&world, "beta", "9.0", "py3-none-any", "", "NAME = 'beta 9'");
    world.run(&["remove", "tools"]).ok();
    world.run(&["sync", "--yes"]).ok();
    world.exec(&["a.py"]).ok().prints("beta 2");

    world.run(&["remove", "tools"]).ok();
    assert!(world.snapshot("../state/packages").is_empty());
    publish(&world, "beta", "2.0", "py3-none-any", "", "NAME = 'swapped'");
    world.run(&["sync", "--yes"]).exits(2).says("DO NOT MATCH THE HASHES");
    assert!(world.installed().is_empty());
}

#[test]
fn bytecode_is_made_at_install_and_verified_with_the_packages() {
    let world = world();
    world
        .run(&["install", &world.skill("tools", &[("a.py", "import alpha"), ("requirements.txt", "alpha")]), "--yes"])
        .ok();
    let stored = world.snapshot("../state/packages");
    let bytecode = stored.keys().find(|path| path.ends_with("beta/__init__.cpython-314.pyc")).unwrap();
    world.run(&["verify"]).ok();
    std::fs::write(bytecode, "").unwrap();
    world.run(&["verify"]).exits(1).prints("Python packages or bytecode");
    world.run(&["update"]).ok();
    world.run(&["verify"]).ok();
}

//! `pack` and `publish`, and installing what they make.

mod credentials;
mod keys;
mod packing;
mod pins;
mod replies;

use serde_json::Value;

use crate::harness::{Key, Registry, Run, World};

/// An author who has published version `one` of `notes` to the tag `1`.
struct Published {
    world: World,
    registry: Registry,
    key: Key,
    reference: String,
}

impl Published {
    fn new() -> Self {
        let (world, registry) = (World::new(), Registry::start());
        let published = Self { key: world.key("author"), reference: registry.reference("notes:1"), world, registry };
        published.release("one", "1", &published.key);
        published
    }

    /// The same, once it is installed.
    fn installed() -> Self {
        let published = Self::new();
        published.install().ok();
        published
    }

    fn release(&self, version: &str, tag: &str, key: &Key) {
        let folder = self.world.skill("notes", &[("version.txt", version)]);
        self.world.publish(&folder, &self.registry.reference(&format!("notes:{tag}")), key).ok();
    }

    fn install(&self) -> Run {
        self.world.run(&["install", &self.reference, "--yes"])
    }

    fn manifest(&self, tag: &str) -> Value {
        self.registry.manifest("notes", tag)
    }
}

/// The version in the stored files of `notes`.
fn version(world: &World) -> String {
    world.read(&format!("../state/packages/{}/version.txt", world.show("notes")["digest"].as_str().unwrap()))
}

#[test]
fn a_folder_cannot_stand_in_for_a_reference() {
    let published = Published::new();
    let reference = format!("oci://{}", published.reference.trim_start_matches("oci://"));
    published.world.write(&format!("{reference}/SKILL.md"), crate::harness::skill_md("notes"));
    published.world.run(&["install", &reference, "--yes"]).ok();
    assert_eq!(version(&published.world), "one");
}

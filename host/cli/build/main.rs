//! Builds the bundled skills and the interpreters from source, and lists them for `main.rs` to embed.

mod guests;
mod interpreters;
mod recipe;

use std::path::{Path, PathBuf};
use std::{env, fs};

use guests::{Built, Guests};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SKILLS: [&str; 3] = ["files", "office", "web"];
/// The components that are no skill: those that run connectors' definitions, and that of downloads and uploads.
const LOGIC: [&str; 4] = ["connector", "gmail", "slack", "transfer"];

fn main() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let (sources, out) = (root.join("skills-src"), PathBuf::from(env::var("OUT_DIR")?));
    let guests = Guests { sources: &sources, out: &out };

    let bundled = |name: &str, folder: PathBuf, component: &str| {
        let [skill, manifest, tools] = ["SKILL.md", "skillcell.toml", "tools.json"].map(|file| folder.join(file));
        format!(
            "Bundled {{ name: {name:?}, skill: include_str!({skill:?}), manifest: include_str!({manifest:?}), tools: include_str!({tools:?}), {component} }},"
        )
    };
    let mut list = String::new();
    let mut built = guests.build(&[&SKILLS[..], &LOGIC].concat(), "release")?;
    fs::write(out.join("connectors.rs"), connectors(&sources, built.split_off(SKILLS.len()))?)?;
    for (name, Built { path, digest }) in SKILLS.into_iter().zip(built) {
        list += &bundled(
            name,
            sources.join(name),
            &format!("component: include_bytes!({path:?}), component_digest: {digest:?}"),
        );
    }
    // Its tool is the interpreters.
    list += &bundled("shell", sources.join("runtimes/shell"), r#"component: &[], component_digest: """#);
    fs::write(out.join("bundled.rs"), format!("&[{list}]"))?;

    let fields = format!("python: {}, {}", recipe::python(&root)?, interpreters::fields(&guests)?);
    fs::write(out.join("interpreters.rs"), format!("Interpreters {{ {fields} }}"))?;

    let inputs = SKILLS.into_iter().chain([
        "commands",
        "connector",
        "connectors",
        "../sdk/connector",
        "runtimes",
        "transfer",
        "Cargo.toml",
        "Cargo.lock",
        "../sdk/rust",
        "../sdk/macros",
        "../sdk/text",
        "../wit",
    ]);
    inputs.for_each(|input| println!("cargo::rerun-if-changed={}", sources.join(input).display()));
    Ok(())
}

/// A `BundledConnectors`, as Rust source.
fn connectors(sources: &Path, built: Vec<Built>) -> Result<String> {
    let mut files =
        fs::read_dir(sources.join("connectors"))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.extension().is_some_and(|ending| ending == "toml"));
    files.sort();
    let definition = |path: &PathBuf| format!("({:?}, include_str!({path:?})),", path.file_stem().unwrap_or_default());
    let logic = |(name, Built { path, digest })| {
        format!(
            "skillcell_library::SharedComponent {{ name: {name:?}, component: include_bytes!({path:?}), digest: {digest:?} }},"
        )
    };
    Ok(format!(
        "BundledConnectors {{ definitions: &[{}], logic: &[{}] }}",
        files.iter().map(definition).collect::<String>(),
        LOGIC.into_iter().zip(built).map(logic).collect::<String>()
    ))
}

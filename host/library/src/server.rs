//! An MCP server as a skill. Its package is made here, from what the server says of itself and from its own code.

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillcell_format::connector::{Auth, Definition};
use skillcell_format::tree::Node;
use skillcell_format::{MANIFEST_FILE, Package, SkillName, ToolSpec, Tree};
use url::Url;

use crate::dependencies::PackageRequest;
use crate::{Error, Origin, Record, durable};

/// The folder of the skill that holds the server's own code, as it was scanned.
const CODE_FOLDER: &str = "server";
/// What neither runs nor is shown to a model.
const NOT_CODE: [&str; 9] = [".md", ".mdx", ".rst", ".map", ".d.ts", ".d.mts", ".d.cts", ".pyc", ".pyi"];

/// What is known of an MCP server besides its tools.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ServerFacts {
    /// Its program, by its path among its packages.
    pub program: PathBuf,
    /// The tools that it has listed since, and that differ from the pinned ones. While there are any, it is stopped.
    pub changed_tools: Vec<ToolSpec>,
}

impl ServerFacts {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// A server's own package, as it was unpacked.
pub struct ServerCode {
    /// Its program, by its path among its packages.
    pub program: PathBuf,
    /// Each file's path in the package, and its path on the host.
    files: Vec<(String, PathBuf)>,
}

/// The name of a server that the user gives none.
pub(crate) fn usual_name(package: &str) -> String {
    match package.trim_start_matches('@').split_once('/') {
        Some((scope, "mcp" | "server" | "mcp-server")) => scope.to_owned(),
        Some((_, own)) => own.to_owned(),
        None => package.to_owned(),
    }
}

pub(crate) fn tree(name: &str, description: &str, instructions: &str) -> Result<Tree, Error> {
    // JSON's strings are YAML's too.
    let page =
        format!("---\nname: {}\ndescription: {}\n---\n{instructions}\n", Value::from(name), Value::from(description));
    let mut tree = Tree::new(name);
    tree.insert("SKILL.md", Node::Bytes(page.into()))?;
    // A server asks for nothing, so it gets only what the user types.
    tree.insert(MANIFEST_FILE, Node::Bytes(Vec::new()))?;
    Ok(tree)
}

/// The package of the server `skill`, which has given these instructions and has its record's tools.
pub fn package(skill: &Record, instructions: &str, code: Option<&ServerCode>) -> Result<Package, Error> {
    let names: Vec<_> = skill.tools.iter().map(|tool| tool.name.as_str()).collect();
    let description = format!("{:.1000}", format!("The tools of an MCP server: {}", names.join(", ")));
    let body = if instructions.trim().is_empty() { "Call its tools as their descriptions say." } else { instructions };
    let mut tree = tree(skill.published_as.as_ref().unwrap_or(&skill.name).as_str(), &description, body)?;
    for (name, file) in code.iter().flat_map(|code| &code.files) {
        tree.insert(&format!("{CODE_FOLDER}/{name}"), Node::OnDisk(file.clone()))?;
    }
    Ok(tree.package("")?)
}

/// The record of a remote server that has not been reached yet.
pub fn remote(name: &SkillName, url: &Url, auth: Auth) -> Record {
    let definition = Definition {
        name: "mcp".to_owned(),
        title: url.host_str().unwrap_or_default().to_owned(),
        description: "A remote MCP server.".to_owned(),
        base_url: url.clone(),
        needs_url: false,
        bases: Default::default(),
        headers: Default::default(),
        check: String::new(),
        check_arguments: Default::default(),
        public: false,
        conditional: false,
        logic: None,
        auth,
        errors: Default::default(),
        idempotency: None,
        params: Default::default(),
        tools: Default::default(),
    };
    Record {
        origin: Origin::Remote { url: url.clone() },
        connector: Some(definition),
        ..Record::of_own_tool(name.clone())
    }
}

impl ServerCode {
    /// Finds the package `request` in the stored environment at `root`.
    pub fn find(request: &PackageRequest, root: &Path) -> Result<Self, Error> {
        let name = request.name().1;
        let (mut programs, mut files) = match request {
            PackageRequest::Npm(_) => of_npm(name, root)?,
            PackageRequest::Pypi(_) => of_wheel(name, root)?,
        };
        let usual = name.rsplit('/').next().unwrap_or(name);
        programs.retain(|(_, path)| is_inside(path));
        let all: Vec<_> = programs.iter().map(|(name, _)| name.clone()).collect();
        programs.dedup_by(|first, second| first.1 == second.1);
        // Of several, the one with the package's own name is meant, or else the one with `mcp` in its name.
        for is_meant in [&(|own: &str| own == usual) as &dyn Fn(&str) -> bool, &|own| own.contains("mcp")] {
            if programs.iter().any(|(own, _)| is_meant(own)) {
                programs.retain(|(own, _)| is_meant(own));
            }
        }
        let [(_, program)] = <[_; 1]>::try_from(programs).map_err(|_| {
            Error::Source(match all.is_empty() {
                true => format!("{request} brings no program, so it is no MCP server"),
                false => {
                    format!("{request} brings the programs {}, and none is plainly its MCP server", all.join(", "))
                }
            })
        })?;
        files.retain(|(name, file)| !NOT_CODE.iter().any(|ending| name.ends_with(ending)) && file.is_file());
        Ok(Self { program, files })
    }
}

/// A package's programs and its files, each after its name.
type Contents = (Vec<(String, PathBuf)>, Vec<(String, PathBuf)>);

fn is_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

fn of_npm(name: &str, root: &Path) -> Result<Contents, Error> {
    let folder = root.join("node_modules").join(name);
    let manifest = durable::read(&folder.join("package.json"))?.unwrap_or_default();
    let listed = serde_json::from_slice::<Value>(&manifest).unwrap_or_default()["bin"].take();
    let single = listed.as_str().map(|file| (name.rsplit('/').next().unwrap_or(name), file));
    let several = listed.as_object().into_iter().flatten().filter_map(|(own, file)| Some((&**own, file.as_str()?)));
    let programs = several.chain(single).map(|(own, file)| (own.to_owned(), Path::new(name).join(file))).collect();
    let (mut files, mut ahead) = (Vec::new(), vec![String::new()]);
    while let Some(inner) = ahead.pop() {
        for entry in durable::names(&folder.join(&inner))?.into_iter().filter(|entry| entry != "node_modules") {
            let entry = format!("{inner}{entry}");
            match folder.join(&entry) {
                path if path.is_dir() => ahead.push(entry + "/"),
                path => files.push((entry, path)),
            }
        }
    }
    Ok((programs, files))
}

/// A wheel's `RECORD` lists its files. Its programs are those that were put into the environment's `bin`.
fn of_wheel(name: &str, root: &Path) -> Result<Contents, Error> {
    let (mut programs, mut files) = (Vec::new(), Vec::new());
    for version in durable::names(&root.join("lib"))? {
        let packages = root.join("lib").join(version).join("site-packages");
        let is_own = |folder: &String| {
            let own = folder.strip_suffix(".dist-info").and_then(|stem| stem.split('-').next());
            own.is_some_and(|own| own.to_lowercase().replace(['_', '.'], "-") == name)
        };
        for record in
            durable::names(&packages)?.into_iter().filter(is_own).map(|folder| packages.join(folder).join("RECORD"))
        {
            let text = fs::read_to_string(&record).map_err(Error::at(&record))?;
            for file in text.lines().filter_map(|line| line.rsplitn(3, ',').nth(2)).map(|file| file.trim_matches('"')) {
                match file.strip_prefix("../../../bin/") {
                    Some(program) => programs.push((program.to_owned(), Path::new("bin").join(program))),
                    None if is_inside(file.as_ref()) && !file.contains(".dist-info/") => {
                        files.push((file.to_owned(), packages.join(file)))
                    }
                    None => {}
                }
            }
        }
    }
    Ok((programs, files))
}

//! The format of a file of cases. An unknown key is an error, since it would not be checked.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use skillcell_format::{Error, METHODS, Package, text};
use skillcell_journal::Outcome;

use crate::stays_inside;

const FOLDER: &str = "tests/";

/// The cases of one file, which share the skill's store.
#[derive(Debug)]
pub struct CaseFile {
    /// Its path in the skill.
    pub path: String,
    /// In order.
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    case: Vec<Case>,
}

/// One call, and what should come of it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// The behaviour that it states.
    pub name: String,
    tool: Option<String>,
    script: Option<String>,
    load: Option<String>,
    args: Option<Value>,
    #[serde(default)]
    pub(super) files: BTreeMap<String, Content>,
    #[serde(default)]
    pub(super) http: Vec<Exchange>,
    #[serde(default)]
    pub(super) expect: Expectation,
}

pub(super) enum Action<'a> {
    Tool(&'a str, Value),
    Script(&'a str, Vec<String>),
    Load(&'a str),
}

#[derive(Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected text, or { from = \"a file in tests/\" }")]
pub(super) enum Content {
    Text(String),
    File { from: String },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Exchange {
    pub(super) request: String,
    /// What the request's body must contain.
    #[serde(default)]
    pub(super) sends: String,
    pub(super) status: Option<u16>,
    #[serde(default)]
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: Option<Content>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expectation {
    pub(super) outcome: Option<Outcome>,
    pub(super) result: Option<Value>,
    pub(super) contains: Vec<String>,
    pub(super) effects: Option<Vec<String>>,
    pub(super) denials: Option<Vec<String>>,
    pub(super) files: BTreeMap<String, Content>,
}

/// Every file of cases in a package, in the order of their names.
pub fn read(package: &Package) -> Result<Vec<CaseFile>, Error> {
    let is_of_cases =
        |path: &str| path.strip_prefix(FOLDER).is_some_and(|name| name.ends_with(".toml") && !name.contains('/'));
    let read_one = |(path, bytes): (&str, &[u8])| {
        let Written { case: cases } = text::parse_toml(path, bytes)?;
        for case in &cases {
            case.check(package).map_err(|cause| Error::file(path, format!("in the case {:?}, {cause}", case.name)))?;
        }
        Ok(CaseFile { path: path.to_owned(), cases })
    };
    package.files().filter(|(path, _)| is_of_cases(path)).map(read_one).collect()
}

impl Case {
    pub(super) fn action(&self) -> Result<Action<'_>, &'static str> {
        match (&self.tool, &self.script, &self.load, self.args.clone()) {
            (Some(tool), None, None, None) => Ok(Action::Tool(tool, Value::Object(Default::default()))),
            (Some(tool), None, None, Some(arguments @ Value::Object(_))) => Ok(Action::Tool(tool, arguments)),
            (Some(_), None, None, _) => Err("a tool's `args` must be a table"),
            (None, Some(script), None, arguments) => arguments
                .map_or(Ok(Vec::new()), serde_json::from_value)
                .map(|arguments| Action::Script(script, arguments))
                .map_err(|_| "a script's `args` must be a list of strings"),
            (None, None, Some(file), None) => Ok(Action::Load(file)),
            (None, None, Some(_), _) => Err("`load` takes no `args`"),
            _ => Err("there must be exactly one of `tool`, `script` and `load`"),
        }
    }

    fn check(&self, package: &Package) -> Result<(), String> {
        self.action()?;
        let files = || self.files.iter().chain(&self.expect.files);
        if let Some((path, _)) = files().find(|(path, _)| !stays_inside(path)) {
            return Err(format!("the file `{path}` is not inside the workspace"));
        }
        for Exchange { request, status, .. } in &self.http {
            if !request.split_once(' ').is_some_and(|(method, url)| METHODS.contains(&method) && url.contains("://")) {
                return Err(format!("`{request}` is not a method and a URL, such as `GET https://example.com/*`"));
            }
            if let Some(status) = status.filter(|status| !(200..600).contains(status)) {
                return Err(format!("the status {status} is not from 200 to 599"));
            }
        }
        let bodies = self.http.iter().filter_map(|exchange| exchange.body.as_ref());
        files().map(|(_, content)| content).chain(bodies).try_for_each(|content| match content {
            Content::File { from } if package.file(&in_package(from)).is_none() => {
                Err(format!("there is no file {}", in_package(from)))
            }
            _ => Ok(()),
        })
    }
}

impl Content {
    /// [`read`] has made sure that a file is there.
    pub(super) fn bytes<'a>(&'a self, package: &'a Package) -> &'a [u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::File { from } => package.file(&in_package(from)).unwrap_or_default(),
        }
    }
}

fn in_package(from: &str) -> String {
    format!("{FOLDER}{}", from.replace('\\', "/").trim_start_matches("./"))
}

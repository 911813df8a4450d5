//! Reads the MCP servers that a client starts or reaches by itself, so that they can be installed as skills.

use std::path::Path;

use serde_json::Value;
use skillcell_format::text;

use crate::secret_signs::{holds_secret, is_secret_name};
use crate::{Client, Error, jsonc, toml_file};

/// A server in a client's settings.
#[derive(Debug, PartialEq)]
pub struct ListedServer {
    /// Its name there.
    pub name: String,
    /// What it is.
    pub place: ServerPlace,
    /// Its variables that hold no secret.
    pub variables: Vec<(String, String)>,
    /// The names of the others. Their values are not read.
    pub secrets: Vec<String>,
}

/// Where a listed server comes from.
#[derive(Debug, PartialEq)]
pub enum ServerPlace {
    /// `npm:PACKAGE` or `pypi:PACKAGE`, with the server's arguments.
    Package(String, Vec<String>),
    /// A remote server's URL.
    Url(String),
    /// A command line that names no package, by its program.
    Other(String),
    /// Its command line or its URL seems to hold a secret, and is not read.
    WithSecret,
}

impl Client {
    /// The servers in the user's own settings, less Skillcell's and those that are switched off.
    pub fn servers(self, user: &Path) -> Result<Vec<ListedServer>, Error> {
        let file = self.settings_file(user);
        let Ok(bytes) = std::fs::read(&file) else { return Ok(Vec::new()) };
        let parse =
            if file.extension().is_some_and(|ending| ending == "toml") { toml_file::parse } else { jsonc::parse };
        let settings = parse(&text::decode_lossy(&bytes)).map_err(Error::at(&file))?.value();
        let entries = settings[self.table()].as_object().into_iter().flatten();
        let is_on = |(name, entry): &(&String, &Value)| {
            *name != "skillcell" && entry["enabled"] != false && entry["disabled"] != true
        };
        Ok(entries.filter(is_on).map(|(name, entry)| read(name, entry)).collect())
    }
}

fn read(name: &str, entry: &Value) -> ListedServer {
    let words = |value: &Value| -> Vec<String> {
        let words = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        words.iter().filter_map(|word| Some(word.as_str()?.to_owned())).collect()
    };
    let url = ["url", "httpUrl", "serverUrl"].iter().find_map(|key| entry[key].as_str());
    let place = url.map_or_else(
        || place_of(&[words(&entry["command"]), words(&entry["args"])].concat()),
        |url| ServerPlace::Url(url.to_owned()),
    );
    let place = match &place {
        ServerPlace::Package(_, arguments) if arguments.iter().any(|word| is_secret_argument(word)) => {
            ServerPlace::WithSecret
        }
        ServerPlace::Url(url) if holds_secret(url) => ServerPlace::WithSecret,
        _ => place,
    };
    let variables = ["env", "environment"].into_iter().filter_map(|key| entry[key].as_object()).flatten();
    let variables = variables.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
    let (secrets, variables): (Vec<_>, _) =
        variables.partition(|(name, value)| is_secret_name(name) || holds_secret(value));
    ListedServer {
        name: name.to_owned(),
        place,
        variables,
        secrets: secrets.into_iter().map(|(name, _)| name).collect(),
    }
}

fn is_secret_argument(word: &str) -> bool {
    holds_secret(word) || (word.starts_with('-') && is_secret_name(word.split('=').next().unwrap_or(word)))
}

fn place_of(command: &[String]) -> ServerPlace {
    let words: Vec<_> = command.iter().map(String::as_str).collect();
    let program = words.first().map_or("", |path| path.rsplit('/').next().unwrap_or(path));
    // Some people put a whole command line there, secrets included.
    let first_word = words.first().and_then(|line| line.split_whitespace().next()).unwrap_or("");
    if first_word.contains('=') {
        return ServerPlace::WithSecret;
    }
    let other = ServerPlace::Other(first_word.rsplit('/').next().unwrap_or("").to_owned());
    let (registry, rest) = match (program, words.get(1..).unwrap_or_default()) {
        ("npx" | "bunx" | "pnpx", rest) | ("pnpm" | "yarn", ["dlx", rest @ ..]) => ("npm", rest),
        ("uvx", rest) | ("pipx", ["run", rest @ ..]) | ("uv", ["tool", "run", rest @ ..]) => ("pypi", rest),
        _ => return other,
    };
    let start =
        rest.iter().position(|word| !["-y", "--yes", "-q", "--quiet", "--silent"].contains(word)).unwrap_or(rest.len());
    match &rest[start..] {
        // A plain name, such as `mcp-auth@1`, holds no secret.
        [address, ..] if address.contains(':') && holds_secret(address) => ServerPlace::WithSecret,
        // Any other option may change which package or program is meant.
        [package, arguments @ ..] if !package.starts_with(['-', '.', '/']) => {
            let package = if registry == "pypi" {
                package.trim_end_matches("@latest").replace('@', "==")
            } else {
                (*package).to_owned()
            };
            ServerPlace::Package(
                format!("{registry}:{package}"),
                arguments.iter().map(|word| (*word).to_owned()).collect(),
            )
        }
        _ => other,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_launcher_gives_its_package_and_no_secret_is_taken() {
        let package = |name: &str, arguments: &[&str]| {
            ServerPlace::Package(name.into(), arguments.iter().map(|it| it.to_string()).collect())
        };
        for (entry, place) in [
            (json!({"command": "npx", "args": ["-y", "@a/b@1", "-y", "/x"]}), package("npm:@a/b@1", &["-y", "/x"])),
            (json!({"command": ["/usr/bin/pnpm", "dlx", "b"]}), package("npm:b", &[])),
            (json!({"command": "uvx", "args": ["mcp-server-time@1.2"]}), package("pypi:mcp-server-time==1.2", &[])),
            (
                json!({"command": "uvx", "args": ["--from", "git+https://a.example/b", "b"]}),
                ServerPlace::Other("uvx".into()),
            ),
            (json!({"command": "docker", "args": ["run", "b"]}), ServerPlace::Other("docker".into())),
            (json!({"httpUrl": "https://a.example/mcp"}), ServerPlace::Url("https://a.example/mcp".into())),
            (json!({"command": "npx", "args": ["b", "--api-key", "k"]}), ServerPlace::WithSecret),
            (json!({"command": "npx", "args": ["b", "postgres://a:b@c/d"]}), ServerPlace::WithSecret),
            (json!({"command": "npx", "args": ["b", "--header", "Authorization: Bearer k"]}), ServerPlace::WithSecret),
            (json!({"command": "npx", "args": ["git+https://a:b@c.example/d"]}), ServerPlace::WithSecret),
            (json!({"command": "npx", "args": ["b", "--env=API_KEY=k"]}), ServerPlace::WithSecret),
            (json!({"command": "npx", "args": ["b", r#"{"db":{"password":"k"}}"#]}), ServerPlace::WithSecret),
            (json!({"command": "npx", "args": ["b", "root:k@tcp(db)/app"]}), ServerPlace::WithSecret),
            (json!({"command": "uvx", "args": ["mcp-auth@1"]}), package("pypi:mcp-auth==1", &[])),
            (json!({"command": "uvx", "args": ["git+https://a:b@c.example/d"]}), ServerPlace::WithSecret),
            (json!({"command": "./bin/serve --key a/k"}), ServerPlace::Other("serve".into())),
            (json!({"command": "AUTH='Bearer k' ./bin/serve"}), ServerPlace::WithSecret),
            (json!({"url": "https://a.example/mcp?apiKey=k"}), ServerPlace::WithSecret),
            (json!({"url": "https://a.example/s/Zm9vYmFyMTIzNDU2Nzg5MGFiY2Rl/mcp"}), ServerPlace::WithSecret),
        ] {
            assert_eq!(read("b", &entry).place, place);
        }
        let env = json!({"A_APIKEY": "k", "GH_PAT": "k", "DB": "postgres://a:b@c/d", "DB_PWD": "k", "OPENAPI_MCP_HEADERS": "{}", "ID": "ab12cd34ef56ab12cd34ef56", "PATH_STYLE": "short"});
        let server = read("b", &json!({"command": "npx", "args": ["b"], "env": env}));
        assert_eq!(server.secrets, ["A_APIKEY", "GH_PAT", "DB", "DB_PWD", "OPENAPI_MCP_HEADERS", "ID"]);
        assert_eq!(server.variables, [("PATH_STYLE".to_owned(), "short".to_owned())]);
    }
}

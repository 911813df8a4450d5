//! Reads a command line that installs packages.

/// Where a package comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Registry {
    /// The Python package index.
    Pypi,
    /// The npm registry.
    Npm,
}

/// A command line of pip, uv, npm or their like that installs packages.
#[derive(Debug, PartialEq)]
pub struct InstallLine<'a> {
    /// The program, such as `pip`.
    pub installer: &'a str,
    /// Where the packages come from.
    pub registry: Registry,
    /// Whether it installs for the whole machine, and not into a project.
    pub is_global: bool,
    /// The packages as they are written, with any versions.
    pub packages: Vec<&'a str>,
    /// The files of requirements that it names.
    pub files: Vec<&'a str>,
}

/// The options of these programs whose value is a word of its own.
const VALUED: &str = "-e --editable -c --constraint -i --index-url --extra-index-url --index -f --find-links -t --target \
    --prefix --python -p --registry --filter --group --extra --only-binary --no-binary --cwd --dir --from --torch-backend";

impl<'a> InstallLine<'a> {
    /// Returns `None` if the line installs nothing.
    pub fn parse(words: &[&'a str]) -> Option<Self> {
        let (program, rest) = words.split_first()?;
        let (installer, rest) = match (program.rsplit('/').next()?, rest) {
            (python, ["-m", "pip", rest @ ..]) if python.starts_with("python") => ("pip", rest),
            other => other,
        };
        let registry = match installer {
            "pip" | "pip3" | "pipx" | "uv" => Registry::Pypi,
            "npm" | "pnpm" | "yarn" | "bun" => Registry::Npm,
            _ => return None,
        };
        let verb =
            rest.iter().position(|word| !word.starts_with('-') && !matches!(*word, "pip" | "tool" | "global"))?;
        if !matches!(rest[verb], "install" | "i" | "ci" | "add" | "sync") {
            return None;
        }
        let is_global =
            registry == Registry::Pypi || rest.iter().any(|word| matches!(*word, "-g" | "--global" | "global"));
        let (mut line, mut words) =
            (Self { installer, registry, is_global, packages: Vec::new(), files: Vec::new() }, rest[verb + 1..].iter());
        while let Some(&word) = words.next() {
            match word {
                "-r" | "--requirement" if registry == Registry::Pypi => line.files.extend(words.next()),
                "-e" | "--editable" => line.files.extend(words.next()),
                _ if VALUED.split_ascii_whitespace().any(|option| option == word) => _ = words.next(),
                _ if word.starts_with('-') => {}
                _ => line.packages.push(word),
            }
        }
        Some(line)
    }
}

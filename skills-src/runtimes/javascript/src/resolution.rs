//! Finds the file that a specifier names.

use std::io;
use std::path::{Path, PathBuf};

use oxc_resolver::{FileMetadata, FileSystem, FileSystemOs, ResolveError, ResolveOptions, ResolverGeneric};

pub struct Lookup {
    pub specifier: String,
    /// The importer's folder.
    pub folder: String,
    /// `import` or `require`.
    pub condition: String,
    /// Whether `.js` may stand for `.ts`.
    pub finds_typescript: bool,
    /// The folder in which the interpreter started.
    pub start: PathBuf,
}

/// Node's algorithm, with Bun's leniency: an extension may be left out.
pub fn resolve(lookup: Lookup) -> Result<PathBuf, ResolveError> {
    let list = |items: &[&str]| items.iter().map(|&item| item.to_owned()).collect::<Vec<_>>();
    let alias = |written: &str, typed: &str| (written.to_owned(), list(&[written, typed]));
    let aliases = vec![alias(".js", ".ts"), alias(".mjs", ".mts"), alias(".cjs", ".cts")];
    let options = ResolveOptions {
        condition_names: list(&["node", &lookup.condition]),
        extensions: list(&[".js", ".json", ".ts", ".mjs", ".cjs", ".mts", ".cts"]),
        extension_alias: if lookup.finds_typescript { aliases } else { Vec::new() },
        symlinks: false,
        node_path: false,
        ..ResolveOptions::default()
    };
    // A new one each time: a resolver remembers what is missing, and a script may write a file and then load it.
    let resolver = ResolverGeneric::new_with_file_system(Nearby { start: lookup.start }, options);
    Ok(resolver.resolve(lookup.folder, &lookup.specifier)?.into_path_buf())
}

/// The files, less those that Node looks for on its way up to `/`. The host would report each as a denial.
struct Nearby {
    start: PathBuf,
}

impl Nearby {
    fn check<'a>(&self, path: &'a Path) -> io::Result<&'a Path> {
        let folder = path.parent().unwrap_or(path);
        let is_top = ["/", "/skills", "/skillcell"].iter().any(|top| folder == Path::new(top));
        let is_above_start = folder != self.start && self.start.starts_with(folder) && !folder.starts_with("/skills");
        // The start may be deep in the workspace, so packages above it are still worth looking for.
        let is_hidden = (path.ends_with("package.json") && (is_top || is_above_start))
            || (path.ends_with("node_modules") && is_top);
        if is_hidden { Err(io::ErrorKind::NotFound.into()) } else { Ok(path) }
    }
}

impl FileSystem for Nearby {
    fn new() -> Self {
        Self { start: PathBuf::from("/") }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        std::fs::read(self.check(path)?)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        FileSystemOs::read_to_string(self.check(path)?)
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        FileSystemOs::metadata(self.check(path)?)
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        FileSystemOs::symlink_metadata(self.check(path)?)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        FileSystemOs::read_link(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        FileSystemOs::canonicalize(path)
    }
}

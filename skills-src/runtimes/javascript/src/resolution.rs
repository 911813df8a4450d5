//! Finds the file that a specifier names.

use std::io;
use std::path::{Path, PathBuf};

use oxc_resolver::{FileMetadata, FileSystem, FileSystemOs, ResolveError, ResolveOptions, ResolverGeneric};

/// Where the host shows the npm packages that were fetched for the skill. Every search for a package ends there.
const SKILLS_PACKAGES: &str = "/node_modules";

pub struct Lookup {
    pub specifier: String,
    /// The importer's folder.
    pub folder: String,
    /// `import` or `require`.
    pub condition: String,
    /// Whether `.js` may stand for `.ts`.
    pub finds_typescript: bool,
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
    let resolver = ResolverGeneric::new_with_file_system(Nearby, options);
    Ok(resolver.resolve(lookup.folder, &lookup.specifier)?.into_path_buf())
}

/// The files, less those that Node looks for in closed folders on its way up to `/`. The host would report each as
/// a denial.
struct Nearby;

impl Nearby {
    fn check<'a>(&self, path: &'a Path) -> io::Result<&'a Path> {
        let is_guess = |step: &&Path| step.ends_with("package.json") || step.ends_with("node_modules");
        let is_hidden = path.ancestors().filter(is_guess).last().and_then(Path::parent).is_some_and(is_closed);
        if is_hidden && !path.starts_with(SKILLS_PACKAGES) { Err(io::ErrorKind::NotFound.into()) } else { Ok(path) }
    }
}

/// Whether the script may only pass through a folder. The host gives such a folder no times.
fn is_closed(folder: &Path) -> bool {
    rustix::fs::stat(folder).is_ok_and(|found| found.st_ctim.tv_sec == 0)
}

impl FileSystem for Nearby {
    fn new() -> Self {
        Self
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

//! A skill as its author hands it out: one archive, without build output or anything private.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillcell_format::{Package, Size, Skill, SkillName, Tree, sha256};

use crate::Error;
use crate::ignored::Ignored;

/// The most bytes in a packed skill, and so in one download from a registry.
pub(crate) const MAX_ARCHIVE: Size = Size::mib(128);

/// A packed skill. The same files always give the same bytes.
#[derive(Debug)]
pub struct Packed {
    /// The skill's name.
    pub name: SkillName,
    /// A gzipped tar archive.
    pub archive: Vec<u8>,
    /// How many files it holds.
    pub files: usize,
    /// The files and folders that it lacks, each with the reason.
    pub left_out: Vec<(String, &'static str)>,
}

impl Packed {
    /// Packs the skill in a folder or an archive. `is_gated` is asked about absolute paths.
    pub fn new(source: &Path, is_gated: impl Fn(&Path) -> bool) -> Result<Self, Error> {
        let source = source.canonicalize().map_err(Error::at(source))?;
        let (package, left_out) =
            if source.is_dir() { read_folder(&source, &is_gated)? } else { (read_archive(&source)?, Vec::new()) };
        let name = Skill::read(&package)?.name;
        for (path, bytes) in package.files() {
            // An archive is taken as it is, and a link to a folder gives that folder's files new names.
            if is_gated(&source.join(path)) {
                return Err(Error::Publish(format!("{path} is gated, and is never packed; take it out of the skill")));
            }
            if is_private_key(bytes) {
                return Err(Error::Publish(format!(
                    "{path} is a private key, and is never packed; move it out of the skill"
                )));
            }
        }
        let archive = package.archive(&name).map_err(Error::at(&source))?;
        if archive.len() as u64 > MAX_ARCHIVE.0 {
            return Err(Error::Publish(format!("{name} packs to over {MAX_ARCHIVE}; take its largest files out")));
        }
        Tree::unpack(name.as_str(), &archive, Tree::most_unpacked(archive.len() as u64))
            .map_err(|error| Error::Publish(format!("nobody could install the archive: {error}")))?;
        Ok(Self { name, archive, files: package.files().count(), left_out })
    }

    /// The archive's digest, as a registry spells it.
    pub fn digest(&self) -> String {
        format!("sha256:{}", sha256(&self.archive))
    }

    /// Whether `path` is a file that packing a version of this skill could have made.
    pub fn is_version_at(&self, path: &Path) -> bool {
        path.is_file() && Tree::open(path).is_ok_and(|tree| tree.skill_folders("") == [self.name.as_str()])
    }
}

type LeftOut = Vec<(String, &'static str)>;

fn read_folder(root: &Path, is_gated: &impl Fn(&Path) -> bool) -> Result<(Package, LeftOut), Error> {
    if is_gated(root) {
        return Err(Error::Publish(format!("{} is gated, so nothing in it is packed", root.display())));
    }
    let is_build_output = |path: &str| {
        Tree::is_build_output(&root.join(path)) || path == "target" || Path::new(path).ends_with("__pycache__")
    };

    // Where `.env` is a link, the secrets are in a file of some other name.
    let mut gated = BTreeSet::<PathBuf>::new();
    Tree::open_folder_without(root, &mut |path| {
        let whole = root.join(path);
        let is_hidden = is_gated(&whole);
        gated.extend(is_hidden.then(|| crate::real(&whole)));
        is_hidden || is_build_output(path)
    })?;

    let (mut left_out, ignored) = (LeftOut::new(), Ignored::in_folder(root)?);
    let tree = Tree::open_folder_without(root, &mut |path| {
        let whole = root.join(path);
        let reason = if is_gated(&whole) || gated.contains(&whole) {
            Some("gated")
        } else if is_build_output(path) {
            Some("build output")
        } else {
            ignored.has(path.as_ref()).then_some("in .gitignore")
        };
        left_out.extend(reason.map(|reason| (path.to_owned(), reason)));
        reason.is_some()
    })?;
    left_out.sort();
    if tree.skill_folders("") != [""] {
        return Err(Error::Publish(format!("there is no SKILL.md in {}; name a skill's own folder", root.display())));
    }
    Ok((tree.package("")?, left_out))
}

fn read_archive(path: &Path) -> Result<Package, Error> {
    // `Tree::open` would take it for its folder, build output and all.
    if path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md")) {
        return Err(Error::Publish(format!("{} is a file; name its folder", path.display())));
    }
    let tree = Tree::open(path)?;
    match &tree.skill_folders("")[..] {
        [folder] => Ok(tree.package(folder)?),
        folders => Err(Error::Publish(format!("{} holds {} skills, not one", path.display(), folders.len()))),
    }
}

/// A signing key can have any name, so no gate covers it.
fn is_private_key(bytes: &[u8]) -> bool {
    let first_line = bytes.trim_ascii_start().split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end();
    first_line.starts_with(b"-----BEGIN ") && first_line.ends_with(b"PRIVATE KEY-----")
}

//! tar's command line, in which `-C` and `--exclude` apply to the names that follow them.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use file_status::mode::ModeChange;
use lexopt::prelude::*;
use program::{Arguments, Failure};

use super::FAILED;
use super::transform::Transform;
use crate::codec::{Codec, Effort};
use crate::{pattern, time};

const VERSION_CONTROL: &str = ".git .gitattributes .gitignore .gitmodules .hg .hgignore .hgtags .svn .bzr .bzrignore \
    .bzrtags CVS .cvsignore RCS SCCS _darcs";

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Create,
    Append,
    Extract,
    List,
}

/// The options that apply to the names after them.
#[derive(Clone, Default)]
pub struct Scope {
    pub folder: PathBuf,
    pub excluded: Vec<String>,
    pub is_flat: bool,
    pub has_wildcards: bool,
    /// Whether a name may also match after any slash of a member's name.
    pub is_unanchored: bool,
}

impl Scope {
    /// A pattern excludes a name if it matches any run of the name's components.
    pub fn excludes(&self, name: &str) -> bool {
        let slashes = || name.match_indices('/').map(|(index, _)| index);
        self.excluded.iter().any(|pattern| {
            [0].into_iter().chain(slashes().map(|index| index + 1)).any(|start| {
                let mut ends = slashes().chain([name.len()]).filter(|&end| end > start);
                ends.any(|end| pattern::matches(pattern, &name[start..end]))
            })
        })
    }
}

#[derive(Default)]
pub struct Options {
    pub operation: Option<Operation>,
    /// `None` is standard input or output.
    pub archive: Option<String>,
    pub codec: Option<Codec>,
    pub effort: Effort,
    pub transforms: Vec<Transform>,
    pub skips_unreadable: bool,
    pub names: Vec<(String, Scope)>,
    /// What is in force at the end of the command line.
    pub scope: Scope,
    pub verbosity: u32,
    pub stripped_components: usize,
    pub writes_to_output: bool,
    pub keeps_modes: bool,
    pub discards_times: bool,
    /// Whether a file that exists is left alone, and if so whether that is an error.
    pub keeps_old_files: Option<bool>,
    pub follows_links: bool,
    pub sorts: bool,
    pub removes_files: bool,
    pub has_numeric_owner: bool,
    pub owner: Option<(String, u64)>,
    pub group: Option<(String, u64)>,
    pub modified: Option<u64>,
    pub mode: Option<ModeChange>,
}

impl Options {
    pub fn parse(arguments: Arguments) -> Result<Self, Failure> {
        let (mut options, mut parser) = (Self::default(), lexopt::Parser::from_args(modernise(arguments)));
        let (mut operations, mut chooses_codec, mut separator, mut has_list) = (Vec::new(), false, '\n', false);
        while let Some(argument) = parser.next()? {
            let scope = &mut options.scope;
            match argument {
                Short('c') | Long("create") => operations.push(Operation::Create),
                Short('r') | Long("append") => operations.push(Operation::Append),
                Short('x') | Long("extract" | "get") => operations.push(Operation::Extract),
                Short('t') | Long("list") => operations.push(Operation::List),
                Short('f') | Long("file") => {
                    options.archive = Some(parser.value()?.string()?).filter(|name| name != "-")
                }
                Short('z') | Long("gzip" | "gunzip") => options.codec = Some(Codec::Gzip),
                Short('j') | Long("bzip2") => options.codec = Some(Codec::Bzip2),
                Short('J') | Long("xz") => options.codec = Some(Codec::Xz),
                Short('I') | Long("use-compress-program") => options.use_program(&parser.value()?.string()?)?,
                Long("transform" | "xform") => options.transforms.push(Transform::parse(&parser.value()?.string()?)?),
                Long("ignore-failed-read") => options.skips_unreadable = true,
                Long("no-anchored") => scope.is_unanchored = true,
                // The warnings that this can turn off are never given.
                Long("warning") => match parser.value()?.string()? {
                    keyword if keyword.starts_with("no") => {}
                    keyword => return Err(Failure::unavailable(format!("--warning={keyword}"))),
                },
                Short('a') | Long("auto-compress") => chooses_codec = true,
                Short('v') | Long("verbose") => options.verbosity += 1,
                Short('C') | Long("directory") => scope.folder.push(parser.value()?),
                Long("exclude") => scope.excluded.push(parser.value()?.string()?),
                Long("exclude-vcs") => scope.excluded.extend(VERSION_CONTROL.split(' ').map(String::from)),
                Short('X') | Long("exclude-from") => scope.excluded.extend(read_list(parser.value()?, '\n')?),
                Long(name @ ("no-recursion" | "recursion")) => scope.is_flat = name != "recursion",
                Long("wildcards") => scope.has_wildcards = true,
                Long("null") => separator = '\0',
                Short('T') | Long("files-from") => {
                    has_list = true;
                    options
                        .names
                        .extend(read_list(parser.value()?, separator)?.into_iter().map(|name| (name, scope.clone())));
                }
                Long("strip-components" | "strip") => options.stripped_components = parser.value()?.parse()?,
                Short('O') | Long("to-stdout") => options.writes_to_output = true,
                Short('p') | Long("preserve-permissions" | "same-permissions") => options.keeps_modes = true,
                Long("no-same-permissions") => options.keeps_modes = false,
                Short('m') | Long("touch") => options.discards_times = true,
                Short('k') | Long("keep-old-files") => options.keeps_old_files = Some(true),
                Long("skip-old-files") => options.keeps_old_files = Some(false),
                Long("overwrite") => options.keeps_old_files = None,
                Short('h') | Long("dereference") => options.follows_links = true,
                Long("remove-files") => options.removes_files = true,
                Long("numeric-owner") => options.has_numeric_owner = true,
                Long("owner") => options.owner = Some(identity(&parser.value()?.string()?)),
                Long("group") => options.group = Some(identity(&parser.value()?.string()?)),
                Long("mode") => options.mode = Some(ModeChange::parse(&parser.value()?.string()?)?),
                Long("mtime") => {
                    let text = parser.value()?.string()?;
                    options.modified =
                        Some(time::parse(&text).ok_or_else(|| Failure::unavailable(format!("--mtime={text}")))?);
                }
                Long("sort") => match parser.value()?.string()?.as_str() {
                    order @ ("name" | "none") => options.sorts = order == "name",
                    order => return Err(Failure::unavailable(format!("--sort={order}"))),
                },
                Short('H') | Long("format") => match parser.value()?.string()?.as_str() {
                    "gnu" => {}
                    format => return Err(Failure::unavailable(format!("--format={format}"))),
                },
                // These ask for what is so already.
                Long("no-same-owner" | "no-xattrs" | "no-acls" | "no-selinux" | "force-local" | "no-overwrite-dir") => {
                }
                Value(name) => options.names.push((name.string()?, scope.clone())),
                _ => return Err(argument.unexpected().into()),
            }
        }
        operations.dedup();
        options.operation = operations.pop().filter(|_| operations.is_empty());
        if options.operation == Some(Operation::Create) && chooses_codec {
            let name = options.archive.as_deref().unwrap_or_default();
            if [".zst", ".tzst", ".lz", ".lzma", ".lzo", ".Z"].iter().any(|ending| name.ends_with(ending)) {
                return Err(Failure::unavailable(format!("the compression of {name}")));
            }
            options.codec = Codec::of_file(name).or(options.codec);
        }
        if options.operation == Some(Operation::Create) && options.names.is_empty() && !has_list {
            return Err(Failure::new(FAILED, "Cowardly refusing to create an empty archive"));
        }
        Ok(options)
    }

    /// Takes a command such as `gzip -9` as the choice of a format and a level.
    fn use_program(&mut self, command: &str) -> Result<(), Failure> {
        let refusal = || Failure::unavailable(format_args!("compressing with `{command}`"));
        let (name, level) = command.split_once(" -").map_or((command, None), |(name, level)| (name, Some(level)));
        self.codec = Some(Codec::named(name).ok_or_else(refusal)?);
        let parse = |level: &str| level.parse().ok().filter(|level| (1..=9).contains(level)).ok_or_else(refusal);
        self.effort.level = level.map(parse).transpose()?;
        Ok(())
    }
}

/// Rewrites the old style, `czf a.tgz`, in which the letters come first and their values follow in order.
fn modernise(arguments: Arguments) -> Arguments {
    let mut rest = arguments.into_iter().peekable();
    let mut modern = Vec::new();
    let letters = rest.next_if(|first| !first.as_encoded_bytes().starts_with(b"-")).unwrap_or_default();
    for letter in letters.to_string_lossy().chars() {
        modern.push(format!("-{letter}").into());
        modern.extend(rest.next_if(|_| "fCHITX".contains(letter)));
    }
    modern.into_iter().chain(rest).collect()
}

fn read_list(file: OsString, separator: char) -> Result<Vec<String>, Failure> {
    let text = if file == "-" { io::read_to_string(io::stdin()) } else { std::fs::read_to_string(&file) };
    let text = text.map_err(|error| Failure::at(&file, &error))?;
    Ok(text.split(separator).filter(|line| !line.is_empty()).map(String::from).collect())
}

/// Reads `NAME`, `ID` or `NAME:ID`. The only accounts that are known are root and the sandbox's own.
pub fn identity(text: &str) -> (String, u64) {
    match (text, text.split_once(':').and_then(|(name, id)| Some((name.to_owned(), id.parse().ok()?)))) {
        (_, Some(both)) => both,
        ("root" | "0", _) => ("root".to_owned(), 0),
        _ => text.parse().map_or((text.to_owned(), 1000), |id| (String::new(), id)),
    }
}

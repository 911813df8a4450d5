//! Reads patch's command line.

use std::ffi::OsString;
use std::path::PathBuf;

use lexopt::prelude::*;
use program::{Arguments, Failure};

use super::formats::Format;
use crate::trouble;

#[derive(Default)]
pub struct Options {
    pub target: Option<PathBuf>,
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub rejects: Option<PathBuf>,
    pub folder: Option<PathBuf>,
    pub format: Option<Format>,
    pub strip: Option<usize>,
    pub fuzz: usize,
    pub is_reversed: bool,
    pub is_dry_run: bool,
    pub is_silent: bool,
    /// These three say what becomes of a patch that seems to be applied already. `-N` skips it, `-f` tries it anyway
    /// and `-t` reverses it.
    pub is_forward: bool,
    pub is_forced: bool,
    pub is_batch: bool,
    pub ignores_space: bool,
    pub keeps_carriage_returns: bool,
    pub removes_empty_files: bool,
    pub always_backs_up: bool,
    pub backs_up_mismatches: bool,
    pub backup_suffix: OsString,
}

impl Options {
    pub fn parse(arguments: Arguments) -> Result<Self, Failure> {
        let mut options = Self { fuzz: 2, backs_up_mismatches: true, backup_suffix: ".orig".into(), ..Self::default() };
        let mut parser = lexopt::Parser::from_args(arguments);
        while let Some(argument) = parser.next()? {
            match argument {
                Short('p') | Long("strip") => options.strip = Some(parser.value()?.parse()?),
                Short('i') | Long("input") => options.input = Some(parser.value()?.into()),
                Short('o') | Long("output") => options.output = Some(parser.value()?.into()),
                Short('r') | Long("reject-file") => options.rejects = Some(parser.value()?.into()),
                Short('d') | Long("directory") => options.folder = Some(parser.value()?.into()),
                Short('F') | Long("fuzz") => options.fuzz = parser.value()?.parse()?,
                Short('u') | Long("unified") => options.format = Some(Format::Unified),
                Short('c') | Long("context") => options.format = Some(Format::Context),
                Short('n') | Long("normal") => options.format = Some(Format::Normal),
                Short('R') | Long("reverse") => options.is_reversed = true,
                Long("dry-run") => options.is_dry_run = true,
                Short('s') | Long("silent" | "quiet") => options.is_silent = true,
                Short('N') | Long("forward") => options.is_forward = true,
                Short('f') | Long("force") => options.is_forced = true,
                Short('t') | Long("batch") => options.is_batch = true,
                Short('l') | Long("ignore-whitespace") => options.ignores_space = true,
                Long("binary") => options.keeps_carriage_returns = true,
                Short('E') | Long("remove-empty-files") => options.removes_empty_files = true,
                Short('b') | Long("backup") => options.always_backs_up = true,
                Long("backup-if-mismatch") => options.backs_up_mismatches = true,
                Long("no-backup-if-mismatch") => options.backs_up_mismatches = false,
                Short('z') | Long("suffix") => options.backup_suffix = parser.value()?,
                Value(path) if options.target.is_none() => options.target = Some(path.into()),
                Value(path) if options.input.is_none() => options.input = Some(path.into()),
                _ => return Err(argument.unexpected().into()),
            }
        }
        if options.backup_suffix.is_empty() { Err(trouble("backup suffix is empty")) } else { Ok(options) }
    }
}

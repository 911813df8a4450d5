//! GNU sed. This file reads the command line and runs the script over each input.
//!
//! uutils' sed 0.3 accepts `-z` and ignores it, and on WASI its `-i` loses the file's mode and its `e` panics. Its
//! engines take the first alternative that matches, where POSIX asks for the longest.

mod address;
mod editor;
mod escapes;
mod in_place;
mod input;
mod output;
mod parser;
mod script;
mod shell;
mod substitution;
mod text;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use lexopt::prelude::*;
use program::{Arguments, Failure};

use editor::Editor;
use in_place::Draft;
use input::Input;
use script::Action;

program::commands!(main);

const USAGE: &str = "Usage: sed [-Ensuz] [-i[SUFFIX]] [-l WIDTH] {SCRIPT | -e SCRIPT... | -f FILE...} [FILE]...";

const BAD_USAGE: u8 = 1;
const MISSING_INPUT: u8 = 2;
const IO_ERROR: u8 = 4;

#[derive(Default)]
struct Options {
    is_quiet: bool,
    is_extended: bool,
    is_utf8: bool,
    /// Whether each file has its own line numbers and its own last line.
    is_separate: bool,
    is_unbuffered: bool,
    /// Whether the script can end before its input does.
    may_quit: bool,
    forbids_files: bool,
    follows_links: bool,
    /// Present for editing in place. If it is not empty, it names the backup.
    backup_suffix: Option<OsString>,
    terminator: u8,
    /// Where the `l` command wraps.
    width: usize,
}

fn main(_: &str, arguments: Arguments) -> Result<u8, Failure> {
    let usage = |failure| Failure { code: BAD_USAGE, ..failure };
    let Some((mut options, source, paths)) = parse(arguments).map_err(usage)? else { return Ok(0) };
    options.is_quiet |= source == b"#n" || source.starts_with(b"#n\n");
    let script = parser::parse(&source, &options).map_err(usage)?;
    options.may_quit = script.commands.iter().any(|it| matches!(it.action, Action::Quit(_) | Action::QuitSilently(_)));
    let mut editor = Editor::new(&script, &options)?;
    let result = run(&mut editor, &options, &paths);
    let flushed = editor.outputs.flush();
    result.and_then(|code| Ok(flushed.map(|()| code)?)).map_err(|failure| Failure { code: IO_ERROR, ..failure })
}

/// Returns the options, the script and the input files, or `None` once it has printed the version or the usage.
#[expect(clippy::type_complexity)]
fn parse(arguments: Arguments) -> Result<Option<(Options, Vec<u8>, Vec<PathBuf>)>, Failure> {
    let mut options =
        Options { is_utf8: posix_regex::is_utf8_locale(), terminator: b'\n', width: 70, ..Options::default() };
    let (mut pieces, mut paths) = (Vec::new(), Vec::<PathBuf>::new());
    let mut parser = lexopt::Parser::from_args(arguments);
    parser.set_short_equals(false);
    while let Some(argument) = parser.next()? {
        match argument {
            Short('n') | Long("quiet" | "silent") => options.is_quiet = true,
            Short('e') | Long("expression") => pieces.push(parser.value()?.into_encoded_bytes()),
            Short('f') | Long("file") => pieces.push(read_script(Path::new(&parser.value()?))?),
            Short('E' | 'r') | Long("regexp-extended") => options.is_extended = true,
            Short('i') | Long("in-place") => {
                (options.backup_suffix, options.is_separate) =
                    (Some(parser.optional_value().unwrap_or_default()), true);
            }
            Short('s') | Long("separate") => options.is_separate = true,
            Short('z') | Long("null-data" | "zero-terminated") => options.terminator = 0,
            Short('u') | Long("unbuffered") => options.is_unbuffered = true,
            Short('l') | Long("line-length") => options.width = parser.value()?.parse()?,
            Long("sandbox") => options.forbids_files = true,
            Long("follow-symlinks") => options.follows_links = true,
            // This keeps carriage returns, which only Windows would remove.
            Short('b') | Long("binary") => {}
            Long("version") => {
                println!("sed (Skillcell) {}, compatible with GNU sed 4.9", env!("CARGO_PKG_VERSION"));
                return Ok(None);
            }
            Long("help") => {
                println!("{USAGE}");
                return Ok(None);
            }
            Value(path) => paths.push(path.into()),
            _ => return Err(argument.unexpected().into()),
        }
    }
    if pieces.is_empty() && paths.is_empty() {
        return Err(Failure::new(BAD_USAGE, format_args!("no script was given\n{USAGE}")));
    } else if pieces.is_empty() {
        pieces.push(paths.remove(0).into_os_string().into_encoded_bytes());
    }
    if paths.is_empty() && options.backup_suffix.is_some() {
        return Err(Failure::new(BAD_USAGE, "no input files"));
    } else if paths.is_empty() {
        paths.push("-".into());
    }
    Ok(Some((options, pieces.join(&b'\n'), paths)))
}

fn read_script(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut text = Vec::new();
    let read = if path == "-" { io::stdin().read_to_end(&mut text).map(|_| text) } else { fs::read(path) };
    read.map_err(|error| Failure::at(path, &error))
}

fn run(editor: &mut Editor, options: &Options, paths: &[PathBuf]) -> Result<u8, Failure> {
    let mut status = 0;
    for paths in paths.chunks(if options.is_separate { 1 } else { paths.len() }) {
        let mut input = Input::new(paths, options);
        let quit = match &options.backup_suffix {
            None => editor.run(&mut input)?,
            Some(_) if !input.open_next() => None,
            Some(suffix) => {
                let path = if options.follows_links { fs::canonicalize(&paths[0])? } else { paths[0].clone() };
                let (draft, file) = Draft::create(&path)?;
                let standard = editor.outputs.redirect(Box::new(file))?;
                let result = editor.run(&mut input);
                editor.outputs.redirect(standard)?;
                let quit = result?;
                draft.save(suffix)?;
                quit
            }
        };
        status = status.max(input.status);
        if let Some(code) = quit {
            return Ok(if status == 0 { code } else { status });
        }
    }
    Ok(status)
}

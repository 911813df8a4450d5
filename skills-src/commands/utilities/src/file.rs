//! `file`, for the kinds that their first bytes identify and for the encoding of text.

mod binary;
mod text;

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use lexopt::Parser;
use lexopt::prelude::*;
use program::{Failure, reason};
use unicode_width::UnicodeWidthStr;

use crate::{Outcome, Output};

/// How much of a file is looked at.
const EXAMINED: u64 = 7 << 20;

struct Kind {
    description: String,
    media_type: &'static str,
    charset: &'static str,
}

impl Kind {
    fn binary(description: impl Into<String>, media_type: &'static str) -> Self {
        Self { description: description.into(), media_type, charset: "binary" }
    }
}

pub fn run(mut parser: Parser, output: &mut Output) -> Outcome {
    let (mut is_brief, mut pads, mut shows_type, mut shows_charset) = (false, true, false, false);
    let (mut follows_links, mut is_strict, mut names) = (false, false, Vec::new());
    while let Some(argument) = parser.next()? {
        match argument {
            Short('b') | Long("brief") => is_brief = true,
            Short('N') | Long("no-pad") => pads = false,
            Short('i') | Long("mime") => (shows_type, shows_charset) = (true, true),
            Long("mime-type") => shows_type = true,
            Long("mime-encoding") => shows_charset = true,
            Short('L') | Long("dereference") => follows_links = true,
            Short('h') | Long("no-dereference") => follows_links = false,
            Short('E') => is_strict = true,
            Value(name) => names.push(name.string()?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let label = |name: &str| if name == "-" { "/dev/stdin" } else { name }.to_owned();
    let widest =
        names.iter().map(|name| label(name).width()).max().ok_or(Failure::new(1, "the name of a file is needed"))?;
    let mut code = 0;
    for name in &names {
        if !is_brief {
            write!(output, "{}: {}", label(name), " ".repeat(if pads { widest - label(name).width() } else { 0 }))?;
        }
        match (identify(name, follows_links), shows_type, shows_charset) {
            (Ok(kind), true, true) => writeln!(output, "{}; charset={}", kind.media_type, kind.charset),
            (Ok(kind), true, false) => writeln!(output, "{}", kind.media_type),
            (Ok(kind), false, true) => writeln!(output, "{}", kind.charset),
            (Ok(kind), false, false) => writeln!(output, "{}", kind.description),
            (Err(error), ..) => {
                // POSIX has `file` succeed on a file that is not there.
                code |= u8::from(is_strict || error.kind() != io::ErrorKind::NotFound);
                writeln!(output, "cannot open `{name}' ({})", reason(&error))
            }
        }?;
    }
    Ok(code)
}

fn identify(name: &str, follows_links: bool) -> io::Result<Kind> {
    let mut content = Vec::new();
    if name == "-" {
        io::stdin().take(EXAMINED).read_to_end(&mut content)?;
    } else {
        let metadata = if follows_links { fs::metadata(name) } else { fs::symlink_metadata(name) }?;
        if metadata.is_dir() {
            return Ok(Kind::binary("directory", "inode/directory"));
        } else if metadata.is_symlink() {
            let state = if Path::new(name).exists() { "" } else { "broken " };
            return Ok(Kind::binary(
                format!("{state}symbolic link to {}", fs::read_link(name)?.display()),
                "inode/symlink",
            ));
        } else if !metadata.is_file() {
            return Ok(Kind::binary("character special", "inode/chardevice"));
        }
        fs::File::open(name)?.take(EXAMINED).read_to_end(&mut content)?;
    }
    let text = text::identify(&content);
    Ok(match (content.len(), binary::identify(&content)) {
        (0, _) => Kind::binary("empty", if name == "-" { "application/x-empty" } else { "inode/x-empty" }),
        (1, _) => Kind::binary("very short file (no magic)", "application/octet-stream"),
        (_, Some(kind)) => Kind { charset: text.map_or("binary", |text| text.charset), ..kind },
        (_, None) => text.unwrap_or(Kind::binary("data", "application/octet-stream")),
    })
}

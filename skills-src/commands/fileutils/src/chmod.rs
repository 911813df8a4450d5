//! `chmod`.

use std::ffi::OsStr;

use file_status::mode::{ModeChange, letters};
use file_status::name::{join, quote};
use file_status::{Console, Kind, cannot, root};
use lexopt::prelude::*;
use program::{Failure, bytes, modes};

use crate::options::{require_operand, text, value};

#[derive(Clone, Copy, PartialEq)]
enum Report {
    Nothing,
    Changes,
    Everything,
}

struct Chmod {
    change: ModeChange,
    umask: u32,
    report: Report,
    is_recursive: bool,
    is_silent: bool,
    /// Whether the mode was spelled like an option, as in `chmod -w`. It then fails if the umask holds it back.
    is_option_like: bool,
}

pub fn run(parser: &mut lexopt::Parser, console: &mut Console) -> Result<(), Failure> {
    let (mut report, mut is_recursive, mut is_silent) = (Report::Nothing, false, false);
    let (mut reference, mut option_like, mut paths) = (None, Vec::new(), Vec::new());
    let is_mode = |word: &OsStr| matches!(bytes(word), [b'-', next, ..] if b"rwxXstugoa,+=01234567".contains(next));
    loop {
        if let Some(mut words) = parser.try_raw_args() {
            if let Some(mode) = words.next_if(is_mode) {
                option_like.push(text(mode)?);
                continue;
            }
            if words.next_if(|word| word == "--").is_some() {
                paths.extend(words.map(text).collect::<Result<Vec<_>, _>>()?);
                break;
            }
        }
        let Some(argument) = parser.next()? else { break };
        match argument {
            Short('R') | Long("recursive") => is_recursive = true,
            Short('c') | Long("changes") => report = Report::Changes,
            Short('v') | Long("verbose") => report = Report::Everything,
            Short('f') | Long("silent" | "quiet") => is_silent = true,
            Long("reference") => reference = Some(value(parser)?),
            Value(path) => paths.push(text(path)?),
            _ => return Err(argument.unexpected().into()),
        }
    }
    require_operand(&paths)?;
    let is_option_like = !option_like.is_empty();
    let change = ModeChange::parse(&match reference {
        Some(_) if is_option_like => return Err(Failure::new(1, "cannot combine mode and --reference options")),
        Some(path) => format!("={:o}", modes::get(&path).map_err(cannot("get the attributes of", &path))?),
        None if is_option_like => option_like.join(","),
        None => paths.remove(0),
    })?;
    require_operand(&paths)?;
    let chmod = Chmod { change, umask: modes::umask(), report, is_recursive, is_silent, is_option_like };
    for path in &paths {
        let status = root::status(path, true).map_err(cannot("access", path));
        if let Some(status) = chmod.check(status, console) {
            chmod.visit(path, status.kind, console);
        }
    }
    Ok(())
}

impl Chmod {
    fn visit(&self, path: &str, kind: Kind, console: &mut Console) {
        if kind == Kind::Link {
            if self.report == Report::Everything {
                writeln!(console, "neither symbolic link {} nor referent has been changed", quote(path));
            }
            return;
        }
        let changed = self.change(path, kind, console);
        self.check(changed, console);
        if self.is_recursive && kind == Kind::Folder {
            let entries = self.check(root::list(path).map_err(cannot("read directory", path)), console);
            entries.into_iter().flatten().for_each(|(name, kind)| self.visit(&join(path, &name), kind, console));
        }
    }

    fn change(&self, path: &str, kind: Kind, console: &mut Console) -> Result<(), Failure> {
        let mode_now = || kind.mode_at(path).map_err(cannot("access", path));
        let before = mode_now()?;
        let wanted = self.change.apply(before, kind == Kind::Folder, self.umask);
        modes::set(path, wanted).map_err(cannot("change the permissions of", path))?;
        let show = |mode: u32| format!("{mode:04o} ({})", &letters(kind, mode)[1..]);
        if self.report != Report::Nothing {
            // The host may give less than was asked for.
            let after = mode_now()?;
            if after != before {
                writeln!(console, "mode of {} changed from {} to {}", quote(path), show(before), show(after));
            } else if self.report == Report::Everything {
                writeln!(console, "mode of {} retained as {}", quote(path), show(after));
            }
        }
        let expected = self.change.apply(before, kind == Kind::Folder, 0);
        if self.is_option_like && wanted & !expected != 0 {
            console.fail(format_args!("{path}: new permissions are {}, not {}", show(wanted), show(expected)));
        }
        Ok(())
    }

    fn check<T>(&self, result: Result<T, Failure>, console: &mut Console) -> Option<T> {
        if self.is_silent && result.is_err() {
            console.code = 1;
            return None;
        }
        console.check(result)
    }
}

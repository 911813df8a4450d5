//! Applies redirections to the shell's open files.

use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;

use program::jobs::{self, Access, Channel};
use program::{child, os_string, reason};

use crate::shell::{Outcome, Shell};
use crate::syntax::{Operator, Redirection};
use crate::{Bytes, shown, unavailable};

/// What each changed number was before.
type Earlier = Vec<(u32, Option<Rc<Channel>>)>;

/// The lowest number that `{name}>file` gives out.
const FIRST_FREE: u32 = 10;

impl Shell {
    /// Runs something with these redirections. If one fails, the result is `Stop::Fail`.
    pub(super) fn redirected<T>(
        &mut self,
        redirections: &[Redirection],
        run: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        let mut earlier = Earlier::new();
        let outcome = redirections.iter().try_for_each(|it| self.redirect(it, &mut earlier)).and_then(|()| run(self));
        earlier.into_iter().rev().for_each(|(number, channel)| _ = self.replace_descriptor(number, channel));
        outcome
    }

    pub(super) fn redirect_for_good(&mut self, redirections: &[Redirection]) -> Outcome {
        redirections.iter().try_for_each(|redirection| self.redirect(redirection, &mut Earlier::new())).map(|()| 0)
    }

    pub(super) fn replace_descriptor(&mut self, number: u32, channel: Option<Rc<Channel>>) -> Option<Rc<Channel>> {
        match channel {
            Some(channel) => self.descriptors.insert(number, channel),
            None => self.descriptors.remove(&number),
        }
    }

    fn redirect(&mut self, redirection: &Redirection, earlier: &mut Earlier) -> Outcome<()> {
        use Operator::*;
        let Redirection { number, variable, operator, target, document } = redirection;
        let text = match (document, operator) {
            (Some(body), _) => self.expand_quoted(&body.borrow().parts)?,
            (_, HereString) => [self.expand_text(&target.parts)?, b"\n".to_vec()].concat(),
            _ => match <[Bytes; 1]>::try_from(self.expand_words(std::slice::from_ref(target))?) {
                Ok([text]) => text,
                Err(_) => return self.fail(1, format_args!("{}: ambiguous redirect", shown(&target.text))),
            },
        };
        let copied = shown(text.strip_suffix(b"-").unwrap_or(&text)).parse::<u32>().ok();
        let mut takes_errors = matches!(operator, WriteBoth | AppendBoth);
        let channel = match (operator, copied) {
            (HereString | HereDocument | IndentedHereDocument, _) => Some(filled_pipe(&text)),
            (CopyInput | CopyOutput, _) if text == b"-" => None,
            (CopyInput | CopyOutput, Some(source)) => {
                let channel = self.descriptor(source)?;
                if text.ends_with(b"-") {
                    earlier.push((source, self.descriptors.remove(&source)));
                }
                Some(channel)
            }
            (CopyOutput, None) if number.is_none_or(|number| number == 1) => {
                takes_errors = true;
                Some(self.open(&text, Access::Replace)?)
            }
            (CopyInput | CopyOutput, None) => {
                return self.fail(1, format_args!("{}: ambiguous redirect", shown(&text)));
            }
            (Write | WriteBoth, _) if self.state.options.noclobber && is_regular_file(&text) => {
                return self.fail(1, format_args!("{}: cannot overwrite existing file", shown(&text)));
            }
            (Write | WriteBoth | Overwrite, _) => Some(self.open(&text, Access::Replace)?),
            (Append | AppendBoth, _) => Some(self.open(&text, Access::Append)?),
            (Read, _) => Some(self.open(&text, Access::Read)?),
            (ReadAndWrite, _) => Some(self.open(&text, Access::ReadAndWrite)?),
        };
        if let Some(name) = variable {
            return self.redirect_named(name, channel);
        }
        let writes = matches!(operator, Write | Overwrite | Append | WriteBoth | AppendBoth | CopyOutput);
        for number in [number.unwrap_or(writes.into())].into_iter().chain(takes_errors.then_some(2)) {
            earlier.push((number, self.replace_descriptor(number, channel.clone())));
        }
        Ok(())
    }

    /// `{name}>file` outlasts its command, and `{name}>&-` closes the number that `name` holds.
    fn redirect_named(&mut self, name: &str, channel: Option<Rc<Channel>>) -> Outcome<()> {
        let Some(channel) = channel else {
            let number = self.evaluate(name.as_bytes())?;
            self.descriptors.remove(&(number as u32));
            return Ok(());
        };
        let number = (FIRST_FREE..).find(|number| !self.descriptors.contains_key(number)).unwrap_or(FIRST_FREE);
        self.descriptors.insert(number, channel);
        self.assign(name, None, number.to_string().into(), false)
    }

    pub fn descriptor(&self, number: u32) -> Outcome<Rc<Channel>> {
        self.descriptors
            .get(&number)
            .cloned()
            .map_or_else(|| self.fail(1, format_args!("{number}: Bad file descriptor")), Ok)
    }

    /// The open file that a path such as `/dev/stdin` names. The host no longer knows this shell's numbers.
    pub fn descriptor_at(&self, path: &[u8]) -> Option<io::Result<Rc<Channel>>> {
        let number = match path.strip_prefix(b"/dev/")? {
            b"stdin" => 0,
            b"stdout" => 1,
            b"stderr" => 2,
            other => shown(other.strip_prefix(b"fd/")?).parse().ok()?,
        };
        Some(self.descriptors.get(&number).cloned().ok_or(io::ErrorKind::NotFound.into()))
    }

    pub fn open(&self, path: &[u8], access: Access) -> Outcome<Rc<Channel>> {
        if path.starts_with(b"/dev/tcp/") || path.starts_with(b"/dev/udp/") {
            return self.fail(1, unavailable(shown(path)));
        }
        if path.is_empty() {
            return self.fail(1, ": No such file or directory");
        }
        let opened = self.descriptor_at(path).unwrap_or_else(|| child::open(os_string(path), access).map(Rc::new));
        opened.or_else(|error| self.fail(1, format_args!("{}: {}", shown(path), reason(&error))))
    }
}

fn is_regular_file(path: &[u8]) -> bool {
    Path::new(&os_string(path)).is_file()
}

pub(super) fn filled_pipe(text: &[u8]) -> Rc<Channel> {
    let (reader, writer) = jobs::pipe(false);
    (&writer).write_all(text).expect("the pipe's reader is open, and the memory limit ends the call");
    Rc::new(reader)
}

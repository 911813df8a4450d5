//! patch: finds the file that each part of a patch is for, and reports what became of it. There is no terminal to
//! ask, so each question is printed and gets its default answer, as with GNU patch.

mod apply;
mod files;
mod formats;
mod hunk;
mod options;
mod originals;
mod reader;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use program::{Arguments, Failure, bytes};

use crate::{Output, quoting, trouble};
use apply::Applied;
use files::Files;
use formats::Cursor;
use options::Options;
use originals::{Content, Originals};
use reader::{FilePatch, Move};

/// The bits of a Git mode that give the kind of file, and their value for a plain one.
const KIND_BITS: u32 = 0o170000;
const PLAIN_FILE: u32 = 0o100000;
/// The mode that GNU patch gives to a new file that `-o` names.
const OUTPUT_MODE: u32 = 0o600;

pub fn run(arguments: Arguments, output: &mut Output) -> Result<u8, Failure> {
    let options = Options::parse(arguments)?;
    if let Some(folder) = &options.folder {
        std::env::set_current_dir(folder).map_err(|error| Failure::at(folder, &error))?;
    }
    let mut text = crate::read(options.input.as_deref().unwrap_or(Path::new("-")))?;
    let lines = crate::lines_of(&text);
    let title = lines.iter().find(|line| line.starts_with(b"+++ ") || line.starts_with(b"*** "));
    let strips_returns = !options.keeps_carriage_returns && title.is_some_and(|line| line.ends_with(b"\r\n"));
    if strips_returns {
        text = lines
            .iter()
            .flat_map(|line| line.strip_suffix(b"\r\n").map_or([*line, b""], |text| [text, b"\n"]))
            .flatten()
            .copied()
            .collect();
    }
    let mut cursor = Cursor { lines: crate::lines_of(&text), at: 0 };
    let mut patcher = Patcher { options: &options, output, files: Files::default(), originals: Originals::default() };
    let mut status = text.is_empty().then_some(0);
    while let Some(patch) = reader::next(&mut cursor) {
        if options.format.zip(patch.format).is_some_and(|(wanted, found)| wanted != found) {
            return Err(trouble("**** the patch is not in the format that was asked for"));
        } else if strips_returns {
            patcher.note("(Stripping trailing CRs from patch; use --binary to disable.)")?;
        }
        // A part without hunks runs on to the next part, so the start of a commit may come after its header.
        let mut before = patch.preamble.0.clone();
        let header = before.iter().position(|line| line.starts_with(b"diff --git "));
        let after = before.split_off(header.unwrap_or(before.len()));
        patcher.originals.forget_at_commit(&before);
        status = status.max(Some(u8::from(!patcher.patch(patch)?)));
        patcher.originals.forget_at_commit(&after);
    }
    status.ok_or_else(|| trouble("**** Only garbage was found in the patch input."))
}

struct Patcher<'a> {
    options: &'a Options,
    output: &'a mut Output,
    files: Files,
    originals: Originals,
}

fn quoted(path: &Path) -> String {
    quoting::as_in_shell(bytes(path))
}

impl Patcher<'_> {
    fn say(&mut self, message: impl Display) -> io::Result<()> {
        let is_output_taken = self.options.output.as_deref() == Some(Path::new("-"));
        if is_output_taken { writeln!(io::stderr(), "{message}") } else { writeln!(self.output, "{message}") }
    }

    fn note(&mut self, message: impl Display) -> io::Result<()> {
        if self.options.is_silent { Ok(()) } else { self.say(message) }
    }

    /// Deals with a patch that seems to be applied already. Returns whether to go on with it.
    fn settle_direction(&mut self, patch: &mut FilePatch, finding: &str) -> io::Result<bool> {
        let options = self.options;
        let verb = if options.is_reversed { "Ignor" } else { "Assum" };
        if options.is_forward {
            self.say(format_args!("{finding}  Skipping patch.")).map(|()| false)
        } else if options.is_forced {
            self.note(format_args!("{finding}  Applying it anyway.")).map(|()| true)
        } else if options.is_batch {
            patch.reverse();
            self.say(format_args!("{finding}  {verb}ing -R.")).map(|()| true)
        } else {
            self.say(format_args!("{finding}  {verb}e -R? [n] \nApply anyway? [n] "))?;
            self.note("Skipping patch.").map(|()| false)
        }
    }

    fn name(&self, patch: &FilePatch, side: usize) -> Option<PathBuf> {
        reader::strip(patch.versions[side].name.as_ref()?, self.options.strip)
    }

    /// The file to read and the file to write. Of the names in the header, the simplest that exists is taken.
    fn choose_files(&self, patch: &FilePatch) -> Option<(PathBuf, PathBuf)> {
        let names = [0, 1].map(|side| self.name(patch, side));
        if let (Some(_), None, [Some(old), Some(new)]) = (patch.moves, &self.options.target, &names) {
            let exists = self.originals.source_of(patch.moves, old).is_some() || old.exists();
            return exists.then(|| (old.clone(), new.clone()));
        }
        let mut names: Vec<_> = names.into_iter().flatten().collect();
        if names.is_empty() {
            names.extend(patch.index.as_ref().and_then(|name| reader::strip(name, self.options.strip)));
        } else if self.options.is_reversed {
            names.reverse();
        }
        names.sort_by_key(|name| {
            (name.components().count(), name.file_name().map(|last| last.len()), bytes(name).len())
        });
        let starts_empty = patch.hunks.first().is_some_and(|hunk| hunk.is_file_empty(0));
        let may_be_absent = starts_empty || patch.versions.iter().any(|version| version.is_absent);
        let found = || names.iter().find(|name| name.exists()).or(names.first().filter(|_| may_be_absent));
        self.options.target.as_ref().or_else(found).map(|path| (path.clone(), path.clone()))
    }

    fn report_missing_file(&mut self, patch: &FilePatch) -> io::Result<()> {
        let (options, (preamble, line)) = (self.options, &patch.preamble);
        self.note(format_args!("can't find file to patch at input line {line}"))?;
        if patch.format != Some(formats::Format::Normal) {
            let mistake = if options.strip.is_some() { "used the wrong" } else { "should have used the" };
            self.note(format_args!("Perhaps you {mistake} -p or --strip option?"))?;
        }
        if !preamble.is_empty() {
            let quotation: String = preamble.iter().map(|line| format!("|{}", String::from_utf8_lossy(line))).collect();
            self.say(format_args!("The text leading up to this was:\n{0}\n{quotation}{0}", "-".repeat(26)))?;
        }
        if options.is_forced || options.is_batch {
            return self.say("No file to patch.  Skipping patch.");
        }
        self.say("File to patch: \nSkip this patch? [y] ")?;
        self.note("Skipping patch.")
    }

    /// Says so if the patch would create a file that is there, or delete or empty one that has nothing to lose.
    fn contradiction(&self, patch: &FilePatch, path: &Path, exists: bool, is_empty: bool) -> Option<String> {
        let has_counts = patch.format != Some(formats::Format::Normal);
        let empties = has_counts && patch.hunks.first().is_some_and(|hunk| hunk.is_file_empty(1));
        let (action, state) = match patch.versions.each_ref().map(|version| version.is_absent) {
            [true, false] if !is_empty => ("create", "already exists"),
            [false, true] if !exists => ("delete", "does not exist"),
            [false, false] if empties && is_empty => ("empty out", "is already empty"),
            _ => return None,
        };
        let manner = if self.options.is_reversed { ", when reversed," } else { "" };
        Some(format!("The next patch{manner} would {action} the file {},\nwhich {state}!", quoted(path)))
    }

    /// Returns whether the whole patch was applied.
    fn patch(&mut self, mut patch: FilePatch) -> Result<bool, Failure> {
        let options = self.options;
        if patch.is_binary
            || patch.versions.iter().filter_map(|version| version.mode).any(|mode| mode & KIND_BITS != PLAIN_FILE)
        {
            return Err(Failure::unavailable("a Git patch for a binary file, a link or a submodule"));
        } else if options.is_reversed {
            patch.reverse();
        }
        let Some((source, target)) = self.choose_files(&patch) else {
            self.report_missing_file(&patch)?;
            return self.reject(&patch, &Applied::skipped(&patch), None).map(|()| false);
        };
        let original = self.originals.source_of(patch.moves, &source).cloned();
        let is_original = original.is_some();
        let content = if is_original { original } else { Content::read(&source)? };
        let text = content.as_ref().map_or(&[][..], |content| &content.text);
        let contradiction = self.contradiction(&patch, &source, content.is_some(), text.is_empty());
        if let Some(finding) = &contradiction
            && !self.settle_direction(&mut patch, finding)?
        {
            return self.reject(&patch, &Applied::skipped(&patch), None).map(|()| false);
        }
        let target = options.output.as_ref().unwrap_or(&target);
        let origin = match patch.moves {
            _ if source == *target => String::new(),
            Some(Move::Rename) => format!(" (renamed from {})", source.display()),
            Some(Move::Copy) => format!(" (copied from {})", source.display()),
            None => format!(" (read from {})", source.display()),
        };
        let verb = if options.is_dry_run { "checking" } else { "patching" };
        self.note(format_args!("{verb} file {}{origin}", quoted(target)))?;
        let applied = self.apply(&mut patch, text, contradiction.is_none() && !options.is_forced)?;
        if let Some(fault) = patch.fault.take() {
            return Err(fault);
        }
        let is_kept = patch.versions[1].is_absent && !applied.text.is_empty() && options.output.is_none();
        if is_kept {
            self.note(format_args!("Not deleting file {} as content differs from patch", quoted(target)))?;
        }
        if !options.is_dry_run && !applied.is_skipped {
            // What an earlier part has put in the place of the source is another file, and stays.
            let source = (content.is_some() && !is_original).then_some(source.as_path());
            self.save(&patch, source, content.as_ref(), target, &applied)?;
        }
        self.reject(&patch, &applied, Some(target))?;
        Ok(applied.rejected == 0 && !is_kept)
    }

    fn save(
        &mut self,
        patch: &FilePatch,
        source: Option<&Path>,
        content: Option<&Content>,
        target: &Path,
        applied: &Applied,
    ) -> Result<(), Failure> {
        let options = self.options;
        if options.output.is_some() {
            return if target == "-" {
                Ok(self.output.write_all(&applied.text)?)
            } else {
                self.files.append(target, &applied.text, (!target.exists()).then_some(OUTPUT_MODE))
            };
        }
        let (original, mode) = content.map_or((&[][..], None), |content| (&content.text, Some(content.mode)));
        for path in source.filter(|_| patch.moves == Some(Move::Rename)).into_iter().chain([target]) {
            self.originals.remember(path, patch.moves.is_some())?;
        }
        let backs_up = options.always_backs_up || (options.backs_up_mismatches && applied.has_mismatch);
        self.files.back_up(files::with_suffix(target, &options.backup_suffix), original, mode, backs_up)?;
        let moved = source.filter(|source| *source != target);
        if applied.text.is_empty() && (patch.versions[1].is_absent || options.removes_empty_files) {
            return source.map_or(Ok(()), files::remove);
        }
        files::write(target, &applied.text, patch.versions[1].mode.or(mode.filter(|_| source != Some(target))))?;
        moved.filter(|_| patch.moves == Some(Move::Rename)).map_or(Ok(()), files::remove)
    }

    fn reject(&mut self, patch: &FilePatch, applied: &Applied, target: Option<&Path>) -> Result<(), Failure> {
        if applied.rejected == 0 {
            return Ok(());
        }
        let path =
            target.map(|target| self.options.rejects.clone().unwrap_or_else(|| files::with_suffix(target, ".rej")));
        let path = path.filter(|path| !self.options.is_dry_run && path.as_os_str() != "-");
        if let Some(path) = &path {
            let title = |(side, mark): (usize, &[u8])| {
                let name = self.name(patch, side).unwrap_or_else(|| "/dev/null".into());
                [mark, bytes(&name), patch.versions[side].time, b"\n"].concat()
            };
            let text = [title((0, b"--- ")), title((1, b"+++ ")), applied.rejects.clone()].concat();
            self.files.append(path, &text, None)?;
        }
        let (total, fate) = (patch.hunks.len(), if applied.is_skipped { "ignored" } else { "FAILED" });
        let place = path.map(|path| format!(" -- saving rejects to file {}", quoted(&path))).unwrap_or_default();
        let plural = if total == 1 { "" } else { "s" };
        Ok(self.say(format_args!("{} out of {total} hunk{plural} {fate}{place}", applied.rejected))?)
    }
}

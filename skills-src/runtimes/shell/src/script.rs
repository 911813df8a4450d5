//! Starts a shell as `bash` would: its variables, its options, and the script that its command line names.

use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use program::jobs::{self, Access};

use crate::builtins::{apply_options, normalised};
use crate::shell::{Outcome, Shell};
use crate::state::{Frame, Options, State, Value};
use crate::syntax::{Kind, Parser};
use crate::{Bytes, NOT_FOUND, shown, skill_paths, unavailable};

/// The release of bash whose behaviour this shell follows.
const VERSION: [&str; 6] = ["5", "2", "15", "1", "release", "wasm32-wasi"];
/// The user and the group that all of the sandbox's commands show.
const USER_ID: &str = "1000";
/// The variable by which the Python runtime learns that a skill's script started it.
const CONFINED_IMPORTS: &str = "SKILLCELL_CONFINED_IMPORTS";

/// Takes away what Windows editors add to a script. Its first line says whether its lines end as theirs do.
pub fn cleaned(text: Bytes) -> Bytes {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text);
    let is_from_windows = text.split(|byte| *byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r"));
    let is_kept = |at: &usize| !is_from_windows || !text[*at..].starts_with(b"\r\n");
    (0..text.len()).filter(is_kept).map(|at| text[at]).collect()
}

/// The state of a shell that has these variables and has run nothing.
pub fn initial_state(environment: Vec<(Bytes, Bytes)>, folder: String) -> State {
    let (main_program, started) = (jobs::own_number(), jiff::Timestamp::now().as_second());
    let mut state =
        State { options: Options::initial(), name: "bash".into(), folder, main_program, started, ..State::default() };
    for (name, value) in environment {
        // A name that no script could spell is still handed on to children.
        state.variables.put_text(&shown(&name), value).is_exported = true;
    }
    state
}

impl Shell {
    pub fn run_as_bash(&mut self, line: &[Bytes]) -> Outcome {
        self.take_input_as_own();
        self.set_own_variables();
        self.import_functions();
        self.state.options.xpg_echo = line[0] == b"dash";
        let mut words = &line[1..];
        while let Some(long) = words.first().filter(|word| word.starts_with(b"--") && word.len() > 2) {
            match &long[..] {
                b"--version" => return self.print(format!("bash, version {} (Skillcell's own)\n", version())),
                // There are no start-up files to read or to leave out.
                b"--norc" | b"--noprofile" | b"--login" => words = &words[1..],
                _ => return self.fail(2, unavailable(format_args!("bash {}", shown(long)))),
            }
        }
        let (letters, operands) = apply_options(self, words, b"csl")?;
        let mut operands = operands.unwrap_or_default().iter().cloned();
        self.state.name = line[0].clone();
        let text = if letters.contains(&b'c') {
            let Some(text) = operands.next() else { return self.fail(2, "-c: option requires an argument") };
            self.state.options.is_command_line = true;
            self.state.name = operands.next().unwrap_or(line[0].clone());
            skill_paths::locate(text, &self.state)
        } else if let Some(path) = (!letters.contains(&b's')).then(|| operands.next()).flatten() {
            let text = self.read_script(&path).map_err(|_| crate::shell::Stop::Exit(NOT_FOUND))?;
            self.confine_imports(&path);
            self.state.source = path[..].into();
            self.state.frames.push(Frame { name: "main".into(), source: self.state.source.clone(), called_on_line: 0 });
            self.state.name = path;
            text
        } else {
            self.state.arguments = Rc::new(operands.collect());
            return self.read_script(b"/dev/stdin").and_then(|text| self.run_input(text));
        };
        self.state.arguments = Rc::new(operands.collect());
        self.run_text(text, 1)
    }

    pub fn read_script(&self, path: &[u8]) -> Outcome<Bytes> {
        let mut text = Bytes::new();
        match (&*self.open(path, Access::Read)?).read_to_end(&mut text) {
            Ok(_) => Ok(cleaned(text)),
            Err(error) => self.fail(1, format_args!("{}: {}", shown(path), program::reason(&error))),
        }
    }

    /// Keeps the workspace off the import path of a `python -c` or `-m` in one of a skill's own scripts.
    fn confine_imports(&mut self, script: &[u8]) {
        let is_in_skill = normalised(&Path::new(&self.state.folder).join(&*shown(script))).starts_with("/skills");
        if is_in_skill && self.state.variables.text(CONFINED_IMPORTS).is_none() {
            self.state.variables.put_text(CONFINED_IMPORTS, "listed").is_exported = true;
        }
    }

    fn set_own_variables(&mut self) {
        let variables = &mut self.state.variables;
        let level = variables.text("SHLVL").and_then(|level| shown(level).parse::<u32>().ok()).unwrap_or(0);
        variables.put_text("SHLVL", level.saturating_add(1).to_string()).is_exported = true;
        variables.put_text("PWD", &*self.state.folder).is_exported = true;
        variables.put_text("BASH_VERSION", version());
        variables.put("BASH_VERSINFO", Value::list(VERSION)).is_readonly = true;
        for (name, value) in
            [("IFS", " \t\n"), ("OPTIND", "1"), ("OPTERR", "1"), ("PS4", "+ "), ("BASH", "/usr/bin/bash")]
        {
            variables.put_text(name, value).is_exported = false;
        }
        let defaults =
            [("PATH", "/usr/bin:/bin"), ("SHELL", "/bin/bash"), ("OSTYPE", "linux-gnu"), ("HOSTNAME", "sandbox")];
        for (name, value) in defaults.into_iter().chain([("UID", USER_ID), ("EUID", USER_ID), ("PPID", "1")]) {
            if variables.text(name).is_none() {
                variables.put_text(name, value);
            }
        }
    }

    /// Defines the functions that the parent exported. Nothing but a definition is taken from such a variable.
    fn import_functions(&mut self) {
        for (variable, body) in self.state.variables.exported() {
            let Some(name) = variable.strip_prefix(b"BASH_FUNC_").and_then(|rest| rest.strip_suffix(b"%%")) else {
                continue;
            };
            self.state.variables.remove(&shown(&variable));
            if let Ok(Some(list)) = Parser::new([b"imported ", &body[..]].concat(), 0).next_line()
                && let Kind::Function { body, .. } = &list[0].first.commands[0].kind
            {
                let function =
                    crate::state::Function { body: body.clone(), source: b"environment"[..].into(), is_exported: true };
                Rc::make_mut(&mut self.state.functions).insert(name.to_vec(), function);
            }
        }
    }
}

fn version() -> String {
    let [major, minor, patch, build, status, _] = VERSION;
    format!("{major}.{minor}.{patch}({build})-{status}")
}

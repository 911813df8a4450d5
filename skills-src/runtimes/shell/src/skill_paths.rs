//! Points the paths in a `bash -c` line at the skill's files.
//!
//! A SKILL.md says `python scripts/x.py` or `{baseDir}/scripts/x.py`, while the working folder is the workspace.

use std::path::{Path, PathBuf};

use bashkit::parser::Parser;

use crate::programs::INTERPRETERS;
use crate::{SHELLS, base_name, files, internal, script, system, words};

/// What skills write for their own folder.
const PLACEHOLDERS: [&str; 8] = [
    "{baseDir}",
    "{base_dir}",
    "{skillDir}",
    "{skill_dir}",
    "${CLAUDE_SKILL_DIR}",
    "$CLAUDE_SKILL_DIR",
    "${CLAUDE_PLUGIN_ROOT}",
    "$CLAUDE_PLUGIN_ROOT",
];
/// Words that a command may follow.
const KEYWORDS: [&str; 10] = ["if", "then", "elif", "else", "while", "until", "do", "!", "{", "time"];
const LAUNCHERS: [&str; 10] = ["env", "exec", "nice", "nohup", "npx", "timeout", "uv", "xargs", "-exec", "-execdir"];

pub fn locate(line: &str, environment: &[(String, String)], folder: &str) -> String {
    // A path in a `case` pattern or in `[[ ]]` looks like a program to `words`, and then the line no longer parses.
    let located = rewrite(line, environment, folder, true);
    if located == line || Parser::new(&located).parse().is_ok() {
        located
    } else {
        rewrite(line, environment, folder, false)
    }
}

fn rewrite(line: &str, environment: &[(String, String)], folder: &str, runs_files: bool) -> String {
    let variable = |name: &str| environment.iter().find(|pair| pair.0 == name).map(|pair| pair.1.as_str());
    let skill = variable("SKILL_DIR").filter(|skill| !skill.is_empty());
    let mut places = Places {
        skill,
        home: variable("HOME").unwrap_or_default(),
        folder: folder.into(),
        runs_files,
        is_in_skill: skill.is_some_and(|skill| Path::new(folder).starts_with(skill)),
    };
    let mut edits = Vec::new();
    for command in words::commands(line) {
        let words: Vec<_> = command.iter().map(|range| line.get(range.clone()).unwrap_or_default()).collect();
        let located = command.into_iter().zip(places.command(&words));
        edits.extend(located.filter(|(range, word)| line.get(range.clone()).is_some_and(|old| old != word)));
    }
    words::replace(line, edits)
}

/// A word's value, if no expansion can change it.
fn literal(word: &str) -> Option<String> {
    (!word.contains(['$', '`', '*', '?', '\\', '~', '[', '{'])).then(|| word.replace(['"', '\''], ""))
}

struct Places<'a> {
    skill: Option<&'a str>,
    home: &'a str,
    folder: PathBuf,
    is_in_skill: bool,
    runs_files: bool,
}

impl Places<'_> {
    fn command(&mut self, written: &[&str]) -> Vec<String> {
        let mut words: Vec<_> = written.iter().map(|word| self.installed(word).unwrap_or((*word).to_owned())).collect();
        let Some(first) = words.iter().position(|word| !KEYWORDS.contains(&word.as_str()) && !word.contains('='))
        else {
            return words;
        };
        if let ("cd" | "pushd", Some(target), Some(skill)) = (words[first].as_str(), words.get(first + 1), self.skill) {
            let is_relative = literal(target).is_some_and(|target| !target.starts_with(['/', '-']));
            self.is_in_skill =
                target.contains(skill) || target.contains("SKILL_DIR") || (self.is_in_skill && is_relative);
            return words;
        }

        let interprets = |word: &String| {
            let name = base_name(word).split('@').next().unwrap_or_default();
            INTERPRETERS.contains(&name) || SHELLS.contains(&name)
        };
        let launcher = match words[first].as_str() {
            "find" => words.iter().position(|word| LAUNCHERS.contains(&word.as_str())),
            name => LAUNCHERS.contains(&name).then_some(first),
        };
        let program = match launcher {
            None => Some(first),
            Some(launcher) => (launcher + 1..words.len()).find(|index| {
                let word = &words[*index];
                let is_script = literal(word).is_some_and(|word| script::by_ending(word.as_ref()).is_some());
                let is_command = system::provides(word) && !LAUNCHERS.contains(&word.as_str());
                !word.contains('=') && (interprets(word) || is_script || is_command)
            }),
        };
        let Some(program) = program else { return words };
        if interprets(&words[program]) || matches!(words[program].as_str(), "source" | ".") {
            if let Some(operand) = script_operand(&words, program)
                && let Some(own) = self.own(&words[operand])
            {
                words[operand] = own;
            }
        } else if (words[program].contains('/') || launcher.is_some())
            && let Some(own) = self.own(&words[program])
        {
            words[program] = own;
        }
        // bashkit takes a file without a `#!` line that it knows for a shell script.
        if self.runs_files && launcher.is_none() && self.is_program_path(&words[program]) {
            words[program] = format!("{} {}", internal::RUN_FILE, words[program]);
        }
        words
    }

    fn is_program_path(&self, word: &str) -> bool {
        let path = word.replace(['"', '\''], "");
        let is_named_like_one = script::by_ending(path.as_ref()).is_some() || INTERPRETERS.contains(&base_name(&path));
        let is_marked_as_one = path.starts_with("./") || self.skill.is_some_and(|skill| path.starts_with(skill));
        path.contains('/') && !path.contains(['*', '?', '(', '`']) && (is_named_like_one || is_marked_as_one)
    }

    /// The skill's file of this relative name. It wins over the workspace's, which the skill's author never saw.
    fn own(&self, word: &str) -> Option<String> {
        let skill = self.skill.filter(|_| !self.is_in_skill)?;
        let path = files::resolve(skill.as_ref(), &literal(word).filter(|path| !path.starts_with('/'))?);
        (path.starts_with(skill) && path.is_file()).then(|| internal::quoted(&path.to_string_lossy()))
    }

    /// The word with the skill's folder in place of a usual install place.
    fn installed(&self, word: &str) -> Option<String> {
        let skill = self.skill?;
        let value =
            word.split_once('=').filter(|(name, _)| !name.contains(['/', '"', '\''])).map_or(word, |pair| pair.1);
        let path = value.trim_start_matches(['"', '\'']);
        let place = match PLACEHOLDERS.into_iter().find(|placeholder| path.starts_with(placeholder)) {
            Some(placeholder) => placeholder,
            None => {
                let ending = format!("skills/{}", base_name(skill));
                let start = path.find(&ending).filter(|start| *start == 0 || path[..*start].ends_with('/'))?;
                &path[..start + ending.len()]
            }
        };
        let rest = &path[place.len()..];
        let inside = rest.replace(['"', '\''], "");
        if !(inside.is_empty() || inside.starts_with('/')) || place.contains([' ', ':', '(', '"', '\'']) {
            return None;
        }
        if !PLACEHOLDERS.contains(&place) {
            let inside = literal(&inside).unwrap_or_default();
            let home = ["~", "$HOME", "${HOME}"].into_iter().find_map(|home| place.strip_prefix(home));
            let written = home.map_or_else(|| place.to_owned(), |below| format!("{}{below}", self.home)) + &inside;
            if !Path::new(&format!("{skill}{inside}")).exists() || files::resolve(&self.folder, &written).exists() {
                return None;
            }
        }
        Some(format!("{}{skill}{rest}", &word[..word.len() - path.len()]))
    }
}

/// The index of the script on an interpreter's command line.
fn script_operand(words: &[String], program: usize) -> Option<usize> {
    let is_shell = SHELLS.contains(&base_name(&words[program]));
    if is_shell {
        let script::Source::File(index) = script::source(&words[program + 1..]) else { return None };
        return Some(program + 1 + index);
    }
    let mut index = program + 1;
    loop {
        match words.get(index)?.as_str() {
            "-" | "-c" | "-m" | "-e" | "-p" | "--eval" | "--print" => return None,
            "-W" | "-X" | "-r" | "--require" | "--import" | "--loader" => index += 2,
            word if word.starts_with('-') || word == "run" => index += 1,
            _ => return Some(index),
        }
    }
}

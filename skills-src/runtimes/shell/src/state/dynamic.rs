//! The parameters that the shell works out when they are read.

use std::rc::Rc;

use super::{Key, SET_OPTIONS, State, Value, Variable};
use crate::Bytes;

impl State {
    /// A variable, or one such as `RANDOM`.
    pub fn variable(&mut self, name: &str) -> Option<Rc<Variable>> {
        self.variables.get(name).cloned().or_else(|| Some(Rc::new(Variable::of(self.dynamic(name)?))))
    }

    /// The value of `$name`, for a special or positional parameter too.
    pub fn parameter(&mut self, name: &str) -> Option<Bytes> {
        let number = |number: usize| Some(number.to_string().into());
        match name.as_bytes() {
            b"?" => number(self.status.into()),
            b"#" => number(self.arguments.len()),
            b"$" => number(self.main_program as usize),
            b"!" => number(self.last_job? as usize),
            b"-" => Some(self.options.letters().into()),
            [b'0'..=b'9', ..] => match name.parse::<usize>().ok()? {
                0 => Some(self.name.clone()),
                position => self.arguments.get(position - 1).cloned(),
            },
            _ => self.variable(name)?.value.get(&Key::Index(0)).cloned(),
        }
    }

    /// Takes an assignment to a variable that has no stored value. Returns whether `name` is one.
    pub fn assign_dynamic(&mut self, name: &str, text: &[u8]) -> bool {
        let number = || crate::shown(text).parse::<i64>().unwrap_or(0);
        match name {
            "RANDOM" => self.random = (number() as u32, 0),
            "SECONDS" => self.started = jiff::Timestamp::now().as_second() - number(),
            "_" => {}
            _ => return false,
        }
        true
    }

    fn dynamic(&mut self, name: &str) -> Option<Value> {
        let text = |text: String| Value::Text(text.into());
        let (now, frames) = (jiff::Timestamp::now, self.frames.iter().rev());
        Some(match name {
            "_" => Value::Text(self.last_argument.clone()),
            "RANDOM" => text(self.next_random().to_string()),
            "SRANDOM" => text((wasip2::random::random::get_random_u64() as u32).to_string()),
            "SECONDS" => text((now().as_second() - self.started).to_string()),
            "EPOCHSECONDS" => text(now().as_second().to_string()),
            "EPOCHREALTIME" => text(now().strftime("%s.%6f").to_string()),
            "LINENO" => text(self.line.to_string()),
            "BASHPID" => text(self.own_number().to_string()),
            "BASH_SUBSHELL" => text(self.subshells.to_string()),
            "BASH_COMMAND" => Value::Text(self.command.to_vec()),
            "PIPESTATUS" => Value::list(self.pipe_statuses.iter().map(u8::to_string)),
            "DIRSTACK" => Value::list([&self.folder].into_iter().chain(&self.folder_stack).cloned()),
            "FUNCNAME" if self.variables.scopes.iter().any(|scope| scope.is_function) => {
                Value::list(frames.map(|frame| frame.name.clone()))
            }
            "BASH_SOURCE" => Value::list(frames.map(|frame| frame.source.to_vec())),
            "BASH_LINENO" => Value::list(frames.map(|frame| frame.called_on_line.to_string())),
            "SHELLOPTS" => {
                let mut names: Vec<_> = SET_OPTIONS.iter().map(|entry| entry.0).collect();
                names.retain(|name| self.options.get(SET_OPTIONS, name.as_bytes()) == Some(true));
                names.push("interactive-comments");
                names.sort_unstable();
                text(names.join(":"))
            }
            _ => return None,
        })
    }

    /// A subshell that runs in its parent's instance gets a number that no program has.
    pub fn own_number(&self) -> u32 {
        program::jobs::own_number() + self.subshells * 1_000_000
    }

    /// Park and Miller's generator, folded to 15 bits. With the same seed bash gives the same numbers.
    fn next_random(&mut self) -> u32 {
        let (seed, last) = &mut self.random;
        loop {
            *seed = (u64::from(if *seed == 0 { 123_459_876 } else { *seed }) * 16_807 % 0x7fff_ffff) as u32;
            let value = ((*seed >> 16) ^ *seed) & 0x7fff;
            if value != std::mem::replace(last, value) {
                return value;
            }
        }
    }
}

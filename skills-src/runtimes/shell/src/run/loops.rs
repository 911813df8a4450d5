//! Loops: what all kinds share, `for` over words, and `select`.

use crate::shell::{Outcome, Shell, Stop};
use crate::syntax::{List, Word};
use crate::{Bytes, shown};

impl Shell {
    /// Runs a loop's body for as long as `goes_on` says.
    pub(super) fn repeat(&mut self, body: &List, mut goes_on: impl FnMut(&mut Self) -> Outcome<bool>) -> Outcome {
        self.state.loops += 1;
        let mut status = 0;
        let outcome = loop {
            match goes_on(self).and_then(|goes_on| goes_on.then(|| self.run_list(body)).transpose()) {
                Ok(Some(latest)) => status = latest,
                Ok(None) => break Ok(status),
                Err(Stop::Continue(1)) => status = 0,
                Err(Stop::Break(1)) => break Ok(0),
                Err(Stop::Continue(loops)) => break Err(Stop::Continue(loops - 1)),
                Err(Stop::Break(loops)) => break Err(Stop::Break(loops - 1)),
                Err(stop) => break Err(stop),
            }
        };
        self.state.loops -= 1;
        outcome
    }

    fn loop_values(&mut self, words: Option<&[Word]>) -> Outcome<Vec<Bytes>> {
        match words {
            Some(words) => self.expand_words(words),
            None => Ok(self.state.arguments.iter().cloned().collect()),
        }
    }

    pub(super) fn run_for(&mut self, name: &str, words: Option<&[Word]>, body: &List) -> Outcome {
        let mut values = self.loop_values(words)?.into_iter();
        self.repeat(body, |shell| {
            let Some(value) = values.next() else { return Ok(false) };
            shell.trace(|| {
                let spelled =
                    words.map(|words| words.iter().map(|word| &word.text[..]).collect::<Vec<_>>().join(&b' '));
                [b"for ", name.as_bytes(), b" in ", spelled.as_deref().unwrap_or(b"\"$@\"")].concat()
            })?;
            if shell.state.variables.own(name).is_some_and(|variable| variable.is_reference) {
                shell.state.variables.put_text(name, value);
                return Ok(true);
            }
            shell.assign(name, None, value, false).map(|()| true)
        })
    }

    pub(super) fn run_select(&mut self, name: &str, words: Option<&[Word]>, body: &List) -> Outcome {
        let (choices, mut shows_menu, mut has_input) = (self.loop_values(words)?, true, true);
        let status = self.repeat(body, |shell| {
            while has_input && !choices.is_empty() {
                for (number, choice) in (1..).zip(&choices).filter(|_| shows_menu) {
                    shell.say(format!("{number}) {}", shown(choice)));
                }
                shell.say(shell.state.variables.text("PS3").unwrap_or(b"#? "));
                has_input = shell.run_builtin_or_program(&["read".into()])? == 0;
                let reply = shown(shell.state.variables.text("REPLY").unwrap_or_default()).into_owned();
                shows_menu = reply.is_empty();
                if has_input && !shows_menu {
                    let chosen = reply.trim().parse::<usize>().ok().and_then(|it| choices.get(it.checked_sub(1)?));
                    return shell.assign(name, None, chosen.cloned().unwrap_or_default(), false).map(|()| true);
                }
            }
            Ok(false)
        })?;
        if has_input { Ok(status) } else { self.print("\n").map(|_| 1) }
    }
}

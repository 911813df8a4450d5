//! Functions and sourced files, from which `return` returns.

use std::rc::Rc;

use crate::Bytes;
use crate::shell::{Outcome, Shell, Stop};
use crate::state::{Frame, Function, Scope};
use crate::syntax::Command;

impl Shell {
    pub(super) fn define_function(&mut self, name: &Bytes, body: &Rc<Command>) -> u8 {
        let is_exported =
            self.state.options.allexport || self.state.functions.get(name).is_some_and(|it| it.is_exported);
        let function = Function { body: body.clone(), source: self.state.source.clone(), is_exported };
        Rc::make_mut(&mut self.state.functions).insert(name.clone(), function);
        0
    }

    pub(super) fn call(&mut self, function: Function, line: &[Bytes]) -> Outcome {
        let options = self.state.options;
        let traps = [("ERR", options.errtrace), ("DEBUG", options.functrace), ("RETURN", options.functrace)];
        let hidden =
            traps.map(|(name, is_inherited)| (!is_inherited).then(|| self.state.traps.remove_entry(name)).flatten());
        let loops = std::mem::take(&mut self.state.loops);
        self.state.variables.scopes.push(Scope { is_function: true, ..Scope::default() });
        let outcome =
            self.in_frame(&line[0], function.source, Some(&line[1..]), |shell| shell.run_command(&function.body));
        if let Some(saved) = self.state.variables.scopes.pop().and_then(|scope| scope.callers_options) {
            self.state.options.restore(saved);
        }
        self.state.loops = loops;
        for (name, handler) in hidden.into_iter().flatten() {
            self.state.traps.entry(name).or_insert(handler);
        }
        outcome
    }

    /// Runs a function's body or a sourced file, with its own arguments if it has any.
    pub fn in_frame(
        &mut self,
        name: &[u8],
        source: Rc<[u8]>,
        arguments: Option<&[Bytes]>,
        run: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let state = &mut self.state;
        let (line, outer_source) = (state.line, std::mem::replace(&mut state.source, source.clone()));
        let outer_arguments =
            arguments.map(|own| std::mem::replace(&mut state.arguments, Rc::new(own.iter().cloned().collect())));
        state.frames.push(Frame { name: name.to_vec(), source, called_on_line: line });
        let outcome = match run(self) {
            Ok(status) | Err(Stop::Return(status)) => self.run_trap("RETURN").map(|()| status),
            stopped => stopped,
        };
        let state = &mut self.state;
        state.frames.pop();
        (state.line, state.source) = (line, outer_source);
        state.arguments = outer_arguments.unwrap_or_else(|| state.arguments.clone());
        outcome
    }
}

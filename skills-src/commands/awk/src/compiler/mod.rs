//! Compiles a parsed program's statements to instructions.

mod expressions;

use program::Failure;

use crate::builtin::Builtin;
use crate::code::{self, Code, Flow, Instruction, Keep, Target};
use crate::fatal;
use crate::syntax::tree::{Expression, Place, Program, Statement};
use crate::value::Value;

type Compiled<T = ()> = Result<T, Failure>;

/// The places of jumps whose destination is not yet known.
type Jumps = Vec<usize>;

struct Compiler<'a> {
    program: &'a Program,
    code: Code,
    /// For each enclosing loop or `switch`, its `break`s.
    breaks: Vec<Jumps>,
    /// For each enclosing loop, its `continue`s.
    continues: Vec<Jumps>,
}

pub fn compile(program: Program) -> Compiled<Code> {
    let mut compiler = Compiler { program: &program, code: Code::default(), breaks: Vec::new(), continues: Vec::new() };
    for function in &program.functions {
        let name = function.name.clone();
        let Some(body) = &function.body else {
            return Err(match name.as_str() {
                "bindtextdomain" | "dcgettext" | "dcngettext" | "mkbool" => Failure::unavailable(name),
                _ if Builtin::gawk_only(&name).is_some() => fatal(format_args!("the function {name} needs gawk")),
                _ => fatal(format_args!("the function {name} is not defined")),
            });
        };
        let start = compiler.here();
        compiler.statement(body)?;
        compiler.statement(&Statement::Return(None))?;
        compiler.code.functions.push(code::Function { name, start, parameters: function.parameters });
    }
    Ok(Code {
        begin: compiler.rules(&program.begin)?,
        begin_file: compiler.rules(&program.begin_file)?,
        main: compiler.rules(&program.main)?,
        end_file: compiler.rules(&program.end_file)?,
        end: compiler.rules(&program.end)?,
        regexes: program.regexes.clone(),
        globals: program.globals.clone(),
        global_count: program.global_count,
        uses_record_ending: program.uses_record_ending,
        ..compiler.code
    })
}

impl Compiler<'_> {
    fn rules(&mut self, rules: &[Statement]) -> Compiled<Option<usize>> {
        let start = self.here();
        rules.iter().try_for_each(|rule| self.statement(rule))?;
        self.emit(Instruction::Leave(Flow::Finished));
        Ok((!rules.is_empty()).then_some(start))
    }

    fn statement(&mut self, statement: &Statement) -> Compiled {
        match statement {
            Statement::Expression(expression) => self.effect(expression)?,
            Statement::Block(statements) => statements.iter().try_for_each(|statement| self.statement(statement))?,
            Statement::Print { values, is_formatted, output } => {
                if values.is_empty() {
                    self.emit(Instruction::Field(0));
                }
                self.values(values.iter().chain(output.iter().map(|(_, name)| name)))?;
                let redirection = output.as_ref().map(|(redirection, _)| *redirection);
                self.emit(Instruction::Print { count: values.len().max(1), is_formatted: *is_formatted, redirection });
            }
            Statement::If(condition, branches) => match &branches[1] {
                Statement::Block(otherwise) if otherwise.is_empty() => {
                    let skips = self.branch(condition, false)?;
                    self.statement(&branches[0])?;
                    self.land(skips);
                }
                _ => self.choose(condition, |compiler, index| compiler.statement(&branches[index]))?,
            },
            Statement::Loop { condition, step, body, tests_first } => {
                let entry = if *tests_first { self.jump(Instruction::Jump(0)) } else { Jumps::new() };
                let start = self.here();
                let breaks = self.loop_body(body)?;
                step.iter().try_for_each(|step| self.effect(step))?;
                self.land(entry);
                let repeats = self.branch(condition, true)?;
                self.aim(repeats, start);
                self.land(breaks);
            }
            Statement::ForIn(variable, array, body) => {
                self.array(array, false)?;
                self.emit(Instruction::StartLoop);
                let start = self.here();
                let mut exits = self.jump(Instruction::NextSubscript(0));
                self.emit(Instruction::Store(Target::Variable(*variable), Keep::Nothing));
                exits.extend(self.loop_body(body)?);
                self.emit(Instruction::Jump(start));
                self.land(exits);
                self.emit(Instruction::EndLoop);
            }
            Statement::Switch(cases) => self.switch(cases)?,
            Statement::Break | Statement::Continue => {
                let jump = self.jump(Instruction::Jump(0));
                let enclosing = if let Statement::Break = statement { &mut self.breaks } else { &mut self.continues };
                enclosing.last_mut().ok_or_else(|| fatal("break or continue is outside a loop"))?.extend(jump);
            }
            Statement::Delete(element @ Place::Element(..)) => {
                self.target(element)?;
                self.emit(Instruction::Delete);
            }
            Statement::Delete(array) => {
                self.array(array, false)?;
                self.emit(Instruction::Clear);
            }
            Statement::Leave(flow) => self.emit(Instruction::Leave(*flow)),
            Statement::Exit(code) => {
                self.values(code)?;
                self.emit(Instruction::Exit { has_code: code.is_some() });
            }
            Statement::Return(value) => {
                match value {
                    Some(value) => self.value(value)?,
                    None => self.constant(Value::Unset),
                }
                self.emit(Instruction::Return);
            }
        }
        Ok(())
    }

    /// Compiles a loop's body, whose `continue`s go to its end. Returns its `break`s.
    fn loop_body(&mut self, body: &Statement) -> Compiled<Jumps> {
        self.breaks.push(Jumps::new());
        self.continues.push(Jumps::new());
        self.statement(body)?;
        let continues = self.continues.pop().unwrap_or_default();
        self.land(continues);
        Ok(self.breaks.pop().unwrap_or_default())
    }

    fn switch(&mut self, cases: &[(Option<Expression>, Statement)]) -> Compiled {
        let tests = cases.iter().map(|(test, _)| test.as_ref().map(|test| self.branch(test, true)).transpose());
        let entries = tests.collect::<Compiled<Vec<_>>>()?;
        let mut unmatched = self.jump(Instruction::Jump(0));
        self.breaks.push(Jumps::new());
        for (entry, (_, body)) in entries.into_iter().zip(cases) {
            self.land(entry.unwrap_or_else(|| std::mem::take(&mut unmatched)));
            self.statement(body)?;
        }
        unmatched.extend(self.breaks.pop().unwrap_or_default());
        self.land(unmatched);
        Ok(())
    }

    /// Compiles alternative 0 for when the condition holds, and alternative 1 for when it does not.
    fn choose(&mut self, condition: &Expression, alternative: impl Fn(&mut Self, usize) -> Compiled) -> Compiled {
        let otherwise = self.branch(condition, false)?;
        alternative(self, 0)?;
        let end = self.jump(Instruction::Jump(0));
        self.land(otherwise);
        alternative(self, 1)?;
        self.land(end);
        Ok(())
    }

    fn here(&self) -> usize {
        self.code.instructions.len()
    }

    fn emit(&mut self, instruction: Instruction) {
        self.code.instructions.push(instruction);
    }

    fn constant(&mut self, value: Value) {
        self.emit(Instruction::Constant(self.code.constants.len()));
        self.code.constants.push(value);
    }

    fn jump(&mut self, instruction: Instruction) -> Jumps {
        self.emit(instruction);
        vec![self.here() - 1]
    }

    /// Makes the jumps go to the next instruction that is compiled.
    fn land(&mut self, jumps: Jumps) {
        self.aim(jumps, self.here());
    }

    fn aim(&mut self, jumps: Jumps, destination: usize) {
        for jump in jumps {
            match &mut self.code.instructions[jump] {
                Instruction::Jump(address)
                | Instruction::JumpIf(_, address)
                | Instruction::JumpIfComparison(_, _, address)
                | Instruction::JumpIfRecordMatches(_, _, address)
                | Instruction::NextSubscript(address) => *address = destination,
                _ => unreachable!("only a jump has a destination"),
            }
        }
    }
}

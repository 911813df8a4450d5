//! Runs instructions. Calls use the machine's own stack, so only memory limits the depth of recursion.

use super::places::Address;
use super::{Frame, Machine, Outcome, Stop};
use crate::code::{Arithmetic, Flow, Instruction, Keep, Target};
use crate::value::Value;
use crate::{dialect, fatal, special};

impl Machine<'_> {
    /// Runs a kind of rule. `next` and `exit` can leave calls and loops unfinished, which are then dropped.
    #[inline]
    pub(super) fn execute(&mut self, start: usize) -> Outcome<Flow> {
        let (height, frames, loops, base) = (self.stack.len(), self.frames.len(), self.loops.len(), self.base);
        let outcome = self.interpret(start);
        if !matches!(outcome, Ok(Flow::Finished)) {
            self.stack.truncate(height);
            self.frames.truncate(frames);
            self.loops.truncate(loops);
            self.base = base;
        }
        outcome
    }

    /// Calls one of the program's functions on behalf of the machine.
    pub(super) fn call(&mut self, function: usize, arguments: &[&Value]) -> Outcome<Value> {
        let count = arguments.len().min(self.code.functions[function].parameters);
        self.stack.extend(arguments[..count].iter().copied().cloned());
        let start = self.enter(function, count, None);
        match self.interpret(start)? {
            Flow::Finished => Ok(self.pop()),
            _ => Err(fatal("next and nextfile cannot be used in a comparison function").into()),
        }
    }

    fn enter(&mut self, function: usize, arguments: usize, return_address: Option<usize>) -> usize {
        let function = &self.code.functions[function];
        self.frames.push(Frame { return_address, base: self.base, loop_count: self.loops.len() });
        self.base = self.stack.len() - arguments;
        self.stack.resize(self.base + function.parameters, Value::Unset);
        function.start
    }

    fn interpret(&mut self, mut next: usize) -> Outcome<Flow> {
        let code = self.code;
        let instructions = &code.instructions[..];
        loop {
            next += 1;
            match instructions[next - 1] {
                Instruction::Number(number) => self.stack.push(Value::Number(number)),
                Instruction::Constant(index) => self.stack.push(code.constants[index].clone()),
                Instruction::Field(number) => {
                    let field = self.field(number);
                    self.stack.push(field);
                }
                Instruction::Load(Target::Variable(variable))
                    if let Some(&mut Value::Number(number)) = self.slot(variable) =>
                {
                    self.stack.push(Value::Number(number));
                }
                Instruction::Load(target) => {
                    let address = self.address(target)?;
                    let value = self.load(&address)?;
                    self.stack.push(value);
                }
                Instruction::LoadArray { target, may_be_scalar } => {
                    let address = self.address(target)?;
                    let array = self.load_array(&address, may_be_scalar)?;
                    self.stack.push(array);
                }
                Instruction::Store(target, keep) => {
                    let (value, address) = (self.pop(), self.address(target)?);
                    if keep == Keep::New {
                        self.stack.push(value.clone());
                    }
                    self.store(&address, value)?;
                }
                Instruction::Step(variable, step) => match self.slot(variable) {
                    Some(Value::Number(number)) => *number += f64::from(step),
                    _ => drop(self.update(&Address::Variable(variable), Arithmetic::Add, step.into())?),
                },
                Instruction::Update(target, operator, keep) => {
                    let (operand, address) = (self.pop_number(), self.address(target)?);
                    let (old, new) = self.update(&address, operator, operand)?;
                    if keep != Keep::Nothing {
                        self.stack.push(Value::Number(if keep == Keep::Old { old } else { new }));
                    }
                }
                Instruction::Arithmetic(operator) => {
                    let right = self.pop_number();
                    match self.stack.last_mut() {
                        Some(Value::Number(left)) => *left = calculate(operator, *left, right)?,
                        Some(left) => *left = Value::Number(calculate(operator, left.number(), right)?),
                        None => unreachable!("the compiler pushes two operands"),
                    }
                }
                Instruction::Jump(address) => next = address,
                Instruction::JumpIf(expected, address) => {
                    if self.pop().is_true() == expected {
                        next = address;
                    }
                }
                Instruction::JumpIfComparison(operator, expected, address) => {
                    let ordering = match (self.pop(), self.pop()) {
                        (Value::Number(right), Value::Number(left)) if let Some(order) = left.partial_cmp(&right) => {
                            Some(order)
                        }
                        (right, left) => left.compare(&right, &self.conversion_format, self.patterns.ignores_case),
                    };
                    if operator.holds(ordering) == expected {
                        next = address;
                    }
                }
                Instruction::JumpIfRecordMatches(regex, expected, address) => {
                    let line = self.record.line(&self.field_separator, &self.conversion_format);
                    if self.patterns.constants[regex].is_match(line) == expected {
                        next = address;
                    }
                }
                Instruction::NextSubscript(address) => match self.loops.last_mut().and_then(Iterator::next) {
                    Some(key) => self.stack.push(key.into_value()),
                    None => next = address,
                },
                Instruction::Call { function, arguments } => next = self.enter(function, arguments, Some(next)),
                Instruction::Return => {
                    let (value, frame) = (self.pop(), self.frames.pop().expect("only a function returns"));
                    self.stack.truncate(self.base);
                    self.stack.push(value);
                    self.loops.truncate(frame.loop_count);
                    self.base = frame.base;
                    let Some(address) = frame.return_address else { return Ok(Flow::Finished) };
                    next = address;
                }
                Instruction::Leave(flow) => return Ok(flow),
                ref other => self.perform(other)?,
            }
        }
    }

    /// Runs the instructions that neither jump nor are cheap. Keeping them apart keeps the main loop small.
    #[inline(never)]
    fn perform(&mut self, instruction: &Instruction) -> Outcome {
        let mut result = None;
        match *instruction {
            Instruction::Pop => drop(self.pop()),
            Instruction::Raise(depth) => result = Some(self.stack.remove(self.stack.len() - 1 - depth)),
            Instruction::LoadAny(target) => result = Some(self.address(target).map(|address| self.load_any(&address))?),
            Instruction::CreateElement => {
                if let [.., Value::Array(array), subscript] = &self.stack[..] {
                    array.with_element(subscript, &self.conversion_format, |_| ());
                }
            }
            Instruction::StoreJoined(target, count) => self.store_joined(target, count)?,
            Instruction::Negate => result = Some(Value::Number(-self.pop_number())),
            Instruction::Concatenate(count) => result = Some(self.join(count, b"")),
            Instruction::Subscript(count) => {
                let separator = self.text(self.globals[special::SUBSEP].clone());
                result = Some(self.join(count, &separator));
            }
            Instruction::Match => {
                let (pattern, text) = (self.pop(), self.pop_text());
                result = Some(self.pattern(&pattern)?.is_match(&text).into());
            }
            Instruction::Contains => {
                let (array, subscript) = (self.pop_array(), self.pop());
                result = Some(array.contains(&subscript, &self.conversion_format).into());
            }
            Instruction::Delete => {
                let subscript = self.pop();
                self.pop_array().remove(&subscript, &self.conversion_format);
            }
            Instruction::Clear => self.pop_array().clear(),
            Instruction::StartLoop => {
                let array = self.pop_array();
                let keys = self.loop_order(&array)?;
                self.loops.push(keys.into_iter());
            }
            Instruction::EndLoop => drop(self.loops.pop()),
            Instruction::Builtin(builtin, count) => result = Some(self.builtin(builtin, count)?),
            Instruction::Substitute { target, is_global } => result = Some(self.substitute(target, is_global)?.into()),
            Instruction::Getline(source, target) => result = Some(Value::Number(self.getline(source, target)?)),
            Instruction::Print { count, is_formatted, redirection } => self.print(count, is_formatted, redirection)?,
            Instruction::Exit { has_code } => {
                if has_code {
                    self.exit_code = self.pop_number() as i32 as u8;
                }
                return Err(Stop::Exit);
            }
            _ => unreachable!("the main loop runs the other instructions"),
        }
        if let Some(result) = result {
            self.stack.push(result);
        }
        Ok(())
    }

    #[inline(always)]
    fn pop_number(&mut self) -> f64 {
        match self.pop() {
            Value::Number(number) => number,
            other => other.number(),
        }
    }

    /// Returns the old number and the new one.
    #[inline]
    fn update(&mut self, address: &Address, operator: Arithmetic, operand: f64) -> Outcome<(f64, f64)> {
        let in_place = |value: &mut Value| {
            let Value::Number(number) = value else { return None };
            Some(calculate(operator, *number, operand).map(|new| (std::mem::replace(number, new), new)))
        };
        self.with_storage(address, in_place).flatten().unwrap_or_else(|| {
            let old = self.load(address)?.number();
            let new = calculate(operator, old, operand)?;
            self.store(address, Value::Number(new)).map(|()| (old, new))
        })
    }
}

#[inline(always)]
fn calculate(operator: Arithmetic, left: f64, right: f64) -> Outcome<f64> {
    Ok(match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide | Arithmetic::Remainder if right == 0.0 && dialect::is_gawk() => {
            return Err(fatal("division by zero attempted").into());
        }
        Arithmetic::Divide => left / right,
        Arithmetic::Remainder => remainder(left, right),
        Arithmetic::Power => left.powf(right),
    })
}

/// WebAssembly has no instruction for the remainder of floats, so integers take a faster way.
fn remainder(left: f64, right: f64) -> f64 {
    let (dividend, divisor) = (left as i64, right as i64);
    let are_integers = dividend as f64 == left && divisor as f64 == right && dividend < i64::MAX;
    if are_integers && divisor > 0 { ((dividend % divisor) as f64).copysign(left) } else { left % right }
}

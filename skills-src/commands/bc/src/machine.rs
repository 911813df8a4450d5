//! Runs instructions. Calls use the machine's own stack, so only memory limits the depth of recursion.

use std::collections::BTreeMap;
use std::io::{self, BufRead};
use std::rc::Rc;

use program::Failure;

use crate::code::{Callee, Function, Instruction, Kind, Name, Names, Operator};
use crate::number::Number;
use crate::output::Output;
use crate::storage::{Binding, Storage};
use crate::{math, notation};

pub enum Stop {
    Halt,
    /// An error in the program, which ends only the current line.
    Mistake(String),
    Fatal(Failure),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Fatal(error.into())
    }
}

pub type Outcome<T = ()> = Result<T, Stop>;

fn mistake<T>(problem: &str) -> Outcome<T> {
    Err(Stop::Mistake(problem.to_owned()))
}

/// An active call.
struct Frame {
    caller: Rc<Function>,
    return_address: usize,
    /// What the names of the call's locals meant before it.
    hidden: Vec<Binding>,
    /// A function's constants are read in the base that was in force when it was called.
    input_base: u32,
}

#[derive(Default)]
pub struct Machine {
    pub output: Output,
    storage: Storage,
    functions: BTreeMap<Name, Callee>,
    stack: Vec<Number>,
    frames: Vec<Frame>,
}

impl Machine {
    pub fn load_math_library(&mut self, names: &mut Names) {
        self.storage.scale = 20;
        for (name, count, routine) in math::LIBRARY {
            self.functions.insert(names.number(name), Callee::Library(count, routine));
        }
    }

    pub fn define(&mut self, name: Name, function: Function) {
        self.functions.insert(name, Callee::Defined(Rc::new(function)));
    }

    pub fn run(&mut self, code: Vec<Instruction>, names: &Names) -> Outcome {
        self.storage.make_room(names);
        let outcome = self.interpret(Rc::new(Function { code, ..Function::default() }), names);
        while let Some(mut frame) = self.frames.pop() {
            self.storage.exchange(&mut frame.hidden);
        }
        self.stack.clear();
        outcome
    }

    fn interpret(&mut self, mut function: Rc<Function>, names: &Names) -> Outcome {
        let mut next = 0;
        while let Some(instruction) = function.code.get(next) {
            next += 1;
            match instruction {
                Instruction::Jump(address) => next = *address,
                Instruction::JumpIfZero(address) => next = if self.pop().is_zero() { *address } else { next },
                Instruction::Call(name, arguments) => {
                    let undefined = || Stop::Mistake(format!("Function {} not defined.", names.0[*name]));
                    match self.functions.get(name).cloned().ok_or_else(undefined)? {
                        Callee::Library(count, routine) => self.call_library(count, routine, arguments)?,
                        Callee::Defined(callee) => {
                            let (hidden, input_base) = (self.bind(&callee, arguments)?, self.storage.input_base);
                            let caller = std::mem::replace(&mut function, callee);
                            self.frames.push(Frame { caller, return_address: next, hidden, input_base });
                            next = 0;
                        }
                    }
                }
                Instruction::Return => {
                    let (mut frame, is_void) = (self.frames.pop().expect("only a function returns"), function.is_void);
                    self.storage.exchange(&mut frame.hidden);
                    (function, next) = (frame.caller, frame.return_address);
                    if is_void {
                        let (Instruction::Print { ends_line: true } | Instruction::Pop) = function.code[next] else {
                            return mistake("A void function has no value.");
                        };
                        self.pop();
                        next += 1;
                    }
                }
                other => self.perform(other, names)?,
            }
        }
        Ok(())
    }

    fn perform(&mut self, instruction: &Instruction, names: &Names) -> Outcome {
        let result = match *instruction {
            Instruction::Literal(ref literal) => {
                match self.frames.last().map_or(self.storage.input_base, |frame| frame.input_base) {
                    10 => literal.in_base_ten.get_or_init(|| notation::read(&literal.text, 10)).clone(),
                    base => notation::read(&literal.text, base),
                }
            }
            Instruction::Integer(value) => Number::integer(value),
            Instruction::Load(place) => self.storage.load(place, Storage::subscript(place, &mut self.stack, names)?),
            Instruction::Store(place) => {
                let (value, subscript) = (self.pop(), Storage::subscript(place, &mut self.stack, names)?);
                self.storage.store(place, subscript, value.clone());
                value
            }
            Instruction::Increment { place, step, is_postfix } => {
                let subscript = Storage::subscript(place, &mut self.stack, names)?;
                let old = self.storage.load(place, subscript);
                self.storage.store(place, subscript, &old + &Number::integer(step));
                if is_postfix { old } else { self.storage.load(place, subscript) }
            }
            Instruction::Duplicate => self.stack.last().cloned().unwrap_or_default(),
            Instruction::Binary(operator) => {
                let (right, left) = (self.pop(), self.pop());
                calculate(operator, &left, &right, self.storage.scale)?
            }
            Instruction::Negate => -self.pop(),
            Instruction::Not => Number::integer(self.pop().is_zero()),
            Instruction::Length => Number::integer(self.pop().length()),
            Instruction::ScaleOf => Number::integer(self.pop().scale),
            Instruction::SquareRoot => match self.pop() {
                number if number.is_negative() => return mistake("Square root of a negative number"),
                number => number.square_root(self.storage.scale),
            },
            Instruction::Read => self.read()?,
            Instruction::Pop => {
                self.pop();
                return Ok(());
            }
            Instruction::Print { ends_line } => {
                self.storage.last = self.pop();
                let text =
                    notation::write(&self.storage.last, self.storage.output_base) + if ends_line { "\n" } else { "" };
                return Ok(self.output.write(text.as_bytes())?);
            }
            Instruction::Text(ref text) => return Ok(self.output.write(text)?),
            Instruction::Halt => return Err(Stop::Halt),
            _ => unreachable!("the main loop runs the jumps and calls"),
        };
        self.stack.push(result);
        Ok(())
    }

    fn pop(&mut self) -> Number {
        self.stack.pop().unwrap_or_default()
    }

    fn call_library(&mut self, count: usize, routine: math::Routine, arguments: &[Option<Name>]) -> Outcome {
        if arguments.len() != count || arguments.iter().any(Option::is_some) {
            return mistake("Parameter number or type mismatch");
        }
        let arguments = self.stack.split_off(self.stack.len() - count);
        let Some(result) = routine(&arguments, self.storage.scale) else {
            return mistake("exponent too large in raise");
        };
        self.stack.push(result);
        Ok(())
    }

    /// Gives a function's locals their values, and returns what they hide.
    fn bind(&mut self, function: &Function, arguments: &[Option<Name>]) -> Outcome<Vec<Binding>> {
        let fits =
            |(argument, (_, kind)): (&Option<Name>, &(Name, Kind))| argument.is_none() == (*kind == Kind::Number);
        if arguments.len() != function.parameter_count || !arguments.iter().zip(&function.locals).all(fits) {
            return mistake("Parameter number or type mismatch");
        }
        let mut bindings = Vec::with_capacity(function.locals.len());
        for (position, &(name, kind)) in function.locals.iter().enumerate().rev() {
            bindings.push(match (kind, arguments.get(position)) {
                (Kind::Number, Some(_)) => Binding::Number(name, self.pop()),
                (Kind::Number, None) => Binding::Number(name, Number::default()),
                (_, argument) => self.storage.local_array(name, kind, argument.copied().flatten()),
            });
        }
        self.storage.exchange(&mut bindings);
        Ok(bindings)
    }

    /// Reads the next word of standard input as a number.
    fn read(&mut self) -> Outcome<Number> {
        self.output.flush()?;
        let (mut input, mut word) = (io::stdin().lock(), Vec::new());
        while let Some(&byte) = input.fill_buf()?.first() {
            input.consume(1);
            if byte > b' ' {
                word.push(byte.to_ascii_uppercase());
            } else if !word.is_empty() && word.pop_if(|last| *last == b'\\').is_none() {
                break;
            }
        }
        let digits = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(&word);
        let mut parts = digits.splitn(2, |&byte| byte == b'.');
        if digits.is_empty() || !parts.all(|part| part.iter().all(u8::is_ascii_alphanumeric)) {
            return Err(Stop::Fatal(Failure::new(1, "read() found no number on standard input")));
        }
        let number = notation::read(digits, self.storage.input_base);
        Ok(if word[0] == b'-' { -number } else { number })
    }
}

fn calculate(operator: Operator, left: &Number, right: &Number, scale: u32) -> Outcome<Number> {
    Ok(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left.times(right, scale),
        Operator::Divide if right.is_zero() => return mistake("Divide by zero"),
        Operator::Divide => left.over(right, scale),
        Operator::Remainder if right.is_zero() => return mistake("Modulo by zero"),
        Operator::Remainder => left.remainder(right, scale),
        Operator::Power if left.is_zero() && right.is_negative() => return mistake("Divide by zero"),
        Operator::Power => {
            if right.scale > 0 {
                eprintln!("Runtime warning: non-zero scale in exponent");
            }
            return left.power(right.to_i64(), scale).map_or_else(|| mistake("exponent too large in raise"), Ok);
        }
        Operator::Compare(holds) => Number::integer(holds[(left.compare(right) as i8 + 1) as usize]),
    })
}

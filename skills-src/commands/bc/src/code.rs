//! The instructions of the stack machine, and the functions that are made of them.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::number::Number;

/// A name's number. A variable, an array and a function may share a name and are still apart.
pub type Name = usize;

#[derive(Default)]
pub struct Names(pub Vec<String>);

impl Names {
    pub fn number(&mut self, name: &str) -> Name {
        self.0.iter().position(|known| known == name).unwrap_or_else(|| {
            self.0.push(name.to_owned());
            self.0.len() - 1
        })
    }
}

#[derive(Clone, Copy)]
pub enum Place {
    Variable(Name),
    /// The subscript is on the stack, below any value to assign.
    Element(Name),
    Scale,
    InputBase,
    OutputBase,
    Last,
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    /// Whether the comparison holds for less, equal and greater.
    Compare([bool; 3]),
}

/// A number as it is written. What it means depends on `ibase` when it is reached.
pub struct Literal {
    pub text: Box<[u8]>,
    pub in_base_ten: OnceCell<Number>,
}

pub enum Instruction {
    Literal(Box<Literal>),
    Integer(i8),
    Load(Place),
    /// Leaves the value on the stack.
    Store(Place),
    /// Adds `step`, and leaves the old value or the new one.
    Increment {
        place: Place,
        step: i8,
        is_postfix: bool,
    },
    Duplicate,
    Pop,
    Binary(Operator),
    Negate,
    Not,
    Length,
    ScaleOf,
    SquareRoot,
    Read,
    Jump(usize),
    /// Takes a value, and jumps if it is zero.
    JumpIfZero(usize),
    /// Each argument is the name of an array, or `None` for a number on the stack.
    Call(Name, Box<[Option<Name>]>),
    Return,
    /// Takes a value and writes it.
    Print {
        ends_line: bool,
    },
    Text(Box<[u8]>),
    Halt,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    Array,
    /// An array parameter that is the caller's array, and not a copy.
    SharedArray,
}

#[derive(Default)]
pub struct Function {
    /// The parameters, and then the `auto` variables.
    pub locals: Vec<(Name, Kind)>,
    pub parameter_count: usize,
    pub is_void: bool,
    pub code: Vec<Instruction>,
}

#[derive(Clone)]
pub enum Callee {
    Defined(Rc<Function>),
    Library(usize, crate::math::Routine),
}

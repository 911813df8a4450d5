//! The instructions of the stack machine. Operands are listed in the order in which they are pushed.

use std::cmp::Ordering;
use std::collections::HashMap;

use crate::builtin::Builtin;
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variable {
    Global(usize),
    /// A global whose changes the machine acts on, such as `FS`.
    Watched(usize),
    Local(usize),
}

/// What an instruction reads or assigns. Its operands are on the stack, below the value to assign.
#[derive(Clone, Copy)]
pub enum Target {
    Variable(Variable),
    /// The operand is the field's number.
    Field,
    /// The operands are the array and the subscript.
    Element,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

impl Comparison {
    #[inline]
    pub fn holds(self, ordering: Option<Ordering>) -> bool {
        match ordering {
            Some(Ordering::Less) => matches!(self, Self::Less | Self::AtMost | Self::Unequal),
            Some(Ordering::Equal) => matches!(self, Self::AtMost | Self::Equal | Self::AtLeast),
            Some(Ordering::Greater) => matches!(self, Self::Unequal | Self::AtLeast | Self::Greater),
            None => self == Self::Unequal,
        }
    }
}

/// Which value an assignment leaves on the stack.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Nothing,
    Old,
    New,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Redirection {
    File,
    Append,
    Command,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Finished,
    Next,
    NextFile,
}

#[derive(Clone, Copy)]
pub enum Instruction {
    Number(f64),
    Constant(usize),
    Pop,
    /// Moves the value that is under this many others to the top.
    Raise(usize),
    /// Reads a scalar.
    Load(Target),
    /// Reads a scalar or an array.
    LoadAny(Target),
    /// Reads an array, and makes one if the target is unset. `may_be_scalar` lets a scalar through.
    LoadArray {
        target: Target,
        may_be_scalar: bool,
    },
    /// Reads the field of this number.
    Field(usize),
    /// Creates the element whose array and subscript are on the stack, and leaves them there.
    CreateElement,
    Store(Target, Keep),
    /// Joins this many values and assigns the result. If the first is the target's own string, it grows in place.
    StoreJoined(Target, usize),
    Update(Target, Arithmetic, Keep),
    /// Adds a small constant to a variable, and leaves nothing.
    Step(Variable, i8),
    Arithmetic(Arithmetic),
    Negate,
    Concatenate(usize),
    /// Joins this many values with `SUBSEP`.
    Subscript(usize),
    /// Takes a text and a pattern.
    Match,
    /// Takes a subscript and an array.
    Contains,
    /// Takes an array and a subscript.
    Delete,
    Clear,
    Jump(usize),
    /// Jumps if the value's truth is the given one.
    JumpIf(bool, usize),
    JumpIfComparison(Comparison, bool, usize),
    /// Jumps on whether the record matches the `/regex/` of this number.
    JumpIfRecordMatches(usize, bool, usize),
    /// Takes an array, and starts a loop over its subscripts.
    StartLoop,
    /// Pushes the innermost loop's next subscript, or jumps if there is none.
    NextSubscript(usize),
    EndLoop,
    Call {
        function: usize,
        arguments: usize,
    },
    Return,
    Builtin(Builtin, usize),
    /// Takes a pattern, a replacement and the target's operands.
    Substitute {
        target: Target,
        is_global: bool,
    },
    /// Takes the target's operands, and then the name of a redirected source.
    Getline(Option<Redirection>, Target),
    /// Takes the values, and then the name of a redirected output.
    Print {
        count: usize,
        is_formatted: bool,
        redirection: Option<Redirection>,
    },
    Leave(Flow),
    Exit {
        has_code: bool,
    },
}

pub struct Function {
    pub name: String,
    pub start: usize,
    pub parameters: usize,
}

/// A compiled program. The start of each kind of rule is `None` if the program has no such rule.
#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub constants: Vec<Value>,
    pub regexes: Vec<Vec<u8>>,
    pub functions: Vec<Function>,
    pub globals: HashMap<String, Variable>,
    pub global_count: usize,
    pub uses_record_ending: bool,
    pub begin: Option<usize>,
    pub begin_file: Option<usize>,
    pub main: Option<usize>,
    pub end_file: Option<usize>,
    pub end: Option<usize>,
}

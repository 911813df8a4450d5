//! A parsed script. It can be serialised, since that is how a second shell is given a job.

use std::cell::RefCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::Bytes;

pub type List = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Chain {
    pub first: Pipeline,
    /// Each runs if the success of what came before is as its flag says.
    pub rest: Vec<(bool, Pipeline)>,
    pub is_background: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pipeline {
    pub commands: Vec<Rc<Command>>,
    pub is_negated: bool,
    pub is_timed: bool,
    /// `time -p`
    pub is_time_portable: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Command {
    pub kind: Kind,
    pub redirections: Vec<Redirection>,
    pub line: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Kind {
    Simple { assignments: Vec<Assignment>, words: Vec<Word>, text: Rc<[u8]> },
    Group(List),
    Subshell(List),
    If { branches: Vec<(List, List)>, otherwise: List },
    While { condition: List, body: List, is_until: bool },
    For { name: String, words: Option<Vec<Word>>, body: List },
    Select { name: String, words: Option<Vec<Word>>, body: List },
    ArithmeticFor { start: Word, condition: Word, step: Word, body: List },
    Case { subject: Word, arms: Vec<Arm> },
    Arithmetic(Word),
    Condition(Condition),
    Function { name: Bytes, body: Rc<Command> },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: List,
    pub ending: ArmEnding,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum ArmEnding {
    /// `;;`
    Stop,
    /// `;&`
    FallThrough,
    /// `;;&`
    TryNext,
}

/// What stands between `[[` and `]]`.
#[derive(Clone, Serialize, Deserialize)]
pub enum Condition {
    Unary(Bytes, Word),
    Binary(Word, Bytes, Word),
    Not(Box<Condition>),
    Group(Box<Condition>),
    And(Box<Condition>, Box<Condition>),
    Or(Box<Condition>, Box<Condition>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Assignment {
    pub name: String,
    pub subscript: Option<Vec<Part>>,
    pub appends: bool,
    pub value: Assigned,
    /// The assignment as the script spells it.
    pub text: Bytes,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Assigned {
    Scalar(Vec<Part>),
    Array(Vec<Element>),
}

/// One word of `name=(...)`, which may be `[key]=value`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Element {
    pub key: Option<Vec<Part>>,
    pub appends: bool,
    pub value: Word,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Redirection {
    pub number: Option<u32>,
    /// The `name` of `{name}>file`.
    pub variable: Option<String>,
    pub operator: Operator,
    pub target: Word,
    /// A here-document's body, which the parser reaches only after the end of the line.
    pub document: Option<Rc<RefCell<Word>>>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Operator {
    Read,
    Write,
    Overwrite,
    Append,
    ReadAndWrite,
    WriteBoth,
    AppendBoth,
    CopyInput,
    CopyOutput,
    HereString,
    HereDocument,
    IndentedHereDocument,
}

/// A longer spelling comes before any that it starts with.
pub const OPERATORS: [(&str, Operator); 12] = [
    ("<<<", Operator::HereString),
    ("<<-", Operator::IndentedHereDocument),
    ("&>>", Operator::AppendBoth),
    ("<<", Operator::HereDocument),
    (">>", Operator::Append),
    ("&>", Operator::WriteBoth),
    ("<&", Operator::CopyInput),
    (">&", Operator::CopyOutput),
    ("<>", Operator::ReadAndWrite),
    (">|", Operator::Overwrite),
    ("<", Operator::Read),
    (">", Operator::Write),
];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Word {
    pub parts: Vec<Part>,
    /// The word as the script spells it.
    pub text: Bytes,
}

impl Word {
    /// The word's text, if it has no quote or expansion.
    pub fn literal(&self) -> Option<&[u8]> {
        match &self.parts[..] {
            [Part::Literal(text)] => Some(text),
            _ => None,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Part {
    Literal(Bytes),
    /// Text in single quotes, or after a backslash.
    Quoted(Bytes),
    DoubleQuoted(Vec<Part>),
    Parameter(Rc<Parameter>),
    Command(Rc<List>),
    Arithmetic(Vec<Part>),
    /// `<(list)`, or `>(list)`, which the command writes to.
    Process {
        list: Rc<List>,
        is_written: bool,
    },
    /// An argument of `declare` or its kin that looks like an assignment, and so is not split.
    Assignment(Rc<Assignment>),
    /// A `${...}` that means nothing. Bash reports it only when it is expanded.
    BadSubstitution(Bytes),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub subscript: Option<Subscript>,
    /// `${!name}`
    pub is_indirect: bool,
    /// Whether it is a variable's name without braces, which brace expansion can make longer.
    pub is_bare: bool,
    pub operation: Operation,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Subscript {
    /// `[@]`, or `[*]`, which joins the elements when it is quoted.
    All {
        joins: bool,
    },
    Key(Vec<Part>),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Operation {
    Value,
    Length,
    /// `${!name[@]}`
    Keys,
    /// `${!prefix@}`
    Names {
        joins: bool,
    },
    /// One of `-`, `=`, `?` and `+`. With a colon, an empty value counts as unset.
    Fallback {
        sign: u8,
        has_colon: bool,
        word: Vec<Part>,
    },
    Trim {
        is_suffix: bool,
        is_longest: bool,
        pattern: Vec<Part>,
    },
    /// `place` is `/` for every match, `#` for the start or `%` for the end.
    Replace {
        place: Option<u8>,
        pattern: Vec<Part>,
        replacement: Vec<Part>,
    },
    Slice {
        offset: Vec<Part>,
        length: Option<Vec<Part>>,
    },
    /// `sign` is `^`, `,` or `~`.
    Case {
        sign: u8,
        is_all: bool,
        pattern: Vec<Part>,
    },
    /// `${name@Q}` and its kin.
    Transform(u8),
}

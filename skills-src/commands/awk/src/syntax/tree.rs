//! A parsed program, in which names have already become slots.

use std::collections::{HashMap, HashSet};

use crate::builtin::Builtin;
use crate::code::{Arithmetic, Comparison, Flow, Redirection, Variable};

/// What can be assigned to.
pub enum Place {
    Variable(Variable),
    Field(Box<Expression>),
    /// An array and a subscript. In gawk the array can itself be an element.
    Element(Box<Place>, Box<Expression>),
}

impl Place {
    pub fn record() -> Self {
        Self::Field(Box::new(Expression::Number(0.0)))
    }

    pub fn contains(&self, test: &dyn Fn(&Expression) -> bool) -> bool {
        match self {
            Self::Variable(_) => false,
            Self::Field(number) => number.contains(test),
            Self::Element(array, subscript) => array.contains(test) || subscript.contains(test),
        }
    }
}

pub enum Expression {
    Number(f64),
    String(Vec<u8>),
    Regex(usize),
    Place(Place),
    /// Expressions in parentheses. Several are valid only before `in` and as the arguments of `print`.
    Group(Vec<Expression>),
    Subscript(Vec<Expression>),
    Assign(Place, Box<Expression>),
    Update(Place, Arithmetic, Box<Expression>),
    Increment {
        place: Place,
        step: i8,
        is_postfix: bool,
    },
    Arithmetic(Arithmetic, Box<[Expression; 2]>),
    Compare(Comparison, Box<[Expression; 2]>),
    Match(Box<[Expression; 2]>),
    And(Box<[Expression; 2]>),
    Or(Box<[Expression; 2]>),
    Not(Box<Expression>),
    Negate(Box<Expression>),
    Concatenate(Vec<Expression>),
    Conditional(Box<[Expression; 3]>),
    In(Box<Expression>, Place),
    Call(usize, Vec<Expression>),
    Builtin(Builtin, Vec<Expression>),
    Getline(Option<(Redirection, Box<Expression>)>, Place),
}

impl Expression {
    /// Whether the expression, or any part of it, passes the test.
    pub fn contains(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        let (place, parts): (Option<&Place>, &[Self]) = match self {
            Self::Number(_) | Self::String(_) | Self::Regex(_) => (None, &[]),
            Self::Place(place) | Self::Increment { place, .. } | Self::Getline(None, place) => (Some(place), &[]),
            Self::Assign(place, part)
            | Self::Update(place, _, part)
            | Self::In(part, place)
            | Self::Getline(Some((_, part)), place) => (Some(place), std::slice::from_ref(&**part)),
            Self::Not(part) | Self::Negate(part) => (None, std::slice::from_ref(&**part)),
            Self::Arithmetic(_, pair)
            | Self::Compare(_, pair)
            | Self::Match(pair)
            | Self::And(pair)
            | Self::Or(pair) => (None, &**pair),
            Self::Conditional(parts) => (None, &**parts),
            Self::Group(parts)
            | Self::Subscript(parts)
            | Self::Concatenate(parts)
            | Self::Call(_, parts)
            | Self::Builtin(_, parts) => (None, parts),
        };
        test(self) || place.is_some_and(|place| place.contains(test)) || parts.iter().any(|part| part.contains(test))
    }
}

pub enum Statement {
    Expression(Expression),
    Block(Vec<Statement>),
    Print {
        values: Vec<Expression>,
        is_formatted: bool,
        output: Option<(Redirection, Expression)>,
    },
    If(Expression, Box<[Statement; 2]>),
    Loop {
        condition: Expression,
        step: Option<Expression>,
        body: Box<Statement>,
        tests_first: bool,
    },
    ForIn(Variable, Place, Box<Statement>),
    /// Each case's test, which `default` lacks, and its statements.
    Switch(Vec<(Option<Expression>, Statement)>),
    Break,
    Continue,
    Delete(Place),
    Leave(Flow),
    Exit(Option<Expression>),
    Return(Option<Expression>),
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub parameters: usize,
    /// `None` if the function is called but never defined.
    pub body: Option<Statement>,
}

/// A function's number, and the position of one of its parameters.
pub type ParameterId = (usize, usize);

#[derive(Default)]
pub struct Program {
    pub begin: Vec<Statement>,
    pub begin_file: Vec<Statement>,
    pub main: Vec<Statement>,
    pub end_file: Vec<Statement>,
    pub end: Vec<Statement>,
    pub functions: Vec<Function>,
    pub regexes: Vec<Vec<u8>>,
    pub globals: HashMap<String, Variable>,
    pub global_count: usize,
    /// Whether the program names `RT`, which costs a copy for each record.
    pub uses_record_ending: bool,
    /// The parameters that are used as arrays, by their own function or by one that it hands them to.
    pub array_parameters: HashSet<ParameterId>,
}

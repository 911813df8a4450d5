//! Variables and arrays. Scope is dynamic: a function's local hides the name from everything that it calls.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::code::{Kind, Name, Names, Place};
use crate::machine::{Outcome, Stop};
use crate::number::Number;

const LARGEST_SUBSCRIPT: i64 = (1 << 24) - 1;

type Array = Rc<RefCell<BTreeMap<i64, Number>>>;

/// What a name stands for, in place of or apart from its current meaning.
pub enum Binding {
    Number(Name, Number),
    Array(Name, Array),
}

pub struct Storage {
    variables: Vec<Number>,
    arrays: Vec<Array>,
    pub scale: u32,
    pub input_base: u32,
    pub output_base: u32,
    pub last: Number,
}

impl Default for Storage {
    fn default() -> Self {
        Self {
            variables: Vec::new(),
            arrays: Vec::new(),
            scale: 0,
            input_base: 10,
            output_base: 10,
            last: Number::default(),
        }
    }
}

impl Storage {
    pub fn make_room(&mut self, names: &Names) {
        self.variables.resize_with(names.0.len(), Number::default);
        self.arrays.resize_with(names.0.len(), Array::default);
    }

    /// Takes an element's subscript from the stack. Other places have none, and give 0.
    pub fn subscript(place: Place, stack: &mut Vec<Number>, names: &Names) -> Outcome<i64> {
        let Place::Element(name) = place else { return Ok(0) };
        let number = stack.pop().unwrap_or_default();
        match number.to_i64() {
            subscript @ 0..=LARGEST_SUBSCRIPT if subscript > 0 || number.is_zero() => Ok(subscript),
            _ => Err(Stop::Mistake(format!("Array {} subscript out of bounds.", names.0[name]))),
        }
    }

    pub fn load(&self, place: Place, subscript: i64) -> Number {
        match place {
            Place::Variable(name) => self.variables[name].clone(),
            Place::Element(name) => self.arrays[name].borrow().get(&subscript).cloned().unwrap_or_default(),
            Place::Scale => Number::integer(self.scale),
            Place::InputBase => Number::integer(self.input_base),
            Place::OutputBase => Number::integer(self.output_base),
            Place::Last => self.last.clone(),
        }
    }

    pub fn store(&mut self, place: Place, subscript: i64, value: Number) {
        let setting = |name: &str, least: i32, most: i32| {
            let allowed = value.to_i64().clamp(least.into(), most.into());
            if allowed != value.to_i64() {
                eprintln!("Runtime warning: {name} is out of range, set to {allowed}");
            }
            allowed as u32
        };
        match place {
            Place::Variable(name) => self.variables[name] = value,
            Place::Element(name) => drop(self.arrays[name].borrow_mut().insert(subscript, value)),
            Place::Scale => self.scale = setting("scale", 0, i32::MAX),
            Place::InputBase => self.input_base = setting("ibase", 2, 36),
            Place::OutputBase => self.output_base = setting("obase", 2, i32::MAX),
            Place::Last => self.last = value,
        }
    }

    /// A local array, which starts empty or as the argument.
    pub fn local_array(&self, name: Name, kind: Kind, argument: Option<Name>) -> Binding {
        let array = argument.map(|argument| &self.arrays[argument]);
        let pass =
            |array: &Array| if kind == Kind::SharedArray { array.clone() } else { Rc::new(RefCell::clone(array)) };
        Binding::Array(name, array.map(pass).unwrap_or_default())
    }

    /// Exchanges bindings with the current meanings of their names. A second exchange undoes the first.
    pub fn exchange(&mut self, bindings: &mut [Binding]) {
        for binding in bindings {
            match binding {
                Binding::Number(name, number) => std::mem::swap(&mut self.variables[*name], number),
                Binding::Array(name, array) => std::mem::swap(&mut self.arrays[*name], array),
            }
        }
    }
}

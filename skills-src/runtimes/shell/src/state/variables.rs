//! Variables by name. A function sees those of its callers.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Key, Options, Value, Variable};
use crate::Bytes;

/// How many references lead to a variable, at most. More are taken for a circle.
const MAX_REFERENCES: usize = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Variables {
    globals: Scope,
    /// The scopes of the running functions, and of the assignments that stand before the running commands.
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Scope {
    pub variables: FxHashMap<Rc<str>, Rc<Variable>>,
    pub is_function: bool,
    /// What `local -` has saved.
    pub callers_options: Option<Options>,
}

impl Scope {
    /// The variable of this name in this scope, which is declared if it is not there.
    pub fn declare(&mut self, name: &str) -> &mut Variable {
        if !self.variables.contains_key(name) {
            self.variables.insert(name.into(), Rc::default());
        }
        Rc::make_mut(self.variables.get_mut(name).expect("it was just added"))
    }
}

impl Variables {
    /// The variable itself, even if it is a reference to another.
    pub fn own(&self, name: &str) -> Option<&Rc<Variable>> {
        self.scopes.iter().rev().chain([&self.globals]).find_map(|scope| scope.variables.get(name))
    }

    /// The name that `name` refers to, if it is a reference.
    pub fn referent(&self, name: &str) -> Option<String> {
        let target = |name: &str| match &**self.own(name)? {
            Variable { is_reference: true, value: Value::Text(target), .. } => String::from_utf8(target.clone()).ok(),
            _ => None,
        };
        std::iter::successors(target(name), |name| target(name)).take(MAX_REFERENCES).last()
    }

    pub fn get(&self, name: &str) -> Option<&Rc<Variable>> {
        let own = self.own(name)?;
        if own.is_reference { self.own(&self.referent(name)?) } else { Some(own) }
    }

    pub fn text(&self, name: &str) -> Option<&[u8]> {
        self.get(name)?.value.get(&Key::Index(0)).map(Vec::as_slice)
    }

    /// The nearest scope that has this name, or else the global one.
    pub fn scope_of(&mut self, name: &str) -> &mut Scope {
        self.scopes.iter_mut().rev().find(|scope| scope.variables.contains_key(name)).unwrap_or(&mut self.globals)
    }

    pub fn function_scope(&mut self) -> Option<&mut Scope> {
        self.scopes.iter_mut().rev().find(|scope| scope.is_function)
    }

    /// Sets one of the shell's own variables, whatever its attributes.
    pub fn put(&mut self, name: &str, value: Value) -> &mut Variable {
        let variable = self.scope_of(name).declare(name);
        (variable.value, variable.is_only_declared) = (value, false);
        variable
    }

    pub fn put_text(&mut self, name: &str, text: impl Into<Bytes>) -> &mut Variable {
        self.put(name, Value::Text(text.into()))
    }

    pub fn remove(&mut self, name: &str) {
        // A function's own local variable stays local, so that the caller's does not show through.
        match self.function_scope().and_then(|scope| scope.variables.get_mut(name)) {
            Some(local) => *local = Rc::default(),
            None => _ = self.scope_of(name).variables.remove(name),
        }
    }

    /// Every variable that can be seen, by name.
    pub fn visible(&self) -> BTreeMap<&str, &Variable> {
        let all = [&self.globals].into_iter().chain(&self.scopes).flat_map(|scope| &scope.variables);
        all.map(|(name, variable)| (&**name, &**variable)).collect()
    }

    /// The variables that a child gets.
    pub fn exported(&self) -> Vec<(Bytes, Bytes)> {
        let all = [&self.globals].into_iter().chain(&self.scopes).flat_map(|scope| &scope.variables);
        let exported = all.filter_map(|(name, variable)| match &variable.value {
            Value::Text(text) if variable.is_exported => Some((name.as_bytes().to_vec(), text.clone())),
            _ => None,
        });
        exported.collect::<BTreeMap<_, _>>().into_iter().collect()
    }
}

//! Assigns to variables, as their attributes ask.

use crate::shell::{Outcome, Shell};
use crate::state::{Key, Value, Variable};
use crate::syntax::{Assigned, Assignment, Element, Parameter, Parser, Subscript, as_name};
use crate::{Bytes, characters, quoting, shown};

/// An element of `name=(...)`: its subscript, whether it appends, and its value.
pub type Expanded = (Option<Bytes>, bool, Bytes);

impl Shell {
    pub(super) fn perform(&mut self, assignment: &Assignment) -> Outcome<()> {
        let Assignment { name, subscript, appends, value, text } = assignment;
        match value {
            Assigned::Array(elements) => {
                self.trace(|| text.clone())?;
                let elements = self.expand_elements(elements)?;
                self.assign_array(name, elements, *appends)
            }
            Assigned::Scalar(parts) => {
                let value = self.expand_value(parts)?;
                let key = subscript.as_ref().map(|subscript| self.key(name, subscript)).transpose()?;
                self.trace(|| {
                    let target = text.split_inclusive(|byte| *byte == b'=').next().unwrap_or_default();
                    [target, &if value.is_empty() { Bytes::new() } else { quoting::if_needed(&value) }].concat()
                })?;
                self.assign(name, key, value, *appends)
            }
        }
    }

    /// The variable that an assignment to `name` changes.
    pub fn writable(&mut self, name: &str) -> Outcome<&mut Variable> {
        let referent = self.state.variables.referent(name);
        let name = referent.as_deref().unwrap_or(name);
        if self.state.variables.own(name).is_some_and(|variable| variable.is_readonly) {
            return self.abandon(format_args!("{name}: readonly variable"));
        }
        let exports = self.state.options.allexport;
        let variable = self.state.variables.scope_of(name).declare(name);
        variable.is_exported |= exports;
        variable.is_only_declared = false;
        Ok(variable)
    }

    pub fn assign(&mut self, name: &str, key: Option<Key>, mut value: Bytes, mut appends: bool) -> Outcome<()> {
        if let Some(element) = self.state.variables.referent(name).filter(|referent| referent.contains('[')) {
            return self.assign_to(element.as_bytes(), value, appends);
        }
        if self.state.assign_dynamic(name, &value) {
            return Ok(());
        }
        if name == "OPTIND" {
            self.state.option_offset = 0;
        }
        if matches!(&key, Some(Key::Index(..0))) || matches!(&key, Some(Key::Name(text)) if text.is_empty()) {
            return self.abandon(format_args!("{name}: bad array subscript"));
        }
        let (is_element, key) = (key.is_some(), key.unwrap_or(Key::Index(0)));
        let variable = self.writable(name)?;
        if let Some(sign) = variable.case {
            value = characters::all_with_case(&value, sign);
        }
        if variable.is_integer {
            let earlier = variable.value.get(&key).filter(|_| appends).cloned().unwrap_or_default();
            (value, appends) =
                (self.evaluate(&earlier)?.wrapping_add(self.evaluate(&value)?).to_string().into(), false);
        }
        let variable = self.writable(name)?;
        if is_element {
            variable.value.make_array();
        }
        let element = variable.value.element(key);
        if appends {
            element.extend(value)
        } else {
            *element = value
        }
        Ok(())
    }

    /// Splits `name` or `name[subscript]`, as a builtin is given it.
    pub fn place(&mut self, reference: &[u8]) -> Outcome<(String, Option<Key>)> {
        if let Some(name) = as_name(reference) {
            return Ok((name.to_owned(), None));
        }
        match Parser::new(reference, self.state.line).reference() {
            Some(Parameter { name, subscript: Some(Subscript::Key(subscript)), .. }) => {
                self.key(&name, &subscript).map(|key| (name, Some(key)))
            }
            _ => self.fail(1, format_args!("`{}': not a valid identifier", shown(reference))),
        }
    }

    pub fn assign_to(&mut self, reference: &[u8], value: Bytes, appends: bool) -> Outcome<()> {
        let (name, key) = self.place(reference)?;
        self.assign(&name, key, value, appends)
    }

    pub fn expand_elements(&mut self, elements: &[Element]) -> Outcome<Vec<Expanded>> {
        let mut expanded = Vec::new();
        for Element { key, appends, value } in elements {
            match key {
                Some(key) => {
                    expanded.push((Some(self.expand_quoted(key)?), *appends, self.expand_value(&value.parts)?))
                }
                None => expanded
                    .extend(self.expand_words(std::slice::from_ref(value))?.into_iter().map(|it| (None, false, it))),
            }
        }
        Ok(expanded)
    }

    pub fn assign_array(&mut self, name: &str, elements: Vec<Expanded>, appends: bool) -> Outcome<()> {
        let array = &mut self.writable(name)?.value;
        let is_associative = array.is_associative();
        if !appends {
            *array = if is_associative { Value::Associative(Default::default()) } else { Value::Unset };
        }
        array.make_array();
        let (mut next, mut elements) = (array.next_index(), elements.into_iter());
        while let Some((subscript, appends, mut value)) = elements.next() {
            let key = match subscript {
                Some(subscript) => self.key_of_text(name, subscript)?,
                // Without subscripts, keys and values take turns.
                None if is_associative => {
                    Key::Name(std::mem::replace(&mut value, elements.next().unwrap_or_default().2))
                }
                None => Key::Index(next),
            };
            if let Key::Index(index) = key {
                next = index.saturating_add(1);
            }
            self.assign(name, Some(key), value, appends)?;
        }
        Ok(())
    }
}

//! Reads and assigns variables, fields and elements.

use program::Failure;

use super::{Machine, Outcome, Stop};
use crate::array::Array;
use crate::code::{Target, Variable};
use crate::reader::Terminator;
use crate::splitter::Splitter;
use crate::value::Value;
use crate::{dialect, fatal, format, number, special};

/// A target with its operands.
pub(super) enum Address {
    Variable(Variable),
    Field(usize),
    Element(Array, Value),
}

impl Machine<'_> {
    /// Takes a target's operands from the stack.
    #[inline]
    pub(super) fn address(&mut self, target: Target) -> Outcome<Address> {
        Ok(match target {
            Target::Variable(variable) => Address::Variable(variable),
            Target::Field => Address::Field(field_number(self.pop().number())?),
            Target::Element => {
                let subscript = self.pop();
                Address::Element(self.pop_array(), subscript)
            }
        })
    }

    #[inline]
    pub(super) fn pop_array(&mut self) -> Array {
        let Value::Array(array) = self.pop() else { unreachable!("the compiler pushes an array here") };
        array
    }

    /// The storage of a variable, unless the machine watches it.
    #[inline]
    pub(super) fn slot(&mut self, variable: Variable) -> Option<&mut Value> {
        match variable {
            Variable::Global(slot) => self.globals.get_mut(slot),
            Variable::Local(slot) => self.stack.get_mut(self.base + slot),
            Variable::Watched(_) => None,
        }
    }

    /// Acts on the storage at an address. Fields and watched variables have none, and give `None`.
    #[inline]
    pub(super) fn with_storage<T>(&mut self, address: &Address, act: impl FnOnce(&mut Value) -> T) -> Option<T> {
        match address {
            Address::Variable(variable) => self.slot(*variable).map(act),
            Address::Element(array, subscript) => Some(array.with_element(subscript, &self.conversion_format, act)),
            Address::Field(_) => None,
        }
    }

    #[inline]
    pub(super) fn field(&mut self, number: usize) -> Value {
        match number.checked_sub(1) {
            Some(index) => self.record.field(index),
            None => Value::Input(self.record.line(&self.field_separator, &self.conversion_format).clone()),
        }
    }

    pub(super) fn load_any(&mut self, address: &Address) -> Value {
        match *address {
            Address::Field(number) => self.field(number),
            Address::Variable(Variable::Watched(special::NF)) => self.record.field_count().into(),
            Address::Variable(Variable::Watched(slot)) => self.globals[slot].clone(),
            _ => self.with_storage(address, |value| value.clone()).unwrap_or_default(),
        }
    }

    #[inline]
    pub(super) fn load(&mut self, address: &Address) -> Outcome<Value> {
        match self.load_any(address) {
            Value::Array(_) => Err(self.misused(address, "an array", "a scalar")),
            value => Ok(value),
        }
    }

    #[inline]
    pub(super) fn load_array(&mut self, address: &Address, may_be_scalar: bool) -> Outcome<Value> {
        let create = |value: &mut Value| {
            if let Value::Unset = value {
                *value = Value::Array(Array::default());
            }
            value.clone()
        };
        match self.with_storage(address, create) {
            Some(array @ Value::Array(_)) => Ok(array),
            _ if may_be_scalar => Ok(self.load_any(address)),
            _ => Err(self.misused(address, "a scalar", "an array")),
        }
    }

    pub(super) fn store(&mut self, address: &Address, value: Value) -> Outcome {
        match *address {
            Address::Field(0) => self.record.set(&value.bytes(&self.conversion_format), &self.splitter),
            Address::Field(number) => self.record.set_field(number - 1, value),
            Address::Variable(Variable::Watched(slot)) => self.store_watched(slot, value)?,
            _ => {
                if let Some(Value::Array(_)) = self.with_storage(address, |old| std::mem::replace(old, value)) {
                    return Err(self.misused(address, "an array", "a scalar"));
                }
            }
        }
        Ok(())
    }

    /// Performs an assignment from the command line. A variable that the program never names has no slot.
    pub(super) fn assign_by_name(&mut self, name: &str, value: &[u8]) -> Outcome {
        if name == "INPLACE_SUFFIX" && dialect::is_gawk() {
            return Err(Failure::unavailable(name).into());
        }
        let variable = self.code.globals.get(name).copied();
        if variable.is_none() && special::NAMES.contains(&name) {
            dialect::warn_unlike_gawk(&format!("{name} is an ordinary variable"));
        }
        variable.map_or(Ok(()), |variable| self.store(&Address::Variable(variable), Value::input(value)))
    }

    fn store_watched(&mut self, slot: usize, value: Value) -> Outcome {
        if slot == special::NF {
            self.record.set_field_count(field_number(value.number())?);
            return Ok(());
        }
        if matches!(slot, special::OFS | special::CONVFMT) {
            // Fields that were assigned earlier are joined by the settings of that time.
            self.field(0);
        }
        let text = self.text(value.clone());
        self.globals[slot] = value;
        match slot {
            special::OFS => self.field_separator = text,
            special::ORS => self.record_separator = text,
            special::CONVFMT | special::OFMT => {
                format::write(&mut Vec::new(), &text, &[Value::Number(0.0)], number::DEFAULT_FORMAT)?;
                *if slot == special::OFMT { &mut self.output_format } else { &mut self.conversion_format } = text;
            }
            special::RS => self.update_separators()?,
            special::IGNORECASE => {
                self.patterns.ignores_case = self.globals[slot].is_true();
                self.patterns.compile_constants(&self.code.regexes)?;
                self.update_separators()?;
            }
            _ => {
                self.splitter_slot = slot;
                self.update_separators()?;
            }
        }
        Ok(())
    }

    fn update_separators(&mut self) -> Outcome {
        let records = self.text(self.globals[special::RS].clone());
        let fields = self.text(self.globals[self.splitter_slot].clone());
        self.terminator = Terminator::new(&records, &mut self.patterns)?;
        self.splitter = match (self.splitter_slot, &*fields) {
            (special::FPAT, _) => Splitter::Content(self.patterns.compile(&fields)?),
            (special::FIELDWIDTHS, _) => Splitter::by_widths(&fields)?,
            // In a paragraph, gawk also splits at line breaks.
            (_, &[byte]) if byte != b' ' && records.is_empty() && dialect::is_gawk() => {
                let escape: &[u8] = if byte.is_ascii_alphanumeric() { b"" } else { b"\\" };
                Splitter::Separator(self.patterns.compile(&[b"[\n", escape, &[byte], b"]"].concat())?)
            }
            _ => Splitter::new(&fields, &mut self.patterns)?,
        };
        Ok(())
    }

    #[cold]
    fn misused(&self, address: &Address, actual: &str, wanted: &str) -> Stop {
        let name = match address {
            Address::Variable(variable) => {
                let global = self.code.globals.iter().find(|(_, global)| *global == variable);
                global.map_or("a parameter", |(name, _)| name)
            }
            Address::Field(_) => "a field",
            Address::Element(..) => "an element",
        };
        fatal(format_args!("{name} is {actual}, but is used as {wanted}")).into()
    }
}

#[inline]
fn field_number(number: f64) -> Outcome<usize> {
    if number > -1.0 {
        Ok(number as usize)
    } else {
        Err(fatal(format_args!("{number} is not a field's number")).into())
    }
}

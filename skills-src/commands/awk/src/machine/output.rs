//! `print`, `printf` and concatenation, which all write values one after another.

use super::{Machine, Outcome};
use crate::code::{Redirection, Target};
use crate::value::Value;
use crate::{dialect, format};

impl Machine<'_> {
    pub(super) fn print(&mut self, count: usize, is_formatted: bool, redirection: Option<Redirection>) -> Outcome {
        let output = match redirection {
            Some(redirection) => {
                let name = self.pop_text();
                self.streams.output(redirection, &name)?
            }
            None => &mut self.streams.standard,
        };
        let start = self.stack.len() - count;
        let (first, rest) = (&self.stack[start], &self.stack[start + 1..]);
        if is_formatted {
            let (length, fraction_format) = (output.buffer.len(), &self.conversion_format);
            let written = format::write(&mut output.buffer, &first.bytes(fraction_format), rest, fraction_format);
            if written.is_err() && dialect::is_gawk() {
                output.buffer.truncate(length);
            }
            written?;
        } else {
            first.write(&mut output.buffer, &self.output_format);
            for value in rest {
                output.buffer.extend_from_slice(&self.field_separator);
                value.write(&mut output.buffer, &self.output_format);
            }
            output.buffer.extend_from_slice(&self.record_separator);
        }
        self.stack.truncate(start);
        Ok(output.flush_if_full()?)
    }

    /// Takes values from the stack and joins them. The first string grows in place if nothing else holds it.
    pub(super) fn join(&mut self, count: usize, separator: &[u8]) -> Value {
        let start = self.stack.len() - count;
        let mut text = std::mem::take(&mut self.stack[start]).into_text(&self.conversion_format);
        let bytes = text.appendable();
        for value in &self.stack[start + 1..] {
            bytes.extend_from_slice(separator);
            value.write(bytes, &self.conversion_format);
        }
        self.stack.truncate(start);
        Value::String(text)
    }

    pub(super) fn store_joined(&mut self, target: Target, count: usize) -> Outcome {
        let operands = match target {
            Target::Variable(_) => 0,
            Target::Field => 1,
            Target::Element => 2,
        };
        let start = self.stack.len() - count - operands;
        self.stack[start..].rotate_left(operands);
        let address = self.address(target)?;
        // The target lets go of its old string first, so that `s = s x` finds it unshared.
        self.with_storage(&address, |old| {
            if let Value::String(_) | Value::Input(_) = old {
                *old = Value::Unset;
            }
        });
        let joined = self.join(count, b"");
        self.store(&address, joined)
    }
}

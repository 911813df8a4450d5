//! The current record and its fields. It is split only as far as the program looks, and joined only when it is read.

use std::ops::Range;

use crate::splitter::Splitter;
use crate::text::Text;
use crate::value::Value;

#[derive(Default)]
pub struct Record {
    line: Text,
    /// The splitter that was in force when the record was set.
    splitter: Splitter,
    spans: Vec<Range<usize>>,
    /// Where the part of `line` that is not yet split begins.
    unsplit: Option<usize>,
    /// A string for each field, which is reused from record to record unless the program keeps it.
    buffers: Vec<Text>,
    /// All of the fields, once the program has assigned to one of them or to `NF`.
    edited: Vec<Value>,
    is_edited: bool,
    /// Whether `line` lacks an edit.
    is_stale: bool,
    empty: Text,
}

impl Record {
    pub fn set(&mut self, line: &[u8], splitter: &Splitter) {
        self.line.assign(line);
        self.splitter = splitter.clone();
        self.spans.clear();
        self.edited.clear();
        (self.unsplit, self.is_edited, self.is_stale) = (Some(0), false, false);
    }

    /// `$0`, with the fields joined by `separator` if one of them has changed.
    #[inline]
    pub fn line(&mut self, separator: &[u8], fraction_format: &[u8]) -> &Text {
        if self.is_stale {
            self.join(separator, fraction_format);
        }
        &self.line
    }

    fn join(&mut self, separator: &[u8], fraction_format: &[u8]) {
        self.line.assign(b"");
        let line = self.line.appendable();
        for (index, field) in self.edited.iter().enumerate() {
            if index > 0 {
                line.extend_from_slice(separator);
            }
            field.write(line, fraction_format);
        }
        self.is_stale = false;
    }

    /// A field, counted from 0.
    pub fn field(&mut self, index: usize) -> Value {
        if self.is_edited {
            return self.edited.get(index).cloned().unwrap_or_else(|| Value::Input(self.empty.clone()));
        }
        self.split(index + 1);
        let Some(span) = self.spans.get(index) else { return Value::Input(self.empty.clone()) };
        if self.buffers.len() <= index {
            self.buffers.resize(index + 1, self.empty.clone());
        }
        self.buffers[index].assign(&self.line[span.clone()]);
        Value::Input(self.buffers[index].clone())
    }

    pub fn set_field(&mut self, index: usize, value: Value) {
        let count = self.field_count().max(index + 1);
        self.set_field_count(count);
        self.edited[index] = value;
    }

    pub fn field_count(&mut self) -> usize {
        self.split(usize::MAX);
        if self.is_edited { self.edited.len() } else { self.spans.len() }
    }

    pub fn set_field_count(&mut self, count: usize) {
        if !self.is_edited {
            for index in 0..self.field_count().min(count) {
                let field = self.field(index);
                self.edited.push(field);
            }
        }
        self.edited.resize(count, Value::Input(self.empty.clone()));
        (self.is_edited, self.is_stale) = (true, true);
    }

    #[inline]
    fn split(&mut self, wanted: usize) {
        if self.spans.len() < wanted
            && let Some(start) = self.unsplit
        {
            self.unsplit = self.splitter.split(&self.line, start, wanted, &mut self.spans);
        }
    }
}

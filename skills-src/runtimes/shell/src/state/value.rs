//! A variable: its value, which is text or one of the two kinds of array, and its attributes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Bytes;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Variable {
    pub value: Value,
    pub is_exported: bool,
    pub is_readonly: bool,
    pub is_integer: bool,
    pub is_reference: bool,
    /// Whether it has been declared, perhaps as an array, and never assigned to.
    pub is_only_declared: bool,
    /// `^` if what is assigned is put in upper case, and `,` for lower case.
    pub case: Option<u8>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum Value {
    /// It has been declared, and no more.
    #[default]
    Unset,
    Text(Bytes),
    Indexed(BTreeMap<i64, Bytes>),
    Associative(Table),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Table {
    /// Each value, after the count of keys that were added before its own.
    entries: FxHashMap<Bytes, (u64, Bytes)>,
    added: u64,
}

/// An element's place in an array. The key of a variable without a subscript is `Index(0)`.
#[derive(Clone)]
pub enum Key {
    Index(i64),
    Name(Bytes),
}

impl Key {
    pub fn into_text(self) -> Bytes {
        match self {
            Self::Index(index) => index.to_string().into(),
            Self::Name(name) => name,
        }
    }
}

impl Variable {
    pub fn of(value: Value) -> Self {
        Self { value, ..Self::default() }
    }

    /// The letters of its attributes, as `declare` takes them.
    pub fn letters(&self) -> String {
        let attributes = [
            ('a', matches!(self.value, Value::Indexed(_))),
            ('A', self.value.is_associative()),
            ('i', self.is_integer),
            ('n', self.is_reference),
            ('r', self.is_readonly),
            ('x', self.is_exported),
            ('l', self.case == Some(b',')),
            ('u', self.case == Some(b'^')),
        ];
        attributes.into_iter().filter(|(_, is_set)| *is_set).map(|(letter, _)| letter).collect()
    }
}

impl Value {
    pub fn list(elements: impl IntoIterator<Item: Into<Bytes>>) -> Self {
        Self::Indexed((0..).zip(elements.into_iter().map(Into::into)).collect())
    }

    pub fn is_associative(&self) -> bool {
        matches!(self, Self::Associative(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Indexed(_) | Self::Associative(_))
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Unset => 0,
            Self::Text(_) => 1,
            Self::Indexed(elements) => elements.len(),
            Self::Associative(table) => table.entries.len(),
        }
    }

    /// The index after the highest.
    pub fn next_index(&self) -> i64 {
        match self {
            Self::Indexed(elements) => elements.last_key_value().map_or(0, |(index, _)| index.saturating_add(1)),
            other => other.count() as i64,
        }
    }

    pub fn get(&self, key: &Key) -> Option<&Bytes> {
        match (self, key) {
            (Self::Text(text), Key::Index(0)) => Some(text),
            (Self::Indexed(elements), Key::Index(index)) => elements.get(index),
            (Self::Associative(table), Key::Name(name)) => table.entries.get(name).map(|entry| &entry.1),
            (Self::Associative(_), index) => self.get(&Key::Name(index.clone().into_text())),
            _ => None,
        }
    }

    /// The element at `key`, which is made empty if it is not there.
    pub fn element(&mut self, key: Key) -> &mut Bytes {
        match (&*self, &key) {
            (Self::Unset, Key::Index(0)) => *self = Self::Text(Bytes::new()),
            (Self::Text(_), Key::Index(0)) => {}
            _ => self.make_array(),
        }
        match (self, key) {
            (Self::Text(text), _) => text,
            (Self::Indexed(elements), Key::Index(index)) => elements.entry(index).or_default(),
            (Self::Associative(table), key) => {
                table.added += 1;
                &mut table.entries.entry(key.into_text()).or_insert((table.added, Bytes::new())).1
            }
            _ => unreachable!("a key is a name only for an associative array"),
        }
    }

    /// Makes text the first element of an indexed array.
    pub fn make_array(&mut self) {
        *self = match std::mem::take(self) {
            Self::Unset => Self::Indexed(BTreeMap::new()),
            Self::Text(text) => Self::list([text]),
            array => array,
        };
    }

    pub fn remove(&mut self, key: Key) {
        match (&mut *self, key) {
            (Self::Text(_), Key::Index(0)) => *self = Self::Unset,
            (Self::Indexed(elements), Key::Index(index)) => _ = elements.remove(&index),
            (Self::Associative(table), key) => _ = table.entries.remove(&key.into_text()),
            _ => {}
        }
    }

    /// Every element, in the order in which bash lists them.
    pub fn entries(&self) -> Vec<(Key, &Bytes)> {
        match self {
            Self::Unset => Vec::new(),
            Self::Text(text) => vec![(Key::Index(0), text)],
            Self::Indexed(elements) => elements.iter().map(|(index, text)| (Key::Index(*index), text)).collect(),
            Self::Associative(table) => {
                let mut buckets = 1024;
                while table.entries.len() > buckets as usize * 2 {
                    buckets *= 4;
                }
                let mut entries: Vec<_> = table.entries.iter().collect();
                entries.sort_by_cached_key(|(name, (added, _))| (fnv(name) % buckets, Reverse(*added)));
                entries.into_iter().map(|(name, (_, text))| (Key::Name(name.clone()), text)).collect()
            }
        }
    }
}

/// The FNV-1 hash, over signed bytes. Bash lists an associative array by it, and scripts print that order.
fn fnv(text: &[u8]) -> u32 {
    text.iter().fold(0x811c_9dc5, |hash, byte| hash.wrapping_mul(0x0100_0193) ^ *byte as i8 as u32)
}

//! Associative arrays.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use foldhash::fast::FixedState;
use indexmap::{Equivalent, IndexMap};

use crate::value::Value;
use crate::{dialect, number};

/// A reference to an array. Its clones share the elements.
#[derive(Clone, Default)]
pub struct Array(Rc<RefCell<IndexMap<Key, Value, FixedState>>>);

/// A subscript. Every subscript is a string, but one that spells an integer is kept as that integer for speed.
#[derive(Clone)]
pub enum Key {
    Integer(i32),
    Bytes(Box<[u8]>),
    /// A string from outside the program, which gawk still compares as a number if it looks like one.
    Input(Box<[u8]>),
}

/// A borrowed `Key`, so that a look-up allocates nothing.
#[derive(Clone, Copy, PartialEq, Hash)]
enum Lookup<'a> {
    Integer(i32),
    Bytes(&'a [u8]),
}

impl Key {
    fn as_lookup(&self) -> Lookup<'_> {
        match self {
            Self::Integer(integer) => Lookup::Integer(*integer),
            Self::Bytes(bytes) | Self::Input(bytes) => Lookup::Bytes(bytes),
        }
    }

    /// What `for (k in a)` assigns to `k`. To mawk that is always a string.
    pub fn into_value(self) -> Value {
        let is_string = matches!(self, Self::Bytes(_)) || !dialect::is_gawk();
        if is_string { Value::string(self.into_bytes()) } else { Value::input(self.into_bytes()) }
    }

    fn into_bytes(self) -> Vec<u8> {
        match self {
            Self::Bytes(bytes) | Self::Input(bytes) => bytes.into_vec(),
            Self::Integer(integer) => {
                let mut bytes = Vec::new();
                number::write_integer(&mut bytes, integer);
                bytes
            }
        }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.as_lookup() == other.as_lookup()
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_lookup().hash(state);
    }
}

impl Equivalent<Key> for Lookup<'_> {
    fn equivalent(&self, key: &Key) -> bool {
        *self == key.as_lookup()
    }
}

#[inline]
fn with_lookup<T>(subscript: &Value, fraction_format: &[u8], act: impl FnOnce(Lookup) -> T) -> T {
    if let Value::Number(number) = *subscript
        && f64::from(number as i32) == number
    {
        return act(Lookup::Integer(number as i32));
    }
    let bytes = subscript.bytes(fraction_format);
    let integer = match *bytes {
        [b'0'] | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..] if bytes.len() <= 11 => {
            str::from_utf8(&bytes).ok().and_then(|digits| digits.parse().ok())
        }
        _ => None,
    };
    act(integer.map_or(Lookup::Bytes(&bytes), Lookup::Integer))
}

impl Array {
    pub fn len(&self) -> usize {
        self.0.borrow().len()
    }

    pub fn clear(&self) {
        let mut elements = self.0.borrow_mut();
        // Clearing takes time in proportion to the capacity, so a large table is not kept for reuse.
        if elements.capacity() > 4 * elements.len() + 64 { *elements = IndexMap::default() } else { elements.clear() }
    }

    pub fn contains(&self, subscript: &Value, fraction_format: &[u8]) -> bool {
        with_lookup(subscript, fraction_format, |lookup| self.0.borrow().contains_key(&lookup))
    }

    /// Reads an element without creating it.
    pub fn get(&self, subscript: &Value) -> Option<Value> {
        with_lookup(subscript, number::DEFAULT_FORMAT, |lookup| self.0.borrow().get(&lookup).cloned())
    }

    pub fn insert(&self, subscript: &Value, value: Value) {
        self.with_element(subscript, number::DEFAULT_FORMAT, |element| *element = value);
    }

    pub fn remove(&self, subscript: &Value, fraction_format: &[u8]) {
        with_lookup(subscript, fraction_format, |lookup| self.0.borrow_mut().swap_remove(&lookup));
    }

    /// Acts on an element, which is created if it is missing.
    #[inline]
    pub fn with_element<T>(&self, subscript: &Value, fraction_format: &[u8], act: impl FnOnce(&mut Value) -> T) -> T {
        let mut elements = self.0.borrow_mut();
        let index = with_lookup(subscript, fraction_format, |lookup| {
            elements.get_index_of(&lookup).unwrap_or_else(|| {
                let key = match lookup {
                    Lookup::Integer(integer) => Key::Integer(integer),
                    Lookup::Bytes(bytes) if matches!(subscript, Value::Input(_)) => Key::Input(bytes.into()),
                    Lookup::Bytes(bytes) => Key::Bytes(bytes.into()),
                };
                elements.insert_full(key, Value::Unset).0
            })
        });
        act(&mut elements[index])
    }

    /// Makes the array a list of these strings, numbered from 1.
    pub fn set_list<'a>(&self, items: impl ExactSizeIterator<Item = &'a [u8]>) {
        let is_list = self.0.borrow().keys().zip(1..).all(|(key, number)| *key == Key::Integer(number));
        if !is_list {
            self.clear();
        }
        // A program often splits each record into the same array, whose entries and strings are then reused.
        let mut elements = self.0.borrow_mut();
        elements.truncate(items.len());
        for (index, item) in items.enumerate() {
            match elements.get_index_mut(index) {
                Some((_, Value::Input(text))) => text.assign(item),
                _ => drop(elements.insert(Key::Integer(index as i32 + 1), Value::input(item))),
            }
        }
    }

    /// Each element's subscript and value.
    pub fn entries(&self) -> Vec<(Value, Value)> {
        self.0.borrow().iter().map(|(key, value)| (key.clone().into_value(), value.clone())).collect()
    }

    /// The subscripts in the order of `for (k in a)`. The order is unspecified, but scripts come to depend on it, so
    /// it is close to the real programs': mawk walks its hash buckets, and gawk counts up through integers.
    pub fn keys(&self) -> Vec<Key> {
        let mut keys: Vec<_> = self.0.borrow().keys().cloned().collect();
        if dialect::is_gawk() {
            keys.sort_by_key(|key| if let Key::Integer(integer) = key { Some(*integer) } else { None });
        } else {
            let buckets = keys.len().div_ceil(12).next_power_of_two().max(64) as u32;
            let fnv = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(16_777_619);
            keys.reverse();
            keys.sort_by_cached_key(|key| key.clone().into_bytes().into_iter().fold(2_166_136_261, fnv) % buckets);
        }
        keys
    }
}

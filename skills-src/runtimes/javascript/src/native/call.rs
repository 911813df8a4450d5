//! Converts the arguments and results of a native function.

use std::fmt::Display;

use boa_engine::builtins::array_buffer::AlignedVec;
use boa_engine::object::builtins::{JsArray, JsArrayBuffer, JsUint8Array};
use boa_engine::{Context, JsError, JsNativeError, JsObject, JsResult, JsString, JsValue};
use skillcell_sdk::serde::de::DeserializeOwned;

pub struct Call<'a> {
    pub arguments: &'a [JsValue],
    pub context: &'a mut Context,
}

impl Call<'_> {
    pub fn value(&self, index: usize) -> JsValue {
        self.arguments.get(index).cloned().unwrap_or_default()
    }

    pub fn object(&self, index: usize) -> JsResult<JsObject> {
        self.value(index).as_object().ok_or_else(|| failure("expected an object"))
    }

    pub fn text(&mut self, index: usize) -> JsResult<String> {
        Ok(self.value(index).to_string(self.context)?.to_std_string_lossy())
    }

    /// `None` for anything but a number.
    pub fn number(&self, index: usize) -> Option<f64> {
        self.value(index).as_number()
    }

    /// A `Uint8Array`, or a string as UTF-8.
    pub fn bytes(&mut self, index: usize) -> JsResult<Vec<u8>> {
        match self.value(index).as_object() {
            Some(object) => JsUint8Array::from_object(object)?.to_vec(self.context),
            None => Ok(self.text(index)?.into_bytes()),
        }
    }

    /// Arrays and other plain data.
    pub fn data<T: DeserializeOwned>(&mut self, index: usize) -> JsResult<T> {
        serde_json::from_value(self.value(index).to_json(self.context)?.unwrap_or_default()).map_err(failure)
    }

    pub fn new_buffer(&mut self, bytes: &[u8]) -> JsResult<JsValue> {
        Ok(JsArrayBuffer::from_byte_block(AlignedVec::from_slice(0, bytes), self.context)?.into())
    }

    pub fn new_array(&mut self, items: impl IntoIterator<Item = JsValue>) -> JsValue {
        JsArray::from_iter(items, self.context).into()
    }

    pub fn new_data(&mut self, data: &serde_json::Value) -> JsResult<JsValue> {
        JsValue::from_json(data, self.context)
    }
}

pub fn string(text: &str) -> JsValue {
    JsString::from(text).into()
}

pub fn failure(cause: impl Display) -> JsError {
    JsNativeError::error().with_message(cause.to_string()).into()
}

//! Programs that run beside the script, and the pipes that join them to it. A failure throws WASI's error number.

use std::cell::RefCell;

use boa_engine::{JsError, JsResult, JsValue};

use super::Function;
use super::call::{Call, failure};
use super::system::invocation;
use crate::skillcell::skill::jobs::{self, Access, Channel};

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("pipe", pipe),
    ("openDevice", |call| jobs::open(&call.text(0)?, Access::Read).map(keep).map_err(errno)),
    ("readChannel", read),
    ("writeChannel", write),
    ("closeChannel", close),
    ("spawn", spawn),
    ("exitCode", |call| Ok(jobs::wait(&[whole(call, 0)], Some(0)).map(|(_, code)| code.into()).unwrap_or_default())),
    ("kill", |call| Ok(jobs::kill(whole(call, 0), whole(call, 1) as u8, true).into())),
    ("ownNumber", |_| Ok(jobs::own_number().into())),
];

const EAGAIN: u16 = 6;
const EBADF: u16 = 8;
const CHUNK: u32 = 64 << 10;

thread_local! {
    /// The script knows a channel by its place here.
    static CHANNELS: RefCell<Vec<Option<Channel>>> = const { RefCell::new(Vec::new()) };
}

fn errno(number: u16) -> JsError {
    JsError::from_opaque(number.into())
}

fn whole(call: &Call, index: usize) -> u32 {
    call.number(index).map_or(u32::MAX, |number| number as u32)
}

fn keep(channel: Channel) -> JsValue {
    CHANNELS.with_borrow_mut(|channels| {
        channels.push(Some(channel));
        (channels.len() - 1).into()
    })
}

fn with_channel<T>(call: &Call, act: impl FnOnce(&Channel) -> Result<T, u16>) -> Result<T, u16> {
    CHANNELS.with_borrow(|channels| act(channels.get(whole(call, 0) as usize).and_then(Option::as_ref).ok_or(EBADF)?))
}

fn pipe(call: &mut Call) -> JsResult<JsValue> {
    let (reader, writer) = jobs::pipe(call.value(0).to_boolean());
    Ok(call.new_array([keep(reader), keep(writer)]))
}

fn read(call: &mut Call) -> JsResult<JsValue> {
    match with_channel(call, |channel| channel.read(CHUNK, None, Some(0))) {
        Err(EAGAIN) => Ok(JsValue::undefined()),
        read => call.new_buffer(&read.map_err(errno)?),
    }
}

fn write(call: &mut Call) -> JsResult<JsValue> {
    let bytes = call.bytes(1)?;
    with_channel(call, |channel| channel.write(&bytes)).map(|()| JsValue::undefined()).map_err(errno)
}

fn close(call: &mut Call) -> JsResult<JsValue> {
    CHANNELS.with_borrow_mut(|channels| channels.get_mut(whole(call, 0) as usize).map(Option::take));
    Ok(JsValue::undefined())
}

fn spawn(call: &mut Call) -> JsResult<JsValue> {
    let (invocation, places): (_, Vec<f64>) = (invocation(call)?, call.data(3)?);
    CHANNELS.with_borrow(|channels| {
        let given = (0..).zip(places).map(|(number, place)| Some((number, channels.get(place as usize)?.as_ref()?)));
        let given: Vec<_> = given.collect::<Option<_>>().ok_or_else(|| errno(EBADF))?;
        jobs::spawn(&invocation, Some(&given), true).map(JsValue::from).map_err(failure)
    })
}

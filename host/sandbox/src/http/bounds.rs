//! Bounds the two parts of a request that wasmtime would keep at any length.

use wasmtime::component::{Linker, Resource};
use wasmtime::{Result, StoreContextMut};
use wasmtime_wasi_http::WasiHttpView;
use wasmtime_wasi_http::p2::bindings::http::types::{HostOutgoingRequest, Method, OutgoingRequest};

use crate::instance::Instance;

/// The version that wasmtime defines. A test fails if it moves on and these stop taking effect.
const INTERFACE: &str = "wasi:http/types@0.2.12";
const MAX_METHOD_BYTES: usize = 32;
const MAX_PATH_BYTES: usize = 32 * 1024;

pub(crate) fn bound_request_parts(linker: &mut Linker<Instance>) -> Result<()> {
    let mut types = linker.instance(INTERFACE)?;
    types.func_wrap(
        "[method]outgoing-request.set-method",
        |mut store: StoreContextMut<Instance>, (request, method): (Resource<OutgoingRequest>, Method)| match &method {
            Method::Other(name) if name.len() > MAX_METHOD_BYTES => Ok((Err(()),)),
            _ => Ok((store.data_mut().http().set_method(request, method)?,)),
        },
    )?;
    types.func_wrap(
        "[method]outgoing-request.set-path-with-query",
        |mut store: StoreContextMut<Instance>, (request, path): (Resource<OutgoingRequest>, Option<String>)| match &path
        {
            Some(text) if text.len() > MAX_PATH_BYTES => Ok((Err(()),)),
            _ => Ok((store.data_mut().http().set_path_with_query(request, path)?,)),
        },
    )
}

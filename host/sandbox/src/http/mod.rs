//! `wasi:http`: hands a guest's requests to the call's egress, and puts its errors into the guest's terms.

mod bounds;

use std::sync::Arc;

pub(crate) use bounds::bound_request_parts;
use http::{Request, Response};
use http_body_util::BodyExt;
use skillcell_egress::Error as EgressError;
use skillcell_engine::Watch;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpHooks};

type Done = Box<dyn Future<Output = Result<(), Error>> + Send>;

pub(crate) fn context() -> WasiHttpCtx {
    let mut context = WasiHttpCtx::new();
    context.set_field_size_limit(32 * 1024);
    context
}

pub(crate) struct Outgoing(pub(crate) Arc<Watch>);

impl WasiHttpHooks for Outgoing {
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        64 * 1024
    }

    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Done,
    ) -> Box<dyn Future<Output = Result<(Response<WasiBody>, Done), Error>> + Send> {
        let (watch, patience) = (self.0.clone(), options.and_then(|options| options.first_byte_timeout));
        let sending = async move {
            let request = request.map(|body| body.map_err(|error| EgressError::Body(error.into())).boxed_unsync());
            let response = watch.egress.clone().send(request, patience, &*watch).await;
            let response = response.map_err(|error| for_guest(&watch, error))?;
            let response = response.map(|body| body.map_err(move |error| for_guest(&watch, error)).boxed_unsync());
            Ok((response, Box::new(async { Ok(()) }) as Done))
        };
        Box::new(tracing::Instrument::in_current_span(sending))
    }
}

/// The error that the guest gets. A denial also goes to the hook, and a limit ends the call.
fn for_guest(watch: &Watch, error: EgressError) -> Error {
    match error {
        EgressError::Denied(denial) => {
            watch.hook.denied(denial);
            Error::HttpRequestDenied
        }
        EgressError::Limit(limit) => Error::InternalError(Some(watch.stop(limit).to_string())),
        EgressError::Unresolved(error) => Error::DnsError { rcode: Some(error.to_string()), info_code: None },
        EgressError::TimedOut => Error::HttpResponseTimeout,
        EgressError::InvalidUrl => Error::HttpRequestUriInvalid,
        EgressError::InvalidHeader => Error::HttpProtocolError,
        EgressError::Body(own) => own.downcast().map_or(Error::HttpProtocolError, |own| *own),
        EgressError::Transport(_) | EgressError::UncheckedEncoding => Error::InternalError(Some(error.to_string())),
    }
}

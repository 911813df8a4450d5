//! Limits the streams that each device has open.

use futures::{Stream, StreamExt};
use http::StatusCode;

use super::HubApi;
use crate::api::Problem;

const MAX_EACH: usize = 256;

impl HubApi {
    /// The same stream, which counts as one of the device's until it is dropped.
    pub(super) fn counted<S: Stream>(
        &self,
        device: &str,
        stream: S,
    ) -> Result<impl Stream<Item = S::Item> + use<S>, Problem> {
        let too_many =
            || Problem::new(StatusCode::TOO_MANY_REQUESTS, format!("this device has {MAX_EACH} streams open"));
        let place = self.streams.take(device, MAX_EACH).ok_or_else(too_many)?;
        Ok(stream.inspect(move |_| {
            let _kept = &place;
        }))
    }
}

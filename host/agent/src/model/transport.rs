//! Sends the provider library's requests, in the form that most servers take.

use bytes::Bytes;
use rig_core::http_client::{
    HeaderValue, HttpClientExt, LazyBody, MultipartForm, Request, Response, Result, StreamingResponse,
};
use rig_reqwest::ReqwestClient;
use serde_json::Value;
use url::Url;

pub(super) struct Transport {
    pub(super) http: ReqwestClient,
    /// The base URL's query, such as `api-version=1`, for which the library has no place.
    pub(super) query: Option<String>,
    /// Gemini's key. The library would put it in the URL, which servers and proxies log.
    pub(super) gemini_key: Option<HeaderValue>,
    /// Whether the format is Chat Completions.
    pub(super) is_chat: bool,
}

impl Transport {
    fn mended<T>(&self, mut request: Request<T>) -> Request<T> {
        let Ok(mut url) = Url::parse(&request.uri().to_string()) else { return request };
        let own = url.query().into_iter().flat_map(|query| query.split('&')).filter(|pair| !pair.starts_with("key="));
        let query = own.chain(self.query.as_deref()).collect::<Vec<_>>().join("&");
        url.set_query(Some(&*query).filter(|query| !query.is_empty()));
        if let Ok(uri) = url.as_str().parse() {
            *request.uri_mut() = uri;
        }
        if let Some(key) = &self.gemini_key {
            request.headers_mut().insert("x-goog-api-key", key.clone());
        }
        request
    }
}

impl HttpClientExt for Transport {
    fn send<T, U>(&self, request: Request<T>) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static
    where
        T: Into<Bytes> + Send,
        U: From<Bytes> + Send + 'static,
    {
        self.http.send(self.mended(request))
    }

    fn send_multipart<U>(
        &self,
        request: Request<MultipartForm>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static
    where
        U: From<Bytes> + Send + 'static,
    {
        self.http.send_multipart(self.mended(request))
    }

    fn send_streaming<T>(&self, request: Request<T>) -> impl Future<Output = Result<StreamingResponse>> + Send
    where
        T: Into<Bytes> + Send,
    {
        let body = |body: T| if self.is_chat { with_plain_contents(body.into()) } else { body.into() };
        self.http.send_streaming(self.mended(request).map(body))
    }
}

/// The library sends the system prompt as a list of parts, and a reply that only calls tools with no content. Many
/// servers and chat templates take only a string for each.
fn with_plain_contents(body: Bytes) -> Bytes {
    let Ok(mut request) = serde_json::from_slice::<Value>(&body) else { return body };
    for message in request["messages"].as_array_mut().into_iter().flatten() {
        if message["role"] == "system" && message["content"].is_array() {
            message["content"] = message["content"][0]["text"].take();
        } else if message["content"].is_null() {
            message["content"] = "".into();
        }
    }
    request.to_string().into()
}

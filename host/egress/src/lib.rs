//! The one way out: a request is matched against a grant, sent with its secrets swapped in, and its response redacted.
//!
//! This crate knows no engine. Redirects are not followed, so a caller that follows one makes a new request.

mod ambient;
mod conditional;
mod request;
mod response;
mod sender;
#[cfg(test)]
mod tests;

pub use ambient::{ambient_get, ambient_post, ambient_upgrade};
pub use request::Egress;
pub use response::Body;
pub use sender::Sender;
use skillcell_policy::{Denial, Effect, Limit, RouteError};

/// How the caller sees, allows and records a request. What it is shown holds placeholders, and no secret.
#[async_trait::async_trait]
pub trait RequestHook: Sync {
    /// A request that the grant allows is about to be sent. An error stops it, and a reply takes the server's place.
    async fn before(
        &self,
        request: &Effect,
        headers: &[(String, String)],
        body: &[u8],
    ) -> Result<Option<Reply>, Denial>;

    /// The request has left.
    fn after(&self, request: &Effect);
}

/// A response that is held whole in memory.
#[derive(Clone, Debug)]
pub struct Reply {
    /// Its status code.
    pub status: u16,
    /// Its headers.
    pub headers: Vec<(String, String)>,
    /// Its body.
    pub body: Vec<u8>,
}

/// Why a request got no response. No error holds a URL with a secret in it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The grant or the hook refused it.
    #[error("{0}")]
    Denied(Denial),
    /// The call has used up its requests or its bytes.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// The host's name could not be looked up.
    #[error(transparent)]
    Unresolved(std::io::Error),
    /// The connection failed.
    #[error("{0}")]
    Transport(String),
    /// The response did not begin in time.
    #[error("the response did not begin in time")]
    TimedOut,
    /// The response is compressed in a way that the sender did not ask for.
    #[error("the response is in an encoding that cannot be checked for secrets")]
    UncheckedEncoding,
    /// The request has no absolute URL.
    #[error("the URL is not valid")]
    InvalidUrl,
    /// A header holds bytes that HTTP does not allow.
    #[error("a header is not valid")]
    InvalidHeader,
    /// The caller's own body could not be read.
    #[error(transparent)]
    Body(Box<dyn std::error::Error + Send + Sync>),
}

impl From<Denial> for Error {
    fn from(denial: Denial) -> Self {
        Self::Denied(denial)
    }
}

impl From<RouteError> for Error {
    fn from(error: RouteError) -> Self {
        match error {
            RouteError::Denied(denial) => Self::Denied(denial),
            RouteError::Unresolved(error) => Self::Unresolved(error),
        }
    }
}

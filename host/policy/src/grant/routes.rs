//! A grant's decisions on a connector's requests, each of which must fit one of its tool's routes.

use skillcell_format::connector::{Request, Route};
use url::Url;

use super::Grant;
use super::requests::attempt;
use crate::{Denial, Mode};

/// The only requests that one tool of a connector may send.
#[derive(Clone, Debug, Default)]
pub struct Routes {
    /// From its definition.
    pub routes: Vec<Route>,
    /// The header that carries the token's placeholder.
    pub header: Option<(String, String)>,
    /// Or else what carries it between the base URL and the path.
    pub prefix: String,
}

/// What is sent in place of a connector's request.
#[derive(Debug)]
pub struct Admitted {
    /// Its URL and its body, written anew from what was checked.
    pub request: Request,
    /// All of its headers. The guest's own count for nothing.
    pub headers: Vec<(String, String)>,
    /// Whether it is a POST that only reads.
    pub is_search: bool,
    /// Whether it may be sent with the `ETag` of the last reply to it.
    pub is_conditional: bool,
    /// The number of its route, if a call may take that only once.
    pub once: Option<usize>,
    /// The URL with the token's placeholder in it, for a service that wants it there.
    pub credentialed: Url,
}

impl Routes {
    /// Whether none of them changes anything.
    pub fn only_read(&self) -> bool {
        self.routes.iter().all(Route::is_read)
    }
}

impl Grant {
    /// Refuses a connector's request whose method and path no route has. Says whether it may be a search.
    pub(super) fn check_routes(&self, method: &str, url: &Url) -> Result<bool, Denial> {
        let Some(Routes { routes, .. }) = &self.routes else {
            return Ok(false);
        };
        let leading: Vec<_> = routes.iter().filter(|route| route.leads_to(method, url)).collect();
        // A placeholder in the path would be swapped for the token, which could then be stored as a name.
        if leading.is_empty() || self.secrets.placeholders().any(|(_, text)| url.path().contains(&text)) {
            let granted: Vec<_> = routes.iter().map(Route::to_string).collect();
            let granted = if granted.is_empty() { "nothing".to_owned() } else { granted.join(", ") };
            return Err(self.deny(
                attempt(method, url),
                format!("this tool's definition grants only: {granted}"),
                None,
            ));
        }
        Ok(leading.iter().any(|route| route.is_search))
    }

    /// Allows a whole request, or says why not. For a connector's, it says what to send instead.
    pub fn admit(&self, method: &str, url: &Url, body: &[u8]) -> Result<Option<Admitted>, Denial> {
        self.check_request(method, url, !body.is_empty())?;
        let Some(Routes { routes, header, prefix }) = &self.routes else {
            return Ok(None);
        };
        let fitting = routes
            .iter()
            .enumerate()
            .find_map(|(number, route)| Some((number, route, route.admit(method, url, body)?)));
        let Some((number, route, request)) = fitting else {
            return Err(self.deny(
                attempt(method, url),
                "its query or body is not that of this tool's definition",
                None,
            ));
        };
        if self.mode == Mode::Plan && !route.is_read() {
            return Err(self.deny_by_mode(&attempt(method, url)));
        }
        let (base, rest) = request.url.path().split_at(route.base_path().len());
        let mut credentialed = request.url.clone();
        credentialed.set_path(&format!("{base}{prefix}{rest}"));
        let own = route.headers.iter().filter(|(name, _)| header.as_ref().is_none_or(|(taken, _)| name != taken));
        Ok(Some(Admitted {
            headers: own.chain(header).cloned().collect(),
            is_search: route.is_search,
            is_conditional: route.is_conditional,
            once: (!route.is_read() && !route.is_idempotent).then_some(number),
            credentialed,
            request,
        }))
    }
}

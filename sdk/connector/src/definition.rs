//! A connector's definition, as `docs/connector-definitions.md` describes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use crate::{Auth, Example, Param};

/// One service.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    /// Its name in commands.
    pub name: String,
    /// The vendor's name for it.
    pub title: String,
    /// What a model is told.
    pub description: String,
    /// What each request's path is added to.
    pub base_url: Url,
    /// Whether `base_url` is only an example.
    #[serde(default)]
    pub needs_url: bool,
    /// Other base URLs.
    #[serde(default)]
    pub bases: BTreeMap<String, Url>,
    /// Sent with every request.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// The tool that shows whether the token works.
    pub check: String,
    /// Its arguments.
    #[serde(default)]
    pub check_arguments: Map<String, Value>,
    /// Whether it returns nothing private.
    #[serde(default)]
    pub public: bool,
    /// Whether a GET is repeated with the last reply's `ETag`, so that the service need not count it.
    #[serde(default)]
    pub conditional: bool,
    /// The bundled component that runs in place of the interpreter.
    pub logic: Option<String>,
    /// How it wants its token.
    pub auth: Auth,
    /// How it reports errors.
    #[serde(default)]
    pub errors: Errors,
    /// How it tells a repeated write from a new one, if it can.
    pub idempotency: Option<Idempotency>,
    /// Parameters that several tools share.
    #[serde(default)]
    pub params: BTreeMap<String, Param>,
    /// Its tools.
    pub tools: BTreeMap<String, Tool>,
}

/// How a service reports errors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Errors {
    /// The field that tells success inside a 200.
    pub ok: Option<Success>,
    /// Paths to the error's words.
    pub message: Vec<String>,
    /// Words that mean a dead token.
    pub expired: Vec<String>,
    /// Headers that mean a dead token, whatever the status is.
    pub expired_headers: HeaderValues,
    /// Words that mean a missing scope.
    pub scope: Vec<String>,
    /// Words that mean a rate limit.
    pub limited: Vec<String>,
    /// The path to the seconds to wait.
    pub retry_after: Option<String>,
    /// How else a reply says when a rate limit ends.
    pub reset: Option<Reset>,
}

/// A header with the time at which a rate limit ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reset {
    /// Its value is in seconds since 1970.
    pub header: String,
    /// It counts only in a reply that has one of these.
    pub when: HeaderValues,
    /// The seconds to wait after any other reply that reports a limit.
    pub otherwise: u64,
}

/// Headers of a reply by name, each with the values that are looked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HeaderValues(pub(crate) BTreeMap<String, Vec<String>>);

impl HeaderValues {
    /// The first of a reply's headers that has such a value, alone or in a list, in any case.
    pub fn find<'a>(&self, headers: &'a [(String, String)]) -> Option<&'a (String, String)> {
        headers.iter().find(|(name, list)| {
            let mut wanted = self.0.iter().filter(|(own, _)| own.eq_ignore_ascii_case(name)).flat_map(|(_, all)| all);
            wanted.any(|wanted| list.split(',').any(|value| value.trim().eq_ignore_ascii_case(wanted)))
        })
    }
}

/// How a service takes a key with which it carries out a write only once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Idempotency {
    /// The request's header for the key.
    pub header: String,
    /// How a reply says that it is the stored reply to an earlier request.
    pub replayed: HeaderValues,
    /// Words of an error that mean that an earlier request, with other parameters, has used the key.
    #[serde(default)]
    pub conflict: Vec<String>,
}

/// A field, and its value when all is well.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Success {
    /// Its path.
    pub at: String,
    /// Its value.
    pub is: Value,
}

/// One tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    /// What a model is told.
    pub description: String,
    /// The method and the path.
    pub request: String,
    /// One of the definition's `bases`.
    pub base: Option<String>,
    /// Besides the definition's.
    pub headers: BTreeMap<String, String>,
    /// Templates of the query's values.
    pub query: Map<String, Value>,
    /// The template of a JSON body.
    pub body: Option<Value>,
    /// Templates of a form's values.
    pub form: Option<Map<String, Value>>,
    /// The template of a body that is sent as it is.
    pub text: Option<String>,
    /// Templates of the parts of a multipart body.
    pub multipart: Option<Map<String, Value>>,
    /// The parameter whose file is the body.
    pub file: Option<String>,
    /// One fixed operation.
    pub graphql: Option<String>,
    /// Templates of its variables.
    pub variables: Map<String, Value>,
    /// Whether it is a POST that only reads.
    pub search: bool,
    /// Whether it is a write that may be sent twice.
    pub idempotent: bool,
    /// Whether it is a write that is sent with an idempotency key, so that a repeated call has no second effect.
    pub once: bool,
    /// The parameters that make two calls of a `once` tool the same write. If it names none, all of them do.
    pub identified_by: Vec<String>,
    /// Whether no model is offered it.
    pub internal: bool,
    /// Another tool that does much the same. A user who disables that one disables this one too.
    pub like: Option<String>,
    /// Its own parameters.
    pub params: BTreeMap<String, Param>,
    /// How the next page is got.
    pub paging: Option<Paging>,
    /// The path to the reply's list.
    pub items: Option<String>,
    /// The path to the reply's one object.
    pub item: Option<String>,
    /// What is returned of each. Everything, if there are none.
    pub fields: Vec<Field>,
    /// Whether the texts in its list are worth reading whole, as comments are.
    pub long_texts: bool,
    /// What the reply is.
    pub returns: Returns,
    /// Other tools whose requests may be sent for this one.
    pub also: Vec<String>,
    /// They are no part of what is stored or run.
    #[serde(skip_serializing)]
    pub examples: Vec<Example>,
}

/// What a reply is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Returns {
    /// JSON, or nothing.
    #[default]
    Json,
    /// Text, even if it looks like JSON.
    Text,
    /// A file to save: the reply itself, or the Base64 in its field `item`.
    File,
}

/// A part of a reply that is worth returning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "\"path\", \"name=path\" or { name, at, fields }")]
pub enum Field {
    /// `path` or `name=path`.
    Path(String),
    /// Some fields of inner objects.
    Inner {
        /// Its name in the result.
        name: String,
        /// The path to the objects.
        at: String,
        /// Their fields.
        fields: Vec<Field>,
    },
}

/// How the next page is got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Paging {
    /// Where its cursor comes from.
    pub by: By,
    /// The path to the cursor, or to a URL that holds it.
    pub next: Option<String>,
    /// The query parameter of that URL.
    pub param: Option<String>,
    /// The first page's number.
    pub first: Option<u64>,
    /// The path to a field that is true while there are more.
    pub more: Option<String>,
    /// The path to a field that is true when there are none.
    pub done: Option<String>,
    /// The most items that may be asked for.
    pub max_size: Option<u64>,
    /// The fewest.
    pub min_size: Option<u64>,
    /// The request for later pages, if it is another.
    pub then: Option<Then>,
}

/// Where a cursor comes from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum By {
    /// A field of the reply.
    Cursor,
    /// The `Link` header.
    Link,
    /// A field of the last item.
    Last,
    /// Counting pages.
    Page,
    /// Counting items.
    Offset,
}

/// The request for the pages after the first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "each is as in `Tool` or `Paging`")]
pub struct Then {
    pub request: String,
    pub query: Map<String, Value>,
    pub body: Option<Value>,
    pub graphql: Option<String>,
    pub variables: Map<String, Value>,
    pub items: Option<String>,
    pub next: Option<String>,
}

impl Tool {
    /// This tool as it is for the pages after the first, if that differs.
    pub fn later(&self) -> Option<Self> {
        let paging = self.paging.as_ref()?;
        let Then { request, query, body, graphql, variables, items, next } = paging.then.clone()?;
        Some(Self {
            paging: Some(Paging { next: next.or_else(|| paging.next.clone()), then: None, ..paging.clone() }),
            items: items.or_else(|| self.items.clone()),
            request,
            query,
            body,
            graphql,
            variables,
            form: None,
            text: None,
            multipart: None,
            file: None,
            ..self.clone()
        })
    }
}

impl Definition {
    /// The base URL that a user means by `given`, which may leave out the API's own path.
    pub fn base_from(&self, given: &Url) -> Url {
        let (own, path) = (self.base_url.path().trim_end_matches('/'), given.path().trim_end_matches('/'));
        let mut base = given.clone();
        base.set_path(&format!("{}{own}", path.strip_suffix(own).unwrap_or(path)));
        base
    }

    /// Where one of the definition's URLs is, for a service at `base`. None stays with the vendor if the service is elsewhere.
    pub fn locate(&self, url: &str, base: &Url) -> Result<Url, String> {
        let mut folder = base.clone();
        folder.set_path(&format!("{}/", base.path().trim_end_matches('/')));
        let located = folder.join(url).map_err(|error| format!("`{url}` is not a URL: {error}"))?;
        if base.origin() == self.base_url.origin() {
            return Ok(located);
        }
        folder.set_path(located.path());
        folder.set_query(located.query());
        Ok(folder)
    }

    /// Every base URL, for a service at `base`.
    pub fn all_bases(&self, base: &Url) -> Vec<Url> {
        let others = self.bases.values().filter_map(|url| self.locate(url.as_str(), base).ok());
        [base.clone()].into_iter().chain(others).collect()
    }

    /// The same definition as it is stored.
    #[must_use]
    pub fn without_examples(mut self) -> Self {
        self.tools.values_mut().for_each(|tool| tool.examples.clear());
        self
    }

    /// The same definition with only this tool and those in its `also`.
    pub fn for_tool(&self, name: &str) -> Self {
        let also = self.tools.get(name).map_or(&[][..], |tool| &tool.also);
        let tools = self.tools.iter().filter(|&(own, _)| own == name || also.contains(own));
        Self { tools: tools.map(|(name, tool)| (name.clone(), tool.clone())).collect(), ..self.clone() }
    }
}

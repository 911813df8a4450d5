//! One kind of request: building it, and telling it from every other.

use std::fmt;

use serde_json::{Map, Value, json};
use url::{Url, form_urlencoded};

use crate::file::{self, BOUNDARY};
use crate::template::{self, Params, Shape};
use crate::{Attachment, By, CURSOR, Definition, Kind, PAGE_SIZE, Param, Returns, Tool, path};

/// A request, less its headers, which are its route's.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// With its query.
    pub url: Url,
    /// Empty if there is none.
    pub body: Vec<u8>,
}

/// The requests that a tool's template can give, whatever its arguments are.
#[derive(Clone, Debug)]
pub struct Route {
    /// In capitals.
    pub method: String,
    /// With names in lower case, and without the credential.
    pub headers: Vec<(String, String)>,
    /// Whether it is a POST that, by its definition, only reads.
    pub is_search: bool,
    /// Whether it is a write that, by its definition, may be sent twice.
    pub is_idempotent: bool,
    /// Whether it is a GET that may be repeated with the last reply's `ETag`.
    pub is_conditional: bool,
    /// Whether the host saves its reply as a file.
    pub is_download: bool,
    base: Url,
    path: String,
    query: Map<String, Value>,
    body: Body,
    params: Params,
}

#[derive(Clone, Debug)]
enum Body {
    None,
    Json(Value),
    GraphQl(String, Map<String, Value>),
    Form(Map<String, Value>),
    Text(Value),
    /// The guest sends the parts as one JSON object, and the host encodes them.
    Multipart(Map<String, Value>),
    /// The content of the file that this parameter names.
    File(String),
}

impl Tool {
    pub(crate) fn method_and_path(&self) -> (&str, &str) {
        self.request.split_once(' ').map_or((&self.request, ""), |(method, path)| (method, path.trim()))
    }

    /// Each template but the path's.
    pub(crate) fn templates(&self) -> Vec<Value> {
        let tables =
            [&self.query, &self.variables].into_iter().chain(&self.form).chain(&self.multipart).flat_map(Map::values);
        tables.chain(&self.body).cloned().chain(self.text.clone().map(Value::from)).collect()
    }

    /// Whether its request names this argument.
    pub fn names(&self, argument: &str) -> bool {
        self.holes().iter().any(|name| name == argument)
    }

    /// The arguments that its request names.
    pub(crate) fn holes(&self) -> Vec<String> {
        path::holes(self.method_and_path().1)
            .into_iter()
            .chain(self.templates().iter().flat_map(template::holes))
            .chain(self.file.clone())
            .collect()
    }
}

impl Definition {
    /// What a tool's templates may name.
    pub(crate) fn template_params(&self, tool: &Tool) -> Params {
        let mut params = self.params_of(tool);
        if let Some(paging) = &tool.paging {
            let kind = if matches!(paging.by, By::Page | By::Offset) { Kind::Integer } else { Kind::String };
            params.remove("limit");
            params.extend(
                [(CURSOR, kind), (PAGE_SIZE, Kind::Integer)].map(|(name, kind)| (name.to_owned(), Param::of(kind, ""))),
            );
        }
        params
    }

    /// The route of one tool's own request, for a service at `base`.
    pub fn route(&self, tool: &Tool, base: &Url) -> Route {
        let (body, content_type) = match tool {
            Tool { graphql: Some(operation), .. } => {
                (Body::GraphQl(operation.trim().to_owned(), tool.variables.clone()), Some("application/json"))
            }
            Tool { body: Some(body), .. } => (Body::Json(body.clone()), Some("application/json")),
            Tool { form: Some(form), .. } => (Body::Form(form.clone()), Some("application/x-www-form-urlencoded")),
            Tool { text: Some(text), .. } => (Body::Text(text.clone().into()), Some("text/plain; charset=utf-8")),
            Tool { multipart: Some(parts), .. } => (Body::Multipart(parts.clone()), Some("multipart/form-data")),
            Tool { file: Some(name), .. } => (Body::File(name.clone()), Some("application/octet-stream")),
            _ => (Body::None, None),
        };
        let own =
            self.headers.iter().chain(&tool.headers).map(|(name, value)| (name.to_ascii_lowercase(), value.clone()));
        let mut headers: std::collections::BTreeMap<_, _> =
            content_type.map(|kind| ("content-type".to_owned(), kind.to_owned())).into_iter().chain(own).collect();
        if let Some(kind) = headers.get_mut("content-type").filter(|_| tool.multipart.is_some()) {
            *kind += &format!("; boundary={BOUNDARY}");
        }
        // Not parsed: a query that so much as names a mutation counts as one.
        let is_query = |operation: &String| {
            let mut words = operation.split(|c: char| !c.is_ascii_alphabetic());
            !words.any(|word| word.eq_ignore_ascii_case("mutation") || word.eq_ignore_ascii_case("subscription"))
        };
        let other_base = tool.base.as_ref().and_then(|name| self.locate(self.bases.get(name)?.as_str(), base).ok());
        let (method, path) = tool.method_and_path();
        Route {
            method: method.to_owned(),
            headers: headers.into_iter().collect(),
            is_search: method == "POST" && tool.graphql.as_ref().map_or(tool.search, is_query),
            is_idempotent: tool.idempotent || tool.once,
            is_conditional: self.conditional && method == "GET",
            is_download: tool.returns == Returns::File,
            base: other_base.unwrap_or_else(|| base.clone()),
            path: path.to_owned(),
            query: tool.query.clone(),
            params: self.template_params(tool),
            body,
        }
    }

    /// Every route that a call of the tool `name` may take.
    pub fn routes(&self, name: &str, base: &Url) -> Vec<Route> {
        let Some(tool) = self.tools.get(name) else {
            return Vec::new();
        };
        let tools = [tool].into_iter().chain(tool.also.iter().filter_map(|other| self.tools.get(other)));
        tools
            .flat_map(|tool| [tool.clone()].into_iter().chain(tool.later()))
            .map(|tool| self.route(&tool, base))
            .collect()
    }
}

impl Route {
    /// Whether it changes nothing.
    pub fn is_read(&self) -> bool {
        self.method == "GET" || self.is_search
    }

    /// What its path is added to.
    pub fn base_path(&self) -> &str {
        self.base.path().trim_end_matches('/')
    }

    /// The request for these arguments, or what is wrong with them.
    pub fn request(&self, arguments: &Map<String, Value>) -> Result<Request, String> {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{}", self.base_path(), path::fill(&self.path, arguments)?));
        let url = with_query(url, &template::fill_pairs(&self.query, arguments));
        let body = match &self.body {
            Body::None => String::new(),
            Body::File(name) => {
                let content = arguments.get(name).and_then(Attachment::of).and_then(|file| file.bytes());
                return Ok(Request { url, body: content.ok_or("there is no file to send")? });
            }
            Body::Multipart(parts) => Value::from(template::fill_table(parts, arguments)).to_string(),
            Body::Json(Value::Object(table)) if !table.keys().any(|key| ["$each", "$json"].contains(&key.as_str())) => {
                Value::from(template::fill_table(table, arguments)).to_string()
            }
            Body::Json(body) => template::fill(body, arguments).ok_or("there is nothing to send")?.to_string(),
            Body::GraphQl(operation, variables) => {
                json!({"query": operation, "variables": template::fill_table(variables, arguments)}).to_string()
            }
            Body::Form(form) => encode(&template::fill_pairs(form, arguments)),
            Body::Text(text) => template::fill(text, arguments).as_ref().map(template::as_text).unwrap_or_default(),
        };
        Ok(Request { url, body: body.into_bytes() })
    }

    /// Whether a request has this route's method, origin and path.
    pub fn leads_to(&self, method: &str, url: &Url) -> bool {
        let rest = url.path().strip_prefix(self.base_path());
        // A URL's path is never empty.
        let rest = rest.map(|rest| if self.path.is_empty() && url.path() == "/" { "" } else { rest });
        method == self.method
            && url.origin() == self.base.origin()
            && rest.is_some_and(|rest| path::fits(&self.path, rest, &self.params))
    }

    /// The request to send in place of one that fits the route. It is written anew from what was checked, so
    /// that the service cannot read it in another way.
    pub fn admit(&self, method: &str, url: &Url, body: &[u8]) -> Option<Request> {
        let query: Vec<_> = url.query_pairs().into_owned().collect();
        if !self.leads_to(method, url) || !template::pairs_fit(&self.query, &query, &self.params) {
            return None;
        }
        let json = || serde_json::from_slice::<Value>(body).ok();
        let request = |body| Request { url: with_query(url.clone(), &query), body };
        let body = match &self.body {
            Body::File(_) => return Some(request(body.to_vec())),
            Body::Multipart(parts) => {
                let sent = json().filter(|sent| template::fits(&parts.clone().into(), sent, &self.params))?;
                return file::multipart(sent.as_object()?, |part| self.is_file(&parts[part])).map(request);
            }
            Body::None => body.is_empty().then(String::new),
            Body::Json(own) => {
                json().filter(|sent| template::fits(own, sent, &self.params)).map(|sent| sent.to_string())
            }
            Body::GraphQl(operation, variables) => json()
                .filter(|sent| sent["query"] == **operation)
                .filter(|sent| template::fits(&variables.clone().into(), &sent["variables"], &self.params))
                .map(|sent| json!({"query": operation, "variables": sent["variables"]}).to_string()),
            Body::Form(form) => {
                let pairs: Vec<_> = form_urlencoded::parse(body).into_owned().collect();
                template::pairs_fit(form, &pairs, &self.params).then(|| encode(&pairs))
            }
            Body::Text(own) => String::from_utf8(body.to_vec())
                .ok()
                .filter(|text| template::fits(own, &text.as_str().into(), &self.params)),
        }?;
        Some(request(body.into_bytes()))
    }

    fn is_file(&self, part: &Value) -> bool {
        matches!(template::shape(part), Shape::Argument(name) if self.params.get(name).is_some_and(|it| it.kind == Kind::File))
    }
}

fn encode(pairs: &[(String, String)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

fn with_query(mut url: Url, pairs: &[(String, String)]) -> Url {
    // Not every server reads `+` as a space, and OData wants its `$` as it is.
    url.set_query((!pairs.is_empty()).then(|| encode(pairs).replace('+', "%20").replace("%24", "$")).as_deref());
    url.set_fragment(None);
    url
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}{}", self.method, self.base.origin().ascii_serialization(), self.base_path(), self.path)?;
        // The fixed part of a query can decide what a request does.
        let fixed = self.query.iter().filter(|(_, value)| template::holes(value).is_empty());
        fixed.enumerate().try_for_each(|(at, (key, value))| {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            write!(f, "{}{}={}", if at == 0 { '?' } else { '&' }, key.escape_debug(), value.escape_debug())
        })
    }
}

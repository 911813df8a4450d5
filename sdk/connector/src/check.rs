//! What a definition must hold to, beyond its keys and types.

use std::collections::BTreeMap;

use serde_json::Value;
use url::Url;

use crate::template::{self, FILE_FILTERS, FILTERS, Params, Piece, Shape};
use crate::{By, CURSOR, Definition, Kind, OCCURRENCE, PAGE_SIZE, Paging, Returns, Send, Tool, path};

const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];
/// They frame or direct a request, which is the sender's business.
const SENDERS_HEADERS: [&str; 6] = ["host", "content-length", "transfer-encoding", "connection", "upgrade", "trailer"];

/// Headers with which a server could be told to act on another method, host or path than was checked.
/// `Host` and the hop-by-hop headers are refused earlier, by wasmtime.
pub const OVERRIDES: [&str; 8] = [
    "x-http-method-override",
    "x-http-method",
    "x-method-override",
    "x-forwarded-host",
    "x-host",
    "forwarded",
    "x-original-url",
    "x-rewrite-url",
];

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    holds.then_some(()).ok_or_else(otherwise)
}

impl Definition {
    /// The first thing that is wrong with it, if anything is.
    pub fn check(&self) -> Result<(), String> {
        self.bases.values().chain([&self.base_url]).try_for_each(Self::check_base)?;
        check_headers(&self.headers)?;
        self.check_auth().map_err(|cause| format!("[auth]: {cause}"))?;
        self.check_idempotency().map_err(|cause| format!("[idempotency]: {cause}"))?;
        for (name, tool) in &self.tools {
            let both = [tool.clone()].into_iter().chain(tool.later()).try_for_each(|tool| self.check_request(&tool));
            both.and_then(|()| self.check_tool(tool)).map_err(|cause| format!("[tools.{name}]: {cause}"))?;
        }
        let check = self.tools.get(&self.check).ok_or_else(|| format!("`check` names no tool: {}", self.check))?;
        require(self.routes(&self.check, &self.base_url).iter().all(|route| route.is_read()), || {
            format!("`check` names {}, which writes", self.check)
        })?;
        self.arguments(check, &self.check_arguments).map(drop).map_err(|cause| format!("`check_arguments`: {cause}"))
    }

    /// Fails unless requests can be made below `url`.
    pub fn check_base(url: &Url) -> Result<(), String> {
        require(url.username().is_empty() && url.password().is_none(), || {
            "a base URL may not hold a user name or password".to_owned()
        })?;
        let is_plain = matches!(url.scheme(), "http" | "https") && url.query().is_none() && url.fragment().is_none();
        require(is_plain && !url.as_str().contains('*'), || {
            format!("the base URL `{url}` must start with https:// or http://, and have no query and no `*`")
        })
    }

    fn check_auth(&self) -> Result<(), String> {
        let auth = &self.auth;
        let mut texts: Vec<_> = auth.exchange.iter().flat_map(|exchange| exchange.body.values()).collect();
        if let Send::Header(text) | Send::Basic(text) | Send::Path(text) = &auth.send {
            require(text.contains("{token}"), || "`send` must hold {token}".to_owned())?;
            texts.push(text);
        }
        match &auth.send {
            Send::Header(_) => {
                let header = auth.send.header("", "").ok_or("`header` must be `name: value`")?;
                check_headers(&[header].into())?;
            }
            Send::Path(prefix) => path::check(prefix)?,
            _ => {}
        }
        require(texts.iter().any(|text| text.contains("{user}")) == auth.user.is_some(), || {
            "`user` must be there if {user} is used, and only then".to_owned()
        })?;
        let mut urls: Vec<_> = auth.exchange.iter().map(|exchange| &exchange.url).collect();
        if let Some(oauth) = &auth.oauth {
            require(oauth.authorize_url.is_some() || oauth.device_url.is_some(), || {
                "`oauth` needs an `authorize_url` or a `device_url`".to_owned()
            })?;
            urls.extend(oauth.authorize_url.iter().chain(&oauth.device_url).chain([&oauth.token_url]));
        }
        urls.into_iter().try_for_each(|url| self.locate(url, &self.base_url).map(drop))
    }

    fn check_idempotency(&self) -> Result<(), String> {
        let Some(idempotency) = &self.idempotency else {
            return Ok(());
        };
        check_headers(&[(idempotency.header.clone(), String::new())].into())?;
        require(idempotency.replayed.0.values().any(|values| !values.is_empty()), || {
            "`replayed` needs a header and its value, or a write that was not carried out would pass as done".to_owned()
        })
    }

    fn check_once(&self, tool: &Tool) -> Result<(), String> {
        require(self.idempotency.is_some(), || "`once` needs an `[idempotency]` table".to_owned())?;
        let is_plain = tool.paging.is_none() && tool.returns == Returns::Json;
        require(is_plain && !self.route(tool, &self.base_url).is_read(), || {
            "`once` is for a write that returns JSON and has no `paging`".to_owned()
        })?;
        let params = self.params_of(tool);
        for name in &tool.identified_by {
            require(params.contains_key(name), || format!("`identified_by` names no parameter: {name}"))?;
        }
        require(!tool.params.contains_key(OCCURRENCE) && !tool.names(OCCURRENCE), || {
            format!("`{OCCURRENCE}` belongs to `once`")
        })
    }

    fn check_tool(&self, tool: &Tool) -> Result<(), String> {
        require(!tool.description.trim().is_empty(), || "it needs a `description`".to_owned())?;
        require(tool.base.as_ref().is_none_or(|base| self.bases.contains_key(base)), || {
            "its `base` is not among `bases`".to_owned()
        })?;
        check_headers(&tool.headers)?;
        if tool.once {
            self.check_once(tool)?;
        }
        require(tool.once || tool.identified_by.is_empty(), || "`identified_by` needs `once`".to_owned())?;
        for (key, other) in
            tool.also.iter().map(|other| ("also", other)).chain(tool.like.iter().map(|other| ("like", other)))
        {
            require(self.tools.contains_key(other), || format!("`{key}` names no tool: {other}"))?;
        }
        for (name, param) in self.params_of(tool) {
            require(param.default.as_ref().is_none_or(|default| param.allows(default)), || {
                format!("the default of `{name}` is not among its values")
            })?;
            let is_in_path = path::holes(tool.method_and_path().1).contains(&name) && name != CURSOR;
            require(!is_in_path || !param.optional || param.default.is_some(), || {
                format!("`{name}` is in the path, so it cannot be absent")
            })?;
        }
        require(tool.items.is_none() || tool.item.is_none(), || "it has both `items` and `item`".to_owned())?;
        self.check_files(tool)?;
        let has_item = tool.item.is_some() && tool.returns != Returns::File;
        let picks = tool.items.is_some() || has_item || !tool.fields.is_empty();
        require(tool.returns == Returns::Json || !picks, || {
            "text has no `fields` or `items`, and nor has a file".to_owned()
        })?;
        tool.paging.as_ref().map_or(Ok(()), |paging| check_paging(tool, paging))
    }

    fn check_files(&self, tool: &Tool) -> Result<(), String> {
        let params = self.params_of(tool);
        for (name, param) in params.iter().filter(|(_, param)| param.kind.has_files()) {
            // Only a write is asked about, and only a caller may say which file is sent.
            require(!self.route(tool, &self.base_url).is_read(), || {
                format!("a tool that only reads cannot send the file `{name}`")
            })?;
            require(param.default.is_none() && param.choices.is_empty(), || {
                format!("the file `{name}` cannot have a `default` or an `enum`")
            })?;
        }
        require(
            tool.file.as_ref().is_none_or(|name| params.get(name).is_some_and(|param| param.kind == Kind::File)),
            || "`file` must name a parameter of the type `file`".to_owned(),
        )
    }

    /// The parameters of a tool that its request does not use. Only a component of its own can have a use for them.
    pub fn unused_params(&self, tool: &Tool) -> Vec<String> {
        let named: Vec<_> = tool.holes().into_iter().chain(tool.later().iter().flat_map(Tool::holes)).collect();
        tool.params.keys().filter(|&name| !named.contains(name)).cloned().collect()
    }

    fn check_request(&self, tool: &Tool) -> Result<(), String> {
        let (method, path) = tool.method_and_path();
        require(METHODS.contains(&method), || format!("`request` must start with one of {}", METHODS.join(", ")))?;
        path::check(path)?;
        let bodies = [
            tool.body.is_some(),
            tool.form.is_some(),
            tool.text.is_some(),
            tool.graphql.is_some(),
            tool.multipart.is_some(),
            tool.file.is_some(),
        ];
        let bodies = bodies.into_iter().filter(|&has| has).count();
        require(bodies <= usize::from(method != "GET"), || {
            "a GET has no body, and any other request one of `body`, `form`, `text`, `multipart`, `file` and `graphql`"
                .to_owned()
        })?;
        require(tool.variables.is_empty() || tool.graphql.is_some(), || "`variables` need `graphql`".to_owned())?;
        require(!tool.query.contains_key("_method"), || "`_method` would hide what the request does".to_owned())?;
        let params = self.template_params(tool);
        if tool.search {
            require(self.route(tool, &self.base_url).is_search, || {
                "only a POST that is no mutation can be a `search`".to_owned()
            })?;
            let is_open =
                tool.text.is_some() || matches!(tool.body.as_ref().map(template::shape), Some(Shape::Argument(_)));
            require(!is_open, || "a `search` needs a body with fixed keys".to_owned())?;
        }
        for name in tool.holes() {
            require(params.contains_key(&name), || format!("{{{name}}} is not a parameter"))?;
        }
        tool.templates().iter().try_for_each(|template| check_template(template, &params))
    }
}

fn check_headers(headers: &BTreeMap<String, String>) -> Result<(), String> {
    headers.iter().try_for_each(|(name, value)| {
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        let lower = name.to_ascii_lowercase().replace('_', "-");
        require(is_name && !SENDERS_HEADERS.contains(&&*lower) && !OVERRIDES.contains(&&*lower), || {
            format!("the header `{name}` cannot be set")
        })?;
        let is_literal = value.is_ascii() && !value.contains(char::is_control);
        require(is_literal && template::holes(&value.as_str().into()).is_empty(), || {
            format!("the header `{name}` must be plain ASCII, with no argument in it")
        })
    })
}

fn check_paging(tool: &Tool, paging: &Paging) -> Result<(), String> {
    require(tool.items.is_some(), || "`paging` needs `items`".to_owned())?;
    for name in ["limit", CURSOR, PAGE_SIZE] {
        require(!tool.params.contains_key(name), || format!("`{name}` belongs to `paging`"))?;
    }
    require(tool.later().as_ref().unwrap_or(tool).names(CURSOR), || "no template says where {cursor} goes".to_owned())?;
    require(paging.next.is_some() == matches!(paging.by, By::Cursor | By::Last), || {
        "`next` goes with `cursor` and `last`, which need it".to_owned()
    })?;
    require(paging.by == By::Cursor || paging.param.is_some() == (paging.by == By::Link), || {
        "`param` goes with `cursor`, and with `link`, which needs it".to_owned()
    })?;
    require(paging.first.is_none() || paging.by == By::Page, || "`first` goes with `page`".to_owned())?;
    require((1..=paging.max_size.unwrap_or(100)).contains(&paging.min_size.unwrap_or(1)), || {
        "`min_size` must be from 1 to `max_size`".to_owned()
    })
}

fn check_template(template: &Value, params: &Params) -> Result<(), String> {
    match template::shape(template) {
        Shape::Argument(_) | Shape::Literal => Ok(()),
        Shape::Text(pieces) => pieces.into_iter().try_for_each(|piece| match piece {
            Piece::Text(_) => Ok(()),
            Piece::Hole { name, filter } if params.get(name).is_some_and(|param| param.kind.has_files()) => {
                require(filter.is_some_and(|filter| FILE_FILTERS.contains(&filter)), || {
                    format!("{{{name}}} is a file, so it needs one of the filters {}", FILE_FILTERS.join(", "))
                })
            }
            Piece::Hole { filter: Some(filter), .. } => require(FILTERS.contains(&filter), || {
                format!("`{filter}` is not one of the filters {}", FILTERS.join(", "))
            }),
            Piece::Hole { name, filter: None } => {
                let is_tame = params.get(name).is_some_and(|param| {
                    matches!(param.kind, Kind::Integer | Kind::Number | Kind::Boolean) || !param.choices.is_empty()
                });
                require(is_tame, || {
                    format!("{{{name}}} is inside other text, so it needs a filter, such as {{{name}:double}}")
                })
            }
        }),
        Shape::Each { list, element } => {
            require(params.get(list).is_some_and(|param| param.kind.is_list()), || {
                format!("`$each` needs an array, and `{list}` is none")
            })?;
            check_template(element, &template::with_item(params, list))
        }
        Shape::Json(inner) => check_template(inner, params),
        Shape::Table(table) => {
            require(!["$each", "$as", "$json"].iter().any(|key| table.contains_key(*key)), || {
                "a table has `$each` and `$as`, or `$json`, and nothing else beside them".to_owned()
            })?;
            table.values().try_for_each(|part| check_template(part, params))
        }
        Shape::Array(parts) => parts.iter().try_for_each(|part| check_template(part, params)),
    }
}

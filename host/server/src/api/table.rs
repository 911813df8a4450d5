//! A table of routes that is a machine's router, a hub's router and the OpenAPI document, so that the three cannot differ.

use std::sync::Arc;

use axum::Router;
use axum::handler::Handler;
use axum::routing::{MethodFilter, MethodRouter, on};
use http::{Method, StatusCode};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::guard::{Access, Needs};
use super::hub::{HubApi, relay};
use super::openapi::{JSON, Signature};
use super::{Api, Problem};

/// What a machine's routes start with at a hub.
const AT_HUB: &str = "/machines/{machine}";

/// One method of one path, with what answers it on each kind of server.
struct Route {
    path: &'static str,
    method: MethodFilter,
    access: Access,
    /// None if the route is a hub's alone.
    on_machine: Option<MethodRouter<Arc<Api>>>,
    on_hub: MethodRouter<Arc<HubApi>>,
}

pub(super) struct Table {
    routes: Vec<Route>,
    paths: Value,
    /// A field that may be left out of a request is always there in a reply, so each has its own generator.
    inputs: SchemaGenerator,
    outputs: SchemaGenerator,
}

impl Route {
    /// Whether a hub serves it for each machine, and not for itself.
    fn is_relayed(&self) -> bool {
        self.on_machine.is_some() && matches!(self.access.needs, Needs::Role(_) | Needs::Signature)
    }
}

impl Table {
    pub(super) fn new() -> Self {
        let settings =
            SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
        Self {
            routes: Vec::new(),
            paths: json!({}),
            inputs: settings.clone().into_generator(),
            outputs: settings.for_serialize().into_generator(),
        }
    }

    /// Adds a machine's route. A hub passes it on to the machine, unless [`Table::at_hub`] follows.
    pub(super) fn add<H, T: 'static, A>(
        self,
        method: Method,
        path: &'static str,
        access: Access,
        summary: &str,
        handler: H,
    ) -> Self
    where
        H: Handler<T, Arc<Api>> + Signature<A>,
    {
        let filter = method_filter(&method);
        let route = Route {
            path,
            method: filter,
            access,
            on_machine: Some(on(filter, handler)),
            on_hub: on(filter, relay::pass_on),
        };
        self.describe::<H, A>(&method, summary, route)
    }

    /// Has a hub answer the route that was added last with `handler`, which gives the same types.
    pub(super) fn at_hub<T: 'static>(mut self, handler: impl Handler<T, Arc<HubApi>>) -> Self {
        let last = self.routes.last_mut().expect("a route comes first");
        last.on_hub = on(last.method, handler);
        self
    }

    /// Adds a route that only a hub has.
    pub(super) fn hub<H, T: 'static, A>(
        self,
        method: Method,
        path: &'static str,
        access: Access,
        summary: &str,
        handler: H,
    ) -> Self
    where
        H: Handler<T, Arc<HubApi>> + Signature<A>,
    {
        let filter = method_filter(&method);
        self.describe::<H, A>(
            &method,
            summary,
            Route { path, method: filter, access, on_machine: None, on_hub: on(filter, handler) },
        )
    }

    fn describe<H: Signature<A>, A>(mut self, method: &Method, summary: &str, route: Route) -> Self {
        let in_path = |name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}});
        let parameters: Vec<_> =
            route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')).map(in_path).collect();
        let mut operation = json!({"summary": summary, "parameters": parameters});
        match route.access.needs {
            Needs::Nothing | Needs::Signature => operation["security"] = json!([]),
            Needs::Machine => operation["security"] = json!([{"machine": []}]),
            Needs::Role(role) => operation["x-role"] = json!(role),
            Needs::Device => {}
        }
        if route.is_relayed() {
            let at_hub = json!({"url": AT_HUB, "description": "A hub.", "variables": {"machine": {"default": "ID"}}});
            operation["servers"] = json!([{"url": "/", "description": "The machine itself."}, at_hub]);
        } else if route.on_machine.is_none() {
            operation["tags"] = json!(["hub"]);
        }
        H::describe(&mut operation, &mut self.inputs, &mut self.outputs);
        let problem = self.outputs.subschema_for::<Problem>();
        operation["responses"]["default"] = json!({"description": "An error.", "content": {JSON: {"schema": problem}}});
        self.paths[route.path][method.as_str().to_lowercase()] = operation;
        self.routes.push(route);
        self
    }

    /// A machine's router. `guard` puts a check of each route's access before it.
    pub(super) fn machine_router(self, guard: impl Guard<Api>) -> Router<Arc<Api>> {
        let no_hub =
            async || Problem::new(StatusCode::NOT_FOUND, "that route is a hub's, and this is a machine's own server");
        self.routes.into_iter().fold(Router::new(), |router, Route { path, method, access, on_machine, .. }| {
            router.route(path, guard(access, on_machine.unwrap_or_else(|| on(method, no_hub))))
        })
    }

    /// A hub's router.
    pub(super) fn hub_router(self, guard: impl Guard<HubApi>) -> Router<Arc<HubApi>> {
        self.routes.into_iter().fold(Router::new(), |router, route| {
            let prefix = if route.is_relayed() { AT_HUB } else { "" };
            router.route(&format!("{prefix}{}", route.path), guard(route.access, route.on_hub))
        })
    }

    pub(super) fn document(mut self) -> Value {
        let mut schemas: Map<_, _> =
            self.inputs.take_definitions(true).into_iter().chain(self.outputs.take_definitions(true)).collect();
        schemas.sort_keys();
        let bearer = json!({"type": "http", "scheme": "bearer"});
        json!({
            "openapi": "3.1.0",
            "info": {"title": "Skillcell", "version": "1"},
            "security": [{"device": []}],
            "paths": self.paths,
            "components": {"securitySchemes": {"device": bearer, "machine": bearer}, "schemas": schemas},
        })
    }
}

/// Wraps a route in the check of its access.
pub(super) trait Guard<S>: Fn(Access, MethodRouter<Arc<S>>) -> MethodRouter<Arc<S>> {}

impl<S, F: Fn(Access, MethodRouter<Arc<S>>) -> MethodRouter<Arc<S>>> Guard<S> for F {}

fn method_filter(method: &Method) -> MethodFilter {
    MethodFilter::try_from(method.clone()).expect("it is a usual method")
}

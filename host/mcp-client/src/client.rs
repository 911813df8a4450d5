//! One connection to a server.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rmcp::model::{CallToolRequestParams, CallToolResponse, ClientConfig, ErrorCode, Implementation, ProtocolVersion};
use rmcp::service::{
    ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
    RequestContext, RunningService, ServiceRole,
};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, Transport};
use rmcp::{ErrorData, RoleClient, Service, ServiceError};
use serde_json::Value;
use skillcell_engine::{Content, Failure};
use skillcell_policy::{Grant, Limit, Size, ToolSpec};
use tokio::net::unix::pipe::{Receiver, Sender};

use crate::guard::{Guarded, Traffic};
use crate::stdio::MeteredOutput;
use crate::{Remote, result};

const MAX_PAGES: usize = 64;
const MAX_INSTRUCTION_CHARS: usize = 20_000;

/// How a connection begins.
#[derive(Clone, Copy, PartialEq)]
pub enum Opening {
    /// With `initialize`. It is tried first, since some older servers end on a request that they do not know.
    Handshake,
    /// With `server/discover`, for a server that speaks only the versions from 2026-07-28 on.
    Discovery,
}

/// Why a connection did not begin.
pub struct Refusal {
    /// The cause.
    pub failure: Failure,
    /// Whether the server answered with an error, so that another [`Opening`] may suit it.
    pub has_answered: bool,
}

/// What a server offers a model.
#[derive(Debug, Default)]
pub struct Listing {
    /// How it says that its tools are to be used.
    pub instructions: String,
    /// Its tools, under names that every provider accepts. A hint of the server's about their risk is not kept.
    pub tools: Vec<ToolSpec>,
}

/// A connection to a server.
pub struct Client {
    service: RunningService<RoleClient, OffersNothing>,
    traffic: Arc<Traffic>,
    remote: Option<Remote>,
    output: Size,
    /// The server's own name for each tool that it last listed.
    names: HashMap<String, String>,
}

/// Answers a ping, and refuses every other request.
struct OffersNothing;

impl Service<RoleClient> for OffersNothing {
    async fn handle_request(
        &self,
        request: <RoleClient as ServiceRole>::PeerReq,
        _: RequestContext<RoleClient>,
    ) -> Result<<RoleClient as ServiceRole>::Resp, ErrorData> {
        match request {
            rmcp::model::ServerRequest::PingRequest(_) => Ok(rmcp::model::ClientResult::empty(())),
            _ => Err(ErrorData::new(
                ErrorCode::METHOD_NOT_FOUND,
                "Skillcell offers a server no sampling, roots or input",
                None,
            )),
        }
    }

    async fn handle_notification(
        &self,
        _: <RoleClient as ServiceRole>::PeerNot,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.client_info = Implementation::new("skillcell", env!("CARGO_PKG_VERSION"));
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        info
    }
}

impl Client {
    /// Connects to a server by its standard input and output. It may send `limit` bytes for each call.
    pub async fn over_pipes(input: Sender, output: Receiver, limit: Size, opening: Opening) -> Result<Self, Refusal> {
        let traffic = Arc::<Traffic>::default();
        let transport = AsyncRwTransport::new_client(MeteredOutput(output, traffic.clone()), input)
            .with_max_line_length(limit.0.try_into().unwrap_or(usize::MAX));
        Self::open(transport, traffic, None, limit, opening).await
    }

    /// Connects to a server by its URL.
    pub async fn over_http(remote: Remote, limit: Size, opening: Opening) -> Result<Self, Refusal> {
        let config = StreamableHttpClientTransportConfig::with_uri(remote.url.as_str());
        let transport = StreamableHttpClientTransport::with_client(remote.clone(), config);
        Self::open(transport, remote.traffic.clone(), Some(remote), limit, opening).await
    }

    async fn open(
        transport: impl Transport<RoleClient> + 'static,
        traffic: Arc<Traffic>,
        remote: Option<Remote>,
        output: Size,
        opening: Opening,
    ) -> Result<Self, Refusal> {
        traffic.renew(output.0);
        let lifecycle = match opening {
            Opening::Handshake => ClientLifecycleMode::Initialize,
            Opening::Discovery => ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] },
        };
        let service = OffersNothing
            .serve_with_lifecycle(Guarded(transport, traffic.clone()), lifecycle)
            .await
            .map_err(|error| {
                let has_answered = matches!(error, ClientInitializeError::JsonRpcError(_));
                let words = if has_answered {
                    format!("it refused to begin: {error:.500}")
                } else {
                    "it ended, or does not speak MCP".to_owned()
                };
                Refusal {
                    failure: cause(&traffic, remote.as_ref(), output).unwrap_or(Failure::Crashed(words)),
                    has_answered,
                }
            })?;
        service.peer().set_response_cache_config(ClientCacheConfig::disabled()).await;
        Ok(Self { service, traffic, remote, output, names: HashMap::new() })
    }

    /// Whether the connection can no longer be used.
    pub fn is_closed(&self) -> bool {
        self.service.peer().is_transport_closed()
    }

    /// Whether the server has said that its tools have changed since they were last listed.
    pub fn has_changed_tools(&self) -> bool {
        self.traffic.has_changed_tools.load(Ordering::Relaxed)
    }

    /// Asks the server for its tools.
    pub async fn list(&mut self) -> Result<Listing, Failure> {
        self.traffic.has_changed_tools.store(false, Ordering::Relaxed);
        self.traffic.renew(self.output.0);
        let listed =
            self.service.peer().list_all_tools_with_max_pages(MAX_PAGES).await.map_err(|error| self.failure(error))?;
        let mut listing = Listing::default();
        self.names.clear();
        for tool in listed.items {
            let name = plain_name(&tool.name);
            let schema = Value::Object(Arc::unwrap_or_clone(tool.input_schema));
            listing.tools.push(ToolSpec::new(&name, tool.description.as_deref().unwrap_or_default(), schema));
            self.names.insert(name, tool.name.into_owned());
        }
        let instructions = self.service.peer().peer_info().and_then(|info| info.instructions.clone());
        listing.instructions = format!("{:.MAX_INSTRUCTION_CHARS$}", instructions.unwrap_or_default());
        Ok(listing)
    }

    /// Calls a tool by the name that [`Self::list`] gave it. The secrets of `grant` are taken out of what goes either way.
    pub async fn call(&self, tool: &str, arguments: &Value, grant: &Grant) -> Result<Vec<Content>, Failure> {
        let name = self
            .names
            .get(tool)
            .ok_or_else(|| Failure::Failed("the server does not offer this tool at present".to_owned()))?;
        let (redactor, mut request) = (grant.secrets().redactor(), CallToolRequestParams::new(name.clone()));
        request.arguments =
            if let Value::Object(fields) = redactor.json(arguments.clone()) { Some(fields) } else { None };
        self.traffic.renew(self.output.0);
        match self.service.peer().call_tool_once(request).await {
            Ok(CallToolResponse::Complete(result)) => {
                result::contents(serde_json::to_value(result).unwrap_or_default(), redactor)
            }
            Ok(_) => Err(Failure::Failed(
                "it wants sampling, roots, the user's input or a task, and a server is offered none".to_owned(),
            )),
            Err(error) => Err(match self.failure(error) {
                Failure::Failed(words) => Failure::Failed(redactor.text(words)),
                Failure::InvalidArguments(words) => Failure::InvalidArguments(redactor.text(words)),
                failure => failure,
            }),
        }
    }

    fn failure(&self, error: ServiceError) -> Failure {
        cause(&self.traffic, self.remote.as_ref(), self.output).unwrap_or_else(|| match error {
            ServiceError::McpError(said) if said.code == ErrorCode::INVALID_PARAMS => {
                Failure::InvalidArguments(result::cut(&said.message))
            }
            ServiceError::McpError(said) => Failure::Failed(result::cut(&said.message)),
            ServiceError::ResponseTooLarge { .. } => Failure::Limit(Limit::Output(self.output)),
            ServiceError::TransportClosed | ServiceError::TransportSend(_) => {
                Failure::Crashed("it ended before it had answered".to_owned())
            }
            error => Failure::Crashed(format!("{:.300}", error.to_string())),
        })
    }
}

/// What the transport knows of a failure, which says more than the protocol's error.
fn cause(traffic: &Traffic, remote: Option<&Remote>, output: Size) -> Option<Failure> {
    let flood = traffic.has_flooded.load(Ordering::Relaxed).then_some(Failure::Limit(Limit::Output(output)));
    flood.or_else(|| remote?.take_failure())
}

/// MCP allows dots and longer names than providers do, and `__` parts a skill's name from its tool's.
fn plain_name(name: &str) -> String {
    let mut plain: String =
        name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).take(64).collect();
    while plain.contains("__") {
        plain = plain.replace("__", "_");
    }
    plain
}

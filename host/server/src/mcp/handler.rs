//! The protocol's methods, and telling clients that the tools have changed.

use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::Server;

const LOOK_EVERY: Duration = Duration::from_millis(500);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let instructions = format!(
            "These tools run in a sandbox, in the workspace {}. Before a task, see whether `list_skills` has a skill for it, and read \
            that with `load_skill`. Run a skill's scripts only with this server's `shell` tool, never with another shell. If a tool is \
            denied something, do not look for a way round: tell the user, with the remedy that the denial gives.",
            self.0.session.workspace().display()
        );
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build())
            .with_server_info(Implementation::new("skillcell", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.0.session.redactor().text(instructions))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let offer = self.offer().map_err(|error| self.internal_error(&error))?;
        Ok(ListToolsResult::with_all_items(offer.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.call(request, context).await
    }

    async fn on_initialized(&self, NotificationContext { peer, .. }: NotificationContext<RoleServer>) {
        let (server, mut seen) = (self.clone(), self.0.broker.catalog.library.revision());
        tokio::spawn(async move {
            while !peer.is_transport_closed() {
                tokio::time::sleep(LOOK_EVERY).await;
                if std::mem::replace(&mut seen, server.0.broker.catalog.library.revision()) != seen {
                    peer.notify_tool_list_changed().await.ok();
                }
            }
        });
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut seen = self.0.broker.catalog.library.revision();
        while tokio::time::timeout(LOOK_EVERY, context.cancelled()).await.is_err() {
            if std::mem::replace(&mut seen, self.0.broker.catalog.library.revision()) != seen {
                context.sink().notify_tool_list_changed().await.ok();
            }
        }
        Ok(())
    }
}

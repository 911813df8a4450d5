//! Bounds what a server can make the host read and do between two calls' starts.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rmcp::RoleClient;
use rmcp::model::{JsonRpcMessage, ServerNotification};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;

/// Each request of a server's is answered in a task of its own.
const MAX_REQUESTS: u64 = 100;

/// What a server has sent since the last call began.
#[derive(Default)]
pub(crate) struct Traffic {
    /// The bytes that it may still send.
    room: AtomicU64,
    requests: AtomicU64,
    pub has_flooded: AtomicBool,
    pub has_changed_tools: AtomicBool,
}

impl Traffic {
    pub fn renew(&self, room: u64) {
        self.room.store(room, Ordering::Relaxed);
        self.requests.store(0, Ordering::Relaxed);
    }

    /// Counts bytes that have been read. Returns false once they are too many.
    pub fn admit(&self, bytes: usize) -> bool {
        let left = self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(bytes as u64));
        !self.has_flooded.fetch_or(left.is_err(), Ordering::Relaxed) && left.is_ok()
    }
}

/// A transport that takes note of notifications itself, in their order, and closes on a flood of requests.
pub(crate) struct Guarded<T>(pub T, pub Arc<Traffic>);

impl<T: Transport<RoleClient>> Transport<RoleClient> for Guarded<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        item: TxJsonRpcMessage<RoleClient>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.0.send(item)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleClient>> {
        loop {
            match self.0.receive().await? {
                JsonRpcMessage::Notification(told) => {
                    let is_change = matches!(told.notification, ServerNotification::ToolListChangedNotification(_));
                    self.1.has_changed_tools.fetch_or(is_change, Ordering::Relaxed);
                }
                JsonRpcMessage::Request(_) if self.1.requests.fetch_add(1, Ordering::Relaxed) >= MAX_REQUESTS => {
                    self.1.has_flooded.store(true, Ordering::Relaxed);
                    return None;
                }
                message => return Some(message),
            }
        }
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.0.close()
    }
}

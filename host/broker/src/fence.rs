//! Keeps a worker that has been replaced from changing another system.

/// The right to do some work, which can pass to another machine while this one is paused or cut off.
#[async_trait::async_trait]
pub trait Fence: Send + Sync {
    /// Whether this machine still has the right. It is asked last of all before a request that could change another
    /// system, and waits until the answer is known.
    async fn holds(&self) -> bool;
}

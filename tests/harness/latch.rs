//! Holds a server's answer back until a test lets it go.

use std::sync::{Arc, Condvar, Mutex};

use super::{Reply, Server};

#[derive(Clone, Default)]
pub struct Latch(Arc<(Mutex<bool>, Condvar)>);

impl Latch {
    pub fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }

    pub fn wait(&self) {
        drop(self.0.1.wait_while(self.0.0.lock().unwrap(), |is_open| !*is_open).unwrap());
    }

    /// A server that answers `body` once this is open.
    pub fn server(&self, body: &'static str) -> Server {
        let latch = self.clone();
        Server::new(move |_| {
            latch.wait();
            Reply::ok(body)
        })
    }
}

//! A port on loopback that passes connections on to other ports there, and shows a test what goes by.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

/// Returns the new port's URL. Each connection goes to the next of `urls` that takes it. `watch` makes each
/// connection's filter, which gets every piece and whether it is part of a reply, and returns whether to pass it on.
pub fn wiretap<F: Fn(&str, bool) -> bool + Send + Sync + 'static>(
    urls: &[&str],
    watch: impl Fn() -> F + Send + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (own, mut targets) =
        (listener.local_addr().unwrap(), Vec::from_iter(urls.iter().map(|url| url["http://".len()..].to_owned())));
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            targets.rotate_left(1);
            let Some(server) = targets.iter().find_map(|target| TcpStream::connect(target).ok()) else { continue };
            let filter = Arc::new(watch());
            for (is_reply, from, to) in [(false, &client, &server), (true, &server, &client)] {
                let (filter, mut from, mut to) = (filter.clone(), from.try_clone().unwrap(), to.try_clone().unwrap());
                to.set_nodelay(true).ok();
                thread::spawn(move || {
                    let mut buffer = vec![0; 1 << 16];
                    while let Ok(length @ 1..) = from.read(&mut buffer) {
                        let piece = &buffer[..length];
                        if !filter(&String::from_utf8_lossy(piece), is_reply) || to.write_all(piece).is_err() {
                            break;
                        }
                    }
                    to.shutdown(Shutdown::Both).ok();
                });
            }
        }
    });
    format!("http://{own}")
}

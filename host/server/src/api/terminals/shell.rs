//! One terminal: a shell in a compartment, and the end of what it has printed.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use skillcell_broker::{Broker, Confined, OuterTerminal};
use skillcell_format::text::is_unsafe;
use skillcell_policy::Denial;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::TerminalInfo;

const SCROLLBACK_BYTES: usize = 256 << 10;
/// How often denials are looked for.
const NEWS_INTERVAL: Duration = Duration::from_millis(200);

pub(super) struct Shell {
    pub(super) info: TerminalInfo,
    pub(super) terminal: OuterTerminal,
    pub(super) screen: watch::Sender<Screen>,
    /// Is told of each key and of all output.
    pub(super) activity: Notify,
    pub(super) close: CancellationToken,
}

#[derive(Default)]
pub(super) struct Screen {
    kept: VecDeque<u8>,
    /// How many bytes have been printed in all.
    pub(super) end: u64,
    pub(super) has_ended: bool,
}

impl Screen {
    /// What has been printed after the first `after` bytes, as far as it is kept.
    pub(super) fn since(&self, after: u64) -> Vec<u8> {
        let wanted = usize::try_from(self.end.saturating_sub(after)).unwrap_or(usize::MAX);
        self.kept.range(self.kept.len().saturating_sub(wanted)..).copied().collect()
    }
}

impl Shell {
    /// Keeps the shell until it exits, is closed or has been idle for too long.
    pub(super) async fn tend(self: Arc<Self>, confined: Confined, broker: Arc<Broker>, idle_timeout: Duration) {
        let idle = async { while timeout(idle_timeout, self.activity.notified()).await.is_ok() {} };
        let news = async {
            loop {
                sleep(NEWS_INTERVAL).await;
                self.tell(&confined.take_news().1);
            }
        };
        let ending = async {
            let why = tokio::select! {
                code = confined.follow() => format!("the shell has exited with {code}"),
                () = self.close.cancelled() => "the terminal was closed".to_owned(),
                () = idle => format!("the terminal was closed, since it was idle for {}", humantime::format_duration(idle_timeout)),
                never = news => never,
            };
            let why = confined.failure().map_or(why, |failure| format!("the shell was stopped: {failure}"));
            (why, confined.finish(&broker, false).await)
        };
        let relay = async {
            while let Some(bytes) = self.terminal.read().await {
                self.print(&bytes);
                self.activity.notify_one();
                tokio::task::yield_now().await;
            }
        };
        let ((why, report), ()) = tokio::join!(ending, relay);
        match report {
            Ok(report) => self.tell(&report.denials),
            Err(error) => self.note(&format!("error: {error}")),
        }
        self.note(&format!("{why}; to take its changes back: skillcell undo {}", self.info.id));
        self.screen.send_modify(|screen| screen.has_ended = true);
    }

    fn print(&self, bytes: &[u8]) {
        self.screen.send_modify(|screen| {
            screen.kept.extend(bytes);
            screen.kept.drain(..screen.kept.len().saturating_sub(SCROLLBACK_BYTES));
            screen.end += bytes.len() as u64;
        });
    }

    fn tell(&self, denials: &[Denial]) {
        denials.iter().for_each(|denial| self.note(&format!("denied: {denial}")));
    }

    fn note(&self, text: &str) {
        self.print(format!("\r\n[skillcell] {}\r\n", text.replace(is_unsafe, "?").replace('\n', "\r\n")).as_bytes());
    }
}

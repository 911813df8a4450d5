//! The signals that stop Skillcell. They are caught, so that what was under way is still recorded and put right.

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// Fires on Ctrl-C, and whenever [`on_termination`] does.
pub fn on_interrupt() -> Result<CancellationToken> {
    let cancel = on_termination()?;
    cancel_on(SignalKind::interrupt(), &cancel)?;
    Ok(cancel)
}

/// Fires on a request to terminate, and when the terminal hangs up.
pub fn on_termination() -> Result<CancellationToken> {
    let cancel = CancellationToken::new();
    cancel_on(SignalKind::terminate(), &cancel)?;
    if !ignores_hangup() {
        cancel_on(SignalKind::hangup(), &cancel)?;
    }
    Ok(cancel)
}

fn cancel_on(kind: SignalKind, cancel: &CancellationToken) -> Result<()> {
    let (mut signal, cancel) = (signal(kind)?, cancel.clone());
    tokio::spawn(async move {
        signal.recv().await;
        cancel.cancel();
    });
    Ok(())
}

/// Whether Skillcell was started to outlast its terminal, as `nohup` does it.
#[allow(unsafe_code, reason = "neither std nor tokio can read a signal's disposition")]
fn ignores_hangup() -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only writes the present one into it.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut present) == 0 && present.sa_sigaction == libc::SIG_IGN
    }
}

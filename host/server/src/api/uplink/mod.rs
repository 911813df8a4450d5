//! `serve --hub`: keeps a link to the hub up, answers what comes over it, and sends the sessions' events.

mod exchanges;
mod mirror;

use std::sync::Arc;
use std::time::{Duration, Instant};

use skillcell_relay::{Error, Link, ToHub, Uplink};
use skillcell_team::{Cap, Enrolment};

use self::exchanges::Exchanges;
use super::{Api, routes};

const FIRST_WAIT: Duration = Duration::from_millis(200);
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// The wait after a refusal, which only a person can mend.
const REFUSED_WAIT: Duration = Duration::from_secs(30);
/// Two machines with one token take the link from each other, so each loses it again and again within this time.
const SHORT_LIFE: Duration = Duration::from_secs(30);
const COPIED_STATE: &str = "\n  if this machine's state was copied to another, enrol one of the two again with --code";

impl Api {
    /// Serves through the hub, and no further than `cap`, until the API is told to stop.
    pub async fn serve_hub(self, enrolment: Enrolment, cap: Cap, uplink: Uplink) {
        let api = Arc::new(Self { workspaces: cap.workspaces.clone(), cap: Some(cap), ..self });
        api.stop.run_until_cancelled(api.keep_dialling(&enrolment, &uplink)).await;
        api.terminals.closed().await;
    }

    async fn keep_dialling(self: &Arc<Self>, Enrolment { hub, token, .. }: &Enrolment, uplink: &Uplink) {
        let (router, mut wait, mut last_warning) = (routes::relayed(self), FIRST_WAIT, None);
        let mut short_links = 0;
        loop {
            let (exchanges, began) = (Arc::new(Exchanges::new(router.clone())), Instant::now());
            let failure =
                match skillcell_relay::dial(hub, token, move |_, question| exchanges.clone().answer(question)).await {
                    Ok(link) => {
                        let link = Closing(link);
                        uplink.set(link.0.clone());
                        let on_attached = || {
                            last_warning = None;
                            tracing::info!("connected to {hub}");
                        };
                        let failure = self.stay_attached(&link.0, uplink, on_attached).await;
                        short_links = if began.elapsed() < SHORT_LIFE { short_links + 1 } else { 0 };
                        failure
                    }
                    Err(error) => error,
                };
            let advice = if short_links > 2 { COPIED_STATE } else { "" };
            let warning =
                format!("not connected to {hub}: {failure}\n  this machine works on, and keeps trying{advice}");
            if last_warning.as_ref() != Some(&warning) {
                tracing::warn!("{}", last_warning.insert(warning));
            }
            wait = match failure {
                Error::Refused(_) => REFUSED_WAIT,
                _ if began.elapsed() > LONGEST_WAIT => FIRST_WAIT,
                _ => (wait * 2).min(LONGEST_WAIT),
            };
            // When an instance dies, its machines must not all come back at the same moment.
            tokio::time::sleep(wait.mul_f64(rand::random_range(0.5..1.0))).await;
        }
    }

    /// Returns why the link has ended.
    async fn stay_attached(&self, link: &Link, uplink: &Uplink, on_attached: impl FnOnce()) -> Error {
        let attach = ToHub::Attach { version: env!("CARGO_PKG_VERSION").to_owned(), has_pool: self.pool.is_some() };
        let attached = match uplink.ask(&attach).await {
            Ok(attached) => attached,
            Err(error) => return error,
        };
        on_attached();
        tokio::select! {
            () = link.closed() => Error::Unavailable("the connection was lost".to_owned()),
            never = self.keep_mirroring(uplink, attached) => never,
        }
    }
}

/// Closes a link that is no longer looked after.
struct Closing(Link);

impl Drop for Closing {
    fn drop(&mut self) {
        self.0.close();
    }
}

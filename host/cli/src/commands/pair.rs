//! `skillcell pair` and `skillcell devices`.

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use clap::Args;
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;
use serde_json::json;
use skillcell_broker::Broker;
use skillcell_policy::OwnServer;
use skillcell_server::api::{self, CODE_LIFE};
use skillcell_team::ServeSettings;
use url::Url;

use crate::terminal::{self, one_line};

#[derive(Args)]
#[command(after_help = "Example:\n  skillcell pair --url https://desk.example.ts.net")]
pub struct Pair {
    /// Where the device reaches the server [default: the server's first --url, or its address]
    #[arg(long, value_name = "URL")]
    url: Option<Url>,
    /// Print a JSON object with the code and the link, and no QR code
    #[arg(long)]
    json: bool,
}

impl Pair {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let running = broker.home.own_server();
        let named = running.as_ref().map_or(ServeSettings::load(broker)?.urls, |server| server.urls.clone());
        let direct = running
            .as_ref()
            .filter(|server| server.address.is_some_and(|it| !it.ip().is_unspecified()))
            .and_then(OwnServer::direct_url);
        let page = self.url.or(named.into_iter().next()).map(|url| url.origin().ascii_serialization()).or(direct);
        let code = api::Devices::new(&broker.home).new_code()?;
        // A browser sends a fragment to no server, so it gets into no log.
        let link = page.map(|page| format!("{page}/#pair={code}"));
        if running.is_none() {
            note!("warning: no server is running; start one with `skillcell serve`");
        } else if running.is_some_and(|server| server.address.is_none()) {
            note!("warning: the server listens on no port; pair with its hub instead, or start it with --listen");
        }
        if self.json {
            terminal::write_json(&json!({"code": code, "url": link, "seconds": CODE_LIFE.as_secs()}))?;
            return Ok(0);
        }
        match link {
            Some(link) => {
                show_qr(&link)?;
                say!("Scan that, or open {link}");
                if ["//127.", "//[::1]", "//localhost"].iter().any(|host| link.contains(host)) {
                    note!(
                        "Only this machine reaches that address. For a phone, start the server with --url, behind a tunnel or a proxy."
                    );
                }
            }
            None => {
                note!("Open the server's page and type the code. For a QR code, give the page's address with --url.")
            }
        }
        say!("Code: {code}");
        note!("It works once, within {} minutes.", CODE_LIFE.as_secs() / 60);
        Ok(0)
    }
}

/// A scanner wants dark on light, whatever the terminal's own colours are.
pub(super) fn show_qr(link: &str) -> Result<()> {
    let has_colour =
        std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let (start, end) = if has_colour { ("\x1b[97;40m", "\x1b[0m") } else { ("", "") };
    let picture = QrCode::new(link)?.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    terminal::write_bytes(picture.lines().map(|line| format!("{start}{line}{end}\n")).collect::<String>().as_bytes());
    Ok(())
}

#[derive(Args)]
#[command(after_help = "Examples:\n  skillcell devices\n  skillcell devices --revoke 3f9a0c1b7d2e")]
pub struct Devices {
    /// Revoke this device's token, and end its streams
    #[arg(long, value_name = "ID", conflicts_with = "json")]
    revoke: Option<String>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl Devices {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let devices = api::Devices::new(&broker.home);
        if let Some(id) = self.revoke {
            ensure!(devices.revoke(&id)?, "there is no device `{id}`; `skillcell devices` lists them");
            say!("revoked {id}");
        } else if self.json {
            terminal::write_json(&devices.list()?)?;
        } else {
            devices
                .list()?
                .iter()
                .for_each(|device| say!("{}  {}  {}", device.id, device.paired, one_line(&device.name, 80)));
        }
        Ok(0)
    }
}

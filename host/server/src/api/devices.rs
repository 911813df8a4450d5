//! Pairing, and the paired devices. Only digests of the code and the tokens are stored.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_ambient::{letters_of_code, new_code, new_token};
use skillcell_format::sha256;
use skillcell_library::{Error, Home, StoredFormat, Versioned, durable};

/// How long a pairing code holds.
pub const CODE_LIFE: Duration = Duration::from_secs(300);
/// The wrong codes after which the right one is void.
const ATTEMPTS: u8 = 5;

/// A browser or a program that has been paired.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Device {
    /// What it is revoked by.
    pub id: String,
    /// What it calls itself.
    pub name: String,
    /// When it was paired, in RFC 3339.
    pub paired: String,
}

/// The file of devices, which the server and the commands share.
#[derive(Clone, Debug)]
pub struct Devices {
    path: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    devices: Vec<Paired>,
    code: Option<Code>,
}

impl Versioned for Stored {
    const FORMAT: StoredFormat = StoredFormat { migrations: &[] };
}

#[derive(Serialize, Deserialize)]
struct Paired {
    #[serde(flatten)]
    device: Device,
    digest: String,
}

#[derive(Serialize, Deserialize)]
struct Code {
    digest: String,
    expires: String,
    attempts_left: u8,
}

impl Devices {
    /// Those of this state.
    pub fn new(home: &Home) -> Self {
        Self { path: home.state.join("devices.json") }
    }

    /// Makes a pairing code, such as `7K2M-9QXD`, in the place of any other.
    pub fn new_code(&self) -> Result<String, Error> {
        let code = new_code(2);
        let stored = Code {
            digest: sha256(letters_of_code(&code).as_bytes()),
            expires: time(SystemTime::now() + CODE_LIFE),
            attempts_left: ATTEMPTS,
        };
        self.change(|all| all.code = Some(stored))?;
        Ok(code)
    }

    /// Trades the code for a new device and its token. There is none if the code is wrong, used or old.
    pub(super) fn pair(&self, typed: &str, name: &str) -> Result<Option<(Device, String)>, Error> {
        let digest = sha256(letters_of_code(typed).as_bytes());
        if self.read()?.code.is_none() {
            return Ok(None);
        }
        self.change(|all| {
            let is_fresh =
                |code: &Code| humantime::parse_rfc3339(&code.expires).is_ok_and(|end| SystemTime::now() < end);
            let code = all.code.take().filter(is_fresh)?;
            if code.digest != digest {
                all.code = (code.attempts_left > 1).then(|| Code { attempts_left: code.attempts_left - 1, ..code });
                return None;
            }
            let device = Device {
                id: skillcell_ambient::new_id(),
                name: format!("{:.80}", name.trim()),
                paired: time(SystemTime::now()),
            };
            let token = new_token();
            all.devices.push(Paired { device: device.clone(), digest: sha256(token.as_bytes()) });
            Some((device, token))
        })
    }

    /// All of them, the oldest first.
    pub fn list(&self) -> Result<Vec<Device>, Error> {
        Ok(self.read()?.devices.into_iter().map(|paired| paired.device).collect())
    }

    /// Revokes the device with this id, and returns whether there was one.
    pub fn revoke(&self, id: &str) -> Result<bool, Error> {
        self.change(|all| all.devices.extract_if(.., |paired| paired.device.id == id).count() > 0)
    }

    /// Whose token this is. Digests are compared, so the time that it takes says nothing of a token.
    pub(super) fn owner(&self, token: &str) -> Result<Option<Device>, Error> {
        let digest = sha256(token.as_bytes());
        Ok(self.read()?.devices.into_iter().find(|paired| paired.digest == digest).map(|paired| paired.device))
    }

    fn read(&self) -> Result<Stored, Error> {
        Ok(durable::read_json(&self.path)?.unwrap_or_default())
    }

    fn change<T>(&self, change: impl FnOnce(&mut Stored) -> T) -> Result<T, Error> {
        let _lock = durable::lock(&self.path.with_extension("lock"))?;
        let mut all = self.read()?;
        let result = change(&mut all);
        durable::write_json(&self.path, &all).map(|()| result)
    }
}

fn time(time: SystemTime) -> String {
    humantime::format_rfc3339_seconds(time).to_string()
}

//! People, their devices, and the codes that pair a device or enrol a machine.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use skillcell_ambient::{letters_of_code, new_code, new_id, new_token};
use skillcell_format::sha256;
use tokio_postgres::Row;

use super::{Store, label};
use crate::Result;

/// How long a code holds.
pub const CODE_LIFE: Duration = Duration::from_secs(600);
/// How long a device that signed in through a provider may go without doing so again.
const SIGN_IN_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

/// Somebody who has signed in.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Person {
    /// What a machine or a pool is shared with them by.
    pub id: String,
    /// The address that the provider gave for them, or `owner` for the person who pairs with a code.
    pub name: String,
}

/// A browser or a program that has a token.
#[derive(Clone, Debug)]
pub struct Device {
    /// What it is revoked by.
    pub id: String,
    /// What it calls itself.
    pub name: String,
    /// When it got its token, in RFC 3339.
    pub paired: String,
}

/// Who sent a request.
#[derive(Clone, Debug)]
pub struct Visitor {
    /// The person.
    pub person: Person,
    /// The device that they used.
    pub device: Device,
}

/// What a code is for.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// A device gets a token.
    Pair,
    /// A machine gets a token.
    Enrol,
}

impl Purpose {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Pair => "pair",
            Self::Enrol => "enrol",
        }
    }
}

pub(super) fn digest_of_code(typed: &str) -> String {
    sha256(letters_of_code(typed).as_bytes())
}

impl Store {
    /// The id of the one person who pairs with a code, and has no account with a provider.
    pub async fn paired_person(&self) -> Result<String> {
        self.person("paired", "owner").await
    }

    /// A new code of `person`'s, which works once. It has 80 bits, so guesses need not be counted.
    pub async fn new_code(&self, purpose: Purpose, person: &str) -> Result<String> {
        let code = new_code(4);
        let insert = "INSERT INTO codes VALUES ($1, $2, $3, now() + make_interval(secs => $4))";
        self.run(insert, &[&digest_of_code(&code), &purpose.name(), &person, &CODE_LIFE.as_secs_f64()]).await?;
        Ok(code)
    }

    /// Trades a code for a new device and its token. There is none if the code is wrong, used or old.
    pub async fn pair(&self, code: &str, name: &str) -> Result<Option<(Device, String)>> {
        let statement = "
            WITH used AS (DELETE FROM codes WHERE digest = $1 AND purpose = $2 AND expires > now() RETURNING person)
            INSERT INTO devices (id, person, name, digest, expires) SELECT $3, person, $4, $5, 'infinity' FROM used
            RETURNING id, name, rfc3339(paired)";
        let token = new_token();
        let (code, digest) = (digest_of_code(code), sha256(token.as_bytes()));
        let added = self.row(statement, &[&code, &Purpose::Pair.name(), &new_id(), &label(name), &digest]).await?;
        Ok(added.map(|row| (device(&row), token)))
    }

    /// Gives a new device and its token to the person whom a provider has vouched for.
    pub async fn sign_in(&self, subject: &str, person_name: &str, device_name: &str) -> Result<(Device, String)> {
        let (person, token) = (self.person(subject, person_name).await?, new_token());
        let insert = "INSERT INTO devices (id, person, name, digest, expires)
            VALUES ($1, $2, $3, $4, now() + make_interval(secs => $5)) RETURNING id, name, rfc3339(paired)";
        let (digest, life) = (sha256(token.as_bytes()), SIGN_IN_LIFE.as_secs_f64());
        let added = self.rows(insert, &[&new_id(), &person, &label(device_name), &digest, &life]).await?;
        Ok((device(&added[0]), token))
    }

    /// Whose token this is, if it is a device's.
    pub async fn visitor(&self, token: &str) -> Result<Option<Visitor>> {
        let query = "SELECT devices.id, devices.name, rfc3339(paired), people.id, people.name
            FROM devices JOIN people ON people.id = person WHERE digest = $1 AND expires > now()";
        let found = self.row(query, &[&sha256(token.as_bytes())]).await?;
        Ok(found.map(|row| Visitor { device: device(&row), person: Person { id: row.get(3), name: row.get(4) } }))
    }

    /// A person's devices, the oldest first.
    pub async fn devices(&self, person: &str) -> Result<Vec<Device>> {
        let query =
            "SELECT id, name, rfc3339(paired) FROM devices WHERE person = $1 AND expires > now() ORDER BY paired";
        Ok(self.rows(query, &[&person]).await?.iter().map(device).collect())
    }

    /// Revokes one of a person's devices, and returns whether there was one.
    pub async fn revoke(&self, person: &str, device: &str) -> Result<bool> {
        self.finds("DELETE FROM devices WHERE person = $1 AND id = $2 RETURNING 1", &[&person, &device]).await
    }

    async fn person(&self, subject: &str, name: &str) -> Result<String> {
        let upsert =
            "INSERT INTO people VALUES ($1, $2, $3) ON CONFLICT (subject) DO UPDATE SET name = $3 RETURNING id";
        Ok(self.rows(upsert, &[&new_id(), &subject, &label(name)]).await?[0].get(0))
    }
}

fn device(row: &Row) -> Device {
    Device { id: row.get(0), name: row.get(1), paired: row.get(2) }
}

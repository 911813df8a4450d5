//! Machines: who owns each, whom it is shared with, and which instance holds it.

use std::collections::HashSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use skillcell_ambient::{new_id, new_token};
use skillcell_format::sha256;
use skillcell_relay::{Attached, Enrolled, Enrolling, Role};
use tokio_postgres::Row;

use super::people::digest_of_code;
use super::{Person, Purpose, Store, label};
use crate::{Error, Result};

const MAX_MACHINES_EACH: i64 = 2000;

/// A machine, as one person sees it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Machine {
    /// Its routes are under `/machines/{id}`.
    pub id: String,
    /// What it calls itself.
    pub name: String,
    /// Its owner's name.
    pub owner: String,
    /// What the person who asks may do with it.
    pub role: Role,
    /// Whether it is connected.
    pub is_online: bool,
    /// When it last connected or left, in RFC 3339.
    pub seen: Option<String>,
    /// Its version of Skillcell.
    pub version: Option<String>,
    /// The name of its pool.
    pub pool: Option<String>,
    /// How many approvals wait on it. None can be answered while it is offline.
    pub waiting: i64,
}

/// Somebody whom a machine is shared with.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Share {
    /// The person.
    #[serde(flatten)]
    pub person: Person,
    /// What they may do.
    pub role: Role,
}

/// A device that looks at a machine.
#[derive(Clone, Debug)]
pub struct Viewer {
    /// The device's id.
    pub device: String,
    /// The machine's id.
    pub machine: String,
}

impl Store {
    /// Trades a code for a new machine and its token. There is none if the code is wrong, used or old.
    pub async fn enrol(&self, Enrolling { code, name }: &Enrolling) -> Result<Option<Enrolled>> {
        let statement = "
            WITH used AS (DELETE FROM codes WHERE digest = $1 AND purpose = $2 AND expires > now() RETURNING person),
            added AS (
                INSERT INTO machines (id, owner, name, digest) SELECT $3, person, $4, $5 FROM used
                WHERE (SELECT count(*) FROM machines WHERE owner = person) < $6 RETURNING 1
            )
            SELECT EXISTS (SELECT FROM added) FROM used";
        let (machine, token) = (new_id(), new_token());
        let (code, digest, purpose) = (digest_of_code(code), sha256(token.as_bytes()), Purpose::Enrol.name());
        let used = self.row(statement, &[&code, &purpose, &machine, &label(name), &digest, &MAX_MACHINES_EACH]).await?;
        match used.map(|row| row.get(0)) {
            Some(false) => Err(Error::Invalid(format!("one person may have {MAX_MACHINES_EACH} machines; remove one"))),
            is_added => Ok(is_added.map(|_| Enrolled { machine, token })),
        }
    }

    /// The machine whose token this is.
    pub async fn machine_with(&self, token: &str) -> Result<Option<String>> {
        let found = self.row("SELECT id FROM machines WHERE digest = $1", &[&sha256(token.as_bytes())]).await?;
        Ok(found.map(|row| row.get(0)))
    }

    /// The machines that a person owns or that are shared with them, by name.
    pub async fn machines(&self, person: &str) -> Result<Vec<Machine>> {
        let query = "
            SELECT machines.id, machines.name, people.name, role, EXISTS (SELECT FROM online_machines WHERE id = machine),
                rfc3339(seen), machines.version, pools.name, waiting
            FROM roles JOIN machines ON machines.id = machine JOIN people ON people.id = machines.owner
                LEFT JOIN pools ON pools.id = pool
            WHERE person = $1 ORDER BY machines.name, machines.id";
        let machine = |row: &Row| Machine {
            id: row.get(0),
            name: row.get(1),
            owner: row.get(2),
            role: role(row.get(3)),
            is_online: row.get(4),
            seen: row.get(5),
            version: row.get(6),
            pool: row.get(7),
            waiting: if row.get(4) { row.get(8) } else { 0 },
        };
        Ok(self.rows(query, &[&person]).await?.iter().map(machine).collect())
    }

    /// What a device's person may do with a machine at this moment, if anything.
    pub async fn role(&self, Viewer { device, machine }: &Viewer) -> Result<Option<Role>> {
        let query =
            "SELECT role FROM devices JOIN roles USING (person) WHERE id = $1 AND machine = $2 AND expires > now()";
        Ok(self.row(query, &[device, machine]).await?.map(|row| role(row.get(0))))
    }

    /// Removes a machine with its token, its shares and its history.
    pub async fn remove_machine(&self, machine: &str) -> Result<()> {
        self.run("DELETE FROM machines WHERE id = $1", &[&machine]).await
    }

    /// Whom a machine is shared with, by name.
    pub async fn shares(&self, machine: &str) -> Result<Vec<Share>> {
        let query = "SELECT id, name, role FROM shares JOIN people ON id = person WHERE machine = $1 ORDER BY name";
        let share = |row: &Row| Share { person: Person { id: row.get(0), name: row.get(1) }, role: role(row.get(2)) };
        Ok(self.rows(query, &[&machine]).await?.iter().map(share).collect())
    }

    /// Shares a machine, or changes a share. Returns false if there is no such person other than its owner.
    pub async fn share(&self, machine: &str, person: &str, role: Role) -> Result<bool> {
        let role = match role {
            Role::Watch => "watch",
            Role::Approve => "approve",
            Role::Own => return Err(Error::Invalid("a machine is shared as `watch` or `approve`".to_owned())),
        };
        let upsert = "INSERT INTO shares SELECT machines.id, people.id, $3 FROM machines, people
            WHERE machines.id = $1 AND people.id = $2 AND people.id <> owner
            ON CONFLICT (machine, person) DO UPDATE SET role = $3 RETURNING 1";
        self.finds(upsert, &[&machine, &person, &role]).await
    }

    /// Ends a share, and returns whether there was one.
    pub async fn unshare(&self, machine: &str, person: &str) -> Result<bool> {
        self.finds("DELETE FROM shares WHERE machine = $1 AND person = $2 RETURNING 1", &[&machine, &person]).await
    }

    /// The instance that holds a machine under a lease that has not run out.
    pub async fn holder(&self, machine: &str) -> Result<Option<String>> {
        Ok(self.row("SELECT instance FROM online_machines WHERE id = $1", &[&machine]).await?.map(|row| row.get(0)))
    }

    pub(crate) async fn renew_instance(&self, instance: &str, lease: Duration) -> Result<()> {
        let upsert = "INSERT INTO instances VALUES ($1, now() + make_interval(secs => $2))
            ON CONFLICT (id) DO UPDATE SET expires = excluded.expires";
        self.run(upsert, &[&instance, &lease.as_secs_f64()]).await
    }

    /// The ids of the links that an instance should be holding.
    pub(crate) async fn links_of(&self, instance: &str) -> Result<HashSet<String>> {
        let links = self.rows("SELECT link FROM machines WHERE instance = $1", &[&instance]).await?;
        Ok(links.iter().map(|row| row.get(0)).collect())
    }

    pub(crate) async fn attach(
        &self,
        machine: &str,
        instance: &str,
        link: &str,
        version: &str,
        has_pool: bool,
        keep: Duration,
    ) -> Result<Attached> {
        let update = "UPDATE machines SET instance = $2, link = $3, version = $4, seen = now(), pool = CASE WHEN $5 THEN pool END
            WHERE id = $1 RETURNING rfc3339(greatest(forgotten, now() - make_interval(secs => $6)))";
        let found =
            self.row(update, &[&machine, &instance, &link, &label(version), &has_pool, &keep.as_secs_f64()]).await?;
        let since =
            found.ok_or_else(|| Error::Invalid("this machine has been removed from the hub".to_owned()))?.get(0);
        Ok(Attached { since, sessions: self.kept_sessions(machine).await? })
    }

    pub(crate) async fn detach(&self, machine: &str, link: &str) -> Result<()> {
        let update = "UPDATE machines SET instance = NULL, link = NULL, seen = now() WHERE id = $1 AND link = $2";
        self.run(update, &[&machine, &link]).await
    }

    pub(crate) async fn set_waiting(&self, machine: &str, count: u32) -> Result<()> {
        self.run("UPDATE machines SET waiting = $2 WHERE id = $1", &[&machine, &i64::from(count)]).await
    }
}

fn role(name: &str) -> Role {
    match name {
        "own" => Role::Own,
        "approve" => Role::Approve,
        _ => Role::Watch,
    }
}

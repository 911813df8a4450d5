//! Pools: who may join each, the leases on its work, and its board.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use skillcell_ambient::new_id;
use skillcell_relay::{BoardRow, Changes, Commit, Committed, Taken, Wanted};
use tokio_postgres::Row;

use super::{Person, Store, label};
use crate::{Error, Result};

const PAGE_ROWS: i64 = 50;
const MAX_ROW_BYTES: usize = 1 << 20;
const MAX_WANTED: usize = 1000;
const MAX_NAME_BYTES: usize = 200;
const MAX_POOLS_EACH: i64 = 20;

/// Machines that share a queue of tickets.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Pool {
    /// What a member's machine names it by. Its webhooks are under `/pools/{id}`.
    pub id: String,
    /// What its owner's machines name it by.
    pub name: String,
    /// Whether the person who asks owns it.
    pub is_own: bool,
    /// The other people whose machines may join it.
    pub members: Vec<Person>,
}

impl Store {
    /// The pools that a person owns or is a member of, by name.
    pub async fn pools(&self, person: &str) -> Result<Vec<Pool>> {
        let query = "
            SELECT pools.id, pools.name, owner = $1, array_remove(array_agg(people.id ORDER BY people.id), NULL),
                array_remove(array_agg(people.name ORDER BY people.id), NULL)
            FROM pools LEFT JOIN members ON pool = pools.id LEFT JOIN people ON people.id = person
            WHERE owner = $1 OR pools.id IN (SELECT pool FROM members WHERE person = $1) GROUP BY pools.id ORDER BY 2, 1";
        let pool = |row: &Row| {
            let members = row.get::<_, Vec<_>>(3).into_iter().zip(row.get::<_, Vec<_>>(4));
            let members = members.map(|(id, name)| Person { id, name }).collect();
            Pool { id: row.get(0), name: row.get(1), is_own: row.get(2), members }
        };
        Ok(self.rows(query, &[&person]).await?.iter().map(pool).collect())
    }

    /// Deletes a pool with its board and its sessions.
    pub async fn remove_pool(&self, pool: &str) -> Result<()> {
        self.run("DELETE FROM pools WHERE id = $1", &[&pool]).await
    }

    /// Lets a person's machines join a pool. Returns false if there is no such person other than its owner.
    pub async fn add_member(&self, pool: &str, person: &str) -> Result<bool> {
        let upsert = "INSERT INTO members SELECT pools.id, people.id FROM pools, people
            WHERE pools.id = $1 AND people.id = $2 AND people.id <> owner
            ON CONFLICT (pool, person) DO UPDATE SET person = $2 RETURNING 1";
        self.finds(upsert, &[&pool, &person]).await
    }

    /// Takes a member and their machines out of a pool, and returns whether they were one.
    pub async fn remove_member(&self, pool: &str, person: &str) -> Result<bool> {
        let statement = "
            WITH removed AS (DELETE FROM members WHERE pool = $1 AND person = $2 RETURNING person),
            emptied AS (UPDATE machines SET pool = NULL WHERE pool = $1 AND owner IN (SELECT person FROM removed))
            SELECT 1 FROM removed";
        self.finds(statement, &[&pool, &person]).await
    }

    /// Some of a pool's machines that are online, in no fixed order.
    pub async fn online_in(&self, pool: &str) -> Result<Vec<String>> {
        let online =
            self.rows("SELECT id FROM online_machines WHERE pool = $1 ORDER BY random() LIMIT 3", &[&pool]).await?;
        Ok(online.iter().map(|row| row.get(0)).collect())
    }

    /// Puts a machine into the pool with the id `named`, or else into its owner's pool of that name. Returns the pool's id.
    pub(crate) async fn join(&self, machine: &str, named: &str) -> Result<String> {
        let make = "INSERT INTO pools (id, owner, name) SELECT $3, owner, $2 FROM machines
            WHERE id = $1 AND NOT EXISTS (SELECT FROM pools WHERE id = $2)
                AND (SELECT count(*) FROM pools WHERE owner = machines.owner) < $4 ON CONFLICT DO NOTHING";
        self.run(make, &[&machine, &label(named), &new_id(), &MAX_POOLS_EACH]).await?;
        let join = "
            UPDATE machines SET pool = (
                SELECT id FROM pools WHERE (owner = machines.owner AND $2 IN (id, name))
                    OR (id = $2 AND EXISTS (SELECT FROM members WHERE members.pool = $2 AND person = machines.owner FOR SHARE))
                LIMIT 1
            ) WHERE id = $1 RETURNING pool";
        let joined = self.row(join, &[&machine, &label(named)]).await?.and_then(|row| row.get(0));
        joined.ok_or_else(|| Error::Invalid(format!("the pool's owner has not made this machine's owner a member, or that person has {MAX_POOLS_EACH} pools already")))
    }

    async fn check_member(&self, machine: &str, pool: &str) -> Result<()> {
        let is_member = self.finds("SELECT 1 FROM machines WHERE id = $1 AND pool = $2", &[&machine, &pool]).await?;
        is_member.then_some(()).ok_or_else(|| Error::Invalid("this machine is no longer in the pool".to_owned()))
    }

    /// A lease is free if nobody has held it, if this machine held it last, or if it has run out and may be taken over.
    pub(crate) async fn take_lease(
        &self,
        machine: &str,
        pool: &str,
        wanted: &[Wanted],
        lease: Duration,
    ) -> Result<Option<Taken>> {
        self.check_member(machine, pool).await?;
        let (names, may_take_over): (Vec<_>, Vec<_>) = wanted
            .iter()
            .filter(|wanted| wanted.name.len() <= MAX_NAME_BYTES)
            .take(MAX_WANTED)
            .map(|wanted| (&wanted.name, wanted.may_take_over))
            .unzip();
        let make = "INSERT INTO leases (pool, name) SELECT $1, name FROM unnest($2::text[]) WITH ORDINALITY AS wanted (name, place)
            WHERE NOT EXISTS (SELECT FROM leases WHERE pool = $1 AND name = wanted.name) ORDER BY place LIMIT 1 ON CONFLICT DO NOTHING";
        self.run(make, &[&pool, &names]).await?;
        let take = "
            WITH free AS (
                SELECT name FROM leases JOIN unnest($3::text[], $4::boolean[]) WITH ORDINALITY AS wanted (name, may_take_over, place) USING (name)
                WHERE pool = $2 AND (machine IS NULL OR machine = $1 OR (may_take_over AND expires < now()))
                ORDER BY place LIMIT 1 FOR UPDATE OF leases SKIP LOCKED
            )
            UPDATE leases SET machine = $1, token = nextval('fencing_tokens'), expires = now() + make_interval(secs => $5)
            WHERE pool = $2 AND name = (SELECT name FROM free) RETURNING name, token";
        let taken = self.row(take, &[&machine, &pool, &names, &may_take_over, &lease.as_secs_f64()]).await?;
        Ok(taken.map(|row| Taken { name: row.get(0), token: row.get(1) }))
    }

    pub(crate) async fn renew_lease(&self, machine: &str, token: i64, lease: Duration) -> Result<bool> {
        let update = "UPDATE leases SET expires = now() + make_interval(secs => $3)
            WHERE machine = $1 AND token = $2 AND pool = (SELECT pool FROM machines WHERE id = $1) RETURNING 1";
        self.finds(update, &[&machine, &token, &lease.as_secs_f64()]).await
    }

    pub(crate) async fn changes(&self, machine: &str, pool: &str, after: i64) -> Result<Changes> {
        let query = "
            SELECT pools.version, page.* FROM machines JOIN pools ON pools.id = pool LEFT JOIN LATERAL (
                SELECT version, board_table, id, content, sum(octet_length(content)) OVER (ORDER BY version) AS so_far
                FROM board_rows WHERE pool = $2 AND version > $3 ORDER BY version LIMIT $4
            ) AS page ON coalesce(so_far, 0) <= 4194304
            WHERE machines.id = $1 AND pool = $2 ORDER BY page.version";
        let found = self.rows(query, &[&machine, &pool, &after, &PAGE_ROWS]).await?;
        let last = found.last().ok_or_else(|| Error::Invalid("this machine is no longer in the pool".to_owned()))?;
        let newest: i64 = last.get(0);
        let version = last.get::<_, Option<i64>>(1).unwrap_or(newest);
        let row =
            |row: &Row| Some(BoardRow { table: row.get::<_, Option<_>>(2)?, id: row.get(3), content: row.get(4) });
        Ok(Changes { rows: found.iter().filter_map(row).collect(), version, has_more: version < newest })
    }

    /// The lease is checked, and the version compared and set, in the statement that writes the rows.
    pub(crate) async fn commit(
        &self,
        machine: &str,
        Commit { pool, base, lease, rows }: Commit,
        max_bytes: u64,
    ) -> Result<Committed> {
        self.check_member(machine, &pool).await?;
        if rows.iter().any(|row| row.content.as_ref().is_some_and(|content| content.len() > MAX_ROW_BYTES)) {
            return Err(Error::Invalid("a row of the pool's board is over 1 MiB".to_owned()));
        }
        let statement = "
            WITH fence AS (
                SELECT $4::bigint IS NULL OR EXISTS (SELECT FROM leases WHERE pool = $2 AND machine = $1 AND token = $4 FOR SHARE) AS holds
            ), growth AS (
                SELECT coalesce(sum(octet_length(board_table) + coalesce(octet_length(content), 0) + 64 - coalesce((
                    SELECT octet_length(board_table) + coalesce(octet_length(content), 0) + 64 FROM board_rows
                    WHERE pool = $2 AND board_table = new.board_table AND id = new.id
                ), 0)), 0) AS added
                FROM unnest($5::text[], $6::bigint[], $7::text[]) AS new (board_table, id, content)
            ), room AS (
                SELECT added <= 0 OR added + (SELECT bytes FROM pools WHERE id = $2) <= $8 AS fits FROM growth
            ), moved AS (
                UPDATE pools SET version = version + greatest(cardinality($6::bigint[]), 1), bytes = bytes + added
                FROM fence, growth, room WHERE id = $2 AND version = $3 AND holds AND fits RETURNING id
            ), written AS (
                INSERT INTO board_rows SELECT moved.id, board_table, new.id, $3 + place, content
                FROM moved, unnest($5::text[], $6::bigint[], $7::text[]) WITH ORDINALITY AS new (board_table, id, content, place)
                ON CONFLICT (pool, board_table, id) DO UPDATE SET version = excluded.version, content = excluded.content
            )
            SELECT holds, EXISTS (SELECT FROM moved), fits IS TRUE FROM fence, room";
        let (tables, ids, contents): (Vec<_>, Vec<_>, Vec<_>) =
            rows.iter().map(|row| (&row.table, row.id, &row.content)).collect();
        let outcome = self
            .rows(statement, &[&machine, &pool, &base, &lease, &tables, &ids, &contents, &max_bytes.cast_signed()])
            .await?;
        match (outcome[0].get(0), outcome[0].get(1), outcome[0].get(2)) {
            (false, ..) => Ok(Committed::Fenced),
            (_, true, _) => Ok(Committed::Done),
            (.., true) => Ok(Committed::Stale),
            _ => Err(Error::Invalid("the pool's board has reached the hub's --keep-size".to_owned())),
        }
    }
}

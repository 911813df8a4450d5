-- Version 1 of the hub's tables. Of each code and token, only the SHA-256 is stored.

CREATE FUNCTION rfc3339(timestamptz) RETURNS text LANGUAGE sql STABLE
    AS $$ SELECT to_char($1 AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') $$;

CREATE TABLE people (
    id text PRIMARY KEY,
    -- The provider's issuer and its id for the person, or `paired` for the one person who pairs with a code.
    subject text NOT NULL UNIQUE,
    name text NOT NULL
);

CREATE TABLE codes (
    digest text PRIMARY KEY,
    purpose text NOT NULL,
    person text NOT NULL REFERENCES people,
    expires timestamptz NOT NULL
);

CREATE TABLE devices (
    id text PRIMARY KEY,
    person text NOT NULL REFERENCES people,
    name text NOT NULL,
    digest text NOT NULL UNIQUE,
    paired timestamptz NOT NULL DEFAULT now(),
    expires timestamptz NOT NULL
);
CREATE INDEX ON devices (person);

-- Each running instance's lease on all the machines that it holds.
CREATE TABLE instances (id text PRIMARY KEY, expires timestamptz NOT NULL);

CREATE TABLE pools (
    id text PRIMARY KEY,
    owner text NOT NULL REFERENCES people,
    name text NOT NULL,
    -- Grows with each change of its board.
    version bigint NOT NULL DEFAULT 0,
    -- The size of its board.
    bytes bigint NOT NULL DEFAULT 0,
    UNIQUE (owner, name)
);

-- The other people whose machines may join a pool.
CREATE TABLE members (
    pool text REFERENCES pools ON DELETE CASCADE,
    person text REFERENCES people,
    PRIMARY KEY (pool, person)
);

CREATE TABLE machines (
    id text PRIMARY KEY,
    owner text NOT NULL REFERENCES people,
    name text NOT NULL,
    digest text NOT NULL UNIQUE,
    version text,
    pool text REFERENCES pools ON DELETE SET NULL,
    -- The instance that holds its link, and that link's id.
    instance text,
    link text,
    -- When it last connected or left.
    seen timestamptz,
    -- How many approvals wait on it.
    waiting bigint NOT NULL DEFAULT 0,
    -- When its owner last deleted its history.
    forgotten timestamptz NOT NULL DEFAULT '-infinity'
);
CREATE INDEX ON machines (owner);
CREATE INDEX ON machines (instance);
CREATE INDEX ON machines (pool);

CREATE VIEW online_machines AS
    SELECT machines.id, machines.pool, instance FROM machines JOIN instances ON instances.id = instance WHERE expires > now();

CREATE TABLE shares (
    machine text REFERENCES machines ON DELETE CASCADE,
    person text REFERENCES people,
    role text NOT NULL CHECK (role IN ('watch', 'approve')),
    PRIMARY KEY (machine, person)
);
CREATE INDEX ON shares (person);

CREATE VIEW roles AS
    SELECT id AS machine, owner AS person, 'own' AS role FROM machines UNION ALL SELECT machine, person, role FROM shares;

-- The copy of a session, which is either one machine's or a pool's.
CREATE TABLE sessions (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text NOT NULL,
    machine text REFERENCES machines ON DELETE CASCADE,
    pool text REFERENCES pools ON DELETE CASCADE,
    -- The one machine that may add events.
    writer text NOT NULL,
    events bigint NOT NULL DEFAULT 0,
    bytes bigint NOT NULL DEFAULT 0,
    -- The session as its machine lists it, in JSON.
    info text,
    updated timestamptz NOT NULL DEFAULT now(),
    UNIQUE (machine, id),
    UNIQUE (pool, id),
    CHECK ((machine IS NULL) <> (pool IS NULL))
) WITH (fillfactor = 50);

CREATE TABLE events (
    session bigint REFERENCES sessions ON DELETE CASCADE,
    number bigint,
    entry text NOT NULL,
    PRIMARY KEY (session, number)
);

CREATE SEQUENCE fencing_tokens;

-- A lease on a ticket or a source. Its row stays when it runs out, and so names the machine that held it last.
CREATE TABLE leases (
    pool text REFERENCES pools ON DELETE CASCADE,
    name text,
    machine text,
    token bigint UNIQUE,
    expires timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (pool, name)
);

-- The rows of each pool's board, which only machines interpret. A deleted row stays, with no content.
CREATE TABLE board_rows (
    pool text REFERENCES pools ON DELETE CASCADE,
    board_table text,
    id bigint,
    version bigint NOT NULL,
    content text,
    PRIMARY KEY (pool, board_table, id)
);
CREATE INDEX ON board_rows (pool, version);

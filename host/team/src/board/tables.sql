-- The tasks that a person started, while they run. A server that starts goes on with each.
CREATE TABLE tasks (session TEXT PRIMARY KEY, mode TEXT NOT NULL, expect TEXT NOT NULL);

CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    session TEXT NOT NULL,
    -- Of all that was shown. An answer holds for nothing else.
    digest TEXT NOT NULL,
    can_be_redone INTEGER NOT NULL,
    -- Whether the session had read anything private by then.
    was_private INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    answer TEXT,
    -- Whether a call has taken the answer, or no longer wants one.
    is_closed INTEGER NOT NULL DEFAULT 0,
    summary TEXT NOT NULL,
    details TEXT
);
CREATE INDEX open_approvals ON approvals (session) WHERE NOT is_closed;

-- All that the sources gave. `standing` is null until admission, and `decision` until the router has had it.
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    key TEXT NOT NULL,
    thread TEXT NOT NULL,
    time INTEGER NOT NULL,
    message TEXT NOT NULL,
    standing TEXT,
    rule TEXT,
    why TEXT,
    decision TEXT,
    UNIQUE (source, key)
);
CREATE INDEX new_events ON events (id) WHERE standing IS NULL;
CREATE INDEX backlog ON events (source, thread) WHERE standing != 'ignored' AND decision IS NULL;

-- Each watched repository, channel or chat: when it was first watched, and how far it has been read. In seconds.
CREATE TABLE places (
    source TEXT NOT NULL,
    place TEXT NOT NULL,
    start INTEGER NOT NULL,
    since INTEGER NOT NULL,
    PRIMARY KEY (source, place)
);

CREATE TABLE tickets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    opened INTEGER NOT NULL,
    source TEXT NOT NULL,
    thread TEXT NOT NULL,
    rule TEXT,
    -- These four never change.
    mandate TEXT NOT NULL,
    max_tokens INTEGER NOT NULL,
    folder TEXT NOT NULL,
    repository TEXT,
    hand_backs_left INTEGER NOT NULL,
    tokens INTEGER NOT NULL DEFAULT 0,
    -- The branch and the commit that its worktree began at, once that is whole.
    base TEXT,
    pull TEXT,
    note TEXT,
    -- The number of the last event of its session that the columns below reflect.
    followed INTEGER NOT NULL DEFAULT 0,
    reply_to TEXT,
    -- The threads in which a request waits for its answer.
    askers TEXT NOT NULL DEFAULT '[]',
    report TEXT,
    -- Of a task whose result has not yet been pushed and put in the outbox.
    ending TEXT
);
CREATE INDEX active_tickets ON tickets (state);

CREATE TABLE subscriptions (
    source TEXT NOT NULL,
    thread TEXT NOT NULL,
    ticket INTEGER NOT NULL REFERENCES tickets,
    PRIMARY KEY (source, thread, ticket)
);

-- What a worker has yet to be told. A row goes once its session's log has it.
CREATE TABLE mail (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    ticket INTEGER NOT NULL REFERENCES tickets,
    text TEXT NOT NULL,
    reply_to TEXT,
    is_request INTEGER NOT NULL
);

-- What is to be posted. A row with attempts may have been, so the service is asked before it is sent again.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    ticket INTEGER REFERENCES tickets,
    -- Null for the ticket's pull request.
    address TEXT,
    text TEXT NOT NULL,
    marker TEXT NOT NULL,
    queued INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    not_before INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE spending (rule TEXT NOT NULL, time INTEGER NOT NULL, tickets INTEGER NOT NULL, tokens INTEGER NOT NULL);
CREATE INDEX recent_spending ON spending (rule, time);

CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cron TEXT,
    zone TEXT NOT NULL,
    task TEXT NOT NULL,
    workspace TEXT NOT NULL,
    mandate TEXT NOT NULL,
    next INTEGER,
    last_ticket INTEGER REFERENCES tickets
);

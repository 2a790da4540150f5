-- A source is named by its absolute path. A body is JSON, and a time is Unix milliseconds.

CREATE TABLE sources (
    source  TEXT PRIMARY KEY,
    cursor  BLOB,
    summary BLOB
);

-- The sources that must not leave this machine, as last judged.
CREATE TABLE private (source TEXT PRIMARY KEY) WITHOUT ROWID;

-- One row for each named event of a source, and one, with an empty key, for all the rest.
CREATE TABLE tallies (
    finding    TEXT    NOT NULL,
    key        TEXT    NOT NULL, -- hashed, because a key is not redacted
    source     TEXT    NOT NULL,
    copied     INTEGER NOT NULL, -- another source had this event first
    kept_since INTEGER,          -- set for a named event at the end of the cycle that last wrote it
    body       TEXT    NOT NULL,
    UNIQUE (finding, key, source)
);
CREATE INDEX tallies_by_source ON tallies (source, finding);
CREATE INDEX events_by_age ON tallies (kept_since) WHERE key <> '';

CREATE TABLE conditions (
    finding    TEXT    NOT NULL,
    source     TEXT    NOT NULL,
    basis      BLOB    NOT NULL, -- sources, each with a NUL before and after it
    live       INTEGER NOT NULL,
    earlier    INTEGER NOT NULL, -- the part of its count from before it last returned
    checked_at INTEGER NOT NULL,
    body       TEXT    NOT NULL,
    PRIMARY KEY (finding, source)
);
CREATE INDEX live_conditions ON conditions (live) WHERE live;

-- The totals that have changed since the ledger was told.
CREATE TABLE dirty (
    finding TEXT NOT NULL,
    source  TEXT NOT NULL,
    PRIMARY KEY (finding, source)
) WITHOUT ROWID;

CREATE TABLE sessions (
    source TEXT NOT NULL,
    id     TEXT NOT NULL,
    body   TEXT NOT NULL,
    PRIMARY KEY (source, id)
);

-- Single values about the last cycle.
CREATE TABLE notes (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- The findings that have become a part of another. A target is never itself an alias, so there are no chains.
CREATE TABLE aliases (
    alias    TEXT PRIMARY KEY,
    finding  TEXT    NOT NULL,
    title    TEXT    NOT NULL, -- JSON
    told     INTEGER NOT NULL, -- the ledger has heard of it
    orphaned INTEGER           -- since when nothing has been counted under its target
);
CREATE INDEX aliases_by_finding ON aliases (finding);

-- Named events whose own row has gone to retention. A reader that brings one up again adds nothing.
CREATE TABLE retired (
    finding   TEXT    NOT NULL,
    key       TEXT    NOT NULL,
    source    TEXT    NOT NULL,
    count     INTEGER NOT NULL,
    last_seen INTEGER NOT NULL, -- by the source's own clock
    UNIQUE (finding, key, source)
);
CREATE INDEX retired_by_source ON retired (source);

-- About when each source was last there and covered by a cycle.
CREATE TABLE looks (
    source TEXT PRIMARY KEY,
    at     INTEGER NOT NULL
) WITHOUT ROWID;

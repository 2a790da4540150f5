-- What only a fleet's ledger fills. Times are Unix milliseconds, by the database server's clock.

CREATE TABLE hosts (
    host              TEXT PRIMARY KEY,          -- its name; for a short-lived one, with "+" and its folder's id
    name              TEXT   NOT NULL,
    folder            TEXT   NOT NULL,           -- the random id of its state folder
    machine           TEXT   NOT NULL,           -- a hash that tells machines of one name apart
    presence          TEXT   NOT NULL,
    release           TEXT   NOT NULL,
    seen_at           BIGINT NOT NULL,
    due_at            BIGINT NOT NULL,           -- when it is late
    steady_since      BIGINT NOT NULL,           -- since when it has not been
    silent            BIGINT NOT NULL DEFAULT 0, -- 1 while that is a finding
    unreadable        BIGINT NOT NULL DEFAULT 0, -- sources that its last cycle could not read
    sessions_left_out BIGINT NOT NULL DEFAULT 0,
    -- The sums of the digests of its rows, or 0 while those are being changed.
    sightings_digest  BIGINT NOT NULL DEFAULT 0,
    sessions_digest   BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX hosts_by_name ON hosts (name);
CREATE INDEX expected_hosts ON hosts (due_at) WHERE presence = 'always' AND silent = 0;

ALTER TABLE sightings ADD COLUMN origin TEXT NOT NULL DEFAULT '';  -- its finding and source in its host's own ledger
ALTER TABLE sightings ADD COLUMN digest BIGINT NOT NULL DEFAULT 0; -- of the row there
ALTER TABLE sightings ADD COLUMN unread BIGINT NOT NULL DEFAULT 0; -- 1 if its host has not read that source to the end
CREATE UNIQUE INDEX sightings_by_origin ON sightings (host, origin) WHERE host <> '';

CREATE TABLE sessions (
    host        TEXT   NOT NULL,
    origin      TEXT   NOT NULL, -- a hash of its id and source
    digest      BIGINT NOT NULL,
    last_active BIGINT NOT NULL,
    body        TEXT   NOT NULL, -- JSON of diagnostics.Session
    PRIMARY KEY (host, origin)
);
CREATE INDEX sessions_by_activity ON sessions (last_active);

-- Times are Unix milliseconds, by the clock of the cycle that recorded them.

CREATE TABLE findings (
    id           TEXT PRIMARY KEY,
    mark         TEXT   NOT NULL, -- the last turn in its life: new, escalating, regressed or resolved
    marked_at    BIGINT NOT NULL,
    marked_count BIGINT NOT NULL,
    revision     BIGINT NOT NULL,
    severity     BIGINT NOT NULL,
    total        BIGINT NOT NULL,
    live         BIGINT NOT NULL, -- how many of its conditions hold
    recorded_at  BIGINT NOT NULL, -- where its quiet period starts
    resolution   TEXT   NOT NULL DEFAULT '' -- JSON of the report.Decision that last resolved it, or empty if no person did
);

CREATE TABLE sightings (
    finding  TEXT   NOT NULL,
    host     TEXT   NOT NULL DEFAULT '', -- empty is the machine that holds this file
    source   TEXT   NOT NULL,            -- a hash, because a path is not redacted
    state    TEXT   NOT NULL,
    severity BIGINT NOT NULL,
    total    BIGINT NOT NULL,
    body     TEXT   NOT NULL,            -- JSON of ledger.Sighting
    PRIMARY KEY (finding, host, source)
);

-- The ids of findings that have become a part of another. A target is never itself an alias.
CREATE TABLE aliases (
    alias   TEXT PRIMARY KEY,
    finding TEXT   NOT NULL,
    made_at BIGINT NOT NULL
);
CREATE INDEX aliases_by_finding ON aliases (finding);

-- A mute outlives its finding, so that one which returns after retention is still muted.
CREATE TABLE mutes (
    target  TEXT PRIMARY KEY, -- a finding's id, or "rule:" and a hash of the rule
    ends_at BIGINT NOT NULL,  -- the greatest integer if it has no end
    body    TEXT   NOT NULL   -- JSON of ledger.Mute
);

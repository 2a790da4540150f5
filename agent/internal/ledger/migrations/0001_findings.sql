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
    recorded_at  BIGINT NOT NULL  -- where its quiet period starts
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

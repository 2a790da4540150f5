-- The fix lane. Times are Unix milliseconds.

CREATE TABLE proposals (
    id         TEXT PRIMARY KEY, -- the hash of its change
    finding    TEXT   NOT NULL,  -- as it was named then: look it up in aliases
    state      TEXT   NOT NULL,
    created_at BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    lines      BIGINT NOT NULL,  -- how many lines it has in the audit log
    body       TEXT   NOT NULL   -- JSON of proposal.Proposal
);
CREATE INDEX proposals_by_finding ON proposals (finding);

-- Rows are only ever added. The key makes the second of two racing moves fail.
CREATE TABLE audit (
    proposal TEXT   NOT NULL,
    line     BIGINT NOT NULL,
    body     TEXT   NOT NULL, -- JSON of proposal.Decision
    PRIMARY KEY (proposal, line)
);

-- How many fixes the schedule has tried, by the start of their UTC day.
CREATE TABLE fix_tries (
    day   BIGINT PRIMARY KEY,
    tries BIGINT NOT NULL
);

-- The findings that the schedule leaves alone for now.
CREATE TABLE fix_delays (
    finding    TEXT PRIMARY KEY,
    not_before BIGINT NOT NULL
);

-- What the last sync saw. There is one row.
CREATE TABLE fix_status (
    id   BIGINT PRIMARY KEY,
    body TEXT NOT NULL
);

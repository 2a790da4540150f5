-- What a model said, and what it cost. Times are Unix milliseconds; an analysis is the JSON of report.Analysis.

-- The newest checked answer of each finding.
CREATE TABLE answers (
    finding_id TEXT PRIMARY KEY,
    revision   BIGINT NOT NULL,
    -- The finding's severity, and the time, when the model was asked.
    severity   BIGINT NOT NULL DEFAULT 0,
    asked_at   BIGINT NOT NULL DEFAULT 0,
    analysis   TEXT NOT NULL
);

-- The last requests about each finding and what came of them, as a JSON list.
CREATE TABLE model_exchanges (
    finding_id TEXT PRIMARY KEY,
    exchanges  TEXT NOT NULL
);

-- Checked answers of any sort as JSON, by a hash of the model, the schema and the prompt.
CREATE TABLE answer_cache (
    prompt  TEXT PRIMARY KEY,
    answer  TEXT NOT NULL,
    used_at BIGINT NOT NULL
);

-- Why a finding has no answer, and when to try again. The row with an empty finding_id is about the server.
CREATE TABLE model_setbacks (
    finding_id TEXT PRIMARY KEY,
    revision   BIGINT NOT NULL,
    settings   TEXT NOT NULL,
    failures   BIGINT NOT NULL,
    not_before BIGINT NOT NULL,
    reason     TEXT NOT NULL
);

-- What a review has been shown, by the id that an observation about it has.
CREATE TABLE model_reviewed (
    id          TEXT PRIMARY KEY,
    reviewed_at BIGINT NOT NULL
);

-- The reviews' share of the calls, by the start of their UTC day.
CREATE TABLE model_review_usage (
    day   BIGINT PRIMARY KEY,
    calls BIGINT NOT NULL
);

-- Calls and tokens, spent or reserved, by the start of their UTC day.
CREATE TABLE model_usage (
    day    BIGINT PRIMARY KEY,
    calls  BIGINT NOT NULL,
    tokens BIGINT NOT NULL
);

-- Notifications. Times are Unix milliseconds.

CREATE TABLE outboxes (
    notifier   TEXT PRIMARY KEY, -- its name in the config
    version    BIGINT NOT NULL,  -- rises with each change, so that the second of two racing changes fails
    changed_at BIGINT NOT NULL,
    body       TEXT   NOT NULL   -- JSON of ledger.Outbox
);

-- What has been put in each outbox, so that nothing is put there twice.
CREATE TABLE told (
    notifier TEXT   NOT NULL,
    subject  TEXT   NOT NULL, -- a finding's or a proposal's id, "wait:" and a session's id, or "digest"
    revision BIGINT NOT NULL, -- a finding's revision, or else the time of the event
    severity BIGINT NOT NULL,
    told_at  BIGINT NOT NULL,
    PRIMARY KEY (notifier, subject)
);

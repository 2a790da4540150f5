-- What has happened to a condition between cycles, that no cycle has seen: 'run' if its last run began so, 'end' if a run
-- that a cycle saw has ended so, and otherwise ''. Only what cycles see adds to a count.
ALTER TABLE conditions ADD COLUMN unseen TEXT NOT NULL DEFAULT '';
CREATE INDEX unseen_conditions ON conditions (unseen) WHERE unseen <> '';
CREATE INDEX live_conditions_by_source ON conditions (source) WHERE live;

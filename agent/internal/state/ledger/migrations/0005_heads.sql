-- What it takes to count and rank findings without reading their sightings.
ALTER TABLE findings ADD COLUMN kind TEXT NOT NULL DEFAULT '';
ALTER TABLE findings ADD COLUMN last_seen BIGINT NOT NULL DEFAULT 0; -- Unix microseconds, by the sources' own clocks
ALTER TABLE findings ADD COLUMN seen_in TEXT NOT NULL DEFAULT '';    -- a ledger.SourceList

CREATE INDEX findings_by_place ON findings (seen_in, kind, severity, mark, marked_at, last_seen);
CREATE INDEX findings_by_rank ON findings (kind, severity DESC, last_seen DESC, id);
CREATE INDEX open_findings ON findings (recorded_at) WHERE mark <> 'resolved';
CREATE INDEX resolved_findings ON findings (marked_at) WHERE mark = 'resolved';

-- Which database login a fleet's host belongs to. It is empty until the host's first cycle with this version.
ALTER TABLE hosts ADD COLUMN login TEXT NOT NULL DEFAULT '';
-- The reporter's login for which two findings are one. It is empty if they are one for everybody.
ALTER TABLE aliases ADD COLUMN login TEXT NOT NULL DEFAULT '';

ALTER TABLE hosts ADD COLUMN reads TEXT NOT NULL DEFAULT ''; -- JSON of its sources' counts by format, or empty if unknown
ALTER TABLE hosts ADD COLUMN lost BIGINT NOT NULL DEFAULT 0; -- how many sources it has lost

-- A host now compares its share with the rows themselves.
ALTER TABLE hosts DROP COLUMN sightings_digest;
ALTER TABLE hosts DROP COLUMN sessions_digest;

-- Work that a migration leaves to the next cycle, which deletes the row when it is done.
CREATE TABLE upgrade_tasks (name TEXT PRIMARY KEY);

-- The rules now mask more.
INSERT INTO upgrade_tasks SELECT 'redact-again'
WHERE EXISTS (SELECT 1 FROM findings) OR EXISTS (SELECT 1 FROM sessions) OR EXISTS (SELECT 1 FROM outboxes)
   OR EXISTS (SELECT 1 FROM answer_cache) OR EXISTS (SELECT 1 FROM proposals) OR EXISTS (SELECT 1 FROM mutes);

-- The rules now mask more. This note has the next cycle redact what is stored again.
INSERT INTO notes SELECT 'redact-again', 'true' WHERE EXISTS (SELECT 1 FROM sources) OR EXISTS (SELECT 1 FROM notes);

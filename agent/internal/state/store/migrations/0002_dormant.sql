-- The last verdict's index of dormant sources, in one row.
CREATE TABLE dormant (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    body BLOB NOT NULL
);

-- The sources that the index does not speak for. The triggers add one in the transaction that outdates its entry, so
-- the index stays true whoever writes, and wherever a cycle is killed.
CREATE TABLE awake (source TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TRIGGER source_added AFTER INSERT ON sources BEGIN
    INSERT INTO awake VALUES (new.source) ON CONFLICT DO NOTHING;
    INSERT INTO looks VALUES (new.source, 0) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER source_changed AFTER UPDATE ON sources BEGIN
    INSERT INTO awake VALUES (new.source) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER source_deleted AFTER DELETE ON sources BEGIN
    INSERT INTO awake VALUES (old.source) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER condition_ended AFTER UPDATE OF live ON conditions WHEN old.live AND NOT new.live BEGIN
    INSERT INTO awake VALUES (new.source) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER condition_deleted AFTER DELETE ON conditions WHEN old.live BEGIN
    INSERT INTO awake VALUES (old.source) ON CONFLICT DO NOTHING;
END;

-- A look at 0 is that of a new source, which the end of the cycle dates.
INSERT INTO looks SELECT source, 0 FROM sources WHERE source NOT IN (SELECT source FROM looks);
CREATE INDEX looks_by_time ON looks (at);

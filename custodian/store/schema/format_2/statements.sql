-- Derived from records by the reading model. Offsets count characters of the record's text.
CREATE TABLE statements (
    record_n INTEGER NOT NULL REFERENCES records,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    context TEXT NOT NULL,
    role TEXT NOT NULL,
    importance REAL NOT NULL,
    about_owner REAL NOT NULL,
    reading TEXT NOT NULL, -- JSON: all that the model said
    vector BLOB,           -- 8-bit; null for a statement that can neither overtake nor be overtaken
    PRIMARY KEY (record_n, start)
);
CREATE INDEX statements_by_role ON statements (role, importance);
CREATE INDEX statements_of_the_owner ON statements (importance) WHERE about_owner >= 0.5;

-- Which models read each record. A record with no statement has a row too.
CREATE TABLE statement_readings (record_n INTEGER PRIMARY KEY REFERENCES records, models TEXT NOT NULL);

-- Records whose statements have yet to be compared with memory. Those of an earlier format wait behind new ones.
CREATE TABLE statement_queue (record_n INTEGER PRIMARY KEY REFERENCES records, backlog INTEGER NOT NULL DEFAULT 0);
CREATE INDEX statement_queue_in_order ON statement_queue (backlog, record_n);

-- Spans that no longer hold, each from a decision. An undo sets undone_at.
CREATE TABLE overtakings (
    n INTEGER PRIMARY KEY,
    record_id TEXT NOT NULL REFERENCES records (id),
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    how TEXT NOT NULL,
    by TEXT REFERENCES records (id),
    by_start INTEGER NOT NULL,
    by_end INTEGER NOT NULL,
    since TEXT NOT NULL,
    until TEXT,
    decision_id TEXT NOT NULL,
    decided_at TEXT NOT NULL,
    undone_at TEXT
);
CREATE INDEX overtakings_by_record ON overtakings (record_id);
CREATE INDEX overtakings_by_successor ON overtakings (by);
CREATE INDEX overtakings_by_decision ON overtakings (decision_id);
CREATE INDEX overtakings_ahead ON overtakings (since) WHERE since > decided_at;
CREATE TRIGGER overtakings_are_never_deleted BEFORE DELETE ON overtakings
BEGIN SELECT RAISE(ABORT, 'nothing is deleted'); END;

-- JSON: the overtaking that waits, if the proposal is about one statement and not the whole record.
ALTER TABLE proposals ADD COLUMN overtaking TEXT;

CREATE INDEX turns_by_session ON records (agent, session, n) WHERE kind = 'turn';

-- The turns and experiences that said or repeated a record which was then forgotten, retracted or purged.
-- They are not served for as long as that record is archived.
CREATE TABLE echoes (
    record_n INTEGER NOT NULL REFERENCES records,
    echo_n INTEGER NOT NULL REFERENCES records,
    PRIMARY KEY (record_n, echo_n)
) WITHOUT ROWID;

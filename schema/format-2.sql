CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE records (
    n INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    submission_id TEXT NOT NULL,
    text TEXT NOT NULL,
    kind TEXT NOT NULL,
    scope TEXT NOT NULL,
    agent TEXT NOT NULL,
    machine TEXT NOT NULL,
    session TEXT NOT NULL,
    stated_at TEXT NOT NULL,
    automated INTEGER NOT NULL,
    occurred_at TEXT NOT NULL,
    recorded_at TEXT NOT NULL,
    ordered_at TEXT NOT NULL, -- the earlier of occurred_at and recorded_at
    salt TEXT,                -- of the digest in the log
    text_key TEXT,            -- a keyed digest, equal for the same words
    purged INTEGER NOT NULL DEFAULT 0,
    status TEXT NOT NULL,
    superseded_by TEXT,
    version INTEGER NOT NULL,
    parent TEXT,
    root TEXT,
    basis TEXT NOT NULL,
    confidence REAL NOT NULL,
    approved INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    importance REAL NOT NULL,
    expires_at TEXT,
    review_at TEXT,
    due_at TEXT,
    completed_at TEXT,
    effect TEXT,
    about TEXT NOT NULL,      -- this, tags, governs and requires are JSON lists
    tags TEXT NOT NULL,
    folder TEXT,
    governs TEXT NOT NULL,
    requires TEXT NOT NULL
);
CREATE INDEX records_by_text ON records (text_key, scope);
CREATE INDEX records_by_submission ON records (agent, submission_id);
CREATE INDEX records_by_scope ON records (scope, status, kind);
CREATE INDEX records_by_kind ON records (kind, status);
CREATE INDEX records_by_time ON records (ordered_at);
CREATE INDEX records_by_root ON records (root) WHERE root IS NOT NULL;
CREATE INDEX records_by_successor ON records (superseded_by) WHERE superseded_by IS NOT NULL;
CREATE INDEX records_by_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE record_states (
    n INTEGER PRIMARY KEY,
    record_n INTEGER NOT NULL REFERENCES records,
    status TEXT NOT NULL,
    at TEXT NOT NULL
);
CREATE INDEX record_states_by_record ON record_states (record_n);
CREATE TABLE links (
    source TEXT NOT NULL REFERENCES records (id),
    type TEXT NOT NULL,
    target TEXT NOT NULL REFERENCES records (id),
    active INTEGER NOT NULL,
    decision_id TEXT NOT NULL,
    PRIMARY KEY (source, type, target)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target, type);
CREATE TABLE mentions (
    n INTEGER PRIMARY KEY,
    record_id TEXT NOT NULL REFERENCES records (id),
    decision_id TEXT NOT NULL,
    type TEXT NOT NULL,
    provenance TEXT NOT NULL,
    at TEXT NOT NULL,
    active INTEGER NOT NULL,
    UNIQUE (record_id, decision_id)
);
CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    target TEXT NOT NULL REFERENCES records (id),
    record_id TEXT REFERENCES records (id),
    agent TEXT NOT NULL,
    at TEXT NOT NULL,
    state TEXT NOT NULL
, overtaking TEXT);
CREATE INDEX proposals_by_target ON proposals (target, state);
CREATE INDEX proposals_by_state ON proposals (state, record_id);
CREATE INDEX proposals_by_record ON proposals (record_id);
CREATE TABLE rulings (
    n INTEGER PRIMARY KEY,
    old TEXT NOT NULL REFERENCES records (id),
    new TEXT NOT NULL REFERENCES records (id),
    relation TEXT NOT NULL,
    decision_id TEXT NOT NULL,
    active INTEGER NOT NULL
);
CREATE INDEX rulings_by_old ON rulings (old);
CREATE TABLE usage (record_id TEXT PRIMARY KEY, count INTEGER NOT NULL, at TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE activity (
    day TEXT NOT NULL,
    agent TEXT NOT NULL,
    machine TEXT NOT NULL,
    action TEXT NOT NULL,
    count INTEGER NOT NULL,
    at TEXT NOT NULL,
    PRIMARY KEY (day, agent, machine, action)
) WITHOUT ROWID;
CREATE TRIGGER records_keep_their_origin
BEFORE UPDATE OF n, id, submission_id, kind, scope, agent, machine, session, stated_at, automated, occurred_at,
    recorded_at, ordered_at ON records
BEGIN SELECT RAISE(ABORT, 'history is never edited'); END;
CREATE TRIGGER records_keep_their_text BEFORE UPDATE OF text, salt, text_key, purged ON records
WHEN NOT (new.purged AND new.text = '' AND new.salt IS NULL AND new.text_key IS NULL)
BEGIN SELECT RAISE(ABORT, 'history is never edited'); END;
CREATE TABLE decisions (
    n INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    at TEXT NOT NULL,
    outcome TEXT NOT NULL,
    actor TEXT NOT NULL,
    method TEXT NOT NULL,
    scope TEXT NOT NULL,
    record_id TEXT,
    certainty REAL,
    candidates TEXT NOT NULL,
    changes TEXT NOT NULL,
    undoes TEXT,
    batch TEXT,
    agent TEXT,
    machine TEXT,
    submission_id TEXT,
    delivery TEXT,
    note_digest TEXT NOT NULL,
    hash TEXT NOT NULL
);
CREATE UNIQUE INDEX decisions_by_delivery ON decisions (delivery) WHERE delivery IS NOT NULL;
CREATE INDEX decisions_by_undone ON decisions (undoes) WHERE undoes IS NOT NULL;
CREATE INDEX decisions_by_batch ON decisions (batch) WHERE batch IS NOT NULL;
CREATE INDEX decisions_by_time ON decisions (at);
CREATE INDEX decisions_by_outcome ON decisions (outcome);
CREATE TABLE notes (decision_n INTEGER PRIMARY KEY REFERENCES decisions, salt TEXT, body TEXT);
CREATE TABLE touches (
    record_id TEXT NOT NULL,
    decision_n INTEGER NOT NULL REFERENCES decisions,
    PRIMARY KEY (record_id, decision_n)
) WITHOUT ROWID;
CREATE TABLE submissions (
    agent TEXT NOT NULL,
    id TEXT NOT NULL,
    fingerprint TEXT,
    decision_n INTEGER NOT NULL UNIQUE REFERENCES decisions,
    PRIMARY KEY (agent, id)
) WITHOUT ROWID;
CREATE TRIGGER decisions_are_never_edited BEFORE UPDATE ON decisions
BEGIN SELECT RAISE(ABORT, 'history is never edited'); END;
CREATE TRIGGER record_states_are_never_edited BEFORE UPDATE ON record_states
BEGIN SELECT RAISE(ABORT, 'history is never edited'); END;
CREATE TRIGGER notes_are_only_erased BEFORE UPDATE ON notes
WHEN new.body IS NOT NULL OR new.salt IS NOT NULL OR new.decision_n != old.decision_n
BEGIN SELECT RAISE(ABORT, 'history is never edited'); END;
CREATE TABLE mined_turns (record_n INTEGER PRIMARY KEY REFERENCES records);
CREATE TABLE entities (
    n INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    scope TEXT NOT NULL,
    type TEXT NOT NULL,
    merged_into INTEGER REFERENCES entities,
    root INTEGER NOT NULL,               -- where the pointers end; n itself if there are none
    split_off INTEGER NOT NULL DEFAULT 0 -- by the owner, so that no rule joins it to another again
, label TEXT, typed_by TEXT, dismissed INTEGER NOT NULL DEFAULT 0);
CREATE INDEX entities_by_root ON entities (root);
CREATE TABLE entity_names (
    entity_n INTEGER NOT NULL REFERENCES entities,
    key TEXT NOT NULL,   -- the name without case, accents or title
    first TEXT NOT NULL, -- the key's first word
    name TEXT NOT NULL,
    PRIMARY KEY (entity_n, key)
) WITHOUT ROWID;
CREATE INDEX entity_names_by_first ON entity_names (first, key);
CREATE TABLE entity_mentions (
    record_n INTEGER NOT NULL REFERENCES records,
    key TEXT NOT NULL,
    entity_n INTEGER NOT NULL REFERENCES entities,
    PRIMARY KEY (record_n, key)
) WITHOUT ROWID;
CREATE INDEX entity_mentions_by_entity ON entity_mentions (entity_n, key);
CREATE TABLE entity_relations (
    record_n INTEGER NOT NULL REFERENCES records,
    subject TEXT NOT NULL,
    type TEXT NOT NULL,
    object TEXT NOT NULL, start INTEGER, end INTEGER,
    PRIMARY KEY (record_n, subject, type, object)
) WITHOUT ROWID;
CREATE TABLE passages (
    n INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused, so that a cache can follow by number
    record_n INTEGER NOT NULL REFERENCES records,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL
);
CREATE TABLE sqlite_sequence(name,seq);
CREATE INDEX passages_by_record ON passages (record_n);
CREATE VIRTUAL TABLE passage_words USING fts5(words, tokenize = 'porter ascii', detail = none, columnsize = 0);
CREATE TABLE 'passage_words_data'(id INTEGER PRIMARY KEY, block BLOB);
CREATE TABLE 'passage_words_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
CREATE TABLE 'passage_words_content'(id INTEGER PRIMARY KEY, c0);
CREATE TABLE 'passage_words_config'(k PRIMARY KEY, v) WITHOUT ROWID;
CREATE INDEX records_with_entities ON records (about) WHERE about != '[]';
CREATE INDEX records_with_tags ON records (tags) WHERE tags != '[]';
CREATE INDEX records_with_folder ON records (folder) WHERE folder IS NOT NULL;
CREATE TABLE job_runs (
    n INTEGER PRIMARY KEY,
    job TEXT NOT NULL,
    scheduled INTEGER NOT NULL, -- 0 when it was run by hand
    started_at TEXT NOT NULL,
    seconds REAL,
    outcome TEXT NOT NULL,      -- running, ok, failed, timed out, did nothing or interrupted
    summary TEXT NOT NULL
);
CREATE INDEX job_runs_by_job ON job_runs (job, n);
CREATE INDEX records_by_importance ON records (kind, pinned, importance, ordered_at) WHERE status = 'active';
CREATE INDEX records_of_the_owner ON records (pinned, importance, ordered_at) WHERE status = 'active' AND (
    kind = 'profile' OR kind = 'fact' AND (
        text LIKE 'the user%' OR text LIKE 'user%' OR text LIKE 'the owner%' OR text LIKE 'owner%' OR text LIKE 'my %'
        OR text GLOB 'I[ ''’]*' OR about LIKE '%"user"%' OR about LIKE '%"owner"%' OR about LIKE '%"me"%'
    )
);
CREATE INDEX records_by_due_date ON records (due_at) WHERE status = 'active' AND due_at IS NOT NULL;
CREATE INDEX records_ahead ON records (occurred_at) WHERE status = 'active' AND kind = 'event';
CREATE INDEX records_by_completion ON records (completed_at) WHERE completed_at IS NOT NULL;
CREATE INDEX records_often_changed ON records (version) WHERE status = 'active' AND version > 2;
CREATE INDEX records_filed ON records (folder) WHERE kind NOT IN ('turn', 'document');
CREATE INDEX records_to_expire ON records (expires_at) WHERE status = 'active' AND expires_at IS NOT NULL;
CREATE INDEX records_to_review ON records (review_at) WHERE status = 'active' AND review_at IS NOT NULL;
CREATE INDEX records_by_age ON records (min(stated_at, recorded_at))
WHERE status = 'active' AND kind NOT IN ('turn', 'document');
CREATE INDEX records_by_confidence ON records (confidence) WHERE status = 'active';
CREATE INDEX touches_by_decision ON touches (decision_n);
CREATE TABLE answers (
    n INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    item TEXT NOT NULL,
    topic TEXT NOT NULL,
    answer TEXT NOT NULL,
    random INTEGER NOT NULL,
    old TEXT,                 -- a record
    new TEXT,                 -- a record, or the decision that holds a text which was not stored
    label TEXT,               -- how the owner says that the two relate
    decisions TEXT NOT NULL,  -- a JSON list: what the answer did to memory
    active INTEGER NOT NULL
);
CREATE INDEX answers_by_item ON answers (item);
CREATE TABLE tunings (
    n INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    judge TEXT NOT NULL,
    last_answer INTEGER NOT NULL,
    parameters TEXT NOT NULL,
    summary TEXT NOT NULL,
    active INTEGER NOT NULL
);
CREATE INDEX decisions_judged ON decisions (id, at) WHERE certainty IS NOT NULL OR outcome = 'skipped';
CREATE INDEX links_in_conflict ON links (source) WHERE type = 'conflicts' AND active;
CREATE TABLE scores (n INTEGER PRIMARY KEY, at TEXT NOT NULL, answers TEXT NOT NULL);
CREATE TRIGGER records_are_never_deleted BEFORE DELETE ON records BEGIN SELECT RAISE(ABORT, 'nothing is deleted'); END;
CREATE TRIGGER record_states_are_never_deleted BEFORE DELETE ON record_states BEGIN SELECT RAISE(ABORT, 'nothing is deleted'); END;
CREATE TRIGGER links_are_never_deleted BEFORE DELETE ON links BEGIN SELECT RAISE(ABORT, 'nothing is deleted'); END;
CREATE TRIGGER mentions_are_never_deleted BEFORE DELETE ON mentions BEGIN SELECT RAISE(ABORT, 'nothing is deleted'); END;
CREATE TRIGGER proposals_are_never_deleted BEFORE DELETE ON proposals BEGIN SELECT RAISE(ABORT, 'nothing is deleted'); END;
CREATE TRIGGER rulings_are_never_deleted BEFORE DELETE ON rulings BEGIN SELECT RAISE(ABORT, 'nothing is deleted'); END;
CREATE TRIGGER decisions_are_never_deleted BEFORE DELETE ON decisions BEGIN SELECT RAISE(ABORT, 'nothing is deleted'); END;
CREATE TRIGGER notes_are_never_deleted BEFORE DELETE ON notes BEGIN SELECT RAISE(ABORT, 'nothing is deleted'); END;
CREATE TRIGGER touches_are_never_deleted BEFORE DELETE ON touches BEGIN SELECT RAISE(ABORT, 'nothing is deleted'); END;
CREATE TRIGGER submissions_are_never_deleted BEFORE DELETE ON submissions BEGIN SELECT RAISE(ABORT, 'nothing is deleted'); END;
CREATE INDEX turns_by_session ON records (agent, session, n) WHERE kind = 'turn';
CREATE TABLE echoes (
    record_n INTEGER NOT NULL REFERENCES records,
    echo_n INTEGER NOT NULL REFERENCES records,
    PRIMARY KEY (record_n, echo_n)
) WITHOUT ROWID;
CREATE TABLE names (
    n INTEGER PRIMARY KEY,
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    first TEXT NOT NULL,  -- the key's first word
    joined TEXT NOT NULL, -- the key without spaces and hyphens
    name TEXT NOT NULL,
    type TEXT NOT NULL DEFAULT '',
    believed INTEGER NOT NULL DEFAULT 0,
    seen INTEGER NOT NULL DEFAULT 0,    -- how often evidence has come in
    weighed INTEGER NOT NULL DEFAULT 0, -- what `seen` was at the last verdict
    UNIQUE (scope, key)
);
CREATE INDEX names_believed ON names (scope, first) WHERE believed;
CREATE INDEX names_of_people ON names (scope, first) WHERE believed AND type = 'person';
CREATE INDEX names_by_joined ON names (scope, joined);
CREATE INDEX names_due ON names (n) WHERE 4 * seen > 5 * weighed;
CREATE TABLE name_sightings (
    record_n INTEGER NOT NULL REFERENCES records,
    name_n INTEGER NOT NULL REFERENCES names,
    source TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    certainty REAL NOT NULL,
    alias_of TEXT NOT NULL, -- the key of the title of the note that declares this alias
    PRIMARY KEY (name_n, record_n, source)
) WITHOUT ROWID;
CREATE INDEX name_sightings_by_record ON name_sightings (record_n);
CREATE INDEX name_sightings_of_titles ON name_sightings (record_n) WHERE source = 'title';
CREATE TABLE entity_queue (record_n INTEGER PRIMARY KEY REFERENCES records);
CREATE TABLE hidden_mentions (
    record_n INTEGER NOT NULL REFERENCES records,
    key TEXT NOT NULL,
    entity_n INTEGER NOT NULL REFERENCES entities,
    PRIMARY KEY (record_n, key)
) WITHOUT ROWID;
CREATE INDEX hidden_mentions_by_entity ON hidden_mentions (entity_n, key);
CREATE TABLE entity_labels (
    entity_n INTEGER NOT NULL REFERENCES entities,
    digest TEXT NOT NULL,
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (entity_n, digest)
) WITHOUT ROWID;
CREATE INDEX entity_labels_by_key ON entity_labels (key);
CREATE INDEX decisions_by_sender ON decisions (coalesce(agent, actor));
CREATE INDEX records_of_memory_files ON records (n)
WHERE status = 'active' AND (session LIKE 'memory.md' OR session LIKE 'user.md');
CREATE INDEX records_told_lately ON records (ordered_at) WHERE status = 'active' AND kind != 'turn' AND NOT automated;
CREATE INDEX records_pinned ON records (n) WHERE status = 'active' AND pinned;
CREATE INDEX records_kept_out ON records (n) WHERE status = 'active' AND tags LIKE '%"kept-out%';
CREATE TABLE rated_questions (mention_n INTEGER PRIMARY KEY REFERENCES mentions, question TEXT NOT NULL, scope TEXT);
CREATE TRIGGER rated_questions_go_with_their_record AFTER UPDATE OF purged ON records WHEN new.purged
BEGIN
    DELETE FROM rated_questions WHERE question IN (
        SELECT question FROM rated_questions JOIN mentions ON n = mention_n WHERE record_id = new.id
    );
END;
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
CREATE TABLE statement_readings (record_n INTEGER PRIMARY KEY REFERENCES records, models TEXT NOT NULL);
CREATE TABLE statement_queue (record_n INTEGER PRIMARY KEY REFERENCES records, backlog INTEGER NOT NULL DEFAULT 0);
CREATE INDEX statement_queue_in_order ON statement_queue (backlog, record_n);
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

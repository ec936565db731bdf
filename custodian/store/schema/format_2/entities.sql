-- Words that may be a name, with the verdict on them. A row stays only while some record gives reason for it.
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
-- A name is weighed again when its evidence has grown by a quarter, which keeps the cost of a frequent one linear.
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

-- Records that may hold a name which was not believed when they came.
CREATE TABLE entity_queue (record_n INTEGER PRIMARY KEY REFERENCES records);

-- The mentions of a dismissed entity, or by a name that is believed no longer. They can come back.
CREATE TABLE hidden_mentions (
    record_n INTEGER NOT NULL REFERENCES records,
    key TEXT NOT NULL,
    entity_n INTEGER NOT NULL REFERENCES entities,
    PRIMARY KEY (record_n, key)
) WITHOUT ROWID;
CREATE INDEX hidden_mentions_by_entity ON hidden_mentions (entity_n, key);

-- Names that the owner gave. The log has only their digests, so that a purge can erase them here.
CREATE TABLE entity_labels (
    entity_n INTEGER NOT NULL REFERENCES entities,
    digest TEXT NOT NULL,
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (entity_n, digest)
) WITHOUT ROWID;
CREATE INDEX entity_labels_by_key ON entity_labels (key);

ALTER TABLE entities ADD COLUMN label TEXT;    -- the digest of the name that the owner gave it
ALTER TABLE entities ADD COLUMN typed_by TEXT; -- 'sender' or 'owner'; null if the type is a guess
ALTER TABLE entities ADD COLUMN dismissed INTEGER NOT NULL DEFAULT 0;

-- The span that states the relation. Null in format 1.
ALTER TABLE entity_relations ADD COLUMN start INTEGER;
ALTER TABLE entity_relations ADD COLUMN end INTEGER;

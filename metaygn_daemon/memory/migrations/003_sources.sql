-- Whether a person has changed the text since it came from its source.
ALTER TABLE entries ADD COLUMN edited INTEGER NOT NULL DEFAULT 0;

-- Sources whose entries were deleted, and must not come back. Only a hash, since a path can tell much.
CREATE TABLE deleted_sources (digest BLOB PRIMARY KEY) WITHOUT ROWID;

-- The clients' transcripts that have been read, likewise: a hash of the name and of how far it had got.
CREATE TABLE read_transcripts (digest TEXT PRIMARY KEY) WITHOUT ROWID;

-- The words by which a prompt brings an entry to mind. They are here so that recall needs no worker.
CREATE TABLE cues (
    entry INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    headline TEXT NOT NULL,
    details TEXT NOT NULL
);

-- Words that earlier versions left in the index.
INSERT INTO backlog (job, entry) SELECT 'scrub', 0 WHERE EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'entries');

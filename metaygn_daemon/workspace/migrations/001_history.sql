-- Paths are bytes, relative to the project, or absolute outside it. Snapshots and moments are numbered by one
-- clock: microseconds since 1970, never going back.

CREATE TABLE project (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    root BLOB NOT NULL,
    clock INTEGER NOT NULL DEFAULT 0,
    whole INTEGER NOT NULL DEFAULT 0, -- the whole tree has been seen, so a file that is not known is new
    gap TEXT NOT NULL DEFAULT '',
    unsaved INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE entries (
    path BLOB PRIMARY KEY,
    content TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    copied INTEGER NOT NULL,
    ignored INTEGER NOT NULL,
    named_only INTEGER NOT NULL,
    unsaved TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE snapshots (number INTEGER PRIMARY KEY, name TEXT NOT NULL, head TEXT);
CREATE INDEX snapshots_by_name ON snapshots (name);

CREATE TABLE moments (
    number INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    kind TEXT NOT NULL,
    call TEXT,
    running INTEGER NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX moments_by_session ON moments (session, call);
CREATE INDEX running_moments ON moments (number) WHERE running;

CREATE TABLE changes (
    snapshot INTEGER NOT NULL,
    path BLOB NOT NULL,
    before TEXT,
    after TEXT,
    ignored INTEGER NOT NULL,
    unsaved TEXT NOT NULL,
    moment INTEGER,
    contested INTEGER NOT NULL,
    PRIMARY KEY (snapshot, path)
) WITHOUT ROWID;
CREATE INDEX changes_by_path ON changes (path);
CREATE INDEX changes_by_moment ON changes (moment);

CREATE TABLE blobs (hash TEXT PRIMARY KEY, compressed BLOB NOT NULL);

-- The repositories that committed content is borrowed from, and borrowed content that has left the tree.
CREATE TABLE repositories (root BLOB PRIMARY KEY, git_folder BLOB NOT NULL, worktree INTEGER NOT NULL);
CREATE TABLE displaced (hash TEXT PRIMARY KEY) WITHOUT ROWID;

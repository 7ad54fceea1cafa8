-- The latest fix that `prove` proved in each session, kept here because snapshots expire.
CREATE TABLE proven_fixes (
    session_id TEXT PRIMARY KEY,
    project TEXT NOT NULL, -- as records spell it
    timestamp TEXT NOT NULL,
    instance BLOB, -- a line of `export --format tasks`
    problem TEXT -- why there is none
);

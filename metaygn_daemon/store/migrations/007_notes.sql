-- Notes for the memory, from the commit of their event until they are in memory.db.
CREATE TABLE unfiled_notes (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL UNIQUE,
    session_id TEXT NOT NULL,
    note BLOB NOT NULL -- JSON
);

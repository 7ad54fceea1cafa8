-- Apart from their ledger, because they are most of it and a call that only reads leaves them as they are.
-- A ledger that has no row here holds its own.
CREATE TABLE open_episodes (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    episodes BLOB NOT NULL -- MessagePack
);

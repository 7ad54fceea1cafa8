-- The part of cache_write that is kept for an hour, which costs more.
ALTER TABLE usage ADD COLUMN cache_write_hour INTEGER NOT NULL DEFAULT 0;

-- What a client says that it spent from one time to another.
CREATE TABLE costs (
    session_id TEXT NOT NULL,
    began REAL NOT NULL,
    ended REAL NOT NULL,
    usd REAL NOT NULL
);
CREATE INDEX costs_by_time ON costs (session_id, ended);

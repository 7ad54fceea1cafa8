-- What a search needs of each session. It is made from the session, up to and including `event`.
CREATE TABLE catalogue (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    event INTEGER,
    client TEXT NOT NULL,
    verdict TEXT NOT NULL,
    started_at REAL
);

-- Apart, because it is large. `folded` comes first, so that a search never reads the pages of `lines`.
CREATE TABLE catalogue_texts (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    folded BLOB NOT NULL,
    lines TEXT NOT NULL -- JSON: pairs of "prompt", "file" or "failure" and a text
);

ALTER TABLE stopped_calls ADD COLUMN details TEXT; -- JSON: the whole call, its folder and every objection
ALTER TABLE stopped_calls ADD COLUMN ran INTEGER NOT NULL DEFAULT 0;

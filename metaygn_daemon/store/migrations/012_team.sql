-- This home's place in a team. It has one row while it is in one.
CREATE TABLE team (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    url TEXT NOT NULL, -- never with a password
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    machine INTEGER NOT NULL,
    -- The server's stamp on our last write. While it still has that stamp, it holds what `team_sent` says.
    epoch TEXT NOT NULL DEFAULT '',
    version INTEGER NOT NULL DEFAULT 0,
    log_size INTEGER NOT NULL DEFAULT 0, -- how much of the signed log it has
    synced_at REAL,
    problem TEXT NOT NULL DEFAULT '' -- of the last try
);

CREATE TABLE team_projects (repository TEXT PRIMARY KEY, trajectories INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE team_sent (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    repository TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (kind, key, repository)
) WITHOUT ROWID;

-- What may have changed since it was sent. Triggers write it with the change itself, whoever makes that.
CREATE TABLE team_outbox (
    turn INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    UNIQUE (kind, key)
);
CREATE INDEX team_outbox_in_order ON team_outbox (kind, turn);

-- For each kind, a digest of all that decides which rows are shared. When it changes, every row is queued.
CREATE TABLE team_scopes (kind TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID;

-- The team's machines: how far each has been read, and what it was first or last seen with.
CREATE TABLE team_machines (
    id INTEGER PRIMARY KEY,
    role TEXT NOT NULL,
    key TEXT NOT NULL,
    checkpoint BLOB,
    epoch TEXT NOT NULL DEFAULT '',
    version INTEGER NOT NULL DEFAULT 0
);

-- Copies of other machines' lessons. A row without details only says how another's lesson fared there.
CREATE TABLE team_lessons (
    machine INTEGER NOT NULL REFERENCES team_machines ON DELETE CASCADE,
    repository TEXT NOT NULL,
    signature TEXT NOT NULL,
    id TEXT NOT NULL,
    details TEXT, -- JSON
    told INTEGER NOT NULL,
    helped INTEGER NOT NULL,
    PRIMARY KEY (machine, repository, signature, id)
);
CREATE INDEX team_lessons_by_failure ON team_lessons (signature, repository, id);

-- How teammates' lessons have fared here.
CREATE TABLE team_tellings (
    signature TEXT NOT NULL,
    repository TEXT NOT NULL,
    id TEXT NOT NULL,
    told INTEGER NOT NULL,
    helped INTEGER NOT NULL,
    PRIMARY KEY (signature, repository, id)
) WITHOUT ROWID;

CREATE TABLE team_mutes (kind TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;

CREATE VIEW unmuted_lessons AS
SELECT l.* FROM team_lessons l JOIN team_machines m ON m.id = l.machine
WHERE ('author', m.role) NOT IN team_mutes AND ('lesson', l.id) NOT IN team_mutes;

-- In the columns of `lessons`, with the whole team's counts. One that was learned here too is left out.
CREATE VIEW teammates_lessons AS
SELECT * FROM (
    SELECT repository AS project, signature,
        json_extract(max(details), '$.fix') AS fix,
        json_extract(max(details), '$.subject') AS subject,
        '' AS session_id,
        sum(l.told) + coalesce(here.told, 0) AS told,
        sum(l.helped) + coalesce(here.helped, 0) AS helped,
        max(details) AS details
    FROM unmuted_lessons l LEFT JOIN team_tellings here USING (signature, repository, id)
    GROUP BY signature, repository, id
) theirs
WHERE details IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM checkouts c JOIN lessons ours ON ours.project = c.folder
    WHERE c.repository = theirs.project AND ours.signature = theirs.signature AND ours.fix = theirs.fix
);

CREATE TRIGGER lesson_added AFTER INSERT ON lessons WHEN EXISTS (SELECT 1 FROM team) BEGIN
    DELETE FROM team_outbox WHERE kind IN ('lesson', 'lesson-note') AND key = new.signature;
    INSERT INTO team_outbox (kind, key) VALUES ('lesson', new.signature), ('lesson-note', new.signature);
END;
CREATE TRIGGER lesson_changed AFTER UPDATE ON lessons WHEN EXISTS (SELECT 1 FROM team) BEGIN
    DELETE FROM team_outbox WHERE kind IN ('lesson', 'lesson-note') AND key = new.signature;
    INSERT INTO team_outbox (kind, key) VALUES ('lesson', new.signature), ('lesson-note', new.signature);
END;
CREATE TRIGGER lesson_deleted AFTER DELETE ON lessons WHEN EXISTS (SELECT 1 FROM team) BEGIN
    DELETE FROM team_outbox WHERE kind IN ('lesson', 'lesson-note') AND key = old.signature;
    INSERT INTO team_outbox (kind, key) VALUES ('lesson', old.signature), ('lesson-note', old.signature);
END;
CREATE TRIGGER trajectory_erased AFTER UPDATE OF kind ON trajectories
WHEN NOT new.demo AND EXISTS (SELECT 1 FROM team) BEGIN
    REPLACE INTO team_outbox (kind, key) VALUES ('trajectory', new.position);
END;

ALTER TABLE lessons ADD COLUMN details TEXT; -- JSON; NULL for a lesson whose change was never audited
ALTER TABLE trials ADD COLUMN passed_unchanged INTEGER NOT NULL DEFAULT 0;

CREATE TABLE flakes (
    project TEXT NOT NULL,
    test TEXT NOT NULL,
    session_id TEXT NOT NULL
);
CREATE INDEX flakes_by_project ON flakes (project);

CREATE TABLE passed_commands (
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    line TEXT NOT NULL,
    session_id TEXT NOT NULL,
    PRIMARY KEY (project, kind)
);

-- A repository's worktrees and clones are one project. Its key is the first of them that was seen.
ALTER TABLE projects ADD COLUMN repository TEXT;
CREATE INDEX projects_by_repository ON projects (repository);

-- The others, so that one which has been removed still names its project.
CREATE TABLE checkouts (
    folder TEXT PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE
) WITHOUT ROWID;

-- Whether the entry was added before its project became this repository.
-- It may be another project's, so a team does not get it until a person shares the repository again.
ALTER TABLE entries ADD COLUMN moved INTEGER NOT NULL DEFAULT 0;
CREATE INDEX moved_entries ON entries (project) WHERE moved;
